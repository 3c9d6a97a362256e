"""The team's working calendar, and the working time between two instants.

Times are counted in seconds since 1970 here. A "wall" time is what the zone's clocks show, counted
as if it were UTC. The zone's offsets and the holidays are worked out at sync time and handed in, so
a query needs neither a time zone database nor the `holidays` package.
"""

import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from gadak.base import times
from gadak.model.settings import CalendarSettings

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
SECONDS_A_DAY = 86_400

_EPOCH = date(1970, 1, 1)
_EPOCH_WEEKDAY = _EPOCH.weekday()


class ZoneOffset(NamedTuple):
    """A row of `zone_offsets`."""

    since: str
    first_day: str
    seconds: int


class WorkCalendar:
    def __init__(
        self, settings: CalendarSettings, offsets: Sequence[ZoneOffset], holidays: Iterable[str]
    ) -> None:
        """`offsets` is in time order, and empty for UTC."""
        self.timezone = settings.timezone
        self._weekdays = {WEEKDAYS.index(day) for day in settings.days}
        self._shifts = [_seconds_of_shift(shift) for shift in settings.hours]
        self._seconds_a_working_day = sum(end - start for start, end in self._shifts)
        # A holiday on a day off takes no more time away.
        numbers = {(date.fromisoformat(day) - _EPOCH).days for day in holidays}
        self._holidays = sorted(filter(self._is_on_working_weekday, numbers))

        # The first offset holds for all earlier time too, so it begins with no clock change.
        self._offsets = [offset.seconds for offset in offsets] or [0]
        self._clock_changes = [times.parse(offset.since).timestamp() for offset in offsets[1:]]
        self._first_days = [offset.first_day for offset in offsets[1:]]
        # Clocks that jump skip or repeat some wall time. This is the running total of working
        # time that was repeated, less what was skipped, for each offset.
        self._corrections = [0.0]
        for index, instant in enumerate(self._clock_changes):
            before = self._worked_by_wall_time(instant + self._offsets[index])
            after = self._worked_by_wall_time(instant + self._offsets[index + 1])
            self._corrections.append(self._corrections[-1] + before - after)

    def work_hours(self, start: object, end: object) -> float | None:
        """Return the working hours from `start` to `end`, negative if `end` is the earlier.

        Either may be None, and so is the result then. Raises ValueError for what is not a time.
        """
        if start is None or end is None:
            return None
        seconds = self._worked_by(self._instant(end)) - self._worked_by(self._instant(start))
        return round(seconds, 3) / 3600

    def day_of(self, time: object) -> str | None:
        """Return the day in the calendar's zone on which a time falls, such as `2026-03-01`."""
        if time is None:
            return None
        instant = self._instant(time)
        wall_time = instant + self._offsets[bisect_right(self._clock_changes, instant)]
        return str(_EPOCH + timedelta(days=wall_time // SECONDS_A_DAY))

    def previous_working_day(self, time: str) -> str:
        """Return the last working day before the day on which a time falls."""
        number = (date.fromisoformat(str(self.day_of(time))) - _EPOCH).days - 1
        while not self._is_working_day(number):
            number -= 1
        return str(_EPOCH + timedelta(days=number))

    def _instant(self, time: object) -> float:
        """Read a time as SQLite does, except that a bare day begins in the calendar's zone."""
        text = str(time).strip()
        if text.lower() == "now":
            return times.now().timestamp()
        try:
            instant = times.parse(text).timestamp()
        except ValueError:
            instant = None
        if instant is None or not isinstance(time, str):
            raise ValueError(f"{time!r} is not a time such as 2026-03-01 or 2026-03-01T09:00Z")
        if len(text) == len("2026-03-01"):
            return instant - self._offsets[bisect_right(self._first_days, text)]
        return instant

    def _worked_by(self, instant: float) -> float:
        """Return the seconds of working time up to an instant, from an arbitrary origin."""
        index = bisect_right(self._clock_changes, instant)
        return self._worked_by_wall_time(instant + self._offsets[index]) + self._corrections[index]

    def _worked_by_wall_time(self, wall_time: float) -> float:
        day, second = divmod(wall_time, SECONDS_A_DAY)
        worked: float = self._working_days_before(int(day)) * self._seconds_a_working_day
        if self._is_working_day(int(day)):
            worked += sum(min(second, end) - start for start, end in self._shifts if second > start)
        return worked

    def _working_days_before(self, day: int) -> int:
        weeks, weekday = divmod(day + _EPOCH_WEEKDAY, 7)
        this_week = sum(working < weekday for working in self._weekdays)
        return weeks * len(self._weekdays) + this_week - bisect_left(self._holidays, day)

    def _is_working_day(self, day: int) -> bool:
        is_holiday = bisect_right(self._holidays, day) > bisect_left(self._holidays, day)
        return self._is_on_working_weekday(day) and not is_holiday

    def _is_on_working_weekday(self, day: int) -> bool:
        return (day + _EPOCH_WEEKDAY) % 7 in self._weekdays


def _seconds_of_shift(shift: str) -> tuple[int, int]:
    """Turn `09:00-17:00` into the seconds after midnight at which it starts and ends."""
    start, end = (int(time[:2]) * 3600 + int(time[3:]) * 60 for time in shift.split("-"))
    return start, end


def load_calendar(db: sqlite3.Connection, settings: CalendarSettings) -> WorkCalendar:
    offsets = db.execute("SELECT since, first_day, seconds FROM zone_offsets ORDER BY since")
    return WorkCalendar(
        settings,
        [ZoneOffset(*row) for row in offsets],
        [day for (day,) in db.execute("SELECT day FROM calendar_holidays")],
    )
