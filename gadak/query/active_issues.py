"""Which issues had something happen in a period, and what else the TSV export asks the mirror."""

import sqlite3
from collections.abc import Iterator, Sequence
from json import dumps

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
