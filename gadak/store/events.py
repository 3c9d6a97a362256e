"""Eiffel events as they came, the objects that they fold into, and the builds among the items."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from gadak.model.records import Item
from gadak.store.database import MEMBERS, array, column
from gadak.store.items import remove_items, write_items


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


SOURCE_ID = "eiffel"


class Wait(NamedTuple):
    """An event that waits for its object to arrive. These sort in the order of arrival."""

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
    """Store an object's state after the given events."""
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


_BATCH = 500
_MAX_EVENTS = 2000  # behind one item; `issue_artifacts` has no such limit

# Stop at commits that an earlier build contains, so that each build lists only its new issues.
_BUILT = """EXISTS (
    SELECT 1 FROM event_links element CROSS JOIN event_links made ON made.target = element.event_id
    WHERE element.target = l.target AND element.type = 'ELEMENT' AND made.type = 'COMPOSITION')"""
_STEP = f"(l.holds = 'part' OR l.holds = 'ancestor' AND NOT {_BUILT})"

_ISSUES = f"""
    WITH RECURSIVE held (id) AS (
        SELECT ? UNION
        SELECT l.target FROM held CROSS JOIN event_links l ON l.event_id = held.id WHERE {_STEP}
        LIMIT {_MAX_EVENTS})
    SELECT written_key, url FROM (
        SELECT written_key, url, claim, max(at || event_id)
        FROM held CROSS JOIN issue_claims ON subject_id = held.id GROUP BY issue_key)
    WHERE claim != 'removed' ORDER BY written_key
"""
# The objects whose issues or confidence levels the events after a number may have changed.
# Unless `new` is materialized, recent SQLite reads all events in order to merge the unions.
_AFFECTED = f"""
    WITH RECURSIVE
    new (id) AS MATERIALIZED (SELECT id FROM events WHERE seq > ?),
    named (id, type) AS (
        SELECT target, type FROM new CROSS JOIN event_links ON event_id = new.id),
    built (id) AS (
        SELECT id FROM named WHERE type = 'ELEMENT' UNION
        SELECT target FROM named CROSS JOIN event_links l ON event_id = named.id
        WHERE named.type = 'COMPOSITION' AND l.type = 'ELEMENT'),
    changed (id) AS (
        SELECT id FROM new UNION
        SELECT id FROM named WHERE type IN ('SUBJECT', 'IUT') UNION
        SELECT event_id FROM built CROSS JOIN event_links ON target = built.id
        WHERE holds = 'ancestor' UNION
        SELECT subject_id FROM new CROSS JOIN event_links l ON l.target = new.id
        CROSS JOIN event_claims c ON c.event_id = l.event_id AND definition_id = new.id UNION
        SELECT l.event_id FROM changed CROSS JOIN event_links l ON l.target = changed.id
        WHERE {_STEP})
    SELECT a.id FROM changed CROSS JOIN aggregates a ON a.event_id = changed.id
"""
_OBJECTS = f"""
    SELECT a.id, e.id, e.type, e.name, e.at, a.updated_at,
        (SELECT confidence_levels FROM artifacts WHERE artifact_id = e.id)
    FROM aggregates a CROSS JOIN events e ON e.id = a.event_id WHERE a.id IN {MEMBERS}
"""


def write_builds(db: sqlite3.Connection, changed: Iterable[str], after: int, now: str) -> None:
    """Write the changed objects, and any others that the events after `after` bear on."""
    ids = sorted({*changed, *column(db, _AFFECTED, after)})
    for start in range(0, len(ids), _BATCH):
        rows = db.execute(_OBJECTS, [array(ids[start : start + _BATCH])]).fetchall()
        write_items(db, [(_item(db, row), ()) for row in rows], now)


def _item(db: sqlite3.Connection, row: tuple[str, ...]) -> Item:
    object_id, event_id, event_type, name, created_at, updated_at, confidence = row
    urls = dict(db.execute(_ISSUES, [event_id]))
    levels = [f"{level} {value}" for level, value in json.loads(confidence or "{}").items()]
    title = name or f"{event_type.removeprefix('Eiffel').removesuffix('Event')} {object_id}"
    parts = {"Issues": list(urls), "Confidence": levels}
    lines = [f"{label}: {', '.join(values)}" for label, values in parts.items() if values]
    return Item(
        id=f"{SOURCE_ID}:{object_id}",
        source_id=SOURCE_ID,
        kind="aggregate",
        external_id=object_id,
        key=object_id,
        title=title,
        author=None,
        author_id=None,
        url=None,
        created_at=created_at,
        updated_at=updated_at,
        revision=updated_at,
        body_text="\n".join(lines),
        link_urls=array(urls.values()),
    )
