"""The derived fields, at every moment of an issue's life. docs/DERIVE.md gives the reasons."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from gadak.derive.history import History, intervals
from gadak.derive.links import LinkSpell
from gadak.derive.unlogged import start_of_last_stay_in_done
from gadak.model.catalog import CategoryOf
from gadak.model.records import Comment, Issue

REASON_BYTES = 1000

# From this time on, these fields of `Derived` have these values.
_Update = tuple[str, Mapping[str, str | int | None]]


class Derived(NamedTuple):
    status_changed_at: str | None = None
    assignee_changed_at: str | None = None
    resolved_at: str | None = None
    reopen_count: int = 0
    reopened_at: str | None = None
    reopen_reason: str = ""
    cloned_from: str = ""
    started_at: str | None = None
    finished_at: str | None = None


_AT_CREATION = Derived()._asdict()


def derived_history(
    issue: Issue,
    history: History,
    category_of: CategoryOf,
    clones: Sequence[LinkSpell] = (),
    *,
    restart_in_backlog: bool = False,
) -> list[tuple[str, str | None, Derived]]:
    """Return the derived values as (from, to, values). The last interval holds today's."""
    created = issue.item.created_at
    updates: list[_Update] = [
        *_status_updates(history, category_of, issue.lists.comments, restart_in_backlog),
        *((c.at, {"assignee_changed_at": c.at}) for c in history.changes.get("assignee", ())),
        *_clone_updates(clones, issue),
    ]
    updates.sort(key=itemgetter(0))
    state = dict(_AT_CREATION)
    steps = [(created, Derived())]
    for at, values in updates:
        state.update(values)
        steps.append((at, Derived._make(state.values())))
    return intervals(steps)


def _status_updates(
    history: History, category_of: CategoryOf, comments: Sequence[Comment], restart_in_backlog: bool
) -> Iterator[_Update]:
    steps = history.values["status"]
    created = steps[0].at
    previous = started = finished = last_move_into_done = None
    reopens: list[str] = []
    # Creation comes first even when imported history is dated before it.
    since = min(step.at for step in steps)
    undated_from = len(steps)
    if history.finish_is_unknown:
        undated_from = start_of_last_stay_in_done(steps, category_of)
    for index, (at, status, change) in enumerate(steps):
        category = category_of(status.id)
        done = category == "done"
        values: dict[str, str | int | None] = {}
        if change:
            values["status_changed_at"] = at
            if done:
                last_move_into_done = at
            elif category and category_of(change.from_id or previous) == "done":
                reopens.append(at)
                values.update(reopen_count=len(reopens), reopened_at=at, reopen_reason="")
        entered = max(at, created)
        if restart_in_backlog and category == "new":
            started = None
        started = started or (entered if category == "inprogress" else None)
        finished = (finished or entered) if done and index < undated_from else None
        resolved = last_move_into_done if done else None
        values.update(resolved_at=resolved, started_at=started, finished_at=finished)
        yield (at if index else since), values
        previous = status.id
    yield from _reason_updates(reopens, comments)


def _reason_updates(reopens: Sequence[str], comments: Sequence[Comment]) -> Iterator[_Update]:
    """Take the first comment after each reopen as its reason, unless another reopen came first."""
    for reopened, next_reopen in pairwise([*reopens, ""]):
        first = next((comment for comment in comments if comment.created_at >= reopened), None)
        if first and (not next_reopen or first.created_at < next_reopen):
            yield first.created_at, {"reopen_reason": clip(first.body_text, REASON_BYTES)}


def clip(text: str, max_bytes: int) -> str:
    """Cut the text, between characters, to at most that many bytes of UTF-8."""
    return text[:max_bytes].encode()[:max_bytes].decode(errors="ignore")


def clone_links(spells: Sequence[LinkSpell], clone_type_ids: Set[str]) -> list[LinkSpell]:
    """Return the links that lead from this issue to one that it is a clone of."""
    return [s for s in spells if s.role and s.role[1] == "outward" and s.role[0] in clone_type_ids]


def _clone_updates(clones: Sequence[LinkSpell], issue: Issue) -> Iterator[_Update]:
    periods = []
    for spell in clones:
        start = spell.added.at if spell.added else issue.item.created_at
        end = spell.removed.at if spell.removed else issue.item.updated_at
        key = spell.present_key or spell.key
        periods.append((start, None if spell.present_key else max(start, end), key))
    periods.sort(key=itemgetter(0))
    for at in sorted({at for start, end, _ in periods for at in (start, end) if at}):
        keys = (key for start, end, key in periods if start <= at and (not end or at < end))
        yield at, {"cloned_from": next(keys, "")}
