"""Opening a mirror to read it. The command line, MCP and `gadak.connect()` all come through here.

This is not in `query`, because an older mirror has to be upgraded first.
"""

from __future__ import annotations

import os
import sqlite3

from gadak.base import mirror_file
from gadak.base.errors import UsageError
from gadak.query.lens import ALL, WHOLE_MIRROR, WORKBOOKS, Lens, is_spreadsheet
from gadak.query.reader import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_SPREADSHEETS = "_spreadsheets"  # the schema, in memory, that holds the attached CSV files


def _upgrade_with_notes(notify: Callable[[str], None]) -> Callable[[str], str]:
    """Return a way to upgrade that shows no progress, but passes on what it has to say."""

    def upgrade(path: str) -> str:
        from gadak.base.progress import Notes
        from gadak.sync.upgrade import readable_mirror

        return readable_mirror(path, Notes(notify))

    return upgrade


def open_reader(
    path: str,
    lens: Lens,
    notify: Callable[[str], None],
    *,
    upgrade: Callable[[str], str] | None = None,
    prepare: Callable[[Reader], None] | None = None,
    reader_class: type[Reader] = Reader,
    quiet: bool = False,
    only_for: str | None = None,
) -> Reader:
    """Open the mirror through a lens, in a transaction, so that a sync cannot change what it shows.

    `upgrade` returns the path to read in place of an older mirror. `prepare` can set limits before
    the lens runs its JQL. Unless `quiet`, a stale mirror gets a warning. For `only_for`, see
    `Reader.look_through`.
    """
    upgrade = upgrade or _upgrade_with_notes(notify)
    db = reader_class(path, notify)
    if db.format < mirror_file.VERSION:
        db.close()
        db = reader_class(upgrade(path), notify)
    try:
        if prepare:
            prepare(db)
        for option in lens.attach:
            _attach(db, option, lens.encoding, upgrade)
        db.execute("BEGIN")
        if not quiet:
            db.warn_if_stale()
        _follow_config(db)
        db.look_through(lens, only_for)
    except BaseException as error:
        db.close()
        if isinstance(error, sqlite3.Error):
            raise db.failure(error) from error
        raise
    return db


def _follow_config(db: Reader) -> None:
    """Compare the mirror with the config that it was last derived with, or else the default one."""
    query = "SELECT config_file, value FROM main.settings WHERE name = 'config_checksum'"
    file, applied = db.execute(query).fetchone() or (None, None)
    if not (file and os.path.isfile(file)):
        file = mirror_file.default_config()
    checksum = mirror_file.config_checksum(file)
    if checksum is not None and str(checksum) != applied:
        from gadak.maintain.config_edits import apply_edits  # slow, and seldom needed

        apply_edits(db, file)


def _attach(db: Reader, option: str, encoding: str | None, upgrade: Callable[[str], str]) -> None:
    """Attach the file of an `--attach NAME=PATH`. A mirror gets the checks of the first one."""
    name, _, path = option.partition("=")
    if not (name.isidentifier() and path):
        raise UsageError(f"--attach takes NAME=PATH, such as people=people.csv, not {option}.")
    if name.lower() in (
        "main",
        "temp",
        _SPREADSHEETS,
        *map(str.lower, (*db.attached, *db.spreadsheets)),
    ):
        raise UsageError(f"The name {name} is taken. Give --attach another.")
    schemas = len(db.attached) + (not is_spreadsheet(path))
    schemas += bool(db.spreadsheets) or is_spreadsheet(path)
    if schemas > (most := db.getlimit(sqlite3.SQLITE_LIMIT_ATTACHED)):
        raise UsageError(f"SQLite can attach {most} mirrors at most, and CSV files count as one.")
    if is_spreadsheet(path):
        _attach_spreadsheet(db, name, path, encoding)
        return
    other = open_reader(mirror_file.locate(path), WHOLE_MIRROR, lambda _: None, upgrade=upgrade)
    other.close()
    for warning in other.warnings:
        db.warn(f"In {name}: {warning}")
    db.attach(other, name)


def _attach_spreadsheet(db: Reader, name: str, path: str, encoding: str | None) -> None:
    """Copy a CSV file into a table. It is not in `temp`, which belongs to the lens."""
    # These are slow to import, and most queries attach nothing.
    from pathlib import Path

    from gadak.query.lens.tables import quoted
    from gadak.sources.files.spreadsheet import read_spreadsheet

    is_reserved = name.lower().startswith((ALL, "_", "sqlite_"))
    if is_reserved or name.lower() in db.stored_names("table", "view"):
        raise UsageError(f"The name {name} is taken by the mirror. Give --attach another.")
    if path.lower().endswith(WORKBOOKS):
        raise UsageError(f"Cannot attach {path}, which is a workbook. Save the sheet as CSV UTF-8.")
    columns, warnings = read_spreadsheet(Path(path).expanduser(), encoding)
    if not db.spreadsheets:
        db.execute(f"ATTACH ':memory:' AS {_SPREADSHEETS}")
    table = f"{_SPREADSHEETS}.{quoted(name)}"
    declared = ", ".join(f"{quoted(column.name)} {column.type}" for column in columns)
    db.execute("BEGIN")
    db.execute(f"CREATE TABLE {table} ({declared})")
    rows = zip(*(column.values for column in columns), strict=True)
    db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
    db.execute("COMMIT")
    db.spreadsheets[name.lower()] = [column.name for column in columns]
    for warning in warnings:
        db.warn(f"In {name}: {warning}.")
