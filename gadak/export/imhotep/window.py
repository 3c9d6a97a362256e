"""The window, which is the run of days to export, and how --start and --end name it."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.times import TimeLength, midnight, parse_length

DAY = timedelta(days=1)
IMHOTEP_ZONE = timezone(timedelta(hours=-6))


class Window(NamedTuple):
    """The days from `start` up to but without `end`. Each file replaces a whole day in Imhotep."""

    start: date
    end: date
    zone: tzinfo

    def __str__(self) -> str:
        last = self.end - DAY
        days = f"{self.start} to {last}" if last > self.start else str(self.start)
        return f"{days} ({self.zone})"

    def days(self) -> Iterator[date]:
        return (self.start + DAY * n for n in range((self.end - self.start).days))

    def stamp(self, day: date) -> str:
        """Return the instant at which `day` begins, as the mirror writes times."""
        return times.stamp(midnight(day, self.zone))

    def cutoff(self, lookback_months: int | None) -> str:
        """Return the time of the earliest action that still keeps an issue in the snapshot."""
        if not lookback_months:
            return ""
        return self.stamp(self.start - relativedelta(months=lookback_months))


def read_window(start: str | None, end: str | None, zone: tzinfo, now: datetime) -> Window:
    """Read --start and --end. Without a start the window is one day; the default end is today."""
    now = now.astimezone(zone)
    first = None if start is None else _read_day("--start", start, now)
    last = now.date() if end is None else _read_day("--end", end, now)
    if first and end is None:
        last = max(last, first + DAY)
    first = first or last - DAY
    if first >= last:
        raise UsageError(
            f"--start ({first}) must be before --end ({last}), which is not itself exported."
        )
    return Window(first, last, zone)


def _read_day(flag: str, text: str, now: datetime) -> date:
    """Read a day in the zone of `now`. Raises UsageError."""
    zone = now.tzinfo or UTC
    if text.strip().lower() == "now":
        return now.date()
    try:
        if period := parse_length(text):
            moment = midnight(_day_before(period, now), zone)
        else:
            moment = times.read_instant(text, now, zone).astimezone(now.tzinfo)
    except (UsageError, ValueError, OverflowError):
        moment = None
    if moment is None or not 1900 <= moment.year < 9000:
        raise UsageError(
            f"{flag}: {text} is not a date. Write it year first, as in 2026-08-04, or say"
            " yesterday, today or 2w."
        )
    # Compared in UTC, since a clock change may skip the midnight itself.
    if times.stamp(moment) != times.stamp(midnight(moment.date(), zone)):
        raise UsageError(
            f"{flag}: {text} is not a midnight in {now.tzinfo}. Each file replaces a whole day in"
            " Imhotep, so give a date."
        )
    return moment.date()


def _day_before(period: TimeLength, now: datetime) -> date:
    """Count back as the builder does: by calendar years, and from a midnight or a full hour."""
    period = period._replace(years=0, months=period.months + 12 * period.years)
    if period.before(now) < now - DAY:
        now = datetime.combine(now, time(), now.tzinfo)
    elif period.before(now) < now - timedelta(hours=1):
        now = now.replace(minute=0, second=0, microsecond=0)
    return period.before(now).date()
