"""Keeping the catalogs, and marking the issues that a change to them puts out of date.

Entries stay when the site stops listing them, because history goes on naming them. Only boards,
saved filters and the people whom nothing names are deleted.
"""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import orjson

from gadak.base.mirror_file import IMPORTED_SITE
from gadak.model.catalog import (
    ROW_TYPES,
    Board,
    BoardColumn,
    BoardConfiguration,
    Catalog,
    Field,
    Filter,
    Project,
    Status,
    User,
    Version,
)
from gadak.store.catalog_copy import CatalogCopy, Entries, filled
from gadak.store.database import MEMBERS, array, column, insert, replace
from gadak.store.loading import load_catalog

_GIVEN = "(SELECT value FROM json_each(:ids))"
_NAMES = "(SELECT value FROM json_each(:names))"

_WAITING_FOR = f"SELECT item_id FROM catalog_gaps WHERE catalog = :catalog AND id IN {_GIVEN}"
_WITH_VALUE = f"""
    SELECT item_id FROM field_history
    WHERE field IN (SELECT field FROM history_fields WHERE catalog = :catalog)
      AND field != 'project_key'
      AND CASE WHEN value_id LIKE '[%]' AND json_valid(value_id)
          THEN EXISTS (SELECT 1 FROM json_each(value_id) member WHERE member.value IN {_GIVEN})
          ELSE value_id IN {_GIVEN} END
"""
_OTHER_USES = {
    "link_types": f"SELECT item_id FROM link_history WHERE type_id IN {_GIVEN} OR type_id IS NULL",
    "issue_types": f"SELECT item_id FROM issue_rows WHERE parent_type_id IN {_GIVEN}",
}
_USING_FIELD = f"""
    SELECT item_id FROM issues
    WHERE EXISTS (SELECT 1 FROM json_each(raw, '$.fields') WHERE key IN {_GIVEN})
    UNION
    SELECT item_id FROM changelog
    WHERE field_id IN {_GIVEN} OR field IN {_GIVEN}
       OR (field_id IS NULL
           AND lower(trim(field_name)) IN (SELECT lower(trim(value)) FROM {_NAMES}))
"""
# Most projects' boards estimate with the field that their points were taken from anyway.
_WITH_OTHER_POINTS = f"""
    SELECT item_id FROM issue_rows i
    WHERE project_id IN {_GIVEN} AND (:alias IS NULL
        OR story_points IS NOT custom ->> ('$."' || :alias || '"')
        OR EXISTS (SELECT 1 FROM changelog WHERE item_id = i.item_id
                   AND (field = :field OR (field = 'story_points' AND field_id != :field))))
"""
# A change to any other column of these catalogs makes no difference to an issue's rows.
_SHOWN = ("name", "category", "hierarchy_level", "inward", "outward")
_SHOWN_OF_FIELD = ("name", "type", "alias")

_DROP_FORMER_ALIASES = """
    DELETE FROM history_fields
    WHERE alias != coalesce((SELECT alias FROM fields WHERE id = jira_id), jira_id)
"""
_IDS_IN_COLUMNS = """
    SELECT account_id FROM sync_state
    UNION SELECT assignee_id FROM issue_rows UNION SELECT reporter_id FROM issue_rows
    UNION SELECT author_id FROM items UNION SELECT author_id FROM comments
    UNION SELECT author_id FROM changelog UNION SELECT author_id FROM worklogs
    UNION SELECT author_id FROM attachments
"""
# Each may be a list. An old Server logs a login as the text of a change, and gives no id.
_VALUES_IN_HISTORY = """
    SELECT value_id FROM field_values
    UNION SELECT coalesce(from_id, from_value) FROM changelog WHERE field != 'description'
    UNION SELECT coalesce(to_id, to_value) FROM changelog WHERE field != 'description'
"""
_NAME_IN_PAYLOAD = re.compile(r'"(?:accountId|key|name)": ?("[^"\\]*(?:\\.[^"\\]*)*")')


