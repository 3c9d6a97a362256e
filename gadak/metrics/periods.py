"""The time that a question covers, and the periods into which `--every` cuts it."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.wording import did_you_mean
from gadak.jql.context import Context
from gadak.metrics.selection import Selection
from gadak.query.freshness import synced_up_to
from gadak.query.matches import jql_context
from gadak.query.reader import Reader

UNITS = (*times.CALENDAR_UNITS, "sprint")
MAX_PERIODS = 10_000
EARLIEST_YEAR = 1970
DEFAULT_LENGTH = timedelta(weeks=26)
DORMANT_AFTER = timedelta(days=90)

_TICK = timedelta(milliseconds=1)  # the mirror's times are no finer than this
_DAY = timedelta(days=1)


class Period(NamedTuple):
    """A stretch of time. Its ends are in the calendar's zone, so adding days gives midnights."""

    since: datetime
    until: datetime  # the first instant that does not count
    name: str = ""  # a calendar period's first day, or a sprint's name
    sprint_id: str | None = None
    is_cut_short: bool = False
    is_dormant: bool = False  # nothing has moved for long, so this default ends early

    @property
    def last_day(self) -> date:
        """The last day of which the period has more than the first instant."""
        return max(self.since, self.until - 2 * _TICK).date()

    def __str__(self) -> str:
        """Name the first and the last day, with the time of an end that is not midnight."""
        end = minute(self.until)
        return f"{minute(self.since)} to {end if ':' in end else self.last_day}"


def minute(moment: datetime) -> str:
    """Write a day, with the time unless that is midnight."""
    return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def known_until(db: Reader) -> datetime:
    """Return the first instant after the last sync, or after `--as-of` if that is earlier."""
    stamps = [synced_up_to(db) or times.stamp(times.now()), db.instant]
    last = min(stamp for stamp in stamps if stamp)
    moment = times.parse(last).astimezone(db.zone())
    # An end at midnight would otherwise begin a further day, week or month with nothing in it.
    if moment == times.midnight(moment) and not _has_event_at(db, last):
        return moment
    return (moment.astimezone(UTC) + _TICK).astimezone(moment.tzinfo)


def _has_event_at(db: Reader, stamp: str) -> bool:
    query = """SELECT 1 FROM main.derived_history WHERE valid_from = ?1
        UNION ALL SELECT 1 FROM main.worklogs WHERE started_at = ?1
        UNION ALL SELECT 1 FROM main.sprints WHERE coalesce(completed_at, end_at) = ?1"""
    return db.execute(query, [stamp]).fetchone() is not None


def choose_period(
    db: Reader,
    selection: Selection,
    since: str | None,
    until: str | None,
    *,
    only_its_end: bool = False,
    known: datetime | None = None,
) -> Period:
    """Read `--since` and `--until` as they were typed, and fill in those that were not given.

    A caller that needs `only_its_end` is spared the search for a fitting start. One that has
    asked `known_until`, which can take a scan, passes that as `known`.
    """
    zone, known = db.zone(), known or known_until(db)
    now = times.parse(db.instant) if db.instant else times.now()
    start, end = (
        None if typed is None else times.read_instant(typed, now, zone) for typed in (since, until)
    )
    if any(given and given.year < EARLIEST_YEAR - 1 for given in (start, end)):
        raise UsageError(f"A period cannot reach back before {EARLIEST_YEAR}.")
    last = end.astimezone(zone) if end and end < known else known
    if start is None and only_its_end:
        return Period(_default_start(last), last)
    if start is None:
        return _default_period(db, selection, last, may_end_early=end is None)
    if start >= last:
        limit = "--until" if last == end else "--as-of" if db.instant else "the last sync"
        advice = "" if last == end or db.instant else " To count back from there, give --as-of."
        raise UsageError(f"--since must be before {limit} ({minute(last)}).{advice}")
    return Period(start.astimezone(zone), last)


