"""Writing items with their comments, search index and references, whatever their source."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gadak.model.issue_keys import project_of
from gadak.model.item_kinds import ITEM_KINDS
from gadak.model.records import Comment, Item
from gadak.store.database import (
    MEMBERS,
    Values,
    array,
    column,
    delete_rows,
    differing_items,
    insert_values,
    values_of,
)
from gadak.store.scrubbing import note_removal
from gadak.text.bigrams import bigrams
from gadak.text.mentions import find_mentions

# A project's keys are those between `NMB-` and `NMB.`, since the full stop follows the hyphen.
_IN_PROJECT = "{key} > {project} || '-' AND {key} < {project} || '.'"
_MENTIONED_PROJECT = "substr(m.target_key, 1, instr(m.target_key, '-') - 1)"

_REFS = f"""
    INSERT INTO item_refs (item_id, target_kind, target_key, via)
    SELECT m.item_id, m.target_kind, coalesce(target.key, m.target_key), max(m.via)  -- `url` wins
    FROM mentions m
    JOIN items me ON me.id = m.item_id
    LEFT JOIN issue_keys known ON m.target_kind = 'issue' AND known.key = m.target_key
    LEFT JOIN page_names named ON m.target_kind = 'page' AND named.name = m.target_key
    LEFT JOIN items target ON target.id = coalesce(known.item_id, named.item_id)
    WHERE m.item_id IN {MEMBERS}
      AND (m.target_kind, coalesce(target.key, m.target_key)) != (me.kind, me.key)
      AND (m.target_kind != 'page' OR named.name IS NOT NULL OR instr(m.target_key, '/') = 0)
      AND (m.via = 'url' OR known.key IS NOT NULL OR EXISTS (
          SELECT 1 FROM issues WHERE {_IN_PROJECT.format(key="key", project=_MENTIONED_PROJECT)}))
    GROUP BY 1, 2, 3
"""


def refresh_refs(db: sqlite3.Connection, item_ids: Sequence[str]) -> None:
    delete_rows(db, ["item_refs"], item_ids)
    db.execute(_REFS, [array(item_ids)])


def refresh_refs_to(db: sqlite3.Connection, keys: Iterable[str], projects: Iterable[str]) -> None:
    """Update the references to keys that now mean another item, or whose project came or went."""
    query = f"""
        SELECT item_id FROM mentions WHERE target_key IN {MEMBERS}
        UNION
        SELECT item_id FROM json_each(?) project CROSS JOIN mentions
        WHERE {_IN_PROJECT.format(key="target_key", project="project.value")}
    """
    refresh_refs(db, column(db, query, array(keys), array(projects)))


def mirrored_projects(db: sqlite3.Connection, issue_keys: Iterable[str]) -> set[str]:
    """Return those of the projects of these keys that have an issue in the mirror."""
    query = f"""
        SELECT project.value FROM json_each(?) project WHERE EXISTS (
            SELECT 1 FROM issues
            WHERE {_IN_PROJECT.format(key="issues.key", project="project.value")})
    """
    return set(column(db, query, array({project_of(key) for key in issue_keys})))


_PARTS = ("comments", "item_bigrams", "mentions", "item_refs")
_TEXT_TABLES = {
    "item_bigrams": ("title", "body", "comments"),
    "mentions": ("target_kind", "target_key", "via"),
}
_FTS_COLUMNS = "rowid, title, body, comments, title_cjk, body_cjk, comments_cjk"
_ROWIDS = f"(SELECT rowid FROM items WHERE id IN {MEMBERS})"
_UPSERT = f"""
    INSERT INTO items ({", ".join(Item._fields)}, synced_at)
    VALUES ({", ".join("?" * len(Item._fields))}, coalesce(?, ''))
    ON CONFLICT (id) DO UPDATE SET
        {", ".join(f"{name} = excluded.{name}" for name in Item._fields[4:])},
        synced_at = coalesce(nullif(excluded.synced_at, ''), synced_at)
