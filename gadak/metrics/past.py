"""Reading an issue as it was at each period's end, which is how levels group and filter.

Stored fields have their history as intervals, so one pass serves every period. JQL and groups have
none. They are evaluated under `--as-of` at each period's end, and the results become intervals too.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from gadak.jql.context import Context, json_array
from gadak.metrics.registry import NEVER
from gadak.query.lens import Lens
from gadak.query.matches import jql_context
from gadak.query.reader import Reader

# The table that `sampled_table` defines. It has rows only for the issues that were selected.
SAMPLED = "sampled"


class HistoryTable(NamedTuple):
    """Where the past values of a dimension are stored. `{h}` stands for a row of `table`."""

    table: str  # it has `item_id`, `valid_from` and `valid_to`; an issue with no row never changed
    value: str
    only: str = "true"  # which of its rows are this dimension's


class PastValues:
    """Splits the life of the issue `i` wherever one of the values that were asked for changes."""

    def __init__(self, first: str, last: str) -> None:
        """Only the time from `first` to `last` matters. Both are SQL."""
        self._first, self._last = first, last
        self._rows: dict[tuple[str, str, str], str] = {}
        self._starts: list[str] = []
        self.joins: list[str] = []

    def value(self, timeline: HistoryTable, today: str, issue: str = "i") -> str:
        """Return the SQL of a past value of `i`, or of an issue that `related` has joined."""
        row = self.row(timeline.table, timeline.only, "LEFT JOIN", issue)
        return f"iif({row}.item_id IS NULL, {today}, {timeline.value.replace('{h}', row)})"

    def related(self, name: str, key: str) -> None:
        """Join the issue that has this key, under a name."""
        join = f"LEFT JOIN issues {name} ON {name}.key = {key}"
        if join not in self.joins:
            self.joins.append(join)

    def row(self, table: str, only: str = "true", join: str = "JOIN", issue: str = "i") -> str:
        """Join the table's intervals that overlap those so far, and return their row's name."""
        if (table, only, issue) not in self._rows:
            row = f"h{len(self._rows) + 1}"
            start = f"{row}.valid_from"
            if issue != "i":  # It may be younger than `i`, whose earlier time must not be lost.
                start = f"iif({start} > {issue}.created_at, {start}, '')"
            self.joins.append(
                f"{join} {table} {row} ON {row}.item_id = {issue}.item_id"
                f" AND {only.replace('{h}', row)}"
                f"\n        AND {start} <= {self.until(self._last)}"
                f" AND coalesce({row}.valid_to, {NEVER}) > {self.since(self._first)}"
            )
            self._rows[table, only, issue] = row
            self._starts.append(f"coalesce({start}, '')")
        return self._rows[table, only, issue]

    def since(self, start: str) -> str:
        """Return when all the joined intervals and a span with this start have begun."""
        return f"max({', '.join([start, 'i.created_at', *self._starts])})"

    def until(self, end: str) -> str:
        """Return when the first of the joined intervals, or a span with this end, is over."""
        ends = [f"coalesce({row}.valid_to, {NEVER})" for row in self._rows.values()]
        return f"min({', '.join([end, *ends])})" if ends else end


def sampled_table(
    db: Reader,
    context: Context,
    instants: Sequence[str],
    describe: Callable[[Context], tuple[str, Sequence[str]]],
) -> str:
    """Evaluate a condition and some values at each instant, and return them as a WITH entry.

    `describe` writes their SQL anew each time, since JQL's relative dates count from the instant.
    Column `v0` has the first value, and so on. Only unfinished issues are looked at.
    """
    intervals: list[list[Any]] = []
    current: dict[tuple[Any, ...], list[Any]] = {}
    values: Sequence[str] = ()
    with rewound(db, instants[0]) as limit:
        for instant in instants:
            db.move_to(min(instant, limit))
            then = jql_context(db)
            condition, values = describe(then)
            query = then.statement(
                f"SELECT {', '.join(['i.item_id', *values])} FROM issues_full i"
                f" WHERE i.status_category != 'done' AND {condition}"
            )
            db.show_caveats(query)
            try:
                found = db.execute(query, then.params).fetchall()
            except sqlite3.Error as error:  # only this lens can tell why
                raise db.failure(error) from error
            for row in current.keys() - found:
                current.pop(row)[1] = instant
            for row in found:
                if row not in current:
                    current[row] = [instant, None, *row]
                    intervals.append(current[row])
    names = ["valid_from", "valid_to", "item_id", *(f"v{n}" for n in range(len(values)))]
    columns = ", ".join(f"value ->> {place}" for place in range(len(names)))
    return f"""{SAMPLED} ({", ".join(names)}) AS MATERIALIZED (
    SELECT {columns} FROM json_each({context.bind(json_array(intervals))})
)"""


@contextmanager
def rewound(db: Reader, instant: str) -> Iterator[str]:
    """Let the reader show the past for a while. Yield the latest instant that it may show."""
    limit = db.instant or "9999"
    before = Lens(as_of=db.instant) if db.instant else db.lens
    db.look_through(Lens(as_of=min(instant, limit)))
    try:
        yield limit
    finally:
        db.look_through(before)
