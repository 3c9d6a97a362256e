"""`gadak.connect()` makes the checks that `gadak sql` makes."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

import gadak

COUNT = "select count(*) from issues"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ('select "raw" from issues', "raw cannot be rewound"),
        ("select 1 from issues join main.comments using (item_id)", "main.comments is today's"),
        ("select 1 from issues natural join item_refs", "item_refs cannot be rewound"),
        ("select rowid from comments", "no rowid"),
    ],
)
def test_a_refusal_is_both_kinds_of_error(demo, query, cause):
    with closing(gadak.connect(demo.path, as_of="2026-09-01")) as db:
        for execute in (db.execute, db.cursor().execute):
            with pytest.raises(gadak.GadakError, match=cause) as refusal:
                execute(query)
            assert isinstance(refusal.value, sqlite3.OperationalError)


def test_as_of_may_be_a_date_or_a_datetime(demo):
    seoul = timezone(timedelta(hours=9))
    times = (
        date(2026, 9, 1),
        datetime(2026, 9, 1, tzinfo=UTC),
        datetime(2026, 9, 1, 9, tzinfo=seoul),
    )
    for time in times:
        with closing(gadak.connect(demo.path, as_of=time)) as db:
            assert db.execute("select :as_of").fetchone() == ("2026-09-01T00:00:00.000Z",)


def test_the_callers_parameters_and_rows_are_as_in_sqlite3(demo):
    with closing(gadak.connect(demo.path, as_of="2026-09-01")) as db:
        db.row_factory = sqlite3.Row
        query = "select key, {} as raw from issues where project_key = 'NMB' order by key"
        assert db.execute(query.format("?"), [7]).fetchone()["raw"] == 7
        assert db.execute(query.format(":n"), {"n": 7}).fetchone()["key"] == "NMB-1"
        with pytest.raises(sqlite3.ProgrammingError):
            db.execute("select ?")


def test_hints_and_warnings_are_logged_once(demo, caplog):
    demo.rows("update sync_state set site = 'https://x.example', last_sync_at = '2020-01-01'")
    with closing(gadak.connect(demo.path)) as db:
        for _ in range(2):
            db.execute(f"{COUNT} where labels = 'x'")
    stale, hint = caplog.messages
    assert "is stale" in stale and "JSON array" in hint


def test_a_connection_sees_later_syncs(demo):
    demo.rows("pragma journal_mode = wal")
    with closing(gadak.connect(demo.path)) as db:
        assert db.execute("select count(*) from comments").fetchone() != (0,)
        demo.rows("delete from comments")
        assert db.execute("select count(*) from comments").fetchone() == (0,)
