"""Turning a replayed history into the rows of `field_values`, under today's names and keys."""

from collections.abc import Mapping, Sequence

import orjson

from gadak.derive.history import History, intervals, value_at
from gadak.derive.people import People
from gadak.derive.sprints import current_sprint
from gadak.model.catalog import Catalog
from gadak.model.fields import FieldSpec, Kind
from gadak.model.issue_keys import project_of
from gadak.model.records import UNSET, Issue, Members, Value

# A cell is `field_history.value` with its `value_id`. It is None while the value is unknown.
Cell = tuple[str | None, str | None]
_Timeline = Sequence[tuple[str, Cell]]
_EMPTY: Cell = (None, None)
_NO_IDS = (None, "[]")

# A row of `field_values`. An issue has dozens, and a named tuple takes five times as long to make.
FIELD_VALUE_COLUMNS = ("field", "valid_from", "valid_to", "value", "value_id", "known", "is_json")
FieldValue = tuple[str, str, str | None, str | None, str | None, int, int]


class Timelines:
    """Looks up the names of one issue's past values, and notes the ids that no catalog has."""

    def __init__(
        self,
        issue: Issue,
        history: History,
        catalog: Catalog,
        people: People,
        current_keys: Mapping[str, Value],
    ) -> None:
        self._issue, self._history = issue, history
        self._catalog, self._people, self._current_keys = catalog, people, current_keys
        self.rows: list[FieldValue] = []
        self.gaps: set[tuple[str, str]] = set()  # (catalog, id)

    def add(self, spec: FieldSpec) -> Cell:
        """Add the field's rows, unless `issues` says all that they would. Return today's cell."""
        jira_id, issue, history = spec.jira_id, self._issue, self._history
        if jira_id == "project":
            timeline = self._project_timeline(spec)
        elif jira_id == "sprint":
            timeline = self._sprint_timeline(spec)
        elif jira_id in history.values:
            timeline = self._value_timeline(spec)
        elif jira_id in history.members:
            timeline = self._list_timeline(spec)
        else:  # like most fields, it never changed
            if spec.many:
                cell = self._list_cell(spec, issue.members[jira_id])
            elif (value := issue.values[jira_id]) is UNSET:
                return _EMPTY
            else:
                cell = self._cell(spec, value)
            if not _shows_in_issues(spec, cell):
                self._add_rows(spec, [(issue.item.created_at, cell)])
            return cell
        present = timeline[-1][1]
        if len(timeline) > 1 or not _shows_in_issues(spec, present):
            self._add_rows(spec, timeline)
        return present

    def _add_rows(self, spec: FieldSpec, timeline: Sequence[tuple[str, Cell | None]]) -> None:
        if until := self._history.unknown_until.get(spec.jira_id):
            timeline = [(at, cell if at >= until else None) for at, cell in timeline]
        spans = intervals(timeline)
        if len(spans) == 1 and _shows_in_issues(spec, spans[0][2] or _EMPTY):
            return
        column, is_json = spec.column, int(spec.many or spec.kind is Kind.NUMBER)
        for start, end, cell in spans:
            value, value_id = cell or _EMPTY
            known = 0 if cell is None else 1
            self.rows.append((column, start, end, value, value_id, known, is_json))

    def _value_timeline(self, spec: FieldSpec) -> _Timeline:
        present = self._issue.values[spec.jira_id]
        # No catalog has a renamed option, or the new key of a parent outside the mirror.
        present_id = present.id if present.name else None
        return [
            (at, self._cell(spec, present if present_id and value.id == present_id else value))
            for at, value, _ in self._history.values[spec.jira_id]
        ]

    def _list_timeline(self, spec: FieldSpec) -> _Timeline:
        # The last step has today's members too, but not in the order that Jira shows them.
        present = self._list_cell(spec, self._issue.members[spec.jira_id])
        *earlier, last = self._history.members[spec.jira_id]
        return [*((at, self._list_cell(spec, each)) for at, each, _ in earlier), (last.at, present)]

    def _sprint_timeline(self, spec: FieldSpec) -> _Timeline:
        lists = self._history.members[spec.jira_id]
        return [(step.at, self._current_sprint_cell(spec, step.value)) for step in lists]

    def _project_timeline(self, spec: FieldSpec) -> _Timeline:
        """Take the project's key from the issue's, since the changelog has only its name."""
        changed, issue = self._history.values, self._issue
        if "key" not in changed and spec.jira_id not in changed:
            cell = issue.item.key.rpartition("-")[0], issue.values[spec.jira_id].id
            return [(issue.item.created_at, cell)]
        keys, projects = changed["key"], changed[spec.jira_id]
        ids = [projects[0].value.id, *(value_at(projects, step.at).id for step in keys[1:])]
        ids[-1] = projects[-1].value.id
        return [
            (step.at, (project_of(step.value.name or ""), project_id))
            for step, project_id in zip(keys, ids, strict=True)
        ]

    def _cell(self, spec: FieldSpec, value: Value) -> Cell:
        value_id, name = value
        if table := spec.catalog:
            if table == "users":
                row = self._people.find(value_id)
            else:
                row = self._catalog.table(table).get(value_id or "")
            if row and row.name:
                return row.name, row.id
            # Where the id is missing, an entry with this name would supply it.
            if wanted := value_id or name:
                self.gaps.add((table, wanted))
        elif name and spec.kind is Kind.ISSUE:
            return self._key_cell(spec, value)
        return name, value_id

    def _key_cell(self, spec: FieldSpec, value: Value) -> Cell:
        if spec.jira_id == "key":
            return value.name, None
        today = self._current_keys.get(value.name or "", value)
        # With another id, another issue once had the same key. The store fills in a missing id.
        if today.name != value.name and value.id in (None, today.id):
            value = today
        return value.name, None if spec.alias else value.id

    def _list_cell(self, spec: FieldSpec, members: Members) -> Cell:
        if not members:
            # `custom` leaves an empty list out, where a built-in column holds it.
            return _EMPTY if spec.alias else ("[]", "[]" if spec.catalog else None)
        names, ids = zip(*[self._cell(spec, member) for member in members], strict=True)
        has_ids = spec.catalog or any(ids)
        return orjson.dumps(names).decode(), orjson.dumps(ids).decode() if has_ids else None

    def _current_sprint_cell(self, spec: FieldSpec, members: Members) -> Cell:
        if not members:
            return _EMPTY
        for member in members:
            self._cell(spec, member)  # any of them may turn out to be the current one
        return self._cell(spec, current_sprint(members, self._catalog.sprints))


def _shows_in_issues(spec: FieldSpec, cell: Cell) -> bool:
    """Tell whether the row of `issues` holds all of this cell, so that it needs no copy."""
    value, value_id = cell
    if spec.jira_id == "key":
        return False  # `--as-of` finds an issue under the key of that time by these rows
    if spec.jira_id == "status":
        return False  # `status_spans` reads these rows, which is faster than `field_history`
    if spec.jira_id == "parent":
        return value is None  # the store finds an issue's children, past and present, by these rows
    return spec.id_column is not None or value_id in _NO_IDS
