"""What a forecast reads from the mirror: the work that is left, and the past that it learns from.

It reads through the reader, so under `--as-of` it sees nothing that happened later.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from math import inf
from typing import Any, NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.metrics.selection import Selection
from gadak.query.reader import Reader

TABLES_READ = "issue_flow delivered_at status_category"  # for the caveats that bear on a forecast

DEFAULT_DAYS = 90
RECORD_DAYS = 720  # The past that shows how much a pace changes.
MIN_DAYS = 14
MIN_FINISHED = 10
MIN_BUSY_DAYS = 5  # One bulk close says nothing about a team's pace.
MIN_DELIVERY_DAYS = 3
BULK_PERCENTILE = 95  # No day counts for more finishes than the busy day at this percentile.


class NoForecast(GadakError):
    """The question is sound, but the data cannot answer it."""


class IssueTimes(NamedTuple):
    """A standard issue. Its times are in days from the forecast's start, so none is positive."""

    key: str
    # When it was created, put in its epic or version, first in a running sprint, and started.
    stages: tuple[float, float | None, float | None, float | None]  # None for a stage to come
    finished: float | None  # None while it is open
    group: str | None  # None if it has only its project
    joined: float  # when it came into that group

    @property
    def began(self) -> float:
        """When it first showed work in its group; infinity if it has not."""
        first = self.stages[-1] if self.stages[-1] is not None else self.finished
        return inf if first is None else max(first, self.joined)


_ISSUES = """
    SELECT i.project_key, i.key, julianday(i.created_at) - :now,
        (SELECT julianday(min(entered_at)) - :now FROM main.sprint_history s
            WHERE s.item_id = i.item_id AND s.valid_from <= :instant AND entered_at <= :instant),
        julianday(f.started_at) - :now, julianday(f.finished_at) - :now,
        i.epic_key,
        (SELECT julianday(max(valid_from)) - :now FROM main.epic_history e
            WHERE e.item_id = i.item_id AND e.valid_from <= :instant),
        i.fix_version_ids ->> 0,
        (SELECT julianday(max(valid_from)) - :now FROM main.field_values v
            WHERE v.item_id = i.item_id AND field = 'fix_versions' AND v.valid_from <= :instant),
        i.components ->> 0,
        EXISTS (SELECT 1 FROM main.changelog c WHERE c.item_id = i.item_id AND c.at <= :instant)
    FROM all_issue_flow f CROSS JOIN all_standard_issues i USING (item_id)
    WHERE (f.finished_at >= :since OR f.finished_at IS NULL AND i.status_category IS NOT 'done')
        AND i.project_key IN (SELECT value FROM json_each(:projects))"""
_FIRST_CREATED = """SELECT project_key, min(created_at) FROM all_standard_issues
    WHERE project_key IN (SELECT value FROM json_each(:projects)) GROUP BY project_key"""
_JULIAN_1970 = 2440587.5
_DAY = timedelta(days=1)
MAX_DAYS = 36_500  # No mirror is older, and a far larger number is not a date.


class ProjectPast(NamedTuple):
    issues: list[IssueTimes]
    age: float  # days since its first issue was created


def read_projects(
    db: Reader, projects: Iterable[str], now: datetime, days: int
) -> Iterator[ProjectPast]:
    """Read each project's issues that are open or were finished in the last `days`."""
    params = {
        "now": _JULIAN_1970 + now.timestamp() / _DAY.total_seconds(),
        "instant": times.stamp(now),
        "since": _stamp_before(now, days),
        "projects": json.dumps(list(projects)),
    }
    # All projects are read at once, since under `--as-of` each query scans every issue.
    rows_by_project = defaultdict(list)
    for project, *row in db.execute(_ISSUES, params):
        rows_by_project[project].append(row)
    first_created_at = dict(db.execute(_FIRST_CREATED, params))
    for project, rows in rows_by_project.items():
        age = (now - times.parse(first_created_at[project])) / _DAY
        yield ProjectPast(_issue_times(rows), max(0, age))


def _issue_times(rows: list[list[Any]]) -> list[IssueTimes]:
    # Without a changelog, a status or a version looks as if it had been set from the start,
    # although most versions are set as an issue finishes.
    has_history = any(has_changes for *_, has_changes in rows)
    issues = []
    for key, created, planned, started, finished, *groups, _ in rows:
        epic, joined_epic, version, joined_version, component = groups
        if not has_history:
            planned = started = version = None
        created = min(created, 0)
        if finished is not None:
            finished = min(max(finished, created), -1e-9)
        group, joined = component and f"component {component}", None
        if epic:
            group, joined = f"epic {epic}", joined_epic
        elif version:
            group, joined = f"version {version}", joined_version
        joined = max(created, joined or created)
        if finished is not None and joined > max(created, finished - 1):
            group = None  # It was filed there as it finished, which says nothing about the group.
        assigned = joined if group and (epic or version) else None
        stages = created, assigned, planned and min(planned, 0), started and min(started, 0)
        issues.append(IssueTimes(key, stages, finished, group, joined))
    return issues


class Member(NamedTuple):
    """A selected issue. Its times are as the mirror writes them."""

    key: str
    project: str
    is_open: bool
    created_at: str
    finished_at: str | None
    delivered_at: str | None


