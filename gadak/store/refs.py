"""`item_refs`: those mentions that count, under their targets' present keys."""

import sqlite3
from collections.abc import Iterable, Sequence

from gadak.model.issue_keys import project_of
from gadak.store.database import MEMBERS, array, column, delete_rows

# A project's keys are those between `NMB-` and `NMB.`, since the full stop follows the hyphen.
_IN_PROJECT = "{key} > {project} || '-' AND {key} < {project} || '.'"
_MENTIONED_PROJECT = "substr(m.target_key, 1, instr(m.target_key, '-') - 1)"

_REFS = f"""
    INSERT INTO item_refs (item_id, target_kind, target_key, via)
    SELECT m.item_id, m.target_kind, coalesce(target.key, m.target_key), max(m.via)  -- `url` wins
    FROM mentions m
    JOIN items me ON me.id = m.item_id
    LEFT JOIN issue_keys known ON m.target_kind = 'issue' AND known.key = m.target_key
    LEFT JOIN page_names named ON m.target_kind = 'page' AND named.name = m.target_key
    LEFT JOIN items target ON target.id = coalesce(known.item_id, named.item_id)
    WHERE m.item_id IN {MEMBERS}
      AND (m.target_kind, coalesce(target.key, m.target_key)) != (me.kind, me.key)
      AND (m.target_kind != 'page' OR named.name IS NOT NULL OR instr(m.target_key, '/') = 0)
      AND (m.via = 'url' OR known.key IS NOT NULL OR EXISTS (
          SELECT 1 FROM issues WHERE {_IN_PROJECT.format(key="key", project=_MENTIONED_PROJECT)}))
    GROUP BY 1, 2, 3
"""


def refresh_refs(db: sqlite3.Connection, item_ids: Sequence[str]) -> None:
    delete_rows(db, ["item_refs"], item_ids)
    db.execute(_REFS, [array(item_ids)])


def refresh_refs_to(db: sqlite3.Connection, keys: Iterable[str], projects: Iterable[str]) -> None:
    """Update the references to keys that now mean another item, or whose project came or went."""
    query = f"""
        SELECT item_id FROM mentions WHERE target_key IN {MEMBERS}
        UNION
        SELECT item_id FROM json_each(?) project CROSS JOIN mentions
        WHERE {_IN_PROJECT.format(key="target_key", project="project.value")}
    """
    refresh_refs(db, column(db, query, array(keys), array(projects)))


def mirrored_projects(db: sqlite3.Connection, issue_keys: Iterable[str]) -> set[str]:
    """Return those of the projects of these keys that have an issue in the mirror."""
    query = f"""
        SELECT project.value FROM json_each(?) project WHERE EXISTS (
            SELECT 1 FROM issues
            WHERE {_IN_PROJECT.format(key="issues.key", project="project.value")})
    """
    return set(column(db, query, array({project_of(key) for key in issue_keys})))
