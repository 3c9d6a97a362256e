"""What each tool does. A call opens the mirror afresh, so it sees the latest sync."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from threading import Event

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.mcp import caps
from gadak.query import guide
from gadak.query.asking import Question
from gadak.query.formats import escape_controls, json_line
from gadak.query.freshness import warning
from gadak.query.hints import is_blank
from gadak.query.issue import describe
from gadak.query.issue_text import as_text
from gadak.query.rows import column_names
from gadak.query.search import search
from gadak.query.snapshot import snapshot
from gadak.query.status import mirror_status


class Call:
    """Each tool returns its data, and leaves warnings, hints and cuts in `notes`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.notes: list[str] = []
        self.stop = Event()

    def sql(self, query: str, as_of: str | None) -> str:
        if is_blank(query):
            raise GadakError("The query is empty.")
        with closing(Question(self._path, query, as_of or None)) as question:
            self.notes += [f"warning: {line}" for line in question.warnings]
            self._watch(question.db)
            caps.limit_values(question.db)
            try:
                cursor = question.run({})
                text, shown, cuts = caps.table(column_names(cursor), cursor)
            except (sqlite3.Error, UnicodeError) as error:
                raise GadakError(_explain(question, error)) from error
            self.notes += cuts
            if not shown:
                self.notes.append(f"hint: {question.explain_no_rows() or 'No rows.'}")
            return text

    def search(
        self, text: str, kind: str | None, projects: Sequence[str], open_only: bool, limit: int
    ) -> str:
        limit = min(limit, caps.HITS)
        with self._mirror() as db:
            hits = search(
                db, text, kind=kind, projects=projects, open_only=open_only, limit=limit + 1
            )
        if len(hits) > limit:
            self.notes.append(
                f"cut: Only the best {limit} matches are shown. Add a word or a filter for others."
            )
        return "\n".join(map(json_line, hits[:limit])) or "No matches. Try fewer or other words."

    def issue(self, key: str, full: bool) -> str:
        with self._mirror() as db:
            return as_text(describe(db, key, full=full))

    def schema(self, table: str | None) -> str:
        if missing := not os.path.exists(self._path):
            self.notes.append(f"warning: {mirror_file.no_mirror(self._path)}")
        if table:
            return guide.table_text(guide.one_table(table))
        if missing:
            return guide.overview_text(guide.overview(None))
        with self._mirror() as db:
            return escape_controls(guide.overview_text(guide.overview(db)))

    def status(self) -> str:
        with self._mirror() as db:
            return json_line(mirror_status(db))

    @contextmanager
    def _mirror(self) -> Iterator[sqlite3.Connection]:
        with snapshot(self._path) as db:
            self._watch(db)
            if line := warning(db):
                self.notes.append(f"warning: {line}")
            yield db

    def _watch(self, db: sqlite3.Connection) -> None:
        db.set_progress_handler(self.stop.is_set, 1_000)


def _explain(question: Question, error: Exception) -> str:
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
        return f"A value is over {caps.VALUE_BYTES:,} bytes. Select less, or other rows."
    if "too many columns" in str(error):
        return f"A query may have {caps.COLUMNS} columns. Name those that you need."
    if "binding" in str(error):
        return "This tool takes no parameters but :as_of, with `as_of`. Write values in the query."
    return question.explain_error(error)
