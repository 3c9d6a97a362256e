"""Eiffel events as they came, with their links and what they say of issues."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from gadak.store.database import column


class EventLink(NamedTuple):
    type: str
    target: str
    holds: str | None


class Claim(NamedTuple):
    subject_id: str
    claim: str
    issue_key: str | None
    url: str | None
    definition_id: str | None


class Event(NamedTuple):
    id: str
    type: str
    at: str
    name: str | None
    value: str | None
    raw: str
    links: Sequence[EventLink]
    claims: Sequence[Claim]


class EventState(NamedTuple):
    rules_name: str
    rules: str
    aggregated_to: int


def add_event(db: sqlite3.Connection, event: Event, received_at: str) -> bool:
    """Store an event. Return False, and change nothing, if its id is there already."""
    query = """INSERT OR IGNORE INTO events (id, type, at, name, value, raw, received_at)
        VALUES (?, ?, ?, ?, ?, ?, ?)"""
    row = (event.id, event.type, event.at, event.name, event.value, event.raw, received_at)
    if not db.execute(query, row).rowcount:
        return False
    links = [(event.id, *link) for link in event.links]
    db.executemany("INSERT INTO event_links VALUES (?, ?, ?, ?)", links)
    claims = [(event.id, number, *claim) for number, claim in enumerate(event.claims)]
    db.executemany("INSERT INTO event_claims VALUES (?, ?, ?, ?, ?, ?, ?)", claims)
    return True


def start_noting_places(db: sqlite3.Connection) -> None:
    """Keep the file and line of each new event for messages, on disk and not in memory."""
    db.execute("CREATE TEMP TABLE IF NOT EXISTS event_places (seq INTEGER PRIMARY KEY, place TEXT)")


def note_place(db: sqlite3.Connection, event_id: str, place: str) -> None:
    query = "INSERT INTO temp.event_places SELECT seq, ? FROM events WHERE id = ?"
    db.execute(query, [place, event_id])


def place_of(db: sqlite3.Connection, event_id: str) -> str | None:
    query = "SELECT place FROM events JOIN temp.event_places USING (seq) WHERE id = ?"
    return next(iter(column(db, query, event_id)), None)


def load_event(db: sqlite3.Connection, event_id: str) -> Any:
    found = column(db, "SELECT raw FROM events WHERE id = ?", event_id)
    return orjson.loads(found[0]) if found else None


def events_after(db: sqlite3.Connection, seq: int) -> Iterator[tuple[int, Any]]:
    for number, raw in db.execute("SELECT seq, raw FROM events WHERE seq > ? ORDER BY seq", [seq]):
        yield number, orjson.loads(raw)


def load_state(db: sqlite3.Connection) -> EventState | None:
    row = db.execute("SELECT rules_name, rules, aggregated_to FROM event_state").fetchone()
    return EventState(*row) if row else None


def save_state(db: sqlite3.Connection, state: EventState) -> None:
    db.execute("REPLACE INTO event_state VALUES (1, ?, ?, ?)", state)
