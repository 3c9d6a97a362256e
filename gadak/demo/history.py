"""The changelog items that Jira writes when a field changes."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from gadak.demo.adf import plain_text
from gadak.demo.catalog import Field, Named, User

_LOGGED_BY_MEMBER = {"components", "fixVersions", "versions"}
_SECONDS = {"timespent", "timeestimate", "timeoriginalestimate"}


class Side(NamedTuple):
    """A value before or after a change. It holds a whole user, whose id differs by dialect."""

    id: str | User | None = None
    text: str | None = None


@dataclass(slots=True)
class Change:
    field_id: str
    field_name: str  # as it was called at the time
    old: Side
    new: Side


@dataclass(slots=True)
class Entry:
    id: str
    at: datetime
    author: User | None
    changes: list[Change]


def change(field: Field, old: Side, new: Side) -> Change:
    return Change(field.id, field.logged_as or field.name, old, new)


def changes(field: Field, old: Any, new: Any) -> list[Change]:
    """Return the changelog items for a field that goes from `old` to `new`."""
    if old == new:
        return []
    if field.id in _LOGGED_BY_MEMBER:
        removed = [change(field, _side(field, v), Side()) for v in old if v not in new]
        return removed + [change(field, Side(), _side(field, v)) for v in new if v not in old]
    return [change(field, _side(field, old), _side(field, new))]


def _side(field: Field, value: Any) -> Side:
    if field.kind == "sprint":
        return Side(", ".join(s.id for s in value), ", ".join(s.name for s in value))
    if field.id == "labels":
        return Side(None, " ".join(value))
    if value is None or value == []:
        return Side()
    if isinstance(value, list):
        return Side(f"[{', '.join(v.id for v in value)}]", ",".join(v.name for v in value))
    if isinstance(value, Named):
        return Side(value if isinstance(value, User) else value.id, value.name)
    if isinstance(value, date):
        text = f"{value.day}/{value:%b/%y}" if field.custom else f"{value} 00:00:00.0"
        return Side(value.isoformat(), text)
    if field.id in _SECONDS:
        return Side(str(value), str(value))
    if field.kind == "number":
        return Side(None, str(value).removesuffix(".0"))
    return Side(None, plain_text(value))
