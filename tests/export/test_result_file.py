"""`--out FILE`, on `sql` and the commands that share its output."""

import importlib.util
import zipfile
from datetime import UTC, date, datetime
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest

from gadak.export import column_types, workbook
from tests.support.mirror import spawn

MIXED = "select '결제 오류' as title, '=1+1' as formula, -2 as number, null as empty"


def write(demo, query, name, *flags):
    result = demo.run("sql", query, "--out", name, *flags)
    assert (result.code, result.out) == (0, ""), result.err
    return Path(name)


def sheet(demo, query, *flags):
    return openpyxl.load_workbook(write(demo, query, "out.xlsx", *flags)).active


@pytest.mark.parametrize(
    ("name", "flags", "mark"),
    [("a.CSV", ["--csv"], "\ufeff"), ("a.jsonl", ["--json"], "")],
)
def test_a_text_file_has_what_stdout_would(demo, name, flags, mark):
    printed = demo.run("sql", MIXED, *flags).out
    assert write(demo, MIXED, name).read_bytes() == (mark + printed).encode()


@pytest.mark.parametrize("text", ["=HYPERLINK(1)", " +1", "@a", "-a", '"=1+1"'])
def test_a_tsv_file_guards_against_formulas_and_a_pipe_does_not(demo, text):
    name = text.replace('"', '""')
    query = f"select '{text}' as \"{name}\", -2 as n"
    as_typed = f"{text}\tn\n{text}\t-2\n"
    assert write(demo, query, "new/a.tsv").read_text() == f"'{text}\tn\n'{text}\t-2\n"
    assert write(demo, query, "a.tsv", "--allow-formulas").read_text() == as_typed
    assert demo.run("sql", query).out == as_typed


def test_a_workbook_has_dates_numbers_links_and_a_frozen_header(demo):
    query = "select key, created_at, date(created_at), 1.5, 'ZZ-1' from issues where key = 'NMB-2'"
    created = datetime.fromisoformat(demo.issue("NMB-2")["created_at"]).replace(tzinfo=None)
    result = sheet(demo, query)
    key, instant, day, number, stranger = result[2]
    assert (result.freeze_panes, result["A1"].value) == ("A2", "key")
    assert (key.value, key.hyperlink.target) == ("NMB-2", "https://nimbus.example/browse/NMB-2")
    assert (instant.value, day.value.date(), number.value) == (created, created.date(), 1.5)
    assert (stranger.value, stranger.hyperlink) == ("ZZ-1", None)


@pytest.mark.parametrize(
    "text",
    ["=1+1", "{=A1}", "+1", "@x", "007", "https://a.example", "<r></r></is><f>1+1</f><is><r></r>"],
)
def test_text_in_a_workbook_stays_text(demo, text):
    result = sheet(demo, f"select '{text}' as \"{text}\"", "--allow-formulas")
    assert [(cell.value, cell.data_type) for cell in result["A"]] == [(text, "s")] * 2
    with zipfile.ZipFile("out.xlsx") as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


def test_what_excel_would_change_is_written_as_text(demo):
    query = "select 1234567890123456789, 1e999, '0001-01-01', '2026-03-01' as summary"
    [row] = sheet(demo, query, "--no-header").values
    assert row == ("1234567890123456789", "inf", "0001-01-01", "2026-03-01")


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        ("select 1 from issues limit 5", "5 rows"),
        ("select printf('%.32768c', 'x') as body", "`body` in row 1"),
        ("select replace(printf('%.16384c', 'x'), 'x', '😀')", "32,767 characters"),
    ],
)
def test_a_result_past_excels_limits_is_refused(demo, monkeypatch, tmp_path, query, limit):
    monkeypatch.setattr(workbook, "MAX_ROWS", 5)
    before = write(
        demo, "select printf('%.32767c', 'x') from issues limit 4", "a.xlsx"
    ).read_bytes()
    result = demo.run("sql", query, "--out", "a.xlsx")
    assert result.code == 1 and limit in result.err
    assert [file.read_bytes() for file in tmp_path.glob("*a.xlsx*")] == [before]


