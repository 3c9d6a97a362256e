"""Turn a question into dates, or into the reason why there are none. See docs/FORECAST.md."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError, UsageError
from gadak.base.times import read_zone
from gadak.forecast import simulate
from gadak.forecast.sample import (
    DEFAULT_DAYS,
    TABLES_READ,
    Sample,
    count_work,
    require_enough,
    sample_share,
    sample_team,
)
from gadak.forecast.simulate import HORIZON_DAYS, HORIZON_YEARS, PERCENTS, Simulation
from gadak.metrics.selection import Selection, select
from gadak.query.freshness import synced_up_to
from gadak.query.reader import Reader


class Question(NamedTuple):
    """The options of `gadak forecast`, as they were typed. The lens is the reader's."""

    items: int | None = None
    epic: str | None = None
    under: str | None = None
    version: str | None = None
    by: str | None = None
    projects: Sequence[str] = ()
    days: int = DEFAULT_DAYS
    seed: int = 0


class FinishDate(NamedTuple):
    percent: int  # of the trials had ended by then
    days: int | None  # None, like `day`, beyond the horizon
    day: date | None


class Deadline(NamedTuple):
    """What will be finished by the end of a day."""

    day: date
    days: int
    at_least: dict[int, int]  # issues, by percent
    chance: float | None  # that all are finished; None if no amount of work was given


class Forecast(NamedTuple):
    selection: Selection
    lens_names: list[str]  # the JQL, filter and board that narrow the selection
    selected: int | None  # how many issues are selected, open or not; None for a plain number
    items: int | None  # the issues to finish; None if only a deadline was given
    start: date  # the day of the last sync, or of `--as-of`; the first simulated day follows it
    is_past: bool
    seed: int
    sample: Sample | None = None  # None if there is nothing to finish
    dates: tuple[FinishDate, ...] = ()
    deadline: Deadline | None = None


def predict(db: Reader, question: Question) -> Forecast:
    """Forecast the open issues of an epic, a version or the lens, or else a number of issues."""
    names_issues = any(
        name is not None for name in (question.epic, question.under, question.version)
    )
    if names_issues and question.items is not None:
        raise UsageError("Give exactly one of --items N and --epic, --under or --version.")
    is_selected = names_issues or (db.lens.narrows and question.items is None)
    if not is_selected and question.items is None and question.by is None:
        raise UsageError(
            "Say what to forecast, with exactly one of --items N and --epic, --under, --version or"
            " --jql. --by DATE alone tells how many issues will be finished by then."
        )
    selection = select(
        db,
        projects=question.projects,
        epics=[] if question.epic is None else [question.epic],
        under=question.under,
        version=question.version,
    )
    # The projects say whose pace is sampled. They do not limit the work.
    return _forecast(db, question, selection._replace(projects=()) if is_selected else None)


def predict_open_work(db: Reader, selection: Selection) -> Forecast:
    """Forecast every open issue of a selection, at the pace of its projects."""
    return _forecast(db, Question(), selection)


def _forecast(db: Reader, question: Question, selection: Selection | None) -> Forecast:
    now = _start(db)
    deadline_day = None if question.by is None else _read_deadline(question.by, now)
    db.show_caveats(TABLES_READ)
    forecast = Forecast(
        selection=selection or Selection(),
        lens_names=db.lens.names(),
        selected=None,
        items=question.items,
        start=now.date(),
        is_past=db.lens.rewinds,
        seed=question.seed,
    )
    if selection is None:
        sample = sample_team(db, list(question.projects), now, question.days)
    else:
        work = count_work(db, selection)
        if not work.issues:
            name = " with ".join([*selection.names(), *db.lens.names()]) or "The mirror"
            raise GadakError(
                f"{name} has no issues to count (epics and sub-tasks are left out)."
                " `gadak forecast --items N` takes an estimate."
            )
        forecast = forecast._replace(selected=work.issues, items=work.open)
        if not work.open:
            return forecast
        team = work._replace(projects=list(question.projects) or work.projects)
        sample = sample_share(db, selection, team, now, question.days)
    require_enough(sample, question.days, forecast.items)
    return _simulate(forecast, sample, deadline_day)


def _start(db: Reader) -> datetime:
    """The latest instant that the mirror shows, in the calendar's zone."""
    if not (synced := synced_up_to(db)):
        raise GadakError("No sync of Jira has finished, so there is no history. Run `gadak sync`.")
    latest = times.parse(min(synced, db.instant or synced))
    return latest.astimezone(read_zone(db.calendar().timezone))


def _read_deadline(typed: str, now: datetime) -> date:
    assert now.tzinfo
    day = times.read_instant(typed, times.now(), now.tzinfo).astimezone(now.tzinfo).date()
    if not 0 < (day - now.date()).days <= HORIZON_DAYS:
        raise UsageError(
            f"--by {typed} is {day}. Give a date after {now.date()}, where the forecast starts,"
            f" and within {HORIZON_YEARS} years of it."
        )
    return day


def _simulate(forecast: Forecast, sample: Sample, deadline_day: date | None) -> Forecast:
    simulation = Simulation(sample.daily, own=sample.own, seed=forecast.seed)
    durations = simulation.durations(forecast.items) if forecast.items else []
    dates = []
    for percent in PERCENTS if durations else ():
        days = simulate.days_within(durations, percent)
        dates.append(FinishDate(percent, days, forecast.start + timedelta(days) if days else None))
    forecast = forecast._replace(sample=sample, dates=tuple(dates))
    if deadline_day:
        return forecast._replace(deadline=_by(deadline_day, forecast, simulation, durations))
    if dates[0].days is None:
        pace = f"{sample.own or sum(sample.daily):,} in {len(sample.daily):,} days"
        raise GadakError(
            f"At the recent pace of {pace}, this takes more than {HORIZON_YEARS} years,"
            " which is too far to forecast. Ask about fewer issues with --items, or add --by DATE."
        )
    return forecast


def _by(day: date, forecast: Forecast, simulation: Simulation, durations: list[int]) -> Deadline:
    days = (day - forecast.start).days
    finishes = simulation.finishes(days)
    counts = {percent: simulate.at_least(finishes, percent) for percent in PERCENTS}
    if not (items := forecast.items):
        return Deadline(day, days, counts, None)
    # Whether all are finished is read from the trials that gave the dates, so the two agree.
    chance = simulate.chance_within(durations, days)
    for percent, count in counts.items():
        counts[percent] = items if chance >= percent / 100 else min(count, items - 1)
    return Deadline(day, days, counts, chance)
