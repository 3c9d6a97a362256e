"""Dropping a source from the mirror."""

import sqlite3

from gadak.model.catalog import ROW_TYPES
from gadak.store.database import column
from gadak.store.scrubbing import note_removal

_OF_EVERY_SOURCE = ("sync_state", "sync_runs", "fetch_queue", "deleted_items", "source_caveats")
_OF_JIRA = (
    *ROW_TYPES,
    "filters",
    "boards",
    "board_columns",
    "discarded_resolutions",
    "imported_copies",
    "imported_issues",
)


def known_sources(db: sqlite3.Connection) -> list[str]:
    return column(db, "SELECT source_id FROM sync_state ORDER BY source_id")


def some_item_ids(db: sqlite3.Connection, source_id: str, limit: int) -> list[str]:
    return column(db, "SELECT id FROM items WHERE source_id = ? LIMIT ?", source_id, limit)


def drop_source_records(db: sqlite3.Connection, source_id: str) -> None:
    """Delete all that the mirror knows of a source, once its items are gone."""
    for table in _OF_EVERY_SOURCE:
        db.execute(f"DELETE FROM {table} WHERE source_id = ?", [source_id])
    for table in ("archived_items", "held_items", "dashboard_snapshots"):
        db.execute(f"DELETE FROM {table} WHERE item_id GLOB ?", [f"{source_id}:*"])
    if source_id == "jira":
        for table in _OF_JIRA:
            db.execute(f"DELETE FROM {table}")
    note_removal(db)
