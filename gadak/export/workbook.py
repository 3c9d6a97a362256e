"""Writing an Excel workbook, in which text is always text and nothing is cut to fit."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from gadak.base.errors import GadakError
from gadak.export.column_types import ColumnType, TypedRows
from gadak.model.issue_keys import is_issue_key
from gadak.query.formats import cell_text

if TYPE_CHECKING:
    from gadak.query.formats import Rows

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_CELL_LENGTH = 32_767  # in UTF-16 units
MAX_LINKS = 65_530
MAX_LINK_LENGTH = 2_079
MAX_EXACT_INTEGER = 10**15 - 1
FIRST_DAY = "1900-03-01"  # Before it, Excel's calendar is wrong or missing.

MAX_COLUMN_WIDTH = 60
_WAY_OUT = "so nothing was written. Ask for less, or write a .csv or .parquet file."
_TIME_FORMATS = {
    ColumnType.INSTANT: "yyyy-mm-dd hh:mm:ss",
    ColumnType.CLOCK_TIME: "yyyy-mm-dd hh:mm:ss",
    ColumnType.DAY: "yyyy-mm-dd",
}


def within_limits(names: Sequence[str], rows: "Rows", *, header: bool) -> Iterator[Sequence[Any]]:
    """Pass the rows on, and stop at the first one that a sheet cannot hold."""
    max_rows = MAX_ROWS - 1 if header else MAX_ROWS
    if any(map(_is_too_long, names)):
        raise GadakError("A column's name is too long for Excel. Give it a shorter one with AS.")
    for number, row in enumerate(rows, 1):
        if number > max_rows:
            raise GadakError(f"Excel holds {MAX_ROWS:,} rows and the result has more, {_WAY_OUT}")
        for name, value in zip(names, row, strict=True):
            if _is_too_long(value):
                raise GadakError(
                    f"Excel holds {MAX_CELL_LENGTH:,} characters in a cell, and `{name}` in row"
                    f" {number:,} has more, {_WAY_OUT}"
                )
        yield row


def _is_too_long(value: object) -> bool:
    if not isinstance(value, str | bytes) or len(value) <= MAX_CELL_LENGTH // 2:
        return False
    return len(cell_text(value).encode("utf-16-le")) // 2 > MAX_CELL_LENGTH


class Workbook:
    """One sheet, written row by row. `url_of` gives the address of the issue with a key."""

    def __init__(self, path: Path, url_of: Callable[[str], str | None], scratch: str) -> None:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        self._book = xlsxwriter.Workbook(path, options)
        self._sheet = self._book.add_worksheet("Result")
        self._time_formats = {
            column_type: self._book.add_format({"num_format": pattern})
            for column_type, pattern in _TIME_FORMATS.items()
        }
        self._url_of = url_of
        self._links = 0
        self.has_unlinked_keys = False

    def write(self, rows: TypedRows, *, header: bool) -> None:
        try:
            with self._book:
                self._set_widths(rows)
                if header:
                    self._write_header(rows)
                values = (row for batch in rows.batches() for row in zip(*batch, strict=True))
                for row_number, row in enumerate(values, 1 if header else 0):
                    for column, value in enumerate(row):
                        if value is not None:
                            self._write_cell(row_number, column, value, rows.types[column])
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps

    def _set_widths(self, rows: TypedRows) -> None:
        first_batch = next(rows.batches(), [() for _ in rows.names])
        for column, (name, values) in enumerate(zip(rows.names, first_batch, strict=True)):
            longest = max(len(cell_text(value)) for value in (name, *values[:200]))
            self._sheet.set_column(column, column, min(longest + 3, MAX_COLUMN_WIDTH))

    def _write_header(self, rows: TypedRows) -> None:
        bold = self._book.add_format({"bold": True})
        for column, name in enumerate(rows.names):
            self._sheet.write_string(0, column, name, bold)
        self._sheet.freeze_panes(1, 0)
        self._sheet.autofilter(0, 0, rows.count, len(rows.names) - 1)

    def _write_cell(self, row: int, column: int, value: Any, column_type: ColumnType) -> None:
        if _is_exact_number(value):
            self._sheet.write_number(row, column, value)
        elif column_type in self._time_formats and value >= FIRST_DAY:
            moment = datetime.fromisoformat(value).replace(tzinfo=None)  # Excel has no zones.
            self._sheet.write_datetime(row, column, moment, self._time_formats[column_type])
        elif url := self._link_for(value):
            self._sheet.write_url(row, column, url, string=value)
        else:
            self._sheet.write_string(row, column, cell_text(value))

    def _link_for(self, value: object) -> str | None:
        url = self._url_of(value) if isinstance(value, str) and is_issue_key(value) else None
        if not url or not url.startswith(("https://", "http://")) or len(url) > MAX_LINK_LENGTH:
            return None
        if self._links == MAX_LINKS:
            self.has_unlinked_keys = True
            return None
        self._links += 1
        return url


def _is_exact_number(value: object) -> bool:
    if isinstance(value, int):
        return abs(value) <= MAX_EXACT_INTEGER
    return isinstance(value, float) and math.isfinite(value)
