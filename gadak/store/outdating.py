"""Marking the issues that a change to a catalog puts out of date, and no others."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from gadak.model.catalog import Catalog, Field, Project
from gadak.store.database import array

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


def after_catalog_change(
    db: sqlite3.Connection, before: Catalog, table: str, rows: Sequence[Any]
) -> None:
    """Mark the issues that come out differently with these new or changed rows of `table`."""
    known = before.table(table)
    if table == "fields":
        _after_fields_change(db, [(known.get(field.id), field) for field in rows])
        return
    if table == "projects":
        _after_estimation_change(db, before, rows)
    # An issue may have named a person by their login, or any entry by its name alone.
    keys = {key for row in rows for key in (row.id, row.name, getattr(row, "login", None)) if key}
    _outdate(db, _WAITING_FOR, catalog=table, ids=array(keys))
    altered = [row.id for row in rows if row.id in known and _matters(table, known[row.id], row)]
    if altered:
        _outdate(db, _WITH_VALUE, catalog=table, ids=array(altered))
    if table in _OTHER_USES and (altered or table == "link_types"):
        _outdate(db, _OTHER_USES[table], ids=array(altered))


def _matters(table: str, old: Any, new: Any) -> bool:
    return bool(old != new) if table in ("priorities", "sprints") else _differ(old, new, _SHOWN)


def _differ(old: object, new: object, names: Iterable[str]) -> bool:
    return any(getattr(old, name, None) != getattr(new, name, None) for name in names)


def _after_fields_change(db: sqlite3.Connection, pairs: list[tuple[Field | None, Field]]) -> None:
    changed = [(old, new) for old, new in pairs if _differ(old, new, _SHOWN_OF_FIELD)]
    fields = [field for pair in changed for field in pair if field]
    if fields:
        ids = {field.id for field in fields if field.custom or field.alias}
        _outdate(db, _USING_FIELD, ids=array(ids), names=array({field.name for field in fields}))


def _after_estimation_change(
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
