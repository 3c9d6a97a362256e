"""Checking a mirror's file, and copying what can still be read from a damaged one."""

import sqlite3
from contextlib import closing

from gadak.model.schema import schema_script
from gadak.store.database import column

_TABLES = """
    SELECT name FROM pragma_table_list
    WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'
"""
_OBJECTS = "SELECT type || ' ' || name FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*'"
# An item is whole enough to keep only if it has its row here.
_CORE_ROWS = {"issue": "issues WHERE json_valid(raw)", "page": "pages", "dashboard": "dashboards"}
# These outlive their items, or cannot be fetched again when the item is.
_KEPT_WITHOUT_ITEM = ("deleted_items", "dashboard_snapshots")


def file_faults(db: sqlite3.Connection) -> list[str]:
    """Return what is wrong with the file: damaged pages, and missing tables, views or indexes."""
    try:
        faults = [line for line in column(db, "PRAGMA integrity_check") if line != "ok"]
    except sqlite3.DatabaseError as error:
        return [str(error)]
    with closing(sqlite3.connect(":memory:")) as fresh:
        fresh.executescript(schema_script())
        missing = set(column(fresh, _OBJECTS)).difference(column(db, _OBJECTS))
    return faults + [f"the {name} is missing" for name in sorted(missing)]


def is_search_index_sound(db: sqlite3.Connection) -> bool:
    try:
        db.execute("INSERT INTO items_fts (items_fts, rank) VALUES ('integrity-check', 1)")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_CORRUPT:
            raise
        return False
    return True


def copy_schema(damaged: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """Give an empty file the schema and the format number of the damaged one."""
    statements = """
        SELECT sql FROM sqlite_schema
        WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'items_fts_*'
    """
    for statement in column(damaged, statements):
        new.execute(statement)
    for pragma in ("application_id", "user_version"):
        new.execute(f"PRAGMA {pragma} = {column(damaged, f'PRAGMA {pragma}')[0]:d}")


def copy_readable_rows(damaged: sqlite3.Connection, new: sqlite3.Connection) -> list[str]:
    """Copy every table of `new` from `damaged`, and return the names of those that lost rows."""
    incomplete = []
    for table in sorted(column(new, _TABLES)):
        # Damage stops a scan, so the rows beyond it are reached from the other end.
        if not _copy_table(damaged, new, table, "ASC"):
            _copy_table(damaged, new, table, "DESC")
            incomplete.append(table)
    return incomplete


def prepare_refetch(db: sqlite3.Connection) -> None:
    """Drop what has lost its other half, and have the next sync fetch every item again."""
    for kind, rows in _CORE_ROWS.items():
        query = f"DELETE FROM items WHERE kind = ? AND id NOT IN (SELECT item_id FROM {rows})"
        db.execute(query, [kind])
    tables = column(db, _TABLES)
    if "archived_items" in tables:  # An older format lacks it.
        db.execute("UPDATE archived_items SET archived_at = NULL")  # so that a sync asks again
    for table in tables:
        if "item_id" in _columns(db, table) and table not in _KEPT_WITHOUT_ITEM:
            db.execute(f"DELETE FROM {table} WHERE item_id NOT IN (SELECT id FROM items)")
    db.execute("DELETE FROM item_weights WHERE item_rowid NOT IN (SELECT rowid FROM items)")
    kinds = ", ".join(f"'{kind}'" for kind in _CORE_ROWS)
    db.execute(f"UPDATE items SET revision = '' WHERE kind IN ({kinds})")
    db.execute("UPDATE sync_state SET unfinished = 1, last_full_sync_at = NULL")


def count_rows(db: sqlite3.Connection, table: str) -> int:
    return int(column(db, f"SELECT count(*) FROM {table}")[0])


def _copy_table(
    damaged: sqlite3.Connection, new: sqlite3.Connection, table: str, direction: str
) -> bool:
    """Copy rows in the order of the table's own pages. Return False if damage stops that."""
    names = _columns(new, table)
    listed = ", ".join(f'"{name}"' for name in names)
    insert = f"INSERT OR IGNORE INTO {table} ({listed}) VALUES ({', '.join('?' * len(names))})"
    key = ["rowid"]
    if column(new, "SELECT wr FROM pragma_table_list(?)", table)[0]:
        key = column(new, "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table)
    order = ", ".join(f'"{name}" {direction}' for name in key)
    write_errors: list[sqlite3.Error] = []

    # A cursor reads one row ahead, and would lose the last good row along with the first bad one.
    def copy_row(*row: object) -> None:
        try:
            new.execute(insert, row)
        except (sqlite3.IntegrityError, sqlite3.DataError):
            raise  # The row itself is damaged.
        except sqlite3.Error as error:
            write_errors.append(error)
            raise

    damaged.create_function("copy_row", -1, copy_row)
    qualified = ", ".join(f'old."{name}"' for name in names)
    query = f"SELECT copy_row({qualified}) FROM {table} old NOT INDEXED ORDER BY {order}"
    try:
        for _ in damaged.execute(query):
            pass
    except sqlite3.DatabaseError:
        if write_errors:
            raise write_errors[0] from None  # such as a full disk, which is no fault of the row
        return False
    return True


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    return column(db, "SELECT name FROM pragma_table_info(?)", table)
