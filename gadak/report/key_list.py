"""The issues that a list of keys names."""

import re
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from gadak.query.keys import find_issue, read_key, why_unknown
from gadak.query.rows import records

# Finding a cause takes several queries, and a wrong column piped in would flood the screen.
EXPLAINED = 10

_COLUMNS = (
    *("key", "summary", "url", "issue_type", "status", "status_category"),
    *("priority", "assignee", "updated_at"),
)


class Listing(NamedTuple):
    issues: list[dict[str, Any]]
    complaints: list[str]  # between them they name every unknown key


def split(text: str) -> list[str]:
    """Each key once, as first seen. The header of a `key` column is no key."""
    keys = (read_key(word).upper() for word in re.split(r"[\s,;]+", text))
    return [key for key in dict.fromkeys(keys) if key not in ("", "KEY")]


def list_issues(db: sqlite3.Connection, keys: Sequence[str]) -> Listing:
    found = {key: find_issue(db, key) for key in keys}
    query = f"SELECT {', '.join(_COLUMNS)} FROM issues_full WHERE item_id = ?"
    items = dict.fromkeys(filter(None, found.values()))
    issues = [records(db, query, [item.id])[0] for item in items]
    unknown = [key for key, item in found.items() if not item]
    complaints = [_complaint(db, key) for key in unknown[:EXPLAINED]]
    if rest := unknown[EXPLAINED:]:
        complaints.append(f"Also unknown: {', '.join(rest)}.")
    return Listing(issues, complaints)


def _complaint(db: sqlite3.Connection, key: str) -> str:
    if other := db.execute("SELECT kind FROM items WHERE key = ?", [key]).fetchone():
        return f"{key} is no issue: its kind is {other[0]}. `gadak issue {key}` shows it."
    return why_unknown(db, key)