def _default_period(
    db: Reader, selection: Selection, end: datetime, *, may_end_early: bool
) -> Period:
    """Return the last 26 weeks, or the time when the issues last moved if that is long ago."""
    zone = db.zone()
    columns = """min(i.created_at),
        max(coalesce(i.status_changed_at,
            (SELECT finished_at FROM issue_flow WHERE item_id = i.item_id), i.created_at)),
        max(i.status_category = 'inprogress')"""
    [(first_created, last_moved, has_wip)] = selection.query(db, columns)
    if first_created is None:
        return Period(_default_start(end), end)
    created = max(times.parse(first_created), datetime(EARLIEST_YEAR, 1, 2, tzinfo=UTC))
    first_day, quiet_since = times.midnight(created.astimezone(zone)), end - DORMANT_AFTER
    if not may_end_early or times.parse(last_moved) >= quiet_since:
        start = _default_start(end)
        return Period(first_day if start < created < end else start, end)
    if has_wip and _site_moved_since(db, quiet_since):
        # Work was abandoned while the site went on. An early end would hide how stale it is.
        return Period(first_day, end)
    last = max([last_moved, *(sprint.closed_at for sprint in _closed_sprints(db, selection))])
    end = min(end, times.midnight(times.parse(last).astimezone(zone)) + _DAY)
    start = max(first_day, _default_start(end))
    # A few old issues must not stretch the period over years in which little happened.
    [(share,)] = selection.query(db, "avg(i.created_at >= :start)", start=times.stamp(start))
    return Period(start if share >= 0.5 else first_day, end, is_dormant=True)


def _default_start(end: datetime) -> datetime:
    """Go back by whole days, so that only the last day can be short."""
    return times.midnight(end - 2 * _TICK - DEFAULT_LENGTH + _DAY)


def _site_moved_since(db: Reader, instant: datetime) -> bool:
    query = "SELECT 1 FROM issues WHERE coalesce(status_changed_at, created_at) >= ? LIMIT 1"
    return db.execute(query, [times.stamp(instant)]).fetchone() is not None


def read_unit(typed: str) -> str:
    """Read the value of `--every`."""
    unit = typed.strip().lower().removesuffix("s")
    if unit not in UNITS:
        advice = did_you_mean(unit, UNITS)
        raise UsageError(f"--every takes {', '.join(UNITS)}, not {typed!r}. {advice}".strip())
    return unit


def calendar_periods(whole: Period, unit: str) -> list[Period]:
    """Cut a period at the start of each day, week, month, quarter or year."""
    periods: list[Period] = []
    start = times.start_of(unit, whole.since)
    while start < whole.until:
        if len(periods) == MAX_PERIODS:
            raise UsageError(
                f"--every may give {MAX_PERIODS:,} periods. Start later, or take longer ones."
            )
        end = times.add_units(start, unit, 1)
        since, until = max(start, whole.since), min(end, whole.until)
        is_cut_short = (since, until) != (start, end)
        periods.append(Period(since, until, str(start.date()), is_cut_short=is_cut_short))
        start = end
    return periods


def period_before(period: Period) -> Period:
    """Return the period of the same length just before, or as many whole months."""
    since, until = period.since, period.until
    if all(end == times.start_of("month", end) for end in (since, until)):
        months = (until.year - since.year) * 12 + until.month - since.month
        return Period(times.add_months(since, -months), since)
    return Period(since - (until - since), since)


class _ClosedSprint(NamedTuple):
    id: str
    name: str
    board_id: str | None
    start_at: str
    closed_at: str

    def period(self, zone: tzinfo) -> Period:
        since, until = (times.parse(at).astimezone(zone) for at in (self.start_at, self.closed_at))
        return Period(min(since, until - _TICK), until, self.name, self.id)


def has_issues(selection: Selection, context: Context) -> str:
    """Return the condition that the sprint `s` ran with any of the selected issues."""
    return f"""EXISTS (SELECT 1 FROM sprint_issues part CROSS JOIN issues_full i USING (item_id)
        WHERE part.sprint_id = s.id AND (part.committed OR part.added_later)
            AND {selection.condition(context)})"""


def _closed_sprints(db: Reader, selection: Selection) -> list[_ClosedSprint]:
    """Return the sprints that ran with any of the issues, in the order in which they closed."""
    context = jql_context(db)
    query = f"""SELECT id, coalesce(name, id), board_id, start_at,
            coalesce(completed_at, end_at) AS closed_at
        FROM sprints s WHERE state = 'closed' AND start_at IS NOT NULL AND closed_at IS NOT NULL
            AND {has_issues(selection, context)}
        ORDER BY closed_at, id"""
    return [_ClosedSprint(*row) for row in db.execute(context.statement(query), context.params)]


def sprint_periods(
    db: Reader, selection: Selection, whole: Period
) -> tuple[list[Period], Sequence[Period | None]]:
    """Return the sprints that closed in a period, and for each the one before it on its board."""
    periods, earlier = [], []
    latest: dict[str | None, Period] = {}
    for sprint in _closed_sprints(db, selection):
        period = sprint.period(db.zone())
        if whole.since <= period.until < whole.until:
            periods.append(period)
            earlier.append(latest.get(sprint.board_id))
        latest[sprint.board_id] = period
    return periods, earlier
