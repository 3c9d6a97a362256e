"""Times as the mirror stores them, and times, lengths of time and zones as people type them.

The mirror stores a time as a "stamp": UTC to the millisecond, so that text order is time order.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple

from gadak.base.errors import UsageError

# Each unit may stand once, the longest first. A unit without a number means one of it.
_LENGTH = (
    r"(?:(?P<years>\d*)(?:years?|y))?"
    r"(?:(?P<months>\d*)(?:months?|mo))?"
    r"(?:(?P<weeks>\d*)(?:weeks?|w))?"
    r"(?:(?P<days>\d*)(?:days?|d))?"
    r"(?:(?P<hours>\d*)(?:hours?|h))?"
    r"(?:(?P<minutes>\d*)(?:minutes?|mins?|m))?"
    r"(?:(?P<seconds>\d*)(?:seconds?|secs?|s))?"
)


class TimeLength(NamedTuple):
    """A length of time, in the units that it was written in."""

    years: int = 0
    months: int = 0
    weeks: int = 0
    days: int = 0
    hours: int = 0
    minutes: int = 0
    seconds: int = 0

    def before(self, moment: datetime) -> datetime:
        """Count back from `moment`. Months follow the calendar, and a year is 365 days."""
        return add_months(moment, -self.months) - timedelta(
            weeks=self.weeks,
            days=self.days + 365 * self.years,
            hours=self.hours,
            minutes=self.minutes,
            seconds=self.seconds,
        )


def read_length(text: str) -> TimeLength:
    """Read a period that the user typed, or raise UsageError."""
    period = parse_length(text)
    if period is None:
        raise UsageError(
            f"{text.strip() or 'An empty value'} is not a period."
            " Write a number and a unit, as in 30min, 2h, 3d, 13w or 6mo."
        )
    try:
        period.before(datetime.fromisoformat("2000-01-01"))
    except (ValueError, OverflowError):
        raise UsageError(f"{text.strip()} is too long a period.") from None
    return period


def parse_length(text: str) -> TimeLength | None:
    """Read a period, or return None. A leading minus and a final `ago` change nothing."""
    words = text.strip().lower().removeprefix("-").removesuffix("ago")
    if re.search(r"\d[\s,]+\d", words):  # `1 2d` is more likely a slip than 12 days
        return None
    compact = re.sub(r"[\s,]", "", words)
    match = re.fullmatch(_LENGTH, compact)
    if not compact or not match or len(compact) > 100:
        return None
    counts = {unit: count for unit, count in match.groupdict().items() if count is not None}
    return TimeLength(**{unit: int(count or 1) for unit, count in counts.items()})


def add_months(moment: datetime, months: int) -> datetime:
    """Move by calendar months. The 31st becomes the last day of a shorter month."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    first = moment.replace(year=year, month=month + 1, day=1)
    next_first = (first + timedelta(days=31)).replace(day=1)
    return first.replace(day=min(moment.day, (next_first - first).days))


_DAYS_IN = {"day": 1, "week": 7}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
CALENDAR_UNITS = (*_DAYS_IN, *_MONTHS_IN)


def midnight(day: date, zone: tzinfo | None = None) -> datetime:
    """Return the start of a date in `zone`, or of a datetime's day in its own zone."""
    if isinstance(day, datetime):
        zone = day.tzinfo
    return datetime(day.year, day.month, day.day, tzinfo=zone)


def start_of(unit: str, moment: datetime) -> datetime:
    """Return the start of the moment's day, week, month, quarter or year. Weeks begin on Monday."""
    day = midnight(moment)
    if unit in _DAYS_IN:
        return day - timedelta(days=day.weekday() % _DAYS_IN[unit])
    return day.replace(month=day.month - (day.month - 1) % _MONTHS_IN[unit], day=1)


def add_units(moment: datetime, unit: str, count: int) -> datetime:
    """Move by calendar units, keeping the time of day in the moment's own zone."""
    if unit in _DAYS_IN:
        return moment + timedelta(days=count * _DAYS_IN[unit])
    return add_months(moment, count * _MONTHS_IN[unit])


_OFFSET = re.compile(r"(?:utc|gmt|z)?\s*(?:([+-])(0?\d|1[0-4])(?::?([0-5]\d))?)?")

_USUAL_ZONE_NAME = re.compile(r"[A-Z][a-z]+(?:[/_-][A-Z][a-z]+)+")


