"""Reading the old or the new side of a changelog entry, by the kind of its field.

A side is an id and a text. What each of the two holds differs from kind to kind.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from gadak.base import times
from gadak.model.fields import FieldSpec, Kind
from gadak.model.issue_keys import is_issue_key
from gadak.model.records import UNSET, Change, Members, Value, number_text

KINDS_WITHOUT_IDS = (Kind.TEXT, Kind.RICH_TEXT, Kind.LABEL, Kind.NUMBER)
NOT_FLAGGED, FLAGGED = Value(None, "0"), Value(None, "1")
# A field in the role of the flag may be a choice between yes and no. These leave the flag down.
_WORDS_FOR_NO = {
    *("no", "n", "false", "0", "off", "none", "not blocked", "unblocked", "not flagged"),
    *("nein", "non", "não", "nee", "nej", "nie", "нет", "いいえ", "否", "아니요", "아니오"),
}

_CASCADE = re.compile(
    r"Parent values: (.*?)\((\d+)\)\s*(?:Level 1 values: (.*)\((\d+)\))?\s*", re.S
)
_ID = re.compile(r"[^\s,\[\]](?:[^,\[\]]*[^\s,\[\]])?")
# Jira joins the names of a list with a comma, with or without a space.
_NAME_SEPARATORS = (re.compile(", ?"), re.compile(",(?! )"), re.compile(", "))
_MINUTE = len("2026-01-01T00:00")
_DAY = len("2026-01-01")


def read_value(field: FieldSpec, side_id: str | None, text: str | None) -> Value:
    """Read one side of a change of a field that holds one value."""
    return _VALUE_READERS.get(field.kind, Value)(side_id, text)


def _read_issue(issue_id: str | None, text: str | None) -> Value:
    # Data Center's Parent Link may put the parent's summary after its key.
    first_word = (text or "").partition(" ")[0].removesuffix(":")
    key = first_word if is_issue_key(first_word) else text
    return Value(None if issue_id == key else issue_id, key)


def _read_cascade(side_id: str | None, text: str | None) -> Value:
    parent, child = split_cascade(text)
    if child.id:
        return Value(child.id, f"{parent.name} - {child.name}")
    if parent.id:
        return parent
    return Value(side_id, text) if text else UNSET


def split_cascade(text: str | None) -> tuple[Value, Value]:
    """Read the parent and the child option from the text of a cascading select's change."""
    if not (found := _CASCADE.fullmatch(text or "")):
        return UNSET, UNSET
    parent, parent_id, child, child_id = found.groups()
    return Value(parent_id, parent), Value(child_id, child)


def _read_day(text: str | None) -> str | None:
    if not text:
        return None
    if not text[:4].isdigit():
        with suppress(ValueError):
            return datetime.strptime(text.split(" ")[0] + "Z", "%d/%b/%y%z").date().isoformat()
        return text
    return text[:_DAY]


def _read_instant(text: str | None) -> str | None:
    with suppress(ValueError, OverflowError):
        return text and times.stamp(times.parse(text))
    return text


_VALUE_READERS: dict[Kind, Callable[[str | None, str | None], Value]] = {
    Kind.TEXT: lambda _, text: Value(None, text),
    Kind.RICH_TEXT: lambda _, text: Value(None, text),
    Kind.NUMBER: lambda _, text: Value(None, number_text(text)),
    Kind.FLAG: lambda side_id, text: read_flag(text or split_ids(side_id)),
    Kind.ISSUE: _read_issue,
    Kind.CASCADE: _read_cascade,
    # The text of a duration or a date is in the site's format. The id is seconds, or ISO 8601.
    Kind.SECONDS: lambda side_id, text: Value(None, side_id or text),
    Kind.DATE: lambda side_id, text: Value(None, _read_day(side_id or text)),
    Kind.DATETIME: lambda side_id, text: Value(None, _read_instant(side_id or text)),
}


