"""A reader that cannot write the mirror's folder, and so cannot take SQLite's locks."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import gadak
from gadak.base import mirror_file
from gadak.query import formats

COUNT = "select count(*) from issues"


@pytest.fixture(autouse=True)
def read_only_folder(demo, monkeypatch):
    demo.rows("pragma journal_mode = wal")
    read_version = mirror_file.read_version

    def refuse_locks(db, path):
        # Permissions do not bind root or Windows, so the refusal is made to happen everywhere.
        if db.uri.endswith("mode=ro"):
            sqlite3.connect(f"{path}.absent/mirror.db")
        return read_version(db, path)

    monkeypatch.setattr(mirror_file, "read_version", refuse_locks)


def write_to(mirror):
    mirror.rows("update items set body_text = body_text || hex(zeroblob(500))")


def test_it_can_query(demo):
    assert demo.run("sql", "--no-header", COUNT).lines == [str(demo.value(COUNT))]
    assert list(demo.path.parent.glob("demo.db*")) == [demo.path]


@pytest.mark.parametrize("log", ["-wal", "-journal"])
def test_a_log_that_cannot_be_read_is_not_ignored(demo, log):
    Path(f"{demo.path}{log}").write_bytes(b"pending")
    result = demo.run("sql", COUNT)
    assert (result.code, result.out) == (1, "")
    assert "permissions" in result.err and "-shm" in result.err


def test_a_sync_in_the_middle_of_a_query_is_an_error(demo, monkeypatch):
    def write_once(value):
        if value == 5:
            write_to(demo)
        return str(value)

    monkeypatch.setattr(formats, "cell_text", write_once)
    result = demo.run("sql", "--no-header", "select rowid from items order by 1")
    assert (result.code, result.lines) == (1, ["1", "2", "3", "4", "5"])
    assert "changed while it was being read" in result.err


@pytest.mark.parametrize("fetch", ["fetchone", "fetchmany", "fetchall", "__next__"])
def test_the_python_api_notices_too(demo, fetch):
    with closing(gadak.connect(demo.path)) as db:
        cursor = db.cursor().execute("select title from items")
        assert cursor.fetchone()
        write_to(demo)
        with pytest.raises(gadak.GadakError, match="changed while"):
            getattr(cursor, fetch)()
