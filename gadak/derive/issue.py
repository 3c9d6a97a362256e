"""All that is derived from one issue alone, as the rows that the store writes."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import orjson

from gadak.derive.history import History, intervals, replay, value_at
from gadak.derive.links import Phrases, link_spells
from gadak.derive.rules import Derived, clone_links, derived_history
from gadak.derive.sprints import SprintIssue, current_sprint, sprint_issues
from gadak.model.catalog import Catalog
from gadak.model.records import Issue, Link, Members, Value

# For each field of `field_history`: its name in the changelog, and the catalog of its ids.
VALUE_FIELDS = {
    "assignee": ("assignee", "users"),
    "duedate": ("duedate", None),
    "issue_type": ("issuetype", "issue_types"),
    "key": ("key", None),
    "priority": ("priority", "priorities"),
    "reporter": ("reporter", "users"),
    "resolution": ("resolution", "resolutions"),
    "status": ("status", "statuses"),
    "story_points": ("story_points", None),
    "summary": ("summary", None),
}
LIST_FIELDS = {
    "affects_versions": ("versions", "versions"),
    "components": ("components", "components"),
    "fix_versions": ("fixVersions", "versions"),
    "labels": ("labels", None),
}

_Cell = tuple[str | None, str | None]  # `field_history.value` and `value_id`
_Timeline = list[tuple[str, _Cell]]
_HistoryRow = tuple[str, str, str, str | None, str | None, str | None]


class Derivation(NamedTuple):
    columns: dict[str, Any]  # the row of `issues`, less `epic_key`
    field_history: list[_HistoryRow]
    derived_history: list[tuple[str, str | None, Derived]]
    sprint_issues: list[SprintIssue]
    links: list[Link]
    gaps: set[tuple[str, str]]  # (catalog, id) that could not be looked up


def keys_of(issue: Issue) -> list[str]:
    """Every key that the issue is known to have had, today's last."""
    moves = (change for change in issue.lists.changes if change.field == "key")
    earlier = (key for move in moves for key in (move.from_value, move.to_value) if key)
    return [*earlier, issue.item.key]


def related_keys(issue: Issue) -> set[str]:
    """The keys that `Deriver.derive` looks up in its `current_keys`."""
    keys: set[str | None] = {link.target_key for link in issue.lists.links}
    keys.add(issue.values["parent"].name)
    for change in issue.lists.changes:
        if change.field == "parent":
            keys.update((change.from_value, change.to_value))
    return {key for key in keys if key}


class Deriver:
    def __init__(self, catalog: Catalog, clone_type_names: Iterable[str] = ()) -> None:
        self.catalog = catalog
        self._phrases = Phrases(catalog.link_types.values())
        named = {name.casefold() for name in clone_type_names}
        names = {t.id: (t.name or "").casefold() for t in catalog.link_types.values()}
        self._clone_type_ids = {
            type_id
            for type_id, name in names.items()
            if "clone" in name or name in named or type_id in named
        }

    def derive(self, issue: Issue, current_keys: Mapping[str, Value]) -> Derivation:
        """`current_keys` gives the id and today's key of those related issues that are mirrored."""
        catalog, history = self.catalog, replay(issue)
        names = _Names(catalog)
        timelines = _timelines(issue, history, names, current_keys)
        links = self._links(issue, current_keys)
        spells = link_spells(links, history.changes.get("issuelinks", ()), self._phrases)
        clones = clone_links(spells, self._clone_type_ids)
        derived = derived_history(issue, history, catalog.category, clones)
        field_history, present = _history_rows(issue.item.id, timelines)
        return Derivation(
            columns=self._columns(issue, present, derived[-1][2]),
            field_history=field_history,
            derived_history=derived,
            sprint_issues=list(sprint_issues(history, catalog.sprints, catalog.category)),
            links=links,
            gaps=names.gaps,
        )

    def _links(self, issue: Issue, current_keys: Mapping[str, Value]) -> list[Link]:
        links = []
        for link in issue.lists.links:
            link_type = self.catalog.link_types.get(link.type_id)
            target = current_keys.get(link.target_key)
            key = (target.name if target else None) or link.target_key
            name = link_type.name if link_type else link.type
            links.append(link._replace(type=name, target_key=key))
        return links

    def _columns(self, issue: Issue, now: dict[str, _Cell], derived: Derived) -> dict[str, Any]:
        catalog, item = self.catalog, issue.item
        sprint = catalog.sprints.get(now["sprint_name"][1] or "")
        points = now["story_points"][0]
        return {
            "item_id": item.id,
            "key": item.key,
            "project_key": now["project_key"][0],
            "issue_type": now["issue_type"][0],
            "issue_type_id": now["issue_type"][1],
            "hierarchy_level": catalog.level(now["issue_type"][1]),
            "status": now["status"][0],
            "status_id": now["status"][1],
            "status_category": catalog.category(now["status"][1]) or "unknown",
            "priority": now["priority"][0],
            "priority_id": now["priority"][1],
            "priority_rank": catalog.rank(now["priority"][1]),
            "resolution": now["resolution"][0],
            "resolution_id": now["resolution"][1],
            "assignee": now["assignee"][0],
            "assignee_id": now["assignee"][1],
            "reporter": now["reporter"][0],
            "reporter_id": now["reporter"][1],
            "parent_key": now["parent_key"][0],
            "parent_type_id": issue.parent_type_id,
            "epic_name": issue.epic_name,
            "labels": now["labels"][0],
            "components": now["components"][0],
            "fix_versions": now["fix_versions"][0],
            "fix_version_ids": now["fix_versions"][1],
            "affects_versions": now["affects_versions"][0],
            "duedate": now["duedate"][0],
            "story_points": float(points) if points else None,
            "sprint_id": now["sprint_name"][1],
            "sprint_name": now["sprint_name"][0],
            "sprint_state": sprint.state if sprint else None,
            "created_at": item.created_at,
            "updated_at": item.updated_at,
            "status_changed_at": derived.status_changed_at,
            "assignee_changed_at": derived.assignee_changed_at,
            "resolved_at": derived.resolved_at,
            "reopen_count": derived.reopen_count,
            "reopened_at": derived.reopened_at,
            "reopen_reason": derived.reopen_reason,
            "comment_count": len(issue.lists.comments),
            "cloned_from": derived.cloned_from,
            "custom": orjson.dumps(issue.custom).decode(),
            "raw": issue.raw,
        }