def test_keys_past_the_limit_on_links_are_kept(demo, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_LINKS", 2)
    assert "later keys" in demo.run("sql", "select key from issues limit 3", "--out", "a.xlsx").err
    cells = openpyxl.load_workbook("a.xlsx").active["A"][1:]
    assert [(bool(cell.value), bool(cell.hyperlink)) for cell in cells][1:] == [(1, 1), (1, 0)]


@pytest.mark.parametrize(
    ("values", "read"),
    [
        ("null, 1, 2", [None, 1, 2]),
        ("1, null, 2.5", [1.0, None, 2.5]),
        ("1, 2.5, 'many'", ["1", "2.5", "many"]),
        ("9007199254740993, 0.5", ["9007199254740993", "0.5"]),
        ("'2026-03-01T09:00:00.000Z'", [datetime(2026, 3, 1, 9, tzinfo=UTC)]),
        ("'0001-01-01', null", [date(1, 1, 1), None]),
        ("'2026-03-01', '2026-02-30'", ["2026-03-01", "2026-02-30"]),
        ("'[]', '[\"a\"]'", [[], ["a"]]),
        ("'[\"a\"]', '[WIP] b'", ['["a"]', "[WIP] b"]),
        ("x'00ff'", [b"\x00\xff"]),
    ],
)
def test_the_last_row_can_still_change_a_type(demo, monkeypatch, values, read):
    monkeypatch.setattr(column_types, "CELLS_IN_A_BATCH", 1)
    query = "values " + ", ".join(f"({value})" for value in values.split(", "))
    found = pyarrow.parquet.read_table(write(demo, query, "a.parquet")).column(0).to_pylist()
    assert [(value, type(value)) for value in found] == [(value, type(value)) for value in read]


def test_recipes_jql_and_trends_are_written_too(demo):
    assert demo.run("recipe", "--out", "list.xlsx").code == 0
    assert demo.run("recipe", "mine", "--out", "mine.tsv").code == 0
    assert Path("mine.tsv").read_text().partition("\t")[0] == "key"
    assert demo.run("jql", "key = NMB-2", "--columns", "key", "--out", "a.tsv").code == 0
    assert Path("a.tsv").read_text() == "key\nNMB-2\n"
    query = "select count(*) as n, count(*) as n from issues"
    file = write(demo, query, "a.parquet", "--every", "week", "--since", "2w")
    schema = pyarrow.parquet.read_schema(file)
    assert (schema.names, str(schema[0].type)) == (["as_of", "n", "n_2"], "timestamp[ms, tz=UTC]")


def test_mistakes_are_named_and_write_nothing(demo, monkeypatch, tmp_path):
    before = set(tmp_path.iterdir())
    assert demo.run("sql", MIXED, "--out", "a.xls").code == 2
    assert demo.run("sql", MIXED, "--out", "a.xlsx", "--json").code == 2
    late_failure = "select json(iif(key = 'NMB-200', '{', '1')) from issues"
    assert demo.run("sql", late_failure, "--out", "a.csv").code == 1
    assert "Cannot write demo.db/a.csv" in demo.run("sql", MIXED, "--out", "demo.db/a.csv").err
    monkeypatch.setattr(importlib.util, "find_spec", lambda _name: None)
    assert ".[parquet]" in demo.run("sql", MIXED, "--out", "a.parquet").err
    assert {file for file in set(tmp_path.iterdir()) - before if "demo" not in file.name} == set()


def test_only_parquet_needs_pyarrow(demo, tmp_path):
    args = ("sql", "select 1", "--db", demo.path, "--out", tmp_path / "rows.csv")
    _, err = spawn(*args, python=["-X", "importtime"]).communicate()
    assert "Wrote 1 row" in err and "pyarrow" not in err
