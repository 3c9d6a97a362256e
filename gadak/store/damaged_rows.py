"""Reading every row and value that SQLite can still reach in a damaged table."""

import sqlite3
from collections.abc import Generator, Iterator, Sequence
from typing import Any

from gadak.store.database import column
from gadak.store.formats import quoted

UNREADABLE = object()  # stands in a row for a value on a damaged page
_PROBES = 1000  # how many keys are tried, at most, in a stretch that no scan has reached


class DamagedTable:
    """A table of the damaged file."""

    def __init__(
        self, db: sqlite3.Connection, name: str, columns: Sequence[str], key: Sequence[str]
    ) -> None:
        """`key` lists the columns by which the table's pages are ordered."""
        self._db, self._name, self._columns, self._key = db, name, columns, key

    def rows(self, item_ids: Sequence[str]) -> Iterator[Sequence[Any]]:
        """Yield the rows that can be reached, some of them more than once."""
        # A damaged page stops a scan, so the rows beyond it are reached from the other end.
        low = yield from self._scan("ASC")
        high = yield from self._scan("DESC")
        # The rows between two damaged pages are reached by starting at a key that lies among them.
        starts: Sequence[Any] = []
        if self._key[0] == "item_id":
            ids = [each for each in sorted(item_ids) if not isinstance(high, str) or each < high]
            ids = [each for each in ids if not isinstance(low, str) or each > low]
            starts = ids[:: len(ids) // _PROBES + 1]
        elif isinstance(high, int):
            first = low if isinstance(low, int) else min(0, high)
            starts = range(first, high, abs(high - first) // _PROBES + 1)
        for start in starts:
            if type(low) is not type(start) or start > low:
                yield from self._scan("DESC", start)
                low = (yield from self._scan("ASC", start)) or low

    def _scan(self, direction: str, start: object = None) -> Generator[Sequence[Any], None, Any]:
        """Yield rows until the table ends or one of its own pages is damaged.

        Return the first column of the last row's key.
        """
        place, last_key = self._columns.index(self._key[0]), None
        beyond = ">=" if direction == "ASC" else "<="
        where = "" if start is None else f"WHERE {_qualified(self._key[0])} {beyond} :key"
        order = ", ".join(f"{_qualified(name)} {direction}" for name in self._key)
        source = f"FROM {quoted(self._name)} old NOT INDEXED {where} ORDER BY {order}"
        columns = list(map(_qualified, self._columns))
        done = 0
        while True:
            try:
                query = f"SELECT {', '.join(columns)} {source} LIMIT -1 OFFSET {done}"
                for row in self._db.execute(query, {"key": start}):
                    done, last_key = done + 1, row[place]
                    yield row
                return last_key
            except sqlite3.DatabaseError:
                # The next row is read a value at a time. It may even be whole, since a cursor
                # reads one row ahead and loses the last good row along with the first bad one.
                next_row = f"{source} LIMIT 1 OFFSET {done}"
                if self._value(f"SELECT 1 {next_row}", start) is UNREADABLE:
                    return last_key
                row = [self._value(f"SELECT {name} {next_row}", start) for name in columns]
                done, last_key = done + 1, row[place]
                yield row

    def _value(self, query: str, start: object) -> Any:
        try:
            found = self._db.execute(query, {"key": start}).fetchone()
        except sqlite3.DatabaseError:
            return UNREADABLE
        return found[0] if found else UNREADABLE


def stored_columns(db: sqlite3.Connection, table: str) -> tuple[list[str], list[str]]:
    """Return the columns to copy, with the rowid first, and those that order the table's pages."""
    names = column(db, "SELECT name FROM pragma_table_info(?)", table)
    if column(db, "SELECT wr FROM pragma_table_list(?)", table)[0]:
        return names, column(
            db, "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table
        )
    taken = {name.lower() for name in names}
    rowid = [name for name in ("rowid", "_rowid_", "oid") if name not in taken][:1]
    return rowid + names, rowid or names


def _qualified(name: str) -> str:
    # Without the table, SQLite would read the name of a missing column as a string.
    return f"old.{quoted(name)}"