class _Names:
    """Today's names for recorded ids, noting those that no catalog has."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self._tables = catalog, vars(catalog)
        self.gaps: set[tuple[str, str]] = set()

    def cell(self, value: Value, table: str | None) -> _Cell:
        value_id, name = value
        if value_id is None or table is None:
            return name, value_id
        if row := self._tables[table].get(value_id):
            return row.name or name, value_id
        self.gaps.add((table, value_id))
        return name, value_id

    def list_cell(self, members: Members, table: str | None) -> _Cell:
        if not members:
            return "[]", "[]" if table else None
        names, ids = zip(*[self.cell(member, table) for member in members], strict=True)
        return orjson.dumps(names).decode(), orjson.dumps(ids).decode() if table else None

    def sprint_cell(self, members: Members) -> _Cell:
        if not members:
            return None, None
        for member in members:
            self.cell(member, "sprints")
        return self.cell(current_sprint(members, self.catalog.sprints), "sprints")


def _timelines(
    issue: Issue, history: History, names: _Names, current_keys: Mapping[str, Value]
) -> dict[str, _Timeline]:
    # Plain loops: most fields have one step, and a comprehension costs a call.
    timelines: dict[str, _Timeline] = {}
    for column, (field, table) in VALUE_FIELDS.items():
        timelines[column] = timeline = []
        for at, value, _ in history.values[field]:
            timeline.append((at, names.cell(value, table)))
    for column, (field, table) in LIST_FIELDS.items():
        *earlier, last = history.members[field]
        timelines[column] = timeline = []
        for at, members, _ in earlier:
            timeline.append((at, names.list_cell(members, table)))
        # The same members as the last step's, but in the order that Jira shows today.
        timeline.append((last.at, names.list_cell(issue.members[field], table)))
    timelines["sprint_name"] = [
        (s.at, names.sprint_cell(s.value)) for s in history.members["sprint"]
    ]
    timelines["parent_key"] = [
        (step.at, names.cell(_as_today(step.value, issue.values["parent"], current_keys), None))
        for step in history.values["parent"]
    ]
    timelines["project_key"] = _project_timeline(history)
    return timelines


def _as_today(parent: Value, present: Value, current_keys: Mapping[str, Value]) -> Value:
    # A parent outside the mirror may have moved; only the child's payload has its new key.
    if parent.id and parent.id == present.id:
        parent = present
    return current_keys.get(parent.name or "", parent)


def _project_timeline(history: History) -> _Timeline:
    # The changelog has a project's id and name but not its key, which the issue's key has.
    keys, projects = history.values["key"], history.values["project"]
    ids = [projects[0].value.id, *(value_at(projects, step.at).id for step in keys[1:])]
    ids[-1] = projects[-1].value.id
    return [
        (step.at, ((step.value.name or "").rpartition("-")[0], project_id))
        for step, project_id in zip(keys, ids, strict=True)
    ]


def _history_rows(
    item_id: str, timelines: dict[str, _Timeline]
) -> tuple[list[_HistoryRow], dict[str, _Cell]]:
    """The rows in the table's own order, which is the fastest to write, and today's cells."""
    rows: list[_HistoryRow] = []
    present = {}
    for field in sorted(timelines):
        timeline = timelines[field]
        start, cell = timeline[-1]
        present[field] = cell
        if len(timeline) == 1:
            rows.append((item_id, field, start, None, cell[0], cell[1]))
        else:
            for start, end, (value, value_id) in intervals(timeline):
                rows.append((item_id, field, start, end, value, value_id))
    return rows, present
