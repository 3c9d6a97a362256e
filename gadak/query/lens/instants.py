"""The instants that `--as-of` and `--every` name."""

import sqlite3
from datetime import date, datetime, timedelta, tzinfo

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.query.freshness import is_demo, synced_up_to
from gadak.query.lens import Lens

MAX_STEPS = 10_000
_GRACE = timedelta(minutes=15)  # so that `--as-of now` after a sync draws no warning


def instants_of(lens: Lens, zone: tzinfo) -> list[str]:
    """Return the stamps at which a query is to be answered, the earliest first.

    Days begin in `zone`, and the steps follow its clocks.
    """
    now = times.now()
    end = _read(lens.as_of if lens.until is None else lens.until, now, zone)
    if lens.every is None:
        return [times.stamp(end)]
    unit = lens.every.strip().lower()
    if unit not in times.CALENDAR_UNITS:
        raise UsageError(
            f"--every takes day, week, month, quarter or year, not {lens.every or 'nothing'}."
        )
    start = _read(lens.since, now, zone)
    if start > end:
        raise UsageError(f"--since ({times.stamp(start)}) is after the end ({times.stamp(end)}).")
    instants = [times.stamp(start)]
    try:
        first = _on_the_clock(start, zone)
        # Each step is counted from the first, so that a 31st comes back after a shorter month.
        while (instant := times.add_units(first, unit, len(instants))) <= end:
            if len(instants) == MAX_STEPS:
                raise UsageError(
                    f"--every may take {MAX_STEPS:,} steps. Start later, or take longer steps."
                )
            instants.append(times.stamp(instant))
    except (OverflowError, ValueError):
        pass  # The next step would be after the year 9999, and so after the end.
    return list(dict.fromkeys(instants))  # A day that the zone skipped begins with the next one.


def _on_the_clock(instant: datetime, zone: tzinfo) -> datetime:
    """Return the local time. The start of a day is 00:00, even where the clocks skip that hour."""
    local = instant.astimezone(zone)
    day = times.midnight(local)
    return day if times.stamp(day) == times.stamp(instant) else local


def reach_warning(db: sqlite3.Connection, instant: str) -> str | None:
    """Say so if the mirror cannot know how things stood at this instant."""
    if instant > times.stamp(times.now()):
        return f"{instant} is in the future, so this is the latest state known."
    synced = None if is_demo(db) else synced_up_to(db)
    if synced and times.parse(instant) - times.parse(synced) > _GRACE:
        return (
            f"The mirror reaches only to {synced}, so changes from then to {instant} are missing."
            " Run `gadak sync`."
        )
    return None


def _read(time: str | date | None, now: datetime, zone: tzinfo) -> datetime:
    if time is None:
        return now
    text = time.isoformat() if isinstance(time, date) else str(time)
    return times.read_instant(text, now, zone)
