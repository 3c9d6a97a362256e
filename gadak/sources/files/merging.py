"""Merging the copies of one issue that come from several files.

The copies are put in the order of their `updated`, and each is laid over those before it. What it
lacks is kept from them, and where both say the same thing, the richer format's way of saying it is
kept. The mirror stores the copies apart, so the order in which they came makes no difference.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

import orjson

from gadak.base import times
from gadak.sources.files.records import CSV_ID_PREFIX, Format, IssueCopy, Payload
from gadak.sources.jira.payloads import utc
from gadak.sources.jira.values import plain
from gadak.text.folding import fold_accents_and_case

# The shortest time that each format can tell apart, in seconds.
_PRECISION = {Format.CSV: 60.0, Format.XML: 1.0, Format.REST: 0.001, Format.BACKUP: 0.001}
# Time zones differ by whole quarters of an hour, and by no more than this.
_QUARTER_HOUR = 15 * 60
_MAX_ZONE_SECONDS = 26 * 3600
_SUMMER_TIME_SECONDS = 3600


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


# Jira leaves these out of an export where they are empty, as it does with custom lists.
_OMITTED_IF_EMPTY = ("labels", "components", "fixVersions", "versions", "issuelinks", "parent")
# Every format shows these alike, so copies that differ in one are of different states.
_SIGNS_OF_STATE = ("status", "resolution", "summary", "priority", "issuetype", "labels")


class _Dated(NamedTuple):
    """A copy, with its `updated` in seconds as far as its zone can be worked out."""

    time: float
    margin: float  # by how much an unknown zone may still have moved it
    copy: IssueCopy


def merge_copies(copies: Sequence[IssueCopy]) -> IssueCopy:
    """Merge all copies of an issue. Their order does not matter."""
    if len(copies) == 1:
        return copies[0]
    ranked = sorted(copies, key=_rank, reverse=True)
    dated = _in_order_of_time(ranked)
    states: list[list[_Dated]] = []
    for each in dated:
        if states and any(_is_same_state(each, other) for other in states[-1]):
            states[-1].append(each)
        else:
            states.append([each])
    merged_states = [
        reduce(_merge_tie, sorted((each.copy for each in state), key=_rank, reverse=True))
        for state in states
    ]
    # A copy without `updated` cannot show that it is the later one, so it only fills gaps.
    rest = [copy for copy in ranked if _updated(copy) is None]
    merged = reduce(_merge_tie, rest, reduce(_merge_later, merged_states) if dated else rest.pop(0))
    if len(states) > 1 and _may_be_swapped(states[-2], states[-1]):
        return replace(merged, zone_is_assumed=True)
    return merged


def add_copy(stored: Sequence[IssueCopy], new: IssueCopy, *, is_rereading: bool) -> list[IssueCopy]:
    """Return the copies of one format that are worth keeping, with the latest last.

    `is_rereading` says that any stored copy with the same `updated` is from an earlier reading.
    The new one then corrects one that was read with other flags, such as --timezone.
    """
    if not stored:
        return [new]
    copies = []
    for old in stored:
        if old.updated_as_written != new.updated_as_written:
            copies.append(old)
        elif old.zone_is_assumed != new.zone_is_assumed:
            new = _merge_tie(*sorted((old, new), key=_rank, reverse=True))
        elif is_rereading and _is_another_reading(old, new):
            new = _merge_tie(new, old)
        elif _rank(old) != _rank(new):
            copies.append(old)
    copies.append(new)
    needed = [old for old in copies if not any(_replaces(other, old) for other in copies)]
    return sorted(needed, key=lambda copy: (_updated(copy) or 0, _rank(copy)))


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


def _updated(copy: IssueCopy) -> float | None:
    return epoch_seconds(copy.fields.get("updated"))


def _is_another_reading(old: IssueCopy, new: IssueCopy) -> bool:
    """Tell whether two copies are of one file, or have read one `updated` in two ways."""
    return old.file_stamp in (new.file_stamp, "") or _updated(old) != _updated(new)


def _rank(copy: IssueCopy) -> tuple[Format, bool, int, str, bytes]:
    """Rank copies of one state, by anything but the order in which they came.

    A rank, a sprint or a status's name can change while `updated` stays, so a newer file wins.
    """
    content = orjson.dumps(copy.payload, option=orjson.OPT_SORT_KEYS)
    return copy.format, not copy.zone_is_assumed, len(copy.fields), copy.file_stamp, content


def _in_order_of_time(ranked: Sequence[IssueCopy]) -> list[_Dated]:
    """Sort the copies that have an `updated`.

    An issue's `created` never changes, so it shows how far apart the zones of two copies are.
    """
    reference = min(ranked, key=lambda copy: (not copy.fields.get("created"), copy.zone_is_assumed))
    reference_created = epoch_seconds(reference.fields.get("created"))
    dated = []
    for copy in ranked:
        if (time := _updated(copy)) is None:
            continue
        margin, shift = 0, 0
        if copy.zone_is_assumed:
            created = epoch_seconds(copy.fields.get("created"))
            if (
                created
                and reference_created
                and abs(created - reference_created) < _MAX_ZONE_SECONDS
            ):
                shift = round((created - reference_created) / _QUARTER_HOUR) * _QUARTER_HOUR
                margin = _SUMMER_TIME_SECONDS
            else:
                margin = _MAX_ZONE_SECONDS
        dated.append(_Dated(time - shift, margin, copy))
    return sorted(dated, key=lambda each: each.time)


def _is_same_state(one: _Dated, other: _Dated) -> bool:
    first, second = one.copy, other.copy
    if abs(one.time - other.time) < _precision(first, second):
        return True
    return (
        _is_within_margin(one, other)
        and _is_same_instant(one.time, other.time, first, second)
        and not _disagree(first, second)
    )


def _may_be_swapped(earlier: Sequence[_Dated], later: Sequence[_Dated]) -> bool:
    """Tell whether an unknown zone leaves it open which of two states is the later."""
    return all(_is_within_margin(one, other) for one in earlier for other in later)


def _is_within_margin(one: _Dated, other: _Dated) -> bool:
    margin = max(one.margin, other.margin)
    return margin > 0 and abs(one.time - other.time) < margin + _precision(one.copy, other.copy)


def _disagree(first: IssueCopy, second: IssueCopy) -> bool:
    return any(
        _comparable(first.fields[name] or None) != _comparable(second.fields[name] or None)
        for name in _SIGNS_OF_STATE
        if name in first.fields and name in second.fields
    )


def _merge_tie(preferred: IssueCopy, other: IssueCopy) -> IssueCopy:
    return _Merger(preferred, other, is_tie=True).merged()


def _merge_later(earlier: IssueCopy, later: IssueCopy) -> IssueCopy:
    return _Merger(later, earlier, is_tie=False).merged()


def _replaces(new: IssueCopy, old: IssueCopy) -> bool:
    """Tell whether a copy wins over another of its format, and leaves nothing of that one."""
    if new is old:
        return False
    if new.updated_as_written == old.updated_as_written:
        return _rank(new) > _rank(old) and _merge_tie(new, old) == new
    new_time, old_time = _updated(new), _updated(old)
    if new_time is None or old_time is None or new_time <= old_time:
        return False
    if new.zone_is_assumed or old.zone_is_assumed:
        # Only the same `created` shows that both are in one zone.
        if new.fields.get("created") != old.fields.get("created"):
            return False
        if new.zone_is_assumed != old.zone_is_assumed:
            return False
    merged = _merge_later(old, new)
    return (merged.payload, merged.has_all_fields) == (new.payload, new.has_all_fields) and (
        new.absent_lists_are_empty or set(old.link_columns) <= set(new.link_columns)
    )


def _precision(first: IssueCopy, second: IssueCopy) -> float:
    return max(_PRECISION[first.format], _PRECISION[second.format]) - 0.0005


def _is_same_instant(one: float, other: float, first: IssueCopy, second: IssueCopy) -> bool:
    """Compare times from two copies, allowing for the cruder format and for an unknown zone."""
    distance = abs(one - other)
    if _zones_may_differ(first, second) and distance < _MAX_ZONE_SECONDS:
        distance = abs(distance - round(distance / _QUARTER_HOUR) * _QUARTER_HOUR)
    return distance < _precision(first, second)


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
            elif not self._absent_means_cleared(name, value):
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
            absent_lists_are_empty=winner.absent_lists_are_empty
            or (self._is_tie and loser.absent_lists_are_empty),
            history_is_current=winner.history_is_current
            or (self._is_tie and loser.history_is_current),
            link_columns=sorted({*winner.link_columns, *loser.link_columns}),
        )

    def _absent_means_cleared(self, name: str, lost: Any) -> bool:
        """Tell whether a field that the winner lacks is empty, and not just left out of it."""
        winner = self._winner
        if self._is_tie:
            return False
        if name in _RECORD_LISTS:
            is_exported = name != "worklog" or winner.format is not Format.XML
            return winner.absent_lists_are_empty and is_exported and not self._winner_is_poorer
        is_custom_list = name.startswith("customfield_") and isinstance(lost, list)
        if winner.absent_lists_are_empty and (name in _OMITTED_IF_EMPTY or is_custom_list):
            return True
        is_full = winner.has_all_fields and winner.format in (Format.XML, Format.BACKUP)
        return is_full and not self._winner_is_poorer and name != "creator"  # XML has no creator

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
        if self._winner_is_poorer and not self._is_tie:
            lost = _without_csv_records(shape, lost)  # the winner has those that are still there
        preferred, other = (lost, won) if self._winner_is_poorer else (won, lost)
        records = list(_records(shape, preferred))
        ids = {str(record.get("id")) for record in records}
        # CSV has no ids, so a record of one is matched to one of another format by its minute.
        unmatched = Counter((_is_from_csv(each), self._minute(shape, each)) for each in records)
        for record in _records(shape, other):
            counterpart = not _is_from_csv(record), self._minute(shape, record)
            if str(record.get("id")) in ids:
                continue
            if unmatched[counterpart]:
                unmatched[counterpart] -= 1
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

    def _minute(self, shape: _RecordList, record: Payload) -> float:
        minute = (epoch_seconds(record.get(shape.time)) or 0) // 60
        return minute % 15 if _zones_may_differ(self._winner, self._loser) else minute

    def _links(self, won: list[Payload], lost: Any) -> list[Payload]:
        """Take a CSV file's links, and keep the kinds of link that it has no column for."""
        added = {_link_identity(link): link for link in won}
        kept = []
        for link in _records(_RecordList(None, ""), lost):
            column, _ = identity = _link_identity(link)
            is_listed = self._winner.absent_lists_are_empty and not self._is_tie
            if added.pop(identity, None) or not (is_listed or column in self._winner.link_columns):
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


def _is_from_csv(record: Payload) -> bool:
    return str(record.get("id")).startswith(CSV_ID_PREFIX)


def _without_csv_records(shape: _RecordList, field: Any) -> Any:
    records = [record for record in _records(shape, field) if not _is_from_csv(record)]
    if len(records) == len(_records(shape, field)):
        return field
    return {shape.key: records} if shape.key else records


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
