"""The issues that a list of keys names."""

import csv
import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.model.issue_keys import is_issue_key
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
    """Read keys from a plain list, or from rows as gadak prints them: TSV, CSV or JSON lines."""
    text = text.lstrip("\ufeff").strip()
    try:
        cells = _json_keys(text) or _key_column(text) or _listed_keys(text)
    except csv.Error as error:
        raise GadakError(f"Cannot read the keys as a table: {error}.") from error
    keys = (read_key(word).upper() for cell in cells for word in _words(cell))
    return [key for key in keys if key not in ("", "KEY", "KEYS")]  # a lone column has a header


def _key_name(names: Iterable[str]) -> str | None:
    """Choose the column of keys: `key`, or else the first like `Issue key` or `keys`."""
    found = [
        name for name in names if re.fullmatch(r"(\w+[ _])?keys?", name.strip(), re.IGNORECASE)
    ]
    return next((name for name in found if name.strip().lower() == "key"), next(iter(found), None))


def _json_keys(text: str) -> list[str]:
    if not text.startswith("{"):
        return []
    try:
        rows = [json.loads(line) for line in text.split("\n") if line.strip()]
        return [str(row[_key_name(row)] or "") for row in rows]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise GadakError(
            "Cannot read keys from this JSON. Each line must be one object with a `key`."
        ) from error


def _key_column(text: str) -> list[str]:
    """Read the keys of a table that has a header and several columns."""
    header = text.partition("\n")[0]
    separator = next((mark for mark in "\t,;" if mark in header), None)
    if not separator or any(map(_is_key, _words(header))):
        return []
    if separator == "\t":  # gadak's TSV has no quoting, so a cell may begin with a quote.
        names, *rows = [line.split("\t") for line in text.split("\n")]
    else:
        names, *rows = csv.reader(StringIO(text, newline=""), delimiter=separator)
    if not (name := _key_name(names)):
        return []
    column = names.index(name)
    return [row[column] for row in rows if column < len(row)] or [""]


def _listed_keys(text: str) -> list[str]:
    """Read keys between any separators. In a row without a header, other cells are left out."""
    keys = []
    for line in text.split("\n"):
        cells = line.split("\t") if "\t" in line else next(csv.reader([line.strip()]))
        is_row = any(map(_is_key, cells))
        for words in map(_words, cells):
            # A lone word between commas is more likely a mistyped key than a summary.
            may_be_mistyped = len(words) == 1 and "\t" not in line
            if not is_row or may_be_mistyped or all(map(_is_key, words)):
                keys += words
    return keys


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def _is_key(word: str) -> bool:
    return is_issue_key(read_key(word))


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
