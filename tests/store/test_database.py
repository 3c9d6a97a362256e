import os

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
