import sqlite3

import pytest

from tests.support.mirror import Mirror


def foreign_database(path, demo):
    Mirror(path).rows("create table issues (key)")


def text_file(path, demo):
    path.write_text("key,summary\n" * 100)


def newer_mirror(path, demo):
    demo.rows("pragma user_version = 999")
    path.write_bytes(demo.path.read_bytes())


@pytest.mark.parametrize("command", [("sql", "select 1"), ("rederive",), ("demo",), ("status",)])
@pytest.mark.parametrize(
    ("make", "words"),
    [(foreign_database, "not a gadak"), (text_file, "not a gadak"), (newer_mirror, "newer gadak")],
)
def test_a_file_that_is_not_ours_is_left_untouched(tmp_path, demo, make, words, command):
    (folder := tmp_path / "theirs").mkdir()
    make(path := folder / "data.db", demo)
    before = path.read_bytes()
    result = Mirror(path).run(*command)
    assert result.code == 1
    assert words in result.err
    assert (path.read_bytes(), list(folder.iterdir())) == (before, [path])


def test_a_mirror_of_another_site_is_refused(mirror, site):
    site.create("NMB", "One")
    mirror.sync()
    before = mirror.dump(skip=())
    result = mirror.run("sync", "--url", "https://other.example.com")
    assert result.code == 1
    assert "another site" in result.err
    assert mirror.dump(skip=()) == before


@pytest.mark.parametrize("command", [("sql", "select 1"), ("rederive",), ("demo",), ("status",)])
def test_an_old_sqlite_gets_one_message(demo, monkeypatch, command):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 37, 2))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.37.2")
    result = demo.run(*command)
    line = result.err.splitlines()[-1]
    assert result.code == 1
    assert "SQLite 3.37.2" in line and "3.40 or newer" in line and "conda-forge" in line