class CatalogStore(CatalogCopy):
    """Writes the catalogs, and keeps `catalog`, their copy in memory, in step."""

    def __init__(self, db: sqlite3.Connection, status_categories: Mapping[str, str]) -> None:
        super().__init__(load_catalog(db), status_categories)
        self._db = db

    def reload(self) -> None:
        """Read the catalogs again, after a transaction that changed them was rolled back."""
        before, self.catalog = self.catalog, load_catalog(self._db)
        for table in ROW_TYPES:
            old, new = before.table(table), self.catalog.table(table)
            changed = {row_id for row_id, _ in old.items() ^ new.items()}
            self._log += [((table, row_id), old.get(row_id)) for row_id in changed]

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
        listed = {row.id: filled(row, known.get(row.id)) for row in _numbered(rows)}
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

    def set_type_levels(self, levels: Mapping[str, int]) -> None:
        types = self.catalog.issue_types.values()
        self.put("issue_types", [t._replace(hierarchy_level=levels.get(t.id, 0)) for t in types])

    def _before_change(
        self, table: str, changed: Mapping[str, Any], merged: Mapping[str, User]
    ) -> None:
        """Store the rows, and mark the issues that they put out of date."""
        db = self._db
        db.executemany("DELETE FROM users WHERE id = ?", [[user_id] for user_id in merged])
        replace(db, table, ROW_TYPES[table]._fields, changed.values())
        _outdate_affected_issues(db, self.catalog, table, list(changed.values()))
        if table == "users":
            known = self.catalog.users
            renamed = {i: u for i, u in changed.items() if i in known and u.name != known[i].name}
            updates = [
                (user.name, user.id, old_id) for old_id, user in (renamed | dict(merged)).items()
            ]
            for authored in ("items", "comments", "changelog", "worklogs", "attachments"):
                query = f"UPDATE {authored} SET author = ?, author_id = ? WHERE author_id = ?"
                db.executemany(query, updates)

    def check_since(self, version: int, learnt: Entries) -> Callable[[Set[tuple[str, str]]], bool]:
        """Compare the catalogs with a copy that was made at `version` and has `learnt` since.

        Return a function that tells from an issue's gaps whether the copy derived it wrongly.
        """
        filled_gaps = set()
        for (table, row_id), used in (self.entries_at(version) | learnt).items():
            if (row := self.catalog.table(table).get(row_id)) == used:
                continue
            is_new = used is None and table not in ("fields", "link_types")
            if row is None or used is None:
                if not is_new:
                    return lambda _gaps: True
            elif _affects_issues(table, used, row):
                return lambda _gaps: True
            filled_gaps |= {(table, name) for name in _names_of(row)}
        return lambda gaps: not filled_gaps.isdisjoint(gaps)


def _names_of(row: Any) -> Iterator[str]:
    """Yield what an issue may have called an entry. It may know a person by their login alone."""
    return filter(None, (row.id, row.name, getattr(row, "login", None)))


def _numbered(rows: Sequence[Any]) -> list[Any]:
    return [row._replace(position=position) for position, row in enumerate(rows, 1)]


def _outdate_affected_issues(
    db: sqlite3.Connection, before: Catalog, table: str, rows: Sequence[Any]
) -> None:
    """Mark the issues that come out differently with these new or changed rows of `table`."""
    known = before.table(table)
    if table == "fields":
        _outdate_for_fields(db, [(known.get(field.id), field) for field in rows])
        return
    if table == "projects":
        _outdate_for_estimation(db, before, rows)
    keys = {name for row in rows for name in _names_of(row)}
    _outdate(db, _WAITING_FOR, catalog=table, ids=array(keys))
    altered = [
        row.id for row in rows if row.id in known and _affects_issues(table, known[row.id], row)
    ]
    if altered:
        _outdate(db, _WITH_VALUE, catalog=table, ids=array(altered))
    if table in _OTHER_USES and (altered or table == "link_types"):
        _outdate(db, _OTHER_USES[table], ids=array(altered))


def _affects_issues(table: str, old: Any, new: Any) -> bool:
    if table in ("priorities", "sprints"):
        return bool(old != new)
    return _differ(old, new, _SHOWN_OF_FIELD if table == "fields" else _SHOWN)


