"""Merging the copies of one issue that come from several files.

The copy with the later `updated` wins. What it lacks is taken from the other, and where both say
the same thing, the richer format's way of saying it is kept.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from operator import attrgetter
from typing import Any, NamedTuple

from gadak.base import times
from gadak.sources.files.records import Format, IssueCopy, Payload
from gadak.sources.jira.payloads import utc
from gadak.sources.jira.values import plain
from gadak.text.folding import fold_accents_and_case

# The shortest time that each format can tell apart, in seconds.
_PRECISION = {Format.CSV: 60.0, Format.XML: 1.0, Format.REST: 0.001, Format.BACKUP: 0.001}
# Time zones differ by whole quarters of an hour, and by no more than this.
_QUARTER_HOUR = 15 * 60
_MAX_ZONE_SECONDS = 26 * 3600


class _RecordList(NamedTuple):
    """A list of dated records, such as comments."""

    key: str | None  # where the records are in the field's object; None if the field is the list
    time: str  # where a record has its time


_RECORD_LISTS = {
    "comment": _RecordList("comments", "created"),
    "worklog": _RecordList("worklogs", "started"),
    "attachment": _RecordList(None, "created"),
}
_CHANGELOG = _RecordList("histories", "created")
_TIMES = ("updated", "resolutiondate", "statuscategorychangedate")


def merge_formats(copies: Sequence[IssueCopy]) -> IssueCopy:
    """Merge an issue's copies, which are of different formats. Their order does not matter."""
    return reduce(_merge, sorted(copies, key=attrgetter("format"), reverse=True))


def merge_reimport(stored: IssueCopy, new: IssueCopy) -> IssueCopy:
    """Merge two copies of one format."""
    if new.updated_as_written != stored.updated_as_written:
        return _merge(new, stored)
    # It is the same state of the issue. It may be read again to correct --timezone or
    # --date-order, so the times are not compared.
    if new.zone_is_assumed and not stored.zone_is_assumed:
        return _Merger(stored, new, is_tie=True).merged()
    return _Merger(new, stored, is_tie=True).merged()


def are_different_issues(one: IssueCopy, other: IssueCopy) -> bool:
    """Tell two issues with one id from an issue that moved, which keeps its time of creation."""
    first, second = (epoch_seconds(copy.fields.get("created")) for copy in (one, other))
    if one.key == other.key or first is None or second is None:
        return False
    return not _is_same_instant(first, second, one, other)


def epoch_seconds(time: Any) -> float | None:
    """Read one of a payload's times. Return None if it is missing or cannot be read."""
    try:
        moment: datetime = times.parse(utc(time))
    except (ValueError, TypeError, AttributeError, OverflowError):
        return None
    return moment.timestamp()


def _merge(first: IssueCopy, second: IssueCopy) -> IssueCopy:
    """Merge two copies. `first` is of the same format or a richer one, and wins a tie."""
    first_time, second_time = (epoch_seconds(c.fields.get("updated")) for c in (first, second))
    if first_time is None or second_time is None:
        # A copy without `updated` cannot show that it is the later one.
        winner, loser = (second, first) if second_time is not None else (first, second)
        return _Merger(winner, loser, is_tie=True).merged()
    if _is_same_instant(first_time, second_time, first, second):
        return _Merger(first, second, is_tie=True).merged()
    winner, loser = (first, second) if first_time > second_time else (second, first)
    return _Merger(winner, loser, is_tie=False).merged()


def _is_same_instant(one: float, other: float, first: IssueCopy, second: IssueCopy) -> bool:
    """Compare times from two copies, allowing for the cruder format and for an unknown zone."""
    precision = max(_PRECISION[first.format], _PRECISION[second.format])
    distance = abs(one - other)
    if _zones_may_differ(first, second) and distance < _MAX_ZONE_SECONDS:
        distance = abs(distance - round(distance / _QUARTER_HOUR) * _QUARTER_HOUR)
    return distance < precision - 0.0005


def _zones_may_differ(first: IssueCopy, second: IssueCopy) -> bool:
    if first.format == second.format:
        return first.zone_is_assumed != second.zone_is_assumed
    return first.zone_is_assumed or second.zone_is_assumed


