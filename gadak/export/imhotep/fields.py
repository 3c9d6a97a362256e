"""The columns that show Jira's own fields, over time."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from gadak.derive.history import History, Step
from gadak.export.imhotep.cells import (
    CREATION,
    Cells,
    Edit,
    cut_list,
    end_of_day,
    escape,
    milliseconds,
    moment_cells,
)
from gadak.export.imhotep.headers import RESOLVED
from gadak.export.imhotep.people import People
from gadak.model.records import UNSET, Value

TIME_FIELDS = {
    "timeoriginalestimate": "originalestimate",
    "timeestimate": "remainingestimate",
    "timespent": "timespent",
}
_LISTS = {
    "components": ("components*|", "|"),
    "fixVersions": ("fixversion*|", "|"),
    "labels": ("labels*", " "),
}


def logged(steps: Sequence[Step[Value]]) -> list[tuple[str, Step[Value]]]:
    """The steps that are actions, by entry. Of two in one entry, the builder counts the first."""
    if len(steps) == 1:
        return [(CREATION, steps[0])]
    by_entry = {CREATION: steps[0]}
    for step in steps:
        if step.change:
            by_entry.setdefault(step.change.entry_id, step)
    return list(by_entry.items())


class FieldColumns:
    def __init__(self, people: People, zone: tzinfo, limit: int | None) -> None:
        self._people, self._zone, self._limit = people, zone, limit

    def edits(self, history: History) -> Iterator[Edit]:
        values = history.values
        for field in ("issuetype", "priority", "status", "summary"):
            for entry, step in logged(values[field]):
                yield entry, {field: escape(step.value.name)}
        for field in ("assignee", "reporter"):
            for entry, step in logged(values[field]):
                yield entry, self._people.cells(field, step.value)
        for field, column in TIME_FIELDS.items():
            for entry, step in logged(values[field]):
                yield entry, {column: escape(step.value.name or "0")}
        for entry, step in logged(values["resolution"]):
            yield entry, self._resolution(step)
        for entry, step in logged(values["duedate"]):
            day = step.value.name
            yield entry, {"duedate": escape(day), "int duedate_time": end_of_day(day, self._zone)}
        keys = [(entry, step.value.name or "") for entry, step in logged(values["key"])]
        yield from self._trail("issuekey", keys)
        yield from self._trail("projectkey", [(entry, k.partition("-")[0]) for entry, k in keys])
        projects = [(entry, step.value.name or "") for entry, step in logged(values["project"])]
        yield from self._trail("project", projects)
        yield from _lists(history)

    def _resolution(self, step: Step[Value]) -> Cells:
        if step.value == UNSET:
            return dict(zip(("resolution", *RESOLVED), ("", "0", "", "0"), strict=True))
        moment = moment_cells(milliseconds(step.at), self._zone)
        return dict(zip(RESOLVED, moment, strict=True), resolution=escape(step.value.name))

    def _trail(self, column: str, names: list[tuple[str, str]]) -> Iterator[Edit]:
        """The value of the time, the first, and all so far."""
        so_far: list[str] = []
        for entry, name in names:
            if name not in so_far:
                so_far.append(name)
            yield (
                entry,
                {
                    column: escape(name),
                    f"original{column}": escape(so_far[0]),
                    f"all{column}s*": escape(cut_list(so_far, " ", self._limit)),
                },
            )


def _lists(history: History) -> Iterator[Edit]:
    for field, (column, separator) in _LISTS.items():
        for place, (_, members, change) in enumerate(history.members[field]):
            if change or not place:
                names = separator.join(dict.fromkeys([member.name or "" for member in members]))
                yield change.entry_id if change else CREATION, {column: escape(names)}
