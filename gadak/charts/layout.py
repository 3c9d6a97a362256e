"""Finding the parts of a chart in a result: its axis, its groups and its figures.

A metric's plan says what each column is. For other results, the columns' names and values tell.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError, UsageError
from gadak.charts.model import Axis, Tick, day_text, spaced_ticks
from gadak.charts.result import Result, moment_text, period_text
from gadak.metrics.answer import Figures
from gadak.metrics.periods import Period, read_unit
from gadak.metrics.question import Figure
from gadak.metrics.registry import MetricKind

MAX_PERIODS = 10_000


class NothingToDraw(GadakError):
    """The result has no figures, or they are all unknown."""


class Measure(NamedTuple):
    """A column of figures."""

    column: int
    label: str
    unit: str  # the title of its scale; empty if that is not known
    scale: str  # measures with the same one can share a scale
    adds_up: bool | None = None  # over groups; None if that is not known
    is_level: bool = False
    before: int | None = None  # the column that `--compare` adds
    if_absent: int | None = None  # its value where the result has no row


class TimeAxis(NamedTuple):
    """An axis of periods or instants."""

    axis: Axis
    slots: Sequence[int]  # for each row, its place among the axis's labels
    positions: Sequence[float] | None = None  # of the labels, if they are not evenly spaced
    notes: Sequence[str] = ()
    is_sprints: bool = False


class Layout(NamedTuple):
    breakdown: str  # what follows the figures' names in the title
    measures: Sequence[Measure]
    categories: Sequence[int] = ()  # the columns that name a bar, if there is no timeline
    groups: Sequence[int] = ()  # the columns that name a series
    timeline: TimeAxis | None = None
    scope: Sequence[str] = ()  # the values that all rows share
    notes: Sequence[str] = ()


def find_layout(result: Result) -> Layout:
    figures = result.about.figures
    return _of_metrics(result, figures) if figures else _of_columns(result)


def words(name: str) -> str:
    """Turn a column's name into a label."""
    text = "count" if name.lower() == "count(*)" else name.replace("_", " ").strip()
    return text[:1].upper() + text[1:]


def listed(measures: Sequence[Measure]) -> str:
    return _joined([measure.label for measure in measures])


def _joined(labels: Sequence[str]) -> str:
    """Join labels as a sentence would."""
    first, *others = labels
    *most, last = [first, *(lowered(label) for label in others)]
    return f"{', '.join(most)} and {last}" if most else last


def lowered(label: str) -> str:
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]


def _by(names: Sequence[str]) -> str:
    return f" by {lowered(_joined([words(name) for name in names]))}" if names else ""


# Metrics

_METRIC_LABELS = {"wip": "Work in progress", "open": "Open work", "blocked": "Blocked work"}


def metric_measures(result: Result, figures: Figures) -> list[Measure]:
    return [_metric_measure(result, figures, figure) for figure in figures.plan.figures]


def _metric_measure(result: Result, figures: Figures, figure: Figure) -> Measure:
    metric, question = figure.metric, figures.plan.question
    label = _METRIC_LABELS.get(metric.name) or words(metric.name)
    if metric.name == "cycle_time" and (question.from_status or question.to_status):
        label += f" from {question.from_status or 'start'} to {question.to_status or 'finish'}"
    if figure.statistic and not question.issues:
        label += f" ({_statistic_text(figure.statistic)})"
    unit = words(figures.units[figure.name])
    if figure.summed_field:
        label += f" in {lowered(unit)}"
        unit = "Seconds" if _scale_of(figure.summed_field) == "Seconds" else unit
    # The mean times in each status add up to the mean cycle time.
    last_group = [name.casefold() for name in figures.plan.by[-1:]]
    are_parts = bool(metric.parts) and figure.statistic == "mean" and last_group == ["status"]
    adds_up = (figure.is_zero_if_empty or are_parts) and not result.overlapping
    column = result.names.index(figure.name)
    return Measure(
        column,
        label,
        unit,
        unit,
        adds_up,
        metric.kind is MetricKind.LEVEL,
        before=column + 1 if question.compare else None,
        if_absent=0 if figure.is_zero_if_empty and figure.name not in figures.unknown else None,
    )


