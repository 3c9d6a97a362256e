"""The SQL helpers that the store shares, and a temporary database for sorting lines."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import orjson

from gadak.base.errors import GadakError

# For `column IN {MEMBERS}`, with `array(values)` as its parameter: any number of values, one plan.
MEMBERS = "(SELECT value FROM json_each(?))"
_ROWS_AT_ONCE = 50
_Rows = Iterable[Sequence[Any]]
Values = Sequence[Any]  # the values of some rows, one row after another

# Without this, Python searches at length for a way to adapt each NULL that it binds.
sqlite3.register_adapter(type(None), dict[None, None]().get)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def array(values: Iterable[object]) -> str:
    return orjson.dumps(list(values)).decode()


def column(db: sqlite3.Connection, query: str, *params: Any) -> list[Any]:
    return [row[0] for row in db.execute(query, params)]


def insert(db: sqlite3.Connection, table: str, columns: Sequence[str], rows: _Rows) -> None:
    """Insert rows that are not there yet."""
    # FAIL leaves undoing to the transaction, which spares SQLite a journal for each statement.
    _write_values(db, f"INSERT OR FAIL INTO {table}", columns, _flattened(rows))


def values_of(item_id: str, rows: _Rows) -> Values:
    """Return an item's rows as one list of values, with `item_id` before each row."""
    values: list[Any] = []
    for row in rows:
        values.append(item_id)
        values += row
    return values


def insert_values(
    db: sqlite3.Connection, table: str, columns: Sequence[str], items: Iterable[Values]
) -> None:
    """Insert each item's `values_of`. `columns` are those after `item_id`."""
    _write_values(db, f"INSERT OR FAIL INTO {table}", ("item_id", *columns), _flattened(items))


def differing_items(
    db: sqlite3.Connection, table: str, columns: Sequence[str], items: Mapping[str, Values]
) -> list[str]:
    """Return the ids of those items whose stored rows are not these `values_of`."""
    query = f"SELECT {', '.join(['item_id', *columns])} FROM {table} WHERE item_id IN {MEMBERS}"
    values = iter(_flattened(items.values()))
    rows = set(zip(*[values] * (len(columns) + 1), strict=True))
    return sorted({row[0] for row in rows ^ set(db.execute(query, [array(items)]))})


def replace(db: sqlite3.Connection, table: str, columns: Sequence[str], rows: _Rows) -> None:
    _write_values(db, f"REPLACE INTO {table}", columns, _flattened(rows))


def _flattened(rows: _Rows) -> list[Any]:
    values: list[Any] = []
    for row in rows:
        values += row  # several times as fast as `itertools.chain`
    return values


def _write_values(
    db: sqlite3.Connection, into: str, columns: Sequence[str], values: list[Any]
) -> None:
    """Write rows, which are given as all their values in one list."""
    statement = f"{into} ({', '.join(columns)}) VALUES "
    marks = f"({', '.join('?' * len(columns))})"
    # Many rows to a statement are quicker than one each. Two sizes keep the plans cached.
    done = 0
    for rows in (_ROWS_AT_ONCE, 1):
        size = rows * len(columns)
        if starts := range(done, len(values) - size + 1, size):
            parts = (values[start : start + size] for start in starts)
            db.executemany(statement + ", ".join([marks] * rows), parts)
            done += len(starts) * size


def delete_rows(db: sqlite3.Connection, tables: Iterable[str], item_ids: Sequence[str]) -> None:
    if item_ids:
        ids = array(item_ids)
        for table in tables:
            db.execute(f"DELETE FROM {table} WHERE item_id IN {MEMBERS}", [ids])


def empty_log(db: sqlite3.Connection) -> None:
    """Empty the write-ahead log, which one large transaction makes as large as the mirror."""
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def compact(db: sqlite3.Connection) -> None:
    """Make a small mirror one self-contained file of the least size, for handing on."""
    db.execute("PRAGMA journal_mode = DELETE")
    db.execute("PRAGMA page_size = 2048")  # most tables are small, and each takes a page
    db.execute("VACUUM")


def update_statistics(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA analysis_limit = 1000")
    db.execute("ANALYZE")


# The group that a line belongs to, the text that it is sorted by, and the line.
SpooledLine = tuple[int | str, str, str]


class LineSpool:
    """Takes lines in any order, and gives them back by group. Closing it deletes its file."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("PRAGMA page_size = 16384")
        self._db.execute("PRAGMA cache_size = -16000")  # in KiB
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute("CREATE TABLE lines (line_group, sort_key, line)")

    def fill(self, lines: Iterable[SpooledLine]) -> None:
        """Store all the lines. Call it once."""
        try:
            self._db.executemany("INSERT INTO lines VALUES (?, ?, ?)", lines)
            self._db.execute("CREATE INDEX in_order ON lines (line_group, sort_key DESC)")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
                raise
            advice = "Free some space, or set TMPDIR to a larger disk."
            raise GadakError(f"The temporary folder has no room for the rows. {advice}") from error

    def lines(self, group: int | str) -> Iterator[str]:
        """Yield one group's lines, the highest sort key first. Equal keys keep their order."""
        query = "SELECT line FROM lines WHERE line_group = ? ORDER BY sort_key DESC, rowid"
        for (line,) in self._db.execute(query, [group]):
            yield line

    def close(self) -> None:
        self._db.close()
