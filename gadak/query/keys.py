"""From keys as someone typed them to the items that they name, or to the reason for none."""

import csv
import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.wording import close_matches
from gadak.model.issue_keys import is_issue_key, split_issue_key
from gadak.text.mentions import find_mentions

_WRAPPING = "\ufeff\"'`“”\u2018\u2019<>[]() \t\r\n"


class FoundItem(NamedTuple):
    id: str
    kind: str
    key: str  # today's


def read_key(typed: str) -> str:
    """Take a key out of its quotes or a pasted link. An issue's key is put in capitals."""
    # Bytes that the shell could not decode would stop SQLite.
    text = typed.encode(errors="replace").decode().strip(_WRAPPING)
    for (_, key), via in find_mentions(text).items():
        if via == "url":
            return key
    return text.upper() if is_issue_key(text.upper()) else text


def find_issue(db: sqlite3.Connection, typed: str) -> FoundItem | None:
    """Find an issue by any key that it has had."""
    query = """SELECT id, kind, i.key FROM main.issue_keys k JOIN main.items i ON id = item_id
        WHERE k.key = ?"""
    row = db.execute(query, [read_key(typed).upper()]).fetchone()
    return FoundItem(*row) if row else None


def find_item(db: sqlite3.Connection, typed: str) -> FoundItem:
    """Find an item of any kind. Two that share a key can be told apart by their `items.id`."""
    if issue := find_issue(db, typed):
        return issue
    key = read_key(typed)
    query = """SELECT id, kind, key FROM main.items
        WHERE key IN (:key, upper(:key), lower(:key)) OR id = :key ORDER BY id"""
    found = [FoundItem(*row) for row in db.execute(query, {"key": key})]
    if not found:
        raise GadakError(why_unknown(db, key))
    if len(found) > 1:
        choices = " or ".join(f"{item.id} ({item.kind})" for item in found)
        raise GadakError(f"Several items have the key {key}. Ask for {choices}.")
    return found[0]


def why_unknown(db: sqlite3.Connection, typed: str) -> str:
    """Say why a key names nothing, and what to do next."""
    key = read_key(typed)
    if cause := _removed(db, key) or _unread(db, key):
        return cause
    if is_issue_key(key):
        return f"The mirror has no issue {key!r}. {_advice(db, *split_issue_key(key))}"
    parts = re.fullmatch(r"(.+?)[\W_]*([0-9]+)", key)
    if parts and (close := find_issue(db, "-".join(parts.groups()))):
        return f"The mirror has nothing with the key {key!r}. Did you mean {close.key}?"
    return f"The mirror has nothing with the key {key!r}. `gadak search` finds items by their text."


def _removed(db: sqlite3.Connection, key: str) -> str | None:
    query = "SELECT deleted_at, reason FROM main.deleted_items WHERE key = ? ORDER BY 1 DESC"
    if not (row := db.execute(query, [key]).fetchone()):
        return None
    cause = "it was deleted, or hidden from the account"
    if row[1] == "out_of_scope":
        cause = "it left the scope that is mirrored"
    return f"{key} was removed from the mirror on {row[0][:10]}: {cause}. See `deleted_items`."


def _unread(db: sqlite3.Connection, key: str) -> str | None:
    query = "SELECT error FROM main.fetch_queue WHERE key = ?"
    if not (row := db.execute(query, [key]).fetchone()):
        return None
    cause = f"could not be read ({row[0]})" if row[0] else "has not been fetched yet"
    return f"{key} {cause}. Run `gadak sync`."


def _advice(db: sqlite3.Connection, project: str, number: str) -> str:
    if close := find_issue(db, f"{project}-{number.lstrip('0')}"):
        return f"Did you mean {close.key}?"
    # A project's keys are those between `NMB-` and `NMB.`, which the index can find.
    query = """SELECT key FROM main.issues WHERE key > :project || '-' AND key < :project || '.'
        ORDER BY length(key) DESC, key DESC LIMIT 1"""
    if last := db.execute(query, {"project": project}).fetchone():
        return f"The project's highest key here is {last[0]}. Check the key, or run `gadak sync`."
    listed = [key for (key,) in db.execute("SELECT key FROM projects WHERE key IS NOT NULL")]
    cause = f"Project {project} is not mirrored"
    if project not in listed:
        for other in close_matches(project, listed):
            if find_issue(db, f"{other}-{number}"):
                return f"{cause}. Did you mean {other}-{number}?"
    return f"{cause}; `gadak status` shows what is."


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
