"""What the store knows about parents' sprints, which their sub-tasks inherit."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from gadak.derive.sprints import Part, SprintInterval, Stay, stays_of
from gadak.store.database import MEMBERS, array, column

_HISTORIES = f"""
    SELECT key, sprint_id, valid_from, valid_to, {", ".join(Part._fields)}
    FROM issue_keys LEFT JOIN sprint_history USING (item_id) WHERE key IN {MEMBERS}
"""
_SUBTASKS = f"""
    SELECT DISTINCT item_id FROM field_values parent
    WHERE field = 'parent_key' AND value IN {MEMBERS} AND EXISTS (
        SELECT 1 FROM field_history h JOIN issue_types t ON t.id = h.value_id
        WHERE h.item_id = parent.item_id AND h.field = 'issue_type' AND t.hierarchy_level < 0)
"""
_UNDATED_SUBTASKS = f"""
    SELECT item_id FROM issue_rows CROSS JOIN issue_caveats USING (item_id)
    WHERE parent_key IN {MEMBERS} AND code = 'subtask_sprint_undated'
"""


def load_stays(db: sqlite3.Connection, keys: Iterable[str]) -> dict[str, list[Stay]]:
    """Return the stays in sprints for each of these keys that a mirrored issue has or had."""
    histories: dict[str, list[SprintInterval]] = defaultdict(list)
    for key, sprint_id, valid_from, valid_to, *part in db.execute(_HISTORIES, [array(keys)]):
        rows = histories[key]
        if sprint_id is not None:
            rows.append(SprintInterval(sprint_id, valid_from, valid_to, Part(*part)))
    return {key: stays_of(rows) for key, rows in histories.items()}


def subtasks_of(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    """Return the ids of the issues that may have been sub-tasks of these, now or earlier."""
    return column(db, _SUBTASKS, array(keys))


def undated_subtasks_of(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    """Return the ids of the sub-tasks whose sprints were in doubt for want of these parents."""
    return column(db, _UNDATED_SUBTASKS, array(keys))
