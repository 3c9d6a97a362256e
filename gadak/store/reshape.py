"""Giving a file the tables, indexes and views of today's schema, while keeping its rows."""

import sqlite3
from contextlib import closing

from gadak.model.schema import schema_script
from gadak.store.database import column
from gadak.store.formats import REBUILT_TABLE, SchemaObject, objects_in


def match_schema(db: sqlite3.Connection) -> None:
    """Create what the file lacks and rebuild what differs. Use it within `set_aside`."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(schema_script())
        # SQLite makes the search index's shadow tables by itself.
        shadows = column(blank, "SELECT name FROM pragma_table_list WHERE type = 'shadow'")
        wanted = [each for each in objects_in(blank) if each.name not in shadows]
    before = {each.name: each for each in objects_in(db)}
    # Without this, renaming a table would also rename it in every view and foreign key.
    db.execute("PRAGMA legacy_alter_table = ON")
    for new in wanted:
        old = before.get(new.name)
        if old and old.type == new.type == "table" and not new.is_virtual:
            if old.sql != new.sql:
                _rebuild_table(db, new)
        elif old != new or new.type != "table":
            if old:
                db.execute(f"DROP {old.type} IF EXISTS {old.name}")
            db.execute(new.sql)
    db.execute("PRAGMA legacy_alter_table = OFF")


def _rebuild_table(db: sqlite3.Connection, table: SchemaObject) -> None:
    db.execute(f"ALTER TABLE {table.name} RENAME TO {REBUILT_TABLE}")
    db.execute(table.sql)
    query = 'SELECT name, "notnull" AND dflt_value IS NULL FROM pragma_table_info(?)'
    old_columns = dict(db.execute(query, [REBUILT_TABLE]))
    # A new column that must have a value is a derived one, so deriving replaces the zero.
    values = {
        name: f'"{name}"' if name in old_columns else "0"
        for name, is_required in db.execute(query, [table.name])
        if name in old_columns or is_required
    }
    columns = ", ".join(f'"{name}"' for name in values)
    db.execute(
        f"INSERT INTO {table.name} ({columns})"
        f" SELECT {', '.join(values.values())} FROM {REBUILT_TABLE}"
    )
    db.execute(f"DROP TABLE {REBUILT_TABLE}")
