"""Writing aggregated objects to `items`, each with the issues that it brings in."""

import json
import sqlite3
from collections.abc import Iterable

from gadak.model.records import Item
from gadak.store.aggregates import SOURCE_ID
from gadak.store.database import MEMBERS, array, column
from gadak.store.items import write_items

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
