"""How far each source has come: its cursors and runs, what it lists, and what is left to fetch.

Ids stay in SQLite, so memory does not grow with the site. The queue is part of the mirror, which
is what lets the next run resume.

An archived item is one that no listing shows any more. A held item waits for someone to consent
to its removal. An item can be both. A sync remembers them, so that it need not ask for each of
them on every run.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from gadak.base.errors import GadakError
from gadak.base.mirror_file import AWAITED_IMPORT_SITE, AWAITED_SITE, IMPORTED_SITE
from gadak.model.catalog import ROW_TYPES
from gadak.model.item_kinds import lasting_tables
from gadak.model.records import UNKNOWN_VISIBILITY
from gadak.store.database import MEMBERS, array, column, delete_rows, replace
from gadak.store.scrubbing import note_removal

RUNS_KEPT = 1000

_AWAIT = "INSERT OR IGNORE INTO sync_state (source_id, site) VALUES (?, ?)"
_ITEM = "items.id = :source || ':' || {}"
_LISTED_ITEM = f"items ON {_ITEM.format('listed.id')}"
_QUEUED_ITEM = _ITEM.format("fetch_queue.external_id")

_UNLISTED_TABLES = ("archived_items", "held_items")
# Item ids are the source's id, a colon and the external id, and `;` is the next character.
_OF_SOURCE = "item_id > :source || ':' AND item_id < :source || ';'"
_EXTERNAL_ID = "substr(item_id, length(:source) + 2)"
_ARCHIVED_OR_HELD = f"""
    SELECT {_EXTERNAL_ID} AS id FROM archived_items WHERE {_OF_SOURCE}
    UNION SELECT {_EXTERNAL_ID} FROM held_items WHERE {_OF_SOURCE}
