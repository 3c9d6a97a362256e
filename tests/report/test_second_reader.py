import sqlite3
import threading
from contextlib import closing, suppress

import pytest

from gadak.cli.common.reading import reading
from gadak.report import second_reader
from gadak.report.second_reader import SecondReader

ENDLESS = "WITH RECURSIVE n (x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n"
VOTES = "SELECT max(votes) FROM issues"


@pytest.mark.parametrize("writes", [1, 2, 3, 4])
def test_both_readers_see_one_state_while_a_sync_writes(demo, monkeypatch, writes):
    with closing(sqlite3.connect(demo.path, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        pending, begin_anew = list(range(1000, 1000 + writes)), second_reader._begin_anew

        def write_and_begin(db):
            if pending:
                writer.execute("UPDATE issue_rows SET votes = ?", [pending.pop(0)])
            return begin_anew(db)

        monkeypatch.setattr(second_reader, "_begin_anew", write_and_begin)
        with reading(str(demo.path)) as first, SecondReader(first) as second:
            writer.execute("UPDATE issue_rows SET votes = 2000")
            second.start(lambda: second.db.execute(VOTES).fetchone())
            assert second.result() == first.execute(VOTES).fetchone() == (999 + writes,)


def test_warnings_and_errors_come_back(demo):
    with reading(str(demo.path)) as first, SecondReader(first) as second:
        second.start(lambda: second.db.warn("Mind this.") or second.db.execute("SELECT nonsense"))
        with pytest.raises(sqlite3.OperationalError, match="nonsense"):
            second.result()
        assert "Mind this." in first.warnings


def test_ctrl_c_ends_the_job(demo):
    threads = threading.active_count()
    with suppress(KeyboardInterrupt), reading(str(demo.path)) as db, SecondReader(db) as second:
        second.start(lambda: second.db.execute(ENDLESS))
        raise KeyboardInterrupt
    assert threading.active_count() == threads
