"""What is mirrored, and the JQL that says so."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime

from gadak.base.errors import UsageError

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()"']|\border\s+by\b""", re.I | re.S)


@dataclass(frozen=True)
class Scope:
    projects: tuple[str, ...] = ()
    exclude_projects: tuple[str, ...] = ()
    jql: str | None = None

    @classmethod
    def from_json(cls, text: str) -> "Scope":
        saved = json.loads(text)
        return cls(tuple(saved["projects"]), tuple(saved["exclude_projects"]), saved["jql"])

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    def has_project(self, key: str) -> bool:
        return key not in self.exclude_projects and (not self.projects or key in self.projects)

    def query(self, since: datetime | None = None) -> str:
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


def minute_of(moment: datetime) -> int:
    """As epoch milliseconds, the only JQL time that no account's time zone bends."""
    return int(moment.timestamp()) // 60 * 60_000


def quoted(text: str) -> str:
    # Always, since keys such as DO and IN are reserved words.
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def quoted_list(texts: Iterable[str]) -> str:
    return f"({', '.join(map(quoted, texts))})"


def _condition(jql: str) -> str:
    """The query without its ORDER BY, and sure not to reach out of its brackets."""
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
