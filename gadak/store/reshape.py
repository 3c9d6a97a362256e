"""Giving a file the tables, indexes and views of today's schema, while keeping its rows."""

import sqlite3
from contextlib import closing, suppress
from typing import NamedTuple

from gadak.model.schema import schema_script

# SQLite makes the indexes that have no SQL, and the search index's shadow tables, by itself.
_OBJECTS = """
    SELECT type, name, sql FROM sqlite_master
    WHERE sql IS NOT NULL AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
    ORDER BY rowid
"""
_OLD_TABLE = "_before_upgrade"


class _SchemaObject(NamedTuple):
    type: str  # `table`, `index`, `view` or `trigger`
    name: str
    sql: str


def match_schema(db: sqlite3.Connection) -> None:
    """Create what the file lacks and rebuild what differs. Users' own objects stay."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(schema_script())
        wanted = _objects(blank)
    before = _objects(db)
    # Without this, renaming a table would also rename it in every view and foreign key.
    db.execute("PRAGMA legacy_alter_table = ON")
    for new in wanted.values():
        old = before.get(new.name)
        if old and old.type == new.type == "table" and "VIRTUAL" not in new.sql.split()[:2]:
            if old.sql != new.sql:
                _rebuild_table(db, new)
        elif old != new or new.type != "table":
            if old:
                db.execute(f"DROP {old.type} IF EXISTS {old.name}")
            db.execute(new.sql)
    db.execute("PRAGMA legacy_alter_table = OFF")
    # A rebuilt table has lost any index or trigger that a user had put on it.
    after = _objects(db)
    for lost in (each for each in before.values() if each.name not in after):
        with suppress(sqlite3.OperationalError):  # it names a column that is now stored elsewhere
            db.execute(lost.sql)


def _objects(db: sqlite3.Connection) -> dict[str, _SchemaObject]:
    return {row[1]: _SchemaObject(*row) for row in db.execute(_OBJECTS)}


def _rebuild_table(db: sqlite3.Connection, table: _SchemaObject) -> None:
    db.execute(f"ALTER TABLE {table.name} RENAME TO {_OLD_TABLE}")
    db.execute(table.sql)
    query = 'SELECT name, "notnull" AND dflt_value IS NULL FROM pragma_table_info(?)'
    old_columns = dict(db.execute(query, [_OLD_TABLE]))
    # A new column that must have a value is a derived one, so deriving replaces the zero.
    values = {
        name: f'"{name}"' if name in old_columns else "0"
        for name, is_required in db.execute(query, [table.name])
        if name in old_columns or is_required
    }
    columns = ", ".join(f'"{name}"' for name in values)
    db.execute(
        f"INSERT INTO {table.name} ({columns})"
        f" SELECT {', '.join(values.values())} FROM {_OLD_TABLE}"
    )
    db.execute(f"DROP TABLE {_OLD_TABLE}")