"""


def write_items(
    db: sqlite3.Connection, items: Sequence[tuple[Item, Sequence[Comment]]], synced_at: str | None
) -> list[str]:
    """Add or replace items, and return the ids that were there before.

    Without `synced_at`, those keep theirs.
    """
    rows = [
        (item, {"comments": values_of(item.id, comments), **text_values(item, comments)})
        for item, comments in items
    ]
    return write_item_values(db, rows, synced_at)


def write_item_values(
    db: sqlite3.Connection,
    items: Sequence[tuple[Sequence[Any], Mapping[str, Values]]],
    synced_at: str | None,
) -> list[str]:
    """Like `write_items`, given each item with the values of its comments and `text_values`."""
    ids = [item[0] for item, _ in items]
    existing = column(db, f"SELECT id FROM items WHERE id IN {MEMBERS}", array(ids))
    _clear(db, existing)
    db.executemany(_UPSERT, [(*item, synced_at) for item, _ in items])
    for table, columns in {"comments": Comment._fields, **_TEXT_TABLES}.items():
        insert_values(db, table, columns, (tables[table] for _, tables in items))
    _add_to_index(db, ids)
    refresh_refs(db, ids)
    delete_rows(db, ["deleted_items"], ids)
    return existing


def update_text_values(db: sqlite3.Connection, items: Mapping[str, Mapping[str, Values]]) -> None:
    """Bring up to date what follows from the text of items that are themselves unchanged."""
    for table, columns in _TEXT_TABLES.items():
        values = {item_id: tables[table] for item_id, tables in items.items()}
        if changed := differing_items(db, table, columns, values):
            _take_out_of_index(db, changed)
            delete_rows(db, [table], changed)
            insert_values(db, table, columns, map(values.__getitem__, changed))
            _add_to_index(db, changed)
    refresh_refs(db, list(items))


def text_values(item: Item, comments: Sequence[Comment]) -> dict[str, Values]:
    """Return, by table, an item's pairs of CJK characters and its mentions of other items."""
    said = "\n".join([comment.body_text for comment in comments])
    pairs = bigrams(item.title), bigrams(item.body_text), bigrams(said)
    text = "\n".join([item.body_text, said, item.link_urls, *[c.link_urls for c in comments]])
    mentions = [(*target, via) for target, via in find_mentions(text).items()]
    return {
        "item_bigrams": values_of(item.id, [pairs] * any(pairs)),
        "mentions": values_of(item.id, mentions),
    }


def remove_items_of(
    db: sqlite3.Connection, source_id: str, reasons: Mapping[str, str], deleted_at: str
) -> None:
    """Remove a source's items, with their rows in the tables that the registry lists for it."""
    query = """SELECT m.name FROM sqlite_master m, pragma_table_info(m.name) c
        WHERE m.type = 'table' AND c.name = 'item_id'"""
    by_item = set(column(db, query))
    query = f"""SELECT DISTINCT item_id FROM items JOIN item_refs ON target_key = key
        WHERE id IN {MEMBERS} AND target_kind = kind"""
    referring = column(db, query, array(reasons))
    for kind in ITEM_KINDS:
        if kind.source_id == source_id:
            tables = by_item.intersection(kind.tables).difference(kind.lasting_tables)
            delete_rows(db, sorted(tables), list(reasons))
    remove_items(db, reasons, deleted_at)
    refresh_refs(db, referring)  # a link by a page's title, for one, leads nowhere any more


def remove_items(db: sqlite3.Connection, reasons: Mapping[str, str], deleted_at: str) -> None:
    """Remove items from every table that all sources share. `reasons` is by item id."""
    db.executemany(
        "REPLACE INTO deleted_items SELECT id, source_id, key, ?, ? FROM items WHERE id = ?",
        [(deleted_at, reason, item_id) for item_id, reason in reasons.items()],
    )
    if reasons:
        note_removal(db)
    _clear(db, list(reasons))
    # SQLite may give the rowid to the next item, which must not inherit the weight.
    db.execute(f"DELETE FROM item_weights WHERE item_rowid IN {_ROWIDS}", [array(reasons)])
    db.execute(f"DELETE FROM items WHERE id IN {MEMBERS}", [array(reasons)])


def rebuild_index(db: sqlite3.Connection) -> None:
    db.execute("INSERT INTO items_fts (items_fts) VALUES ('rebuild')")


def index_lacks_items(db: sqlite3.Connection) -> bool:
    query = "SELECT (SELECT count(*) FROM items) != (SELECT count(*) FROM items_fts_docsize)"
    return bool(column(db, query)[0])


def count_items(db: sqlite3.Connection, source_id: str) -> int:
    return int(column(db, "SELECT count(*) FROM items WHERE source_id = ?", source_id)[0])


def _clear(db: sqlite3.Connection, item_ids: Sequence[str]) -> None:
    if item_ids:
        _take_out_of_index(db, item_ids)
        delete_rows(db, _PARTS, item_ids)


def _take_out_of_index(db: sqlite3.Connection, item_ids: Sequence[str]) -> None:
    """The index finds what to take out by reading the old text, so call this before a change."""
    db.execute(f"DELETE FROM items_fts WHERE rowid IN {_ROWIDS}", [array(item_ids)])


def _add_to_index(db: sqlite3.Connection, item_ids: Sequence[str]) -> None:
    db.execute(
        f"INSERT INTO items_fts ({_FTS_COLUMNS})"
        f" SELECT {_FTS_COLUMNS} FROM item_texts WHERE rowid IN {_ROWIDS}",
        [array(item_ids)],
    )
