"""An issue's part in its sprints."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gadak.derive.history import History, intervals, value_at
from gadak.model.catalog import CategoryOf, Sprint
from gadak.model.records import UNSET, Members, Value, id_order

_NEVER = "9999"  # sorts after every time
_PRECEDENCE = {"active": 3, "future": 2, "closed": 1}


class SprintIssue(NamedTuple):
    sprint_id: str
    joined_at: str
    left_at: str | None
    committed: bool
    added_later: bool
    finished: bool
    carried_over: bool
    points_at_start: float | None


def current_sprint(members: Members, sprints: Mapping[str, Sprint]) -> Value:
    """The active one, else the future one, else the latest closed."""

    def standing(member: Value) -> tuple[int, str, tuple[int, str]]:
        sprint = sprints.get(member.id or "") or Sprint("", None)
        ended = sprint.completed_at or sprint.end_at or ""
        return _PRECEDENCE.get(sprint.state or "", 0), ended, id_order(member.id or "")

    return max(members, key=standing) if members else UNSET


def sprint_issues(
    history: History, sprints: Mapping[str, Sprint], category_of: CategoryOf
) -> Iterator[SprintIssue]:
    steps = history.members["sprint"]
    for sprint_id in {member.id for step in steps for member in step.value if member.id}:
        inside = [(step.at, any(m.id == sprint_id for m in step.value)) for step in steps]
        stays = [(start, end or _NEVER) for start, end, within in intervals(inside) if within]
        if stays:
            sprint = sprints.get(sprint_id) or Sprint(sprint_id, None)
            yield _part_in(sprint, stays, history, category_of)


def _part_in(
    sprint: Sprint, stays: list[tuple[str, str]], history: History, category_of: CategoryOf
) -> SprintIssue:
    joined_at, left_at = stays[0][0], None if stays[-1][1] == _NEVER else stays[-1][1]
    start, closed = sprint.start_at, sprint.state == "closed"
    close = (sprint.completed_at or sprint.end_at if closed else None) or _NEVER
    begun = start and sprint.state != "future"
    during = [(since, until) for since, until in stays if start and until > start and since < close]
    if not (start and begun and during):
        return SprintIssue(sprint.id, joined_at, left_at, False, False, False, False, None)
    committed = during[0][0] <= start
    in_at_close = during[-1][1] >= close
    done = category_of(value_at(history.values["status"], close).id) == "done"
    points = value_at(history.values["story_points"], max(start, during[0][0])).name
    return SprintIssue(
        sprint.id,
        joined_at,
        left_at,
        committed=committed,
        added_later=not committed,
        finished=in_at_close and done,
        carried_over=in_at_close and closed and not done,
        points_at_start=float(points) if points else None,
    )
