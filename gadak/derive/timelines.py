"""A replayed history as the rows of `field_values`, under today's names and keys."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson

from gadak.derive.history import History, Step, intervals, value_at
from gadak.derive.people import People
from gadak.derive.sprints import current_sprint
from gadak.model.catalog import Catalog
from gadak.model.fields import FieldSpec, Kind
from gadak.model.records import UNSET, Issue, Members, Value

# A cell is `field_history.value` with its `value_id`. It is None while the value is unknown.
Cell = tuple[str | None, str | None]
_EMPTY: Cell = (None, None)
_NO_IDS = (None, "[]")


class FieldValue(NamedTuple):
    """A row of `field_values`."""

    field: str
    valid_from: str
    valid_to: str | None
    value: str | None
    value_id: str | None
    known: int
    is_json: int


class Timelines:
    """Names the steps of one issue's fields, and notes the ids that no catalog has."""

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
        timeline = self._timeline(spec)
        present = timeline[-1][1]
        if len(timeline) > 1 or not _shows_in_issues(spec, present):
            self._add_rows(spec, timeline)
        return present

    def _add_rows(self, spec: FieldSpec, timeline: Sequence[tuple[str, Cell]]) -> None:
        unknown_until = self._history.unknown_until.get(spec.jira_id, "")
        spans = intervals([(at, cell if at >= unknown_until else None) for at, cell in timeline])
        if len(spans) == 1 and _shows_in_issues(spec, timeline[-1][1]):
            return
        is_json = int(spec.many or spec.kind is Kind.NUMBER)
        for start, end, cell in spans:
            value, value_id = cell or _EMPTY
            known = int(cell is not None)
            self.rows.append(FieldValue(spec.column, start, end, value, value_id, known, is_json))

    def _timeline(self, spec: FieldSpec) -> list[tuple[str, Cell]]:
        if spec.kind is Kind.PROJECT:
            return list(_project_keys(self._history))
        if spec.many:
            *earlier, last = self._history.members[spec.jira_id]
            timeline = [(step.at, self._list_cell(spec, step.value)) for step in earlier]
            # These are the last step's members, but in the order that Jira shows today.
            return [*timeline, (last.at, self._list_cell(spec, self._issue.members[spec.jira_id]))]
        if spec.kind is Kind.SPRINT:
            lists = self._history.members[spec.jira_id]
            return [(step.at, self._current_sprint_cell(spec, step.value)) for step in lists]
        steps = self._history.values[spec.jira_id]
        if len(steps) == 1:
            return [(steps[0].at, self._cell(spec, steps[0].value))]
        present = self._issue.values[spec.jira_id]
        return [(step.at, self._cell(spec, _as_named_today(step, present))) for step in steps]

    def _cell(self, spec: FieldSpec, value: Value) -> Cell:
        value_id, name = value
        if spec.kind is Kind.ISSUE:
            if spec.jira_id == "key":
                return name, None
            today = self._current_keys.get(name or "", value)
            if not value_id or value_id == today.id:  # else another issue once had the same key
                value_id, name = today
            if spec.alias:
                return name, None
        elif spec.catalog and value_id:
            is_person = spec.kind is Kind.USER
            row = (
                self._people.find(value_id)
                if is_person
                else self._catalog.table(spec.catalog).get(value_id)
            )
            if row and row.name:
                return row.name, row.id
            self.gaps.add((spec.catalog, value_id))
        elif spec.catalog and name:
            self.gaps.add((spec.catalog, name))  # an entry with this name would supply the id
        return name, value_id

    def _list_cell(self, spec: FieldSpec, members: Members) -> Cell:
        if not members:
            # `custom` leaves an empty list out, where a built-in column holds it.
            return _EMPTY if spec.alias else ("[]", "[]" if spec.catalog else None)
        names, ids = zip(*[self._cell(spec, member) for member in members], strict=True)
        has_ids = spec.catalog or any(ids)
        return orjson.dumps(names).decode(), orjson.dumps(ids).decode() if has_ids else None

    def _current_sprint_cell(self, spec: FieldSpec, members: Members) -> Cell:
        for member in members:
            self._cell(spec, member)  # any of them may turn out to be the current one
        return self._cell(
            spec, current_sprint(members, self._catalog.sprints) if members else UNSET
        )


def _shows_in_issues(spec: FieldSpec, cell: Cell) -> bool:
    """Tell whether the row of `issues` holds all of this cell, so that it needs no copy."""
    value, value_id = cell
    if spec.jira_id == "key":
        return False  # `--as-of` finds an issue under the key of that time by these rows
    if spec.jira_id == "parent":
        return value is None  # the store finds an issue's children, past and present, by these rows
    return spec.id_column is not None or value_id in _NO_IDS


def _as_named_today(step: Step[Value], present: Value) -> Value:
    """No catalog has a renamed option, or the new key of a parent outside the mirror."""
    return present if present.id and step.value.id == present.id and present.name else step.value


def _project_keys(history: History) -> Iterator[tuple[str, Cell]]:
    """The changelog has a project's id and name but not its key, so take that from the issue's."""
    keys, projects = history.values["key"], history.values["project"]
    ids = [projects[0].value.id, *(value_at(projects, step.at).id for step in keys[1:])]
    ids[-1] = projects[-1].value.id
    for step, project_id in zip(keys, ids, strict=True):
        yield step.at, ((step.value.name or "").rpartition("-")[0], project_id)
