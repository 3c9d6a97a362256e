"""The tables, columns, views and indexes that gadak itself made in each format of the mirror."""

import sqlite3
from contextlib import closing
from functools import cache
from importlib import resources
from typing import NamedTuple

from gadak.base import mirror_file
from gadak.model import schema
from gadak.store.database import column

# A table has this name while it is rebuilt.
REBUILT_TABLE = "_before_upgrade"
# The columns of each object, by its type and name. Only a table lists any.
Format = dict[tuple[str, str], list[str]]

# sqlite-utils makes these, in every format.
_MIGRATIONS: Format = {
    ("table", "_sqlite_migrations"): ["id", "migration_set", "name", "applied_at"],
    ("index", "idx__sqlite_migrations_migration_set_name"): [],
}
_OBJECTS = """
    SELECT o.type, o.name, coalesce(t.name, o.tbl_name), o.sql FROM sqlite_schema o
    LEFT JOIN sqlite_schema t ON t.type != 'trigger' AND t.name = o.tbl_name COLLATE NOCASE
    WHERE o.sql IS NOT NULL AND o.name NOT GLOB 'sqlite_*' ORDER BY o.rowid
"""


class SchemaObject(NamedTuple):
    type: str  # `table`, `index`, `view` or `trigger`
    name: str
    table: str  # the table or view that an index or trigger is on, and else its own name
    sql: str

    @property
    def is_virtual(self) -> bool:
        return self.sql.startswith("CREATE VIRTUAL")


def objects_in(db: sqlite3.Connection) -> list[SchemaObject]:
    """Return what a file has, in the order in which it was made."""
    return [SchemaObject(*row) for row in db.execute(_OBJECTS)]


def format_of(db: sqlite3.Connection) -> Format:
    """Return what gadak made in this file."""
    return _format(column(db, "PRAGMA user_version")[0])


@cache
def reserved_names() -> set[str]:
    """Return every name that an upgrade may need, in lower case."""
    return {REBUILT_TABLE, *(name for _, name in _format(mirror_file.VERSION))}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@cache
def _format(version: int) -> Format:
    if version < mirror_file.VERSION:
        text = resources.files(schema).joinpath(f"format-{version}.txt").read_text("utf-8")
        lines = (line.split() for line in text.splitlines() if not line.startswith("#"))
        return {(kind, name): columns for kind, name, *columns in lines} | _MIGRATIONS
    query = "SELECT name FROM pragma_table_info(?)"
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(schema.schema_script())
        return _MIGRATIONS | {
            (each.type, each.name): column(blank, query, each.name) if each.type == "table" else []
            for each in objects_in(blank)
        }
