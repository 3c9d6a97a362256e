"""Reading from the mirror the issues that an export needs, a few at a time.

The replay is of the changelog as Jira recorded it, without the repairs that the mirror's own
history makes, because the rows must be the builder's.
"""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from json import dumps
from typing import NamedTuple

import orjson

from gadak.config.file import Export
from gadak.derive.history import History, replay
from gadak.export.imhotep.columns import EXPORTED_FIELDS
from gadak.model.catalog import Catalog
from gadak.model.fields import BY_JIRA_ID, Kind
from gadak.model.records import Issue, Json, StoredIssue, Value, changes_by_field
from gadak.sources.jira.values import CREATOR, ValueReader
from gadak.store.issues import current_keys
from gadak.store.loading import load_for_replay

BATCH_SIZE = 100

# This goes by the time of each action, because Jira logs some changes without moving `updated`.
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

_SPECS = [*(BY_JIRA_ID[jira_id] for jira_id in EXPORTED_FIELDS), CREATOR]


def active_issue_ids(
    db: sqlite3.Connection,
    since: str,
    end: str,
    *,
    projects: Sequence[str],
    excluded_projects: Sequence[str],
) -> Iterator[list[str]]:
    """Yield, in batches, the issues that were created, changed or commented on in a period.

    The period includes `since` and excludes `end`. An empty list of `projects` means all.
    """
    scope = {"projects": dumps(projects), "excluded": dumps(excluded_projects)}
    found = db.execute(_ACTIVE, {**scope, "since": since, "end": end})
    while rows := found.fetchmany(BATCH_SIZE):
        yield [item_id for (item_id,) in rows]


def project_has_issues(db: sqlite3.Connection, project_key: str) -> bool:
    query = "SELECT 1 FROM issues WHERE project_key = ? LIMIT 1"
    return db.execute(query, [project_key]).fetchone() is not None


class ReplayedIssue(NamedTuple):
    issue: Issue  # with only the values that have a column
    history: History
    fields: dict[str, Json]  # as Jira sent them
    current_keys: Mapping[str, str]  # today's key of each issue that its changelog links to


def replay_active_issues(
    db: sqlite3.Connection, catalog: Catalog, settings: Export, since: str, end: str
) -> Iterator[ReplayedIssue]:
    """Yield the issues that have an action from `since` up to `end`, each with its history."""
    # A value that cannot be read is in the mirror's caveats already.
    reader = ValueReader(Catalog(), project_key=None, report=lambda _: None)
    names = _todays_names(catalog)
    for item_ids in active_issue_ids(
        db, since, end, projects=settings.projects, excluded_projects=settings.exclude_projects
    ):
        batch = load_for_replay(db, item_ids)
        keys = _current_keys_of_links(db, batch)
        for stored in batch:
            fields = orjson.loads(stored.raw)["fields"]
            values, members = reader.read_fields(_SPECS, fields)
            values["key"] = Value(None, stored.item.key)
            changes = changes_by_field(stored.lists.changes)
            issue = Issue(stored.item, values, members, changes, stored.raw, stored.lists)
            _use_todays_names(issue, names)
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


def _use_todays_names(issue: Issue, names: Mapping[str, Mapping[str | None, Value]]) -> None:
    """Replace old names with today's, since renaming a status or a version updates no issue."""
    for jira_id, today in names.items():
        if value := issue.values.get(jira_id):
            issue.values[jira_id] = today.get(value.id, value)
        elif members := issue.members[jira_id]:
            issue.members[jira_id] = tuple([today.get(each.id, each) for each in members])


def _todays_names(catalog: Catalog) -> dict[str, dict[str | None, Value]]:
    """Return each field's possible values by id. People are looked up as their cells are made."""
    return {
        spec.jira_id: {
            row.id: Value(row.id, row.name) for row in catalog.table(spec.catalog).values()
        }
        for spec in _SPECS
        if spec.catalog and spec.kind is not Kind.USER
    }
