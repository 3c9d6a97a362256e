"""Opening a mirror that an earlier release may have written.

An older mirror is upgraded once, offline and in one transaction. Where it cannot or must not be
changed, a temporary copy is upgraded in its place.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.base.files import make_private_file
from gadak.base.progress import Progress
from gadak.base.temporary import lasting_folder, temporary_folder
from gadak.query.connection import ReadOnlyConnection, is_outdated
from gadak.query.freshness import is_export
from gadak.store.connection import MirrorBusyError, open_mirror
from gadak.store.database import empty_log, transaction
from gadak.store.own_objects import move_own_columns, set_aside
from gadak.store.salvage import drop_broken_payloads
from gadak.store.scrubbing import note_removal

_COPY_NAME = "mirror.db"


def readable_mirror(path: str, progress: Progress) -> str:
    """Return the path of the mirror in today's format: its own, or that of an upgraded copy."""
    if not is_outdated(path):
        return path
    if _can_write(path) and not _is_held_by_another_program(path):
        try:
            with writable_mirror(path, progress):
                return path
        except MirrorBusyError:
            pass  # A reader never waits for a sync, or for another upgrade.
    return _lasting_copy(path, progress)


@contextmanager
def writable_mirror(path: str, progress: Progress) -> Iterator[sqlite3.Connection]:
    """Open the mirror for writing, after creating or upgrading it if need be."""
    with open_mirror(path) as db:
        refuse_export(db)
        if mirror_file.read_version(db, path) < mirror_file.VERSION:
            progress.note(f"Upgrading {path} to format {mirror_file.VERSION}. This happens once.")
            _upgrade(db, progress)
        with transaction(db):
            notes = move_own_columns(db)
        for note in notes:
            progress.note(note)
        yield db


def refuse_export(db: sqlite3.Connection) -> None:
    """Refuse to change an exported mirror. Deriving it again would silently change its figures."""
    if is_export(db):
        raise GadakError(
            "This mirror was made by `gadak export mirror`, and can only be read. It has no site,"
            " and its figures rest on what was left out, so it cannot be synced, added to, derived"
            " again, repaired or upgraded. Ask for a new export, or give another file with --db."
        )


def check_syncable(path: str) -> None:
    """Refuse an exported mirror before a sync asks for a site. Opening reports other faults."""
    try:
        db = ReadOnlyConnection(path)
    except GadakError:
        return
    with closing(db), suppress(sqlite3.Error):
        refuse_export(db)


@contextmanager
def dry_run_mirror(path: str, progress: Progress) -> Iterator[sqlite3.Connection]:
    """Open the mirror, or an empty one if there is none. Whatever is written is rolled back."""
    with temporary_folder() as folder:
        stand_in = os.path.join(folder, _COPY_NAME)
        if not os.path.exists(path):
            path = stand_in
        elif is_outdated(path):
            _upgrade_copy(path, stand_in, progress)
            path = stand_in
        with open_mirror(path) as db:
            db.execute("BEGIN IMMEDIATE")
            try:
                move_own_columns(db)
                yield db
            finally:
                db.rollback()


def _upgrade(db: sqlite3.Connection, progress: Progress) -> None:
    # Importing these takes a quarter of a second, which `events ingest` would pay on every call.
    from gadak.config.file import Config
    from gadak.store.items import rebuild_index
    from gadak.store.upgrade import migrate_tables
    from gadak.sync.issues import rederive

    with transaction(db), set_aside(db) as notes:
        migrate_tables(db)
        drop_broken_payloads(db)
        rebuild_index(db)
        rederive(db, Config(), progress)
        note_removal(db)  # An older format left what it removed in the file.
    for note in notes:
        progress.note(note)
    empty_log(db)


def _can_write(path: str) -> bool:
    # The superuser may write to a read-only file, but marking it so asks that nobody does.
    places = path, os.path.dirname(os.path.realpath(path))
    return all(os.access(place, os.W_OK) and os.stat(place).st_mode & 0o222 for place in places)


def _is_held_by_another_program(path: str) -> bool:
    """Tell whether an upgrade would have to wait, as for an SQL editor with unsaved changes."""
    try:
        with closing(sqlite3.connect(path, isolation_level=None, timeout=0.2)) as db:
            db.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:  # The upgrade meets any other error again, and explains it.
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False


def _lasting_copy(path: str, progress: Progress) -> str:
    """Return an upgraded copy that serves this process until the mirror changes."""
    files = [file for file in (path, f"{path}-wal") if os.path.exists(file)]
    changed_at = max(os.stat(file).st_mtime_ns for file in files if os.path.getsize(file))
    copy = os.path.join(_folder_for(path, changed_at), _COPY_NAME)
    if not os.path.exists(copy) or is_outdated(copy):
        _upgrade_copy(path, copy, progress)
    return copy


@cache
def _folder_for(path: str, changed_at: int) -> str:
    return lasting_folder()


def _upgrade_copy(path: str, copy: str, progress: Progress) -> None:
    progress.note(f"{path} has an older format and stays as it is. Upgrading a temporary copy.")
    make_private_file(Path(copy))
    with closing(ReadOnlyConnection(path)) as old, closing(sqlite3.connect(copy)) as new:
        try:
            old.backup(new)
        except sqlite3.Error as error:
            raise mirror_file.explain(error, copy) or error from error
    with open_mirror(copy) as db:
        refuse_export(db)
        _upgrade(db, progress)
