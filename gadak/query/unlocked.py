"""Reading a mirror in a folder that the reader may not write to.

SQLite's locks live in the `-shm` file beside the mirror. If that cannot be made, the mirror can
only be read without locks, and nothing stops a sync from changing it meanwhile. So after every
fetch, the reader looks whether the file has changed.
"""

import os
import sqlite3
from collections.abc import Callable
from typing import Any

from gadak.base.errors import TransientError


class UnlockedFile:
    """A mirror's file, with the size and the time of change that it had when it was opened."""

    def __init__(self, path: str) -> None:
        self._path = os.path.realpath(path)
        self._when_opened = self._fingerprint()

    def check_unchanged(self) -> None:
        if self._fingerprint() != self._when_opened:
            raise TransientError(
                f"{self._path} changed while it was being read, so this answer is incomplete."
                " Try again. With write access to its folder, a reader is not disturbed by a sync."
            )

    def has_log(self) -> bool:
        """Tell whether some of the mirror's data lies in a log beside it."""
        logs = (self._path + suffix for suffix in ("-wal", "-journal"))
        return any(os.path.exists(log) and os.path.getsize(log) > 0 for log in logs)

    def _fingerprint(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self._path)
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns


def unlocked_file(path: str, error: sqlite3.OperationalError) -> UnlockedFile:
    """Return the file if reading it without locks gets round the error, or else raise the error."""
    if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        raise error
    file = UnlockedFile(path)  # first, so that a write that ends after this moment is noticed
    if file.has_log():
        raise error
    return file


def _then_check(method: Callable[..., Any]) -> Any:
    def checked(cursor: Any, *args: Any, **options: Any) -> Any:
        try:
            return method(cursor, *args, **options)
        finally:
            for file in cursor.connection.unlocked_files:
                file.check_unchanged()

    return checked


class WatchfulCursor(sqlite3.Cursor):
    """A cursor that raises an error in place of any row that it read after the file changed."""

    execute = _then_check(sqlite3.Cursor.execute)
    fetchone = _then_check(sqlite3.Cursor.fetchone)
    fetchmany = _then_check(sqlite3.Cursor.fetchmany)
    fetchall = _then_check(sqlite3.Cursor.fetchall)
    __next__ = _then_check(sqlite3.Cursor.__next__)
