"""One call of a tool. It opens the mirror afresh, so it sees the latest sync."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from threading import Event

from gadak.base.errors import GadakError
from gadak.maintain.opening import open_reader
from gadak.mcp import limits
from gadak.query.lens import WHOLE_MIRROR, Lens
from gadak.query.reader import Reader
from gadak.query.run import Answer, Query


class ToolCall:
    """One call of a tool. It returns its data, and leaves warnings, hints and cuts in `notes`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.notes: list[str] = []
        self.stop = Event()

    @contextmanager
    def mirror(self, lens: Lens = WHOLE_MIRROR, only_for: str | None = None) -> Iterator[Reader]:
        """Read one state of the mirror through a lens, within the caps on time and memory."""
        notify = self.notes.append
        db = open_reader(self.path, lens, notify, prepare=self._limit, only_for=only_for)
        with closing(db):
            try:
                yield db
            except sqlite3.Error as error:
                raise db.failure(error) from error

    def _limit(self, db: Reader) -> None:
        db.set_progress_handler(self.stop.is_set, 1_000)
        limits.limit_memory(db)

    def rows(
        self,
        query: Query,
        lens: Lens,
        params: Mapping[str, object],
        run: Callable[..., Answer] | None = None,
        *,
        limit_values: bool = False,
    ) -> str:
        """Run a query through a lens, and return as many of its rows as fit, as TSV.

        `run` stands in for `Answer`, and may read any table. `limit_values` is for SQL that the
        caller wrote. gadak's own may pass a list of issues as one long value.
        """
        only_for = query if isinstance(query, str) and run is None else None
        with self.mirror(lens, only_for) as db:
            if limit_values:
                limits.limit_values(db)
            try:
                result = (run or Answer)(db, query, params)
                names, rows = result.names, result.rows
                if "raw" in names and not result.mentions("raw"):
                    self.notes.append("cut: * leaves out the column raw here. Name it to see it.")
                    kept = [name != "raw" for name in names]
                    names = list(compress(names, kept))
                    rows = (list(compress(row, kept)) for row in rows)
                text = self.table(names, rows)
            except GadakError as error:
                if cause := _cause_in_this_tool(error.__cause__):
                    raise GadakError(cause) from error
                raise
            if result.is_empty:
                db.hint(result.why_empty() or "No rows.")
            return text

    def table(self, names: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        """Return as many of the rows as fit, as TSV."""
        table = limits.table(names, rows)
        self.notes += table.notes
        return table.text


def _cause_in_this_tool(error: BaseException | None) -> str | None:
    """Explain those of SQLite's errors that need other advice here than on the command line."""
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
        return f"A value is over {limits.VALUE_BYTES:,} bytes. Select less, or other rows."
    if "too many columns" in str(error):
        return f"A query may have {limits.COLUMNS} columns. Name those that you need."
    if "binding" in str(error):
        return "This tool takes no parameters but :me and :as_of. Write values in the query."
    return None
