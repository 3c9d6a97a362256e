"""`gadak export parquet`."""

import json
from datetime import UTC, date, datetime
from pathlib import Path

import pyarrow.parquet
import pytest

from gadak.model.schema import documented_tables


def export(mirror, *flags, folder="out"):
    result = mirror.run("export", "parquet", "--out", folder, *flags)
    assert result.code == 0, result.err
    return {file.stem: pyarrow.parquet.read_table(file) for file in Path(folder).iterdir()}


def answer(mirror, query, *flags):
    return [json.loads(line) for line in mirror.run("sql", query, "--json", *flags).lines]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_every_public_table_has_its_rows_and_the_same_types_when_empty(demo, mirror, site):
    tables = export(demo, "--include-restricted")
    public = {table.name for table in documented_tables() if not table.is_internal}
    assert tables.keys() == public - {"items_fts", "standard_issues"} | {"issues_wide"}
    for name in tables.keys() & public:
        assert tables[name].num_rows == demo.value(f"select count(*) from {name}")
    types = {field.name: str(field.type) for field in tables["issues_wide"].schema}
    assert [types[name] for name in ("created_at", "duedate", "cycle_days", "labels")] == [
        "timestamp[ms, tz=UTC]",
        "date32[day]",
        "double",
        "list<element: string>",
    ]
    site.project("NMB")
    mirror.sync()
    empty = export(mirror, folder="empty")
    assert empty["issues"].num_rows == 0
    assert [
        name for name in public & set(tables) if empty[name].schema != tables[name].schema
    ] == []


@pytest.mark.parametrize("lens", [(), ("--as-of", "2026-06-01"), ("--jql", "type = Bug")])
def test_issues_wide_agrees_with_sql_under_any_lens(demo, lens):
    Path("out").mkdir()
    pyarrow.parquet.write_table(pyarrow.table({"old": [1]}), "out/pages.parquet")
    tables = export(demo, *lens)
    query = """select key, status, cycle_days, custom ->> 'severity' as severity
        from issues join issue_flow using (item_id, key) order by key"""
    expected = answer(demo, query, *lens)
    wide = tables["issues_wide"].sort_by("key").select(list(expected[0])).to_pylist()
    assert wide == expected
    assert (len(wide) == demo.value("select count(*) from issues")) == (not lens)
    assert ("pages" in tables) == (not lens)


@pytest.mark.parametrize("dialect", ["cloud"])
def test_custom_fields_have_real_types(mirror, site):
    site.create("NMB", "One")
    mirror.sync()
    fields = {
        "due": ("datepicker", "2026-03-01", date(2026, 3, 1)),
        "seen": ("datetime", "2026-03-01T18:00:00.000+0900", datetime(2026, 3, 1, 9, tzinfo=UTC)),
        "teams": ("multiselect", ["a, b", "c"], ["a, b", "c"]),
        "cost": ("float", 3, 3.0),
        "build": ("textfield", "2026-03-01", "2026-03-01"),
        "status": ("select", "Green", "Green"),
    }
    for number, (alias, (kind, _, _)) in enumerate(fields.items()):
        query = "insert into fields (id, type, alias) values (?, ?, ?)"
        mirror.rows(query, f"customfield_{number}", f"plugin:{kind}", alias)
    custom = {alias: stored for alias, (_, stored, _) in fields.items()}
    mirror.rows("update issue_rows set custom = ?", json.dumps(custom))
    [row] = export(mirror)["issues_wide"].to_pylist()
    assert row["status"] == "To Do"
    row["status"] = row["customfield_5"]
    assert {alias: row[alias] for alias in fields} == {a: read for a, (*_, read) in fields.items()}


def test_tables_chooses_files_and_quiet_says_nothing(demo):
    result = demo.run("export", "parquet", "--out", "out", "--tables", "sprints,links", "--quiet")
    assert (result.code, result.err) == (0, "")
    assert sorted(file.stem for file in Path("out").iterdir()) == ["links", "sprints"]
    assert "sprints" in demo.run("export", "parquet", "--out", "out", "--tables", "sprint").err
    wide = export(demo, "--tables", "issues_wide", folder="wide")["issues_wide"]
    assert [name for name in wide.column_names if name.startswith("customfield_")] == []


def test_a_value_that_does_not_fit_its_type_is_kept(demo):
    demo.rows("update versions set release_date = 'soon'")
    demo.rows("update statuses set position = 1.5")
    tables = export(demo, "--tables", "versions,statuses")
    assert tables["versions"].to_pylist()[0]["release_date"] == "soon"
    assert tables["statuses"].to_pylist()[0]["position"] == 1.5


def test_datasette_finds_the_search_index_of_items(demo):
    """This is the pattern that it looks for."""
    query = "select name from sqlite_master where rootpage = 0 and sql like ?"
    assert demo.column(query, '%VIRTUAL TABLE%USING FTS%content="items"%') == ["items_fts"]
