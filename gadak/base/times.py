"""Times as the mirror stores them, and the one grammar for times that people type.

The mirror stores a time as a "stamp": UTC to the millisecond, so that text order is time order.
"""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from gadak.base.errors import UsageError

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
    `now` such as `30d`. A year, a month or a day means its first midnight in `zone`.
    """
    from gadak.base.periods import parse_period  # here, since a plain `gadak sql` reads no time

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
        elif period := parse_period(word):
            moment = period.before(now)
        else:
            moment = _read_calendar_time(word, zone)
        return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text.strip() or 'An empty value'} is not a time."
            " Write it year first, as in 2026-03-01, 2026-03 or 2026-03-01T09:00Z,"
            " or say yesterday, 12h, 30d, 2w or 6mo."
        ) from None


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
    if month := re.fullmatch(r"((?:19|[2-8]\d)\d\d)(?:[-/.](\d\d?))?", text):
        return f"{month[1]}-{month[2] or 1:0>2}-01"
    # Seven digits alone are also a day of the year in ISO 8601, but more likely a slip.
    if day_of_year := re.match(r"(?!\d{7}$)(\d{4})-?(\d{3})(?!\d)", text):
        year = int(day_of_year[1])
        found = date(year, 1, 1) + timedelta(days=int(day_of_year[2]) - 1)
        if found.year == year:
            return f"{found}{text[day_of_year.end() :]}"
    return text
