"""An issue's actions: a row for its creation, for each changelog entry and for each comment."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from gadak.derive.history import History
from gadak.export.imhotep import headers
from gadak.export.imhotep.cells import CREATION, Cells, escape, milliseconds, moment_cells, seconds
from gadak.export.imhotep.custom import CustomColumns, label
from gadak.export.imhotep.definitions import Definition
from gadak.export.imhotep.fields import FieldColumns, logged
from gadak.export.imhotep.links import LinkColumns, surviving
from gadak.export.imhotep.people import People
from gadak.export.imhotep.reading import Subject, person
from gadak.export.imhotep.window import Window
from gadak.model.catalog import Catalog
from gadak.model.records import Issue, Value

# When, `create`, `update` or `comment`, by whom, the changelog entry, and `fieldschanged*`.
_Action = tuple[str, str, Value, str | None, str]


class Walk(NamedTuple):
    """An issue's story up to the window's end."""

    rows: list[tuple[str, str]]  # when, and the line, for the actions inside the window
    state: Cells  # after the last action
    stays: list[tuple[Value, int]]  # each status, and when it was entered
    last_at: str
    comments: int


class Actions:
    def __init__(
        self, catalog: Catalog, definitions: Sequence[Definition], window: Window, limit: int | None
    ) -> None:
        self._catalog, self._zone = catalog, window.zone
        self._start, self._end = window.stamp(window.start), window.stamp(window.end)
        self._people = People(catalog.users)
        self._fields = FieldColumns(self._people, window.zone, limit)
        self._links = LinkColumns(catalog, limit)
        self._custom = CustomColumns(definitions, catalog, self._people, window.zone, limit)
        # The headers that both files end with, by their keys in `Walk.state`.
        self.last_headers = {
            header: header for header in self._links.headers
        } | self._custom.headers
        self.headers = [*headers.ACTIONS, *self.last_headers.values()]
        self._blank = dict.fromkeys([*headers.ACTIONS, *self.last_headers], "")

    def walk(self, subject: Subject) -> Walk:
        issue, history = subject.issue, subject.history
        spells = self._links.spells(issue.lists.links, history, subject.moved)
        edits: defaultdict[str | None, Cells] = defaultdict(dict)
        for entry, cells in chain(
            [(CREATION, self._constants(issue))],
            self._fields.edits(history),
            self._links.edits(spells, history),
            self._custom.edits(subject.fields, issue.lists.changes),
        ):
            edits[entry].update(cells)
        walk = self._play(_actions(subject), edits, _moves(history))
        if spells and issue.item.updated_at < self._end:
            walk.state.update(self._links.cells(surviving(spells, self._end), spells))
        return walk

    def _constants(self, issue: Issue) -> Cells:
        project = self._catalog.projects.get(issue.values["project"].id or "")
        day, moment, stamp = moment_cells(milliseconds(issue.item.created_at), self._zone)
        return {
            "category": escape(project.category if project else None),
            "createdate": day,
            "createdatetime": moment,
            "createtimestamp": stamp,
        }

    def _play(
        self, actions: list[_Action], edits: dict[str | None, Cells], moves: dict[str, Value]
    ) -> Walk:
        state, rows, stays, comments = self._blank.copy(), [], [], 0
        last_at = actions[0][0]
        created = entered = last_row = last_update = milliseconds(last_at)
        for at, kind, actor, entry, changed in actions:
            if at >= self._end and entry != CREATION:
                break
            now, last_at = milliseconds(at), max(at, last_at)
            # As in the builder, an update ignores the comments before it, and a comment repeats
            # the `prevstatus` of the row before.
            state["timesinceaction"] = seconds(now - (last_row if entry is None else last_update))
            state["timeinstate"], state["issueage"] = seconds(now - entered), seconds(now - created)
            state["action"], state["fieldschanged*"] = kind, changed
            state["time"] = str(now // 1000)
            state.update(self._people.cells("actor", actor))
            last_row = now
            if entry is None:
                comments += 1
            else:
                state["prevstatus"], last_update = state["status"], now
                state.update(edits.get(entry, ()))
                if entry in moves:
                    stays.append((moves[entry], entered := now))
            if self._start <= at < self._end:
                rows.append((at, "\t".join(state.values()) + "\n"))
        return Walk(rows, state, stays, last_at, comments)


def _actions(subject: Subject) -> list[_Action]:
    """Creation, whatever its date; then by time, with a comment after an update of that instant."""
    item, lists = subject.issue.item, subject.issue.lists
    entries: dict[str, tuple[str, Value, dict[str, None]]] = {}
    for change in lists.changes:
        if change.entry_id not in entries:
            entries[change.entry_id] = change.at, Value(change.author_id, change.author), {}
        entries[change.entry_id][2][label(change.field_name)] = None
    later: list[_Action] = [
        (at, "update", actor, entry, " ".join(labels))
        for entry, (at, actor, labels) in entries.items()
    ]
    for comment in lists.comments:
        author = Value(comment.author_id, comment.author)
        later.append((comment.created_at, "comment", author, None, "comment"))
    creator = person(subject.fields.get("creator"))
    return [
        (item.created_at, "create", creator, CREATION, "created"),
        *sorted(later, key=itemgetter(0)),
    ]


def _moves(history: History) -> dict[str, Value]:
    """The status that an entry moves into, if that is another than before."""
    moves, previous = {}, None
    for entry, (_, status, _) in logged(history.values["status"]):
        if (identity := status.id or status.name or "") != previous:
            moves[entry], previous = status, identity
    return moves
