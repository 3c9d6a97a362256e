"""The kinds of custom column. Each reads a value from a field's JSON or from the changelog."""

import re
from datetime import tzinfo
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from dateutil.parser import isoparse

from gadak.export.imhotep.cells import time_cells, truncate_list, truncate_text
from gadak.export.imhotep.definitions import HEADER, Definition
from gadak.export.imhotep.people import People
from gadak.model.records import Value
from gadak.sources.jira.entries import sprint_in_field
from gadak.sources.jira.plain import plain

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_CASCADE = re.compile(r"Parent values: (.*?)\(\d+\)(?:Level 1 values: (.*)\(\d+\))?", re.DOTALL)


class Plain:
    def __init__(self, definition: Definition, limit: int | None, *, numeric: bool = False) -> None:
        self.definition, self._limit, self._numeric = definition, limit, numeric

    def headers(self) -> list[str]:
        return [self.definition.imhotepfieldname]

    def of_field(self, value: Any) -> list[str]:
        return [self._cell(_texts(value))]

    def of_change(self, value: Value, present: Any) -> list[str]:
        text = value.name or ""
        if (self._numeric or type(present) in (int, float)) and _NUMBER.fullmatch(text):
            return [self._cell([_number(text)])]
        if not self.definition.separator or self.definition.split != "none":
            return [self._cell([text])]
        return [self._cell(_members(value, _texts(present)))]

    def _header(self, ending: str, prefix: str | None = None) -> str:
        own, name, suffix = HEADER.findall(self.definition.imhotepfieldname)[0]
        return f"{own}{name}{ending}{suffix}" if prefix is None else f"{prefix}{name}{ending}"

    def _cell(self, members: list[str]) -> str:
        definition, separator = self.definition, self.definition.separator
        if definition.split == "non_number":
            members = re.split("[^0-9]+", " ".join(members))
            if definition.splitconfig.removeemptystrings:
                members = list(filter(None, members))
        if definition.transformation != "none":
            members = [_transformed((separator or " ").join(members), definition.transformation)]
        if separator:
            return truncate_list(members, separator, self._limit)
        return truncate_text(" ".join(members), self._limit)


class Cascade(Plain):
    """A cascading select: parent and child in two columns, or together in one."""

    def headers(self) -> list[str]:
        return [self._header("1"), self._header("2")] if self._is_separate() else super().headers()

    def of_field(self, value: Any) -> list[str]:
        child = value.get("child") if isinstance(value, dict) else None
        return self._cells(" ".join(_texts(value)), " ".join(_texts(child)))

    def of_change(self, value: Value, present: Any) -> list[str]:
        match = _CASCADE.fullmatch(value.name or "")
        return self._cells(*match.groups("")) if match else self._cells("", "")

    def _is_separate(self) -> bool:
        return self.definition.multivaluefieldconfiguration == "separate"

    def _cells(self, parent: str, child: str) -> list[str]:
        texts = (
            [parent, child] if self._is_separate() else [" - ".join(filter(None, (parent, child)))]
        )
        return [self._cell([text]) for text in texts]


class Users(Plain):
    def __init__(self, definition: Definition, limit: int | None, people: People) -> None:
        super().__init__(definition, limit)
        self._people = people

    def headers(self) -> list[str]:
        return [*super().headers(), self._header("username")]

    def of_field(self, value: Any) -> list[str]:
        users = [user for user in _as_list(value) if isinstance(user, dict)]
        logins = [user.get("name") or user.get("accountId") or "" for user in users]
        return [self._cell(_texts(users)), self._cell(logins)]

    def of_change(self, value: Value, present: Any) -> list[str]:
        ids, names = _ids(value), _members(value, _texts(present))
        recorded = names if len(names) == len(ids) else [""] * len(ids)
        found = [self._people.look_up(person) for person in map(Value, ids, recorded)]
        names = [name for name, _, _ in found] or names
        return [self._cell(names), self._cell([login for _, login, _ in found])]


class Moment(Plain):
    def __init__(self, definition: Definition, zone: tzinfo) -> None:
        super().__init__(definition, None)
        self._zone = zone

    def headers(self) -> list[str]:
        parts = ("date", "int "), ("datetime", "string "), ("timestamp", "int ")
        return [self._header(ending, prefix) for ending, prefix in parts]

    def of_field(self, value: Any) -> list[str]:
        try:
            moment = isoparse(str(value))
            at = moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()
            return list(time_cells(round(at * 1000), self._zone))
        except (ValueError, OverflowError):
            return ["", "", ""]

    def of_change(self, value: Value, present: Any) -> list[str]:
        # The text is in the site's date format; the id is ISO.
        return self.of_field(value.id or value.name)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _texts(value: Any) -> list[str]:
    return [_text(member) for member in _as_list(value)]


def _text(value: Any) -> str:
    if isinstance(value, dict):
        value = value["value"] if "value" in value else plain(value)
    if isinstance(value, str):
        return (sprint_in_field(value).name or "") if ".sprint.Sprint@" in value[:80] else value
    if isinstance(value, bool):
        return str(value).lower()
    return _number(str(value)) if isinstance(value, int | float) else ""


def _number(text: str) -> str:
    """`5` and never `5.0`, which Imhotep would not take for an integer."""
    return f"{Decimal(text).normalize():f}"


def _ids(value: Value) -> list[str]:
    return re.findall(r"[^\s,\[\]][^,\[\]]*", value.id or "")


def _members(value: Value, known: list[str]) -> list[str]:
    """The changelog joins values with commas, which a value may also have."""
    if not value.name or len(_ids(value)) == 1:
        return [value.name] if value.name else []
    wholes = sorted((re.escape(text) for text in known if "," in text), key=len, reverse=True)
    return re.findall(rf"(?:^|, ?)({'|'.join([*wholes, '[^,]*'])})(?=,|\Z)", value.name)


def _transformed(text: str, transformation: str) -> str:
    if transformation == "first_number":
        return digits[0] if (digits := re.search("[0-9]+", text)) else ""
    if not _NUMBER.fullmatch(text.strip()):
        return ""
    return str(int((Decimal(text) * 1000).to_integral_value(ROUND_HALF_UP)))
