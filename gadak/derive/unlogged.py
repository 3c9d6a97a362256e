"""Filling the gaps in a changelog from Jira's other dates, such as the resolution date.

An issue that was imported, or whose changelog was trimmed, is done with no entry that says when.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import TypeVar

from gadak.base import times
from gadak.derive.history import History, Step, value_at
from gadak.model.catalog import CategoryOf
from gadak.model.records import UNSET, Issue, Value

T = TypeVar("T")

# The timestamps that Jira writes for one action can differ by a few seconds.
_SAME_ACTION = timedelta(seconds=5)
# Cloud sets the date of the first category in the background, which can take a while.
_CREATION = timedelta(minutes=1)


def fill_unlogged_changes(history: History, issue: Issue, category_of: CategoryOf) -> None:
    """Date the changes that the changelog lacks, and unset past values that cannot be known."""
    finished = _date_unlogged_finish(history, issue, category_of)
    _date_unlogged_resolution(history, issue, finished)
    if "status" not in history.changes and category_of(issue.values["status"].id) != "done":
        _date_unlogged_move(history, issue)
    if "resolution" in history.values or issue.values["resolutiondate"] != UNSET:
        history.values["resolutiondate"] = _resolution_dates(history, issue)
    for jira_id, until in issue.unknown_until.items():
        history.unknown_until[jira_id] = until
        if jira_id in issue.values:
            history.values[jira_id] = _unset_until(history.values[jira_id], until, UNSET)
        else:
            history.members[jira_id] = _unset_until(history.members[jira_id], until, ())


def start_of_last_stay_in_done(steps: Sequence[Step[Value]], category_of: CategoryOf) -> int:
    """Return the place of the step since which the issue is done, or `len(steps)` if it is not."""
    place = len(steps)
    while place and category_of(steps[place - 1].value.id) == "done":
        place -= 1
    return place


def _date_unlogged_finish(history: History, issue: Issue, category_of: CategoryOf) -> str | None:
    """If the move to done was not logged, add it to the history and return its time."""
    steps = history.values["status"]
    first_done = start_of_last_stay_in_done(steps, category_of)
    if first_done == len(steps) or steps[first_done].change:
        return None
    earlier, (entered, status, _), later = (
        steps[:first_done],
        steps[first_done],
        steps[first_done + 1 :],
    )
    created = issue.item.created_at
    finished = _finish_date(issue, after=earlier[-1].at if earlier else "", by=_first_logged(later))
    history.finish_is_unknown = finished is None
    if earlier:
        entered = finished or entered
    else:
        entered = finished or _first_logged(later) or issue.item.updated_at
        if _is_same_action(created, entered):
            return None  # it was created as done
        earlier = [Step(created, UNSET)]
        history.unknown_until["status"] = entered
    history.finish_is_unlogged = True
    history.values["status"] = [*earlier, Step(entered, status), *later]
    return entered


def _date_unlogged_move(history: History, issue: Issue) -> None:
    """Date the status of an unfinished issue with no logged move, if Jira says it has moved."""
    created, moved = issue.item.created_at, issue.category_changed_at
    if moved and times.parse(moved) - times.parse(created) > _CREATION:
        history.values["status"] = [Step(created, UNSET), Step(moved, issue.values["status"])]
        history.unknown_until["status"] = moved


def _first_logged(steps: Sequence[Step[Value]]) -> str | None:
    return next((step.at for step in steps if step.change), None)


def _finish_date(issue: Issue, *, after: str, by: str | None) -> str | None:
    """Choose the finish date. The issue is known to be open at `after`, and done at `by`."""
    dates = issue.values["resolutiondate"].name, issue.category_changed_at
    possible = [date for date in dates if date and date >= after]
    if by is None:
        return possible[0] if possible else None
    # A later move from one done status to another may have set the resolution again.
    return next((date for date in possible if date <= by), by if possible else None)


def _is_same_action(earlier: str, later: str) -> bool:
    return later <= earlier or times.parse(later) - times.parse(earlier) <= _SAME_ACTION


def _date_unlogged_resolution(history: History, issue: Issue, finished: str | None) -> None:
    *earlier, last = history.values["resolution"]
    resolved = issue.values["resolutiondate"].name or finished
    if last.change or last.value == UNSET or not resolved:
        return
    if not earlier and _is_same_action(last.at, resolved):
        return
    if not earlier or resolved >= earlier[-1].at:
        earlier = earlier or [Step(last.at, UNSET)]
        history.values["resolution"] = [*earlier, Step(resolved, last.value)]


def _resolution_dates(history: History, issue: Issue) -> list[Step[Value]]:
    """Return Jira's resolution date over time. It is not logged, but follows the resolution."""
    steps = [
        Step(at, UNSET if resolution == UNSET else Value(None, at))
        for at, resolution, _ in history.values["resolution"]
    ]
    present, since = issue.values["resolutiondate"], steps[-1].at
    if present.name and present.name > since and not _is_same_action(since, present.name):
        since = present.name
    return [*steps, Step(since, present)]


def _unset_until(steps: list[Step[T]], until: str, unset: T) -> list[Step[T]]:
    later = [step for step in steps[1:] if step.at > until]
    return [Step(steps[0].at, unset), Step(until, value_at(steps, until)), *later]
