"""The columns that show Jira's built-in fields, over time."""

from collections.abc import Sequence
from datetime import tzinfo

from gadak.derive.history import History, Step
from gadak.export.imhotep.cells import (
    CREATION,
    Cells,
    Edits,
    TimeCells,
    end_of_day,
    escape,
    milliseconds,
    time_cells,
    truncate_list,
)
from gadak.export.imhotep.people import PersonLookup
from gadak.model.records import UNSET, Value

# Jira's fields, and the builder's columns for them.
_TIME_FIELDS = {
    "timeoriginalestimate": "originalestimate",
    "timeestimate": "remainingestimate",
    "timespent": "timespent",
}
# Likewise for lists, with the text that joins their members.
_LISTS = {
    "components": ("components*|", "|"),
    "fixVersions": ("fixversion*|", "|"),
    "labels": ("labels*", " "),
}
_NAMED_FIELDS = ("issuetype", "priority", "status", "summary")  # their columns have their names
_PEOPLE = ("assignee", "reporter")
# All the fields of the registry that have columns, besides the key.
EXPORTED_FIELDS = (
    *(*_NAMED_FIELDS, *_PEOPLE, *_TIME_FIELDS, *_LISTS),
    *("project", "resolution", "duedate"),
)
_UNRESOLVED = TimeCells("0", "", "0")


def steps_by_entry(steps: Sequence[Step[Value]]) -> list[tuple[str, Step[Value]]]:
    """Pair each step with its changelog entry. A later step that has none makes no action.

    If one entry changes a field twice, the builder counts the first change.
    """
    if len(steps) == 1:
        return [(CREATION, steps[0])]
    by_entry = {CREATION: steps[0]}
    for step in steps:
        if step.change:
            by_entry.setdefault(step.change.entry_id, step)
    return list(by_entry.items())


class FieldColumns:
    def __init__(self, people: PersonLookup, zone: tzinfo, limit: int | None) -> None:
        self._people = people
        self._zone = zone
        self._limit = limit

    def add_edits(self, history: History, edits: Edits) -> None:
        values = history.values
        for field in _NAMED_FIELDS:
            for entry_id, step in steps_by_entry(values[field]):
                edits[entry_id][field] = escape(step.value.name)
        for field in _PEOPLE:
            for entry_id, step in steps_by_entry(values[field]):
                edits[entry_id].update(self._people.cells(field, step.value))
        for field, column in _TIME_FIELDS.items():
            for entry_id, step in steps_by_entry(values[field]):
                edits[entry_id][column] = escape(step.value.name or "0")
        for entry_id, step in steps_by_entry(values["resolution"]):
            edits[entry_id].update(self._resolution_cells(step))
        for entry_id, step in steps_by_entry(values["duedate"]):
            day = step.value.name
            edits[entry_id]["duedate"] = escape(day)
            edits[entry_id]["int duedate_time"] = end_of_day(day, self._zone) if day else ""
        keys = _names_by_entry(values["key"])
        project_keys = {entry_id: key.partition("-")[0] for entry_id, key in keys.items()}
        self._add_with_former_values("issuekey", keys, edits)
        self._add_with_former_values("projectkey", project_keys, edits)
        self._add_with_former_values("project", _names_by_entry(values["project"]), edits)
        _add_list_edits(history, edits)

    def _resolution_cells(self, step: Step[Value]) -> Cells:
        if step.value == UNSET:
            resolved = _UNRESOLVED
        else:
            resolved = time_cells(milliseconds(step.at), self._zone)
        return {
            "resolution": escape(step.value.name),
            "resolutiondate": resolved.day,
            "resolutiondatetime": resolved.local_time,
            "resolutiontimestamp": resolved.timestamp,
        }

    def _add_with_former_values(self, column: str, names: dict[str, str], edits: Edits) -> None:
        """Fill three columns: the value at the time, the first value, and all values so far."""
        so_far: list[str] = []
        for entry_id, name in names.items():
            if name not in so_far:
                so_far.append(name)
            cells = edits[entry_id]
            cells[column] = escape(name)
            cells[f"original{column}"] = escape(so_far[0])
            cells[f"all{column}s*"] = escape(truncate_list(so_far, " ", self._limit))


def _names_by_entry(steps: Sequence[Step[Value]]) -> dict[str, str]:
    return {entry_id: step.value.name or "" for entry_id, step in steps_by_entry(steps)}


def _add_list_edits(history: History, edits: Edits) -> None:
    for field, (column, separator) in _LISTS.items():
        for position, step in enumerate(history.members[field]):
            if step.change or (position == 0 and step.value):
                names = dict.fromkeys([member.name or "" for member in step.value])
                entry_id = step.change.entry_id if step.change else CREATION
                edits[entry_id][column] = escape(separator.join(names))