def read_flag(given: object) -> Value:
    """Read a flag from a field's plain value or values. Any but a word for "no" raises it."""
    values = given if isinstance(given, list) else [given]
    is_raised = any(each and str(each).strip().casefold() not in _WORDS_FOR_NO for each in values)
    return FLAGGED if is_raised else NOT_FLAGGED


def split_ids(side_id: str | None) -> list[str]:
    """Split the ids of a list, which Jira writes as `1, 2` or as `[1, 2]`."""
    return _ID.findall(side_id) if side_id else []


def read_members(
    field: FieldSpec, side_id: str | None, text: str | None, known: Mapping[str, str]
) -> Members:
    """Read one side of a change of a list that is logged whole.

    A name may hold the comma that joins the names. `known` has the names of some members by id,
    or by name if they have no id. A name that cannot be told from its neighbours is None.
    """
    if field.kind is Kind.LABEL:
        return tuple(Value(None, label) for label in (text or "").split())
    ids = split_ids(side_id)
    if not ids:
        return tuple(Value(None, name) for name in split_names(text, known.values()) if name)
    if len(ids) == 1:
        return (Value(ids[0], known.get(ids[0], text)),)
    unnamed = [member_id for member_id in ids if member_id not in known]
    names = dict(zip(unnamed, _other_names(ids, text or "", known), strict=False))
    return tuple(Value(each, known.get(each) or names.get(each)) for each in ids)


def split_names(text: str | None, known_names: Iterable[str]) -> list[str]:
    """Split at each comma that is not inside a known name."""
    with_commas = sorted((name for name in known_names if "," in name), key=len, reverse=True)
    one_name = "|".join([*map(re.escape, with_commas), "[^,]*"])
    return re.findall(rf"(?:^|, ?)({one_name})(?=,|\Z)", text or "")


def _other_names(ids: Sequence[str], text: str, known: Mapping[str, str]) -> list[str]:
    """Return the names of the ids that `known` lacks, in their order. None, if they do not fit."""
    rest, wanted = text, len(ids)
    for name in sorted((known[each] for each in ids if each in known), key=len, reverse=True):
        rest, found = re.subn(rf"(?:^|, ?){re.escape(name)}(?=,|\Z)", "", rest, count=1)
        rest = rest.removeprefix(",").removeprefix(" ")
        wanted -= found
    if wanted == len([each for each in ids if each not in known]):
        return _split_into(rest, wanted)
    # A known member had another name in those days, so only its place can tell it.
    by_place = zip(ids, _split_into(text, len(ids)), strict=False)
    return [name for each, name in by_place if each not in known]


def _split_into(text: str, count: int) -> list[str]:
    if count == 1:
        return [text] if text else []
    splits = (separator.split(text) for separator in _NAME_SEPARATORS)
    return next((names for names in splits if len(names) == count), [])


def member_names(field: FieldSpec, present: Members, changes: Sequence[Change]) -> dict[str, str]:
    """Return the `known` of `read_members`: every name that the issue lets us be sure of."""
    known = {member.id or member.name: member.name for member in present if member.name}
    if field.kind is Kind.LABEL:
        return known
    sides = [side for c in changes for side in ((c.from_id, c.from_value), (c.to_id, c.to_value))]
    # Short lists are the easiest to split, and the names in them help with the longer ones.
    for side_id, text in sorted(sides, key=lambda side: len(split_ids(side[0]))):
        for member in read_members(field, side_id, text, known):
            if member.id and member.name:
                known.setdefault(member.id, member.name)
    return known


def same_value(field: FieldSpec, one: Value, other: Value) -> bool:
    """Tell whether two values are the same: by id if both have one, and else by name."""
    if one.id and other.id:
        return one.id == other.id
    if one.name is None or other.name is None:
        return one == other
    if field.kind is Kind.DATETIME:  # the changelog leaves out the seconds
        return one.name[:_MINUTE] == other.name[:_MINUTE]
    return one.name == other.name


def same_members(one: Members, other: Members) -> bool:
    """Tell whether two lists have the same members, in any order."""
    if all(member.id for member in (*one, *other)):
        return {member.id for member in one} == {member.id for member in other}
    return {member.name for member in one} == {member.name for member in other}
