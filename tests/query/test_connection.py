import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import gadak
from tests.support.mirror import Mirror


@pytest.mark.parametrize(
    "statement",
    [
        "delete from issues",
        "with x as (select 1) update issues set key = 'x'",
        "insert into items_fts (items_fts) values ('delete-all')",
        "drop view issues_full",
        "create temp table t (x)",
        "attach 'other.db' as other",
        "vacuum into 'other.db'",
        "vacuum",
        "analyze",
        "pragma query_only = off",
        "pragma user_version = 9",
        "pragma journal_mode = wal",
        "pragma writable_schema(1)",
        "select 1; delete from issues",
        "select load_extension('other')",
    ],
)
def test_nothing_can_be_written(demo, statement, tmp_path):
    before = Path(demo.path).read_bytes(), set(tmp_path.iterdir())
    result = demo.run("sql", statement)
    assert (result.code, len(result.err.splitlines())) == (1, 1)
    assert (Path(demo.path).read_bytes(), set(tmp_path.iterdir())) == before


@pytest.mark.parametrize(
    "statement",
    ["pragma table_info(issues)", "pragma user_version", "explain query plan select * from issues"],
)
def test_the_file_can_be_described(demo, statement):
    assert demo.run("sql", "--no-header", statement).lines


def test_a_path_is_never_read_as_a_uri(demo, tmp_path):
    odd = Mirror(shutil.copy(demo.path, tmp_path / "50% #1 결제.db"))
    assert odd.run("sql", "select 1").code == 0


def test_the_python_api_reads_and_cannot_write(demo):
    with closing(gadak.connect(demo.path)) as db:
        assert db.execute("select count(*) from issues").fetchone() == (471,)
        with pytest.raises(sqlite3.Error):
            db.execute("delete from issues")
    with pytest.raises(gadak.GadakError, match="no mirror"):
        gadak.connect("missing.db")


@pytest.mark.parametrize(
    "query",
    [
        "select rowid, key from {} order by rowid desc limit 3",
        "-- the newest\nselect max(i.OID) from {} i;",
        "with recursive n(x) as (select 7) select key from {} i, n where i.rowid = x",
        "with odd as (select key from {} where _rowid_ % 2) select count(*) from odd",
    ],
)
@pytest.mark.parametrize("table", ["issues", "issues_full", "all_issues"])
def test_the_rowid_of_a_view_is_an_error_that_names_item_id(demo, query, table):
    with closing(gadak.connect(demo.path)) as db, pytest.raises(gadak.GadakError, match="item_id"):
        db.execute(query.format(table))
    result = demo.run("sql", query.format(table))
    assert result.code == 1 and "Use item_id" in result.err
