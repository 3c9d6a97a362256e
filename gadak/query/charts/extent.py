"""What the report needs to know of its issues before it chooses a period and draws them."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from gadak.base import times
from gadak.query.freshness import synced_up_to
from gadak.query.selection import Selection
from gadak.query.status import scope_text


class Extent(NamedTuple):
    """How far the history of the selected issues reaches."""

    in_progress: int
    without_history: int  # how many are done, though their history does not say when
    with_moves: int  # how many have a logged change of status
    first_created_at: datetime
    last_moved_at: datetime  # the last time that one was created, changed status or was finished


def read_extent(db: sqlite3.Connection, selection: Selection) -> Extent | None:
    """None if the selection has no issues."""
    query = f"""
        SELECT count(*) FILTER (WHERE status_category = 'inprogress'),
            count(*) FILTER (WHERE item_id IN
                (SELECT item_id FROM main.issue_caveats WHERE code = 'no_history')),
            count(i.status_changed_at),
            min(created_at),
            max(max(coalesce(i.status_changed_at, created_at), coalesce(f.finished_at, '')))
        FROM issues i CROSS JOIN issue_flow f USING (item_id) WHERE {selection.condition()}"""
    in_progress, without_history, with_moves, first, last = db.execute(query).fetchone()
    if not first:
        return None
    return Extent(in_progress, without_history, with_moves, times.parse(first), times.parse(last))


def last_sprint_close(db: sqlite3.Connection, selection: Selection) -> datetime | None:
    """When the last of the sprints that ran with any of the issues was closed."""
    query = f"""
        SELECT max(coalesce(completed_at, end_at)) FROM sprints WHERE state = 'closed' AND id IN (
            SELECT s.sprint_id FROM sprint_issues s CROSS JOIN issues i USING (item_id)
            WHERE (committed OR added_later) AND {selection.condition()})"""
    [(closed_at,)] = db.execute(query)
    return times.parse(closed_at) if closed_at else None


def site_moved_since(db: sqlite3.Connection, instant: datetime) -> bool:
    """Whether any issue at all was created or changed status from then on."""
    query = "SELECT 1 FROM main.issues WHERE coalesce(status_changed_at, created_at) >= ? LIMIT 1"
    return db.execute(query, [times.stamp(instant)]).fetchone() is not None


class Origin(NamedTuple):
    """Where the mirror's issues come from, and what is in doubt about them."""

    site: str | None
    scope: str  # in words
    synced_at: datetime | None  # None if no sync has finished
    caveat_codes: set[str]


def read_origin(db: sqlite3.Connection) -> Origin:
    [(site,)] = db.execute("SELECT (SELECT site FROM main.sync_state WHERE source_id = 'jira')")
    synced_at = synced_up_to(db)
    codes = {code for (code,) in db.execute("SELECT code FROM main.caveats")}
    return Origin(site, scope_text(db), times.parse(synced_at) if synced_at else None, codes)
