"""A forecast as the series of a burn-up chart, and the command that gives the same forecast."""

import shlex
from datetime import date, timedelta
from typing import NamedTuple

from gadak.forecast.history import DEFAULT_DAYS, count_by_day
from gadak.forecast.predict import SOON_DAYS, Forecast
from gadak.metrics.selection import Search

PAST_DAYS = 182
MAX_DAYS_AHEAD = 365
POINTS_AHEAD = 12


class PastPoint(NamedTuple):
    """The running totals at the end of a day."""

    day: date
    finished: int  # delivered or discarded; for `--items`, delivered since the first day
    scope: int | None  # the selected issues that existed; None for `--items`


class FuturePoint(NamedTuple):
    """The running total of finished issues that is reached by the end of a day."""

    day: date
    low: int  # with 85% confidence
    middle: int  # with 50%
    high: int  # with 15%


class BurnUp(NamedTuple):
    past: list[PastPoint]  # one a day, up to the forecast's start
    future: list[FuturePoint]  # from the forecast's start; empty if there is nothing to finish
    target: int | None  # the total at which all is finished; None if only a deadline was given
    command: str


def burn_up(forecast: Forecast, since: date | None = None) -> BurnUp:
    """Return what to draw. The past begins at `since` or 26 weeks back, or with the first issue."""
    past = _past(forecast, min(since or forecast.start - timedelta(PAST_DAYS), forecast.start))
    finished = past[-1].finished
    target = None if forecast.items is None else finished + forecast.items
    return BurnUp(past, _future(forecast, finished), target, command_of(forecast))


def _past(forecast: Forecast, since: date) -> list[PastPoint]:
    members, now = forecast.members, forecast.now
    created = count_by_day((member.created_at for member in members), since, now)
    if is_selected := forecast.selected is not None:
        # An issue that is done at an unknown time is drawn as done from its creation.
        stamps = [each.finished_at or each.created_at for each in members if not each.is_open]
        finishes = count_by_day(stamps, since, now)
    else:
        finishes = count_by_day((member.delivered_at for member in members), since, now)
    eve = since - timedelta(1)
    scope, finished = created[eve], finishes[eve] if is_selected else 0
    points = []
    for offset in range((forecast.start - since).days + 1):
        day = since + timedelta(offset)
        scope, finished = scope + created[day], finished + finishes[day]
        if scope or day == forecast.start:
            points.append(PastPoint(day, finished, scope if is_selected else None))
    return points


def _future(forecast: Forecast, finished: int) -> list[FuturePoint]:
    if not (outlook := forecast.outlook):
        return []
    spans = [row.days for row in (*forecast.most, *forecast.dates) if row.percent == 85]
    reach = min(max(filter(None, spans), default=2 * SOON_DAYS), MAX_DAYS_AHEAD)
    if deadline := forecast.deadline:
        reach = max(reach, deadline.days) if forecast.items else deadline.days
    points = [FuturePoint(forecast.start, finished, finished, finished)]
    for days in sorted({-(-reach * step // POINTS_AHEAD) for step in range(1, POINTS_AHEAD + 1)}):
        counts = (outlook.at_least(days, percent, forecast.items) for percent in (85, 50, 15))
        day = forecast.start + timedelta(days)
        points.append(FuturePoint(day, *(finished + count for count in counts)))
    return points


def command_of(forecast: Forecast) -> str:
    """Return the `gadak forecast` command for this forecast, quoted for a POSIX shell."""
    request, selection = forecast.request, forecast.selection
    search = next(iter(selection.searches), Search())
    epics = [epic.key for epic in selection.epics]
    projects = selection.projects
    limits = [f'"Epic Link" in ({", ".join(epics)})'] if len(epics) > 1 else []
    is_narrowed = projects or epics or selection.under or selection.version or selection.searches
    if forecast.selected is not None and not is_narrowed:
        projects = sorted({member.project for member in forecast.members})
    if limits and search.jql:
        limits.append(f"({search.jql})")
    options = {
        "--items": request.items,
        "--epic": epics[0] if len(epics) == 1 else None,
        "--under": selection.under and selection.under.key,
        "--version": request.version or (selection.version and selection.version.id),
        "--project": ",".join(projects) or None,
        "--jql": " AND ".join(limits) or search.jql,
        "--filter": search.filter,
        "--board": search.board,
        "--by": forecast.deadline and forecast.deadline.day,
        "--days": None if request.days == DEFAULT_DAYS else request.days,
        "--as-of": forecast.now.isoformat() if forecast.is_past else None,
    }
    given = [(flag, str(value)) for flag, value in options.items() if value is not None]
    return shlex.join(["gadak", "forecast", *(word for pair in given for word in pair)])
