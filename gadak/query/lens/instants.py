"""The instants that `--as-of` and `--every` name."""

import sqlite3
from collections.abc import Callable
from datetime import date, datetime, timedelta

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.times import add_months
from gadak.query.freshness import is_demo, synced_up_to
from gadak.query.lens import Lens

MAX_STEPS = 10_000
_GRACE = timedelta(minutes=15)  # so that `--as-of now` after a sync draws no warning

# Each step is counted from the start, so that a 31st comes back after a shorter month.
_STEPS: dict[str, Callable[[datetime, int], datetime]] = {
    "day": lambda start, count: start + timedelta(days=count),
    "week": lambda start, count: start + timedelta(weeks=count),
    "month": add_months,
}


def instants_of(lens: Lens) -> list[str]:
    """Return the stamps at which a query is to be answered, the earliest first."""
    now = times.now()
    end = _read(lens.as_of if lens.until is None else lens.until, now)
    if lens.every is None:
        return [times.stamp(end)]
    step = _STEPS.get(lens.every.strip().lower())
    if step is None:
        raise UsageError(f"--every takes day, week or month, not {lens.every or 'nothing'}.")
    start = _read(lens.since, now)
    if start > end:
        raise UsageError(f"--since ({times.stamp(start)}) is after the end ({times.stamp(end)}).")
    instants = [times.stamp(start)]
    try:
        while (instant := step(start, len(instants))) <= end:
            if len(instants) == MAX_STEPS:
                raise UsageError(
                    f"--every may take {MAX_STEPS:,} steps. Start later, or take longer steps."
                )
            instants.append(times.stamp(instant))
    except (OverflowError, ValueError):
        pass  # The next step would be after the year 9999, and so after the end.
    return instants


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


def _read(time: str | date | None, now: datetime) -> datetime:
    if time is None:
        return now
    return times.read_instant(time.isoformat() if isinstance(time, date) else str(time), now)
