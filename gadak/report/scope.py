"""Which issues and which period a report covers."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.query.filters import check_projects, epic_key
from gadak.query.freshness import synced_up_to

DEFAULT_LENGTH = timedelta(weeks=26)
DORMANT_AFTER = timedelta(days=90)


class Scope(NamedTuple):
    projects: Sequence[str]
    epic: str | None
    filters: str  # a condition on `issues i`
    since: datetime
    until: datetime  # the first instant that does not count
    synced: datetime | None
    dormant: bool  # nothing has moved for long, so the period is the whole history

    @property
    def days(self) -> float:
        return (self.until - self.since) / timedelta(days=1)


def choose_scope(
    db: sqlite3.Connection,
    *,
    projects: Sequence[str],
    epic: str | None,
    since: datetime | None,
    until: datetime | None,
    now: datetime,
) -> Scope:
    conditions = ["i.hierarchy_level = 0"]
    if projects:
        check_projects(db, projects)
        conditions.append(f"i.project_key IN ({', '.join(literal(db, p) for p in projects)})")
    if epic is not None:
        epic = epic_key(db, epic)
        conditions.append(f"i.epic_key = {literal(db, epic)}")
    filters = " AND ".join(conditions)

    query = f"""SELECT min(created_at), max(coalesce(status_changed_at, created_at))
        FROM issues i WHERE {filters}"""
    first, last = (at and times.parse(at) for at in db.execute(query).fetchone())
    synced = times.parse(watermark) if (watermark := synced_up_to(db)) else None
    known = synced or now
    end = min(until or known, known)
    quiet = bool(not since and not until and last and known - last > DORMANT_AFTER)
    dormant = quiet and not _is_stuck(db, filters, known - DORMANT_AFTER)
    if dormant:
        end = _midnight(last) + timedelta(days=1)
    if since and since >= end:
        limit = "--until" if end == until else "the last sync"
        raise UsageError(f"--since must be before {limit} ({times.stamp(end)}).")
    if not since:
        since = end - min(DEFAULT_LENGTH, end - datetime.min.replace(tzinfo=end.tzinfo))
        if first and (quiet or since < first < end):
            since = _midnight(first)
    # The queries cut the period into steps of whole seconds.
    return Scope(projects, epic, filters, since.replace(microsecond=0), end, synced, dormant)


def literal(db: sqlite3.Connection, value: str | float) -> str:
    return str(db.execute("SELECT quote(?)", [value]).fetchone()[0])


def _is_stuck(db: sqlite3.Connection, filters: str, recently: datetime) -> bool:
    """Work left in progress on a site that goes on. An early end would hide how stale it is."""
    query = f"""SELECT
        EXISTS (SELECT 1 FROM issues i WHERE {filters} AND status_category = 'inprogress')
        AND EXISTS (SELECT 1 FROM issues WHERE coalesce(status_changed_at, created_at) >= ?)"""
    return bool(db.execute(query, [times.stamp(recently)]).fetchone()[0])


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)
