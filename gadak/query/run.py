"""Running a query from a person or an agent, with the checks and the advice that go with it."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from itertools import chain

from gadak.base.errors import GadakError, UsageError
from gadak.query.connection import column_names
from gadak.query.reader import Reader
from gadak.query.tokens import PARAMETER, Token, tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from gadak.base.progress import Progress

# SQL, or a function that writes SQL and its parameters for the reader's present instant.
Query = str | Callable[[Reader], tuple[str, Mapping[str, object] | Sequence[object]]]


def check_query(db: Reader, query: str, tokens: Sequence[Token], params: object) -> None:
    """Refuse a query that would be misread, and warn of what makes its answer doubtful."""
    names = {token.name or "" for token in tokens}
    if db.views:
        from gadak.query.lens.checks import check_against_lens

        check_against_lens(db, db.views, query, tokens)
    db.show_caveats(" ".join(names))
    # The hints look names up in the first mirror's catalogs, which other files do not share.
    if not (db.attached or db.spreadsheets) and any(token.code == "from" for token in tokens):
        from gadak.query.hints.filters import filter_hints

        by_name = params if isinstance(params, Mapping) else {}
        for hint in filter(None, filter_hints(db, query, tokens, by_name)):
            db.hint(hint)


def with_known_params(db: Reader, query: str, tokens: Sequence[Token], params: Any) -> Any:
    """Add `:me`, `:as_of` and the defaults that a query declares to its parameters."""
    used = {token.value for token in tokens if token.kind == PARAMETER}
    is_by_position = params and not isinstance(params, Mapping)
    if is_by_position or not used:
        return params
    params = dict(params or {})
    if "--" in query:
        from gadak.query.parameters import with_declared

        params = with_declared(db, query, used, params)
    if "me" in used and "me" not in params:
        from gadak.query.parameters import who_am_i

        params["me"] = who_am_i(db)
    if "as_of" in used and "as_of" not in params:
        [(now,)] = db.execute("SELECT strftime('%Y-%m-%dT%H:%M:%fZ')")
        params["as_of"] = db.instant or now
    return params


class Answer:
    """The result of a query: the names of its columns, and its rows as they are read.

    Under `--every` the query runs at each step, and a first column `as_of` is added.
    """

    def __init__(
        self,
        db: Reader,
        query: Query,
        params: Mapping[str, object],
        progress: Progress | None = None,
    ) -> None:
        self._db, self._query, self._params, self._progress = db, query, params, progress
        self._sql = query if isinstance(query, str) else ""
        self._tokens = tokenize(self._sql)
        self.names: list[str] = []
        self.params = params  # with their defaults; under `--every`, those of the first step
        db.seal()
        rows = self._read_rows()
        first = next(rows, None)  # which also finds the names
        self.is_empty = first is None
        self.rows: Iterator[Sequence[Any]] = iter(()) if first is None else chain([first], rows)

    def _read_rows(self) -> Iterator[Sequence[Any]]:
        try:
            if isinstance(self._query, str):
                params = with_known_params(self._db, self._sql, self._tokens, self._params)
                self.params = params
                check_query(self._db, self._sql, self._tokens, params)
            for step in self._steps():
                cursor = self._run()
                if step:
                    self.names.insert(0, "as_of")
                for row in cursor:
                    yield (step, *row) if step else row
        except (sqlite3.Error, UnicodeError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                raise
            from gadak.query.hints.errors import explain_error

            cause = self._db.cause_of(error) or explain_error(self._db, self._sql, error)
            if str(error).startswith("no such column"):
                for name, columns in self._db.spreadsheets.items():
                    listed = ", ".join(f'"{column}"' for column in columns)
                    cause += f"\nThe columns of {name} are {listed}."
            raise GadakError(cause) from error

    def _steps(self) -> Iterator[str | None]:
        """Move the reader to each instant of `--every` in turn. Without it, yield None once."""
        if not self._db.lens.every:
            yield None
            return
        if self._progress:
            self._progress.start("Steps", len(self._db.instants))
        for instant in self._db.instants:
            self._db.move_to(instant)
            yield instant
            if self._progress:
                self._progress.advance(1)

    def _run(self) -> sqlite3.Cursor:
        if isinstance(self._query, str):
            params = with_known_params(self._db, self._sql, self._tokens, self._params)
        else:
            self._sql, params = self._query(self._db)  # gadak's own SQL needs no checks
        cursor = self._db.execute(self._sql, params)
        self.names = column_names(cursor)
        if not self.names and all(token.code == ";" for token in self._tokens):
            raise UsageError("The query is empty. A -- comment runs to the end of its line.")
        return cursor

    def mentions(self, name: str) -> bool:
        """Tell whether the query has this name in it."""
        return any(token.name == name for token in tokenize(self._sql))

    def why_empty(self) -> str | None:
        """Suggest why there are no rows, if the query gives a clue."""
        if not isinstance(self._query, str):
            return None
        from gadak.query.hints.filters import no_rows_hint

        return no_rows_hint(self._db, self._tokens)
