"""Choosing the period that a report covers, and the steps into which its charts cut it."""

from datetime import date, datetime, timedelta
from math import ceil
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.times import midnight
from gadak.metrics.selection import Selection
from gadak.query.freshness import synced_up_to
from gadak.query.reader import Reader
from gadak.query.status import scope_text

MAX_FLOW_STEPS = 200
MAX_BARS = 60
MAX_DAILY_BARS = 31


class ReportPeriod(NamedTuple):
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


class Extent(NamedTuple):
    """How far the history of the selected issues reaches."""

    in_progress: int
    without_history: int  # how many are done, though their history does not say when
    with_moves: int  # how many have a logged change of status
    first_created_at: datetime
    last_moved_at: datetime  # the last time that one was created, changed status or was finished


def read_extent(db: Reader, selection: Selection) -> Extent | None:
    """None if the selection has no issues."""
    query = f"""
        SELECT count(*) FILTER (WHERE status_category = 'inprogress'),
            count(*) FILTER (WHERE item_id IN
                (SELECT item_id FROM main.issue_caveats WHERE code = 'no_history')),
            count(i.status_changed_at),
            min(created_at),
            max(max(coalesce(i.status_changed_at, created_at), coalesce(f.finished_at, '')))
        FROM issues i CROSS JOIN issue_flow f USING (item_id) WHERE {selection.written_out(db)}"""
    in_progress, without_history, with_moves, first, last = db.execute(query).fetchone()
    if not first:
        return None
    return Extent(in_progress, without_history, with_moves, times.parse(first), times.parse(last))


def last_sprint_close(db: Reader, selection: Selection) -> datetime | None:
    """When the last of the sprints that ran with any of the issues was closed."""
    query = f"""
        SELECT max(coalesce(completed_at, end_at)) FROM sprints WHERE state = 'closed' AND id IN (
            SELECT s.sprint_id FROM sprint_issues s CROSS JOIN issues i USING (item_id)
            WHERE (committed OR added_later) AND {selection.written_out(db)})"""
    [(closed_at,)] = db.execute(query)
    return times.parse(closed_at) if closed_at else None


def site_moved_since(db: Reader, instant: datetime) -> bool:
    """Whether any issue at all was created or changed status from then on."""
    query = "SELECT 1 FROM main.issues WHERE coalesce(status_changed_at, created_at) >= ? LIMIT 1"
    return db.execute(query, [times.stamp(instant)]).fetchone() is not None


class Origin(NamedTuple):
    """Where the mirror's issues come from, and what is in doubt about them."""

    site: str | None
    scope: str  # in words
    synced_at: datetime | None  # None if no sync has finished
    caveat_codes: set[str]


def read_origin(db: Reader) -> Origin:
    [(site,)] = db.execute("SELECT (SELECT site FROM main.sync_state WHERE source_id = 'jira')")
    synced_at = synced_up_to(db)
    codes = {code for (code,) in db.execute("SELECT code FROM main.caveats")}
    return Origin(site, scope_text(db), times.parse(synced_at) if synced_at else None, codes)


DEFAULT_LENGTH = timedelta(weeks=26)
DORMANT_AFTER = timedelta(days=90)
EARLIEST_YEAR = 1970


def choose_period(
    db: Reader,
    selection: Selection,
    extent: Extent | None,
    *,
    since: datetime | None,
    until: datetime | None,
    known_until: datetime,
) -> ReportPeriod:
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
    return ReportPeriod(since.astimezone(zone), end)


def _whole_history(
    db: Reader, selection: Selection, extent: Extent, known_until: datetime
) -> ReportPeriod:
    """The period for issues that have not moved for so long that the default would be empty."""
    zone = known_until.tzinfo
    created = extent.first_created_at
    start = midnight(created.replace(year=max(created.year, EARLIEST_YEAR)).astimezone(zone))
    if extent.in_progress and site_moved_since(db, known_until - DORMANT_AFTER):
        # Work was abandoned while the site went on. An early end would hide how stale it is.
        return ReportPeriod(start, known_until)
    last = max(extent.last_moved_at, last_sprint_close(db, selection) or extent.last_moved_at)
    end = midnight(min(last, known_until).astimezone(zone)) + timedelta(days=1)
    return ReportPeriod(start, min(end, known_until), dormant=True)
