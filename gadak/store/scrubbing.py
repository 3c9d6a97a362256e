"""Erasing from the file every trace of what was removed.

Deleting a row leaves its text in the search index, in the unused parts of pages and in the
write-ahead log. Only rewriting the file reaches them all: `PRAGMA secure_delete` misses the copies
that SQLite leaves when it moves rows, and FTS5 has no such option before SQLite 3.42. A rewrite is
slow, so a removal only notes that one is due, in the transaction that removes.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gadak.base.errors import TransientError
from gadak.base.progress import Progress
from gadak.store.catalogs import remove_unnamed_users
from gadak.store.database import MEMBERS, array, column, transaction

READER_WAIT_MS = 10_000


class ScrubError(TransientError):
    """The file still holds traces of what was removed."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"What was removed is out of the tables, but not yet erased from the file: {cause}."
            " The next sync tries again."
        )


def note_removal(db: sqlite3.Connection) -> None:
    db.execute("INSERT OR IGNORE INTO pending_scrub (id) VALUES (1)")


@contextmanager
def noting_removals(
    db: sqlite3.Connection, tables: Sequence[str], item_ids: Sequence[str]
) -> Iterator[None]:
    """Note a removal if the block leaves these items without a row of `tables`, or its text."""

    def rows(table: str) -> dict[tuple[str, str], str]:
        # Jira keeps no earlier version of a comment, so what an edit takes out is deleted too.
        text = "body_text" if table == "comments" else "NULL"
        query = f"SELECT item_id, id, {text} FROM {table} WHERE item_id IN {MEMBERS}"
        return {row[:2]: row[2] or "" for row in db.execute(query, [array(item_ids)])}

    def has_lost(table: str, had: dict[tuple[str, str], str]) -> bool:
        now = rows(table)
        return any(key not in now or text not in now[key] for key, text in had.items())

    before = {table: rows(table) for table in tables}
    yield
    if any(had and has_lost(table, had) for table, had in before.items()):
        note_removal(db)


def is_overdue(db: sqlite3.Connection) -> bool:
    """Tell whether a scrub began and did not finish."""
    return bool(column(db, "SELECT 1 FROM pending_scrub WHERE overdue"))


def scrub(db: sqlite3.Connection, progress: Progress) -> None:
    """Rewrite the file if a removal was noted. Call it outside a transaction."""
    if not db.execute("UPDATE pending_scrub SET overdue = 1").rowcount:
        return
    # While a reader holds the log, each attempt would add a whole copy of the file to it.
    _empty_log(db)
    progress.note("Rewriting the file, to erase what was removed.")
    try:
        with transaction(db):
            remove_unnamed_users(db)
            # The index only marks words as deleted, until all its segments are merged.
            db.execute("INSERT INTO items_fts (items_fts) VALUES ('optimize')")
        db.execute("VACUUM")
        _empty_log(db)
    except sqlite3.OperationalError as error:
        is_full = error.sqlite_errorcode == sqlite3.SQLITE_FULL
        cause = "rewriting it needs room for a copy beside it and one in the temporary folder"
        raise ScrubError(cause if is_full else str(error)) from error
    db.execute("DELETE FROM pending_scrub")


def _empty_log(db: sqlite3.Connection) -> None:
    """Empty the write-ahead log, or raise if a reader still needs the pages that it replaces."""
    [usual_wait] = column(db, "PRAGMA busy_timeout")
    db.execute(f"PRAGMA busy_timeout = {READER_WAIT_MS}")
    try:
        [is_busy] = column(db, "PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        db.execute(f"PRAGMA busy_timeout = {usual_wait}")
    if is_busy:
        raise ScrubError("another program is in the middle of reading it")
