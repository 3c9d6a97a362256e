"""Wiki pages: their rows on the spine, their place in the wiki, and their names in links."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import TypeVar

from gadak.model.records import Comment, Item, Page
from gadak.store.database import MEMBERS, array, column, delete_rows, insert
from gadak.store.items import remove_items, write_items
from gadak.store.refs import refresh_refs_to
from gadak.text.mentions import page_names

Written = TypeVar("Written", Item, Comment)

_COLUMNS = ("item_id", "space_key", "parent_id", "version", "status")


def write_pages(db: sqlite3.Connection, pages: Sequence[Page], synced_at: str) -> None:
    former = _clear(db, [page.item.id for page in pages])
    rows = [(p.item.id, p.space_key, p.parent_id, p.version, p.status) for p in pages]
    insert(db, "pages", _COLUMNS, rows)
    names = [
        (name, page.item.id)
        for page in pages
        for name in page_names(page.item.key, page.space_key, page.item.title)
    ]
    insert(db, "page_names", ("name", "item_id"), names)
    items = [(_signed(db, p.item), [_signed(db, c) for c in p.comments]) for p in pages]
    write_items(db, items, synced_at)
    refresh_refs_to(db, former + [name for name, _ in names], ())


def remove_pages(db: sqlite3.Connection, reasons: Mapping[str, str], deleted_at: str) -> None:
    former = _clear(db, list(reasons))
    remove_items(db, reasons, deleted_at)
    refresh_refs_to(db, former, ())


def _clear(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[str]:
    """Returns the names that they had."""
    names = column(db, f"SELECT name FROM page_names WHERE item_id IN {MEMBERS}", array(item_ids))
    delete_rows(db, ["pages", "page_names"], item_ids)
    return names


def _signed(db: sqlite3.Connection, text: Written) -> Written:
    """Cloud gives only an author's account id, which is the same in Jira."""
    if text.author or not text.author_id:
        return text
    names = column(db, "SELECT name FROM users WHERE id = ?", text.author_id)
    return text._replace(author=names[0]) if names else text