def read_members(db: Reader, selection: Selection) -> list[Member]:
    flow = "(SELECT {} FROM issue_flow f WHERE f.item_id = i.item_id)".format
    columns = f"""key, project_key, status_category IS NOT 'done', created_at,
        {flow("finished_at")}, {flow("delivered_at")}"""
    return list(map(Member._make, selection.query(db, columns)))


def count_by_day(stamps: Iterable[str | None], since: date, now: datetime) -> Counter[date]:
    """Count instants by their day in the zone of `now`. Those before `since` count on its eve."""
    first = times.stamp(datetime.combine(since, datetime.min.time(), now.tzinfo))
    eve = since - _DAY
    return Counter(
        eve if at < first else times.parse(at).astimezone(now.tzinfo).date() for at in stamps if at
    )


class Sample(NamedTuple):
    """The deliveries of the whole days before the forecast's start."""

    projects: list[str]  # empty for all of them
    first_day: date
    daily: list[int]  # how many issues were delivered on each day from `first_day` on
    closed: list[int]  # the same, but with the discarded ones
    record: list[int]  # like `daily`, but going back `RECORD_DAYS` if that is longer
    rest_of_today: float  # the part of the forecast's own day that is still to come
    own: int | None = None  # how many of `daily` are among the selected issues; None without any

    @property
    def last_day(self) -> date:
        return self.first_day + timedelta(days=len(self.daily) - 1)


def sample_of(members: list[Member], projects: list[str], now: datetime, days: int) -> Sample:
    """Sample up to `days` whole days before `now`, but none before there was work to finish."""
    first_created_at = min((member.created_at for member in members), default=None)
    finishes = [member.finished_at for member in members]
    deliveries = [member.delivered_at for member in members]
    return _sample(first_created_at, finishes, deliveries, projects, now, days)


def sample_projects(db: Reader, projects: list[str], now: datetime, days: int) -> Sample:
    """Sample all the issues of these projects, as `sample_of` would."""
    query = """SELECT min(i.created_at),
            json_group_array(f.finished_at) FILTER (WHERE f.finished_at >= :since),
            json_group_array(f.delivered_at) FILTER (WHERE f.finished_at >= :since)
        FROM all_standard_issues i CROSS JOIN all_issue_flow f USING (item_id)
        WHERE i.project_key IN (SELECT value FROM json_each(:projects))"""
    since = _stamp_before(now, max(days, RECORD_DAYS) + 2)
    params = {"since": since, "projects": json.dumps(projects)}
    first_created_at, finishes, deliveries = db.execute(query, params).fetchone()
    return _sample(
        first_created_at, json.loads(finishes), json.loads(deliveries), projects, now, days
    )


def _sample(
    first_created_at: str | None,
    finishes: list[str | None],
    deliveries: list[str | None],
    projects: list[str],
    now: datetime,
    days: int,
) -> Sample:
    began = times.parse(first_created_at).astimezone(now.tzinfo) if first_created_at else now
    whole_days = max(0, (now.date() - began.date()).days - (began != times.midnight(began)))

    def by_day(stamps: list[str | None], most_days: int) -> list[int]:
        length = min(most_days, whole_days)
        first_day = now.date() - length * _DAY
        counts = count_by_day(stamps, first_day, now)
        return [counts[first_day + n * _DAY] for n in range(length)]

    record = by_day(deliveries, max(days, RECORD_DAYS))
    daily = record[-days:]
    return Sample(
        projects=projects,
        first_day=now.date() - len(daily) * _DAY,
        daily=daily,
        closed=by_day(finishes, days),
        record=record,
        rest_of_today=1 - (now - times.midnight(now)) / _DAY,
    )


def _stamp_before(now: datetime, days: int) -> str:
    return times.stamp(now - min(days, MAX_DAYS) * _DAY)


def bulk_limit(counts: Iterable[int]) -> int:
    """Return the most finishes that a day counts for, so that a bulk close sets no pace."""
    busy = sorted(filter(None, counts)) or [1]
    return busy[(len(busy) - 1) * BULK_PERCENTILE // 100]


def shortfall_of(sample: Sample, *, for_deliveries: bool) -> str | None:
    """Say what a sample lacks, if it is too thin to forecast finishes or deliveries from."""
    days, finished = len(sample.closed), sum(sample.closed)
    busy_days, delivery_days = days - sample.closed.count(0), days - sample.daily.count(0)
    if days < MIN_DAYS:
        return f"whole days: {days}, of {MIN_DAYS} needed"
    if finished < MIN_FINISHED:
        return f"issues finished in {days} days: {finished}, of {MIN_FINISHED} needed"
    if busy_days < MIN_BUSY_DAYS:
        return f"days with a finish: {busy_days}, of {MIN_BUSY_DAYS} needed"
    if for_deliveries and delivery_days < MIN_DELIVERY_DAYS:
        return f"days with a delivery: {delivery_days}, of {MIN_DELIVERY_DAYS} needed"
    return None


def require_enough(sample: Sample, days_asked: int, *, for_deliveries: bool) -> None:
    """Refuse a sample that is too thin to say anything."""
    if not (shortfall := shortfall_of(sample, for_deliveries=for_deliveries)):
        return
    advice = "There is no earlier history to sample."
    if len(sample.daily) == days_asked:
        advice = "`gadak forecast` samples more of it with a larger --days."
    raise NoForecast(f"The history is too thin to forecast ({shortfall}). {advice}")
