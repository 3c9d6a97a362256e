"""The one history replay: from an issue's present state and changelog to its values over time.

Jira logs no value that was set at creation, so each field's first value is worked out backwards.
Values keep the id and the name that were recorded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from gadak.model.changes import member_names, read_members, read_value, same_members, same_value
from gadak.model.fields import FieldSpec, Kind, Log
from gadak.model.records import UNSET, Change, Issue, Members, Value
from gadak.text.markup import flatten

T = TypeVar("T")


class Step(NamedTuple, Generic[T]):
    """A field has `value` from `at` on. `change` is None if the changelog does not show why."""

    at: str
    value: T
    change: Change | None = None


class Steps(dict[str, list[Step[T]]]):
    """The steps of each field. Most fields never change, so only the others are stored."""

    def __init__(self, created: str, present: Mapping[str, T]) -> None:
        self._created, self._present = created, present

    def __missing__(self, jira_id: str) -> list[Step[T]]:
        return [Step(self._created, self._present[jira_id])]


@dataclass(slots=True)
class History:
    """Each field's steps, oldest first. The first is creation; the last has the present value."""

    values: Steps[Value]
    members: Steps[Members]
    changes: Mapping[str, Sequence[Change]]
    # Before this instant the field's value cannot be known, and its steps leave it unset.
    unknown_until: dict[str, str] = field(default_factory=dict)
    finish_is_unlogged: bool = False  # it became done after creation, and no entry shows that
    finish_is_unknown: bool = False  # it is done, and no entry or date of Jira's tells since when


def replay(issue: Issue, changes: Mapping[str, Sequence[Change]] | None = None) -> History:
    """Replay the changelog as Jira recorded it, or else `changes`, a repaired copy of it."""
    changes = issue.changes if changes is None else changes
    created, updated = issue.item.created_at, issue.item.updated_at
    history = History(Steps(created, issue.values), Steps(created, issue.members), changes)
    for jira_id, own in changes.items():
        if jira_id in issue.values:
            spec = issue.spec(jira_id)
            steps = logged_steps(spec, own, created)
            history.values[jira_id] = _end_on_value(spec, steps, issue.values[jira_id], updated)
        elif jira_id in issue.members:
            members = issue.members[jira_id]
            lists = _member_steps(issue.spec(jira_id), members, own, created)
            history.members[jira_id] = _end_on_members(lists, members, updated)
    return history


def intervals(steps: Sequence[tuple[str, T]]) -> list[tuple[str, str | None, T]]:
    """Turn steps into (from, to, value), without gap, overlap, empty interval or repeated value.

    Of several steps at one instant the last holds. One dated before creation counts from creation.
    """
    ended: list[tuple[str, str | None, T]] = []
    start, held = steps[0]
    latest = start
    for at, value in steps[1:]:
        if at > latest:
            latest = at
        if value == held:
            continue
        if latest > start:
            ended.append((start, latest, held))
            start = latest
        elif ended and ended[-1][2] == value:  # It changed and changed back within one instant.
            start = ended.pop()[0]
        held = value
    ended.append((start, None, held))
    return ended


def value_at(steps: Sequence[Step[T]], instant: str) -> T:
    """Return the value in force at `instant`, or the first one if that is before creation."""
    return next((step.value for step in reversed(steps) if step.at <= instant), steps[0].value)


def logged_steps(spec: FieldSpec, changes: Sequence[Change], created: str) -> list[Step[Value]]:
    """Return a field's values as the changelog alone has them."""
    steps = [Step(created, read_value(spec, changes[0].from_id, changes[0].from_value))]
    for change in changes:
        value = read_value(spec, change.to_id, change.to_value)
        if spec.jira_id == "parent" and value == UNSET and _leaves_another(spec, change, steps):
            continue
        steps.append(Step(change.at, value, change))
    if spec.kind is Kind.RICH_TEXT:
        return [step._replace(value=_without_markup(step.value)) for step in steps]
    return steps


def _leaves_another(spec: FieldSpec, change: Change, steps: Sequence[Step[Value]]) -> bool:
    """Tell whether the change takes away a parent that the issue has already replaced.

    Parent and Epic Link are logged apart, so a new sub-task may drop its old epic after it gained
    its parent.
    """
    return not same_value(
        spec, read_value(spec, change.from_id, change.from_value), steps[-1].value
    )


def _without_markup(value: Value) -> Value:
    return Value(None, flatten(value.name).plain or None)


def _end_on_value(
    spec: FieldSpec, steps: list[Step[Value]], present: Value, updated: str
) -> list[Step[Value]]:
    """Make the last step the present value, which a script can set without a changelog entry."""
    last = steps[-1]
    if present.id and last.value.id == present.id:
        return steps
    # Cloud logs rich text as wiki markup and returns it as ADF, so the two seldom match exactly.
    same_text = spec.kind is Kind.RICH_TEXT and last.value.name and present.name
    if same_text or same_value(spec, last.value, present):
        steps[-1] = last._replace(value=Value(present.id or last.value.id, present.name))
    else:
        # All that is known of such a change is that it had happened by `updated`.
        steps.append(Step(max(updated, last.at), present))
    return steps


def _member_steps(
    spec: FieldSpec, present: Members, changes: Sequence[Change], created: str
) -> list[Step[Members]]:
    if spec.log is not Log.MEMBER:
        names, first = member_names(spec, present, changes), changes[0]
        steps = [Step(created, read_members(spec, first.from_id, first.from_value, names))]
        for change in changes:
            members = read_members(spec, change.to_id, change.to_value, names)
            steps.append(Step(change.at, members, change))
        return steps
    # The list at creation is today's list with every change undone.
    swaps = [(c, Value(c.from_id, c.from_value), Value(c.to_id, c.to_value)) for c in changes]
    members = present
    for _, removed, added in reversed(swaps):
        members = _swap(spec, members, remove=added, add=removed)
    steps = [Step(created, members)]
    for change, removed, added in swaps:
        members = _swap(spec, members, remove=removed, add=added)
        steps.append(Step(change.at, members, change))
    return steps


def _swap(spec: FieldSpec, members: Members, *, remove: Value, add: Value) -> Members:
    if remove != UNSET:
        members = tuple([member for member in members if not same_value(spec, member, remove)])
    if add != UNSET and not any(same_value(spec, member, add) for member in members):
        members += (add,)
    return members


def _end_on_members(
    steps: list[Step[Members]], present: Members, updated: str
) -> list[Step[Members]]:
    if not same_members(steps[-1].value, present):
        steps.append(Step(max(updated, steps[-1].at), present))
    return steps
