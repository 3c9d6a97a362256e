"""Choosing the period that a report covers."""

import sqlite3
from datetime import datetime, timedelta

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.query.charts import Period
from gadak.query.charts.extent import read_extent, site_moved_since
from gadak.query.selection import Selection

DEFAULT_LENGTH = timedelta(weeks=26)
DORMANT_AFTER = timedelta(days=90)


def choose_period(
    db: sqlite3.Connection,
    selection: Selection,
    *,
    since: datetime | None,
    until: datetime | None,
    known_until: datetime,
) -> Period:
    """Fill in the ends that were not given. `known_until` is as far as the mirror reaches."""
    extent = read_extent(db, selection)
    recently = known_until - DORMANT_AFTER
    if not since and not until and extent and extent.last_moved_at < recently:
        # The default period would be empty, so show the whole history.
        start = _midnight(extent.first_created_at)
        if extent.in_progress and site_moved_since(db, recently):
            # Work was abandoned while the site went on. An early end would hide how stale it is.
            return Period(start, known_until)
        return Period(start, _midnight(extent.last_moved_at) + timedelta(days=1), dormant=True)

    end = min(until or known_until, known_until)
    if since and since >= end:
        limit = "--until" if end == until else "the last sync"
        raise UsageError(f"--since must be before {limit} ({times.stamp(end)}).")
    if not since:
        earliest_date = datetime.min.replace(tzinfo=end.tzinfo)
        since = end - min(DEFAULT_LENGTH, end - earliest_date)
        if extent and since < extent.first_created_at < end:
            since = _midnight(extent.first_created_at)
    # The queries cut the period into steps of whole seconds.
    return Period(since.replace(microsecond=0), end)


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)
