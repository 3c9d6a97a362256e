"""What a forecast reads from the mirror: the work that is left, and the past that it draws from."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.metrics.selection import Selection
from gadak.query.lens import Lens
from gadak.query.reader import Reader

TABLES_READ = "issue_flow status_category"  # for the caveats that bear on a forecast


class Work(NamedTuple):
    """How many issues a selection has, and how far they have come."""

    issues: int
    open: int
    projects: list[str]
    first_created_at: datetime | None  # None if there are no issues


def count_work(db: Reader, selection: Selection) -> Work:
    query = f"""
        SELECT count(*), count(*) FILTER (WHERE status_category != 'done'),
            json_group_array(DISTINCT project_key), min(created_at)
        FROM issues i WHERE {selection.written_out(db)}"""
    issues, still_open, projects, first_created_at = db.execute(query).fetchone()
    return Work(
        issues=issues,
        open=still_open,
        projects=sorted(json.loads(projects)),
        first_created_at=times.parse(first_created_at) if first_created_at else None,
    )


def finishes_by_day(
    db: Reader, selection: Selection, first_day: date, now: datetime
) -> Counter[date]:
    """Count the finishes of each whole day from `first_day` to `now`, in the zone of `now`.

    Discarded issues are left out, since closing them was no work.
    """
    start, end = (datetime.combine(day, time.min, now.tzinfo) for day in (first_day, now.date()))
    query = f"""
        SELECT f.finished_at FROM issue_flow f CROSS JOIN issues i USING (item_id)
        WHERE f.finished_at >= ? AND f.finished_at < ? AND NOT f.discarded
            AND {selection.written_out(db)}"""
    rows = db.execute(query, [times.stamp(start), times.stamp(end)])
    return Counter(times.parse(at).astimezone(now.tzinfo).date() for (at,) in rows)


@contextmanager
def without_jql(db: Reader) -> Iterator[Reader]:
    """Read every issue at the same instant as `db`, which may show only the matches of some JQL."""
    if not db.lens.narrows:
        yield db
        return
    # Its warnings would repeat those of `db`.
    with closing(Reader(db.path, notify=lambda _line: None)) as whole_mirror:
        whole_mirror.look_through(Lens(as_of=db.instant))
        yield whole_mirror


DEFAULT_DAYS = 90
MIN_DAYS = 14
MIN_FINISHED = 10
MIN_BUSY_DAYS = 5  # One bulk close says nothing about a team's pace.
MIN_OWN_FINISHED = 2


class Sample(NamedTuple):
    projects: list[str]  # empty for all of them
    first_day: date
    daily: list[int]  # how many issues were finished on each day from `first_day` on
    own: int | None = None  # how many of those belong to the work that is forecast; None for all

    @property
    def last_day(self) -> date:
        return self.first_day + timedelta(days=len(self.daily) - 1)


def sample_team(
    db: Reader, projects: list[str], now: datetime, days: int, not_before: datetime | None = None
) -> Sample:
    """Sample up to `days` whole days before `now`, but none before there was work to finish."""
    team = Selection(projects)
    began = count_work(db, team).first_created_at or now
    began = max(began, not_before or began).astimezone(now.tzinfo)
    whole_days = (now.date() - began.date()).days
    if began.time() != time.min:
        whole_days -= 1
    length = max(0, min(days, whole_days))
    first_day = now.date() - timedelta(days=length)
    finished = finishes_by_day(db, team, first_day, now)
    return Sample(projects, first_day, [finished[first_day + timedelta(n)] for n in range(length)])


def sample_share(db: Reader, selection: Selection, work: Work, now: datetime, days: int) -> Sample:
    """Sample the whole pace of the projects that do the work, and the work's share of it."""
    with without_jql(db) as whole_mirror:
        sample = sample_team(whole_mirror, work.projects, now, days, work.first_created_at)
    own = finishes_by_day(db, selection._replace(projects=work.projects), sample.first_day, now)
    return sample._replace(own=own.total())


def require_enough(sample: Sample, days_asked: int, items: int | None) -> None:
    """Refuse a sample that is too thin to say anything."""
    days, finished = len(sample.daily), sum(sample.daily)
    busy_days = days - sample.daily.count(0)
    if days < MIN_DAYS:
        shortfall = f"whole days: {days}, of {MIN_DAYS} needed"
    elif finished < MIN_FINISHED:
        shortfall = f"issues finished in {days} days: {finished}, of {MIN_FINISHED} needed"
    elif busy_days < MIN_BUSY_DAYS:
        shortfall = f"days with a finish: {busy_days}, of {MIN_BUSY_DAYS} needed"
    elif sample.own is not None and sample.own < MIN_OWN_FINISHED:
        raise GadakError(
            f"The history is too thin to forecast (selected issues finished in {days} days:"
            f" {sample.own}, of {MIN_OWN_FINISHED} needed), so their share of the team's pace is"
            f" unknown. `gadak forecast --items {items} --project {','.join(sample.projects)}`"
            " gives the dates if the team did nothing else. JQL must match finished issues too."
        )
    else:
        return
    advice = "There is no earlier history to sample."
    if days == days_asked:
        advice = "`gadak forecast` samples more of it with a larger --days."
    raise GadakError(f"The history is too thin to forecast ({shortfall}). {advice}")
