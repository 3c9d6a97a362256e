"""Turn a request into dates, or into the reason why there are none. See docs/FORECAST.md."""

import json
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from heapq import nsmallest
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError, UsageError
from gadak.base.times import read_zone
from gadak.forecast import history, rates
from gadak.forecast.chances import (
    HORIZON_DAYS,
    HORIZON_YEARS,
    PERCENTS,
    NextIssues,
    OpenIssues,
    Outlook,
)
from gadak.forecast.history import DEFAULT_DAYS, Member, NoForecast, Sample
from gadak.metrics.selection import Search, Selection, select
from gadak.query.freshness import synced_up_to
from gadak.query.reader import Reader

MOST_PERCENT = 80  # of the issues
SOON_DAYS = 90
MAX_UNLIKELY = 5


class ForecastRequest(NamedTuple):
    """The options of `gadak forecast`, as they were typed. `--as-of` is the reader's."""

    items: int | None = None
    epic: str | None = None
    under: str | None = None
    version: str | None = None
    by: str | None = None
    projects: Sequence[str] = ()
    search: Search = Search()
    days: int = DEFAULT_DAYS
    seed: int = 0  # only shown in JSON, since nothing is drawn at random


class FinishDate(NamedTuple):
    percent: int  # the confidence
    days: int | None  # None, like `day`, beyond the horizon
    day: date | None


class Deadline(NamedTuple):
    """What will be finished by the end of a day."""

    day: date
    days: int
    at_least: dict[int, int]  # issues, by percent
    chance: float | None  # that all are finished; None if no amount of work was given


class UnlikelyIssue(NamedTuple):
    key: str
    summary: str
    age_days: int
    chance: float  # that it is finished within the horizon


class Forecast(NamedTuple):
    request: ForecastRequest
    selection: Selection
    members: list[Member]  # the issues of the selection, open or not
    selected: int | None  # how many those are; None if the forecast is for any issues among them
    items: int | None  # the issues to finish; None if only a deadline was given
    now: datetime  # the last sync or `--as-of`, in the calendar's zone
    is_past: bool
    sample: Sample | None = None  # None, like `outlook`, if there is nothing to finish
    outlook: Outlook | None = None
    most: tuple[FinishDate, ...] = ()  # for `most_of(items)`
    dates: tuple[FinishDate, ...] = ()  # for all
    deadline: Deadline | None = None
    soon: Deadline | None = None  # given for selected issues
    unlikely: tuple[UnlikelyIssue, ...] = ()  # given if they have no date for all at 85%

    @property
    def start(self) -> date:
        """The day that the forecast counts from. Its first day is the next one."""
        return self.now.date()

    @property
    def release_chance(self) -> float | None:
        """The chance that all are finished by their version's release date, if that is to come."""
        version = self.selection.version
        if not (version and version.release_date and self.outlook and self.items):
            return None
        try:
            days = (date.fromisoformat(version.release_date) - self.start).days
        except ValueError:  # The mirror keeps whatever an imported file had.
            return None
        return round(self.outlook.chance(self.items, days), 4) if 0 < days <= HORIZON_DAYS else None


