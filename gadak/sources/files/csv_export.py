"""Jira's CSV export: one row for each issue, with names in place of ids.

That is whether its dates have the day or the month first, and what its custom fields hold.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from gadak.model.catalog import Field
from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.issue_keys import is_issue_key, split_issue_key
from gadak.model.records import UNKNOWN_VISIBILITY, Value
from gadak.sources.files import records
from gadak.sources.files.csv_dates import read_date, read_day_number
from gadak.sources.files.csv_rows import Row, read_rows
from gadak.sources.files.records import (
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

ROWS_IN_A_PART = 1000  # where Jira cuts an export off, unless an administrator changes that

_CHOICES = {
    "status": "statuses",
    "issuetype": "issue_types",
    "priority": "priorities",
    "resolution": "resolutions",
}
_CATEGORY_NAMES = {
    "new": "to do|new|por hacer|tareas por hacer|a faire|a fazer|itens pendentes|pendencias"
    "|zu erledigen|aufgaben|해야 할 일|할 일",
    "indeterminate": "in progress|en curso|en progreso|en cours|em andamento|in arbeit"
    "|wird ausgefuhrt|진행 중",
    "done": "done|complete|listo|finalizada|hecho|termine|termine(e)|concluido|itens concluidos"
    "|fertig|erledigt|완료",
}
_CATEGORIES = {name: key for key, names in _CATEGORY_NAMES.items() for name in names.split("|")}
# What a sheet that was made from Jira's printable view has in place of an empty cell.
_UNSET_NAMES = ("unresolved", "unassigned")
# A spreadsheet may add `.0`, or a separator between thousands.
_WHOLE_NUMBER = re.compile(r"(?P<digits>\d+|\d{1,3}([,.'\s]\d{3})+)([.,]00?)?")
_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+?0?\d")
_AMOUNTS = ("votes", "timeoriginalestimate", "timeestimate", "timespent")


class Survey(NamedTuple):
    date_order: DateOrder
    field_types: dict[str, str | None]  # by the custom field's name; None where it is just text
    warnings: list[str]


def survey_rows(rows: Iterable[Row], date_order: DateOrder | None) -> Survey:
    """Work out how the file writes its values. Raise BadFileError if that is ambiguous."""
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
        if "formatted" in seen and fold_accents_and_case(name) in _POINTS_NAMES:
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
    if known := _KNOWN_TYPES.get(fold_accents_and_case(name)):
        return known
    if shapes == {"number"}:
        return _STANDARD + "float"
    if shapes == {"day"}:
        return _STANDARD + "datepicker"
    if shapes and shapes <= {"day", "time"}:
        return _STANDARD + "datetime"
    return None


class _OrderEvidence:
    """Counts the evidence against day-first dates, and against month-first dates."""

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
    """Return the dates of comments and attachments, which a spreadsheet does not respell."""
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


def read_csv(open_bytes: Opener, options: ReadOptions, facts: FileFacts) -> Iterator[IssueCopy]:
    survey = survey_rows(read_rows(open_bytes, options.encoding, []), options.date_order)
    facts.warnings += survey.warnings
    if isinstance(options.zone, ZoneInfo) or options.zone == UTC:  # an offset has no name
        facts.account_zone = str(options.zone)
    reader = _IssueReader(survey, options, facts)
    unknown: dict[str, None] = {}
    lacks_summary = False
    count = 0
    for row in read_rows(open_bytes, options.encoding, facts.warnings):
        unknown.update(dict.fromkeys(row.layout.unknown))
        lacks_summary = lacks_summary or "summary" not in row.layout.columns
        count += 1
        yield reader.read(row)
    if lacks_summary:
        facts.warnings.append("it has no Summary column")
    if unknown:
        facts.warnings.append(
            f"these columns are not known, and are left out: {', '.join(unknown)}"
        )
    if count == ROWS_IN_A_PART:
        facts.warnings.append(
            f"it has exactly {count:,} issues, which is where Jira cuts an export off. If the"
            " search found more, import the other parts too"
        )


class _IssueReader:
    def __init__(self, survey: Survey, options: ReadOptions, facts: FileFacts) -> None:
        self._order = survey.date_order
        self._zone = options.zone
        self._specs: dict[str, FieldSpec] = {}
        for name, field_type in survey.field_types.items():
            field_id = records.invent_id("fields", name)
            facts.catalog.fields[field_id] = Field(field_id, name, custom=True, type=field_type)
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
        moment = read_date(row.one("updated") or row.one("created"), self._order)
        return IssueCopy(
            Format.CSV,
            {"id": issue_id and str(issue_id), "key": key, "fields": dict(sorted(fields.items()))},
            updated_as_written=row.one("updated"),
            zone_is_assumed=not (self._zone or (moment and moment.tzinfo)),
            has_all_fields=columns.keys() >= {"description", "creator", "votes"},
            link_columns=[
                f"{direction} {fold_accents_and_case(name)}" for direction, name in row.layout.links
            ],
        )

    def _read_column(self, row: Row, column: str, fields: Payload, project_key: str) -> None:
        """Put what one column says into `fields`. Most have the name of their field."""
        cell = row.one(column)
        match column:
            case "summary" | "description" | "environment":
                fields[column] = cell or None
            case "assignee" | "reporter" | "creator":
                fields[column] = _person(cell, row.one(f"{column} id"))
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
                is_set = cell and (column == "status" or cell.lower() not in _UNSET_NAMES)
                fields[column] = records.named(_CHOICES[column], cell) if is_set else None

    def _time(self, text: str) -> str | None:
        moment = read_date(text.strip(), self._order)
        return self._in_zone(moment) if moment else None

    def _in_zone(self, moment: datetime) -> str:
        return moment.replace(tzinfo=moment.tzinfo or self._zone or UTC).isoformat()

    def _required_time(self, row: Row, column: str) -> str:
        cell = row.one(column)
        if moment := read_date(cell, self._order) or read_day_number(cell):
            return self._in_zone(moment)
        if read_date(cell, "dmy") or read_date(cell, "mdy"):
            first = "day" if self._order == "dmy" else "month"
            cause = f"is not a date with the {first} first. Check --date-order and the other dates"
        else:
            cause = "is not a date. If a spreadsheet changed it, import the file as Jira wrote it"
        raise row.error(f'"{cell[:40]}" under {_header(row, column)} {cause}')

    def _custom_text(self, spec: FieldSpec, cell: str) -> str:
        return self._time(cell) or cell if spec.kind in (Kind.DATE, Kind.DATETIME) else cell

    def _comments(self, row: Row) -> Iterator[Payload]:
        for cell in row.all("comment"):
            date, author, body = _padded(cell.split(";", 2), 3)
            if created := self._time(date):
                yield {"created": created, "author": records.user(author.strip()), "body": body}
            else:
                # Someone typed it into the sheet. All that is known is that it is there by now.
                column = "updated" if row.one("updated") else "created"
                yield {"created": self._required_time(row, column), "body": cell}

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
    category = _CATEGORIES.get(fold_accents_and_case(row.one("category")))
    if category and fields.get("status"):
        fields["status"]["statusCategory"] = {"key": category}
    if fields.get("issuetype"):
        fields["issuetype"] = records.with_level(fields["issuetype"])
        if row.one("parent id") and "assignee id" not in row.layout.columns:
            fields["issuetype"]["subtask"] = True  # on Server, nothing else has a parent
    if row.layout.columns.keys().isdisjoint(["parent", "parent id", "parent key"]):
        return
    parent: Payload = {}
    for column in ("parent", "parent id", "parent key"):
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
    return None if name.lower() in _UNSET_NAMES else records.user(name)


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
    return [{"id": f"csv-{number}", **entry} for number, entry in enumerate(entries, 1)]


def _padded(parts: list[str], count: int) -> list[str]:
    return parts + [""] * (count - len(parts))


def _header(row: Row, column: str) -> str:
    return row.layout.headers[row.layout.columns.get(column, [0])[0]]


def _wrong_shape(row: Row, column: str, cell: str, shape: str) -> Exception:
    return row.error(f'"{cell[:40]}" under {_header(row, column)} is not `{shape}`')
