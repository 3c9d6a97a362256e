"""One query from a person or an agent, with the advice that goes with it."""

from __future__ import annotations

import sqlite3

from gadak.base import mirror_file
from gadak.query.connection import authorize, open_read_only, seal
from gadak.query.freshness import warning


class Question:
    def __init__(self, path: str, query: str, as_of: str | None = None) -> None:
        self.db, self._query = open_read_only(path), query
        self._past = None
        try:
            self.warnings = [line] if (line := warning(self.db)) else []
            if as_of is None:
                seal(self.db)
            else:
                from gadak.query.past import Past

                self._past = Past(self.db, as_of)
                self.warnings += self._past.check(query)
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.Error):
                raise mirror_file.explain(error, path) or error from error
            raise

    def close(self) -> None:
        self.db.close()

    def run(self, params: dict[str, object]) -> sqlite3.Cursor:
        given = {"as_of": self._past.instant} if self._past else {}
        return self.db.execute(self._query, given | params)

    def explain_error(self, error: Exception) -> str:
        from gadak.query.hints import explain_error

        cause = self._past.explain(error) if self._past else None
        return cause or explain_error(self._present(), self._query, error)

    def explain_no_rows(self) -> str | None:
        from gadak.query.hints import explain_no_rows

        return explain_no_rows(self._present(), self._query)

    def _present(self) -> sqlite3.Connection:
        """Hints read today's catalogs, which a rewound connection refuses."""
        self.db.set_authorizer(authorize)
        return self.db
