"""What is mirrored, and the JQL that says so."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from gadak.base.errors import UsageError
from gadak.base.wording import jql_string

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()"']|\border\s+by\b""", re.I | re.S)


@dataclass(frozen=True)
class Scope:
    projects: tuple[str, ...] = ()
    exclude_projects: tuple[str, ...] = ()
    jql: str | None = None
    # A filter and a board as the user named them. `resolve_saved` adds them to `jql`,
    filter: str | None = None
    board: str | None = None
    # and notes here which they were.
    filter_id: str | None = None
    board_id: str | None = None
    saved: tuple[str, ...] = ()  # in words, such as `board 4 "Payments"`

    @classmethod
    def from_json(cls, text: str) -> "Scope":
        stored = json.loads(text)
        return cls(
            tuple(stored["projects"]),
            tuple(stored["exclude_projects"]),
            stored["jql"],
            filter_id=stored.get("filter"),
            board_id=stored.get("board"),
            saved=tuple(stored.get("saved", ())),
        )

    def to_json(self) -> str:
        stored = {
            "projects": self.projects,
            "exclude_projects": self.exclude_projects,
            "jql": self.jql,
        }
        if self.saved:
            more = {"filter": self.filter_id, "board": self.board_id, "saved": self.saved}
            return json.dumps(stored | more, ensure_ascii=False)
        return json.dumps(stored, ensure_ascii=False)

    def has_project(self, key: str) -> bool:
        return key not in self.exclude_projects and (not self.projects or key in self.projects)

    def query(self, since: datetime | None = None) -> str:
        """Return the JQL for the whole scope, or for what was updated `since`."""
        clauses = []
        if self.projects:
            clauses.append(f"project IN {quoted_list(self.projects)}")
        if self.exclude_projects:
            clauses.append(f"project NOT IN {quoted_list(self.exclude_projects)}")
        if self.jql and (condition := _condition(self.jql)):
            clauses.append(f"({condition})")
        # Cloud refuses a query with no restriction.
        clauses = clauses or ["project IS NOT EMPTY"]
        if since:
            clauses.append(f"updated >= {minute_of(since)}")
        return " AND ".join(clauses)


def all_of(queries: Iterable[str | None]) -> str | None:
    """Join queries with AND, without their ORDER BY. Return None if none has a condition."""
    conditions = [condition for query in queries if query and (condition := _condition(query))]
    if len(conditions) == 1:
        return conditions[0]
    return " AND ".join(f"({condition})" for condition in conditions) or None


def minute_of(moment: datetime) -> int:
    """Return the minute in epoch milliseconds, which JQL reads alike in every time zone."""
    return int(moment.timestamp()) // 60 * 60_000


def quoted_list(texts: Iterable[str]) -> str:
    return f"({', '.join(map(jql_string, texts))})"


def _condition(jql: str) -> str:
    """Return the query without its ORDER BY. Refuse one that would break out of brackets."""
    depth, end = 0, len(jql)
    for token in _TOKEN.finditer(jql):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] in ("'", '"'):
            raise UsageError(f"The JQL has a quote that is never closed: {jql}")
        if token[0][0] in "oO":
            end = token.start()
        if depth < 0 or end < len(jql):
            break
    if depth:
        raise UsageError(f"The JQL has unbalanced brackets: {jql}")
    return jql[:end].strip()
