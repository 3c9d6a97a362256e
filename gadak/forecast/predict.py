"""Turn a question into dates, or into the reason why there are none. See docs/FORECAST.md."""

import sqlite3
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.forecast.simulate import HORIZON_YEARS, days_needed
from gadak.query.freshness import synced_up_to
from gadak.query.selection import Selection
from gadak.query.throughput import Work, count_work, finishes_by_day

DEFAULT_SAMPLE_DAYS = 90
MIN_DAYS = 14
MIN_FINISHED = 10
MIN_BUSY_DAYS = 5  # One bulk close says nothing about a team's pace.
MIN_OWN_FINISHED = 2


class Sample(NamedTuple):
    """The days of the past that the trials draw from."""

    projects: list[str]  # empty for all of them
    first_day: date
    daily: list[int]  # how many issues were finished on each day from `first_day` on
    own: int | None  # how many of those were selected issues; None if all count


class FinishDate(NamedTuple):
    percent: int  # of the trials ended by then
    days: int | None  # None, like `day`, beyond the horizon
    day: date | None


class Forecast(NamedTuple):
    selection: Selection
    selected: int | None  # issues in the selection, open or not; None for a plain number of items
    items: int  # issues to finish
    synced_on: date
    seed: int
    sample: Sample | None = None  # None if there is nothing to finish
    dates: tuple[FinishDate, ...] = ()


def predict(
    db: sqlite3.Connection,
    selection: Selection,
    *,
    items: int | None = None,
    days: int = DEFAULT_SAMPLE_DAYS,
    seed: int = 0,
) -> Forecast:
    """Forecast the next `items` issues, or else the open issues of the selection.

    The selection's projects say whose pace is sampled. They do not limit the work.
    """
    if not (watermark := synced_up_to(db)):
        raise GadakError("No sync of Jira has finished, so there is no history. Run `gadak sync`.")
    synced = times.parse(watermark)
    own_issues = selection._replace(projects=())
    work = count_work(db, own_issues) if items is None else None
    if work and not work.issues:
        raise GadakError(
            f"{selection.epics[0].key} has no issues in the mirror. Give an estimate with --items."
        )
    forecast = Forecast(
        selection,
        work.issues if work else None,
        work.open if work else items or 0,
        synced.date(),
        seed,
    )
    if not forecast.items:
        return forecast
    sample = _take_sample(db, selection, work, synced, days)
    _require_enough(sample, days, forecast.items)
    return forecast._replace(sample=sample, dates=_finish_dates(forecast, sample))


def _take_sample(
    db: sqlite3.Connection, selection: Selection, work: Work | None, now: datetime, days: int
) -> Sample:
    """Sample up to `days` whole days before `now`, but none before there was work to finish."""
    team = Selection(selection.projects or (work.projects if work else ()))
    began = count_work(db, team).first_created_at or now
    if work and work.first_created_at:
        began = max(began, work.first_created_at)
    began = began.astimezone(now.tzinfo)
    whole_days = (now.date() - began.date()).days
    if began.time() != time.min:
        whole_days -= 1
    length = max(0, min(days, whole_days))
    end = datetime.combine(now.date(), time.min, now.tzinfo)
    start = end - timedelta(days=length)
    finished = finishes_by_day(db, team, start, end)
    own = None
    if work:
        own = finishes_by_day(db, selection._replace(projects=team.projects), start, end).total()
    daily = [finished[start.date() + timedelta(days=n)] for n in range(length)]
    return Sample(list(team.projects), start.date(), daily, own)


def _require_enough(sample: Sample, days_asked: int, items: int) -> None:
    days, finished = len(sample.daily), sum(sample.daily)
    busy_days = days - sample.daily.count(0)
    if days < MIN_DAYS:
        shortfall = f"whole days: {days}, of {MIN_DAYS} needed"
    elif finished < MIN_FINISHED:
        shortfall = f"issues finished in {days} days: {finished}, of {MIN_FINISHED} needed"
    elif busy_days < MIN_BUSY_DAYS:
        shortfall = f"days with a finish: {busy_days}, of {MIN_BUSY_DAYS} needed"
    elif sample.own is not None and sample.own < MIN_OWN_FINISHED:
        shortfall = (
            f"its own issues finished in {days} days: {sample.own}, of {MIN_OWN_FINISHED} needed"
        )
    else:
        return
    advice = "Try a larger --days." if days == days_asked else "There is no earlier history."
    if sample.own is not None:
        advice += (
            f" `gadak forecast --items {items} --project {','.join(sample.projects)}` gives the"
            " dates if the team did nothing else."
        )
    raise GadakError(f"The history is too thin to forecast ({shortfall}). {advice}")


def _finish_dates(forecast: Forecast, sample: Sample) -> tuple[FinishDate, ...]:
    needed = days_needed(sample.daily, forecast.items, own=sample.own, seed=forecast.seed)
    if needed[50] is None:
        pace = f"{sample.own or sum(sample.daily):,} in {len(sample.daily):,} days"
        raise GadakError(
            f"At the recent pace of {pace}, this takes more than {HORIZON_YEARS} years,"
            " which is too far to forecast. Ask about fewer issues with --items."
        )
    return tuple(
        FinishDate(percent, days, forecast.synced_on + timedelta(days) if days else None)
        for percent, days in needed.items()
    )
