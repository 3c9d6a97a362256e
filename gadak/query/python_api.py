"""The connection that `gadak.connect()` returns. It checks each query as `gadak sql` does."""

import sqlite3
from collections.abc import Iterable
from typing import Any, Self

from gadak.base.errors import GadakError
from gadak.query.lens import ALL
from gadak.query.reader import Reader
from gadak.query.run import check_query, with_known_params
from gadak.query.tokens import tokenize
from gadak.query.unlocked import WatchfulCursor


class QueryError(GadakError, sqlite3.OperationalError):
    """A refused query. Code that was written for plain sqlite3 catches it too."""


class CheckedConnection(Reader):
    """Once it is sealed, every statement goes through `check_query`."""

    checks_queries = False

    def seal(self) -> None:
        self.checks_queries = False
        self.calendar()  # read it now, before the caller can set a row factory
        # Making a view later would end the cursors that the caller has open.
        self.create_all_views(ALL + name for name in self.stored_names("table", "view"))
        super().seal()
        self.checks_queries = True

    def create_all_views(self, names: Iterable[str]) -> None:
        if not self.checks_queries:  # Once it is sealed, it has them all.
            super().create_all_views(names)

    def cursor(self, factory: Any = None) -> Any:
        if not self.checks_queries:
            cursor = super().cursor(factory)
            cursor.row_factory = None  # the caller's would not suit gadak's own statements
            return cursor
        checked = _CheckedWatchfulCursor if self.unlocked_files else _CheckedCursor
        return super().cursor(factory or checked)


class _CheckedCursor(sqlite3.Cursor):
    connection: CheckedConnection

    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        db = self.connection
        text_factory, db.text_factory = db.text_factory, str
        db.checks_queries = False
        try:
            try:
                tokens = tokenize(sql)
                parameters = with_known_params(db, sql, tokens, parameters)
                check_query(db, sql, tokens, parameters)
            except GadakError as refusal:
                raise QueryError(*refusal.args) from refusal
            try:
                return super().execute(sql, parameters)
            except sqlite3.Error as error:
                if cause := db.cause_of(error):
                    raise QueryError(cause) from error
                raise
        finally:
            db.checks_queries, db.text_factory = True, text_factory


class _CheckedWatchfulCursor(_CheckedCursor, WatchfulCursor):
    pass
