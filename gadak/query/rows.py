"""Reading a query's rows by their columns' names."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from typing import Any


def column_names(cursor: sqlite3.Cursor) -> list[str]:
    return [column[0] for column in cursor.description or ()]


def records(db: sqlite3.Connection, query: str, params: Any = ()) -> list[dict[str, Any]]:
    cursor = db.execute(query, params)
    names = column_names(cursor)
    return [dict(zip(names, row, strict=True)) for row in cursor]
