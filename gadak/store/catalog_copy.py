"""The catalogs in memory, and the rules by which they take in what issues say of their entries."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from gadak.derive.people import People
from gadak.model.catalog import (
    DONE_BY_RESOLUTIONS,
    ROW_TYPES,
    Catalog,
    IssueType,
    Sprint,
    Status,
    User,
)

Entries = dict[tuple[str, str], Any]  # rows by table and id; None for one that is absent

# These are listed seldom or never, so the copy inside a fresh issue is the newer one.
_PREFER_COPY_IN_ISSUE = {"users", "components", "versions", "sprints"}


class CatalogCopy:
    """Changes `catalog`, and remembers what each entry was before."""

    def __init__(self, catalog: Catalog, status_categories: Mapping[str, str]) -> None:
        self.catalog, self._status_categories = catalog, status_categories
        self._log: list[tuple[tuple[str, str], Any]] = []  # (table, id), and its former row

    @property
    def version(self) -> int:
        """A number that grows with every change."""
        return len(self._log)

    def entries_at(self, version: int) -> Entries:
        """Return the entries that have changed since then, as they were."""
        return dict(reversed(self._log[version:]))

    def changed_entries(self) -> Entries:
        """Return the entries that have ever changed, as they are."""
        return {key: self.catalog.table(key[0]).get(key[1]) for key, _ in self._log}

    def learn(self, seen: Catalog) -> None:
        """Store the entries that came inside issues. Where the site lists one, its list wins."""
        seen = self._without_known_logins(seen)
        for table in ROW_TYPES:
            known, rows = self.catalog.table(table), []
            for row in seen.table(table).values():
                old = known.get(row.id)
                is_listed = old and table not in _PREFER_COPY_IN_ISSUE and old.position
                rows.append(filled(old, row) if is_listed else filled(row, old))
            self.put(table, rows)

    def complete(self, seen: Catalog) -> None:
        """Store new entries and what the known ones lack, but undo nothing that is known."""
        seen = self._without_known_logins(seen)
        for table in ROW_TYPES:
            known, rows = self.catalog.table(table), seen.table(table).values()
            self.put(table, [filled(known.get(row.id, row), row) for row in rows])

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
        self.put(table, [filled(row, known.get(row.id)) for row in rows])

    def put(self, table: str, rows: Iterable[Any]) -> None:
        """Take these rows whole."""
        known = self.catalog.table(table)
        changed = {
            row.id: row for row in map(self._with_settings, rows) if row != known.get(row.id)
        }
        if not changed:
            return
        merged = self._known_by_login_alone(changed.values()) if table == "users" else {}
        self._before_change(table, changed, merged)
        self._log += [((table, row_id), known.get(row_id)) for row_id in (*merged, *changed)]
        for row_id in merged:
            del known[row_id]
        known.update(changed)

    def _before_change(
        self, table: str, changed: Mapping[str, Any], merged: Mapping[str, User]
    ) -> None:
        """Do what else a change needs. `merged` has the user who replaces each of some ids."""

    def _known_by_login_alone(self, users: Iterable[User]) -> dict[str, User]:
        """Find the records with just a login that are the same people as these fuller ones."""
        pairs = ((self.catalog.users.get(user.login or ""), user) for user in users if user.name)
        return {old.id: user for old, user in pairs if old and not old.name and old.id != user.id}

    def _with_settings(self, row: Any) -> Any:
        """Return the row with the category, level or start that is in force."""
        if isinstance(row, Status):
            special = {"unknown": None, DONE_BY_RESOLUTIONS: "done"}
            given = special.get(row.site_category or "", row.site_category)
            return row._replace(category=self._status_categories.get(row.id) or given)
        if isinstance(row, IssueType):
            level = (row.hierarchy_level or 0) if row.site_level is None else row.site_level
            return row._replace(hierarchy_level=level)
        if isinstance(row, Sprint) and row.activated_at:
            # The copy of a sprint inside an issue may have only the planned start.
            return row._replace(start_at=row.activated_at)
        return row


def filled(row: Any, other: Any) -> Any:
    """Return `row`, with what it lacks taken from `other`."""
    if other is None or row == other:
        return row
    return row._make(
        theirs if mine is None else mine for mine, theirs in zip(row, other, strict=True)
    )
