"""The temporary views through which a lens shows the mirror.

SQLite looks for a name among temporary views first, so such a view hides the stored table of the
same name. A table that the lens cannot show is hidden behind a view that fails when it is read.
"""

from __future__ import annotations

import sqlite3

from gadak.query.connection import authorize
from gadak.query.tokens import Token, tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.query.reader import Reader


class Access:
    """How a query reads `issues` and `issues_full`."""

    def __init__(self, *, by_key: bool, rescanned_words: frozenset[str] = frozenset()) -> None:
        self.by_key = by_key  # it may look an issue up by its key
        # If it scans all issues at each step of `--every`, its words, among which are its columns.
        self.rescanned_words = rescanned_words


def access_of(tokens: list[Token], tables: set[str], *, is_repeated: bool) -> Access:
    """Return the access of a query that reads these tables, apart from any catalogs."""
    if _may_look_up_keys(tokens):
        return Access(by_key=True)
    words = frozenset(token.value.lower() for token in tokens)
    if "standard_issues" in tables:
        words |= {"hierarchy_level"}
    # In the past, `item_id` is the only other column that has an index.
    only_scans = tables <= {"issues", "issues_full", "standard_issues"} and "item_id" not in words
    return Access(
        by_key=False, rescanned_words=words if is_repeated and only_scans else frozenset()
    )


def _may_look_up_keys(tokens: list[Token]) -> bool:
    """Tell whether a query might do more with the column `key` than show it or sort by it."""
    # The table's name and its dot are dropped from `i.key`.
    words = [
        token.name or token.code
        for token, following in zip(tokens, [*tokens[1:], None], strict=False)
        if token.code != "." and not (following and following.code == ".")
    ]
    if "natural" in words or ("key" in words and "with" in words):  # WITH can rename a column
        return True
    return any(
        word == "key"
        and not (before in ("select", "by", ",") and after in (",", "from", "desc", "limit", ";"))
        for before, word, after in zip(words, words[1:], [*words[2:], ";"], strict=False)
    )


# Catalogs, and what the mirror knows about itself. Every lens shows these as they are today.
UNCHANGED = (
    *("statuses", "priorities", "issue_types", "resolutions", "link_types", "fields", "projects"),
    *("users", "components", "versions", "filters", "boards", "board_columns", "history_fields"),
    *("caveats", "caveat_summary", "settings", "sync_state", "sync_runs", "deleted_items"),
    *("outdated_issues", "discarded_resolutions", "calendar_holidays", "zone_offsets"),
    *("discarded_statuses", "bot_users", "sprint_units"),
)
# Views that add up issues, and so have to be computed again from the matching ones.
_TOTALS = ("sprint_days",)
# How the names of the other sources' tables begin. They have an `item_id` too, but no issue's.
_OTHER_SOURCES = ("page", "dashboard", "aggregate", "artifact", "event")
_REFUSED = " is refused by the lens"
_NO_ROWID = "Under --as-of or JQL, tables have no rowid. Use item_id, or order by a time."


