"""Choosing a real type for each column of a result, since SQLite holds times and lists as text.

The schema says what a column is meant to hold, and its values have the last word. So a value is
never dropped or changed to fit a type: at worst its column is text.
"""

import marshal
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import orjson

from gadak.model.schema import Column, documented_tables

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
_DECLARED = {"TEXT": ColumnType.TEXT, "INTEGER": ColumnType.INTEGER, "REAL": ColumnType.REAL}
# Views declare no types, so these are for their computed columns.
_COMPUTED = {
    **dict.fromkeys(["summary", "description_text"], ColumnType.TEXT),
    **dict.fromkeys(
        ["known", "passed", "discarded", "breached", "paused", "depth"], ColumnType.INTEGER
    ),
    **dict.fromkeys(["issues", "issues_left", "committed", "added_later"], ColumnType.INTEGER),
    **dict.fromkeys(["points", "points_left", "seconds"], ColumnType.REAL),
    **dict.fromkeys(["estimate", "estimate_left"], ColumnType.REAL),
}
_MAX_EXACT_INTEGER = 2**53  # in a column of reals


def expected_type(name: str, table: str | None = None) -> ColumnType | None:
    """Return what a column of this name holds in the mirror, or None if it has none such."""
    if name in _INSTANT_NAMES or name.endswith("_at"):
        return ColumnType.INSTANT
    if name in _DAY_NAMES:
        return ColumnType.DAY
    if table == "sprint_work" and not name.endswith(("_id", "unit")):
        return ColumnType.REAL  # in `sprint_issues`, columns of the same names are flags
    declared = _declared_types()
    if known := declared.get((table, name)) or _COMPUTED.get(name) or declared.get((None, name)):
        return known
    if name.endswith("_days"):
        return ColumnType.REAL
    return ColumnType.INTEGER if name.endswith("_seconds") else None


@cache
def _declared_types() -> dict[tuple[str | None, str], ColumnType]:
    """Return the types by table and column. Under None is that of a name's first table.

    Internal tables come last. They give the types of the views that are built on them.
    """
    types: dict[tuple[str | None, str], ColumnType] = {}
    for table in documented_tables():
        for column in table.columns:
            if declared := _declared_type(column):
                types[table.name, column.name] = declared
                types.setdefault((None, column.name), declared)
    return types


def _declared_type(column: Column) -> ColumnType | None:
    if column.meaning.startswith("JSON array"):
        return ColumnType.LIST
    return _DECLARED.get(column.type)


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
    finders = [TypeFinder(each) for each in expected]
    rest, rows_in_a_batch = iter(rows), CELLS_IN_A_BATCH // max(len(names), 1)
    count, sizes = 0, []
    with tempfile.TemporaryFile(dir=folder) as file:
        while some_rows := list(islice(rest, rows_in_a_batch)):
            columns = list(zip(*some_rows, strict=True))
            for finder, values in zip(finders, columns, strict=True):
                finder.see(values)
            sizes.append(file.write(marshal.dumps(columns)))
            count += len(some_rows)
        yield TypedRows(names, [finder.result() for finder in finders], count, file, sizes)
