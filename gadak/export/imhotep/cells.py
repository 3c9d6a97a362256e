"""How text, times, lists and people are written in a cell."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from typing import NamedTuple

import orjson

from gadak.base.times import midnight
from gadak.export.imhotep.window import DAY
from gadak.model.catalog import User
from gadak.model.records import UNSET, Value

TRUNCATED = "<TRUNCATED>"
NO_DAY = "0"
CREATION = ""  # stands in for the id of a changelog entry, since creation has none

Cells = dict[str, str]  # by column
Edits = defaultdict[str, Cells]  # by the id of a changelog entry, the cells that it sets

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})


class TimeCells(NamedTuple):
    """The three ways in which the builder writes one instant."""

    day: str  # yyyyMMdd
    local_time: str  # yyyy-MM-dd HH:mm:ss
    timestamp: str  # epoch milliseconds


def escape(text: str | None) -> str:
    """Write out tabs and line breaks, which would end the cell or the row."""
    if not text:
        return ""
    return text if text.isprintable() else text.translate(_ESCAPES)


def milliseconds(stamp: str) -> int:
    """Convert a time of the mirror to epoch milliseconds."""
    return round(datetime.fromisoformat(stamp).timestamp() * 1000)


def seconds(span: int) -> str:
    """Convert milliseconds to whole seconds.

    It rounds toward zero, because a span is negative when an action is older than its issue.
    """
    return f"{span // 1000}" if span >= 0 else f"{int(span / 1000)}"


def time_cells(at: int, zone: tzinfo) -> TimeCells:
    """Write epoch milliseconds as a day and a time in `zone`.

    Near the ends of the years 1 to 9999 there may be no such day, which is then written as unset.
    """
    try:
        if at >= 0:
            moment = datetime.fromtimestamp(at // 1000, zone)
        else:  # Windows has no timestamps before 1970
            moment = (_EPOCH + timedelta(seconds=at // 1000)).astimezone(zone)
    except (OverflowError, ValueError):
        return TimeCells(NO_DAY, "", str(at))
    local = moment.isoformat(" ")[:19]
    return TimeCells(local[:10].replace("-", ""), local, str(at))


def end_of_day(day: str | None, zone: tzinfo) -> str:
    """Return the epoch second of the midnight that ends `day`, or nothing if it is no date."""
    try:
        return str(int(midnight(date.fromisoformat(day or "") + DAY, zone).timestamp()))
    except (ValueError, OverflowError):
        return ""


def truncate_list(items: Sequence[str], separator: str, limit: int | None) -> str:
    """Join `items`, dropping whole ones from the end until the text fits in `limit`."""
    whole = separator.join(items)
    if not limit or _java_length(whole) <= limit:
        return whole
    kept = []
    room = limit - len(TRUNCATED)
    for item in items:
        room -= _java_length(item + separator)
        if room < 0:
            break
        kept.append(item)
    return separator.join([*kept, TRUNCATED])


def truncate_text(text: str, limit: int | None) -> str:
    """Cut `text` to fit in `limit`, without leaving half of a character."""
    if not limit or _java_length(text) <= limit:
        return text
    kept = text.encode("utf-16-le")[: 2 * (limit - len(TRUNCATED))]
    return kept.decode("utf-16-le", "ignore") + TRUNCATED


def _java_length(text: str) -> int:
    """Count UTF-16 units, as the builder does. An emoji is two."""
    return len(text.encode("utf-16-le")) // 2


class PersonCells(NamedTuple):
    name: str
    login: str
    groups: str


_NOBODY = PersonCells("", "", "")
_NO_AUTHOR = PersonCells("No User", "nouser", "")  # the builder's words for an anonymous action


class PersonLookup:
    def __init__(self, users: Mapping[str, User]) -> None:
        self._users = users
        self.cells = cache(self._cells)

    def look_up(self, person: Value) -> PersonCells:
        """Return today's name, login and groups. Cloud has no logins, so the id stands in."""
        user = self._users.get(person.id or "") or User(person.id or "", None)
        name = user.name or person.name or f"Unknown User {user.id}"
        groups = "|".join(orjson.loads(user.groups or "[]"))
        return PersonCells(name, user.login or user.id, groups)

    def _cells(self, role: str, person: Value) -> Cells:
        if person != UNSET:
            found = self.look_up(person)
        else:
            found = _NO_AUTHOR if role == "actor" else _NOBODY
        return {
            role: escape(found.name),
            f"{role}username": escape(found.login),
            f"{role}groups*|": escape(found.groups),
        }
