"""Finding the issues whose payloads change along with another issue's.

Jira does not always move their `updated`, so a sync has to fetch them of its own accord.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gadak.store.database import MEMBERS, array, column
from gadak.store.issues import all_keys, pointing_at

_TIES = f"""
    SELECT near.item_id, far.item_id, near.tie FROM (
        SELECT item_id, target_key AS key, id AS tie FROM links WHERE item_id IN {MEMBERS}
        UNION ALL
        SELECT item_id, parent_key, 'sub-task' FROM issues
        WHERE item_id IN {MEMBERS} AND hierarchy_level < 0
        UNION ALL
        SELECT item_id, child.value ->> 'key', 'sub-task'
        FROM issue_payloads, json_each(raw, '$.fields.subtasks') child
        WHERE item_id IN {MEMBERS} AND instr(raw, '"subtasks":[{{')  -- spares parsing the rest
    ) near CROSS JOIN issue_keys far USING (key)
"""


class Tie(NamedTuple):
    """A link or a sub-task, as the payload of the issue at its `near` end has it."""

    near: str
    far: str
    name: str


def related_to(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[str]:
    """Return the external ids of these issues' parents, children and linked issues."""
    query = f"""
        SELECT k.item_id FROM issues JOIN issue_keys k ON k.key = parent_key
        WHERE issues.item_id IN {MEMBERS}
    """
    found = {*pointing_at(db, all_keys(db, item_ids)), *column(db, query, array(item_ids))}
    return _external_ids(db, found.difference(item_ids))


def ties(db: sqlite3.Connection, item_ids: Iterable[str]) -> set[Tie]:
    """Return the links and sub-tasks that tie these issues to others in the mirror."""
    return set(map(Tie._make, db.execute(_TIES, [array(item_ids)] * 3)))


def left_behind(db: sqlite3.Connection, before: set[Tie], after: set[Tie]) -> list[str]:
    """Return the external ids of the far ends that do not yet show a new or removed tie."""
    changed = before ^ after
    theirs = {Tie(far, near, name) for near, far, name in ties(db, {tie.far for tie in changed})}
    return _external_ids(db, {tie.far for tie in changed if (tie in theirs) != (tie in after)})


def naming(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    """Return the external ids of the issues with one of these keys as a parent or in a link."""
    query = f"""
        SELECT item_id FROM links WHERE target_key IN {MEMBERS}
        UNION SELECT item_id FROM issues WHERE parent_key IN {MEMBERS}
    """
    return _external_ids(db, column(db, query, *[array(keys)] * 2))


def _external_ids(db: sqlite3.Connection, item_ids: Iterable[str]) -> list[str]:
    return column(db, f"SELECT external_id FROM items WHERE id IN {MEMBERS}", array(item_ids))
