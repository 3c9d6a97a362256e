"""Ranked search over every kind of item."""

from __future__ import annotations

from itertools import chain

from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys
from gadak.query.snippets import PLACES, excerpt, marked_texts, texts, unmarked
from gadak.query.terms import Term, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterator, Sequence
    from typing import Any

    Found = Iterator[tuple[int, str]]  # an item's rowid, and where it matched

KINDS = ("issue", "page", "dashboard", "aggregate")
FIELDS = ("key", "kind", "status", "title", "matched", "snippet", "url")

# bm25 is negative, and the best is the lowest. The weight is applied before the sort.
# An item with none counts as one with no views, log10(2), so an unused dashboard is its equal.
_RANKED = """
    SELECT items_fts.rowid FROM items_fts
    LEFT JOIN item_weights ON item_rowid = items_fts.rowid
    WHERE items_fts MATCH ? {narrowing}
    ORDER BY bm25(items_fts, 4, 2, 1, 4, 2, 1) * coalesce(weight, 0.30103), items_fts.rowid DESC
"""
# Whether each of `PLACES` has a character. It spares Python nearly every `c` that is no `c++`.
_HAS = (
    "instr(title, ?)",
    "instr(body_text, ?)",
    "EXISTS (SELECT 1 FROM comments c WHERE item_id = i.id AND instr(c.body_text, ?))",
)
_FACTS = """
    SELECT items.key, kind, status, url, status_category
    FROM items LEFT JOIN issues ON item_id = items.id WHERE items.rowid = ?
"""


def search(
    db: sqlite3.Connection,
    text: str,
    *,
    kind: str | None = None,
    projects: Sequence[str] = (),
    open_only: bool = False,
    limit: int = 20,
    marks: bool = False,
) -> list[dict[str, Any]]:
    """The best matches first, each with `FIELDS`.

    With `marks`, the matches in `title` and `snippet` are between `snippets.START` and `END`.
    """
    if limit < 1:
        raise UsageError(f"The limit must be 1 or more, not {limit}.")
    scope = _Scope(db, kind, projects)
    if not (terms := parse(text)):
        return []
    query = " AND ".join(term.query for term in terms)
    named, keys = _named(db, terms[0].text) if len(terms) == 1 else ([], [])
    if keys:
        query = " OR ".join(Term(key).query for key in keys)
    found = chain(scope.among(named, "key"), _by_text(scope, query, terms), _linking(scope, keys))
    shown = [*terms, *map(Term, keys)]

    hits: list[dict[str, Any]] = []
    seen = set()
    for rowid, matched in found:
        if rowid in seen:
            continue
        seen.add(rowid)
        key, its_kind, status, url, category = db.execute(_FACTS, [rowid]).fetchone()
        # Asked only of the best rows: reading every match's issue costs more than ranking it.
        if open_only and category == "done":
            continue
        title, snippet = _quote(marked_texts(db, rowid, shown), matched)
        if not marks:
            title, snippet = unmarked(title), unmarked(snippet)
        values = key, its_kind, status, title, matched, snippet, url
        hits.append(dict(zip(FIELDS, values, strict=True)))
        if len(hits) == limit:
            break
    return hits


class _Scope:
    """The items of the kind and the projects that were asked for."""

    def __init__(self, db: sqlite3.Connection, kind: str | None, projects: Sequence[str]) -> None:
        self.db = db
        self._narrowing = ""
        self._values: list[str] = []
        if keys := split_keys(projects):
            # A project's keys lie between `NMB-` and `NMB.`, so the index alone lists its items.
            ranges = " OR ".join(["key > ? AND key < ?"] * len(keys))
            self._narrowing += f" AND +{{rowid}} IN (SELECT rowid FROM items WHERE {ranges})"
            self._values += [key + end for key in keys for end in "-."]
        if kind is not None:
            if kind.lower() not in KINDS:
                raise UsageError(f"There is no kind {kind}. Choose from {', '.join(KINDS)}.")
            self._narrowing += " AND (SELECT kind FROM items i WHERE i.rowid = {rowid}) = ?"
            self._values.append(kind.lower())

    def ranked(self, query: str, places: int, symbols: Sequence[str]) -> Iterator[int]:
        """Those that match, and have each symbol, in the first so many of `PLACES`."""
        columns = " ".join(f"{name} {name}_cjk" for name in PLACES[:places])
        has = f" AND (SELECT {' OR '.join(_HAS[:places])} FROM items i WHERE i.rowid = {{rowid}})"
        narrowing = (self._narrowing + has * len(symbols)).format(rowid="items_fts.rowid")
        values = [f"{{{columns}}}: ({query})", *self._values]
        values += [symbol for symbol in symbols for _ in range(places)]
        return (rowid for (rowid,) in self.db.execute(_RANKED.format(narrowing=narrowing), values))

    def among(self, rowids: Sequence[int], matched: str) -> Found:
        narrowing = self._narrowing.format(rowid="items.rowid")
        sql = f"SELECT 1 FROM items WHERE rowid = ? {narrowing}"
        for rowid in rowids:
            if self.db.execute(sql, [rowid, *self._values]).fetchone():
                yield rowid, matched


def _named(db: sqlite3.Connection, key: str) -> tuple[list[int], list[str]]:
    """The items that have or had this key, and every key that they have had."""
    rows = db.execute(
        """
        SELECT items.rowid, coalesce(known.key, items.key)
        FROM items LEFT JOIN issue_keys known ON known.item_id = items.id
        WHERE items.key IN (:key, upper(:key), lower(:key))
           OR items.id = (SELECT item_id FROM issue_keys WHERE key = upper(:key))
        """,
        {"key": key},
    ).fetchall()
    return [row[0] for row in rows], [row[1] for row in rows]


def _by_text(scope: _Scope, query: str, terms: Sequence[Term]) -> Found:
    """Tier by tier, so that a common word is ranked only among the titles that have it."""
    required = [term for term in terms if term.needs_check]
    preferred = [term for term in terms if term.symbol]
    for wanted in (preferred, []) if preferred else ([],):
        literal, symbols = required + wanted, list({term.symbol for term in wanted})
        for count, place in enumerate(PLACES, 1):
            for rowid in scope.ranked(query, count, symbols):
                said = texts(scope.db, rowid)[:count] if literal else []
                if all(any(map(term.spans, said)) for term in literal):
                    yield rowid, place


def _linking(scope: _Scope, keys: Sequence[str]) -> Found:
    """Those that refer to a key where the index cannot see it, as behind a link's label."""
    query = f"""
        SELECT items.rowid FROM item_refs JOIN items ON items.id = item_id
        WHERE target_key IN ({", ".join("?" * len(keys))}) ORDER BY updated_at DESC, items.rowid
    """
    yield from scope.among([rowid for (rowid,) in scope.db.execute(query, keys)], "link")


def _quote(marked: list[str], matched: str) -> tuple[str, str]:
    """The title and the snippet."""
    title, body, _ = marked
    if matched in PLACES:
        return title, excerpt(marked[PLACES.index(matched)])
    mentions = (text for text in marked[1:] if matched == "link" and text != unmarked(text))
    return title, excerpt(next(mentions, body or title))
