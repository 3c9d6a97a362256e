"""A connection that cannot write."""

import os
import sqlite3

from gadak.base import mirror_file
from gadak.base.errors import GadakError

# Pragmas that describe the file. Their argument names a table or an index; it sets nothing.
_DESCRIBING = {
    *("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo"),
    *("foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"),
}
# Pragmas that only read when they have no argument.
_READING = {
    *("application_id", "user_version", "schema_version", "data_version", "encoding"),
    *("page_count", "page_size", "freelist_count", "journal_mode", "query_only"),
    *("database_list", "collation_list", "function_list", "module_list", "compile_options"),
}


def open_read_only(path: str) -> sqlite3.Connection:
    """The file cannot be changed through it, but temporary objects can be made until `seal`."""
    mirror_file.require(path)
    try:
        try:
            return _open(path, "mode=ro")
        except sqlite3.OperationalError as error:
            # In a read-only folder SQLite cannot make its -wal and -shm files. With no log
            # there, the main file is complete and nobody is writing it.
            code = error.sqlite_errorcode & 0xFF
            if code not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN) or _has_log(path):
                raise
            return _open(path, "immutable=1")
    except sqlite3.Error as error:
        raise mirror_file.explain(error, path) or error from error


def is_outdated(path: str) -> bool:
    """Tell whether the file is a mirror in an earlier format. Opening it reports other faults."""
    try:
        db = open_read_only(path)
    except GadakError:
        return False
    try:
        return mirror_file.read_version(db, path) < mirror_file.VERSION
    finally:
        db.close()


def seal(db: sqlite3.Connection) -> sqlite3.Connection:
    db.execute("PRAGMA query_only = ON")
    db.set_authorizer(authorize)
    return db


def authorize(action: int, name: str | None, argument: str | None, *_: str | None) -> int:
    # A read-only connection may still attach other files, which VACUUM INTO does too.
    if action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_DETACH):
        return sqlite3.SQLITE_DENY
    if action == sqlite3.SQLITE_PRAGMA:
        pragma = (name or "").lower()
        if not (pragma in _DESCRIBING or (pragma in _READING and argument is None)):
            return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK


def _has_log(path: str) -> bool:
    logs = (os.path.realpath(path) + suffix for suffix in ("-wal", "-journal"))
    return any(os.path.exists(log) and os.path.getsize(log) > 0 for log in logs)


def _open(path: str, option: str) -> sqlite3.Connection:
    location = os.path.abspath(path).replace(os.sep, "/")
    location = location.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    uri = f"file:///{location.removeprefix('/')}?{option}"
    db = sqlite3.connect(uri, uri=True, isolation_level=None)
    try:
        if not mirror_file.read_version(db, path):
            raise mirror_file.no_mirror(path)
    except (sqlite3.Error, GadakError):
        db.close()
        raise
    return db
