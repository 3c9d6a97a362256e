"""The period that a report covers, and the steps into which its charts cut it."""

from datetime import date, datetime, timedelta
from math import ceil
from typing import NamedTuple

MAX_FLOW_STEPS = 200
MAX_BARS = 60
MAX_DAILY_BARS = 31


class Period(NamedTuple):
    """Both ends are in the calendar's zone, so that adding days to them gives midnights."""

    since: datetime
    until: datetime  # the first instant that does not count
    dormant: bool = False  # nothing has moved for long, so the period is the whole history

    @property
    def days(self) -> float:
        """The length from the start of the first day."""
        return (self.until - midnight(self.since)) / timedelta(days=1)

    @property
    def last_day(self) -> date:
        return (self.until - timedelta(microseconds=1)).date()

    @property
    def flow_days(self) -> int:
        """The days from one point of the cumulative flow to the next."""
        return max(1, ceil(self.days / MAX_FLOW_STEPS))

    @property
    def bar_days(self) -> int:
        """The days that one bar of the throughput covers."""
        if self.days <= MAX_DAILY_BARS:
            return 1
        return 7 * ceil(self.days / 7 / MAX_BARS)

    def edges(self, step_days: int) -> list[datetime]:
        """Return the period's start, every so many midnights after it, and its end."""
        days = range(step_days, ceil(self.days), step_days)
        return [self.since, *(midnight(self.since) + timedelta(n) for n in days), self.until]


def midnight(moment: datetime) -> datetime:
    """The start of the moment's day, in its own zone."""
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)
