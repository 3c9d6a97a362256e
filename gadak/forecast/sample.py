"""What a forecast reads from the mirror: the work that is left, and the days to draw from."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.query.filters import epic_key
from gadak.query.freshness import synced_up_to

_IN_SCOPE = """
    hierarchy_level = 0
    AND (:projects = '[]' OR project_key IN (SELECT value FROM json_each(:projects)))
"""


class Epic(NamedTuple):
    key: str
    summary: str | None  # None if only its issues are mirrored
    issues: int
    open: int
    projects: list[str]
    first_created_at: str


class Sample(NamedTuple):
    first_day: date
    daily: list[int]  # issues finished on each day from `first_day` on
    of_epic: int  # how many of them are the epic's


def synced_on(db: sqlite3.Connection) -> date:
    if not (synced := synced_up_to(db)):
        raise GadakError("No sync of Jira has finished, so there is no history. Run `gadak sync`.")
    return times.parse(synced).date()


def find_epic(db: sqlite3.Connection, typed: str) -> Epic:
    key = epic_key(db, typed)
    [(summary,)] = db.execute("SELECT (SELECT summary FROM issues_full WHERE key = ?)", [key])
    issues, still_open, projects, first = db.execute(
        """SELECT count(*), sum(status_category != 'done'),
            json_group_array(DISTINCT project_key), min(created_at)
        FROM issues WHERE epic_key = ? AND hierarchy_level = 0""",
        [key],
    ).fetchone()
    if not issues:
        raise GadakError(f"{key} has no issues in the mirror. Give an estimate with --items.")
    return Epic(key, summary, issues, still_open, sorted(json.loads(projects)), first)


def sample(
    db: sqlite3.Connection, projects: Sequence[str], end: date, days: int, epic: Epic | None
) -> Sample:
    """Up to `days` whole days before `end`, none of them before there was work to finish."""
    scope = {"projects": json.dumps(projects), "epic": epic.key if epic else None}
    (first,) = db.execute(f"SELECT min(created_at) FROM issues WHERE {_IN_SCOPE}", scope).fetchone()
    if not first:
        return Sample(end, [], 0)
    began = times.parse(max(first, epic.first_created_at) if epic else first)
    whole_days = (end - began.date()).days - (began.time() != time.min)
    start = end - timedelta(max(0, min(days, whole_days)))
    daily, of_epic = [0] * (end - start).days, 0
    for day, finished, own in db.execute(
        f"""SELECT date(finished_at), count(*), count(*) FILTER (WHERE epic_key = :epic)
        FROM issue_flow JOIN issues USING (item_id)
        WHERE {_IN_SCOPE} AND finished_at >= :start AND finished_at < :end GROUP BY 1""",
        scope | {"start": start.isoformat(), "end": end.isoformat()},
    ):
        daily[(date.fromisoformat(day) - start).days] = finished
        of_epic += own
    return Sample(start, daily, of_epic)
