"""What each tool does. A call opens the mirror afresh, so it sees the latest sync."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from threading import Event

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.forecast.output import as_text as forecast_text
from gadak.forecast.predict import Question, predict
from gadak.maintain.opening import open_reader
from gadak.mcp import limits
from gadak.query import schema
from gadak.query.formats import escape_controls, json_line
from gadak.query.issue import describe
from gadak.query.issue_text import as_text
from gadak.query.lens import WHOLE_MIRROR, Lens
from gadak.query.reader import Reader
from gadak.query.run import Answer, Query
from gadak.query.search.ranking import search
from gadak.query.search.similar import find_similar
from gadak.query.status import mirror_status
from gadak.recipes.library import LIST_COLUMNS, list_recipes


class ToolCall:
    """One call of a tool. It returns its data, and leaves warnings, hints and cuts in `notes`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.notes: list[str] = []
        self.stop = Event()

    @contextmanager
    def mirror(self, lens: Lens = WHOLE_MIRROR, only_for: str | None = None) -> Iterator[Reader]:
        """Read one state of the mirror through a lens, within the caps on time and memory."""
        notify = self.notes.append
        db = open_reader(self._path, lens, notify, prepare=self._limit, only_for=only_for)
        with closing(db):
            try:
                yield db
            except sqlite3.Error as error:
                raise db.failure(error) from error

    def _limit(self, db: Reader) -> None:
        db.set_progress_handler(self.stop.is_set, 1_000)
        limits.limit_memory(db)

    def rows(self, query: Query, lens: Lens, params: Mapping[str, object]) -> str:
        """Run a query through a lens, and return as many of its rows as fit, as TSV."""
        with self.mirror(lens, only_for=query if isinstance(query, str) else None) as db:
            limits.limit_values(db)
            try:
                result = Answer(db, query, params)
                names, rows = result.names, result.rows
                if "raw" in names and not result.mentions("raw"):
                    self.notes.append("cut: * leaves out the column raw here. Name it to see it.")
                    kept = [name != "raw" for name in names]
                    names = list(compress(names, kept))
                    rows = (list(compress(row, kept)) for row in rows)
                table = limits.table(names, rows)
            except GadakError as error:
                if cause := _cause_in_this_tool(error.__cause__):
                    raise GadakError(cause) from error
                raise
            self.notes += table.notes
            if result.is_empty:
                db.hint(result.why_empty() or "No rows.")
            return table.text

    def recipe_list(self) -> str:
        table = limits.table(LIST_COLUMNS, iter(list_recipes()))
        self.notes += table.notes
        return table.text

    def search(
        self,
        text: str,
        kind: str | None,
        projects: Sequence[str],
        open_only: bool,
        limit: int,
        lens: Lens,
    ) -> str:
        limit = min(limit, limits.HITS)
        with self.mirror(lens) as db:
            hits = search(
                db, text, kind=kind, projects=projects, open_only=open_only, limit=limit + 1
            )
        if len(hits) > limit:
            self.notes.append(
                f"cut: Only the best {limit} matches are shown. Add a word or a filter for others."
            )
        nothing = "No matches. The tool `similar` finds issues that have only some of the words."
        return "\n".join(map(json_line, hits[:limit])) or nothing

    def similar(
        self, text: str, projects: Sequence[str], open_only: bool, limit: int, lens: Lens
    ) -> str:
        with self.mirror(lens) as db:
            hits = find_similar(
                db, text, projects=projects, open_only=open_only, limit=min(limit, limits.HITS)
            )
        return "\n".join(map(json_line, hits)) or "No issue has any of these words."

    def forecast(self, question: Question, lens: Lens) -> str:
        with self.mirror(lens) as db:
            return forecast_text(predict(db, question))

    def issue(self, key: str, full: bool) -> str:
        with self.mirror() as db:
            return as_text(describe(db, key, full=full))

    def schema(self, table: str | None) -> str:
        if missing := not os.path.exists(self._path):
            self.notes.append(f"warning: {mirror_file.no_mirror(self._path)}")
        if table:
            return schema.table_text(schema.one_table(table))
        if missing:
            return schema.overview_text(schema.overview(None))
        with self.mirror() as db:
            return escape_controls(schema.overview_text(schema.overview(db)))

    def status(self) -> str:
        with self.mirror() as db:
            return json_line(mirror_status(db, self._path))


def _cause_in_this_tool(error: BaseException | None) -> str | None:
    """Explain those of SQLite's errors that need other advice here than on the command line."""
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
        return f"A value is over {limits.VALUE_BYTES:,} bytes. Select less, or other rows."
    if "too many columns" in str(error):
        return f"A query may have {limits.COLUMNS} columns. Name those that you need."
    if "binding" in str(error):
        return "This tool takes no parameters but :me and :as_of. Write values in the query."
    return None
