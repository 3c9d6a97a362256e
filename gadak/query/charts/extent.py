"""How far the history of a report's issues reaches, which decides its default period."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from gadak.base import times
from gadak.query.freshness import synced_up_to
from gadak.query.selection import Selection


class Extent(NamedTuple):
    first_created_at: datetime
    last_moved_at: datetime  # the last time that an issue was created or changed status
    in_progress: int


def read_extent(db: sqlite3.Connection, selection: Selection) -> Extent | None:
    """None if the selection has no issues."""
    query = f"""
        SELECT min(created_at), max(coalesce(status_changed_at, created_at)),
            count(*) FILTER (WHERE status_category = 'inprogress')
        FROM issues i WHERE {selection.condition()}"""
    first, last, in_progress = db.execute(query).fetchone()
    return Extent(times.parse(first), times.parse(last), in_progress) if first else None


def site_moved_since(db: sqlite3.Connection, instant: datetime) -> bool:
    """Whether any issue at all was created or changed status from then on."""
    query = "SELECT 1 FROM issues WHERE coalesce(status_changed_at, created_at) >= ? LIMIT 1"
    return db.execute(query, [times.stamp(instant)]).fetchone() is not None


class Origin(NamedTuple):
    """Where the mirror's issues come from."""

    site: str | None
    synced_at: datetime | None  # None if no sync has finished


def read_origin(db: sqlite3.Connection) -> Origin:
    [(site,)] = db.execute("SELECT (SELECT site FROM sync_state WHERE source_id = 'jira')")
    synced_at = synced_up_to(db)
    return Origin(site, times.parse(synced_at) if synced_at else None)