def _statistic_text(statistic: str) -> str:
    if not statistic.startswith("p"):
        return statistic
    number = statistic.removeprefix("p")
    ending = {"1": "st", "2": "nd", "3": "rd"}.get(number[-1]) if number[-2:-1] != "1" else None
    return f"{number}{ending or 'th'} percentile"


def _of_metrics(result: Result, figures: Figures) -> Layout:
    plan, measures = figures.plan, metric_measures(result, figures)
    if plan.question.issues:
        named = [result.names.index(name) for name in ("key", "summary")]
        return Layout(" of each issue", measures, named)
    by = [result.names.index(name) for name in plan.by]
    notes = [
        f"An issue counts under each {lowered(words(name)).removesuffix('s')} that it has."
        for name in result.overlapping
    ]
    if plan.question.every is None:
        if plan.question.compare and (before := plan.earlier[0]):
            notes.append(f"The period before is {period_text(before)}.")
        return Layout(_by(plan.by), measures, by[:1], by[1:], notes=notes)
    unit = read_unit(plan.question.every)
    are_levels = all(measure.is_level for measure in measures)
    each = f"at the end of each {unit}" if are_levels else f"per {unit}"
    breakdown = f"{_by(plan.by)}{',' if by else ''} {each}"
    timeline = _periods(result, plan.periods, unit, are_levels)
    return Layout(breakdown, measures, (), by, timeline, notes=notes)


def _periods(result: Result, periods: Sequence[Period], unit: str, are_levels: bool) -> TimeAxis:
    names = [period.name for period in periods]
    if unit == "sprint":
        labels, texts = names, names
    else:
        labels, texts = _period_names([date.fromisoformat(name) for name in names], unit)
    cut_short, notes = [], []
    for slot, period in enumerate(periods):
        # A level is read at the end, so a late start takes nothing from it.
        ends_early = period.is_cut_short and period.until != times.start_of(unit, period.until)
        if ends_early or (period.is_cut_short and not are_levels):
            cut_short.append(slot)
            at = f", up to {period.until:%H:%M}".removesuffix(", up to 00:00")
            notes.append(f"* {labels[slot]} is cut short: it covers {period_text(period)}{at}.")
    texts = [text + "*" * (slot in cut_short) for slot, text in enumerate(texts)]
    title = "Week beginning" if unit == "week" else ""
    axis = Axis(labels, spaced_ticks(texts), title=title, cut_short=cut_short)
    # Two sprints can have one name. Rows come in the periods' order, so a repeat is the next one.
    groups = len(result.about.figures.plan.by) if result.about.figures else 0
    slots, slot, seen = [], 0, set[tuple[Any, ...]]()
    for row in result.rows:
        cell = tuple(row[: groups + 1])
        is_namesake = cell in seen and row[0] in names[slot + 1 : slot + 2]
        if names[slot] != row[0] or is_namesake:
            slot, seen = names.index(row[0], slot + 1), set()
        seen.add(cell)
        slots.append(slot)
    return TimeAxis(axis, slots, notes=notes, is_sprints=unit == "sprint")


def _period_names(starts: Sequence[date], unit: str) -> tuple[list[str], list[str]]:
    """Return each period's full name, and a short one for the axis."""
    if unit in ("day", "week"):
        prefix = "The week of " if unit == "week" else ""
        is_long = starts[-1] - starts[0] > timedelta(days=330)
        short = [day_text(day) if is_long else f"{day.day} {day:%b}" for day in starts]
        return [prefix + day_text(day) for day in starts], short
    names = [
        {"month": f"{day:%b %Y}", "quarter": f"Q{(day.month + 2) // 3} {day.year}"}.get(
            unit, str(day.year)
        )
        for day in starts
    ]
    return names, names


# Other results