def read_zone(text: str) -> tzinfo:
    """Read an offset such as `UTC-6` or a name such as `Asia/Seoul`, in any letter case."""
    name = text.strip().lower()
    if name and (offset := _OFFSET.fullmatch(name)):
        sign, hours, minutes = offset.groups("0")
        distance = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(-distance if sign == "-" else distance)
    from zoneinfo import ZoneInfo, available_timezones  # slow, and most commands need no zone

    # Listing the zones opens some 600 files. But where file names ignore case, only the list
    # gives the right spelling, so just a name in the usual form is tried directly.
    if _USUAL_ZONE_NAME.fullmatch(text):
        with suppress(KeyError, OSError, ValueError):
            return ZoneInfo(text)
    for known in available_timezones():
        if known.lower() == name:
            return ZoneInfo(known)
    raise UsageError(f"{text} is not a time zone, such as UTC, UTC-6, +09:00 or Asia/Seoul.")


_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime) -> str:
    """Write a time as the mirror stores it: `2026-03-01T09:00:00.000Z`."""
    return moment.astimezone(UTC).isoformat("T", "milliseconds")[:-6] + "Z"


def parse(text: str) -> datetime:
    """Read ISO 8601. A time without an offset is UTC, never the machine's zone."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def age(since: str) -> str:
    """Say roughly how long ago a stamp was, such as `3 hours ago`."""
    seconds = (now() - parse(since)).total_seconds()
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)} {unit} ago"
    return "just now"


def read_instant(text: str, now: datetime, zone: tzinfo = UTC) -> datetime:
    """Read a time that the user typed, and return it in UTC. Raises UsageError.

    It may be a date or time with the year first, a word such as `yesterday`, or a period before
    `now` such as `30d`. A year, a quarter, a month or a day means its first midnight in `zone`.
    """
    word = text.strip().lower()
    word = re.sub(r"^(-?\d+ *[ywdh])s\b", r"\1", word)  # `30ds` is a plural, not 30d and 1s
    if minutes_or_months := re.fullmatch(r"-?(\d*) *m(?: ago)?", word):
        count = minutes_or_months[1] or 1
        raise UsageError(
            f"{text.strip()} is not a time: write {count}mo for months or {count}min for minutes,"
            " or a date with the year first."
        )
    try:
        if word == "now":
            moment = now
        elif word in _DAYS_FROM_TODAY:
            day = now.astimezone(zone).date() + timedelta(days=_DAYS_FROM_TODAY[word])
            moment = datetime.combine(day, time(), zone)
        elif period := parse_length(word):
            moment = _count_back(period, now, zone)
        else:
            moment = _read_calendar_time(word, zone)
        return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text.strip() or 'An empty value'} is not a time."
            " Write it year first, as in 2026-03-01, 2026-03, 2026-Q1 or 2026-03-01T09:00Z,"
            " or say yesterday, 12h, 30d, 2w or 6mo."
        ) from None


def _count_back(period: TimeLength, now: datetime, zone: tzinfo) -> datetime:
    """Go back by days and longer units on the clocks of `zone`, and by the rest in real time."""
    days = period._replace(hours=0, minutes=0, seconds=0)
    moment = days.before(now.astimezone(zone)) if any(days) else now
    rest = timedelta(hours=period.hours, minutes=period.minutes, seconds=period.seconds)
    return moment.astimezone(UTC) - rest


def _read_calendar_time(text: str, zone: tzinfo) -> datetime:
    """Read ISO 8601 and its everyday variants. Raises ValueError."""
    text = re.sub(r" *UTC$", "Z", text.upper())
    if text.endswith("Z"):
        text, zone = text.removesuffix("Z"), UTC
    text = _with_full_date(text)
    # Python would take the sign of `2026-03-01+09:00` for a T, and the offset for the time.
    if re.match(r"\d{4}-?\d\d-?\d\d[+-]", text):
        raise ValueError(text)
    text = re.sub(r"[T ]+(\d\d?):", lambda hour: f"T{hour[1]:0>2}:", text, count=1)
    # 24:00 is the next midnight, which Python reads only from 3.14 on.
    text, ends_day = re.subn(r"[T ]24(?=[0:.]*(?:$|[+-]))", "T00", text)
    moment = datetime.fromisoformat(text) + timedelta(days=ends_day)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _with_full_date(text: str) -> str:
    """Respell the date that `text` starts with as `2026-03-01`."""
    if day := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text):
        return f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{text[day.end() :]}"
    if quarter := re.fullmatch(r"(\d{4})[-/. ]?Q([1-4])", text):
        return f"{quarter[1]}-{int(quarter[2]) * 3 - 2:0>2}-01"
    if month := re.fullmatch(r"((?:19|[2-8]\d)\d\d)(?:[-/.](\d\d?))?", text):
        return f"{month[1]}-{month[2] or 1:0>2}-01"
    # Seven digits alone are also a day of the year in ISO 8601, but more likely a slip.
    if day_of_year := re.match(r"(?!\d{7}$)(\d{4})-?(\d{3})(?!\d)", text):
        year = int(day_of_year[1])
        found = date(year, 1, 1) + timedelta(days=int(day_of_year[2]) - 1)
        if found.year == year:
            return f"{found}{text[day_of_year.end() :]}"
    return text
