"""Keeping the catalogs, and marking the issues that a change to them puts out of date.

Rows are never deleted: history goes on naming what the site no longer lists.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from gadak.derive.issue import LIST_FIELDS, VALUE_FIELDS
from gadak.model.catalog import ROW_TYPES, Catalog, IssueType, Status
from gadak.store.database import MEMBERS, array, replace
from gadak.store.loading import load_catalog

# These are listed seldom or never, so the copy inside a fresh issue is the newer one.
_ISSUES_KNOW_BEST = {"users", "components", "versions", "sprints"}


def _mention_queries() -> dict[str, list[str]]:
    """For each catalog, queries for the issues that use any of a JSON array of its ids."""
    queries = {
        "sprints": [f"SELECT item_id FROM sprint_issues WHERE sprint_id IN {MEMBERS}"],
        "link_types": [f"SELECT item_id FROM links WHERE type_id IN {MEMBERS}"],
        "issue_types": [f"SELECT item_id FROM issues WHERE parent_type_id IN {MEMBERS}"],
    }
    listed = f"EXISTS (SELECT 1 FROM json_each(value_id) member WHERE member.value IN {MEMBERS})"
    for fields, test in ((VALUE_FIELDS, f"value_id IN {MEMBERS}"), (LIST_FIELDS, listed)):
        for field, (_, table) in fields.items():
            query = f"SELECT item_id FROM field_history WHERE field = '{field}' AND {test}"
            queries.setdefault(table or "", []).append(query)
    return queries


_MENTIONS = _mention_queries()


class CatalogStore:
    def __init__(self, db: sqlite3.Connection, status_categories: Mapping[str, str]) -> None:
        self._db, self._status_categories = db, status_categories
        self.catalog = load_catalog(db)

    def reload(self) -> None:
        """Read the catalogs again, after a transaction that changed them was rolled back."""
        self.catalog = load_catalog(self._db)

    def apply_settings(self, aliases: Mapping[str, str]) -> None:
        statuses = {
            **{i: Status(i, None) for i in self._status_categories},
            **self.catalog.statuses,
        }
        self.put("statuses", statuses.values())
        fields = self.catalog.fields.values()
        self.put("fields", [field._replace(alias=aliases.get(field.id)) for field in fields])

    def replace_list(self, table: str, rows: Sequence[Any], project_key: str | None = None) -> None:
        """Take the site's list. For versions, it is the list of one project."""
        if not rows:
            return  # far more likely a lost permission than a site without priorities
        known = self.catalog.table(table)
        listed = {row.id: row._replace(position=n) for n, row in enumerate(rows, 1)}
        if table != "versions":
            listed = {i: _filled(row, known.get(i)) for i, row in listed.items()}
        dropped = [
            row._replace(position=None)
            for row in known.values()
            if row.id not in listed and (project_key is None or row.project_key == project_key)
        ]
        self.put(table, [*listed.values(), *dropped])

    def learn(self, seen: Catalog) -> None:
        """Take the entries that came inside issues. They only fill the gaps in a fresh list."""
        for table in ROW_TYPES:
            known, rows = self.catalog.table(table), []
            for row in seen.table(table).values():
                old = known.get(row.id)
                is_listed = old and table not in _ISSUES_KNOW_BEST and old.position
                rows.append(_filled(old, row) if is_listed else _filled(row, old))
            self.put(table, rows)

    def fill_gaps(self, seen: Catalog) -> None:
        """Take only what is unknown, from payloads that may be older than the catalogs."""
        for table in ROW_TYPES:
            known = self.catalog.table(table)
            self.put(table, [row for row in seen.table(table).values() if row.id not in known])

    def update(self, table: str, rows: Iterable[Any]) -> None:
        """Like `put`, but what a row leaves out stays as it is."""
        known = self.catalog.table(table)
        self.put(table, [_filled(row, known.get(row.id)) for row in rows])

    def set_epic_types(self, type_ids: Set[str]) -> None:
        types = self.catalog.issue_types.values()
        self.put("issue_types", [t._replace(hierarchy_level=int(t.id in type_ids)) for t in types])

    def put(self, table: str, rows: Iterable[Any]) -> None:
        known = self.catalog.table(table)
        changed = {row.id: row for row in map(self._settled, rows) if row != known.get(row.id)}
        if not changed:
            return
        replace(self._db, table, ROW_TYPES[table]._fields, changed.values())
        query = f"SELECT item_id FROM catalog_gaps WHERE catalog = '{table}' AND id IN {MEMBERS}"
        self._outdate(query, changed)
        if altered := [i for i, row in changed.items() if _matters(table, known.get(i), row)]:
            for query in _MENTIONS.get(table, ()):
                self._outdate(query, altered)
        if table == "users":
            self._rename_authors([(changed[user_id].name, user_id) for user_id in altered])
        known.update(changed)

    def _settled(self, row: Any) -> Any:
        """With the category or level that is in force."""
        if isinstance(row, Status):
            given = None if row.site_category == "unknown" else row.site_category
            configured = self._status_categories.get(row.id)
            return row._replace(category=given if given and row.position else configured or given)
        if isinstance(row, IssueType):
            level = (row.hierarchy_level or 0) if row.site_level is None else row.site_level
            return row._replace(hierarchy_level=level)
        return row

    def _outdate(self, query: str, ids: Iterable[str]) -> None:
        self._db.execute(f"REPLACE INTO outdated_issues {query}", [array(ids)])

    def _rename_authors(self, names: Sequence[tuple[str | None, str]]) -> None:
        for table in ("items", "comments", "changelog", "worklogs", "attachments"):
            self._db.executemany(f"UPDATE {table} SET author = ? WHERE author_id = ?", names)


def _filled(row: Any, other: Any) -> Any:
    """`row`, with what it lacks taken from `other`."""
    if other is None or row == other:
        return row
    return row._make(
        theirs if mine is None else mine for mine, theirs in zip(row, other, strict=True)
    )


def _matters(table: str, old: Any, new: Any) -> bool:
    """Whether issues that were derived with `old` would come out differently."""
    if old is None:
        return False
    if table in ("priorities", "sprints"):
        return bool(old != new)
    shown = ("name", "category", "hierarchy_level", "inward", "outward")
    return any(getattr(old, name, None) != getattr(new, name, None) for name in shown)