"""

_OF_EVERY_SOURCE = ("sync_state", "sync_runs", "fetch_queue", "deleted_items", "source_caveats")
_OF_JIRA = (
    *ROW_TYPES,
    "filters",
    "boards",
    "board_columns",
    "discarded_resolutions",
    "discarded_statuses",
    "bot_users",
    "imported_copies",
    "imported_issues",
    "imported_entries",
)


class State(NamedTuple):
    site: str
    scope: str | None = None
    watermark: str | None = None
    first_sync_at: str | None = None
    last_full_sync_at: str | None = None
    sync_count: int = 0
    unfinished: bool = False
    rules: str | None = None
    search_total: int | None = None


def load_state(db: sqlite3.Connection, source_id: str) -> State | None:
    query = f"SELECT {', '.join(State._fields)} FROM sync_state WHERE source_id = ?"
    row = db.execute(query, [source_id]).fetchone()
    return State._make(row) if row else None


def load_states(db: sqlite3.Connection) -> dict[str, State]:
    rows = db.execute(f"SELECT source_id, {', '.join(State._fields)} FROM sync_state")
    return {row[0]: State._make(row[1:]) for row in rows}


def check_site(db: sqlite3.Connection, source_id: str, site: str) -> None:
    """Refuse to mix two sites of one source in a mirror."""
    state = load_state(db, source_id)
    if state and state.site == IMPORTED_SITE and site != IMPORTED_SITE:
        raise GadakError(
            "This mirror was made by `gadak import`, and has no site."
            " Sync into another file with --db."
        )
    # A first sync that failed before it listed anything, as on a typo, does not fix the site.
    if state and state.scope and state.site != site:
        raise GadakError(
            f"This mirror holds another site, {state.site}, and not {site}."
            " Give each site a file of its own with --db."
        )


def update_state(db: sqlite3.Connection, source_id: str, **values: object) -> None:
    settings = ", ".join(f"{name} = ?" for name in values)
    db.execute(
        f"UPDATE sync_state SET {settings} WHERE source_id = ?", [*values.values(), source_id]
    )


def await_sources(db: sqlite3.Connection, source_ids: Iterable[str]) -> None:
    """Record that these sources are to come, so that a mirror which lacks one says so."""
    db.executemany(_AWAIT, [(source_id, AWAITED_SITE) for source_id in source_ids])


@contextmanager
def awaiting_import(db: sqlite3.Connection, source_id: str) -> Iterator[None]:
    """Leave a record if a first import is stopped or killed, but none if it ends with an error."""
    is_first = db.execute(_AWAIT, [source_id, AWAITED_IMPORT_SITE]).rowcount
    try:
        yield
    except Exception:
        if is_first:
            with suppress(sqlite3.Error):  # The disk may be what failed.
                db.execute("DELETE FROM sync_state WHERE source_id = ?", [source_id])
        raise


def start_run(db: sqlite3.Connection, source_id: str, site: str, now: str) -> int:
    """Record that a run has begun, and return its id."""
    db.execute(
        "INSERT INTO sync_state (source_id, site) VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET site = excluded.site",
        [source_id, site],
    )
    run = db.execute(
        "INSERT INTO sync_runs (source_id, started_at) VALUES (?, ?)", [source_id, now]
    )
    run_id = run.lastrowid or 0
    db.execute("DELETE FROM sync_runs WHERE id <= ?", [run_id - RUNS_KEPT])
    return run_id


def end_run(
    db: sqlite3.Connection, run_id: int, now: str, *, fetched: int, removed: int, error: str | None
) -> None:
    [(source_id,)] = db.execute(
        "UPDATE sync_runs SET finished_at = ?, fetched = ?, removed = ?, error = ? WHERE id = ?"
        " RETURNING source_id",
        [now, fetched, removed, error, run_id],
    )
    update_state(db, source_id, last_error=error)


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


class HeldItem(NamedTuple):
    id: str
    key: str


class UnlistedItems:
    """The held and archived items of one source. Ids are external ids."""

    def __init__(self, db: sqlite3.Connection, source_id: str) -> None:
        self._db, self._source_id = db, source_id

    def count(self) -> int:
        return int(self._column(f"SELECT count(*) FROM ({_ARCHIVED_OR_HELD})")[0])

    def count_archived(self) -> int:
        return int(self._column(f"SELECT count(*) FROM archived_items WHERE {_OF_SOURCE}")[0])

    def newly_unlisted(self) -> list[str]:
        """Return the items that a whole listing left out, but are not yet archived or held."""
        return self._column(f"""
            SELECT external_id FROM items
            WHERE source_id = :source AND external_id NOT IN (SELECT id FROM temp.listed)
              AND external_id NOT IN ({_ARCHIVED_OR_HELD})
        """)

    def listed_again(self) -> list[str]:
        """Return those that the listing in progress shows."""
        return self._column(f"SELECT id FROM temp.listed WHERE id IN ({_ARCHIVED_OR_HELD})")

    def archived(self, *, undated_only: bool = False) -> list[str]:
        undated = "AND archived_at IS NULL" if undated_only else ""
        return self._column(
            f"SELECT {_EXTERNAL_ID} FROM archived_items WHERE {_OF_SOURCE} {undated}"
        )

    def count_held(self) -> Counter[str]:
        """Count the held items, by the reason for which they are held."""
        query = f"SELECT reason, count(*) FROM held_items WHERE {_OF_SOURCE} GROUP BY reason"
        return Counter(dict(self._db.execute(query, {"source": self._source_id})))

    def held(self, reasons: Iterable[str]) -> Iterator[HeldItem]:
        query = f"""
            SELECT external_id, key FROM held_items CROSS JOIN items ON id = item_id
            WHERE {_OF_SOURCE} AND reason IN (SELECT value FROM json_each(:reasons))
        """
        rows = self._db.execute(query, {"source": self._source_id, "reasons": array(reasons)})
        return map(HeldItem._make, rows)

    def count_with_prefix(self, key_prefix: str) -> tuple[int, int]:
        """Count the items whose keys start so, and how many of them are archived."""
        query = """
            SELECT count(*), count(item_id)
            FROM items INDEXED BY items_by_key LEFT JOIN archived_items ON item_id = id
            WHERE key >= ?1 AND key < ?1 || char(1114111) AND source_id = ?2
        """
        [(items, archived)] = self._db.execute(query, [key_prefix, self._source_id])
        return items, archived

    def among_archived(self, ids: Iterable[str]) -> set[str]:
        query = f"SELECT item_id FROM archived_items WHERE item_id IN {MEMBERS}"
        found = column(self._db, query, array(map(self._item_id, ids)))
        return {item_id.partition(":")[2] for item_id in found}

    def archive(self, archived_at: Mapping[str, str | None]) -> None:
        rows = [(self._item_id(each), at) for each, at in archived_at.items()]
        replace(self._db, "archived_items", ("item_id", "archived_at"), rows)

    def hold(self, reasons: Mapping[str, str]) -> None:
        rows = [(self._item_id(each), reason) for each, reason in reasons.items()]
        replace(self._db, "held_items", ("item_id", "reason"), rows)

    def release(self, ids: Iterable[str]) -> None:
        """Mark these items as neither held nor archived."""
        delete_rows(self._db, _UNLISTED_TABLES, [self._item_id(each) for each in ids])

    def _item_id(self, external_id: str) -> str:
        return f"{self._source_id}:{external_id}"

    def _column(self, query: str) -> list[str]:
        return [value for (value,) in self._db.execute(query, {"source": self._source_id})]


def known_sources(db: sqlite3.Connection) -> list[str]:
    return column(db, "SELECT source_id FROM sync_state ORDER BY source_id")


def some_item_ids(db: sqlite3.Connection, source_id: str, limit: int) -> list[str]:
    return column(db, "SELECT id FROM items WHERE source_id = ? LIMIT ?", source_id, limit)


def drop_source_records(db: sqlite3.Connection, source_id: str) -> None:
    """Delete all that the mirror knows of a source, once its items are gone."""
    for table in _OF_EVERY_SOURCE:
        db.execute(f"DELETE FROM {table} WHERE source_id = ?", [source_id])
    for table in ("archived_items", "held_items", *lasting_tables()):
        db.execute(f"DELETE FROM {table} WHERE item_id GLOB ?", [f"{source_id}:*"])
    if source_id == "jira":
        for table in _OF_JIRA:
            db.execute(f"DELETE FROM {table}")
    note_removal(db)
