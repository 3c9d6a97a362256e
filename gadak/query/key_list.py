"""The issues that a list of keys names."""

import re
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from gadak.query.keys import find_issue, read_key, why_unknown

# Finding a cause takes several queries, and a wrong column piped in would flood the screen.
MAX_EXPLAINED = 10


class ListedIssue(NamedTuple):
    """These are columns of `issues_full`."""

    key: str
    summary: str
    url: str | None
    issue_type: str | None
    status: str | None
    status_category: str | None
    priority: str | None
    assignee: str | None
    updated_at: str


class KeyList(NamedTuple):
    issues: list[ListedIssue]
    warnings: list[str]  # together they name every key that is not an issue's


def read_keys(text: str) -> list[str]:
    """Return each key once, in the order given. The header of a `key` column is skipped."""
    keys = (read_key(word).upper() for word in re.split(r"[\s,;]+", text))
    return [key for key in dict.fromkeys(keys) if key not in ("", "KEY")]


def list_issues(db: sqlite3.Connection, keys: Sequence[str]) -> KeyList:
    found = {key: find_issue(db, key) for key in keys}
    item_ids = dict.fromkeys(item.id for item in found.values() if item)
    query = f"SELECT {', '.join(ListedIssue._fields)} FROM issues_full WHERE item_id = ?"
    issues = [ListedIssue(*db.execute(query, [item_id]).fetchone()) for item_id in item_ids]
    unknown = [key for key, item in found.items() if not item]
    warnings = [_why_not_listed(db, key) for key in unknown[:MAX_EXPLAINED]]
    if unexplained := unknown[MAX_EXPLAINED:]:
        warnings.append(f"Also unknown: {', '.join(unexplained)}.")
    return KeyList(issues, warnings)


def _why_not_listed(db: sqlite3.Connection, key: str) -> str:
    if other := db.execute("SELECT kind FROM items WHERE key = ?", [key]).fetchone():
        return f"{key} is not an issue: its kind is {other[0]}. `gadak issue {key}` shows it."
    return why_unknown(db, key)
