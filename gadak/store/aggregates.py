"""Aggregated objects, the terms that find them, and the events that wait for one."""

import sqlite3
from collections.abc import Iterable
from typing import Any

import orjson

from gadak.store.database import MEMBERS, array, column
from gadak.store.items import remove_items

SOURCE_ID = "eiffel"


def start_event(db: sqlite3.Connection, object_id: str) -> str | None:
    """The id of the event that began the object, if there is such an object."""
    return next(iter(column(db, "SELECT event_id FROM aggregates WHERE id = ?", object_id)), None)


def save(
    db: sqlite3.Connection, object_id: str, document: Any, event_id: str, new_terms: Iterable[str]
) -> None:
    """As it is after that event, which begins the object if it is new."""
    query = """INSERT INTO aggregates SELECT ?, id, at, ? FROM events WHERE id = ?
        ON CONFLICT (id) DO UPDATE
        SET body = excluded.body, updated_at = max(updated_at, excluded.updated_at)"""
    db.execute(query, [object_id, orjson.dumps(document).decode(), event_id])
    rows = [(term, object_id) for term in new_terms]
    db.executemany("INSERT OR IGNORE INTO aggregate_terms VALUES (?, ?)", rows)


def candidates(db: sqlite3.Connection, term: str) -> list[tuple[str, Any]]:
    query = """SELECT id, body FROM aggregate_terms CROSS JOIN aggregates ON id = aggregate_id
        WHERE term = ?"""
    return [(object_id, orjson.loads(body)) for object_id, body in db.execute(query, [term])]


def wait(db: sqlite3.Connection, term: str, seq: int, target: str) -> None:
    query = """INSERT OR IGNORE INTO event_waits
        SELECT ?, seq, ?, id, received_at, 0 FROM events WHERE seq = ?"""
    db.execute(query, [term, target, seq])


def waiting_for(db: sqlite3.Connection, terms: Iterable[str]) -> list[tuple[int, str, str, str]]:
    """Each with its number, the id that it waits for, the term and its own id."""
    query = f"""SELECT seq, target, term, event_id FROM event_waits
        WHERE term IN {MEMBERS} AND NOT expired"""
    return db.execute(query, [array(terms)]).fetchall()


def stop_waiting(db: sqlite3.Connection, term: str, seq: int) -> None:
    db.execute("DELETE FROM event_waits WHERE term = ? AND seq = ?", [term, seq])


def expire(db: sqlite3.Connection, before: str) -> int:
    query = "UPDATE event_waits SET expired = 1 WHERE NOT expired AND since < ?"
    return db.execute(query, [before]).rowcount


def count_waiting(db: sqlite3.Connection) -> int:
    return int(column(db, "SELECT count(*) FROM event_waits WHERE NOT expired")[0])


def clear(db: sqlite3.Connection) -> None:
    for table in ("aggregates", "aggregate_terms", "event_waits"):
        db.execute(f"DELETE FROM {table}")


def remove_orphans(db: sqlite3.Connection, now: str) -> None:
    """Take off the spine the objects that other rules made."""
    query = """SELECT id FROM items
        WHERE source_id = ? AND external_id NOT IN (SELECT id FROM aggregates)"""
    remove_items(db, dict.fromkeys(column(db, query, SOURCE_ID), "out_of_scope"), now)