class _Merger:
    def __init__(self, winner: IssueCopy, loser: IssueCopy, *, is_tie: bool) -> None:
        self._winner = winner
        self._loser = loser
        self._is_tie = is_tie
        self._winner_is_poorer = winner.format < loser.format

    def merged(self) -> IssueCopy:
        winner, loser = self._winner, self._loser
        fields = dict(winner.fields)
        for name, value in loser.fields.items():
            if name in winner.fields:
                fields[name] = self._field(name, winner.fields[name], value)
            elif name in _RECORD_LISTS or not self._absent_means_cleared():
                fields[name] = value
        payload = {**loser.payload, **winner.payload, "fields": fields}
        if "changelog" in winner.payload and "changelog" in loser.payload:
            logs = winner.payload["changelog"], loser.payload["changelog"]
            payload["changelog"] = self._all_records(_CHANGELOG, *logs)
        return replace(
            winner,
            format=max(winner.format, loser.format),
            payload=payload,
            has_all_fields=winner.has_all_fields or loser.has_all_fields,
            history_is_current=winner.history_is_current
            or (self._is_tie and loser.history_is_current),
            link_columns=sorted({*winner.link_columns, *loser.link_columns}),
        )

    def _absent_means_cleared(self) -> bool:
        """Tell whether an absent custom field is empty, as in a backup or a full XML export."""
        is_full = self._winner.has_all_fields and self._winner.format in (Format.XML, Format.BACKUP)
        return is_full and not self._winner_is_poorer and not self._is_tie

    def _field(self, name: str, won: Any, lost: Any) -> Any:
        if not lost or won == lost:
            return won
        if name in _RECORD_LISTS:
            shape = _RECORD_LISTS[name]
            is_repeat = self._is_tie and self._winner.format == self._loser.format
            if self._winner_is_poorer or is_repeat or _is_cut_short(shape, won):
                return self._all_records(shape, won, lost)
            return won
        if name == "issuelinks" and self._winner.format is Format.CSV:
            return self._links(won, lost)
        if name == "created":  # it never changes, so the more exact one counts
            lost_is_exact = not self._loser.zone_is_assumed
            is_better = self._winner_is_poorer or self._winner.zone_is_assumed
            return lost if not won or (lost_is_exact and is_better) else won
        if self._winner_is_poorer and self._is_same(name, won, lost):
            return lost
        return _with_details(won, lost)

    def _is_same(self, name: str, won: Any, lost: Any) -> bool:
        if name not in _TIMES:
            return _comparable(won) == _comparable(lost)
        one, other = epoch_seconds(won), epoch_seconds(lost)
        if one is None or other is None:
            return False
        return _is_same_instant(one, other, self._winner, self._loser)

    def _all_records(self, shape: _RecordList, won: Any, lost: Any) -> Any:
        """Keep every record of both lists. One that both have is taken from the richer."""
        preferred, other = (lost, won) if self._winner_is_poorer else (won, lost)
        records = list(_records(shape, preferred))
        unmatched = Counter(self._identity(shape, record) for record in records)
        for record in _records(shape, other):
            identity = self._identity(shape, record)
            if unmatched[identity]:
                unmatched[identity] -= 1
            else:
                records.append(record)
        if len(records) == len(_records(shape, preferred)):
            return preferred
        if shape.key is None:
            return records
        return {
            shape.key: records,
            "total": max(_total(shape, won), _total(shape, lost), len(records)),
        }

    def _identity(self, shape: _RecordList, record: Payload) -> Hashable:
        """Return what two copies of a record share: its id or, since CSV has none, its minute."""
        if (self._winner.format is Format.CSV) == (self._loser.format is Format.CSV):
            return str(record.get("id"))
        minute = (epoch_seconds(record.get(shape.time)) or 0) // 60
        return minute % 15 if _zones_may_differ(self._winner, self._loser) else minute

    def _links(self, won: list[Payload], lost: Any) -> list[Payload]:
        """Take a CSV file's links, and keep the kinds of link that it has no column for."""
        added = {_link_identity(link): link for link in won}
        kept = []
        for link in _records(_RecordList(None, ""), lost):
            column, _ = identity = _link_identity(link)
            if added.pop(identity, None) or column not in self._winner.link_columns:
                kept.append(link)
        return [*kept, *added.values()]


def _with_details(won: Any, lost: Any) -> Any:
    """Complete members that are just an id, as sprints are without `activeobjects.xml`."""
    if not (isinstance(won, list) and isinstance(lost, list)):
        return won
    known = [(each, {"id": each.get("id")}) for each in lost if isinstance(each, dict)]
    return [next((whole for whole, bare in known if bare == each), each) for each in won]


def _records(shape: _RecordList, field: Any) -> list[Payload]:
    records = field.get(shape.key) if shape.key and isinstance(field, dict) else field
    return [each for each in records if isinstance(each, dict)] if isinstance(records, list) else []


def _total(shape: _RecordList, field: Any) -> int:
    """Return how many records Jira counted, which may be more than it sent."""
    total = field.get("total") if isinstance(field, dict) else None
    return total if isinstance(total, int) else len(_records(shape, field))


def _is_cut_short(shape: _RecordList, field: Any) -> bool:
    return _total(shape, field) > len(_records(shape, field))


def _link_identity(link: Payload) -> tuple[str, str]:
    """Return the link's column in a CSV file, and the key at its other end."""
    match link:
        case {"type": {"name": str(name)}, "outwardIssue": {"key": str(key)}}:
            return f"outward {fold_accents_and_case(name)}", key
        case {"type": {"name": str(name)}, "inwardIssue": {"key": str(key)}}:
            return f"inward {fold_accents_and_case(name)}", key
    return "", ""


def _comparable(value: Any) -> str:
    """Reduce a value to what every format shows of it, which is its name and not its id."""
    if isinstance(value, list):
        return "\n".join(sorted(map(_comparable, value)))
    if isinstance(value, dict) and (identity := value.get("accountId") or value.get("key")):
        return str(identity)  # a person, a project or a parent
    try:
        return " ".join(str(plain(value)).split())
    except (ValueError, TypeError, AttributeError):
        return repr(value)
