"""Reading a user's own CSV file as a table whose columns are numbers or text."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gadak.sources.files.csv_rows import MAX_LINES_ABOVE_HEADER, SEPARATORS, Lines, read_records
from gadak.sources.files.date_names import UnclearDateError
from gadak.sources.files.dates import read_date
from gadak.sources.files.records import BadFileError, DateOrder
from gadak.sources.files.streams import MIB, as_text, known_encoding, naming_file, open_file

MAX_MIB = 20
MAX_COLUMNS = 500
MAX_CELLS = 5_000_000  # the empty ones too
_SAMPLE_ROWS = 4 * MAX_LINES_ABOVE_HEADER  # enough for the data to outnumber any title
_MAX_TITLE_CELLS = 2  # as in `Exported:,1 March`


def _number_pattern(decimal_mark: str, other_mark: str) -> re.Pattern[str]:
    # `007` and `+4930123` are codes, and so is what has more digits than a spreadsheet keeps.
    whole = rf"0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{other_mark}'\u2019\s][0-9]{{3}}){{1,4}}"
    fraction = rf"[{decimal_mark}][0-9]+"
    return re.compile(
        rf"[-\u2212]?(?:(?:{whole})(?:{fraction})?|{fraction})(?:[eE][-+][0-9]{{1,2}})?"
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}  # by decimal mark
_CURRENCY = re.compile(r"\s?[$€£¥₩]\s?")
_FORMATTED_NUMBER = re.compile(r"[-+(]?[$€£¥₩]?\s?[0-9][0-9.,\s]*[$€£¥₩%)]?")
_VERSION_HEADER = re.compile(r"(?:.*[\W_]|fix)?(?:version|release)s?", re.IGNORECASE)
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|합계|合計):?", re.IGNORECASE)
_DATE_LIKE = re.compile(r"(?=.*[0-9]{4}|.*/.*/|[0-9]+-\w+-[0-9]+$).{6,40}")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*")
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")

_Row = tuple[int, list[str]]  # a line's number, and its cells


class SheetColumn(NamedTuple):
    name: str
    type: str  # INTEGER, REAL or TEXT
    values: Sequence[str | float | None]


class Spreadsheet(NamedTuple):
    columns: list[SheetColumn]
    warnings: list[str]


class _Cells(NamedTuple):
    """One column as it is written."""

    name: str
    texts: list[str]
    lines: dict[str, int]  # each text that is not empty, with the first line that has it

    def place(self, text: str) -> str:
        return f'line {self.lines[text]}: "{text[:40]}" in the column {self.name}'


def read_spreadsheet(path: Path, encoding: str | None = None) -> Spreadsheet:
    """Read a CSV or TSV file, which may be gzipped, or raise GadakError with the cause."""
    with naming_file(path, "attach"):
        with open_file(path) as file:
            data = file.read(MAX_MIB * MIB + 1)
        if len(data) > MAX_MIB * MIB:
            raise BadFileError(f"it is over the limit of {MAX_MIB} MiB")
        text = as_text(io.BytesIO(data), known_encoding(encoding) if encoding else None).read()
        # A name has to be spelt as Jira spells it, or a join would miss it.
        return _read_table(unicodedata.normalize("NFC", text).replace("\xa0", " "))


def _read_table(text: str) -> Spreadsheet:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MIB * MIB))
    separator = _find_separator(text)
    rows = list(read_records(Lines(io.StringIO(text)), separator))
    if not rows:
        raise BadFileError("it is empty")
    start = _find_header(rows[:_SAMPLE_ROWS])
    header, warnings = rows[start], []
    if start:
        warnings.append(f"line {header[0]} is the header, and the text above it is left out")
    if len(rows) > start + 2 and _TOTAL.fullmatch(rows[-1][1][0]):
        warnings.append(f"line {rows.pop()[0]} is a total, and is left out so that sums are right")
    # Where several files were joined, each has brought its header.
    written = _columns(header, [row for row in rows[start + 1 :] if row[1] != header[1]])
    marks = [_decimal_marks(cells) for cells in written]
    # A column that can be read in only one way shows how the file writes its numbers.
    file_marks = {each[0] for each in marks if len(each) == 1}
    columns = []
    for cells, possible in zip(written, marks, strict=True):
        if possible:
            mark = _choose_mark(cells, possible, file_marks, separator)
            columns.append(_number_column(cells, mark))
        else:
            columns.append(_text_column(cells, warnings))
    return Spreadsheet(columns, warnings)


def _find_separator(text: str) -> str:
    """Return the separator that gives the most rows the same number of cells."""

    def evenness(separator: str) -> tuple[int, bool, int]:
        widths: list[int] = []
        with suppress(BadFileError):  # with a wrong separator, quotes seem to be out of place
            for _, cells in islice(read_records(Lines(io.StringIO(text)), separator), _SAMPLE_ROWS):
                widths.append(len(cells))
        several = Counter(width for width in widths if width > 1)
        width, count = max(several.items(), key=lambda each: each[::-1], default=(1, 0))
        if count == 1 and len(widths) > 1 and widths[0] == 1:
            count = 0  # one stray mark in a file of one column
        # Commas also turn up in text and in numbers, so any other mark wins a tie.
        return count, bool(count) and separator != ",", width if count else -len(several)

    return max(SEPARATORS, key=evenness)


def _find_header(rows: list[_Row]) -> int:
    """Return the position of the header: the first row that is too full to be a title."""
    filled = [{n for n, cell in enumerate(cells) if cell} for _, cells in rows]
    counts = Counter(n for each in filled for n in each)
    usual = {n for n, count in counts.items() if 2 * count > len(rows)}
    start = next(
        (
            position
            for position, each in enumerate(filled[:MAX_LINES_ABOVE_HEADER])
            if len(each) > _MAX_TITLE_CELLS or (len(each) > 1 and each >= usual)
        ),
        0,
    )
    line, cells = rows[start]
    if all(_NUMBERS["."].fullmatch(cell) for cell in cells if cell):
        raise BadFileError(
            f"line {line}: a header is expected, but the row has only numbers. Name each column,"
            " and in a file of one column put quotes around numbers with a decimal comma"
        )
    return start


def _columns(header: _Row, rows: list[_Row]) -> list[_Cells]:
    """Turn rows into columns. One with neither a name nor a value is left out."""
    header_line, names = header
    named = {n: " ".join(name.split()) for n, name in enumerate(names) if name}
    if len(named) > MAX_COLUMNS:
        raise BadFileError(f"it has more than the limit of {MAX_COLUMNS} columns")
    if len(named) * len(rows) > MAX_CELLS:
        raise BadFileError(f"it has more than the limit of {MAX_CELLS:,} cells")
    [(name, count)] = Counter(map(str.lower, named.values())).most_common(1)
    if count > 1:
        raise BadFileError(f"line {header_line}: {count} columns are named {name}. Rename them")
    for line, cells in rows:
        for n, cell in enumerate(cells):
            if cell and n not in named:
                raise BadFileError(
                    f'line {line}: "{cell[:40]}" is in column {n + 1}, which has no name in the'
                    f" header on line {header_line}. Name the column, or put quotes around a cell"
                    " that has the separator in it"
                )
    columns = []
    for n, name in named.items():
        texts = [cells[n] if n < len(cells) else "" for _, cells in rows]
        lines: dict[str, int] = {}
        for (line, _), text in zip(rows, texts, strict=True):
            if text:
                lines.setdefault(text, line)
        columns.append(_Cells(name, texts, lines))
    return columns


def _decimal_marks(cells: _Cells) -> list[str]:
    """Return each decimal mark with which the whole column reads as numbers."""
    if not cells.lines or _VERSION_HEADER.fullmatch(cells.name):  # 2.10 is not 2.1
        return []
    currencies = {sign.strip() for sign in _CURRENCY.findall("|".join(cells.lines))}
    if len(currencies) > 1:
        return []
    texts = [_CURRENCY.sub("", text, 1) for text in cells.lines] if currencies else cells.lines
    return [mark for mark, number in _NUMBERS.items() if all(map(number.fullmatch, texts))]


def _choose_mark(cells: _Cells, possible: list[str], file_marks: set[str], separator: str) -> str:
    doubtful = next((text for text in cells.lines if "." in text or "," in text), None)
    if len(possible) == 1 or doubtful is None:
        return possible[0]
    if len(file_marks) == 1:
        return next(iter(file_marks))
    if separator == "," and not any("," in text for text in cells.lines):
        return "."  # where the decimal mark is a comma, spreadsheets use another separator
    raise BadFileError(
        f"{cells.place(doubtful)} may have a decimal mark or a separator of thousands. Save the"
        " numbers without separators of thousands, or with other than three decimals"
    )


def _number_column(cells: _Cells, mark: str) -> SheetColumn:
    noise = re.compile(rf"[^-+0-9eE\u2212{mark}]")
    plain = {
        text: noise.sub("", text).replace(mark, ".").replace("\u2212", "-") for text in cells.lines
    }
    is_whole = all(text.lstrip("-").isdecimal() for text in plain.values())
    numbers = {text: int(each) if is_whole else float(each) for text, each in plain.items()}
    return SheetColumn(
        cells.name, "INTEGER" if is_whole else "REAL", [*map(numbers.get, cells.texts)]
    )


def _text_column(cells: _Cells, warnings: list[str]) -> SheetColumn:
    """Keep a column as text, with its dates as SQL compares them."""
    readings = [days for order in _ORDERS if (days := _iso_dates(cells, order))]
    if len(readings) > 1 and readings[0] != readings[1]:
        doubtful = next(text for text in cells.lines if readings[0][text] != readings[1][text])
        warnings.append(
            f"{cells.place(doubtful)} may have the day or the month first, so the column is text"
            " that SQL cannot compare as dates. Write them as 2026-03-31"
        )
    elif readings:
        return SheetColumn(cells.name, "TEXT", [*map(readings[0].get, cells.texts)])
    elif culprit := _not_a_number(cells):
        warnings.append(
            f"{cells.place(culprit)} does not read as a number here, so the column is text,"
            " which SQL does not sum or sort as numbers"
        )
    return SheetColumn(cells.name, "TEXT", [text or None for text in cells.texts])


def _iso_dates(cells: _Cells, order: DateOrder) -> dict[str, str]:
    """Return each text as an ISO date, if the whole column is dates in this order."""
    if _VERSION_HEADER.fullmatch(cells.name) or all(map(_ISO_DATE.fullmatch, cells.lines)):
        return {}
    moments: dict[str, datetime] = {}
    for text in cells.lines:
        try:
            moment = read_date(text, order) if _DATE_LIKE.fullmatch(text) else None
        except UnclearDateError:
            return {}  # languages disagree on its month, so the column stays text
        if not moment:
            return {}
        moments[text] = moment
    are_days = all(moment.timetz() == time.min for moment in moments.values())
    return {text: (at.date() if are_days else at).isoformat() for text, at in moments.items()}


def _not_a_number(cells: _Cells) -> str | None:
    """Return the text that keeps a column from being numbers, if it was likely meant as such."""
    if _VERSION_HEADER.fullmatch(cells.name):
        return None
    is_code = re.compile(r"[+0][0-9 ]+|[0-9]{16,}|[0-9]+(\.[0-9]+){2,}").fullmatch
    figures = [text for text in cells.lines if _FORMATTED_NUMBER.fullmatch(text)]
    if 2 * len(figures) < len(cells.lines) or any(map(is_code, figures)):
        return None
    misfits = ([t for t in cells.lines if not number.fullmatch(t)] for number in _NUMBERS.values())
    fewest = min(misfits, key=len)
    return fewest[0] if fewest else None
