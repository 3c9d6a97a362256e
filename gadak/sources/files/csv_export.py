"""Jira's CSV export: one row for each issue, with names in place of ids.

The file is read twice. The first pass finds out how it writes its dates, what its custom fields
hold, and which of its columns would be lost.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.issue_keys import is_issue_key, split_issue_key
from gadak.model.records import UNKNOWN_VISIBILITY, Value
from gadak.sources.files import records
from gadak.sources.files.csv_columns import ENGLISH, meaning_of_value
from gadak.sources.files.csv_rows import Row, read_rows
from gadak.sources.files.date_names import DateNames, UnclearDateError
from gadak.sources.files.dates import month_name, read_date, read_day_number
from gadak.sources.files.records import (
    KNOWN_TYPES,
    STANDARD_TYPE,
    BadFileError,
    DateOrder,
    FileFacts,
    Format,
    IssueCopy,
    Payload,
    ReadOptions,
    shape_custom_value,
)
from gadak.sources.files.streams import Opener
from gadak.text.folding import fold_accents_and_case

DATE_COLUMNS = ("created", "updated", "resolutiondate", "duedate", "statuscategorychangedate")
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
_ALL_DIGITS_DATE = re.compile(r"\d\d?[/-]\d\d?[/-]\d\d")
# As Jira or a spreadsheet writes a number. `007` and `1.10` are names that look like numbers.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,](0|\d*[1-9]))?")
# With a spreadsheet's separators between thousands, or with a currency or a percent sign.
_FORMATTED_NUMBER = re.compile(r"-?[$€£¥₩]? ?(\d+|\d{1,3}([,.'\s]\d{3})+)([.,]\d+)? ?[$€£%]?")
_AMBIGUOUS_COMMA = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # Jira itself writes no commas

_POINTS_NAMES = ("story points", "story point estimate")

ROWS_IN_A_PART = 1000  # where Jira cuts an export off, unless an administrator changes that

_CHOICES = {
    "status": "statuses",
    "issuetype": "issue_types",
    "priority": "priorities",
    "resolution": "resolutions",
}
_CATEGORIES = ("new", "indeterminate", "done")
_UNUSED = ("unused", "workratio")
# Only these headers repeat in a file as Jira wrote it, apart from links and custom fields.
_LISTS = (
    *("labels", "components", "fixVersions", "versions", "watchers"),
    *("comment", "worklog", "attachment"),
)
# Nobody picks all of these by hand, so they show an export of all fields.
_SIGNS_OF_ALL_FIELDS = {"description", "creator", "votes"}
_SIGNS_OF_ALL_COLUMNS = {"votes", "workratio"}
# A spreadsheet may add `.0`, or a separator between thousands.
_WHOLE_NUMBER = re.compile(r"(?P<digits>\d+|\d{1,3}([,.'\s]\d{3})+)([.,]00?)?")
_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+?0?\d")
_AMOUNTS = ("votes", "timeoriginalestimate", "timeestimate", "timespent")


class Survey(NamedTuple):
    names: DateNames
    date_order: DateOrder
    field_types: dict[str, str | None]  # by the custom field's name; None where it is just text
    has_unknown_values: bool  # under headers that gadak does not know


class _LostColumns:
    """Collects the headers of the columns that have values and do not reach the mirror."""

    def __init__(self) -> None:
        self.unknown: dict[str, None] = {}
        self._unused: dict[str, None] = {}
        self._repeated: dict[str, None] = {}
        self._categories: dict[str, None] = {}  # the names of those that are not known

    def add(self, row: Row) -> None:
        headers = row.layout.headers
        for position in row.layout.unknown:
            if row.cells[position]:
                self.unknown[headers[position] or f"column {position + 1} (no header)"] = None
        for column, positions in row.layout.columns.items():
            if column in _UNUSED:
                self._unused.update((headers[n], None) for n in positions if row.cells[n])
            elif len(positions) > 1 and column not in _LISTS:
                lost = (n for n in positions if row.cells[n] not in ("", row.one(column)))
                self._repeated.update((f"{headers[n]} (column {n + 1})", None) for n in lost)
        if (category := row.one("category")) and meaning_of_value(category) not in _CATEGORIES:
            self._categories[category[:40]] = None

    def report(self, facts: FileFacts) -> None:
        if self.unknown:
            facts.warnings.append(
                f"these columns are not known, and are left out: {', '.join(self.unknown)}. To read"
                ' one, give --column "HEADER=English header", or "HEADER=Custom field (NAME)"'
            )
        if self._repeated:
            facts.warnings.append(
                "these columns are left out where an earlier one of the same meaning has a value:"
                f" {', '.join(self._repeated)}"
            )
        if self._categories:
            facts.warnings.append(
                "these status categories are not known, and are left out:"
                f" {', '.join(list(self._categories)[:10])}"
            )
        if self._unused:
            facts.notes.append(f"a mirror has no use for {', '.join(self._unused)}")


def _survey(rows: Callable[[], Iterator[Row]], options: ReadOptions, facts: FileFacts) -> Survey:
    """Work out how the file writes its values. Raise BadFileError if that is ambiguous."""
    language = options.language or next((row.layout.language for row in rows()), ENGLISH)
    names = DateNames(language, lambda: _month_names(rows()))
    evidence, lost = _OrderEvidence(names), _LostColumns()
    shapes: dict[str, dict[str, str]] = {}  # for each field, the first cell of each shape
    for row in rows():
        lost.add(row)
        with _naming_line(row):
            if not options.date_order:
                evidence.add(row)
            for name, positions in row.layout.custom.items():
                seen = shapes.setdefault(name, {})
                if "text" not in seen:
                    for cell in row.at(positions):
                        seen.setdefault(_shape(cell, names), f'"{cell[:40]}" on line {row.line}')
    lost.report(facts)
    types = {name: _field_type(name, set(seen)) for name, seen in shapes.items()}
    facts.warnings += [
        f"{name} is read as text, because of {seen['formatted']}. If it holds numbers,"
        " save the column without separators between thousands, and without units"
        for name, seen in shapes.items()
        if seen.keys() - {"number"} == {"formatted"} and not types[name]
    ]
    for name, seen in shapes.items():
        # Points are always read as numbers, so one that could be misread must stop the import.
        if "formatted" in seen and fold_accents_and_case(name) in _POINTS_NAMES:
            raise BadFileError(
                f"{name} has {seen['formatted']}, which is not a plain number. Save the column"
                " without separators between thousands, and without units"
            )
    return Survey(names, options.date_order or evidence.decide(), types, bool(lost.unknown))


@contextmanager
def _naming_line(row: Row) -> Iterator[None]:
    try:
        yield
    except UnclearDateError as error:
        raise row.error(str(error)) from error


def _month_names(rows: Iterator[Row]) -> Iterator[str]:
    for row in rows:
        yield from filter(None, map(month_name, _dates(row)))


def _shape(cell: str, names: DateNames) -> str:
    if _NUMBER.fullmatch(cell) and not _AMBIGUOUS_COMMA.fullmatch(cell):
        return "number"
    if _FORMATTED_NUMBER.fullmatch(cell) and not re.fullmatch(r"\d+(\.\d+)*", cell):
        return "formatted"  # digits and dots alone are more likely a code or a version
    moment = read_date(cell, "dmy", names) or read_date(cell, "mdy", names)
    # Without a time, `1.2.10` is more likely a version than a date.
    if moment is None or re.fullmatch(r"\d+\.\d+\.\d\d", cell):
        return "text"
    return "time" if moment.hour or moment.minute else "day"


def _field_type(name: str, shapes: set[str]) -> str | None:
    if known := KNOWN_TYPES.get(fold_accents_and_case(name)):
        return known
    if shapes == {"number"}:
        return STANDARD_TYPE + "float"
    if shapes == {"day"}:
        return STANDARD_TYPE + "datepicker"
    if shapes and shapes <= {"day", "time"}:
        return STANDARD_TYPE + "datetime"
    return None


class _OrderEvidence:
    """Counts the evidence against day-first dates, and against month-first dates."""

    def __init__(self, names: DateNames) -> None:
        self._names = names
        self._impossible: Counter[DateOrder] = Counter()
        self._out_of_sequence: Counter[DateOrder] = Counter()
        self._example: tuple[int, str] | None = None  # a line and a date that has two readings

    def add(self, row: Row) -> None:
        cells = [cell for cell in _possible_dates(row) if _ALL_DIGITS_DATE.match(cell)]
        for cell in cells:
            day_first, month_first = (read_date(cell, order, self._names) for order in _ORDERS)
            if day_first and month_first:
                if day_first != month_first:
                    self._example = self._example or (row.line, cell)
            elif day_first or month_first:
                self._impossible["mdy" if day_first else "dmy"] += 1
        if cells:
            self._out_of_sequence.update(
                order for order in _ORDERS if not _in_sequence(row, order, self._names)
            )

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


def _dates(row: Row) -> Iterator[str]:
    for column in DATE_COLUMNS:
        yield from row.all(column)
    yield from _comment_dates(row)


def _possible_dates(row: Row) -> Iterator[str]:
    yield from _dates(row)
    for positions in row.layout.custom.values():
        yield from row.at(positions)


def _comment_dates(row: Row) -> list[str]:
    """Return the dates of comments and attachments, which a spreadsheet does not respell."""
    return [cell.partition(";")[0] for cell in row.all("comment") + row.all("attachment")]


def _in_sequence(row: Row, order: DateOrder, names: DateNames) -> bool:
    """Tell whether, in this order, all that happened lies between `Created` and `Updated`."""
    created, updated = (
        read_date(row.one(column), order, names) for column in ("created", "updated")
    )
    between = [
        read_date(cell, order, names) for cell in row.all("resolutiondate") + _comment_dates(row)
    ]
    days = sorted(moment.date() for moment in between if moment)
    sequence = [*_days(created), *days, *_days(updated)]
    return sequence == sorted(sequence)


def _days(moment: datetime | None) -> list[date]:
    return [moment.date()] if moment else []


def read_csv(open_bytes: Opener, options: ReadOptions, facts: FileFacts) -> Iterator[IssueCopy]:
    survey = _survey(lambda: read_rows(open_bytes, options, []), options, facts)
    if isinstance(options.zone, ZoneInfo) or options.zone == UTC:  # an offset has no name
        facts.account_zone = str(options.zone)
    reader = _IssueReader(survey, options, facts)
    lacks_summary = False
    count = 0
    for row in read_rows(open_bytes, options, facts.warnings):
        lacks_summary = lacks_summary or "summary" not in row.layout.columns
        count += 1
        with _naming_line(row):
            copy = reader.read(row)
        yield copy
    if lacks_summary:
        facts.warnings.append("it has no Summary column")
    if count == ROWS_IN_A_PART:
        facts.warnings.append(
            f"it has exactly {count:,} issues, which is where Jira cuts an export off. If the"
            " search found more, import the other parts too"
        )


class _IssueReader:
    def __init__(self, survey: Survey, options: ReadOptions, facts: FileFacts) -> None:
        self._order, self._names = survey.date_order, survey.names
        self._knows_all_columns = not survey.has_unknown_values
        self._zone = options.zone
        self._specs: dict[str, FieldSpec] = {}
        for name, field_type in survey.field_types.items():
            field_id = records.custom_field_named(name, field_type, facts.catalog)
            self._specs[name] = custom_field(field_id, field_type, None)

    def read(self, row: Row) -> IssueCopy:
        key, columns = row.one("key").upper(), row.layout.columns
        project_key, _ = split_issue_key(key)
        project = {**records.named("projects", project_key), "key": project_key}
        fields: Payload = {"project": {**project, "name": row.one("project") or None}}
        for column in columns:
            self._read_column(row, column, fields, project_key)
        _add_category_and_parent(row, fields)
        if row.layout.links:
            fields["issuelinks"] = list(_links(row))
        for name, positions in row.layout.custom.items():
            spec = self._specs[name]
            values = [Value(None, self._custom_text(spec, cell)) for cell in row.at(positions)]
            fields[spec.jira_id] = shape_custom_value(spec, values, project_key)
        issue_id = _whole_number(row, "id")
        moment = read_date(row.one("updated") or row.one("created"), self._order, self._names)
        has_all_columns = columns.keys() >= _SIGNS_OF_ALL_COLUMNS
        return IssueCopy(
            Format.CSV,
            {"id": issue_id and str(issue_id), "key": key, "fields": dict(sorted(fields.items()))},
            updated_as_written=row.one("updated"),
            zone_is_assumed=not (self._zone or (moment and moment.tzinfo)),
            has_all_fields=columns.keys() >= _SIGNS_OF_ALL_FIELDS,
            absent_lists_are_empty=has_all_columns and self._knows_all_columns,
            link_columns=sorted(
                f"{direction} {fold_accents_and_case(name)}" for direction, name in row.layout.links
            ),
        )

    def _read_column(self, row: Row, column: str, fields: Payload, project_key: str) -> None:
        """Put what one column says into `fields`. Most have the name of their field."""
        cell = row.one(column)
        match column:
            case "summary" | "description" | "environment":
                fields[column] = cell or None
            case _ if (role := column.removesuffix("_id")) in ("assignee", "reporter", "creator"):
                fields[role] = _person(row.one(role), row.one(f"{role}_id"))
            case "timeoriginalestimate" | "timeestimate" | "timespent":
                fields[column] = _whole_number(row, column)
            case "votes":
                fields[column] = {"votes": _whole_number(row, column) or 0}
            case "security":
                fields[column] = {"name": cell} if cell else None
            case "watchers":
                fields["watches"] = {"watchCount": len(row.all(column))}
            case "labels":
                fields[column] = " ".join(row.all(column)).split()
            case "components":
                fields[column] = [records.named(column, name) for name in row.all(column)]
            case "fixVersions" | "versions":
                fields[column] = [
                    records.named("versions", n, project_key) for n in row.all(column)
                ]
            case "comment":
                fields[column] = {"comments": _numbered(self._comments(row))}
            case "worklog":
                fields[column] = {"worklogs": _numbered(self._worklogs(row))}
            case "attachment":
                fields[column] = _numbered(self._attachments(row))
            case "duedate":
                fields[column] = self._required_time(row, column)[:10] if cell else None
            case _ if column in DATE_COLUMNS:
                fields[column] = self._required_time(row, column) if cell else None
            case _ if column in _CHOICES:
                is_set = cell and (column == "status" or meaning_of_value(cell) != "unset")
                fields[column] = records.named(_CHOICES[column], cell) if is_set else None

    def _time(self, text: str) -> str | None:
        moment = read_date(text.strip(), self._order, self._names)
        return self._in_zone(moment) if moment else None

    def _in_zone(self, moment: datetime) -> str:
        return moment.replace(tzinfo=moment.tzinfo or self._zone or UTC).isoformat()

    def _required_time(self, row: Row, column: str) -> str:
        cell = row.one(column)
        if moment := read_date(cell, self._order, self._names) or read_day_number(cell):
            return self._in_zone(moment)
        if any(read_date(cell, order, self._names) for order in _ORDERS):
            first = "day" if self._order == "dmy" else "month"
            cause = f"is not a date with the {first} first. Check --date-order and the other dates"
        else:
            cause = "is not a date. If a spreadsheet changed it, import the file as Jira wrote it"
        raise row.error(f'"{cell[:40]}" under {_header(row, column)} {cause}')

    def _custom_text(self, spec: FieldSpec, cell: str) -> str:
        if spec.kind is Kind.NUMBER:
            return unicodedata.normalize("NFKC", cell)  # East Asian keyboards type wide digits
        return self._time(cell) or cell if spec.kind in (Kind.DATE, Kind.DATETIME) else cell

    def _comments(self, row: Row) -> Iterator[Payload]:
        for cell in row.all("comment"):
            date, author, body = _padded(cell.split(";", 2), 3)
            if created := self._time(date):
                comment = {"created": created, "author": records.user(author.strip()), "body": body}
            else:
                # Someone typed it into the sheet. All that is known is that it is there by now.
                column = "updated" if row.one("updated") else "created"
                comment = {"created": self._required_time(row, column), "body": cell}
            yield {**comment, "visibility": {"type": UNKNOWN_VISIBILITY}}  # the cell does not say

    def _worklogs(self, row: Row) -> Iterator[Payload]:
        for cell in row.all("worklog"):
            _, date, author, seconds = _padded(cell.rsplit(";", 3), 4)
            started = self._time(date)
            if not (started and seconds.isdecimal()):
                raise _wrong_shape(row, "worklog", cell, "comment;date;author;seconds")
            yield {
                "started": started,
                "author": records.user(author),
                "timeSpentSeconds": int(seconds),
                "visibility": {"type": UNKNOWN_VISIBILITY},  # the cell does not say
            }

    def _attachments(self, row: Row) -> Iterator[Payload]:
        for cell in row.all("attachment"):
            date, author, rest = _padded(cell.split(";", 2), 3)
            filename, _, url = rest.rpartition(";")
            if not (created := self._time(date)):
                raise _wrong_shape(row, "attachment", cell, "date;author;file name;address")
            yield {
                "created": created,
                "author": records.user(author),
                "filename": filename,
                "content": url,
            }


def _add_category_and_parent(row: Row, fields: Payload) -> None:
    category = meaning_of_value(row.one("category"))
    if category in _CATEGORIES and fields.get("status"):
        fields["status"]["statusCategory"] = {"key": category}
    if fields.get("issuetype"):
        fields["issuetype"] = records.with_level(fields["issuetype"])
        is_server = row.layout.columns.keys().isdisjoint(["assignee_id", "reporter_id", "category"])
        if row.one("parent_id") and is_server:
            fields["issuetype"]["subtask"] = True  # on Server, nothing else has a parent
    if row.layout.columns.keys().isdisjoint(["parent", "parent_id", "parent_key"]):
        return
    parent: Payload = {}
    for column in ("parent", "parent_id", "parent_key"):
        cell = row.one(column).upper()
        if is_issue_key(cell):
            parent["key"] = cell
        elif cell:
            parent["id"] = str(_whole_number(row, column))
    fields["parent"] = parent or None


def _person(name: str, account_id: str) -> Payload | None:
    """Read a person. Cloud gives a display name with an account id, and Server only a login."""
    if account_id:
        return {"accountId": account_id, "displayName": name or None}
    return None if meaning_of_value(name) == "unset" else records.user(name)


def _links(row: Row) -> Iterator[Payload]:
    for (direction, name), positions in row.layout.links.items():
        for cell in row.at(positions):
            if not is_issue_key(key := cell.upper()):
                header = row.layout.headers[positions[0]]
                raise row.error(f'"{cell[:40]}" under {header} is not an issue key')
            yield {"type": records.named("link_types", name), f"{direction}Issue": {"key": key}}


def _whole_number(row: Row, column: str) -> int | None:
    if not (cell := row.one(column)):
        return None
    # A spreadsheet rounds what it writes with an exponent, which would turn one id into another.
    if column in _AMOUNTS and _EXPONENT.fullmatch(cell):
        return round(float(cell))
    if len(cell) > 18 or not (number := _WHOLE_NUMBER.fullmatch(cell)):
        raise row.error(f'"{cell[:40]}" under {_header(row, column)} is not a whole number')
    return int(re.sub(r"\D", "", number["digits"]))


def _numbered(entries: Iterator[Payload]) -> list[Payload]:
    """Give ids to the comments, worklogs or attachments of an issue, which CSV leaves out."""
    return [
        {"id": f"{records.CSV_ID_PREFIX}{number}", **entry}
        for number, entry in enumerate(entries, 1)
    ]


def _padded(parts: list[str], count: int) -> list[str]:
    return parts + [""] * (count - len(parts))


def _header(row: Row, column: str) -> str:
    return row.layout.headers[row.layout.columns.get(column, [0])[0]]


def _wrong_shape(row: Row, column: str, cell: str, shape: str) -> Exception:
    return row.error(f'"{cell[:40]}" under {_header(row, column)} is not `{shape}`')
