"""From keys as someone typed them to the items that they name, or to the reason for none."""

import re
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.wording import close_matches
from gadak.model.issue_keys import is_issue_key, split_issue_key
from gadak.query.base_reader import BaseReader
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


def keys_in_cell(value: object) -> list[str]:
    """Return the keys in a cell that holds nothing else, between any commas or spaces."""
    if not isinstance(value, str) or "-" not in value:
        return []
    words = value.replace(",", " ").split()
    return words if all(map(is_issue_key, words)) else []


def issue_url(db: BaseReader, key: str) -> str | None:
    """Return the address of the issue with this key, unless attached mirrors have several."""
    urls: set[str | None] = set()
    for schema in ("main", *db.attached):
        query = f"""
            SELECT url FROM "{schema}".issue_keys k JOIN "{schema}".items i ON i.id = k.item_id
            WHERE k.key = ?
        """
        urls.update(url for (url,) in db.execute(query, [key]))
    return urls.pop() if len(urls) == 1 else None


def items_named(db: sqlite3.Connection, typed: str) -> list[FoundItem]:
    """Return the issue that has this key, or else the items of other kinds that have it."""
    if issue := find_issue(db, typed):
        return [issue]
    query = """SELECT id, kind, key FROM main.items
        WHERE key IN (:key, upper(:key), lower(:key)) OR id = :key ORDER BY id"""
    return [FoundItem(*row) for row in db.execute(query, {"key": read_key(typed)})]


def find_item(db: sqlite3.Connection, typed: str) -> FoundItem:
    """Find an item of any kind. Two that share a key can be told apart by their `items.id`."""
    key, found = read_key(typed), items_named(db, typed)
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
