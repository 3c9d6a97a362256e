"""When each issue came into a selection, and when it left.

The selection's own condition decides, under `--as-of`. It runs over all issues at the start and
at the end. In between it runs at each event that it can see, for just the issues that the event
can affect. So a stay of any length is found, and the work grows with the number of events.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.diff.events import IssueEvent, events_read_by, sprint_events
from gadak.diff.relatives import Relatives
from gadak.jql.context import ANCESTORS, json_array
from gadak.jql.selection import with_values
from gadak.metrics.past import rewound
from gadak.metrics.selection import Selection
from gadak.query.connection import column_names
from gadak.query.lens.tables import view_query
from gadak.query.matches import jql_context
from gadak.query.reader import Reader

_TICK = timedelta(milliseconds=1)  # the mirror's times are no finer than this
_SECOND, _DAY = timedelta(seconds=1), timedelta(days=1)

# JQL reads these whole, and not just for the issue at hand. When a few issues are judged, each
# table is hidden behind its rows for those issues, and each view is built anew on top.
_TABLES = ("issues", "issues_full", "links", "attachments", "sprint_issues", "archived_items")
_VIEWS = ("ancestors", "activity")
_COPY = "_diff_issues"
_IS_IN = "item_id IN (SELECT value FROM json_each({}))"


class Move(NamedTuple):
    """An issue's coming or leaving."""

    at: str
    cause: IssueEvent | None  # perhaps another issue's; None if only time passed


class Membership(NamedTuple):
    at_start: set[str]  # each issue by its `item_id`
    at_end: set[str]
    moves: dict[str, list[Move]]  # of each issue that came or left at all, the earliest first


def follow(db: Reader, selection: Selection, start: str, end: str) -> Membership:
    """Follow a selection from one instant to another. The reader must be rewound."""
    return _Sweep(db, selection, start, end).run()


def all_moves(db: Reader, selection: Selection) -> dict[str, list[str]] | None:
    """Return when each issue came and left, from before the first issue up to now.

    Return None for a selection without a past, and for one with relative dates, which would take
    a pass over all issues for each day of the site's life.
    """
    [(first,)] = db.execute("SELECT min(created_at) FROM main.issue_rows")
    now, context = times.stamp(times.now()), jql_context(db)
    selection.condition(context)
    if context.reads_clock or not first:
        return None
    start = just_before(first)
    try:
        with rewound(db, start):
            moves = follow(db, selection, start, now).moves
    except (GadakError, sqlite3.OperationalError):
        return None
    return {issue: [move.at for move in its_moves] for issue, its_moves in moves.items()}


def just_before(instant: str) -> str:
    return times.stamp(times.parse(instant) - _TICK)


class _Condition:
    """A selection's condition, which can be tested at any instant."""

    def __init__(self, db: Reader, selection: Selection, start: str) -> None:
        self._db, self._selection = db, selection
        db.move_to(start)
        self.context = jql_context(db)
        self._sql = selection.condition(self.context)
        steps = [ANCESTORS, *self.context.steps] if selection.under else self.context.steps
        self.relatives = Relatives(db, steps)
        self._narrowing = cache(self._narrowing_for)
        self._rewound = ""  # the query for the rows of the copy
        self._compiled_for = start

    def _move_to(self, instant: str) -> None:
        self._db.move_to(instant)
        if not self._holds_at(instant):
            self.context, self._compiled_for = self.context.at(times.parse(instant)), instant
            self._sql = self._selection.condition(self.context)

    def _holds_at(self, instant: str) -> bool:
        """Tell whether the SQL is right for an instant too. Compiling costs more than testing."""
        context, compiled_for = self.context, self._compiled_for
        if context.reads_time_of_day or context.reads_sprint_states:
            return instant == compiled_for
        if context.reads_clock:
            return context.day_of(times.parse(instant)) == context.today
        return True

    def text(self, instant: str) -> str:
        """Return all the SQL that is run at an instant, with its values written in."""
        self._move_to(instant)
        sql = self.context.statement(self._sql)
        views = [view_query(self._db, name) for name in _VIEWS if name in sql]
        return " ".join([with_values(sql, self.context.params), *views])

    def matches(self, instant: str, among: Collection[str] | None = None) -> set[str]:
        """Return the issues that match at an instant: of all, or only of some."""
        if among is not None and not among:
            return set()
        self._move_to(instant)
        params = self.context.params
        select = "SELECT i.item_id FROM temp.issues_full i WHERE"
        if among is None:
            query = self.context.statement(f"{select} {self._sql}")
        else:
            query = f"{select} {_IS_IN.format(':judged')} AND {self._sql}"
            subqueries = self.context.subqueries
            narrowed = self._narrowing(" ".join([self._sql, *subqueries]))
            query = f"WITH {', '.join([*narrowed, *subqueries])} {query}"
            read = self.relatives.read_for(among)
            params = params | {"judged": json_array(among), "read": json_array(read)}
        return {item_id for (item_id,) in self._db.execute(query, params)}

    def copy_issues(self, instant: str, sql: str) -> None:
        """Copy the columns that this SQL reads. Rewinding them costs far more than testing them."""
        self._move_to(instant)
        words = {"item_id", *re.findall(r"\w+", sql)}
        names = column_names(self._db.execute("SELECT * FROM temp.issues_full LIMIT 0"))
        columns = ", ".join(name for name in names if name in words)
        self._rewound = f"SELECT {columns} FROM temp.issues_full"
        self._db.execute(f"DROP TABLE IF EXISTS temp.{_COPY}")
        self._db.execute(f"CREATE TEMP TABLE {_COPY} AS {self._rewound}")

    def matches_in_copy(self, instant: str, changed: Collection[str]) -> set[str]:
        """Return all the matches, given the issues that changed since the copy was last read."""
        self._move_to(instant)
        is_changed, params = _IS_IN.format("?"), [json_array(changed)]
        self._db.execute(f"DELETE FROM {_COPY} WHERE {is_changed}", params)
        self._db.execute(f"INSERT INTO {_COPY} {self._rewound} WHERE {is_changed}", params)
        query = self.context.statement(f"SELECT i.item_id FROM {_COPY} i WHERE {self._sql}")
        return {item_id for (item_id,) in self._db.execute(query, self.context.params)}

    def _narrowing_for(self, sql: str) -> list[str]:
        """Return the WITH entries that keep this SQL to the issues in the parameter `read`."""
        words = {"issues", *re.findall(r"\w+", sql)}
        queries = {
            name: f"SELECT * FROM temp.{name} WHERE {_IS_IN.format(':read')}"
            for name in _TABLES
            if name in words
        }
        queries |= {name: view_query(self._db, name) for name in _VIEWS if name in words}
        return [f"{name} AS NOT MATERIALIZED ({query}\n)" for name, query in queries.items()]


