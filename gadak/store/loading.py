"""Reading issues back from the mirror, for work that needs no site."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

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


def load_catalog(db: sqlite3.Connection) -> Catalog:
    catalog = Catalog()
    for table, row_type in ROW_TYPES.items():
        rows = db.execute(f"SELECT {', '.join(row_type._fields)} FROM {table}")
        catalog.table(table).update({row[0]: row_type._make(row) for row in rows})
    return catalog


def load_issues(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[StoredIssue]:
    """Load these issues, less any whose payload was lost to damage."""
    ids = array(item_ids)
    changes, comments = _rows(db, "changelog", Change, ids), _rows(db, "comments", Comment, ids)
    links, worklogs = _rows(db, "links", Link, ids), _rows(db, "worklogs", Worklog, ids)
    attachments = _rows(db, "attachments", Attachment, ids)
    caveats = _rows(db, "issue_caveats", IssueCaveat, ids)
    query = f"""
        SELECT raw, parent_type_id, {", ".join(f"items.{name}" for name in Item._fields)}
        FROM items JOIN issue_payloads p ON p.item_id = items.id
        LEFT JOIN issue_rows i ON i.item_id = items.id WHERE items.id IN {MEMBERS}
        ORDER BY items.id
    """
    issues = []
    for raw, parent_type_id, *columns in db.execute(query, [ids]):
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
    changes, links = _rows(db, "changelog", Change, ids), _rows(db, "links", Link, ids)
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


def _rows(
    db: sqlite3.Connection, table: str, row_type: type[_Row], ids: str
) -> dict[str, list[_Row]]:
    """Return a table's rows for the issues in the JSON array `ids`, by issue."""
    query = f"SELECT item_id, {', '.join(row_type._fields)} FROM {table} WHERE item_id IN {MEMBERS}"
    rows = defaultdict(list)
    for row in db.execute(query, [ids]):
        rows[row[0]].append(row_type._make(row[1:]))
    return rows
