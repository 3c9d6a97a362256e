"""The temporary views through which a lens shows the mirror.

SQLite looks for a name among temporary views first, so such a view hides the stored table of the
same name. A table that the lens cannot show is hidden behind a view that fails when it is read.
"""

from __future__ import annotations

from gadak.query.base_reader import BaseReader
from gadak.query.lens import ALL, stored_name
from gadak.query.lens.tables import UNCHANGED, can_narrow, narrowed_query, quoted
from gadak.query.tokens import tokenize

_REFUSED = " is refused by the lens"


class LensViews:
    """Creates the views for a reader's lens, and explains the errors that they cause."""

    def __init__(self, db: BaseReader, only_for: str | None) -> None:
        self._db = db
        query = """SELECT name FROM main.sqlite_master
            WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"""
        self.stored = [name for (name,) in db.execute(query)]
        tokens = None if only_for is None else tokenize(only_for)
        # Making every view takes longer than most queries. But JQL can read any table.
        if tokens is not None and not db.lens.narrows:
            words = {token.value.lower() for token in tokens}
            words |= set(map(stored_name, words))
            self.stored = [name for name in self.stored if name.lower() in words]
        # For each table that the lens shows, where its rows come from before JQL narrows them.
        self._sources = {name: db.whole_table(name) for name in self.stored}
        self.rewound: list[str] = []
        self._copies_relatives = False
        if db.lens.rewinds:
            from gadak.query.lens.past import REWOUND, access_of, create_past_views

            access = access_of(db, tokens, set(self.stored).difference(UNCHANGED))
            self._copies_relatives = access.by_relative
            self.rewound = [name for name in self.stored if name in REWOUND]
            create_past_views(db, self.rewound, access)
            self._sources = {name: db.whole_table(name) for name in UNCHANGED}
            self._sources |= {name: f"_past_{name}" for name in self.rewound}
        self._narrowed = [name for name in self._sources if db.lens.narrows and can_narrow(name)]
        self.refused = {name for name in self.stored if not self._can_show(name)}
        for name in self.stored:
            if name in self.rewound:
                self._show(name, f"SELECT * FROM {self._sources[name]}")
            elif name not in self._sources:
                self._refuse(name)
        if db.lens.narrows:
            db.execute("CREATE TEMP TABLE _matches (item_id TEXT PRIMARY KEY) WITHOUT ROWID")
        self.refresh()
        if db.lens.narrows:
            for name in self.refused:
                self._refuse(name)

    @property
    def has_copies(self) -> bool:
        """Whether the views read temporary tables, which `refresh` must fill for each instant."""
        return self._db.lens.narrows or self._copies_relatives

    def refresh(self) -> None:
        """Fill the temporary tables for the reader's instant."""
        if self._copies_relatives:
            from gadak.query.lens.past import copy_relatives

            copy_relatives(self._db)
        if self._db.lens.narrows:
            self._narrow()

    def _narrow(self) -> None:
        """Find the issues that match at the reader's instant, and show only those."""
        from gadak.query.matches import store_matches

        # JQL can ask about other issues than its matches, such as their parents.
        for name in self._narrowed:
            self._show(name, f"SELECT * FROM {self._sources[name]}")
        count = store_matches(self._db, "_matches")
        for name in self._narrowed:
            self._show(name, narrowed_query(self._db, name, self._sources[name], count))

    def source_of(self, table: str) -> str:
        """Return what to read for a table that is rewound, if the lens rewinds, but is whole."""
        if self._db.lens.rewinds:
            return self._sources.get(table, quoted(table + _REFUSED))
        return self._db.whole_table(table)

    def _can_show(self, name: str) -> bool:
        if name not in self._sources:
            return False
        if not self._db.lens.narrows or name in self._narrowed:
            return True
        # The search index cannot stand behind a view. `checks` asks for a join to `items`.
        return name in UNCHANGED or name in ("sprints", "items_fts")

    def _show(self, name: str, query: str) -> None:
        self._db.execute(f"DROP VIEW IF EXISTS temp.{quoted(name)}")
        self._db.execute(f"CREATE TEMP VIEW {quoted(name)} AS {query}")

    def _refuse(self, name: str) -> None:
        self._show(name, f"SELECT * FROM {quoted(name + _REFUSED)}")

    def cause_of(self, error: Exception) -> str | None:
        """Say why a statement failed, if the lens is the cause."""
        message = str(error)
        if message.endswith(_REFUSED):
            table = message.removeprefix("no such table: ").removeprefix("main.")
            return self.refusal(table.removesuffix(_REFUSED))
        if message == "'items_fts' is not a function":  # said of the view that hides it
            return self.refusal("items_fts")
        if self.rewound and message.startswith("no such column: "):
            from gadak.query.lens.past import why_lost

            column = message.removeprefix("no such column: ").rpartition(".")[2].lower()
            return why_lost(self._db, self.rewound, column)
        return None

    def refusal(self, table: str) -> str:
        """Say why the lens does not show a table, and what to use in its place."""
        if table in self._sources:
            return (
                f"{table} is not one of gadak's tables about single issues, so JQL cannot narrow"
                f" it. Write {ALL}{table} for all of it."
            )
        return (
            f"{table} cannot be rewound, as the mirror has only its present state. Under --as-of,"
            " use the issues with their history, comments, links and sprints, and the catalogs."
        )
