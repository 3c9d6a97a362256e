"""Lengths of time as people type them: `2h`, `13w`, `6mo`, `1 year, 2 days`."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from gadak.base.errors import UsageError

# Each unit may stand once, the longest first. A unit without a number means one of it.
_PERIOD = (
    r"(?:(?P<years>\d*)(?:years?|y))?"
    r"(?:(?P<months>\d*)(?:months?|mo))?"
    r"(?:(?P<weeks>\d*)(?:weeks?|w))?"
    r"(?:(?P<days>\d*)(?:days?|d))?"
    r"(?:(?P<hours>\d*)(?:hours?|h))?"
    r"(?:(?P<minutes>\d*)(?:minutes?|mins?|m))?"
    r"(?:(?P<seconds>\d*)(?:seconds?|secs?|s))?"
)


class Period(NamedTuple):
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


def read_period(text: str) -> Period:
    """Read a period that the user typed, or raise UsageError."""
    period = parse_period(text)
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


def parse_period(text: str) -> Period | None:
    """Read a period, or return None. A leading minus and a final `ago` change nothing."""
    words = text.strip().lower().removeprefix("-").removesuffix("ago")
    if re.search(r"\d[\s,]+\d", words):  # `1 2d` is more likely a slip than 12 days
        return None
    compact = re.sub(r"[\s,]", "", words)
    match = re.fullmatch(_PERIOD, compact)
    if not compact or not match or len(compact) > 100:
        return None
    counts = {unit: count for unit, count in match.groupdict().items() if count is not None}
    return Period(**{unit: int(count or 1) for unit, count in counts.items()})


def add_months(moment: datetime, months: int) -> datetime:
    """Move by calendar months. The 31st becomes the last day of a shorter month."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    first = moment.replace(year=year, month=month + 1, day=1)
    next_first = (first + timedelta(days=31)).replace(day=1)
    return first.replace(day=min(moment.day, (next_first - first).days))
