import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gadak.query import connection
from gadak.store.database import open_mirror, transaction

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


@pytest.fixture
def read_only_folder(demo, tmp_path, monkeypatch):
    with closing(sqlite3.connect(demo.path)) as db:
        db.execute("pragma journal_mode = wal")
    folder = tmp_path / "shelf"
    folder.mkdir()
    demo.path = shutil.copy(demo.path, folder)
    real = connection._open

    def refusing(path, option):
        # Permissions do not bind root or Windows, so the refusal is made to happen everywhere.
        return real(folder / "absent" if option == "mode=ro" else path, option)

    monkeypatch.setattr(connection, "_open", refusing)


@pytest.mark.usefixtures("read_only_folder")
def test_a_mirror_in_a_read_only_folder_can_be_queried(demo):
    assert demo.run(*COUNT).lines == [str(demo.value(COUNT[-1]))]
    assert list(Path(demo.path).parent.iterdir()) == [Path(demo.path)]


@pytest.mark.usefixtures("read_only_folder")
@pytest.mark.parametrize("log", ["-wal", "-journal"])
def test_a_log_that_cannot_be_read_is_not_ignored(demo, log):
    Path(f"{demo.path}{log}").write_bytes(b"pending")
    result = demo.run(*COUNT)
    assert (result.code, result.out) == (1, "")
    assert "permissions" in result.err
