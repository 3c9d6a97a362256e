"""The ways in which a custom column writes a value.

`of_field` writes the present value, from Jira's JSON. `of_change` writes one side of a change.
"""

import re
from datetime import tzinfo
from decimal import ROUND_HALF_UP, Decimal

from dateutil.parser import isoparse

from gadak.export.imhotep.cells import time_cells, truncate_list, truncate_text
from gadak.export.imhotep.definitions import HEADER, Definition
from gadak.export.imhotep.people import PersonLookup
from gadak.model.changes import split_cascade, split_ids, split_names
from gadak.model.records import Json, Value
from gadak.sources.jira.entries import looks_like_sprints, sprint_in_field
from gadak.sources.jira.plain import NAME_KEYS, plain

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)


class TextFormat:
    """One cell with the value's text. The other formats build on it."""

    def __init__(
        self, definition: Definition, limit: int | None, *, is_number: bool = False
    ) -> None:
        self._definition = definition
        self._limit = limit
        self._is_number = is_number

    def headers(self) -> list[str]:
        return [self._definition.imhotepfieldname]

    def of_field(self, value: Json) -> list[str]:
        return [self._cell(_texts(value))]

    def of_change(self, value: Value, present: Json) -> list[str]:
        text = value.name or ""
        if (self._is_number or type(present) in (int, float)) and _NUMBER.fullmatch(text):
            return [self._cell([_number(text)])]
        if not self._definition.separator or self._definition.split != "none":
            return [self._cell([text])]
        return [self._cell(_member_names(value, present))]

    def _header_parts(self) -> tuple[str, str, str]:
        """Return the type, the name and the suffix of the header that the definition gives."""
        parts: tuple[str, str, str] = HEADER.findall(self._definition.imhotepfieldname)[0]
        return parts

    def _header_ending_in(self, ending: str) -> str:
        column_type, name, suffix = self._header_parts()
        return f"{column_type}{name}{ending}{suffix}"

    def _cell(self, members: list[str]) -> str:
        """Split, transform, join and truncate, as the definition says."""
        definition, separator = self._definition, self._definition.separator
        if definition.split == "non_number":
            members = re.split("[^0-9]+", " ".join(members))
            if definition.splitconfig.removeemptystrings:
                members = list(filter(None, members))
        if definition.transformation != "none":
            members = [_transform((separator or " ").join(members), definition.transformation)]
        if separator:
            return truncate_list(members, separator, self._limit)
        return truncate_text(" ".join(members), self._limit)


class CascadeFormat(TextFormat):
    """A cascading select: parent and child in two cells, or together in one."""

    def headers(self) -> list[str]:
        if self._is_separate():
            return [self._header_ending_in("1"), self._header_ending_in("2")]
        return super().headers()

    def of_field(self, value: Json) -> list[str]:
        child = value.get("child") if isinstance(value, dict) else None
        return self._cells(" ".join(_texts(value)), " ".join(_texts(child)))

    def of_change(self, value: Value, present: Json) -> list[str]:
        parent, child = split_cascade(value.name)
        return self._cells(parent.name or "", child.name or "")

    def _is_separate(self) -> bool:
        return self._definition.multivaluefieldconfiguration == "separate"

    def _cells(self, parent: str, child: str) -> list[str]:
        if self._is_separate():
            return [self._cell([parent]), self._cell([child])]
        return [self._cell([" - ".join(filter(None, (parent, child)))])]


class UserFormat(TextFormat):
    """One or several people: their names in one cell, and their logins in another."""

    def __init__(self, definition: Definition, limit: int | None, people: PersonLookup) -> None:
        super().__init__(definition, limit)
        self._people = people

    def headers(self) -> list[str]:
        return [*super().headers(), self._header_ending_in("username")]

    def of_field(self, value: Json) -> list[str]:
        users = [user for user in _as_list(value) if isinstance(user, dict)]
        logins = [str(user.get("name") or user.get("accountId") or "") for user in users]
        return [self._cell([_text(user) for user in users]), self._cell(logins)]

    def of_change(self, value: Value, present: Json) -> list[str]:
        ids, recorded = split_ids(value.id), _member_names(value, present)
        names = recorded if len(recorded) == len(ids) else [""] * len(ids)
        people = [self._people.look_up(person) for person in map(Value, ids, names)]
        shown = [person.name for person in people] or recorded
        return [self._cell(shown), self._cell([person.login for person in people])]


class TimeFormat(TextFormat):
    """A date or a time, in three cells as for the creation."""

    def __init__(self, definition: Definition, zone: tzinfo) -> None:
        super().__init__(definition, limit=None)
        self._zone = zone

    def headers(self) -> list[str]:
        _, name, _ = self._header_parts()
        return [f"int {name}date", f"string {name}datetime", f"int {name}timestamp"]

    def of_field(self, value: Json) -> list[str]:
        try:
            moment = isoparse(str(value))
            at = moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()
        except (ValueError, OverflowError):
            return ["", "", ""]
        cells = time_cells(round(at * 1000), self._zone)
        return list(cells) if cells.local_time else ["", "", ""]

    def of_change(self, value: Value, present: Json) -> list[str]:
        # The text is in the site's date format, and the id in ISO 8601.
        return self.of_field(value.id or value.name)


def _as_list(value: Json) -> list[Json]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _texts(value: Json) -> list[str]:
    return [_text(member) for member in _as_list(value)]


def _text(value: Json) -> str:
    """Return the text of one member. An object gives its name, however much else it holds."""
    if isinstance(value, dict):
        value = next((value[key] for key in NAME_KEYS if key in value), None) or plain(value)
    if isinstance(value, str):
        return _sprint_name(value) if looks_like_sprints([value]) else value
    if isinstance(value, bool):
        return str(value).lower()
    return _number(str(value)) if isinstance(value, int | float) else ""


def _sprint_name(text: str) -> str:
    try:
        return sprint_in_field(text).name or ""
    except ValueError:
        return ""  # the mirror's caveats name the issue


def _number(text: str) -> str:
    """Write `5` and never `5.0`, which Imhotep would not take for an integer."""
    return f"{Decimal(text).normalize():f}"


def _member_names(value: Value, present: Json) -> list[str]:
    """Split one side of a change at its commas, except those inside a present value."""
    if not value.name:
        return []
    if len(split_ids(value.id)) == 1:
        return [value.name]
    return split_names(value.name, _texts(present))


def _transform(text: str, transformation: str) -> str:
    if transformation == "first_number":
        return digits[0] if (digits := re.search("[0-9]+", text)) else ""
    if not _NUMBER.fullmatch(text.strip()):
        return ""
    return str(int((Decimal(text) * 1000).to_integral_value(ROUND_HALF_UP)))
