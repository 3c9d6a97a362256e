"""A first pass over a CSV file, for what no single row can tell.

That is whether its dates have the day or the month first, and what its custom fields hold.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import NamedTuple

from gadak.sources.exports.csv_dates import read_date
from gadak.sources.exports.csv_rows import Row
from gadak.sources.exports.invented import fold
from gadak.sources.exports.records import BadFileError, DateOrder

DATE_COLUMNS = ("created", "updated", "resolutiondate", "duedate", "statuscategorychangedate")
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
_ALL_DIGITS_DATE = re.compile(r"\d\d?[/-]\d\d?[/-]\d\d")
# As Jira or a spreadsheet writes a number. `007` and `1.10` are names that look like numbers.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,](0|\d*[1-9]))?")
# With a spreadsheet's separators between thousands, or with a currency or a percent sign.
_FORMATTED_NUMBER = re.compile(r"-?[$€£¥₩]? ?(\d+|\d{1,3}([,.'\s]\d{3})+)([.,]\d+)? ?[$€£%]?")
_AMBIGUOUS_COMMA = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # Jira itself writes no commas

_AGILE = "com.pyxis.greenhopper.jira:"
_STANDARD = "com.atlassian.jira.plugin.system.customfieldtypes:"
# The types of the fields that Jira Software brings, by their names.
_KNOWN_TYPES = {
    "sprint": _AGILE + "gh-sprint",
    "epic link": _AGILE + "gh-epic-link",
    "epic name": _AGILE + "gh-epic-label",
    "rank": _AGILE + "gh-lexo-rank",
    "story point estimate": _AGILE + "jsw-story-points",
    "story points": _STANDARD + "float",
    "flagged": _STANDARD + "multicheckboxes",
    "parent link": "com.atlassian.jpo:jpo-custom-field-parent",
}
_POINTS_NAMES = ("story points", "story point estimate")


class Survey(NamedTuple):
    date_order: DateOrder
    field_types: dict[str, str | None]  # by the custom field's name; None where it is just text
    warnings: list[str]


def survey_rows(rows: Iterable[Row], date_order: DateOrder | None) -> Survey:
    """Raises BadFileError for ambiguous points, and for ambiguous dates without `date_order`."""
    evidence = _OrderEvidence()
    shapes: dict[str, dict[str, str]] = {}  # for each field, the first cell of each shape
    for row in rows:
        if not date_order:
            evidence.add(row)
        for name, positions in row.layout.custom.items():
            seen = shapes.setdefault(name, {})
            if "text" not in seen:
                for cell in row.at(positions):
                    seen.setdefault(_shape(cell), f'"{cell[:40]}" on line {row.line}')
    types = {name: _field_type(name, set(seen)) for name, seen in shapes.items()}
    warnings = [
        f"{name} is read as text, because of {seen['formatted']}. If it holds numbers,"
        " save the column without separators between thousands, and without units"
        for name, seen in shapes.items()
        if seen.keys() - {"number"} == {"formatted"} and not types[name]
    ]
    for name, seen in shapes.items():
        # Points are always read as numbers, so one that could be misread must stop the import.
        if "formatted" in seen and fold(name) in _POINTS_NAMES:
            raise BadFileError(
                f"{name} has {seen['formatted']}, which is not a plain number. Save the column"
                " without separators between thousands, and without units"
            )
    return Survey(date_order or evidence.decide(), types, warnings)


def _shape(cell: str) -> str:
    if _NUMBER.fullmatch(cell) and not _AMBIGUOUS_COMMA.fullmatch(cell):
        return "number"
    if _FORMATTED_NUMBER.fullmatch(cell) and not re.fullmatch(r"\d+(\.\d+)*", cell):
        return "formatted"  # digits and dots alone are more likely a code or a version
    moment = read_date(cell, "dmy") or read_date(cell, "mdy")
    # Without a time, `1.2.10` is more likely a version than a date.
    if moment is None or re.fullmatch(r"\d+\.\d+\.\d\d", cell):
        return "text"
    return "time" if moment.hour or moment.minute else "day"


def _field_type(name: str, shapes: set[str]) -> str | None:
    if known := _KNOWN_TYPES.get(fold(name)):
        return known
    if shapes == {"number"}:
        return _STANDARD + "float"
    if shapes == {"day"}:
        return _STANDARD + "datepicker"
    if shapes and shapes <= {"day", "time"}:
        return _STANDARD + "datetime"
    return None


class _OrderEvidence:
    """Counts what speaks against reading the day first, and against reading the month first."""

    def __init__(self) -> None:
        self._impossible: Counter[DateOrder] = Counter()
        self._out_of_sequence: Counter[DateOrder] = Counter()
        self._example: tuple[int, str] | None = None  # a line and a date that has two readings

    def add(self, row: Row) -> None:
        cells = [cell for cell in _possible_dates(row) if _ALL_DIGITS_DATE.match(cell)]
        for cell in cells:
            day_first, month_first = (read_date(cell, order) for order in _ORDERS)
            if day_first and month_first:
                if day_first != month_first:
                    self._example = self._example or (row.line, cell)
            elif day_first or month_first:
                self._impossible["mdy" if day_first else "dmy"] += 1
        if cells:
            self._out_of_sequence.update(order for order in _ORDERS if not _in_sequence(row, order))

    def decide(self) -> DateOrder:
        # If dates of both orders occur, the rarer ones are refused when their rows are read.
        if self._impossible:
            return min(_ORDERS, key=lambda order: self._impossible[order])
        fitting = [order for order in _ORDERS if not self._out_of_sequence[order]]
        if len(fitting) == 1:
            return fitting[0]
        if not self._example:
            return "dmy"  # both orders give the same dates
        line, cell = self._example
        raise BadFileError(
            f'line {line}: "{cell}" may have the day or the month first, and nothing in the file'
            " tells which. Give --date-order dmy or --date-order mdy"
        )


def _possible_dates(row: Row) -> Iterator[str]:
    for column in DATE_COLUMNS:
        yield from row.all(column)
    yield from _comment_dates(row)
    for positions in row.layout.custom.values():
        yield from row.at(positions)


def _comment_dates(row: Row) -> list[str]:
    """A spreadsheet does not respell these, so they can settle the order of the other dates."""
    return [cell.partition(";")[0] for cell in row.all("comment") + row.all("attachment")]


def _in_sequence(row: Row, order: DateOrder) -> bool:
    """Tell whether, in this order, all that happened lies between `Created` and `Updated`."""
    created, updated = (read_date(row.one(column), order) for column in ("created", "updated"))
    between = [read_date(cell, order) for cell in row.all("resolutiondate") + _comment_dates(row)]
    days = sorted(moment.date() for moment in between if moment)
    sequence = [*_days(created), *days, *_days(updated)]
    return sequence == sorted(sequence)


def _days(moment: datetime | None) -> list[date]:
    return [moment.date()] if moment else []
