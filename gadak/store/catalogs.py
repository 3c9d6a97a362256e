"""Keeping the catalogs, and marking the issues that a change to them puts out of date.

Rows are never deleted: history goes on naming what the site no longer lists.
"""

import dataclasses
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gadak.derive.people import People
from gadak.model.catalog import ROW_TYPES, Catalog, IssueType, Sprint, Status, User, Version
from gadak.store import outdating
from gadak.store.database import replace
from gadak.store.loading import load_catalog

# These are listed seldom or never, so the copy inside a fresh issue is the newer one.
_ISSUES_KNOW_BEST = {"users", "components", "versions", "sprints"}
_DROP_FORMER_ALIASES = """
    DELETE FROM history_fields
    WHERE alias != coalesce((SELECT alias FROM fields WHERE id = jira_id), jira_id)
"""


class CatalogStore:
    def __init__(self, db: sqlite3.Connection, status_categories: Mapping[str, str]) -> None:
        self._db, self._status_categories = db, status_categories
        self.catalog = load_catalog(db)

    def reload(self) -> None:
        """Read the catalogs again, after a transaction that changed them was rolled back."""
        self.catalog = load_catalog(self._db)

    def apply_settings(self, aliases: Mapping[str, str]) -> None:
        """Give each status its configured category, and each field its alias, by field id."""
        statuses = {
            **{i: Status(i, None) for i in self._status_categories},
            **self.catalog.statuses,
        }
        self.put("statuses", statuses.values())
        fields = self.catalog.fields.values()
        self.put("fields", [field._replace(alias=aliases.get(field.id)) for field in fields])
        self._db.execute(_DROP_FORMER_ALIASES)

    def replace_list(self, table: str, rows: Sequence[Any]) -> None:
        """Store the site's list. An entry that it no longer has stays, without a position."""
        if not rows:
            return  # far more likely a lost permission than a site without priorities
        known = self.catalog.table(table)
        listed = {row.id: _filled(row, known.get(row.id)) for row in _numbered(rows)}
        dropped = [row._replace(position=None) for row in known.values() if row.id not in listed]
        self.put(table, [*listed.values(), *dropped])

    def replace_versions(self, by_project: Mapping[str, Sequence[Version]]) -> None:
        """Take the lists of many projects at once, since a renamed version costs a scan."""
        listed = {row.id: row for rows in by_project.values() for row in _numbered(rows)}
        dropped = [
            row._replace(position=None)
            for row in self.catalog.versions.values()
            if row.id not in listed and by_project.get(row.project_key or "")
        ]
        self.put("versions", [*listed.values(), *dropped])

    def learn(self, seen: Catalog) -> None:
        """Store the entries that came inside issues. Where the site lists one, its list wins."""
        seen = self._without_known_logins(seen)
        for table in ROW_TYPES:
            known, rows = self.catalog.table(table), []
            for row in seen.table(table).values():
                old = known.get(row.id)
                is_listed = old and table not in _ISSUES_KNOW_BEST and old.position
                rows.append(_filled(old, row) if is_listed else _filled(row, old))
            self.put(table, rows)

    def fill_gaps(self, seen: Catalog) -> None:
        """Store only the unknown entries, from payloads that may be older than the catalogs."""
        seen = self._without_known_logins(seen)
        self.update("fields", seen.fields.values())
        # An upgraded mirror has the sprints' planned starts, and its payloads the real ones.
        activated = [
            sprint._replace(activated_at=seen.sprints[sprint.id].activated_at)
            for sprint in self.catalog.sprints.values()
            if sprint.id in seen.sprints and not sprint.activated_at
        ]
        self.put("sprints", activated)
        for table in ROW_TYPES:
            known = self.catalog.table(table)
            self.put(table, [row for row in seen.table(table).values() if row.id not in known])

    def _without_known_logins(self, seen: Catalog) -> Catalog:
        """Leave out each record that has just a login, if a fuller record has that login too."""
        if all(user.name for user in seen.users.values()):
            return seen
        people = People(self.catalog.users | {i: u for i, u in seen.users.items() if u.name})
        users = {i: u for i, u in seen.users.items() if u.name or not people.find(i)}
        return dataclasses.replace(seen, users=users)

    def update(self, table: str, rows: Iterable[Any]) -> None:
        """Like `put`, but what a row leaves out stays as it is."""
        known = self.catalog.table(table)
        self.put(table, [_filled(row, known.get(row.id)) for row in rows])

    def set_type_levels(self, levels: Mapping[str, int]) -> None:
        types = self.catalog.issue_types.values()
        self.put("issue_types", [t._replace(hierarchy_level=levels.get(t.id, 0)) for t in types])

    def put(self, table: str, rows: Iterable[Any]) -> None:
        """Store these rows whole, and mark the issues that they put out of date."""
        known = self.catalog.table(table)
        changed = {row.id: row for row in map(self._settled, rows) if row != known.get(row.id)}
        if not changed:
            return
        replace(self._db, table, ROW_TYPES[table]._fields, changed.values())
        outdating.after_catalog_change(self._db, self.catalog, table, list(changed.values()))
        if table == "users":
            self._update_authors(changed.values())
        known.update(changed)

    def _settled(self, row: Any) -> Any:
        """Return the row with the category, level or start that is in force."""
        if isinstance(row, Status):
            given = None if row.site_category == "unknown" else row.site_category
            return row._replace(category=self._status_categories.get(row.id) or given)
        if isinstance(row, IssueType):
            level = (row.hierarchy_level or 0) if row.site_level is None else row.site_level
            return row._replace(hierarchy_level=level)
        if isinstance(row, Sprint) and row.activated_at:
            # The copy of a sprint inside an issue may have only the planned start.
            return row._replace(start_at=row.activated_at)
        return row

    def _update_authors(self, changed: Iterable[User]) -> None:
        """Follow renames, and merge a person whom we knew by login alone with their full record."""
        known, updates = self.catalog.users, []
        for user in changed:
            if user.id in known and user.name != known[user.id].name:
                updates.append((user.name, user.id, user.id))
            partial = known.get(user.login or "")
            if user.name and partial and not partial.name and partial.id != user.id:
                updates.append((user.name, user.id, partial.id))
                self._db.execute("DELETE FROM users WHERE id = ?", [known.pop(partial.id).id])
        for table in ("items", "comments", "changelog", "worklogs", "attachments"):
            query = f"UPDATE {table} SET author = ?, author_id = ? WHERE author_id = ?"
            self._db.executemany(query, updates)


def _numbered(rows: Sequence[Any]) -> list[Any]:
    return [row._replace(position=position) for position, row in enumerate(rows, 1)]


def _filled(row: Any, other: Any) -> Any:
    """Return `row`, with what it lacks taken from `other`."""
    if other is None or row == other:
        return row
    return row._make(
        theirs if mine is None else mine for mine, theirs in zip(row, other, strict=True)
    )
