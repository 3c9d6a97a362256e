"""An issue's part in its sprints, at every moment. docs/DERIVE.md gives the rules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gadak.derive.history import History, Step, intervals, value_at
from gadak.model.catalog import Catalog, Sprint
from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.records import UNSET, Issue, Members, Value, id_order

_NEVER = "9999-99"  # sorts after every time
_PRECEDENCE = {"active": 3, "future": 2, "closed": 1}


class Part(NamedTuple):
    """An issue's part in one sprint, as `sprint_issues` would show it at some moment."""

    joined_at: str
    left_at: str | None = None
    committed: bool = False
    added_later: bool = False
    finished: bool = False
    carried_over: bool = False
    points_at_start: float | None = None
    points_at_end: float | None = None
    done_before: bool = False
    in_scope: bool = False
    entered_at: str | None = None
    removed_at: str | None = None
    was_open: bool = False


class SprintInterval(NamedTuple):
    """A row of `sprint_history`."""

    sprint_id: str
    valid_from: str
    valid_to: str | None
    part: Part


def current_sprint(members: Members, sprints: Mapping[str, Sprint]) -> Value:
    """Return the active sprint, else the future one, else the one that closed last."""

    def precedence(member: Value) -> tuple[int, str, tuple[int, str]]:
        sprint = sprints.get(member.id or "") or Sprint("", None)
        ended = sprint.completed_at or sprint.end_at or ""
        return _PRECEDENCE.get(sprint.state or "", 0), ended, id_order(member.id or "")

    if not members:
        return UNSET
    # A CSV or XML export gives sprints no state, and lists them in the order they were joined.
    known = [sprints.get(member.id or "") for member in members]
    if all(sprint and not sprint.state for sprint in known):
        return members[-1]
    return max(members, key=precedence)


def sprint_history(history: History, catalog: Catalog) -> Iterator[SprintInterval]:
    """Yield the issue's part in each sprint that it was ever in, from its first joining on."""
    steps = history.members["sprint"]
    for sprint_id in sorted({member.id for step in steps for member in step.value if member.id}):
        membership = [(s.at, any(member.id == sprint_id for member in s.value)) for s in steps]
        moves = {start: is_member for start, _, is_member in intervals(membership)}
        if any(moves.values()):
            sprint = catalog.sprints.get(sprint_id) or Sprint(sprint_id, None)
            for start, end, part in intervals(list(_parts(sprint, moves, history, catalog))):
                yield SprintInterval(sprint_id, start, end, part)


def _parts(
    sprint: Sprint, moves: Mapping[str, bool], history: History, catalog: Catalog
) -> Iterator[tuple[str, Part]]:
    """Yield the part at each moment when it may change. `moves` has its joinings and leavings."""
    start, close = _running_time(sprint)
    statuses, estimates = history.values["status"], history.values["story_points"]
    edits = (step.at for step in (*statuses, *estimates) if start < step.at < close)
    joined_at = min(at for at, is_member in moves.items() if is_member)
    moments = sorted(at for at in {*moves, start, close, *edits} if joined_at <= at < _NEVER)

    part, is_member = Part(joined_at), False
    for at in moments:
        if at in moves:
            is_member = moves[at]
            part = part._replace(left_at=None if is_member else at)
        if start <= at <= close:
            done = catalog.category(value_at(statuses, at).id) == "done"
            estimate = value_at(estimates, at).name
            points = float(estimate) if estimate else None
            # Closing a sprint moves issues out of it, so moves at that instant do not count.
            in_scope = part.in_scope if start < at == close else is_member
            if in_scope and not (part.committed or part.added_later):
                part = part._replace(
                    committed=at == start,
                    added_later=at > start,
                    points_at_start=points,
                    done_before=done,
                    entered_at=at,
                )
            if in_scope != part.in_scope:
                part = part._replace(removed_at=None if in_scope else at)
            is_over = at == close or (sprint.state == "closed" and close == _NEVER)
            part = part._replace(
                in_scope=in_scope,
                finished=in_scope and done,
                carried_over=in_scope and is_over and not done,
                points_at_end=points if in_scope else None,
                was_open=part.was_open or (in_scope and not done),
            )
        yield at, part


