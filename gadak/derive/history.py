"""The one history replay: from an issue's present state and changelog to its values over time.

Jira logs no value that was set at creation, so each field's first value is worked out backwards.
Values keep the id and the name that were recorded.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from gadak.model.records import UNSET, Change, Issue, Members, Value, number_text

T = TypeVar("T")

_WITHOUT_IDS = {
    *("key", "summary", "story_points", "duedate"),
    *("timeoriginalestimate", "timeestimate", "timespent"),
}


class Step(NamedTuple, Generic[T]):
    """A field has `value` from `at` on. `change` is None if the changelog does not show why."""

    at: str
    value: T
    change: Change | None = None


@dataclass(slots=True)
class History:
    """Each field's steps, oldest first. The first is creation; the last has the present value."""

    values: dict[str, list[Step[Value]]]
    members: dict[str, list[Step[Members]]]
    changes: dict[str, list[Change]]


def replay(issue: Issue) -> History:
    changes: dict[str, list[Change]] = {}
    for change in issue.lists.changes:
        changes.setdefault(change.field, []).append(change)
    created, updated = issue.item.created_at, issue.item.updated_at
    history = History({}, {}, changes)
    for field, value in issue.values.items():
        if field in changes:
            steps = logged_steps(field, changes[field], created)
            history.values[field] = _settle_value(steps, value, updated)
        else:
            history.values[field] = [Step(created, value)]
    for field, members in issue.members.items():
        if field in changes:
            lists = _member_steps(field, members, changes[field], created)
            history.members[field] = _settle_members(lists, members, updated)
        else:
            history.members[field] = [Step(created, members)]
    return history


def intervals(steps: Sequence[tuple[str, T]]) -> list[tuple[str, str | None, T]]:
    """(from, to, value) without gap, overlap, empty interval or repeated value.

    Of several steps at one instant the last holds. One dated before creation counts from creation.
    """
    starts: list[str] = []
    values: list[T] = []
    latest = steps[0][0]
    for at, value in steps:
        if at > latest:
            latest = at
        elif starts and starts[-1] == latest:
            del starts[-1], values[-1]
        if not values or values[-1] != value:
            starts.append(latest)
            values.append(value)
    return list(zip(starts, [*starts[1:], None], values, strict=True))


def value_at(steps: Sequence[Step[T]], instant: str) -> T:
    """The value in force at `instant`; the first one if that is before creation."""
    return next((step.value for step in reversed(steps) if step.at <= instant), steps[0].value)


def logged_steps(field: str, changes: Sequence[Change], created: str) -> list[Step[Value]]:
    """A field's values as the changelog alone has them."""
    steps = [Step(created, _value(field, changes[0].from_id, changes[0].from_value))]
    for change in changes:
        value = _value(field, change.to_id, change.to_value)
        if field == "parent" and value == UNSET and _leaves_another(change, steps[-1].value):
            continue
        steps.append(Step(change.at, value, change))
    return steps


def _leaves_another(change: Change, parent: Value) -> bool:
    # Parent and Epic Link are logged apart, so a new sub-task may drop its old epic after it
    # gained its parent.
    if change.from_id and parent.id:
        return change.from_id != parent.id
    return change.from_value != parent.name


def _value(field: str, value_id: str | None, text: str | None) -> Value:
    if field not in _WITHOUT_IDS:
        return Value(value_id, text)
    if field == "story_points":
        return Value(None, number_text(text))
    if field in ("summary", "key"):
        return Value(None, text)
    # The text of a date or a duration is in the site's format; the id is ISO, or seconds.
    plain = value_id or text
    return Value(None, plain[:10] if plain and field == "duedate" else plain)


def _settle_value(steps: list[Step[Value]], present: Value, updated: str) -> list[Step[Value]]:
    """End on the present value, which imports and scripts can set without a changelog entry."""
    last = steps[-1]
    if present.id and last.value.id == present.id:
        return steps
    cleared = present == UNSET and last.value != UNSET
    if last.value.name == present.name and not (cleared or (present.id and last.value.id)):
        steps[-1] = last._replace(value=Value(present.id or last.value.id, present.name))
    else:
        # All that is known of such a change is that it had happened by `updated`.
        steps.append(Step(max(updated, last.at), present))
    return steps


def _member_steps(
    field: str, present: Members, changes: Sequence[Change], created: str
) -> list[Step[Members]]:
    if field in ("labels", "sprint"):
        split = _labels if field == "labels" else _sprints
        first = Step(created, split(changes[0].from_id, changes[0].from_value))
        return [first, *(Step(c.at, split(c.to_id, c.to_value), c) for c in changes)]
    # Components and versions are logged one member at a time.
    members = present
    for c in reversed(changes):
        members = _swap(members, Value(c.to_id, c.to_value), Value(c.from_id, c.from_value))
    steps = [Step(created, members)]
    for c in changes:
        members = _swap(members, Value(c.from_id, c.from_value), Value(c.to_id, c.to_value))
        steps.append(Step(c.at, members, c))
    return steps


def _swap(members: Members, out: Value, into: Value) -> Members:
    if out != UNSET:
        members = tuple(member for member in members if not _same(member, out))
    if into != UNSET and not any(_same(member, into) for member in members):
        members += (into,)
    return members


def _same(one: Value, other: Value) -> bool:
    return one.id == other.id if one.id and other.id else one.name == other.name


def _labels(_ids: str | None, names: str | None) -> Members:
    return tuple(Value(None, label) for label in (names or "").split())


def _sprints(ids: str | None, names: str | None) -> Members:
    sprint_ids = (ids or "").replace(",", " ").split()
    # Names may hold commas, so they are used only where they pair up with the ids.
    parts = [names] if len(sprint_ids) == 1 else list((names or "").split(", "))
    if len(parts) != len(sprint_ids):
        return tuple(Value(sprint_id, None) for sprint_id in sprint_ids)
    return tuple(map(Value, sprint_ids, parts))


def _settle_members(
    steps: list[Step[Members]], present: Members, updated: str
) -> list[Step[Members]]:
    if _identities(steps[-1].value) != _identities(present):
        steps.append(Step(max(updated, steps[-1].at), present))
    return steps


def _identities(members: Iterable[Value]) -> set[str | None]:
    return {member.id or member.name for member in members}