_UNIT_WORDS = {
    "Percent": "percent pct percentage",
    "Hours": "hours",
    "Days": "days",
    "Weeks": "weeks",
    "Minutes": "minutes",
    "Seconds": "seconds timespent timeestimate timeoriginalestimate",
    "Points": "points",
}
# These tell which columns belong together, but not what they are in.
_SCALE_WORDS = {
    "duration": "cycle lead age",
    "estimate": "committed added removed velocity carried",
}
_COUNT = re.compile(r"count(\(.*\))?|n|issues", re.IGNORECASE)
_NOT_A_FIGURE = re.compile(r"(.*_)?(id|rank)|year|position", re.IGNORECASE)
_TIME = re.compile(r"[12]\d{3}(-Q[1-4]|-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?)?", re.ASCII)


def _scale_of(name: str) -> str | None:
    found = set(re.findall(r"[a-z]+", name.lower().replace("time_spent", "timespent")))
    for scale, known in (_UNIT_WORDS | _SCALE_WORDS).items():
        if found.intersection(known.split()):
            return "Working hours" if scale == "Hours" and "work" in found else scale
    return None


def _column_measure(result: Result, column: int) -> Measure:
    name = result.names[column]
    are_whole = not any(isinstance(row[column], float) for row in result.rows)
    is_count = are_whole and bool(_COUNT.fullmatch(name))
    # GROUP BY gives no row for a count of 0.
    is_tally = is_count and bool(name.lower() != "issues" or result.about.counted_by)
    scale = None if is_count else _scale_of(name)
    if scale is None or (are_whole and scale == "estimate"):
        # Whole numbers with no sign of a unit are counts. Any other figure gets its own scale.
        is_plain = are_whole and (is_count or "(" not in name)
        scale = "count" if is_plain else f"column {column}"
    return Measure(
        column,
        "Issues" if is_count and result.about.search else words(name),
        scale if scale[0].isupper() else "",
        scale,
        adds_up=is_count or None,
        is_level=result.names[0] == "as_of" and not result.about.has_period,
        if_absent=0 if is_tally else None,
    )


def _of_columns(result: Result) -> Layout:
    names, rows = result.names, result.rows
    values = [[row[column] for row in rows] for column in range(len(names))]
    numbers = [
        column
        for column, name in enumerate(names)
        if _are_numbers(values[column]) and not _NOT_A_FIGURE.fullmatch(name)
    ]
    if len(rows) > 1 and len(numbers) > 1 and numbers[0] == 0:
        numbers.pop(0)  # as in `SELECT story_points, count(*) ... GROUP BY 1`
    if not numbers:
        raise NothingToDraw("The result has no column of figures, so there is nothing to draw.")
    measures = [_column_measure(result, column) for column in numbers]
    labels = [*range(numbers[0])] or [n for n in range(len(names)) if n not in numbers]
    if "key" in names and len(set(values[names.index("key")])) == len(rows):
        named = [names.index(name) for name in ("key", "summary") if name in names]
        return Layout(" of each issue", measures, named)
    labels = [n for n in labels if any(value is not None for value in values[n])] or labels[:1]
    shared = [n for n in labels if len(rows) > 1 and len(set(values[n])) == 1]
    if shared == labels:
        shared = []
    scope = [f"{words(names[n])}: {values[n][0]}" for n in shared]
    labels = [n for n in labels if n not in shared]
    if labels and len(set(values[labels[0]])) == len(rows):
        # The first column tells the rows apart, and the others only describe it.
        is_time = [_instants(result, values[n]) is not None for n in labels]
        labels = (
            labels[:1]
            if is_time[0]
            else [n for n, t in zip(labels, is_time, strict=True) if not t][:2]
        )
    is_distinct = len({tuple(row[n] for n in labels) for row in rows}) == len(rows)
    for column in labels if is_distinct else ():
        if instants := _instants(result, values[column]):
            groups = [n for n in labels if n != column]
            if groups and _is_one_row_each(rows, groups):
                break
            breakdown = f"{_by([names[n] for n in groups])} over time"
            return Layout(
                breakdown, measures, (), groups, _timeline(result, column, instants), scope
            )
    breakdown = _by([names[n] for n in labels])
    if is_distinct and len(labels) > 1 and not _is_one_row_each(rows, labels[1:]):
        return Layout(breakdown, measures, labels[:1], labels[1:], scope=scope)
    return Layout(breakdown, measures, labels, scope=scope)


