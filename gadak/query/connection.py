"""A connection that cannot write, and that never mixes two states of the mirror."""

from __future__ import annotations

import os
import sqlite3

from gadak.base import mirror_file
from gadak.base.errors import GadakError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from typing import Any

    from gadak.query.unlocked import UnlockedFile


# Pragmas that describe the file. Their argument names a table or an index; it sets nothing.
_DESCRIBING_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo"),
    *("foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"),
}
# Pragmas that only read when they have no argument.
_READING_PRAGMAS = {
    *("application_id", "user_version", "schema_version", "data_version", "encoding"),
    *("page_count", "page_size", "freelist_count", "journal_mode", "query_only"),
    *("database_list", "collation_list", "function_list", "module_list", "compile_options"),
}


class ReadOnlyConnection(sqlite3.Connection):
    """A mirror of any format. The file cannot be changed, but temporary objects can be made."""

    stays_in_its_thread = True

    def __init__(self, path: str) -> None:
        mirror_file.require(path)
        try:
            try:
                self._open(path, None)
            except sqlite3.OperationalError as error:
                from gadak.query.unlocked import unlocked_file

                self._open(path, unlocked_file(path, error))
        except sqlite3.Error as error:
            raise mirror_file.explain(error, path) or error from error

    def _open(self, path: str, unlocked: UnlockedFile | None) -> None:
        location = os.path.abspath(path).replace(os.sep, "/")
        location = location.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        uri = f"file:///{location.removeprefix('/')}?{'immutable=1' if unlocked else 'mode=ro'}"
        # A second call clears attributes.
        super().__init__(
            uri, uri=True, isolation_level=None, check_same_thread=self.stays_in_its_thread
        )
        self.path, self.uri = path, uri
        self.unlocked_files = [unlocked] if unlocked else []
        try:
            self.format = mirror_file.read_version(self, self.path)
            if not self.format:
                raise mirror_file.no_mirror(self.path)
        except BaseException:
            self.close()
            raise

    def cursor(self, factory: Any = None) -> Any:
        if factory is None and self.unlocked_files:
            from gadak.query.unlocked import WatchfulCursor

            factory = WatchfulCursor
        return super().cursor(factory or sqlite3.Cursor)

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        # The base class would not call `cursor`.
        cursor: sqlite3.Cursor = self.cursor()
        return cursor.execute(sql, parameters)


def is_outdated(path: str) -> bool:
    """Tell whether the file is a mirror in an earlier format. Opening it reports other faults."""
    try:
        db = ReadOnlyConnection(path)
    except GadakError:
        return False
    db.close()
    return db.format < mirror_file.VERSION


def authorize(action: int, name: str | None, argument: str | None, *_: str | None) -> int:
    """Deny what a read-only connection could still do: open other files, or change a setting."""
    # VACUUM INTO attaches a file too.
    if action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_DETACH):
        return sqlite3.SQLITE_DENY
    if action == sqlite3.SQLITE_PRAGMA:
        pragma = (name or "").lower()
        only_reads = pragma in _READING_PRAGMAS and argument is None
        if not (only_reads or pragma in _DESCRIBING_PRAGMAS):
            return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK


def column_names(cursor: sqlite3.Cursor) -> list[str]:
    return [column[0] for column in cursor.description or ()]


def records(db: sqlite3.Connection, query: str, params: Any = ()) -> list[dict[str, Any]]:
    cursor = db.execute(query, params)
    names = column_names(cursor)
    return [dict(zip(names, row, strict=True)) for row in cursor]
