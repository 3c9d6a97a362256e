"""The mirror as it was at an instant. Temporary views shadow the tables that can be rewound."""

import re
import sqlite3
from datetime import timedelta

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.query import past_names
from gadak.query.connection import authorize, seal
from gadak.query.freshness import is_demo, synced_up_to
from gadak.query.past_views import PastViews

REWOUND = (
    *("issues", "issues_full", "comments", "changelog"),
    *("field_history", "derived_history", "status_spans", "issue_flow"),
)
_LOST = {
    "updated_at": "Jira keeps no history of it; take max(at) from changelog, or write"
    " comments.updated_at for a comment's",
    "description_text": "the mirror keeps only today's text; changelog has the edits",
    "custom": "the mirror keeps only today's values; changelog has the changes",
    "raw": "it is today's payload",
    "parent_type_id": "it is known only for today's parent",
    "epic_name": "the mirror keeps only today's value; changelog has the changes",
}
_INSTEAD = {
    "items": "issues_full has the summary",
    "links": "changelog has the links that were made, under field = 'issuelinks'",
    "sprint_issues": "issues has sprint_id, sprint_name and sprint_state",
    "statuses": "issues has status and status_category",
}
_INNER = "_as_of_"  # only views with this prefix may read today's tables
_CLOCK = (
    r"'now'|\bcurrent_(date|time|timestamp)\b"
    r"|\b(date|time|datetime|julianday|unixepoch)\s*\(\s*\)|\bstrftime\s*\(\s*''\s*\)"
)
_GRACE = timedelta(minutes=15)  # so that `--as-of now` after a sync draws no warning


class Past:
    """Rewinds and seals a connection. Whatever it cannot rewind, it refuses."""

    def __init__(self, db: sqlite3.Connection, time: str) -> None:
        self._db, self._refused = db, ""
        self._words: list[str] = []
        self.instant = times.stamp(times.read_instant(time, times.now()))
        self._stored = {name.lower() for (name,) in db.execute("SELECT name FROM sqlite_master")}
        for name, query in PastViews(db, f"'{self.instant}'").queries().items():
            db.execute(f"CREATE TEMP VIEW {_INNER}{name} AS {query}")
            db.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {_INNER}{name}")
        # The authorizer hears nothing of a table that is only joined by USING or NATURAL. It does
        # hear of the columns of a view in front of that table.
        others = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        for (name,) in db.execute(others).fetchall():
            if name not in REWOUND and not name.startswith("sqlite_"):
                quoted = '"' + name.replace('"', '""') + '"'
                db.execute(f"CREATE TEMP VIEW {quoted} AS SELECT * FROM main.{quoted}")
        self._synced = None if is_demo(db) else synced_up_to(db)
        seal(db).set_authorizer(self._authorize)

    def check(self, query: str) -> list[str]:
        """Warnings about the query. It is refused if it would be misread."""
        code = past_names.code(query)
        self._words = re.findall(r"\w+", code)
        if not _LOST.keys().isdisjoint(self._words):
            self._refuse_lost_columns(query)
        if re.search(r"\b(using|natural)\b", code):  # no view stands in front of main.TABLE
            for name in re.findall(r"\bmain\s*\.\s*(\w+)", code):
                if name in self._stored:
                    raise GadakError(_refusal(name))
        warnings = []
        if re.search(_CLOCK, code):
            warnings.append(f"'now' is still today. Write :as_of for {self.instant}.")
        if self.instant > times.stamp(times.now()):
            warnings.append(f"{self.instant} is in the future, so this is the latest state known.")
        elif self._synced and times.parse(self.instant) - times.parse(self._synced) > _GRACE:
            warnings.append(
                f"The mirror reaches only to {self._synced}, so changes from then to"
                f" {self.instant} are missing. Run `gadak sync`."
            )
        return warnings

    def _refuse_lost_columns(self, query: str) -> None:
        if column := past_names.issue_column_named(self._db, REWOUND, query, _LOST):
            raise GadakError(_lost(column))
        try:
            self._db.execute(f"EXPLAIN {past_names.strictly_quoted(query, _LOST)}").close()
        except sqlite3.Error as error:
            if cause := self.explain(error):
                raise GadakError(cause) from error

    def explain(self, error: Exception) -> str | None:
        """Why a query failed, if it is because of the rewinding."""
        refused, self._refused = self._refused, ""
        if refused:
            return _refusal(self._as_written(refused))
        if str(error) == "'items_fts' is not a function":  # said of the view in front of it
            return _refusal("items_fts")
        missing = re.fullmatch(r"no such column: (?:\w+\.)?(\w+)", str(error))
        return _lost(missing[1].lower()) if missing and missing[1].lower() in _LOST else None

    def _as_written(self, refused: str) -> str:
        """SQLite reports the innermost view, which the query may reach only through another."""
        if refused == "rowid" or refused in self._words:
            return refused
        return next((w for w in self._words if w in self._stored and w not in REWOUND), refused)

    def _authorize(
        self,
        action: int,
        name: str | None,
        column: str | None,
        schema: str | None,
        view: str | None,
    ) -> int:
        table = (name or "").lower()
        if action != sqlite3.SQLITE_READ or table not in self._stored:
            return authorize(action, name, column)
        if schema == "temp" and column == "ROWID":  # a view's is NULL
            self._refused = self._refused or "rowid"
            return sqlite3.SQLITE_DENY
        # With no column, as in count(*), the schema is reported only if the query names it.
        # Without one, the name is a temporary view's or the query's own.
        shadowed = schema == "temp" or (schema is None and not table.startswith("sqlite_"))
        if shadowed or (view or "").startswith(_INNER):
            return sqlite3.SQLITE_OK
        named = view.lower() if view and view.lower() in self._stored else table
        self._refused = self._refused or ("items_fts" if named.startswith("items_fts") else named)
        return sqlite3.SQLITE_DENY


def _refusal(name: str) -> str:
    if name == "rowid":
        return "Rewound tables have no rowid. Use item_id, or order by a time."
    if name in REWOUND:
        return f"main.{name} is today's. Under --as-of, write {name} alone."
    advice = f" ({_INSTEAD[name]})" if name in _INSTEAD else ""
    return (
        f"{name} cannot be rewound, as the mirror has only its present state{advice}."
        f" Under --as-of, use {', '.join(REWOUND)}."
    )


def _lost(column: str) -> str:
    return f"{column} cannot be rewound: {_LOST[column]}."