def most_of(items: int) -> int:
    """Return how many issues make up most of so many, rounded up."""
    return -(-items * MOST_PERCENT // 100)


def predict(db: Reader, request: ForecastRequest) -> Forecast:
    """Forecast the open issues of an epic, a version, a search or a project, or else any issues."""
    names_issues = any(name is not None for name in (request.epic, request.under, request.version))
    if names_issues and request.items is not None:
        raise UsageError("Give exactly one of --items N and --epic, --under or --version.")
    is_narrowed = names_issues or request.search != Search()
    if not (is_narrowed or request.projects or request.items or request.by):
        raise UsageError(
            "Say what to forecast: the open issues of an --epic, a --version, a --project or some"
            " --jql, the next --items N, or how many are delivered --by DATE."
        )
    selection = select(
        db,
        projects=request.projects,
        epics=[] if request.epic is None else [request.epic],
        under=request.under,
        version=request.version,
        searches=[request.search],
    )
    if request.items or (request.by and not is_narrowed):
        return _next_issues(db, request, selection)
    return _open_issues(db, request, selection)


def predict_open_work(db: Reader, selection: Selection) -> Forecast:
    """Forecast every open issue of a selection."""
    return _open_issues(db, ForecastRequest(), selection)


def start_of(db: Reader) -> datetime:
    """Return the latest instant that the mirror shows, in the calendar's zone."""
    if not (synced := synced_up_to(db)):
        raise GadakError("No sync of Jira has finished, so there is no history. Run `gadak sync`.")
    latest = times.parse(min(synced, db.instant or synced))
    return latest.astimezone(read_zone(db.calendar().timezone))


def _begin(db: Reader, request: ForecastRequest, selection: Selection) -> Forecast:
    now = start_of(db)
    _deadline_days(request, now)  # A wrong date is reported before any other refusal.
    db.show_caveats(history.TABLES_READ)
    members = history.read_members(db, selection)
    return Forecast(request, selection, members, None, request.items, now, db.lens.rewinds)


def _next_issues(db: Reader, request: ForecastRequest, selection: Selection) -> Forecast:
    forecast = _begin(db, request, selection)
    sample = history.sample_of(forecast.members, list(request.projects), forecast.now, request.days)
    history.require_enough(sample, request.days, for_deliveries=True)
    forecast = _answer(forecast, sample, NextIssues(sample))
    if not forecast.deadline and forecast.dates[0].days is None:
        pace = f"{sum(sample.daily):,} in {len(sample.daily):,} days"
        raise NoForecast(
            f"At the recent pace of {pace}, this takes more than {HORIZON_YEARS} years,"
            " which is too far to forecast. Ask about fewer issues with --items, or add --by DATE."
        )
    return forecast


def _open_issues(db: Reader, request: ForecastRequest, selection: Selection) -> Forecast:
    forecast = _begin(db, request, selection)
    members, now = forecast.members, forecast.now
    if not members:
        name = " with ".join([*selection.names(), *db.lens.names()]) or "The mirror"
        raise NoForecast(
            f"{name} has no issues to count (epics and sub-tasks are left out)."
            " `gadak forecast --items N` takes an estimate."
        )
    still_open = [member for member in members if member.is_open]
    forecast = forecast._replace(selected=len(members), items=len(still_open))
    if not still_open:
        return forecast
    projects = sorted({member.project for member in members})
    sample = history.sample_projects(db, projects, now, request.days)
    history.require_enough(sample, request.days, for_deliveries=False)
    own = history.count_by_day((member.delivered_at for member in members), sample.first_day, now)
    sample = sample._replace(
        own=sum(count for day, count in own.items() if sample.first_day <= day <= sample.last_day)
    )
    prospects = rates.prospects(db, {member.project for member in still_open}, now, request.days)
    outlook = OpenIssues(prospects[member.key] for member in still_open)
    forecast = _answer(forecast, sample, outlook)
    forecast = forecast._replace(soon=_by(forecast, outlook, SOON_DAYS))
    if forecast.dates[PERCENTS.index(85)].day:
        return forecast
    return forecast._replace(unlikely=_least_likely(db, still_open, prospects, now))


def _deadline_days(request: ForecastRequest, now: datetime) -> int | None:
    if request.by is None:
        return None
    assert now.tzinfo
    day = times.read_instant(request.by, times.now(), now.tzinfo).astimezone(now.tzinfo).date()
    if not 0 < (days := (day - now.date()).days) <= HORIZON_DAYS:
        raise UsageError(
            f"--by {request.by} is {day}. Give a date after {now.date()}, where the forecast"
            f" starts, and within {HORIZON_YEARS} years of it."
        )
    return days


def _answer(forecast: Forecast, sample: Sample, outlook: Outlook) -> Forecast:
    def dates_for(count: int) -> tuple[FinishDate, ...]:
        spans = {percent: outlook.days_for(count, percent) for percent in PERCENTS}
        return tuple(
            FinishDate(percent, days, forecast.start + timedelta(days) if days else None)
            for percent, days in spans.items()
        )

    forecast = forecast._replace(sample=sample, outlook=outlook)
    if items := forecast.items:
        forecast = forecast._replace(most=dates_for(most_of(items)), dates=dates_for(items))
    if days := _deadline_days(forecast.request, forecast.now):
        forecast = forecast._replace(deadline=_by(forecast, outlook, days))
    return forecast


def _by(forecast: Forecast, outlook: Outlook, days: int) -> Deadline:
    items = forecast.items
    counts = {percent: outlook.at_least(days, percent, items) for percent in PERCENTS}
    chance = round(outlook.chance(items, days), 4) if items else None
    return Deadline(forecast.start + timedelta(days), days, counts, chance)


def _least_likely(
    db: Reader, members: list[Member], prospects: dict[str, rates.Prospect], now: datetime
) -> tuple[UnlikelyIssue, ...]:
    def rank(member: Member) -> tuple[float, str, str]:
        return prospects[member.key].hazard(HORIZON_DAYS), member.created_at, member.key

    least = nsmallest(MAX_UNLIKELY, members, key=rank)
    query = "SELECT key, summary FROM issues_full WHERE key IN (SELECT value FROM json_each(?))"
    summaries = dict(db.execute(query, [json.dumps([member.key for member in least])]).fetchall())
    return tuple(
        UnlikelyIssue(
            key=member.key,
            summary=summaries[member.key],
            age_days=(now - times.parse(member.created_at)).days,
            chance=round(OpenIssues([prospects[member.key]]).chance(1, HORIZON_DAYS), 4),
        )
        for member in least
    )
