"""Keeping `epic_key` right, whichever of an issue and its ancestors is written first."""

import sqlite3
from collections.abc import Iterable

from gadak.derive.epics import (
    EpicInterval,
    Lineage,
    ParentLinks,
    epic_history,
    epic_types,
    type_levels,
)
from gadak.derive.history import Step
from gadak.model.catalog import Catalog
from gadak.store.database import MEMBERS, array, column, delete_rows, insert

_CHILDREN = f"""
    SELECT issues.key FROM field_values h CROSS JOIN issues USING (item_id)
    WHERE h.field = 'parent_key' AND h.value IN {MEMBERS}
"""
_HAVE_PARENT = f"""
    SELECT key FROM issues WHERE key IN {MEMBERS} AND EXISTS (
        SELECT 1 FROM field_values h
        WHERE h.item_id = issues.item_id AND h.field = 'parent_key' AND h.value IS NOT NULL)
"""
_LINEAGES = f"""
    SELECT key, parent_type_id, field, valid_from, value, value_id
    FROM issues CROSS JOIN field_history USING (item_id)
    WHERE key IN {MEMBERS} AND field IN ('issue_type', 'parent_key')
    ORDER BY valid_from
"""
_EPIC_LINKS = """
    FROM issue_rows INDEXED BY issues_by_parent
    WHERE parent_key IS NOT NULL AND parent_type_id IS NULL
      AND issue_type_id IN (SELECT id FROM issue_types WHERE site_level IS NULL)
      AND rowid NOT IN (SELECT i.rowid FROM parent_links CROSS JOIN issue_rows i USING (item_id))
"""
_PARENT_LINKS = """
    SELECT child.issue_type_id, parent.issue_type_id, count(*)
    FROM parent_links CROSS JOIN issue_rows child USING (item_id)
    CROSS JOIN issue_rows parent ON parent.key = child.parent_key
    WHERE child.issue_type_id IS NOT NULL AND parent.issue_type_id IS NOT NULL
    GROUP BY 1, 2
"""


def place_in_epics(db: sqlite3.Connection, keys: list[str], catalog: Catalog) -> None:
    """Update the epics of the issues with these keys, their children and their grandchildren."""
    children = column(db, _CHILDREN, array(keys))
    grandchildren = column(db, _CHILDREN, array(children))
    placed = {*column(db, _HAVE_PARENT, array(keys)), *children, *grandchildren}
    family = _lineages(db, placed, catalog)
    for _generation in ("parents", "grandparents"):
        parents = {step.value for each in family.values() for step in each.parents if step.value}
        family |= _lineages(db, parents - family.keys(), catalog)
    query = f"SELECT item_id, key FROM issues WHERE key IN {MEMBERS}"
    histories = {i: epic_history(key, family) for i, key in db.execute(query, [array(placed)])}
    delete_rows(db, ["epic_history"], list(histories))
    rows = [(item_id, *row) for item_id, history in histories.items() for row in history]
    insert(db, "epic_history", ("item_id", *EpicInterval._fields), rows)
    present = {item_id: key for item_id, _, valid_to, key in rows if valid_to is None}
    db.executemany(
        "UPDATE issue_rows SET epic_key = :key WHERE item_id = :id AND epic_key IS NOT :key",
        [{"key": present.get(item_id), "id": item_id} for item_id in histories],
    )


def _lineages(db: sqlite3.Connection, keys: Iterable[str], catalog: Catalog) -> dict[str, Lineage]:
    family: dict[str, Lineage] = {}
    for key, parent_type_id, field, at, value, value_id in db.execute(_LINEAGES, [array(keys)]):
        if key not in family:
            family[key] = Lineage([], [], catalog.level(parent_type_id) if parent_type_id else None)
        if field == "issue_type":
            family[key].levels.append(Step(at, catalog.level(value_id)))
        else:
            family[key].parents.append(Step(at, value))
    return family


def find_type_levels(db: sqlite3.Connection) -> dict[str, int]:
    """Work out from the issues which types are epics or above, where the site does not say."""

    def count_by_type(issues: str) -> dict[str, int]:
        return dict(db.execute(f"SELECT issue_type_id, count(*) {issues} GROUP BY 1"))

    under_epics = count_by_type(_EPIC_LINKS)
    epics = epic_types(
        named=count_by_type("FROM issues WHERE epic_name IS NOT NULL"),
        linked_to=count_by_type(f"FROM issues WHERE key IN (SELECT parent_key {_EPIC_LINKS})"),
        under_epics=under_epics,
    )
    return type_levels(epics, [ParentLinks(*row) for row in db.execute(_PARENT_LINKS)], under_epics)
