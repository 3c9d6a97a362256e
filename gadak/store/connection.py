"""Opening the mirror for writing, and keeping other writers out meanwhile."""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gadak.base import mirror_file
from gadak.base.errors import GadakError, TransientError
from gadak.base.files import copy_permissions, make_private_file, make_private_folder


class MirrorBusyError(TransientError):
    """Another process is writing to the mirror."""


@contextmanager
def open_mirror(path: str) -> Iterator[sqlite3.Connection]:
    """Create the file if need be, and keep other writers out until the block ends.

    An older mirror is opened as it is. Commands use `sync.upgrade.writable_mirror`.
    """
    try:
        make_private_folder(Path(path).parent)
        # SQLite gives the -wal, -shm and -journal files the mode of this one.
        with suppress(OSError):  # Connecting fails too, and its error comes with advice.
            make_private_file(Path(path).resolve())
        with closing(_connect(path)) as db:
            db.execute("BEGIN")  # one view of a file that another sync may be creating
            mirror_file.read_version(db, path)  # before anything is put beside a stranger's file
            db.rollback()
            with writer_lock(path):
                _prepare(db, path)
                yield db
    except sqlite3.Error as error:
        raise mirror_file.explain(error, path) or error from error


def _connect(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, isolation_level=None, timeout=30)


@contextmanager
def writer_lock(path: str) -> Iterator[None]:
    # SQLite's own lock on a second file works on every system, and dies with its process.
    # With no wait at all, two that start together can each lock the other out.
    lock_file = f"{Path(path).resolve()}-lock"
    with suppress(OSError):  # Connecting fails too, and its error comes with advice.
        # Whoever may write to the mirror must be able to lock it.
        if make_private_file(Path(lock_file)) and os.stat(path).st_mode & stat.S_IWUSR:
            copy_permissions(path, lock_file)
    with closing(sqlite3.connect(lock_file, timeout=0.2)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                message = f"{lock_file} should be empty, but is not. Delete it, and try again."
                raise GadakError(message) from error
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            message = f"Another sync is running on {path}. Wait for it to end."
            raise MirrorBusyError(message) from error
        yield


def set_page_size(db: sqlite3.Connection) -> None:
    """Make a new file's pages large enough to hold several issues, with none overflowing."""
    db.execute("PRAGMA page_size = 16384")


def _prepare(db: sqlite3.Connection, path: str) -> None:
    set_page_size(db)
    if not mirror_file.read_version(db, path):
        # This loads sqlite-utils, which only a new file needs and every sync would wait for.
        from gadak.store.upgrade import create_tables

        create_tables(db)
    db.execute("PRAGMA journal_mode = WAL")  # readers and the writer never wait for each other
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute("PRAGMA cache_size = -16000")
    db.execute("PRAGMA wal_autocheckpoint = 3000")  # an index page is copied once for many batches
