"""What the mirrored issues say about their projects: which lists a sync needs from the site."""

import sqlite3
from collections.abc import Iterable

from gadak.store.database import MEMBERS, array, column


def mirrored_projects(db: sqlite3.Connection) -> list[str]:
    return column(db, "SELECT DISTINCT project_key FROM issues ORDER BY 1")


def projects_with_sprints(db: sqlite3.Connection) -> list[str]:
    query = """
        SELECT DISTINCT project_key FROM sprint_issues CROSS JOIN issues USING (item_id) ORDER BY 1
    """
    return column(db, query)


def boards_with_open_sprints(db: sqlite3.Connection, project_keys: Iterable[str]) -> list[str]:
    """Return the ids of the boards that own an unclosed sprint of these projects' issues."""
    query = f"""
        SELECT DISTINCT board_id FROM sprints
        JOIN sprint_issues s ON s.sprint_id = sprints.id JOIN issues USING (item_id)
        WHERE board_id IS NOT NULL AND state != 'closed' AND project_key IN {MEMBERS}
    """
    return column(db, query, array(project_keys))
