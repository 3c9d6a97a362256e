"""Aggregated objects, the terms that find them, and the events that wait for one."""

import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

import orjson

from gadak.store.database import MEMBERS, array, column
from gadak.store.items import remove_items

SOURCE_ID = "eiffel"


class Wait(NamedTuple):
    """An event whose object has not come. Waits sort in the order of arrival."""

    seq: int
    target: str  # the id that it waits for
    term: str
    event_id: str


def start_event(db: sqlite3.Connection, object_id: str) -> str | None:
    """Return the id of the event that began an object, or None if there is no such object."""
    return next(iter(column(db, "SELECT event_id FROM aggregates WHERE id = ?", object_id)), None)


def create(db: sqlite3.Connection, object_id: str, body: Any, event_id: str) -> None:
    query = "INSERT INTO aggregates SELECT ?, id, at, ? FROM events WHERE id = ?"
    db.execute(query, [object_id, orjson.dumps(body).decode(), event_id])


def update(db: sqlite3.Connection, object_id: str, body: Any, event_ids: Iterable[str]) -> None:
    """Store an object as it is after those events."""
    query = f"""
        UPDATE aggregates SET body = ?,
            updated_at = max(updated_at, (SELECT max(at) FROM events WHERE id IN {MEMBERS}))
        WHERE id = ?
    """
    db.execute(query, [orjson.dumps(body).decode(), array(event_ids), object_id])


def load_body(db: sqlite3.Connection, object_id: str) -> Any:
    [body] = column(db, "SELECT body FROM aggregates WHERE id = ?", object_id)
    return orjson.loads(body)


def add_terms(db: sqlite3.Connection, object_id: str, terms: Iterable[str]) -> None:
    rows = [(term, object_id) for term in terms]
    db.executemany("INSERT OR IGNORE INTO aggregate_terms VALUES (?, ?)", rows)


def ids_with_term(db: sqlite3.Connection, term: str) -> list[str]:
    return column(db, "SELECT aggregate_id FROM aggregate_terms WHERE term = ?", term)


def wait(db: sqlite3.Connection, term: str, seq: int, target: str) -> None:
    query = """INSERT OR IGNORE INTO event_waits
        SELECT ?, seq, ?, id, received_at, 0 FROM events WHERE seq = ?"""
    db.execute(query, [term, target, seq])


def waiting_for(db: sqlite3.Connection, terms: Iterable[str]) -> list[Wait]:
    query = f"""SELECT seq, target, term, event_id FROM event_waits
        WHERE term IN {MEMBERS} AND NOT expired"""
    return [Wait(*row) for row in db.execute(query, [array(terms)])]


def stop_waiting(db: sqlite3.Connection, ended: Wait) -> None:
    db.execute("DELETE FROM event_waits WHERE term = ? AND seq = ?", [ended.term, ended.seq])


def expire(db: sqlite3.Connection, before: str) -> int:
    query = "UPDATE event_waits SET expired = 1 WHERE NOT expired AND since < ?"
    return db.execute(query, [before]).rowcount


def count_waiting(db: sqlite3.Connection) -> int:
    return int(column(db, "SELECT count(*) FROM event_waits WHERE NOT expired")[0])


def clear(db: sqlite3.Connection) -> None:
    for table in ("aggregates", "aggregate_terms", "event_waits"):
        db.execute(f"DELETE FROM {table}")


def remove_orphans(db: sqlite3.Connection, now: str) -> None:
    """Remove from `items` the objects that earlier rules made, and the present ones do not."""
    query = """SELECT id FROM items
        WHERE source_id = ? AND external_id NOT IN (SELECT id FROM aggregates)"""
    remove_items(db, dict.fromkeys(column(db, query, SOURCE_ID), "out_of_scope"), now)
