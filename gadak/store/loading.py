"""Reading issues back from the mirror, for work that needs no site."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from gadak.base.errors import GadakError
from gadak.model.catalog import ROW_TYPES, Catalog
from gadak.model.records import (
    LIST_CAVEAT_CODES,
    Attachment,
    Change,
    Comment,
    IssueCaveat,
    Item,
    Link,
    Lists,
    StoredIssue,
    Worklog,
    change_order,
    comment_order,
)
from gadak.store.database import MEMBERS, array

_Row = TypeVar("_Row", Attachment, Change, Comment, IssueCaveat, Link, Worklog)
_ROW_TYPES: dict[str, Any] = {
    "changelog": Change,
    "comments": Comment,
    "links": Link,
    "worklogs": Worklog,
    "attachments": Attachment,
    "issue_caveats": IssueCaveat,
}
IssueTables = dict[str, list[Any]]  # plain rows by table, which are quick to send to a process


def load_catalog(db: sqlite3.Connection) -> Catalog:
    catalog = Catalog()
    for table, row_type in ROW_TYPES.items():
        rows = db.execute(f"SELECT {', '.join(row_type._fields)} FROM {table}")
        catalog.table(table).update({row[0]: row_type._make(row) for row in rows})
    return catalog


def load_issue_tables(db: sqlite3.Connection, item_ids: Sequence[str]) -> IssueTables:
    """Load these issues, less any whose payload was lost to damage, for `stored_issues`."""
    ids = array(item_ids)
    query = f"""
        SELECT raw, parent_type_id, {", ".join(f"items.{name}" for name in Item._fields)}
        FROM items JOIN issue_payloads p ON p.item_id = items.id
        LEFT JOIN issue_rows i ON i.item_id = items.id WHERE items.id IN {MEMBERS}
        ORDER BY items.id
    """
    tables = {table: _select(db, table, ids) for table in _ROW_TYPES}
    return tables | {"items": db.execute(query, [ids]).fetchall()}


def stored_issues(tables: IssueTables) -> list[StoredIssue]:
    """Make records of the loaded rows. This needs no mirror."""
    changes, comments = _by_item(tables["changelog"], Change), _by_item(tables["comments"], Comment)
    links, worklogs = _by_item(tables["links"], Link), _by_item(tables["worklogs"], Worklog)
    attachments = _by_item(tables["attachments"], Attachment)
    caveats = _by_item(tables["issue_caveats"], IssueCaveat)
    issues = []
    for raw, parent_type_id, *columns in tables["items"]:
        item = Item._make(columns)
        lists = Lists(
            sorted(changes[item.id], key=change_order),
            sorted(comments[item.id], key=comment_order),
            [_as_fetched(link) for link in links[item.id]],
            worklogs[item.id],
            attachments[item.id],
            [caveat for caveat in caveats[item.id] if caveat.code in LIST_CAVEAT_CODES],
        )
        issues.append(StoredIssue(item, raw, parent_type_id, lists))
    return issues


def load_for_replay(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[StoredIssue]:
    """Load just enough of these issues to tell who did what and when, which is much quicker.

    Descriptions and comments come without their text, and worklogs and attachments not at all.
    """
    ids = array(item_ids)
    changes = _by_item(_select(db, "changelog", ids), Change)
    links = _by_item(_select(db, "links", ids), Link)
    comments = defaultdict(list)
    query = f"""
        SELECT item_id, id, author, author_id, created_at, updated_at, ''
        FROM comments WHERE item_id IN {MEMBERS}
    """
    for item_id, *columns in db.execute(query, [ids]):
        comments[item_id].append(Comment(*columns))
    names = ["''" if name == "body_text" else f"items.{name}" for name in Item._fields]
    query = f"""
        SELECT raw, {", ".join(names)}
        FROM items JOIN issues ON item_id = items.id WHERE items.id IN {MEMBERS}
        ORDER BY items.id
    """
    issues = []
    for raw, *columns in db.execute(query, [ids]):
        item = Item._make(columns)
        if raw is None:
            raise GadakError(
                f"{item.key} lost its payload when the file was damaged. Run `gadak sync`, or"
                " import its file again."
            )
        lists = Lists(
            changes=sorted(changes[item.id], key=change_order),
            comments=sorted(comments[item.id], key=comment_order),
            links=links[item.id],
        )
        issues.append(StoredIssue(item, raw, None, lists))
    return issues


def _as_fetched(link: Link) -> Link:
    if link.fetched_key is None:
        return link
    return link._replace(target_key=link.fetched_key, fetched_key=None)


def _select(db: sqlite3.Connection, table: str, ids: str) -> list[Any]:
    """Return a table's rows for the issues in the JSON array `ids`."""
    columns = ", ".join(_ROW_TYPES[table]._fields)
    query = f"SELECT item_id, {columns} FROM {table} WHERE item_id IN {MEMBERS}"
    return db.execute(query, [ids]).fetchall()


def _by_item(rows: Iterable[Any], row_type: type[_Row]) -> dict[str, list[_Row]]:
    by_item = defaultdict(list)
    for row in rows:
        by_item[row[0]].append(row_type._make(row[1:]))
    return by_item
