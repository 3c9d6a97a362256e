"""Finding the header and the rows of issues in a CSV file, however it was saved."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import IO, NamedTuple

from gadak.model.issue_keys import is_issue_key
from gadak.sources.files.csv_columns import ColumnPositions, Renames, english_header, read_layout
from gadak.sources.files.records import BadFileError, ReadOptions
from gadak.sources.files.streams import MIB, Opener, as_text

MAX_LINES_ABOVE_HEADER = 50
MAX_LINE_CHARACTERS = 64 * MIB
# A spreadsheet may save all of its 1,048,576 rows, also the empty ones.
MAX_LINES_BETWEEN_ROWS = 1_100_000
SEPARATORS = ",;\t|"
_NEEDED_COLUMNS = ("key", "summary", "issuetype", "status", "created", "updated")
_MAX_HEADERS_SHOWN = 40
_NOT_AN_EXPORT = (
    "it is not one of Jira's exports. gadak reads CSV with a header such as `Issue key`, XML, a"
    " site backup, and JSON from the REST API"
)


class Row(NamedTuple):
    """The row of one issue."""

    layout: ColumnPositions
    cells: list[str]  # one for each header, without space around it
    line: int

    def all(self, column: str) -> list[str]:
        """Return the cells under a repeated header that are not empty."""
        return self.at(self.layout.columns.get(column, []))

    def at(self, positions: list[int]) -> list[str]:
        return [self.cells[position] for position in positions if self.cells[position]]

    def one(self, column: str) -> str:
        return next(iter(self.all(column)), "")

    def error(self, cause: str) -> BadFileError:
        return BadFileError(f"line {self.line}: {cause}")


def read_rows(open_bytes: Opener, options: ReadOptions, warnings: list[str]) -> Iterator[Row]:
    """Yield the rows of issues. Empty rows are skipped, and so are notes below the last issue."""
    with open_bytes() as stream, as_text(stream, options.encoding) as text:
        lines = Lines(text)
        layout, separator = _find_header(lines, options.renames)
        lines.end_of_last_row = lines.count
        note: Row | None = None
        for line, cells in read_records(lines, separator):
            row = Row(layout, cells + [""] * (len(layout.headers) - len(cells)), line)
            if len(cells) < len(layout.headers) and not lines.last.endswith("\n"):
                raise row.error("the file ends in the middle of this row. Export it again")
            if is_issue_key(row.one("key").upper()):
                if note:
                    raise _no_key(note)
                if any(cells[len(layout.headers) :]):
                    raise row.error(
                        "the row has more cells than the header, so some are in the wrong column."
                        " A spreadsheet may have split them. Import the file as Jira wrote it"
                    )
                yield row
            elif "key" in (another := read_layout(cells, options.renames)).columns:
                layout = another  # the parts of an export were joined, each with its header
            elif sum(map(bool, cells)) <= 2:
                note = note or row
            else:
                raise _no_key(row)
        if note:
            warnings.append(f"from line {note.line} on it has no issues, and that part is left out")


class Lines(Iterator[str]):
    """The lines of a file. It counts them, and remembers the last."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self.count = 0
        self.last = ""
        self.end_of_last_row = 0  # the last line of the latest row that has any text

    def __next__(self) -> str:
        line = self._text.readline(MAX_LINE_CHARACTERS)
        if not line:
            raise StopIteration
        self.count += 1
        self.last = line
        if len(line) == MAX_LINE_CHARACTERS:
            limit = MAX_LINE_CHARACTERS // MIB
            raise BadFileError(f"line {self.count}: it is over the limit of {limit} MiB")
        if self.count - self.end_of_last_row > MAX_LINES_BETWEEN_ROWS:
            raise BadFileError(
                f"line {self.end_of_last_row + 1}: no row ends within the limit of"
                f" {MAX_LINES_BETWEEN_ROWS:,} lines. Delete the empty lines"
            )
        if "\0" in line:
            raise BadFileError(
                f"line {self.count}: it has a zero byte. The file is damaged, or it needs"
                " --encoding, such as --encoding utf-16"
            )
        return line


def _find_header(lines: Lines, renames: Renames) -> tuple[ColumnPositions, str]:
    """Skip any title, and return the header with the separator that makes the most sense of it."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    skipped = []
    for line in islice(lines, MAX_LINES_ABOVE_HEADER):
        layouts = {each: read_layout(_cells(line, each), renames) for each in SEPARATORS}
        separator = max(layouts, key=lambda each: len(layouts[each].columns))
        layout = layouts[separator]
        if len(layout.columns) >= 2 and "key" in layout.columns:
            return layout, separator
        if len(layout.columns) >= max(4, len(layout.unknown)):
            raise BadFileError(
                f"line {lines.count}: the header has no `Issue key` column. Export the issues again"
                ' with their keys, or name the column of keys with --column "HEADER=Issue key"'
            )
        skipped.append(line)
    raise _why_no_header(skipped, renames)


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _why_no_header(lines: list[str], renames: Renames) -> BadFileError:
    """Tell an export in a language that gadak does not know, by its issue keys, from other text."""
    for separator in SEPARATORS:
        headers: list[str] = []
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            keys = [n for n, cell in enumerate(cells[: len(headers)]) if is_issue_key(cell.strip())]
            if keys and len(headers) > 1:
                return _unknown_headers(read_layout(headers, renames), headers[keys[0]])
            if sum(map(bool, cells)) > sum(map(bool, headers)):
                headers = [cell.strip() for cell in cells]
    return BadFileError(_NOT_AN_EXPORT)


def _unknown_headers(layout: ColumnPositions, above_keys: str) -> BadFileError:
    needed = [english_header(column) for column in _NEEDED_COLUMNS]
    options = [
        f'--column "{above_keys if column == "key" else "HEADER"}={english_header(column)}"'
        for column in _NEEDED_COLUMNS
        if column not in layout.columns
    ]
    unknown = list(dict.fromkeys(layout.headers[position][:60] for position in layout.unknown))
    more = ", ..." if len(unknown) > _MAX_HEADERS_SHOWN else ""
    return BadFileError(
        f"its headers are not known: {', '.join(unknown[:_MAX_HEADERS_SHOWN])}{more}. gadak needs"
        f" {', '.join(needed)}. Export the issues again with English as the language of your Jira"
        f" profile, or put the file's headers in place of HEADER here: {' '.join(options)}"
    )


def read_records(lines: Lines, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each row that has any text, with the line that the row starts on."""
    start = lines.count + 1
    try:
        for record in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            cells = [cell.strip() for cell in record]
            if any(cells):
                lines.end_of_last_row = lines.count
                yield start, cells
            start = lines.count + 1
    except csv.Error as error:
        if "end of data" in str(error):
            cause = "a quote in this row is never closed, so the file is cut off or damaged"
        else:
            cause = f"the row is damaged ({error})"
        raise BadFileError(f"line {start}: {cause}") from error


def _no_key(row: Row) -> BadFileError:
    if key := row.one("key"):
        return row.error(
            f'"{key[:40]}" is not an issue key, so the cells may be in the wrong columns'
        )
    return row.error("the row has no issue key")
