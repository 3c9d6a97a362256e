"""The issues that an export needs, read from the mirror a few at a time."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from gadak.config.file import Export
from gadak.derive.history import History, replay
from gadak.export.imhotep.fields import TIME_FIELDS
from gadak.model.catalog import Catalog
from gadak.model.records import UNSET, Issue, Members, StoredIssue, Value, changes_by_field
from gadak.query.active_issues import active_issue_ids
from gadak.store.issues import current_keys
from gadak.store.loading import load_issues

_CATALOGS = {
    "project": "projects",
    "issuetype": "issue_types",
    "priority": "priorities",
    "resolution": "resolutions",
    "status": "statuses",
    "components": "components",
    "fixVersions": "versions",
}


class ReplayedIssue(NamedTuple):
    issue: Issue  # with only the values that have a column
    history: History
    fields: dict[str, Any]  # as Jira sent them
    current_keys: Mapping[str, str]  # today's key of each issue that its changelog links to


def replay_active_issues(
    db: sqlite3.Connection, catalog: Catalog, settings: Export, since: str, end: str
) -> Iterator[ReplayedIssue]:
    """Yield the issues that have an action from `since` up to `end`, each with its history."""
    for item_ids in active_issue_ids(
        db, since, end, projects=settings.projects, excluded_projects=settings.exclude_projects
    ):
        batch = load_issues(db, item_ids)
        keys = _current_keys_of_links(db, batch)
        for stored in batch:
            fields = orjson.loads(stored.raw)["fields"]
            issue = _issue(stored, fields, catalog)
            yield ReplayedIssue(issue, replay(issue), fields, keys)


def _current_keys_of_links(db: sqlite3.Connection, batch: Sequence[StoredIssue]) -> dict[str, str]:
    linked = {
        key
        for stored in batch
        for change in stored.lists.changes
        if change.field == "issuelinks"
        for key in (change.from_id, change.to_id)
        if key
    }
    return {key: today.name or key for key, today in current_keys(db, linked).items()}


def person(user: dict[str, Any] | None) -> Value:
    if not user:
        return UNSET
    user_id = user.get("accountId") or user.get("key") or user.get("name")
    return Value(user_id, user.get("displayName"))


def _issue(stored: StoredIssue, fields: dict[str, Any], catalog: Catalog) -> Issue:
    def today(field: str, entry: dict[str, Any] | None) -> Value:
        if not entry:
            return UNSET
        row = catalog.table(_CATALOGS[field]).get(entry_id := str(entry["id"]))
        return Value(entry_id, row.name if row else entry.get("name"))

    values = {
        "key": Value(None, stored.item.key),
        "summary": Value(None, stored.item.title),
        "duedate": Value(None, fields.get("duedate", "")[:10] or None),
        "assignee": person(fields.get("assignee")),
        "reporter": person(fields.get("reporter")),
    }
    for field in ("project", "issuetype", "priority", "resolution", "status"):
        values[field] = today(field, fields.get(field))
    for field in TIME_FIELDS:
        values[field] = Value(None, str(fields[field])) if field in fields else UNSET
    members: dict[str, Members] = {
        field: tuple([today(field, entry) for entry in fields.get(field, ())])
        for field in ("components", "fixVersions")
    }
    members["labels"] = tuple([Value(None, label) for label in fields.get("labels", ())])
    return Issue(
        stored.item,
        values,
        members,
        changes_by_field(stored.lists.changes),
        stored.raw,
        stored.lists,
    )
