"""Ranked search over every kind of item."""

from __future__ import annotations

from itertools import chain

from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys
from gadak.model.item_kinds import kind_named, kind_names
from gadak.query.reader import Reader
from gadak.query.search.snippets import (
    PLACES,
    START,
    Marker,
    count_matches,
    excerpt,
    read_comments,
    read_texts,
    unmarked,
)
from gadak.query.search.terms import SearchTerm, parse_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterator, Sequence
    from typing import TypedDict

    # An item's rowid, and where it matched. None leaves that to be read from its text.
    Matches = Iterator[tuple[int, str | None]]

    # A dict at run time, since importing `typing` would slow the start of every search.
    class Hit(TypedDict):
        key: str
        kind: str
        status: str | None  # None unless it is an issue
        title: str
        matched: str  # `key`, `link`, or one of `PLACES`
        snippet: str
        url: str | None
        restricted: str | None  # who may see the comment that is quoted; None if everyone may


FIELDS = ("key", "kind", "status", "title", "matched", "snippet", "url", "restricted")
# How much a match counts in each of `PLACES`, then the same for CJK text.
COLUMN_WEIGHTS = (4, 2, 1, 4, 2, 1)

# SQLite's bm25 is negative, so the best match sorts first. An item without a weight gets
# log10(2), the weight of a dashboard with no views, so that the two rank alike.
_RANKED = """
    SELECT items_fts.rowid FROM items_fts
    LEFT JOIN main.item_weights ON item_rowid = items_fts.rowid
    WHERE items_fts MATCH ? {conditions}
    ORDER BY bm25(items_fts, {weights}) * coalesce(weight, 0.30103), items_fts.rowid DESC
"""
# For each of `PLACES`, whether it contains a symbol. The index drops symbols, so `c++` also
# matches `c`. Filtering by the symbol in SQL leaves few texts for Python to check.
_CONTAINS_SYMBOL = (
    "instr(title, ?)",
    "instr(body_text, ?)",
    "EXISTS (SELECT 1 FROM comments c WHERE item_id = i.id AND instr(c.body_text, ?))",
)
_ITEM = """
    SELECT items.key, kind, status, url, status_category
    FROM main.items LEFT JOIN main.issues ON item_id = items.id WHERE items.rowid = ?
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
) -> list[Hit]:
    """Find the items that have every word of the text, the best match first.

    With `marks`, the matches in `title` and `snippet` are between `snippets.START` and `END`.
    """
    candidates = Candidates(db, kind, projects)
    check_limit(limit)
    if not (terms := parse_terms(text)):
        return []
    query = " AND ".join(term.query for term in terms)
    rowids, keys = _items_with_key(db, terms[0].text) if len(terms) == 1 else ([], [])
    if keys:
        query = " OR ".join(SearchTerm(key).query for key in keys)
    matches = chain(
        candidates.among(rowids, "key"),
        _matching_text(candidates, query, terms),
        _linking_to(candidates, keys),
    )
    highlighted = [*terms, *map(SearchTerm, keys)]
    return make_hits(db, matches, highlighted, open_only=open_only, limit=limit, marks=marks)


def check_limit(limit: int) -> None:
    if limit < 1:
        raise UsageError(f"The limit must be 1 or more, not {limit}.")


def make_hits(
    db: sqlite3.Connection,
    matches: Matches,
    terms: Sequence[SearchTerm],
    *,
    open_only: bool,
    limit: int,
    marks: bool,
) -> list[Hit]:
    """Describe the first `limit` different items, each with a snippet that shows the terms."""
    hits: list[Hit] = []
    seen = set()
    with Marker(terms) as marker:
        for rowid, matched in matches:
            if rowid in seen:
                continue
            seen.add(rowid)
            key, kind, status, url, category = db.execute(_ITEM, [rowid]).fetchone()
            # Only the best rows get here. Reading every match's issue would cost more than ranking.
            if open_only and category == "done":
                continue
            texts = read_texts(db, rowid)
            title = marker.mark(texts[0])
            place = _place_to_quote(marker, texts, matched)
            if place == "comments":
                snippet, restricted = _quote_comments(marker, read_comments(db, rowid))
            else:
                snippet, restricted = excerpt(marker.mark(texts[PLACES.index(place)])), None
            hits.append(
                {
                    "key": key,
                    "kind": kind,
                    "status": status,
                    "title": title if marks else unmarked(title),
                    "matched": matched or place,
                    "snippet": snippet if marks else unmarked(snippet),
                    "url": url,
                    "restricted": restricted,
                }
            )
            if len(hits) == limit:
                break
    return hits


class Candidates:
    """The items that may be hits: those of the kind, the projects and the JQL asked for."""

    def __init__(self, db: sqlite3.Connection, kind: str | None, projects: Sequence[str]) -> None:
        self.db = db
        self._conditions = ""  # `{rowid}` stands for the item's rowid
        self._values: list[str] = []
        if isinstance(db, Reader) and db.lens.narrows:
            # JQL narrows `items`, but not the index.
            self._conditions += " AND EXISTS (SELECT 1 FROM items i WHERE i.rowid = {rowid})"
        if keys := split_keys(projects):
            # A project's keys lie between `NMB-` and `NMB.`, so the index alone lists its items.
            ranges = " OR ".join(["key > ? AND key < ?"] * len(keys))
            self._conditions += f" AND +{{rowid}} IN (SELECT rowid FROM main.items WHERE {ranges})"
            self._values += [key + end for key in keys for end in "-."]
        if kind is not None:
            if not kind_named(kind.lower()):
                raise UsageError(f"There is no kind {kind}. Choose from {kind_names()}.")
            self._conditions += " AND (SELECT kind FROM items i WHERE i.rowid = {rowid}) = ?"
            self._values.append(kind.lower())

    def ranked(
        self,
        query: str,
        places: int = len(PLACES),
        symbols: Sequence[str] = (),
        weights: Sequence[float] = COLUMN_WEIGHTS,
    ) -> Iterator[int]:
        """Yield the rowids that match the query and have each symbol, the best first.

        Only the first `places` of `PLACES` are searched.
        """
        columns = " ".join(f"{name} {name}_cjk" for name in PLACES[:places])
        contains = " OR ".join(_CONTAINS_SYMBOL[:places])
        conditions = self._conditions
        values = [f"{{{columns}}}: ({query})", *self._values]
        for symbol in symbols:
            conditions += f" AND (SELECT {contains} FROM items i WHERE i.rowid = {{rowid}})"
            values += [symbol] * places
        sql = _RANKED.format(
            conditions=conditions.format(rowid="items_fts.rowid"),
            weights=", ".join(map(str, weights)),
        )
        return (rowid for (rowid,) in self.db.execute(sql, values))

    def among(self, rowids: Sequence[int], matched: str) -> Matches:
        """Yield those of the given items that are candidates."""
        sql = f"SELECT 1 FROM items WHERE rowid = ? {self._conditions.format(rowid='items.rowid')}"
        for rowid in rowids:
            if self.db.execute(sql, [rowid, *self._values]).fetchone():
                yield rowid, matched


def _items_with_key(db: sqlite3.Connection, key: str) -> tuple[list[int], list[str]]:
    """Return the rowids of the items that have or had this key, and every key that they had."""
    rows = db.execute(
        """
        SELECT items.rowid, coalesce(known.key, items.key)
        FROM main.items LEFT JOIN main.issue_keys known ON known.item_id = items.id
        WHERE items.key IN (:key, upper(:key), lower(:key))
           OR items.id = (SELECT item_id FROM main.issue_keys WHERE key = upper(:key))
        """,
        {"key": key},
    ).fetchall()
    return [row[0] for row in rows], [row[1] for row in rows]


def _matching_text(candidates: Candidates, query: str, terms: Sequence[SearchTerm]) -> Matches:
    """Yield title matches, then body matches, then the rest.

    Each tier is a query of its own, so a common word is usually ranked only among titles.
    """
    required = [term for term in terms if term.needs_check]
    with_symbol = [term for term in terms if term.symbol]
    # Items that say `c++` come before those that only say `c`.
    rounds = [with_symbol, []] if with_symbol else [[]]
    for preferred in rounds:
        literal_terms = required + preferred
        symbols = list({term.symbol for term in preferred})
        for places, place in enumerate(PLACES, 1):
            for rowid in candidates.ranked(query, places, symbols):
                texts = read_texts(candidates.db, rowid)[:places] if literal_terms else []
                if all(any(map(term.spans, texts)) for term in literal_terms):
                    yield rowid, place


def _linking_to(candidates: Candidates, keys: Sequence[str]) -> Matches:
    """Yield the items that refer to a key where the index cannot see it, as behind a link."""
    query = f"""
        SELECT items.rowid FROM item_refs JOIN items ON items.id = item_id
        WHERE target_key IN ({", ".join("?" * len(keys))}) ORDER BY updated_at DESC, items.rowid
    """
    yield from candidates.among([rowid for (rowid,) in candidates.db.execute(query, keys)], "link")


def _place_to_quote(marker: Marker, texts: Sequence[str], matched: str | None) -> str:
    """Choose the one of `PLACES` that the snippet comes from."""
    by_place = dict(zip(PLACES, texts, strict=True))
    if matched in by_place:
        return matched
    for place in {"key": (), "link": PLACES[1:], None: PLACES}[matched]:
        if START in marker.mark(by_place[place]):
            return place
    return "body" if by_place["body"] else "title"


def _quote_comments(marker: Marker, comments: dict[str | None, str]) -> tuple[str, str | None]:
    """Return the excerpt with the most matches, and who may see it.

    An excerpt never mixes comments for different readers. In a tie, those for everyone win.
    """
    quotes = [(excerpt(marker.mark(text)), restricted) for restricted, text in comments.items()]
    return max(quotes, key=lambda quote: count_matches(quote[0]), default=("", None))
