"""Keeping the tables, columns, views, indexes and triggers that a user added to a mirror.

Whatever the file's format does not have is the user's own. It is kept out of harm's way while
gadak changes the schema, and every change that this takes is reported.
"""

import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from importlib import resources
from itertools import count
from typing import NamedTuple

from gadak.base import mirror_file
from gadak.model import schema
from gadak.store.database import column

# A table has this name while it is rebuilt.
REBUILT_TABLE = "_before_upgrade"
# The objects by type and name, each with a table's columns or the checksum of a view's SQL.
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
    """Return a file's tables, views, indexes and triggers, in the order of their creation."""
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
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(schema.schema_script())
        made = objects_in(blank)
        return _MIGRATIONS | {(each.type, each.name): describe(blank, each) for each in made}


def describe(db: sqlite3.Connection, each: SchemaObject) -> list[str]:
    """Return what a `Format` holds of this object."""
    if each.type == "view":
        return [f"{zlib.crc32(each.sql.encode()):08x}"]
    return _columns(db, each.name) if each.type == "table" else []


_SAVED_SQL = "my_saved_sql"
# These tables of format 1 are views in later formats, and a view takes no index or trigger.
_SUCCESSORS = {"issues": ["issue_rows", "issue_payloads"], "sprint_issues": ["sprint_history"]}
_TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?\*/ | (
        (?:"[^"]*")+ | (?:'[^']*')+ | (?:`[^`]*`)+ | \[[^]]*] | [\w$\x80-\U0010ffff]+ | \S)""",
    re.VERBOSE | re.DOTALL,
)


class _Move(NamedTuple):
    """A user's columns in one of gadak's tables, and the table that they move to."""

    table: str
    columns: list[str]
    target: str


def _own_objects(db: sqlite3.Connection) -> list[SchemaObject]:
    known = format_of(db)
    return [each for each in objects_in(db) if (each.type, each.name) not in known]


def own_things_in(db: sqlite3.Connection, objects: list[SchemaObject]) -> list[str]:
    """Return the names of what the user added, among these objects of the file."""
    known, columns = format_of(db), _own_columns(db, with_generated=False)
    own = [f"{each.type} {each.name}" for each in objects if (each.type, each.name) not in known]
    tables = (each.name for each in objects if each.type == "table")
    return own + [f"column {table}.{name}" for table in tables for name in columns.get(table, [])]


def move_own_columns(db: sqlite3.Connection) -> list[str]:
    """Move out the columns whose values a write would lose. Return what to tell the user."""
    if not _own_columns(db, with_generated=False):
        return []
    with set_aside(db, with_generated=False) as notes:
        return notes


@contextmanager
def set_aside(db: sqlite3.Connection, *, with_generated: bool = True) -> Iterator[list[str]]:
    """Move the user's objects out of the way while the block runs. Use it in a transaction.

    No trigger fires in the block. The list, which is complete after it, is what to tell the user.
    """
    notes: list[str] = []
    known = format_of(db)
    redefined_names = {
        each.name
        for each in objects_in(db)
        if each.type == "view" and known.get(("view", each.name)) not in (None, describe(db, each))
    }
    db.execute("PRAGMA writable_schema = ON")  # or one broken view would stop every ALTER TABLE
    # One at a time, since each renaming rewrites the SQL of other objects.
    while clash := next(filter(_has_reserved_name, _own_objects(db)), None):
        name = _free_name(db, clash.name)
        _rename(db, clash, name)
        notes.append(f"Your {clash.type} {clash.name} is now {name}, as gadak needs that name.")
    moves = [
        _copy_columns(db, table, columns, notes)
        for table, columns in _own_columns(db, with_generated=with_generated).items()
    ]
    redefined = {
        each: _reading_moved_columns(db, each, moves)
        for each in objects_in(db)
        if each.type == "view" and each.name in redefined_names
    }
    own_tables = {each for each in _own_objects(db) if each.type == "table"}
    detached = [
        (_reading_moved_columns(db, each, moves), _works(db, each))
        for each in _own_objects(db)
        if each.type in ("view", "trigger")
        or (each.type == "index" and ("table", each.table) in known)
    ]
    views = [each for each, _ in detached if each.type == "view"]
    readers = [*views, *redefined.values()]
    joins = [_joined_view(db, move) for move in moves if _is_joined(move, readers)]
    for each, _ in detached:
        db.execute(f"DROP {each.type} IF EXISTS {quoted(each.name)}")
    for move in moves:
        for name in reversed(move.columns):  # a generated column can depend on an earlier one
            db.execute(f"ALTER TABLE {move.table} DROP COLUMN {quoted(name)}")
    db.execute("PRAGMA writable_schema = OFF")
    yield notes
    for statement in joins + [view.sql for view in views]:
        db.execute(statement)
    unchanged = set(objects_in(db))
    for original, view in redefined.items():
        if original not in unchanged:
            notes.append(_keep_redefined(db, view))
    for table in sorted(own_tables - unchanged):
        notes.append(f"The foreign keys of your table {table.name} follow a renamed table.")
    for each, worked in detached:
        if each.type != "view":
            _reattach(db, each, moves, notes, worked=worked)
        elif worked and not _works(db, each):
            notes.append(f"Your view {each.name} is kept, but reads something that is gone.")


