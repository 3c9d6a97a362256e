"""Which issues and which period a report covers."""

import difflib
import sqlite3
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from gadak import times
from gadak.errors import GadakError, UsageError
from gadak.query.keys import find_issue, read_key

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
        _check_projects(db, projects)
        conditions.append(f"i.project_key IN ({', '.join(literal(db, p) for p in projects)})")
    if epic is not None:
        epic = _find_epic(db, read_key(epic).upper())
        conditions.append(f"i.epic_key = {literal(db, epic)}")
    filters = " AND ".join(conditions)

    query = f"""SELECT (SELECT last_sync_at FROM sync_state WHERE source_id = 'jira'),
        min(created_at), max(coalesce(status_changed_at, created_at))
        FROM issues i WHERE {filters}"""
    synced, first, last = (at and times.parse(at) for at in db.execute(query).fetchone())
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


def _check_projects(db: sqlite3.Connection, projects: Sequence[str]) -> None:
    known = [key for (key,) in db.execute("SELECT DISTINCT project_key FROM issues ORDER BY 1")]
    for key in projects:
        if key not in known:
            raise GadakError(f"The mirror has no issues in project {key}. {_suggest(key, known)}")


def _find_epic(db: sqlite3.Connection, key: str) -> str:
    """Today's key. An epic outside the mirror is known by its children."""
    today = its_epic = None
    if issue := find_issue(db, key):
        query = "SELECT key, epic_key FROM issues WHERE item_id = ?"
        today, its_epic = db.execute(query, [issue.id]).fetchone()
    query = """SELECT key FROM issues WHERE hierarchy_level = 1
        UNION SELECT epic_key FROM issues WHERE epic_key IS NOT NULL"""
    epics = [each for (each,) in db.execute(query)]
    if (today or key) in epics:
        return today or key
    advice = f"Did you mean its epic, {its_epic}?" if its_epic else _suggest(key, epics)
    fault = f"{key} is not an epic." if today else f"The mirror has no epic {key}."
    raise GadakError(f"{fault} {advice}")


def _suggest(key: str, known: Sequence[str]) -> str:
    if close := difflib.get_close_matches(key, known, 1):
        return f"Did you mean {close[0]}?"
    if not known:
        return "It has none at all; `gadak status` shows what is mirrored."
    return f"It has {', '.join(known[:10])}{' and more' * (len(known) > 10)}."
