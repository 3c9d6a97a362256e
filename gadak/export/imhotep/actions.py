"""The rows of the actions table: one for an issue's creation, each changelog entry and comment."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple

from gadak.derive.history import History
from gadak.export.imhotep import columns
from gadak.export.imhotep.cells import (
    CREATION,
    Cells,
    Edits,
    PersonLookup,
    escape,
    milliseconds,
    seconds,
    time_cells,
)
from gadak.export.imhotep.columns import FieldColumns, LinkColumns, links_held_at, steps_by_entry
from gadak.export.imhotep.custom import CustomColumns, Definition, builder_label
from gadak.export.imhotep.issues import ReplayedIssue
from gadak.export.imhotep.window import Window
from gadak.model.catalog import Catalog
from gadak.model.records import Change, Issue, Value


class Action(NamedTuple):
    at: str
    kind: Literal["create", "update", "comment"]
    actor: Value
    entry_id: str | None  # None for a comment
    fields_changed: str


class StatusVisit(NamedTuple):
    status: Value
    entered: int  # epoch milliseconds


class Timeline(NamedTuple):
    """What happened to an issue up to the end of the window."""

    rows: list[tuple[str, str]]  # the time and the line of each action inside the window
    cells: Cells  # as they stand after the last action
    visits: list[StatusVisit]
    last_action_at: str
    comment_count: int


class ActionTable:
    def __init__(
        self, catalog: Catalog, definitions: Sequence[Definition], window: Window, limit: int | None
    ) -> None:
        self._catalog = catalog
        self._zone = window.zone
        self._start = window.stamp(window.start)
        self._end = window.stamp(window.end)
        self._people = PersonLookup(catalog.users)
        self._fields = FieldColumns(self._people, window.zone, limit)
        self._links = LinkColumns(catalog, limit)
        self._custom = CustomColumns(definitions, catalog, self._people, window.zone, limit)
        # Both tables end with the link and custom columns. The keys are those of `Timeline.cells`.
        self.last_headers = {header: header for header in self._links.headers}
        self.last_headers.update(self._custom.headers)
        self.headers = [*columns.ACTIONS, *self.last_headers.values()]
        self._empty_row = dict.fromkeys([*columns.ACTIONS, *self.last_headers], "")

    def timeline(self, replayed: ReplayedIssue) -> Timeline:
        issue, history = replayed.issue, replayed.history
        spells = self._links.spells(issue.lists.links, history, replayed.current_keys)
        edits: Edits = defaultdict(dict, {CREATION: self._unchanging_cells(issue)})
        self._fields.add_edits(history, edits)
        self._links.add_edits(spells, history, edits)
        self._custom.add_edits(replayed.fields, issue.lists.changes, edits)
        timeline = self._apply(_list_actions(replayed), edits, _status_moves(history))
        # A link can vanish without a changelog entry. That had happened by the issue's `updated`.
        if spells and issue.item.updated_at < self._end:
            timeline.cells.update(self._links.cells(links_held_at(spells, self._end), spells))
        return timeline

    def _unchanging_cells(self, issue: Issue) -> Cells:
        project = self._catalog.projects.get(issue.values["project"].id or "")
        created = time_cells(milliseconds(issue.item.created_at), self._zone)
        return {
            "category": escape(project.category if project else None),
            "createdate": created.day,
            "createdatetime": created.local_time,
            "createtimestamp": created.timestamp,
        }

    def _apply(
        self, actions: Sequence[Action], edits: Mapping[str, Cells], moves: Mapping[str, Value]
    ) -> Timeline:
        """Go through the actions in order, keeping one row of cells up to date."""
        cells = self._empty_row.copy()
        rows, visits = [], []
        comment_count = 0
        last_action_at = actions[0].at
        created = entered_status = previous_row = previous_update = milliseconds(last_action_at)
        for at, kind, actor, entry_id, fields_changed in actions:
            if at >= self._end and kind != "create":
                break
            now = milliseconds(at)
            if at > last_action_at:
                last_action_at = at
            if entry_id is None:
                # As in the builder, a comment repeats the `prevstatus` of the row before it.
                since_action = now - previous_row
                comment_count += 1
            else:
                # As in the builder, an update ignores the comments before it.
                since_action = now - previous_update
                previous_update = now
                cells["prevstatus"] = cells["status"]
                if entry_id in edits:
                    cells.update(edits[entry_id])
            cells.update(self._people.cells("actor", actor))
            if self._start <= at < self._end:
                cells["action"] = kind
                cells["fieldschanged*"] = fields_changed
                cells["time"] = str(now // 1000)
                cells["issueage"] = seconds(now - created)
                cells["timeinstate"] = seconds(now - entered_status)
                cells["timesinceaction"] = seconds(since_action)
                rows.append((at, "\t".join(cells.values()) + "\n"))
            if entry_id is not None and entry_id in moves:
                visits.append(StatusVisit(moves[entry_id], now))
                entered_status = now
            previous_row = now
        return Timeline(rows, cells, visits, last_action_at, comment_count)


def _list_actions(replayed: ReplayedIssue) -> list[Action]:
    """List the creation first, whatever its date, and then the other actions by time.

    The sort is stable, so a comment follows an update of the same instant.
    """
    item, lists = replayed.issue.item, replayed.issue.lists
    entries: defaultdict[str, list[Change]] = defaultdict(list)
    for change in lists.changes:
        entries[change.entry_id].append(change)
    later = [_update(changes) for changes in entries.values()]
    for comment in lists.comments:
        author = Value(comment.author_id, comment.author)
        later.append(Action(comment.created_at, "comment", author, None, "comment"))
    later.sort(key=attrgetter("at"))
    creator = replayed.issue.values["creator"]
    return [Action(item.created_at, "create", creator, CREATION, "created"), *later]


def _update(changes: Sequence[Change]) -> Action:
    """Make one action of the changes of one changelog entry."""
    first = changes[0]
    if len(changes) == 1:
        labels = builder_label(first.field_name)
    else:
        labels = " ".join(dict.fromkeys([builder_label(change.field_name) for change in changes]))
    author = Value(first.author_id, first.author)
    return Action(first.at, "update", author, first.entry_id, labels)


def _status_moves(history: History) -> dict[str, Value]:
    """Return the status that each changelog entry moves into, unless the issue was in it."""
    moves = {}
    previous = None
    for entry_id, step in steps_by_entry(history.values["status"]):
        identity = step.value.id or step.value.name or ""
        if identity != previous:
            moves[entry_id] = step.value
            previous = identity
    return moves
