"""The one connection through which commands, MCP and `gadak.connect()` read the mirror."""

from __future__ import annotations

import sqlite3

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.query.base_reader import BaseReader
from gadak.query.connection import authorize
from gadak.query.functions import add_functions
from gadak.query.lens import ALL, Lens, stored_name
from gadak.query.tokens import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from gadak.query.lens.views import LensViews

_ROWID_NAMES = ("rowid", "oid", "_rowid_")
_NO_ROWID = (
    "A view such as issues has no rowid, and nor has any table under --as-of or JQL. Use item_id,"
    " or order by a time."
)


class Reader(BaseReader):
    """A mirror in today's format, seen through a lens. `open_reader` makes one.

    A table's plain name gives it as the lens shows it. `all_TABLE` gives it rewound but not
    narrowed, and `main.TABLE` gives all of it as it is today.
    """

    def __init__(self, path: str, notify: Callable[[str], None]) -> None:
        super().__init__(path, notify)
        self.views: LensViews | None = None  # None without a lens
        self._all_views: set[str] = set()  # the names that begin with `all_` and were looked up
        self._is_sealed = False
        add_functions(self)

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        if ALL in sql.lower():
            self.create_all_views(token.value.lower() for token in tokenize(sql))
        return super().execute(sql, parameters)

    def create_all_views(self, names: Iterable[str]) -> None:
        """Create the view for each name that has the form `all_TABLE`, unless that has been done.

        A view is made only when a statement names it, so that other statements do not pay for it.
        """
        if not (new := {name for name in names if name.startswith(ALL)} - self._all_views):
            return
        self._all_views |= new
        stored = self.stored_names("table", "view")
        # A user's own table keeps its name, and the search index cannot stand behind a view.
        new = {name for name in new - stored if stored_name(name) in stored - {"items_fts"}}
        if not new:
            return
        from gadak.query.lens.tables import quoted

        self._unseal()
        for name in new:
            table = stored_name(name)
            source = self.views.source_of(table) if self.views else self.whole_table(table)
            self.execute(f"CREATE TEMP VIEW {quoted(name)} AS SELECT * FROM {source}")
        if self._is_sealed:
            self.seal()

    def put_table(self, name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Show rows as a temporary table, which a change of lens may drop."""
        from gadak.query.lens.tables import UNCHANGED, can_narrow, quoted

        if can_narrow(name.lower()) or name.lower() in UNCHANGED:
            raise GadakError(f"{name} is one of gadak's tables. Choose another name.")
        self._unseal()
        query = "SELECT type FROM temp.sqlite_master WHERE name = ? COLLATE NOCASE"
        for (kind,) in self.execute(query, [name]).fetchall():
            self.execute(f"DROP {kind} temp.{quoted(name)}")
        self.execute(f"CREATE TEMP TABLE {quoted(name)} ({', '.join(map(quoted, columns))})")
        marks = ", ".join("?" * len(columns))
        self.executemany(f"INSERT INTO temp.{quoted(name)} VALUES ({marks})", rows)
        if self._is_sealed:
            self.seal()

    def stored_names(self, *types: str) -> set[str]:
        """Return the names of the file's objects of these types, in lower case."""
        query = "SELECT type, lower(name) FROM main.sqlite_master"
        return {name for kind, name in self.execute(query) if kind in types}

    def attach(self, other: BaseReader, name: str) -> None:
        """Also read the mirror that `other` opened, in the same way, as `name.TABLE`."""
        self.execute("ATTACH ? AS ?", [other.uri, name])
        self.attached.append(name)
        self.unlocked_files += other.unlocked_files

    def look_through(self, lens: Lens, only_for: str | None = None) -> None:
        """Make the tables show what the lens shows. With `--every`, that is its first step.

        It replaces any lens before it. If `only_for` is the one query that will run, views are
        made only for the tables it names.
        """
        self.lens, self.instants, self.instant = lens, [], None
        if not (self.views or self._all_views or lens.rewinds or lens.narrows):
            return
        self._unseal()
        self._drop_views()
        if lens.rewinds or lens.narrows:
            self._create_views(only_for)
        if self._is_sealed:
            self.seal()

    def _drop_views(self) -> None:
        if self.views or self._all_views:
            query = "SELECT type, name FROM temp.sqlite_master WHERE type IN ('view', 'table')"
            kept = self.edited_sources.values()
            for kind, name in self.execute(query).fetchall():
                if name not in kept:
                    self.execute(f'DROP {kind} temp."{name.replace(chr(34), chr(34) * 2)}"')
            self.show_edited_tables()
        self.views = None
        self._all_views.clear()

    def show_edited_tables(self) -> None:
        """Hide each table that an edited setting changes behind what stands in for it."""
        for name, source in self.edited_sources.items():
            self.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {source}")

    def _create_views(self, only_for: str | None) -> None:
        lens = self.lens
        from gadak.query.lens.views import LensViews

        if lens.rewinds:
            from gadak.query.lens.instants import instants_of, reach_warning

            self.instants = instants_of(lens, self.zone())
            self.instant = self.instants[0]
            if line := reach_warning(self, self.instants[-1]):
                self.warn(line)
        self.views = LensViews(self, only_for)

    def move_to(self, instant: str) -> None:
        """Make the tables of a rewound mirror show another instant."""
        if instant == self.instant:
            return
        self.instant = instant
        if self.views and self.views.has_copies:
            self._unseal()
            self.views.refresh()
            if self._is_sealed:
                self.seal()

    def shows(self, table: str) -> bool:
        """Tell whether the lens shows this table or view. If not, reading it is an error."""
        return self.views is None or table not in self.views.refused

    def seal(self) -> None:
        """Refuse everything but reading. Call this before running a user's SQL."""
        self.set_authorizer(None)  # A reader that is sealed already would refuse the pragma.
        self.execute("PRAGMA query_only = ON")
        views = self.stored_names("view")

        def authorize_reads(
            action: int, name: str | None, column: str | None, schema: str | None, *_: str | None
        ) -> int:
            if action != sqlite3.SQLITE_READ:
                return authorize(action, name, column)
            # Some versions of SQLite would give NULL for the rowid of a view.
            is_view_rowid = column == "ROWID" and (schema == "temp" or name in views)
            return sqlite3.SQLITE_DENY if is_view_rowid else sqlite3.SQLITE_OK

        self.set_authorizer(authorize_reads)
        self._is_sealed = True

    def _unseal(self) -> None:
        """Allow temporary objects to be changed, until the next call of `seal`."""
        self.set_authorizer(None)
        self.execute("PRAGMA query_only = OFF")

    def cause_of(self, error: Exception) -> str | None:
        """Say why a statement failed, if the cause is a view or one of gadak's SQL functions."""
        cause, self.function_error = self.function_error, None
        message = str(error).lower()
        missing = message.removeprefix("no such column: ").rpartition(".")[2]
        if missing in _ROWID_NAMES or missing == "rowid is prohibited":
            return _NO_ROWID
        return cause or (self.views.cause_of(error) if self.views else None)

    def failure(self, error: sqlite3.Error) -> GadakError:
        """Put the failure of one of gadak's own statements into words."""
        unknown = f"Cannot read {self.path}: {error}. `gadak verify` checks the file."
        return mirror_file.explain(error, self.path) or GadakError(self.cause_of(error) or unknown)
