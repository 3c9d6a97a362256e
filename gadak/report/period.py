"""Choosing the period that a report covers."""

import sqlite3
from datetime import datetime, timedelta

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.query.charts.extent import Extent, last_sprint_close, site_moved_since
from gadak.query.charts.period import Period, midnight
from gadak.query.selection import Selection

DEFAULT_LENGTH = timedelta(weeks=26)
DORMANT_AFTER = timedelta(days=90)
EARLIEST_YEAR = 1970


def choose_period(
    db: sqlite3.Connection,
    selection: Selection,
    extent: Extent | None,
    *,
    since: datetime | None,
    until: datetime | None,
    known_until: datetime,
) -> Period:
    """Fill in the ends that were not given.

    `known_until` is as far as the mirror reaches. The period is in its zone.
    """
    zone = known_until.tzinfo
    if not since and not until and extent and extent.last_moved_at < known_until - DORMANT_AFTER:
        return _whole_history(db, selection, extent, known_until)
    if any(given and given.year < EARLIEST_YEAR for given in (since, until)):
        raise UsageError(f"A report cannot reach back before {EARLIEST_YEAR}.")
    end = min(until or known_until, known_until).astimezone(zone)
    if since and since >= end:
        limit = "--until" if end == until else "the last sync"
        raise UsageError(f"--since must be before {limit} ({times.stamp(end)}).")
    if not since:
        # Whole days, so that no bar but the last is short.
        since = midnight(end - DEFAULT_LENGTH + timedelta(days=1, microseconds=-1))
        if extent and since < extent.first_created_at < end:
            since = midnight(extent.first_created_at.astimezone(zone))
    return Period(since.astimezone(zone), end)


def _whole_history(
    db: sqlite3.Connection, selection: Selection, extent: Extent, known_until: datetime
) -> Period:
    """The period for issues that have not moved for so long that the default would be empty."""
    zone = known_until.tzinfo
    created = extent.first_created_at
    start = midnight(created.replace(year=max(created.year, EARLIEST_YEAR)).astimezone(zone))
    if extent.in_progress and site_moved_since(db, known_until - DORMANT_AFTER):
        # Work was abandoned while the site went on. An early end would hide how stale it is.
        return Period(start, known_until)
    last = max(extent.last_moved_at, last_sprint_close(db, selection) or extent.last_moved_at)
    end = midnight(min(last, known_until).astimezone(zone)) + timedelta(days=1)
    return Period(start, min(end, known_until), dormant=True)
