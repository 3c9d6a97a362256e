"""What a source lists, and what is left to fetch.

Ids stay in SQLite, so memory does not grow with the site. The queue is part of the mirror, which
is what lets the next run resume.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from gadak.model.records import UNKNOWN_VISIBILITY
from gadak.store.database import MEMBERS, array, column, replace

_ITEM = "items.id = :source || ':' || {}"
_LISTED_ITEM = f"items ON {_ITEM.format('listed.id')}"
_QUEUED_ITEM = _ITEM.format("fetch_queue.external_id")


class Mirrored(NamedTuple):
    key: str
    revision: str


class QueuedItem(NamedTuple):
    key: str  # or its id, if the key is not known
    error: str | None  # why it could not be read; None if it was not tried yet
    is_mirrored: bool


class Queue:
    """The queue of one source. Ids are external ids."""

    def __init__(self, db: sqlite3.Connection, source_id: str) -> None:
        self._db, self._source_id = db, source_id

    def start_listing(self) -> None:
        self._db.execute("DROP TABLE IF EXISTS temp.listed")
        self._db.execute("CREATE TEMP TABLE listed (id PRIMARY KEY, key, revision) WITHOUT ROWID")

    def note_listed(self, rows: Iterable[tuple[str, str | None, str | None]]) -> None:
        replace(self._db, "temp.listed", ("id", "key", "revision"), rows)

    def listed_without_revision(self) -> Iterator[str]:
        """Yield the mirrored items that were listed without a revision."""
        query = f"SELECT listed.id FROM listed JOIN {_LISTED_ITEM} WHERE listed.revision IS NULL"
        return self._stream(query)

    def add_listed(self, *, compare: bool, force: bool = False) -> None:
        """Queue the listed items that are new or differ, or with `force` all of them.

        An item that was listed without a revision counts as changed only with `compare`.
        """
        self._run(
            f"""
            INSERT INTO fetch_queue (source_id, external_id, key, forced)
            SELECT :source, listed.id, listed.key, :force FROM listed LEFT JOIN {_LISTED_ITEM}
            WHERE :force OR items.id IS NULL
                OR coalesce(listed.revision != items.revision, :compare)
            ON CONFLICT DO UPDATE SET key = excluded.key, forced = max(forced, excluded.forced)
            """,
            compare=compare,
            force=force,
        )

    def drop_unlisted(self) -> None:
        """After a whole listing, drop what an earlier, wider scope left in the queue."""
        self._run(f"""
            DELETE FROM fetch_queue
            WHERE source_id = :source AND external_id NOT IN (SELECT id FROM listed)
              AND NOT EXISTS (SELECT 1 FROM items WHERE {_QUEUED_ITEM})
        """)

    def add(self, ids: Iterable[str]) -> None:
        self._run(
            f"""
            INSERT OR IGNORE INTO fetch_queue (source_id, external_id, key)
            SELECT :source, asked.value, items.key
            FROM json_each(:ids) asked LEFT JOIN items ON {_ITEM.format("asked.value")}
            """,
            ids=array(ids),
        )

    def add_with_unknown_worklogs(self) -> None:
        """Queue the issues with a worklog of unknown visibility, if the site still lists them."""
        self._run(f"""
            INSERT OR IGNORE INTO fetch_queue (source_id, external_id, key)
            SELECT source_id, external_id, key
            FROM worklogs CROSS JOIN items ON items.id = item_id
            WHERE visibility_type = '{UNKNOWN_VISIBILITY}'
              AND item_id NOT IN (SELECT item_id FROM archived_items)
              AND item_id NOT IN (SELECT item_id FROM held_items)
        """)

    def waiting(self, *, retry: bool) -> Iterator[str]:
        """Yield the queue in id order. The retry list comes last, so it cannot hold up the rest."""
        return self._stream(f"""
            SELECT external_id FROM fetch_queue
            WHERE source_id = :source AND ({retry:d} OR error IS NULL)
            ORDER BY failed_at, length(external_id), external_id
        """)

    def done(self, ids: Iterable[str]) -> None:
        query = f"DELETE FROM fetch_queue WHERE source_id = ? AND external_id IN {MEMBERS}"
        self._db.execute(query, [self._source_id, array(ids)])

    def fail(self, causes: Mapping[str, str], now: str) -> None:
        self._db.executemany(
            "UPDATE fetch_queue SET error = ?, failed_at = ?"
            " WHERE source_id = ? AND external_id = ?",
            [(cause, now, self._source_id, each) for each, cause in causes.items()],
        )

    def size(self) -> int:
        return self._count("true")

    def untried(self) -> int:
        return self._count("error IS NULL")

    def new_items(self) -> int:
        return self._count(f"NOT EXISTS (SELECT 1 FROM items WHERE {_QUEUED_ITEM})")

    def has_forced(self) -> bool:
        return self._count("forced AND error IS NULL") > 0

    def entries(self) -> list[QueuedItem]:
        rows = self._run(f"""
            SELECT coalesce(key, external_id), error,
                EXISTS (SELECT 1 FROM items WHERE {_QUEUED_ITEM})
            FROM fetch_queue WHERE source_id = :source ORDER BY length(external_id), external_id
        """)
        return list(map(QueuedItem._make, rows))

    def mirrored(self, ids: Iterable[str]) -> dict[str, Mirrored]:
        """Return the key and revision of those that are in the mirror."""
        query = f"SELECT external_id, key, revision FROM items WHERE id IN {MEMBERS}"
        rows = self._db.execute(query, [array(f"{self._source_id}:{each}" for each in ids)])
        return {external_id: Mirrored(key, revision) for external_id, key, revision in rows}

    def _count(self, condition: str) -> int:
        query = f"SELECT count(*) FROM fetch_queue WHERE source_id = :source AND {condition}"
        return int(self._run(query).fetchone()[0])

    def _run(self, query: str, **params: Any) -> sqlite3.Cursor:
        return self._db.execute(query, {"source": self._source_id, **params})

    def _stream(self, query: str) -> Iterator[str]:
        """Yield a query's one column from a copy, so that its tables can be written meanwhile."""
        self._db.execute("DROP TABLE IF EXISTS temp.streamed")
        self._run(f"CREATE TEMP TABLE streamed AS {query}")
        read = 0
        while ids := column(self._db, "SELECT * FROM streamed WHERE rowid > ? LIMIT 1000", read):
            read += len(ids)
            yield from ids