def _running_time(sprint: Sprint) -> tuple[str, str]:
    """Return when the sprint started and closed. Either is `_NEVER` if it has not happened."""
    if not sprint.start_at or sprint.state == "future":
        return _NEVER, _NEVER
    closed_at = sprint.completed_at or sprint.end_at if sprint.state == "closed" else None
    return sprint.start_at, max(closed_at or _NEVER, sprint.start_at)


class Stay(NamedTuple):
    """One unbroken time that an issue spent in a sprint."""

    sprint_id: str
    joined_at: str
    left_at: str | None


def stays_of(rows: Iterable[SprintInterval]) -> list[Stay]:
    """Reduce an issue's rows of `sprint_history` to when it was in each sprint."""
    membership: dict[str, list[tuple[str, bool]]] = {}
    for row in rows:
        membership.setdefault(row.sprint_id, []).append((row.valid_from, not row.part.left_at))
    return [
        Stay(sprint_id, start, end)
        for sprint_id, steps in sorted(membership.items())
        for start, end, is_member in intervals(sorted(steps))
        if is_member
    ]


def with_inherited_sprints(
    issue: Issue, history: History, stays_by_key: Mapping[str, Sequence[Stay]], catalog: Catalog
) -> Issue:
    """Give `history` the sprints of the issue's parents, and return the issue with today's.

    Jira moves a sub-task along with its parent and logs nothing on it, so replaying its own
    changelog would date today's sprints back to its creation. `stays_by_key` has the stays of
    its mirrored parents, past and present.
    """
    if not any(stays_by_key.get(step.value.name or "") for step in history.values["parent"]):
        return issue
    steps = _inherited_steps(history, stays_by_key, catalog)
    if steps is None:
        return issue
    fields = [spec for spec in issue.custom_fields.values() if spec.kind is Kind.SPRINT]
    fields = fields or list(_site_sprint_fields(catalog))
    inherited = dict.fromkeys(("sprint", *(spec.jira_id for spec in fields)), steps)
    history.members.update(inherited)
    aliases = {spec.alias for spec in fields}
    return replace(
        issue,
        members=issue.members | dict.fromkeys(inherited, steps[-1].value),
        custom_fields=issue.custom_fields | {spec.jira_id: spec for spec in fields},
        custom={alias: value for alias, value in issue.custom.items() if alias not in aliases},
    )


def _site_sprint_fields(catalog: Catalog) -> Iterator[FieldSpec]:
    for field in catalog.fields.values():
        if (field.type or "").endswith(":gh-sprint"):
            yield custom_field(field.id, field.type, field.alias)


def _inherited_steps(
    history: History, stays_by_key: Mapping[str, Sequence[Stay]], catalog: Catalog
) -> list[Step[Members]] | None:
    """Return the issue's sprints over time, or None if its own history stands."""
    own = history.members["sprint"]
    parents, types = history.values["parent"], history.values["issuetype"]

    def parent_stays(at: str) -> Sequence[Stay] | None:
        is_subtask = catalog.level(value_at(types, at).id) < 0
        return stays_by_key.get(value_at(parents, at).name or "") if is_subtask else None

    moments = {step.at for step in own} | {step.at for step in (*parents, *types)}
    for parent in parents:
        for stay in stays_by_key.get(parent.value.name or "", ()):
            moments.update(at for at in (stay.joined_at, stay.left_at) if at)
    if not any(map(parent_stays, moments)):
        return None
    # An entry made while it was a sub-task shows that this site does log a sub-task's sprints.
    conversions = {step.at for step in (*parents, *types)}
    if any(step.change and step.at not in conversions and parent_stays(step.at) for step in own):
        return None

    def own_sprints(at: str) -> Members:
        # With no entry at all, its own value is only a copy of its present parent's.
        is_copy = len(own) == 1 and parent_stays(_NEVER)
        return () if is_copy else value_at(own, at)

    steps = []
    for at in sorted(at for at in moments if at >= own[0].at):
        stays = parent_stays(at)
        steps.append(Step(at, _members_at(stays, at, catalog) if stays else own_sprints(at)))
    return steps


def _members_at(stays: Sequence[Stay], at: str, catalog: Catalog) -> Members:
    held = [stay for stay in stays if stay.joined_at <= at < (stay.left_at or _NEVER)]
    sprint_ids = sorted((stay.sprint_id for stay in held), key=id_order)
    return tuple(Value(i, catalog.sprints.get(i, Sprint(i, None)).name) for i in sprint_ids)
