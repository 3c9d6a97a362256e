"""Choosing a real type for each column of a result, since SQLite holds times and lists as text.

The schema says what a column is meant to hold, and its values have the last word. So a value is
never dropped or changed to fit a type: at worst its column is text.
"""

import marshal
import re
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import orjson

from gadak.model.schema import documented_tables, schema_script

if TYPE_CHECKING:
    from gadak.query.formats import Rows


class ColumnType(Enum):
    TEXT = auto()
    INTEGER = auto()
    REAL = auto()
    INSTANT = auto()  # in UTC, as the mirror stores it
    CLOCK_TIME = auto()  # without a zone, as SQLite's datetime() gives it
    DAY = auto()
    LIST = auto()  # a JSON array of texts
    BYTES = auto()


_INSTANT_NAMES = ("at", "as_of", "valid_from", "valid_to", "watermark", "resolution_date")
_DAY_NAMES = ("day", "duedate", "start_date", "release_date")
# By the names that SQLite gives to affinities.
_DECLARED = {"TEXT": ColumnType.TEXT, "INT": ColumnType.INTEGER, "REAL": ColumnType.REAL}
_MAX_EXACT_INTEGER = 2**53  # in a column of reals


def expected_type(name: str, table: str | None = None) -> ColumnType | None:
    """Return what a column of this name holds in the mirror, or None if it has none such."""
    if name in _INSTANT_NAMES or name.endswith("_at"):
        return ColumnType.INSTANT
    if name in _DAY_NAMES:
        return ColumnType.DAY
    declared = _declared_types()
    if known := declared.get((table, name)) or declared.get((None, name)):
        return known
    if name.endswith("_days"):
        return ColumnType.REAL
    return ColumnType.INTEGER if name.endswith("_seconds") else None


@cache
def _declared_types() -> dict[tuple[str | None, str], ColumnType]:
    """Return the types by table and column. Under None is that of a name's first table.

    A view's column has the type of the column that it selects, or of its CAST. Any other is text.
    """
    tables = sorted(documented_tables(), key=lambda table: table.is_view)
    lists = {
        column.name
        for table in tables
        for column in table.columns
        if column.meaning.startswith("JSON array")
    }
    types: dict[tuple[str | None, str], ColumnType] = {}
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(schema_script())
        for table in tables:
            # SQLite 3.40 tells the type of a CAST only for a table that is made from the view.
            blank.execute(f"CREATE TEMP TABLE _{table.name} AS SELECT * FROM {table.name} LIMIT 0")
            for _, name, affinity, *_ in blank.execute(f"PRAGMA table_info(_{table.name})"):
                declared = _DECLARED.get(affinity, ColumnType.TEXT)
                is_list = name in lists and declared is ColumnType.TEXT
                types[table.name, name] = ColumnType.LIST if is_list else declared
                types.setdefault((None, name), types[table.name, name])
    return types


class TypeFinder:
    """Sees every value of one column, and narrows down the types that could hold them all."""

    def __init__(self, expected: ColumnType | None) -> None:
        self._expected = expected
        self._possible = list(_PREFERENCE)
        self._has_values = False

    def see(self, values: Sequence[object]) -> None:
        if present := [value for value in values if value is not None]:
            self._has_values = True
            classes = set(map(type, present))
            if self._expected is ColumnType.TEXT and str in classes:
                self._possible = []  # A version that is named 2026-03-01 is no date.
            self._possible = [each for each in self._possible if _holds(each, classes, present)]

    def result(self) -> ColumnType:
        if not self._has_values or self._expected in self._possible:
            return self._expected or ColumnType.TEXT
        return self._possible[0] if self._possible else ColumnType.TEXT


def _holds(column_type: ColumnType, classes: set[type], values: Iterable[object]) -> bool:
    match column_type:
        case ColumnType.INTEGER:
            return classes == {int}
        case ColumnType.REAL:
            integers = (value for value in values if isinstance(value, int))
            return classes <= {int, float} and all(abs(n) <= _MAX_EXACT_INTEGER for n in integers)
        case ColumnType.BYTES:
            return classes == {bytes}
    return classes == {str} and all(map(_TEXT_CHECKS[column_type], map(str, set(values))))


def _time_check(pattern: str) -> Callable[[str], bool]:
    has_shape = re.compile(pattern, re.ASCII).fullmatch

    def is_time(text: str) -> bool:
        try:
            return bool(has_shape(text) and datetime.fromisoformat(text))
        except ValueError:
            return False

    return is_time


def _is_list_of_texts(text: str) -> bool:
    try:
        return text.startswith("[") and all(isinstance(each, str) for each in orjson.loads(text))
    except orjson.JSONDecodeError:
        return False


_DAY, _TIME = r"\d{4}-\d\d-\d\d", r"(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{3})?"
_TEXT_CHECKS = {
    ColumnType.INSTANT: _time_check(f"{_DAY}T{_TIME}Z"),
    ColumnType.CLOCK_TIME: _time_check(f"{_DAY} {_TIME}"),
    ColumnType.DAY: _time_check(_DAY),
    ColumnType.LIST: _is_list_of_texts,
}
_PREFERENCE = (ColumnType.INTEGER, ColumnType.REAL, *_TEXT_CHECKS, ColumnType.BYTES)


CELLS_IN_A_BATCH = 200_000

Batch = list[Sequence[Any]]  # the values of some rows, column by column


def row_batches(rows: "Rows", width: int) -> Iterator[list[Sequence[Any]]]:
    """Yield rows of so many columns, some at a time."""
    rest, rows_in_a_batch = iter(rows), max(CELLS_IN_A_BATCH // max(width, 1), 1)
    while some_rows := list(islice(rest, rows_in_a_batch)):
        yield some_rows


def batches_of(rows: "Rows", width: int) -> Iterator[Batch]:
    return (list(zip(*some_rows, strict=True)) for some_rows in row_batches(rows, width))


def fitting_types(
    expected: Sequence[ColumnType | None], batches: Iterable[Batch]
) -> list[ColumnType]:
    """Return for each column a type that holds all its values: the expected one, if that does."""
    finders = [TypeFinder(each) for each in expected]
    for batch in batches:
        for finder, values in zip(finders, batch, strict=True):
            finder.see(values)
    return [finder.result() for finder in finders]


@dataclass
class TypedRows:
    names: Sequence[str]
    types: list[ColumnType]
    count: int
    _file: IO[bytes]
    _batch_sizes: list[int]  # in bytes

    def batches(self) -> Iterator[Batch]:
        self._file.seek(0)
        for size in self._batch_sizes:
            yield marshal.loads(self._file.read(size))


@contextmanager
def typed_rows(
    names: Sequence[str], expected: Sequence[ColumnType | None], rows: "Rows", folder: Path
) -> Iterator[TypedRows]:
    """Read all rows into a temporary file in `folder`. The last row can still change a type."""
    counts, sizes = [], []
    with tempfile.TemporaryFile(dir=folder) as file:

        def stored_batches() -> Iterator[Batch]:
            for batch in batches_of(rows, len(names)):
                sizes.append(file.write(marshal.dumps(batch)))
                counts.append(len(batch[0]))
                yield batch

        types = fitting_types(expected, stored_batches())
        yield TypedRows(names, types, sum(counts), file, sizes)
