"""The narrow copy that `--every` scans in place of the issues."""

import pytest

from gadak.cli.reading import reading
from gadak.query.lens import Lens
from gadak.query.rows import column_names

PERIOD = Lens(every="month", since="2026-08-01", until="2026-09-01")
LAST_STEP = Lens(as_of="2026-09-01")


def rows_at_last_step(demo, query):
    with reading(demo.path, PERIOD, only_for=query) as db:
        db.seal()
        db.move_to(db.instants[-1])
        return db.execute(query).fetchall()


def copied_columns(demo, lens, query):
    with reading(demo.path, lens, only_for=query) as db:
        return {row[1] for row in db.execute("pragma temp.table_info(_narrow_issues)")}


@pytest.mark.parametrize("table", ["issues", "issues_full"])
def test_a_query_that_names_no_column_gets_them_all(demo, table):
    query = f"select * from {table}"
    with reading(demo.path, LAST_STEP, only_for=query) as db:
        expected = db.execute(query).fetchall()
    assert expected and rows_at_last_step(demo, query) == expected


def test_each_column_can_be_read_from_a_copy_made_for_it_alone(demo):
    query = "select * from issues_full"
    with reading(demo.path, LAST_STEP, only_for=query) as db:
        cursor = db.execute(query)
        expected = dict(zip(column_names(cursor), zip(*cursor, strict=True), strict=True))
    for name, values in expected.items():
        rows = rows_at_last_step(demo, f"select {name} from issues_full")
        assert [value for (value,) in rows] == list(values), name


def test_only_the_columns_in_use_are_copied(demo):
    query = "select s.name, count(*) from issues join statuses s on s.id = status_id group by 1"
    expected = {"source_rowid", "item_id", "created_at", "settled_at", "status_id"}
    assert copied_columns(demo, PERIOD, query) == expected


@pytest.mark.parametrize(
    ("lens", "query"),
    [
        (LAST_STEP, "select status from issues"),
        (PERIOD, "select status from issues where key = 'PAY-1'"),
        (PERIOD, "select status from issues where item_id = 'jira:10001'"),
        (PERIOD, "select status from issues, sprint_days"),
    ],
)
def test_nothing_is_copied_for_one_scan_or_where_an_index_may_serve(demo, lens, query):
    assert copied_columns(demo, lens, query) == set()
