"""The mirror's one spelling of time: UTC to the millisecond, so text order is time order."""

import re
from datetime import UTC, datetime, time, timedelta

from gadak.base.errors import UsageError

_HOURS = {"h": 1, "hour": 1, "d": 24, "day": 24, "w": 168, "week": 168, "y": 8760, "year": 8760}


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat("T", "milliseconds")[:-6] + "Z"


def parse(text: str) -> datetime:
    """Read ISO 8601. A time without an offset is UTC, never the machine's zone."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def read_instant(text: str, now: datetime) -> datetime:
    """A time as people type it. A bare date is its 00:00 UTC, and `30d` is 30 days ago."""
    word = text.strip().lower()
    today = datetime.combine(now.astimezone(UTC), time(), UTC)
    words = {"now": now, "today": today, "yesterday": today - timedelta(days=1)}
    ago = re.fullmatch(rf"-?(\d+) *({'|'.join(_HOURS)})s?(?: ago)?", word)
    try:
        if ago:
            return now - timedelta(hours=int(ago[1]) * _HOURS[ago[2]])
        spelt = iso_spelling(re.sub(r" *utc$", "z", word).upper())
        # Python would take the sign of `2026-03-01+09:00` for a T, and the offset for the time.
        if re.match(r"\d{4}-?\d\d-?\d\d[+-]", spelt):
            raise ValueError(spelt)
        spelt = re.sub(r"[T ]+(\d\d?):", lambda hour: f"T{hour[1]:0>2}:", spelt, count=1)
        return words.get(word) or parse(spelt.removesuffix("Z")).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text.strip() or 'An empty value'} is not a time."
            " Write it year first, as in 2026-03-01 or 2026-03-01T09:00Z,"
            " or say yesterday, 12h, 30d or 2w."
        ) from None


def iso_spelling(text: str) -> str:
    """`2026/3/1` as `2026-03-01`. With the year first, the rest is not in doubt."""
    day = r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)"
    return re.sub(day, lambda m: f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}", text)


def now() -> datetime:
    return datetime.now(UTC)


def age(since: str) -> str:
    """How long ago a stamp was, roughly and in words."""
    seconds = (now() - parse(since)).total_seconds()
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)} {unit} ago"
    return "just now"
