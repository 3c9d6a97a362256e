"""JQL's dates, date functions and durations. Their grammar is Jira's, and not that of `--as-of`."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from gadak.base import times
from gadak.jql.context import Context
from gadak.jql.errors import JqlError
from gadak.jql.functions import arguments, unknown_function
from gadak.jql.tree import FunctionCall, JqlValue

FUNCTIONS = (
    "now",
    *("startOfDay", "startOfWeek", "startOfMonth", "startOfYear"),
    *("endOfDay", "endOfWeek", "endOfMonth", "endOfYear"),
)

_MILLISECOND = timedelta(milliseconds=1)
_SECOND = timedelta(seconds=1)
_MINUTE = timedelta(minutes=1)
_HOUR = timedelta(hours=1)
_DAY = timedelta(days=1)
_CALENDAR_UNITS = {"w": 7 * _DAY, "d": _DAY, "h": _HOUR, "m": _MINUTE}
_PART = r"(\d{1,12}(?:\.\d{1,12})?) *(?:(w)(?:eeks?)?|(d)(?:ays?)?|(h)(?:ours?)?|(m)(?:inutes?)?)"


class Span(NamedTuple):
    """The values from `start` up to but without `end`, spelt as the mirror stores them."""

    start: str
    end: str


class _Moment(NamedTuple):
    instant: datetime
    precision: timedelta  # that of the finest unit that was written


def second_of(context: Context, operand: JqlValue | FunctionCall) -> Span:
    """Read a date to compare an instant with. A day alone is the first second of that day."""
    start = _read(context, operand).instant.replace(microsecond=0)
    return Span(times.stamp(start), times.stamp(start + _SECOND))


def day_of(context: Context, operand: JqlValue | FunctionCall) -> Span:
    """Read a date to compare a day with, such as a due date."""
    day = _read(context, operand).instant.astimezone(context.zone).date()
    return Span(day.isoformat(), (day + _DAY).isoformat())


def whole_day_of(context: Context, operand: JqlValue | FunctionCall) -> Span:
    """Read a date as all the instants of its day."""
    return _period(context, _read(context, operand).instant, _DAY)


def period_of(context: Context, operand: JqlValue | FunctionCall) -> Span:
    """Read a date after WAS or CHANGED, where it lasts as long as its finest unit."""
    return _period(context, *_read(context, operand))


def duration(context: Context, value: JqlValue) -> float:
    """Read an estimate or a time spent, in seconds. A bare number is minutes."""
    units = {"h": _HOUR, "m": _MINUTE}
    if re.search(r"(?i)\d *[dw]", value.text):  # Only these units depend on the site.
        hours, days = context.working_time
        units |= {"d": hours * _HOUR, "w": days * hours * _HOUR}
    if offset := _read_offset(value.text, units, value.position):
        return offset[0].total_seconds()
    raise JqlError(
        f'"{value.text[:80]}" is not a duration. Write it as in 30m, 4h or "1w 2d".', value.position
    )


def _period(context: Context, instant: datetime, length: timedelta) -> Span:
    if length >= _DAY:
        start = times.midnight(instant.astimezone(context.zone))
        return Span(times.stamp(start), times.stamp(start + _DAY))  # 23 to 25 hours
    if length == _HOUR:
        instant = instant.astimezone(context.zone).replace(minute=0)
    if length >= _MINUTE:
        instant = instant.replace(second=0, microsecond=0)
    return Span(times.stamp(instant), times.stamp(instant.astimezone(UTC) + length))


def _read(context: Context, operand: JqlValue | FunctionCall) -> _Moment:
    try:
        if isinstance(operand, FunctionCall):
            moment = _Moment(_call(context, operand), _MILLISECOND)
        else:
            moment = _read_value(context, operand)
        if 1 < moment.instant.year < 9999:  # so that no later step leaves the calendar
            return moment._replace(instant=moment.instant.astimezone(UTC))
    except (ValueError, OverflowError):
        pass
    raise JqlError("There is no such date.", operand.position)


def _read_value(context: Context, value: JqlValue) -> _Moment:
    text = value.text.strip()
    if value.is_number:
        if len(text) == 8:
            context.warn(
                f"JQL reads {text} as milliseconds since 1970. A day is written 2026-03-01."
            )
        return _Moment(datetime(1970, 1, 1, tzinfo=UTC) + int(text) * _MILLISECOND, _MILLISECOND)
    if written := re.fullmatch(r"(\d{4})([-/])(\d\d?)\2(\d\d?)(?: +(\d\d?):(\d\d))?", text):
        year, month, day, hour, minute = (int(part or 0) for part in written.group(1, 3, 4, 5, 6))
        instant = datetime(year, month, day, hour, minute, tzinfo=context.zone)
        return _Moment(instant, _MINUTE if written[5] else _DAY)
    if offset := _read_offset(text, _CALENDAR_UNITS, value.position):
        if text.endswith("M"):
            context.warn(f'In JQL {text} means minutes. For months, write startOfDay("{text}").')
        return _Moment(context.now + offset[0], offset[1])
    raise JqlError(
        f'"{text[:80]}" is not a date in JQL. Write 2026-03-01, "2026-03-01 09:00", -30d or'
        ' "-4w 2d", and for months or years a function such as startOfDay("-6M").',
        value.position,
    )


def _read_offset(
    text: str, units: dict[str, timedelta], position: int
) -> tuple[timedelta, timedelta] | None:
    """Return the length of a text such as `-4w 2d`, and its finest unit. The sign covers it all."""
    text = text.strip().lower()
    text += "m" if text.lstrip("+-").isdecimal() else ""
    if not re.fullmatch(rf"[+-]? *(?:{_PART}[ ,]*)+", text):
        return None
    parts = [(float(count), units["".join(unit)]) for count, *unit in re.findall(_PART, text)]
    try:
        length = sum((count * unit for count, unit in parts), timedelta())
        return -length if text.startswith("-") else length, min(unit for _, unit in parts)
    except OverflowError:
        raise JqlError("This is too long a time.", position) from None


def _call(context: Context, call: FunctionCall) -> datetime:
    name = call.name.lower()
    if name not in map(str.lower, FUNCTIONS):
        raise unknown_function(call, "a date", FUNCTIONS)
    if name == "now":
        arguments(call, 0, 0)
        return context.now
    edge, _, period = name.partition("of")
    count, unit = _read_increment(
        call, {"day": "d", "week": "w", "month": "M", "year": "y"}[period]
    )
    local = context.now.astimezone(context.zone)
    # Months and years move the date before it is rounded, and smaller units afterwards. The
    # functions for a year add months afterwards too.
    months = count * {"y": 12, "M": 1}.get(unit, 0)
    months_after = months if period == "year" else 0
    start, months_long, days_long = (
        times.midnight(times.add_months(local, months - months_after)),
        0,
        0,
    )
    if period == "day":
        days_long = 1
    elif period == "week":
        start, days_long = start - start.isoweekday() % 7 * _DAY, 7  # from Sunday
    elif period == "month":
        start, months_long = start.replace(day=1), 1
    else:
        start, months_long = start.replace(month=1, day=1), 12
    moment = start if edge == "start" else times.add_months(start, months_long) + days_long * _DAY
    moment = times.add_months(moment, months_after)
    if unit in "wd":
        moment += count * _CALENDAR_UNITS[unit]  # on the wall clock, so that it stays a midnight
    moment = moment.astimezone(UTC)
    if unit in "hm":
        moment += count * _CALENDAR_UNITS[unit]
    return moment if edge == "start" else moment - _MILLISECOND


def _read_increment(call: FunctionCall, own_unit: str) -> tuple[int, str]:
    """Return the count and the unit of the argument in a call such as `startOfWeek("-1")`."""
    given = arguments(call, 0, 1)
    if not given:
        return 0, own_unit
    if written := re.fullmatch(r"([+-]?\d{1,9})([yMwdhm]?)", given[0].text.strip()):
        return int(written[1]), written[2] or own_unit
    raise JqlError(
        f'{call.name} takes a whole number and at most one unit of y, M, w, d, h and m: "-1M".',
        given[0].position,
    )


def compare_with_span(context: Context, value: str, operator: str, span: Span) -> str:
    """Compare with a span as if it were one value: `<=` takes it in, and `>` begins after it."""
    if operator == "=":
        return f"({value} >= {context.bind(span.start)} AND {value} < {context.bind(span.end)})"
    edge = span.start if operator in ("<", ">=") else span.end
    return f"{value} {'<' if operator.startswith('<') else '>='} {context.bind(edge)}"