class LensViews:
    """Creates the views for a reader's lens, and explains the errors that they cause."""

    def __init__(self, db: Reader, only_for: str | None) -> None:
        self._db = db
        query = """SELECT name FROM main.sqlite_master
            WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"""
        self.stored = [name for (name,) in db.execute(query)]
        access = Access(by_key=True)
        # Making every view takes longer than most queries. But JQL can read any table.
        if only_for is not None and not db.lens.narrows:
            tokens = tokenize(only_for)
            words = {token.value.lower() for token in tokens}
            self.stored = [name for name in self.stored if name.lower() in words]
            tables = set(self.stored).difference(UNCHANGED)
            access = access_of(tokens, tables, is_repeated=len(db.instants) > 1)
        # For each table that the lens shows, where its rows come from before JQL narrows them.
        self._sources = {name: f"main.{quoted(name)}" for name in self.stored}
        self.rewound: list[str] = []
        if db.lens.rewinds:
            from gadak.query.lens.past import REWOUND, create_past_views

            self.rewound = [name for name in self.stored if name in REWOUND]
            create_past_views(db, self.rewound, access)
            self._sources = {name: f"main.{name}" for name in UNCHANGED}
            self._sources |= {name: f"_past_{name}" for name in self.rewound}
        self._narrowed = self._narrowed_queries() if db.lens.narrows else {}
        self.refused = {name for name in self.stored if not self._can_show(name)}
        for name in self.stored:
            if name in self.rewound:
                self._show(name, f"SELECT * FROM {self._sources[name]}")
            elif name not in self._sources:
                self._refuse(name)
        if db.lens.narrows:
            db.execute("CREATE TEMP TABLE _matches (item_id TEXT PRIMARY KEY) WITHOUT ROWID")
            self.narrow()
            for name in self.refused:
                self._refuse(name)

    def narrow(self) -> None:
        """Find the issues that match at the reader's instant, and show only those."""
        from gadak.query.matches import store_matches

        # JQL can ask about other issues than its matches, such as their parents.
        for name in self._narrowed:
            self._show(name, f"SELECT * FROM {self._sources[name]}")
        store_matches(self._db, "_matches")
        for name, query in self._narrowed.items():
            self._show(name, query)

    def _narrowed_queries(self) -> dict[str, str]:
        queries = {}
        for name, source in self._sources.items():
            if name in UNCHANGED or name.startswith(_OTHER_SOURCES) or name not in self.stored:
                continue
            columns = column_types(self._db, name)
            if name == "items":
                queries[name] = f"SELECT * FROM {source} WHERE id IN _matches"
            elif name == "sprint_history":
                # It is read by sprint. The + keeps SQLite from looking up each match in turn.
                queries[name] = f"SELECT * FROM {source} WHERE +item_id IN _matches"
            elif "item_id" in columns:
                queries[name] = f"SELECT * FROM {source} WHERE item_id IN _matches"
            elif "issue_key" in columns:
                queries[name] = f"SELECT * FROM {source} WHERE issue_key IN (SELECT key FROM items)"
            elif name in _TOTALS:
                queries[name] = view_query(self._db, name)
        return queries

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

    def authorize(
        self, action: int, name: str | None, column: str | None, schema: str | None, *_: str | None
    ) -> int:
        """Deny a view's rowid too, which some versions of SQLite would give as NULL."""
        if action == sqlite3.SQLITE_READ:
            is_view_rowid = schema == "temp" and column == "ROWID"
            return sqlite3.SQLITE_DENY if is_view_rowid else sqlite3.SQLITE_OK
        return authorize(action, name, column)

    def cause_of(self, error: Exception) -> str | None:
        """Say why a statement failed, if the lens is the cause."""
        message = str(error)
        if message.endswith(_REFUSED):
            table = message.removeprefix("no such table: ").removeprefix("main.")
            return self.refusal(table.removesuffix(_REFUSED))
        if message == "'items_fts' is not a function":  # said of the view that hides it
            return self.refusal("items_fts")
        if message.endswith("ROWID is prohibited"):
            return _NO_ROWID
        if not message.startswith("no such column: "):
            return None
        column = message.removeprefix("no such column: ").rpartition(".")[2].lower()
        if column in ("rowid", "oid", "_rowid_"):
            return _NO_ROWID
        if self.rewound:
            from gadak.query.lens.checks import why_lost

            return why_lost(self._db, self, column)
        return None

    def refusal(self, table: str) -> str:
        """Say why the lens does not show a table, and what to use in its place."""
        if table in self._sources:
            return (
                f"{table} is not about single issues, so JQL cannot narrow it."
                f" Write main.{table} for all of it."
            )
        return (
            f"{table} cannot be rewound, as the mirror has only its present state. Under --as-of,"
            " use the issues with their history, comments, links and sprints, and the catalogs."
        )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def column_types(db: sqlite3.Connection, table: str) -> dict[str, str]:
    """Return the declared type of each column of a stored table or view, in their order."""
    return {row[1]: row[2] for row in db.execute(f"PRAGMA main.table_info({quoted(table)})")}


def view_query(db: Reader, view: str) -> str:
    """Return a stored view's query. In the past, its clock stands at the reader's instant."""
    [(sql,)] = db.execute("SELECT sql FROM main.sqlite_master WHERE name = ?", [view])
    query = str(sql).split(" AS", 1)[1]
    return query.replace("'now'", "_instant()") if db.lens.rewinds else query