def _keep_redefined(db: sqlite3.Connection, view: SchemaObject) -> str:
    """Keep a user's version of one of gadak's views under another name. Return what to say."""
    name = _free_name(db, view.name)
    db.execute(_with_name_after("view", view.sql, name))
    return f"The view {view.name} is gadak's again. Your version of it is now {name}."


def _has_reserved_name(each: SchemaObject) -> bool:
    return each.type != "trigger" and each.name.lower() in reserved_names()  # triggers never clash


def _free_name(db: sqlite3.Connection, name: str) -> str:
    taken = {each.name.lower() for each in objects_in(db)}
    names = (f"my_{name}" if n == 1 else f"my_{name}_{n}" for n in count(1))
    return next(
        each for each in names if taken.isdisjoint([each.lower(), f"{each.lower()}_joined"])
    )


def _rename(db: sqlite3.Connection, old: SchemaObject, name: str) -> None:
    """Rename a table, view or index. The views and triggers that use it follow."""
    rename_table = f"ALTER TABLE {quoted(old.name)} RENAME TO {quoted(name)}"
    if old.type == "table":
        db.execute(rename_table)
        return
    triggers = []
    if old.type == "view":
        triggers = [t for t in objects_in(db) if t.type == "trigger" and t.table == old.table]
        columns = _columns(db, old.name) if _works(db, old) else ["unknown"]
        # SQLite cannot rename a view, so a table with the same columns is renamed in its place.
        db.execute(f"DROP VIEW {quoted(old.name)}")
        db.execute(f"CREATE TABLE {quoted(old.name)} ({', '.join(map(quoted, columns))})")
        db.execute(rename_table)
        db.execute(f"DROP TABLE {quoted(name)}")
    else:
        db.execute(f"DROP INDEX {quoted(old.name)}")
    db.execute(_with_name_after(old.type, old.sql, name))
    for trigger in triggers:
        db.execute(_with_name_after("on", trigger.sql, name))


def _own_columns(db: sqlite3.Connection, *, with_generated: bool) -> dict[str, list[str]]:
    """Return the columns that a user added, by table."""
    query = "SELECT name FROM pragma_table_xinfo(?) WHERE hidden = 0 OR (hidden > 1 AND ?)"
    tables = {each.name for each in objects_in(db) if each.type == "table"}
    added = {
        table: [name for name in column(db, query, table, with_generated) if name not in columns]
        for (kind, table), columns in format_of(db).items()
        if kind == "table" and table in tables
    }
    return {table: columns for table, columns in added.items() if columns}


def _copy_columns(
    db: sqlite3.Connection, table: str, columns: list[str], notes: list[str]
) -> _Move:
    """Copy a user's columns to a new table, along with the key of each row."""
    move = _Move(table, columns, _free_name(db, table))
    key, own = ", ".join(_key(db, move)), ", ".join(map(quoted, columns))
    filled = " OR ".join(f"{quoted(name)} IS NOT NULL" for name in columns)
    db.execute(f"CREATE TABLE {move.target} AS SELECT {key}, {own} FROM {table} WHERE {filled}")
    notes.append(
        f"What you added to {table} ({', '.join(columns)}) is now in the table {move.target},"
        f" because a sync replaces rows. Join the two on {key}."
    )
    if column(db, "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden > 1", table):
        _save_sql(db, next(e for e in objects_in(db) if (e.type, e.name) == ("table", table)))
        notes.append(f"The formulas of your generated columns in {table} are in {_SAVED_SQL}.")
    return move


def _key(db: sqlite3.Connection, move: _Move) -> list[str]:
    """Return the columns by which a row is found again after a sync has replaced it."""
    if move.table == "items":
        return ["id"]
    key = column(db, "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", move.table)
    return key or format_of(db)["table", move.table]


def _reading_moved_columns(
    db: sqlite3.Connection, each: SchemaObject, moves: list[_Move]
) -> SchemaObject:
    """Rewrite a view that reads a moved column, so that it gives the same rows as before."""
    if each.type != "view" or not moves:
        return each
    read: set[tuple[str | None, str | None]] = set()

    def record(_action: int, table: str | None, name: str | None, *_: str | None) -> int:
        read.add((table, name))
        return sqlite3.SQLITE_OK

    db.set_authorizer(record)
    _works(db, each)
    db.set_authorizer(None)
    stand_ins = [
        f"{move.table} AS (SELECT * FROM {move.target}_joined)"
        for move in moves
        if any((move.table, name) in read for name in move.columns)
    ]
    if not stand_ins:
        return each
    start = next(token.end() for token in _tokens(each.sql) if token[0].lower() == "as")
    head, query = each.sql[:start], each.sql[start:]
    return each._replace(sql=f"{head} WITH {', '.join(stand_ins)} SELECT * FROM ({query}\n)")


