import os
import sqlite3
from contextlib import closing

import pytest

from gadak.store.connection import open_mirror
from gadak.store.database import insert_values, transaction, values_of

COUNT = ("sql", "--no-header", "select count(*) from comments")


def test_a_second_writer_is_told_whatever_it_calls_the_file(demo, tmp_path):
    with open_mirror(demo.path):
        demo.path = os.path.join(tmp_path, ".", "demo.db")
        result = demo.run("sync", "--url", "https://nimbus.example")
    assert result.code == 1
    assert "Another sync is running" in result.err


def test_a_reader_sees_the_last_commit_while_a_write_is_open(demo):
    before = demo.run(*COUNT)
    with open_mirror(demo.path) as db, transaction(db):
        db.execute("pragma cache_size = 1")  # so that the changes spill to disk
        db.execute("delete from comments")
        assert demo.run(*COUNT) == before
    assert demo.run(*COUNT).lines == ["0"] != before.lines


def test_a_strangers_database_is_refused_untouched(mirror, tmp_path):
    mirror.rows("create table theirs (x)")
    before = mirror.path.read_bytes(), set(tmp_path.iterdir())
    assert "not a gadak mirror" in mirror.try_sync().err
    assert (mirror.path.read_bytes(), set(tmp_path.iterdir())) == before


@pytest.mark.parametrize("count", [0, 1, 49, 50, 51, 100, 149])
def test_every_row_is_inserted_once_however_the_rows_divide_into_statements(count):
    rows = [(number, None if number % 3 else "text") for number in range(count)]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("create table parts (item_id, number, note)")
        items = [("a", rows[:7]), ("none", []), ("b", rows[7:])]
        insert_values(db, "parts", ["number", "note"], [values_of(*each) for each in items])
        stored = db.execute("select * from parts").fetchall()
    assert stored == [("a" if row[0] < 7 else "b", *row) for row in rows]