def _differ(old: object, new: object, names: Iterable[str]) -> bool:
    return any(getattr(old, name, None) != getattr(new, name, None) for name in names)


def _outdate_for_fields(db: sqlite3.Connection, pairs: list[tuple[Field | None, Field]]) -> None:
    changed = [(old, new) for old, new in pairs if _differ(old, new, _SHOWN_OF_FIELD)]
    fields = [field for pair in changed for field in pair if field]
    if fields:
        ids = {field.id for field in fields if field.custom or field.alias}
        _outdate(db, _USING_FIELD, ids=array(ids), names=array({field.name for field in fields}))


def _outdate_for_estimation(
    db: sqlite3.Connection, before: Catalog, projects: Sequence[Project]
) -> None:
    # Each query reads every issue, so the projects that share a field share one.
    projects_by_field: dict[str | None, list[str]] = {}
    for project in projects:
        if _differ(before.projects.get(project.id), project, ["estimation_field"]):
            projects_by_field.setdefault(project.estimation_field, []).append(project.id)
    for field_id, project_ids in projects_by_field.items():
        field = before.fields.get(field_id or "")
        alias = field.alias if field else None
        _outdate(db, _WITH_OTHER_POINTS, ids=array(project_ids), field=field_id, alias=alias)


def _outdate(db: sqlite3.Connection, query: str, **params: str | None) -> None:
    db.execute(f"REPLACE INTO outdated_issues {query}", params)


def users_to_look_up(db: sqlite3.Connection, *, everyone: bool) -> list[str]:
    """Return the ids of the users whose groups are not known yet, or of `everyone`."""
    # Someone who held an issue without ever acting on one is known only by an id in its history.
    query = """
        SELECT id FROM users UNION SELECT id FROM catalog_gaps WHERE catalog = 'users'
        EXCEPT SELECT id FROM users WHERE groups IS NOT NULL AND NOT ?
    """
    return column(db, query, everyone)


def remove_unnamed_users(db: sqlite3.Connection) -> None:
    """Remove the people whom nothing in the mirror names. A login is often an e-mail address."""
    if column(db, "SELECT 1 FROM sync_state WHERE site = ?", IMPORTED_SITE):
        return  # No site can send an import's people again.
    unnamed = dict(db.execute("SELECT id, coalesce(login, id) FROM users"))
    for names in _names_in_use(db):
        folded = {name.casefold() for name in names if name}
        unnamed = {
            user_id: login
            for user_id, login in unnamed.items()
            if folded.isdisjoint([user_id.casefold(), login.casefold()])
        }
        if not unnamed:
            return
    db.execute(f"DELETE FROM users WHERE id IN {MEMBERS}", [array(unnamed)])


def _names_in_use(db: sqlite3.Connection) -> Iterator[list[str | None]]:
    """Yield lists of what may be a person's id or login, the quickest to find first."""
    yield column(db, _IDS_IN_COLUMNS)
    values = list(filter(None, column(db, _VALUES_IN_HISTORY)))
    yield values + [part.strip('[]" ') for value in values for part in value.split(",")]
    quoted = set()
    for (raw,) in db.execute("SELECT raw FROM issue_payloads WHERE raw IS NOT NULL"):
        quoted.update(_NAME_IN_PAYLOAD.findall(raw))
    yield [orjson.loads(name) for name in quoted]


def write_boards(db: sqlite3.Connection, boards: Iterable[Board]) -> None:
    """Add or rename boards. One that is there already keeps its configuration."""
    query = """
        INSERT INTO boards (id, name, type) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET name = excluded.name, type = excluded.type
    """
    db.executemany(query, boards)


def configure_boards(db: sqlite3.Connection, by_board: Mapping[str, BoardConfiguration]) -> None:
    db.executemany(
        "UPDATE boards SET filter_id = ?, sub_query = ?, estimation_field = ? WHERE id = ?",
        [(c.filter_id, c.sub_query, c.estimation_field, i) for i, c in by_board.items()],
    )
    db.execute(f"DELETE FROM board_columns WHERE board_id IN {MEMBERS}", [array(by_board)])
    rows = [(board_id, *each) for board_id, found in by_board.items() for each in found.columns]
    insert(db, "board_columns", ("board_id", *BoardColumn._fields), rows)