def _is_joined(move: _Move, views: list[SchemaObject]) -> bool:
    return any(f"FROM {move.target}_joined)" in view.sql for view in views)


def _joined_view(db: sqlite3.Connection, move: _Move) -> str:
    """Return the SQL of a view that shows the table as it was, with the user's columns."""
    columns = [f"t.{name}" for name in format_of(db)["table", move.table]]
    columns += [f"own.{quoted(name)}" for name in move.columns]
    same_row = " AND ".join(f"own.{name} IS t.{name}" for name in _key(db, move))
    return (
        f"CREATE VIEW {move.target}_joined AS SELECT {', '.join(columns)}"
        f" FROM {move.table} t LEFT JOIN {move.target} own ON {same_row}"
    )


def _reattach(
    db: sqlite3.Connection,
    each: SchemaObject,
    moves: list[_Move],
    notes: list[str],
    *,
    worked: bool,
) -> None:
    """Put an index or trigger on the table that has its columns, or else save its SQL."""
    moved = [move.target for move in moves if _uses_moved_column(each, move)]
    for table in moved or [each.table, *_SUCCESSORS.get(each.table, [])]:
        sql = each.sql if table == each.table else _with_name_after("on", each.sql, table)
        try:
            db.execute(sql)
        except (sqlite3.OperationalError, sqlite3.IntegrityError):
            continue
        # SQLite accepts a trigger that reads a missing column, and then fails at every write.
        if not worked or _works(db, each._replace(table=table)):
            if table != each.table:
                notes.append(f"Your {each.type} {each.name} is now on {table}.")
            return
        db.execute(f"DROP {each.type} {quoted(each.name)}")
    _save_sql(db, each)
    notes.append(f"Your {each.type} {each.name} fits no table now. Its SQL is in {_SAVED_SQL}.")


def _uses_moved_column(each: SchemaObject, move: _Move) -> bool:
    if each.table != move.table:
        return False
    words = [token[0].lower() for token in _tokens(each.sql)]
    on = words.index("on")
    if each.type == "index":
        used = words[on + 2 :]
    else:  # the columns after `UPDATE OF`, `new.` and `old.`
        used = words[3:on]
        used += [w for n, w in enumerate(words) if words[n - 2 : n] in (["new", "."], ["old", "."])]
    return not {word.strip("\"'`[]") for word in used}.isdisjoint(map(str.lower, move.columns))


def _works(db: sqlite3.Connection, each: SchemaObject) -> bool:
    """Tell whether SQLite can compile a statement that uses this view or trigger."""
    table = quoted(each.table)
    try:
        statement = f"SELECT * FROM {table}"
        if each.type == "trigger":
            same = ", ".join(f"{name} = {name}" for name in map(quoted, _columns(db, each.table)))
            writes = {
                "insert": f"INSERT INTO {table} DEFAULT VALUES",
                "update": f"UPDATE {table} SET {same}",
                "delete": f"DELETE FROM {table}",
            }
            words = (token[0].lower() for token in _tokens(each.sql))
            statement = next(writes[word] for word in words if word in writes)
        # A cached EXPLAIN is not compiled again after the schema changes, so bypass the cache.
        version = column(db, "PRAGMA schema_version")[0]
        db.execute(f"EXPLAIN {statement} -- {version}").fetchall()
    except sqlite3.OperationalError:
        return False
    return True


def _save_sql(db: sqlite3.Connection, each: SchemaObject) -> None:
    db.execute(f"CREATE TABLE IF NOT EXISTS {_SAVED_SQL} (type TEXT, name TEXT, sql TEXT)")
    db.execute(f"INSERT INTO {_SAVED_SQL} VALUES (?, ?, ?)", [each.type, each.name, each.sql])


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    return column(db, "SELECT name FROM pragma_table_info(?)", table)


def _tokens(sql: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(sql) if token[1]]  # less the comments


def _with_name_after(keyword: str, sql: str, name: str) -> str:
    """Replace the name that follows the first use of `keyword` in a CREATE statement."""
    tokens = _tokens(sql)
    place = [token[0].lower() for token in tokens].index(keyword) + 1
    last = place + 2 if tokens[place + 1][0] == "." else place  # as in `main.issues`
    return sql[: tokens[place].start()] + quoted(name) + sql[tokens[last].end() :]