def _are_numbers(values: Sequence[object]) -> bool:
    known = [value for value in values if value is not None]
    return bool(known) and all(isinstance(value, int | float) for value in known)


def _is_one_row_each(rows: Sequence[Sequence[Any]], columns: Sequence[int]) -> bool:
    return len({tuple(row[n] for n in columns) for row in rows}) == len(rows)


def _instants(result: Result, values: Sequence[object]) -> list[datetime] | None:
    """Read a column of times, days, months, quarters or years. None if it is not one."""
    if not all(_TIME.fullmatch(str(value)) for value in values):
        return None
    now, zone = times.now(), result.known_until.tzinfo or UTC
    try:
        read = {value: times.read_instant(str(value), now, zone) for value in set(values)}
    except UsageError:
        return None
    return [read[value].astimezone(zone) for value in values]


def _timeline(result: Result, column: int, instants: Sequence[datetime]) -> TimeAxis:
    """Make an axis on which equal times take equal room, even where the result skips some."""
    known, title = sorted(set(instants)), ""
    if result.names[column] == "as_of":
        known = sorted({*known, *result.steps})  # a step may have given no rows
        title = "Period ending" if result.about.has_period else "As of"
    elif len(known) > 1:
        for unit in ("year", "quarter", "month", "week", "day"):
            if steps := _steps(known, unit):
                return _calendar(steps, unit, instants, result.known_until)
    slot_of = {instant: slot for slot, instant in enumerate(known)}
    labels, slots = [moment_text(each) for each in known], [slot_of[each] for each in instants]
    if len(known) == 1:
        return TimeAxis(Axis(labels, title=title), slots)
    last, length = len(known) - 1, known[-1] - known[0]
    positions = [(instant - known[0]) / length * last for instant in known]
    write = day_text if length > timedelta(days=6) or title else moment_text
    if title:
        ticks = [Tick(positions[int(n)], text) for n, text in spaced_ticks([*map(write, known)])]
    else:
        ticks = [Tick(n / 6 * last, write(known[0] + length * n / 6)) for n in range(7)]
    return TimeAxis(Axis(labels, ticks, title=title), slots, positions)


def _calendar(
    steps: Sequence[datetime], unit: str, instants: Sequence[datetime], end: datetime
) -> TimeAxis:
    """Make an axis of calendar periods. `end` is as far as the data reaches."""
    # Nothing tells whether a date names the start of its week, so the labels do not say so.
    labels, texts = _period_names([step.date() for step in steps], unit.replace("week", "day"))
    cut_short, notes = [], []
    if steps[-1] < end < times.add_units(steps[-1], unit, 1):
        cut_short, notes = [len(steps) - 1], [f"* Cut short: the data ends on {moment_text(end)}."]
        texts = [*texts[:-1], f"{texts[-1]}*"]
    slots = {step: slot for slot, step in enumerate(steps)}
    axis = Axis(labels, spaced_ticks(texts), cut_short=cut_short)
    return TimeAxis(axis, [slots[instant] for instant in instants], notes=notes)


def _steps(known: Sequence[datetime], unit: str) -> list[datetime] | None:
    """Return every such period from the first to the last, if each instant begins one."""
    start = "day" if unit == "week" else unit  # a query's weeks may begin on any day
    if any(instant != times.start_of(start, instant) for instant in known):
        return None
    steps = [known[0]]
    while steps[-1] < known[-1] and len(steps) < MAX_PERIODS:
        steps.append(times.add_units(steps[-1], unit, 1))
    return steps if set(known) <= set(steps) else None
