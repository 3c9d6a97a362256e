"""What a forecast reads from the mirror: the work that is left, and the finishes of each day."""

import json
import sqlite3
from collections import Counter
from datetime import date, datetime
from typing import NamedTuple

from gadak.base import times
from gadak.query.selection import Selection


class Work(NamedTuple):
    """How many issues a selection has, and how far they have come."""

    issues: int
    open: int
    projects: list[str]
    first_created_at: datetime | None  # None if there are no issues


def count_work(db: sqlite3.Connection, selection: Selection) -> Work:
    query = f"""
        SELECT count(*), count(*) FILTER (WHERE status_category != 'done'),
            json_group_array(DISTINCT project_key), min(created_at)
        FROM issues i WHERE {selection.condition()}"""
    issues, still_open, projects, first_created_at = db.execute(query).fetchone()
    return Work(
        issues=issues,
        open=still_open,
        projects=sorted(json.loads(projects)),
        first_created_at=times.parse(first_created_at) if first_created_at else None,
    )


def finishes_by_day(
    db: sqlite3.Connection, selection: Selection, start: datetime, end: datetime
) -> Counter[date]:
    """Count the issues finished from `start` until before `end`, by day in the zone of `start`."""
    query = f"""
        SELECT f.finished_at FROM issues i JOIN issue_flow f USING (item_id)
        WHERE {selection.condition()} AND f.finished_at >= ? AND f.finished_at < ?"""
    rows = db.execute(query, [times.stamp(start), times.stamp(end)])
    return Counter(times.parse(at).astimezone(start.tzinfo).date() for (at,) in rows)