def keep_only_boards(db: sqlite3.Connection, board_ids: Iterable[str]) -> None:
    db.execute(f"DELETE FROM boards WHERE id NOT IN {MEMBERS}", [array(board_ids)])
    db.execute("DELETE FROM board_columns WHERE board_id NOT IN (SELECT id FROM boards)")


def board_ids(db: sqlite3.Connection) -> set[str]:
    return set(column(db, "SELECT id FROM boards"))


def set_estimation_fields(db: sqlite3.Connection, by_board: Mapping[str, str | None]) -> None:
    rows = [(field_id, board_id) for board_id, field_id in by_board.items()]
    db.executemany("UPDATE boards SET estimation_field = ? WHERE id = ?", rows)


def shared_estimation_field(db: sqlite3.Connection, board_ids: Iterable[str]) -> str | None:
    """Return the field that these boards estimate in, or None if they name none or disagree."""
    query = f"""
        SELECT DISTINCT estimation_field FROM boards
        WHERE id IN {MEMBERS} AND estimation_field IS NOT NULL
    """
    fields: list[str] = column(db, query, array(board_ids))
    return fields[0] if len(fields) == 1 else None


def load_filters(db: sqlite3.Connection) -> list[Filter]:
    query = f"SELECT {', '.join(Filter._fields)} FROM filters ORDER BY length(id), id"
    return list(map(Filter._make, db.execute(query)))


def write_filters(db: sqlite3.Connection, filters: Iterable[Filter]) -> None:
    replace(db, "filters", Filter._fields, filters)


def keep_only_filters(db: sqlite3.Connection, filter_ids: Iterable[str]) -> None:
    db.execute(f"DELETE FROM filters WHERE id NOT IN {MEMBERS}", [array(filter_ids)])


class OpenSprint(NamedTuple):
    id: str
    board_id: str | None
    has_issues: bool


def mirrored_projects(db: sqlite3.Connection) -> set[str]:
    return set(column(db, "SELECT DISTINCT project_key FROM issues"))


def queued_projects(db: sqlite3.Connection) -> set[str]:
    """Return the keys of the projects whose issues are about to be fetched."""
    query = """
        SELECT DISTINCT substr(key, 1, instr(key, '-') - 1) FROM fetch_queue
        WHERE source_id = 'jira' AND instr(key, '-')
    """
    return set(column(db, query))


def has_sprints(db: sqlite3.Connection) -> bool:
    return bool(column(db, "SELECT 1 FROM sprint_issues LIMIT 1"))


def unsettled_sprints(db: sqlite3.Connection) -> set[str]:
    """Return the ids of the issues' sprints that are not closed, or that only history names."""
    query = """
        SELECT id FROM catalog_gaps WHERE catalog = 'sprints'
        UNION
        SELECT id FROM sprints
        WHERE state IS NOT 'closed' AND id IN (SELECT sprint_id FROM sprint_issues)
    """
    return set(column(db, query))


def boards_with_open_sprints(db: sqlite3.Connection, project_keys: Iterable[str]) -> list[str]:
    """Return the ids of the boards that own an unclosed sprint of these projects' issues."""
    query = f"""
        SELECT DISTINCT board_id FROM sprints
        CROSS JOIN sprint_issues s ON s.sprint_id = sprints.id CROSS JOIN issues USING (item_id)
        WHERE board_id IS NOT NULL AND state != 'closed' AND project_key IN {MEMBERS}
    """
    return column(db, query, array(project_keys))


def open_sprints(db: sqlite3.Connection) -> list[OpenSprint]:
    """Return the running and coming sprints that hold an issue or are on a mirrored board."""
    query = """
        SELECT id, board_id, EXISTS (
            SELECT 1 FROM sprint_issues WHERE sprint_id = sprints.id AND left_at IS NULL
        ) AS has_issues
        FROM sprints
        WHERE state IN ('active', 'future') AND (has_issues OR board_id IN (SELECT id FROM boards))
    """
    return list(map(OpenSprint._make, db.execute(query)))
