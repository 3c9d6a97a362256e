"""Wiki pages: their rows in `items`, their place in the wiki, and their names in links."""

import sqlite3
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from gadak.model.records import Comment, Item, Page
from gadak.store.database import MEMBERS, array, column, delete_rows, insert
from gadak.store.items import refresh_refs_to, remove_items, write_items
from gadak.store.scrubbing import noting_removals
from gadak.text.mentions import page_names

Written = TypeVar("Written", Item, Comment)

_COLUMNS = ("item_id", "space_key", "parent_id", "version", "status")


def write_pages(db: sqlite3.Connection, pages: Sequence[Page], synced_at: str) -> None:
    former_names = _clear(db, [page.item.id for page in pages])
    rows = [(p.item.id, p.space_key, p.parent_id, p.version, p.status) for p in pages]
    insert(db, "pages", _COLUMNS, rows)
    names = [
        (name, page.item.id)
        for page in pages
        for name in page_names(page.item.key, page.space_key, page.item.title)
    ]
    insert(db, "page_names", ("name", "item_id"), names)
    items = [(_with_author(db, p.item), [_with_author(db, c) for c in p.comments]) for p in pages]
    with noting_removals(db, ["comments"], [page.item.id for page in pages]):
        write_items(db, items, synced_at)
    refresh_refs_to(db, former_names + [name for name, _ in names], ())


def remove_pages(db: sqlite3.Connection, reasons: Mapping[str, str], deleted_at: str) -> None:
    former_names = _clear(db, list(reasons))
    remove_items(db, reasons, deleted_at)
    refresh_refs_to(db, former_names, ())


def stored_comments(db: sqlite3.Connection, item_id: str) -> list[Comment]:
    query = f"SELECT {', '.join(Comment._fields)} FROM comments WHERE item_id = ? ORDER BY rowid"
    return [Comment(*row) for row in db.execute(query, [item_id])]


class MirroredPages:
    """Tells a sync of recent edits which pages and comments the mirror already has."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def page_version(self, page_id: str) -> int | None:
        query = "SELECT version FROM pages WHERE item_id = 'confluence:' || ?"
        return next(iter(column(self._db, query, page_id)), None)

    def has_comment(self, page_id: str, comment_id: str, updated_at: str | None) -> bool:
        query = """
            SELECT 1 FROM comments WHERE item_id = 'confluence:' || ? AND id = ? AND updated_at = ?
        """
        return bool(column(self._db, query, page_id, comment_id, updated_at))

    def page_of_comment(self, comment_id: str) -> str | None:
        return self._pages_by_comment.get(comment_id)

    @cached_property
    def _pages_by_comment(self) -> dict[str, str]:
        query = """
            SELECT comments.id, key FROM items JOIN comments ON item_id = items.id
            WHERE source_id = 'confluence'
        """
        return dict(self._db.execute(query))


def _clear(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[str]:
    """Delete the pages' own rows, and return the names that they had."""
    names = column(db, f"SELECT name FROM page_names WHERE item_id IN {MEMBERS}", array(item_ids))
    delete_rows(db, ["pages", "page_names"], item_ids)
    return names


def _with_author(db: sqlite3.Connection, text: Written) -> Written:
    """Fill in the author's name. Cloud gives only an account id, which is the same in Jira."""
    if text.author or not text.author_id:
        return text
    names = column(db, "SELECT name FROM users WHERE id = ?", text.author_id)
    return text._replace(author=names[0]) if names else text
