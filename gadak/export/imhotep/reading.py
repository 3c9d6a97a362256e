"""The issues that an export needs, read from the mirror a few at a time."""

import sqlite3
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import orjson

from gadak.config.file import Export
from gadak.derive.history import History, replay
from gadak.export.imhotep.fields import TIME_FIELDS
from gadak.model.catalog import Catalog
from gadak.model.records import UNSET, Issue, Members, StoredIssue, Value
from gadak.store.database import array
from gadak.store.issues import current_keys
from gadak.store.loading import load_issues

BATCH_SIZE = 100

# By the time of the action, as Jira logs some changes without moving `updated`.
_ACTIVE = """
    SELECT item_id FROM issues i
    WHERE (:projects = '[]' OR project_key IN (SELECT value FROM json_each(:projects)))
      AND project_key NOT IN (SELECT value FROM json_each(:excluded))
      AND (created_at >= :since AND created_at < :end
        OR EXISTS (SELECT 1 FROM changelog WHERE item_id = i.item_id AND at >= :since AND at < :end)
        OR EXISTS (SELECT 1 FROM comments c
                   WHERE item_id = i.item_id AND c.created_at >= :since AND c.created_at < :end))
    ORDER BY item_id
"""
_CATALOGS = {
    "project": "projects",
    "issuetype": "issue_types",
    "priority": "priorities",
    "resolution": "resolutions",
    "status": "statuses",
    "components": "components",
    "fixVersions": "versions",
}


class Subject(NamedTuple):
    issue: Issue  # with only the values that have a column
    history: History
    fields: dict[str, Any]  # as Jira sent them
    moved: Mapping[str, str]  # today's keys of the issues that its changelog links to


def active_issues(
    db: sqlite3.Connection, catalog: Catalog, settings: Export, since: str, end: str
) -> Iterator[Subject]:
    """Those with an action from `since` up to `end`."""
    scope = {"projects": array(settings.projects), "excluded": array(settings.exclude_projects)}
    found = db.execute(_ACTIVE, {**scope, "since": since, "end": end})
    while rows := found.fetchmany(BATCH_SIZE):
        batch = load_issues(db, [item_id for (item_id,) in rows])
        links = (c for stored in batch for c in stored.lists.changes if c.field == "issuelinks")
        linked = {key for change in links for key in (change.from_id, change.to_id) if key}
        moved = {key: now.name or key for key, now in current_keys(db, linked).items()}
        for stored in batch:
            fields = orjson.loads(stored.raw)["fields"]
            issue = _issue(stored, fields, catalog)
            yield Subject(issue, replay(issue), fields, moved)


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
    return Issue(stored.item, values, members, None, None, {}, stored.raw, stored.lists)