class _Sweep:
    """One pass through the period, which keeps the set of members up to date."""

    def __init__(self, db: Reader, selection: Selection, start: str, end: str) -> None:
        self._db, self._start, self._end = db, start, end
        self._condition = _Condition(db, selection, start)
        self._members = self._condition.matches(start)
        self._moves: dict[str, list[Move]] = {}
        self._all_judged_at = start
        self._judged_at: dict[str, str] = {}

    def run(self) -> Membership:
        condition, at_start = self._condition, set(self._members)
        full_scans = {*self._new_days(), self._end}
        events: dict[str, list[IssueEvent]] = defaultdict(list)
        sql, all_events = self._sql_and_events(full_scans)
        for event in all_events:
            events[event.at].append(event)
        if len(full_scans) > 1:
            condition.copy_issues(self._start, sql)
        for instant in sorted({*events, *full_scans}):
            happened = events.get(instant, [])
            affected = condition.relatives.affected_by(event.item_id for event in happened)
            if instant in full_scans:
                moved = self._all_matches(instant, affected) ^ self._members
                unsure = affected | moved
                matching = (self._members ^ moved) & unsure
            else:
                unsure, matching = affected, condition.matches(instant, affected)
            if condition.context.reads_time_of_day:
                self._catch_up(unsure, just_before(instant))
            self._record(matching ^ (self._members & unsure), instant, happened)
            if instant in full_scans:
                self._all_judged_at, self._judged_at = instant, {}
            else:
                self._judged_at |= dict.fromkeys(unsure, instant)
        return Membership(at_start, self._members, self._moves)

    def _all_matches(self, instant: str, affected: set[str]) -> set[str]:
        if instant == self._end:
            return self._condition.matches(instant)
        return self._condition.matches_in_copy(instant, {*affected, *self._judged_at})

    def _new_days(self) -> list[str]:
        """Return the midnights by which a condition that reads the clock has a new meaning."""
        condition = self._condition
        if not condition.context.reads_clock:
            return []
        days, last = [], condition.text(self._start)
        day = times.midnight(times.parse(self._start).astimezone(condition.context.zone))
        while (instant := times.stamp(day := day + _DAY)) < self._end:
            if (text := condition.text(instant)) != last:
                days.append(instant)
                last = text
        return days

    def _sql_and_events(self, full_scans: Iterable[str]) -> tuple[str, list[IssueEvent]]:
        """Return all the SQL that is run in the period, and the events that it can see."""
        db, period = self._db, (self._start, self._end)
        events = sprint_events(db, *period) if self._condition.context.reads_sprint_states else []
        # While no sprint is open, say, the SQL of a condition may shrink to a plain false.
        instants = sorted({self._start, *full_scans, *(event.at for event in events)})
        sql = " ".join(dict.fromkeys(map(self._condition.text, instants)))
        db.show_caveats(sql)
        return sql, [*events, *events_read_by(db, sql, *period)]

    def _record(self, moved: set[str], instant: str, happened: Sequence[IssueEvent] = ()) -> None:
        """Note that these issues came or left, each for its own event or else for a relative's."""
        self._members ^= moved
        first = {event.item_id: event for event in reversed(happened)} if moved else {}
        for issue in moved:
            cause = first.get(issue)
            if not (cause and cause.field):
                others = sorted(first.keys() & self._condition.relatives.read_for([issue]))
                cause = next((first[other] for other in others if first[other].field), cause)
            self._moves.setdefault(issue, []).append(Move(instant, cause))

    def _catch_up(self, issues: set[str], instant: str) -> None:
        """Record those moves up to an instant that only the passing of time brought about."""
        moved = self._condition.matches(instant, issues) ^ (self._members & issues)
        by_last_look = defaultdict(set)
        for issue in moved:
            by_last_look[self._judged_at.get(issue, self._all_judged_at)].add(issue)
        for last_look, group in by_last_look.items():
            self._bisect(group, last_look, instant)

    def _bisect(self, issues: set[str], before: str, after: str) -> None:
        """Find when issues moved between two instants. JQL's clock goes by whole seconds."""
        low, high = (times.parse(each).replace(microsecond=0) for each in (before, after))
        if not issues or high - low <= _SECOND:
            self._record(issues, times.stamp(high) if high > low else after)
            return
        middle = times.stamp((low + (high - low) / 2).replace(microsecond=0))
        early = self._condition.matches(middle, issues) ^ (self._members & issues)
        self._bisect(early, before, middle)
        self._bisect(issues - early, middle, after)
