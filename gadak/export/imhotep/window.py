"""The days to export, from the words that the builder takes for them."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from dateutil.parser import isoparse
from dateutil.relativedelta import relativedelta

from gadak.base import times
from gadak.base.errors import UsageError

DAY = timedelta(days=1)
IMHOTEP_ZONE = timezone(timedelta(hours=-6))

_OFFSET = re.compile(r"(?:utc|gmt|z)?\s*(?:([+-])(0?\d|1[0-4])(?::?([0-5]\d))?)?")
# Legal, but likelier slips: seven digits are a day of the year, and `1 2d` would be 12 days.
_SLIP = re.compile(r"^\d{7}$|\d[\s,]+\d+\s*[ymwdhs]")
_WORDS = {"yesterday": -1, "today": 0, "now": 0, "tomorrow": 1}
_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_PERIOD = re.compile(
    "".join(
        rf"(?:(?P<{unit}s>\d*)(?:{unit}s?|{'mo' if unit == 'month' else unit[0]}))?"
        for unit in _UNITS
    )
)


class Window(NamedTuple):
    """Whole days, because each file replaces a whole day in Imhotep. `end` is not one of them."""

    start: date
    end: date
    zone: tzinfo

    def __str__(self) -> str:
        last = self.end - DAY
        return f"{self.start}{f' to {last}' * (last > self.start)} ({self.zone})"

    def days(self) -> Iterator[date]:
        return (self.start + DAY * n for n in range((self.end - self.start).days))

    def stamp(self, day: date) -> str:
        return times.stamp(midnight(day, self.zone))

    def cutoff(self, lookback_months: int | None) -> str:
        """The earliest action that keeps an issue in the snapshot."""
        if not lookback_months:
            return ""
        return self.stamp(self.start - relativedelta(months=lookback_months))


def midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def read_zone(text: str) -> tzinfo:
    name = text.strip().lower()
    if name and (offset := _OFFSET.fullmatch(name)):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * int(f"{sign}1"))
    for known in available_timezones():
        if known.lower() == name:
            return ZoneInfo(known)
    raise UsageError(f"{text} is not a time zone, such as UTC, UTC-6, +09:00 or Asia/Seoul.")


def read_window(start: str | None, end: str | None, zone: tzinfo, now: datetime) -> Window:
    """Without a start it is one day long. Without an end it runs up to today."""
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
    word = text.strip().lower()
    try:
        if word in _WORDS:
            return now.date() + DAY * _WORDS[word]
        day = _periods_back(word, now) or _calendar_day(flag, text.strip().upper(), now)
        if 1900 <= day.year < 9000 and not _SLIP.search(word):
            return day
    except (ValueError, OverflowError):
        pass
    raise UsageError(
        f"{flag}: {text} is not a date. Write it year first, as in 2026-08-04, or say"
        " yesterday, today or 2w."
    )


def _periods_back(word: str, now: datetime) -> date | None:
    period = _PERIOD.fullmatch(re.sub(r"[\s,]|ago$", "", word))
    if not (period and period[0]):
        return None
    counts = {unit: int(n or 1) for unit, n in period.groupdict().items() if n is not None}
    back = relativedelta(None, None, **counts)
    # The builder counts back from a midnight or a full hour, and that can decide the day.
    if now - back < now - DAY:
        now = datetime.combine(now, time(), now.tzinfo)
    elif now - back < now - timedelta(hours=1):
        now = now.replace(minute=0, second=0, microsecond=0)
    return (now - back).date()


def _calendar_day(flag: str, text: str, now: datetime) -> date:
    moment = isoparse(times.iso_spelling(text))
    local = moment.astimezone(now.tzinfo) if moment.tzinfo else moment
    if local.time() != time():
        raise UsageError(
            f"{flag}: {text} is not a midnight in {now.tzinfo}. Each file replaces a whole day in"
            " Imhotep, so give a date."
        )
    return local.date()
