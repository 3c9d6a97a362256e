"""The mirror as it was at an instant. Temporary views shadow the tables that can be rewound."""

import re
import sqlite3

from gadak import times
from gadak.errors import GadakError
from gadak.query.connection import authorize, seal
from gadak.query.past_views import PastViews

REWOUND = (
    *("issues", "issues_full", "comments", "changelog"),
    *("field_history", "derived_history", "status_spans", "issue_flow"),
)
_LOST = {
    "updated_at": "Jira keeps no history of it; take max(at) from changelog",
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
_CLOCK = r"(?i)'now'|\bcurrent_(date|time)|\b(date|datetime|julianday|unixepoch)\s*\(\s*\)"


class Past:
    """Rewinds and seals a connection. Whatever it cannot rewind, it refuses."""

    def __init__(self, db: sqlite3.Connection, time: str) -> None:
        self._refused = ""
        self.instant = times.stamp(times.read_instant(time, times.now()))
        self._stored = {name.lower() for (name,) in db.execute("SELECT name FROM sqlite_master")}
        for name, query in PastViews(db, f"'{self.instant}'").queries().items():
            db.execute(f"CREATE TEMP VIEW {_INNER}{name} AS {query}")
            db.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {_INNER}{name}")
        seal(db).set_authorizer(self._authorize)

    def check(self, query: str) -> list[str]:
        """Warnings about the query."""
        # SQLite takes an unknown name in double quotes for text, and would not complain.
        for alias, name in re.findall(r'(?i)(\bas\s*)?"(\w+)"', re.sub("'[^']*'", "", query)):
            if not alias and name.lower() in _LOST and not re.search("(?i)comments", query):
                raise GadakError(_lost(name.lower()))
        warnings = []
        if re.search(_CLOCK, query):
            warnings.append(f"'now' is still today. Write :as_of for {self.instant}.")
        if self.instant > times.stamp(times.now()):
            warnings.append(f"{self.instant} is in the future, so this is today's state.")
        return warnings

    def explain(self, error: Exception) -> str | None:
        """Why a query failed, if it is because of the rewinding."""
        refused, self._refused = self._refused, ""
        if refused in REWOUND:
            return f"main.{refused} is today's. Under --as-of, write {refused} alone."
        if refused:
            advice = f" ({_INSTEAD[refused]})" if refused in _INSTEAD else ""
            return (
                f"{refused} cannot be rewound, as the mirror has only its present state{advice}."
                f" Under --as-of, use {', '.join(REWOUND)}."
            )
        missing = re.fullmatch(r"no such column: (?:\w+\.)?(\w+)", str(error))
        return _lost(missing[1].lower()) if missing and missing[1].lower() in _LOST else None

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
        # With no column, as in count(*), the schema is reported only if the query names it.
        shadowed = schema == "temp" or (schema is None and table in REWOUND)
        if shadowed or (view or "").startswith(_INNER):
            return sqlite3.SQLITE_OK
        named = view.lower() if view and view.lower() in self._stored else table
        self._refused = self._refused or ("items_fts" if named.startswith("items_fts") else named)
        return sqlite3.SQLITE_DENY


def _lost(column: str) -> str:
    return f"{column} cannot be rewound: {_LOST[column]}."
