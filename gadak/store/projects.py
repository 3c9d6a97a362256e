"""What the mirror says about its projects, from which a sync knows which lists to ask for."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from gadak.store.database import MEMBERS, array, column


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
