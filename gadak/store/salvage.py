"""Checking a mirror's file, and copying every value that can still be read from a damaged one."""

import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

from gadak.base import mirror_file
from gadak.model.item_kinds import ITEM_KINDS, lasting_tables
from gadak.model.schema import schema_script
from gadak.store.database import column, transaction
from gadak.store.own_objects import SchemaObject, format_of, objects_in, quoted

UNREADABLE = object()  # stands in a row for a value on a damaged page
_PROBES = 1000  # how many keys are tried, at most, in a stretch that no scan has reached


class DamagedTable:
    """A table of the damaged file."""

    def __init__(
        self, db: sqlite3.Connection, name: str, columns: Sequence[str], key: Sequence[str]
    ) -> None:
        """`key` lists the columns by which the table's pages are ordered."""
        self._db, self._name, self._columns, self._key = db, name, columns, key

    def rows(self, item_ids: Sequence[str]) -> Iterator[Sequence[Any]]:
        """Yield the rows that can be reached, some of them more than once."""
        # A damaged page stops a scan, so the rows beyond it are reached from the other end.
        low = yield from self._scan("ASC")
        high = yield from self._scan("DESC")
        # The rows between two damaged pages are reached by starting at a key that lies among them.
        starts: Sequence[Any] = []
        if self._key[0] == "item_id":
            ids = [each for each in sorted(item_ids) if not isinstance(high, str) or each < high]
            ids = [each for each in ids if not isinstance(low, str) or each > low]
            starts = ids[:: len(ids) // _PROBES + 1]
        elif isinstance(high, int):
            first = low if isinstance(low, int) else min(0, high)
            starts = range(first, high, abs(high - first) // _PROBES + 1)
        for start in starts:
            if type(low) is not type(start) or start > low:
                yield from self._scan("DESC", start)
                low = (yield from self._scan("ASC", start)) or low

    def _scan(self, direction: str, start: object = None) -> Generator[Sequence[Any], None, Any]:
        """Yield rows until the table ends or one of its own pages is damaged.

        Return the first column of the last row's key.
        """
        place, last_key = self._columns.index(self._key[0]), None
        beyond = ">=" if direction == "ASC" else "<="
        where = "" if start is None else f"WHERE {_qualified(self._key[0])} {beyond} :key"
        order = ", ".join(f"{_qualified(name)} {direction}" for name in self._key)
        source = f"FROM {quoted(self._name)} old NOT INDEXED {where} ORDER BY {order}"
        columns = list(map(_qualified, self._columns))
        done = 0
        while True:
            try:
                query = f"SELECT {', '.join(columns)} {source} LIMIT -1 OFFSET {done}"
                for row in self._db.execute(query, {"key": start}):
                    done, last_key = done + 1, row[place]
                    yield row
                return last_key
            except sqlite3.DatabaseError:
                # The next row is read a value at a time. It may even be whole, since a cursor
                # reads one row ahead and loses the last good row along with the first bad one.
                next_row = f"{source} LIMIT 1 OFFSET {done}"
                if self._value(f"SELECT 1 {next_row}", start) is UNREADABLE:
                    return last_key
                row = [self._value(f"SELECT {name} {next_row}", start) for name in columns]
                done, last_key = done + 1, row[place]
                yield row

    def _value(self, query: str, start: object) -> Any:
        try:
            found = self._db.execute(query, {"key": start}).fetchone()
        except sqlite3.DatabaseError:
            return UNREADABLE
        return found[0] if found else UNREADABLE


def stored_columns(db: sqlite3.Connection, table: str) -> tuple[list[str], list[str]]:
    """Return the columns to copy, with the rowid first, and those that order the table's pages."""
    names = column(db, "SELECT name FROM pragma_table_info(?)", table)
    # Only a table without a rowid is an index too. `pragma_table_list` would compile every view.
    if key := column(db, "SELECT name FROM pragma_index_info(?, 'main') ORDER BY seqno", table):
        return names, key
    taken = {name.lower() for name in names}
    rowid = [name for name in ("rowid", "_rowid_", "oid") if name not in taken][:1]
    return rowid + names, rowid or names


def _qualified(name: str) -> str:
    # Without the table, SQLite would read the name of a missing column as a string.
    return f"old.{quoted(name)}"


_OBJECTS = "SELECT type || ' ' || name FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*'"
_SEARCH_INDEX_PARTS = tuple(f"items_fts_{part}" for part in ("data", "idx", "docsize", "config"))
# A row of these tables is one JSON or compressed value, and means nothing without it.
_ONE_VALUE_ROWS = (
    *("issue_payloads", "payload_parts", "imported_copies", "imported_issues"),
    *("events", "aggregates", "event_state", "settings"),
)
# What a column that cannot be NULL holds in place of a lost value, if not the empty text.
_EMPTY_VALUES: dict[str, object] = {
    "raw": "null",  # a column of `issues` in format 1
    "custom": "{}",
    "flagged": 0,
    **dict.fromkeys(("labels", "components", "fix_versions", "fix_version_ids"), "[]"),
    "affects_versions": "[]",
}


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


def copy_file(damaged: sqlite3.Connection, new: sqlite3.Connection) -> list[SchemaObject]:
    """Copy the schema and the readable rows to an empty file. Return what is not whole there."""
    for pragma in ("application_id", "user_version"):
        new.execute(f"PRAGMA {pragma} = {column(damaged, f'PRAGMA {pragma}')[0]:d}")
    listed, unlisted = _readable_objects(damaged)
    objects = [each for each in listed if each.name not in _SEARCH_INDEX_PARTS]
    tables = [each for each in objects if each.type == "table"]
    lost = [table for table in tables if not _create(new, table)]
    stored = [table for table in tables if table not in lost and not table.is_virtual]
    new.execute("PRAGMA writable_schema = ON")  # lets a file that was cut short be attached
    new.execute("PRAGMA ignore_check_constraints = ON")
    new.execute("ATTACH ? AS damaged", [damaged.execute("PRAGMA database_list").fetchone()[2]])
    failed = [table for table in stored if not _copy_whole_table(new, table.name)]
    with suppress(sqlite3.DatabaseError):  # only a file with an AUTOINCREMENT table has this one
        counters = damaged.execute("SELECT name, seq FROM sqlite_sequence").fetchall()
        new.execute("DELETE FROM main.sqlite_sequence")
        new.executemany("INSERT INTO main.sqlite_sequence VALUES (?, ?)", counters)
    new.execute("DETACH damaged")
    new.execute("PRAGMA writable_schema = RESET")
    with transaction(new):
        for table in sorted(failed, key=lambda table: table.name != "items"):  # others need its ids
            _copy_readable_rows(damaged, new, table.name)
        lost += [table for table in stored if _clear_zeroed_values(new, table) or table in failed]
        # These come last, so that no trigger fires while rows are copied.
        lost += [each for each in objects if each.type != "table" and not _create(new, each)]
    present = {each.name for each in objects_in(new)}
    missing = (name for kind, name in format_of(new) if kind == "table" and name not in present)
    return lost + unlisted + [SchemaObject("table", name, name, "") for name in missing]


def drop_broken_payloads(db: sqlite3.Connection) -> None:
    """Drop what is left of the payloads that a mirror of an older format lost before a repair."""
    db.execute("DELETE FROM issue_payloads WHERE raw = 'null' OR NOT json_valid(raw)")


def restore_items(db: sqlite3.Connection) -> list[str]:
    """Give a row of `items`, without any text, to each item that lost it. Return their ids."""
    # A restored item may get the rowid of another, and must not inherit its weight.
    db.execute("DELETE FROM item_weights WHERE item_rowid NOT IN (SELECT rowid FROM items)")
    restored = []
    for kind in ITEM_KINDS:
        if not kind.is_synced:
            continue
        query = f"""
            INSERT INTO items (id, source_id, kind, external_id, title, synced_at, revision,
                body_text, link_urls, key, author, created_at, updated_at)
            SELECT item_id, ?1, ?2, substr(item_id, length(?1) + 2), '', '', '', '', '',
                {kind.remains}
            FROM {kind.tables[0]} WHERE item_id NOT IN (SELECT id FROM items) RETURNING id
        """
        restored += column(db, query, kind.source_id, kind.name)
    return restored


def payloads_without_issue(db: sqlite3.Connection) -> list[str]:
    """Return the ids of the issues that lost their row of `issues`, but not their payload."""
    return column(db, "SELECT item_id FROM issue_payloads EXCEPT SELECT item_id FROM issue_rows")


def prepare_refetch(db: sqlite3.Connection) -> None:
    """Drop the rows that belong to no item, and have the next sync fetch every item again."""
    tables = {name: columns for (kind, name), columns in format_of(db).items() if kind == "table"}
    if "archived_items" in tables:  # An older format lacks it.
        db.execute("UPDATE archived_items SET archived_at = NULL")  # so that a sync asks again
    for table, columns in tables.items():
        if "item_id" in columns and table not in ("deleted_items", *lasting_tables()):
            db.execute(f"DELETE FROM {table} WHERE item_id NOT IN (SELECT id FROM items)")
    kinds = ", ".join(f"'{kind.name}'" for kind in ITEM_KINDS if kind.is_synced)
    db.execute(f"UPDATE items SET revision = '' WHERE kind IN ({kinds})")
    db.execute("UPDATE sync_state SET unfinished = 1, last_full_sync_at = NULL")


def forget_field_settings(db: sqlite3.Connection) -> None:
    """Drop the stored settings that name fields. A sync reads them from the config again."""
    if ("table", "settings") in format_of(db):
        db.execute("DELETE FROM settings WHERE name IN ('fields', 'body_fields')")


def count_rows(db: sqlite3.Connection, table: str) -> int:
    return int(column(db, f"SELECT count(*) FROM {table}")[0])


def _readable_objects(db: sqlite3.Connection) -> tuple[list[SchemaObject], list[SchemaObject]]:
    """Return the objects that the file lists, and a stand-in for any on a damaged page of it."""
    try:
        listed = objects_in(db)
        if not any("\0" in each.sql for each in listed):
            return listed, []
    except sqlite3.DatabaseError:
        if column(db, "PRAGMA user_version") != [mirror_file.VERSION]:
            raise  # Only today's tables can be made anew.
    names = ["rowid", "type", "name", "tbl_name", "sql"]
    rows = {row[0]: row[1:] for row in DamagedTable(db, "sqlite_master", names, ["rowid"]).rows([])}
    whole = (SchemaObject(*row) for _, row in sorted(rows.items()) if UNREADABLE not in row)
    objects = [e for e in whole if e.sql and "\0" not in e.sql and not e.name.startswith("sqlite_")]
    return objects, [SchemaObject("anything", "on a damaged page of the list of tables", "", "")]


def _create(new: sqlite3.Connection, each: SchemaObject) -> bool:
    """Create an object, or return False if it needs a function or collation that is not here."""
    if each.is_virtual and each.name != "items_fts":
        # A user's virtual table keeps its rows in plain tables, which are copied as they are.
        # Entering it in the schema directly leaves those alone, and works without its extension.
        new.execute("PRAGMA writable_schema = ON")
        row = "INSERT INTO sqlite_schema VALUES ('table', ?1, ?1, 0, ?2)"
        new.execute(row, [each.name, each.sql])
        return True
    try:
        new.execute(each.sql)
    except sqlite3.DatabaseError as error:
        _raise_if_write_failed(error)
        return False
    return True


def _copy_whole_table(new: sqlite3.Connection, table: str) -> bool:
    """Copy a table in one statement. If damage stops that, copy nothing and return False."""
    listed = ", ".join(map(quoted, stored_columns(new, table)[0]))
    try:
        new.execute(
            f"INSERT OR ABORT INTO main.{quoted(table)} ({listed})"
            f" SELECT {listed} FROM damaged.{quoted(table)} NOT INDEXED"
        )
    except sqlite3.DatabaseError as error:
        _raise_if_write_failed(error)
        return False
    return True


def _copy_readable_rows(damaged: sqlite3.Connection, new: sqlite3.Connection, table: str) -> None:
    names, key = stored_columns(new, table)
    marks = ", ".join("?" * len(names))
    insert = (
        f"INSERT OR IGNORE INTO {quoted(table)} ({', '.join(map(quoted, names))}) VALUES ({marks})"
    )
    stand_ins = _stand_ins(new, table)
    item_ids = column(new, "SELECT id FROM items") if key[0] == "item_id" else []
    for row in DamagedTable(damaged, table, names, key).rows(item_ids):
        values = [
            stand_ins.get(name, value) if value is UNREADABLE else value
            for name, value in zip(names, row, strict=True)
        ]
        if UNREADABLE not in values:
            try:
                new.execute(insert, values)
            except sqlite3.DatabaseError as error:
                _raise_if_write_failed(error)


def _stand_ins(db: sqlite3.Connection, table: str) -> dict[str, object]:
    """Return what replaces a lost value, for each column that a row can do without."""
    if table in _ONE_VALUE_ROWS:
        return {}
    query = 'SELECT name, "notnull" FROM pragma_table_info(?) WHERE NOT pk'
    empty = _EMPTY_VALUES if ("table", table) in format_of(db) else {}
    return {
        name: empty.get(name, "") if is_required else None
        for name, is_required in db.execute(query, [table])
    }


def _clear_zeroed_values(db: sqlite3.Connection, table: SchemaObject) -> bool:
    """Clear the values that end in zero bytes, and return whether there were any.

    SQLite does not notice when the last page of a long value is zeroed. A user's own text is only
    reported, and their blobs are not looked at, since either may really end in zeros.
    """
    made = format_of(db).get(("table", table.name), [])
    name, conditions = quoted(table.name), {}
    for each in column(db, "SELECT name FROM pragma_table_info(?)", table.name):
        value, types = quoted(each), "'text', 'blob'" if each in made else "'text'"
        conditions[each] = (
            f"(typeof({value}) IN ({types}) AND substr(CAST({value} AS BLOB), -8) = zeroblob(8))"
        )
    if not column(db, f"SELECT 1 FROM {name} WHERE 1 IN ({', '.join(conditions.values())})"):
        return False
    stand_ins = _stand_ins(db, table.name)
    for each in conditions.keys() & made:
        if each in stand_ins:
            db.execute(f"UPDATE {name} SET {each} = ? WHERE {conditions[each]}", [stand_ins[each]])
        else:
            db.execute(f"DELETE FROM {name} WHERE {conditions[each]}")
    return True


def _raise_if_write_failed(error: sqlite3.DatabaseError) -> None:
    """Let a failure to write end the repair, as it is no fault of what was being copied."""
    failures = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_NOMEM)
    if getattr(error, "sqlite_errorcode", None) in failures:
        raise error
