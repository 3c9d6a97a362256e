"""Likely duplicates of an issue or a text. docs/SEARCH.md has the method and how well it does."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import log
from typing import TYPE_CHECKING, NamedTuple

from gadak.base.errors import GadakError, UsageError
from gadak.model.issue_keys import is_issue_key
from gadak.query.keys import find_issue, read_key, why_unknown
from gadak.query.search.ranking import Candidates, check_limit, make_hits
from gadak.query.search.terms import SearchTerm, composed
from gadak.text.bigrams import bigrams, is_cjk, runs, words

if TYPE_CHECKING:
    from gadak.query.search.ranking import Hit

# How much a match counts in a title, a body and the comments, then the same for CJK text.
COLUMN_WEIGHTS = (6, 1, 0.5, 6, 1, 0.5)
MAX_TITLE_WORDS = 30
MAX_BODY_CHARACTERS = 4_000
BODY_KEYWORDS = 30
MAX_SCORED = 20_000  # about this many items are scored, however large the mirror

# BM25 already discounts common words, but a weight of 6 in titles would bring these back.
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an and are as at be by can cannot do does doesn for from has have if in into is it its
        no not of on or should t that the this to was we when while will with without""",
    )
)


class Subject(NamedTuple):
    """What to find duplicates of."""

    title: str
    body: str
    rowid: int | None = None  # in `items`, if it is an issue


def find_similar(
    db: sqlite3.Connection,
    key_or_text: str,
    *,
    projects: Sequence[str] = (),
    open_only: bool = False,
    limit: int = 10,
    marks: bool = False,
) -> list[Hit]:
    """Find the issues that are most like the given one, or like a text, the likeliest first."""
    check_limit(limit)
    subject = _read_subject(db, key_or_text)
    vocabulary = _Vocabulary(db)
    title = _tokens(subject.title)[:MAX_TITLE_WORDS]
    # A title such as "To do" has nothing but stop words.
    title_words = list(dict.fromkeys([word for word in title if word not in _STOP_WORDS] or title))
    title_pairs = [" ".join(pair) for pair in pairwise(title) if _STOP_WORDS.isdisjoint(pair)]
    keywords = vocabulary.keywords(subject.body)
    # BM25 adds up the phrases of a query, so a phrase that is given twice counts twice.
    query = _any_of([*title_words, *title_words, *title_pairs, *keywords])
    if not query:
        return []
    if rarest := vocabulary.shortlist([*title_words, *keywords]):
        query = f"({_any_of(rarest)}) AND ({query})"
    rowids = Candidates(db, "issue", projects).ranked(query, weights=COLUMN_WEIGHTS)
    matches = ((rowid, None) for rowid in rowids if rowid != subject.rowid)
    terms = [SearchTerm(word) for word in dict.fromkeys([*title_words, *keywords])]
    return make_hits(db, matches, terms, open_only=open_only, limit=limit, marks=marks)


def _read_subject(db: sqlite3.Connection, key_or_text: str) -> Subject:
    """Read an issue by its key or link. Of other text, the first line is taken as the title."""
    text = key_or_text.strip()
    if not text:
        raise UsageError("Give an issue's key, or some text such as a title.")
    if len(text.split()) > 1 or not is_issue_key(read_key(text)):
        title, _, body = text.partition("\n")
        if len(words(title)) > MAX_TITLE_WORDS:
            body = text
        return Subject(title, body)
    if not (issue := find_issue(db, text)):
        raise GadakError(why_unknown(db, text))
    query = "SELECT title, body_text, rowid FROM main.items WHERE id = ?"
    return Subject(*db.execute(query, [issue.id]).fetchone())


def _tokens(text: str) -> list[str]:
    """Split text as the index does: into words, and CJK text into pairs of characters."""
    tokens: list[str] = []
    for word in words(composed(text).lower()):
        for run in runs(word):
            # The last of a run's bigrams is a lone character, which says little.
            tokens += bigrams(run).split()[:-1] if is_cjk(run) and len(run) > 1 else [run]
    return tokens


def _any_of(phrases: Sequence[str]) -> str:
    """Join phrases with OR. They hold only letters, digits and spaces, so none is FTS syntax."""
    return " OR ".join(f'"{phrase}"' for phrase in phrases)


class _Vocabulary:
    """How rare words are in the whole mirror."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._items_with = cache(self._count_items_with)
        self._items: int = db.execute("SELECT count(*) FROM main.items").fetchone()[0]

    def keywords(self, body: str) -> list[str]:
        """Pick the words that best mark out a description, by TF-IDF."""
        counts = Counter(
            word
            for word in _tokens(body[:MAX_BODY_CHARACTERS])
            if word not in _STOP_WORDS and not word.isdigit() and (len(word) > 2 or is_cjk(word))
        )
        # A word that only one item has is most often the subject's own, and finds nothing.
        scores = {
            word: (1 + log(count)) * log(self._items / self._items_with(word))
            for word, count in counts.items()
            if self._items_with(word) > 1
        }
        return sorted(scores, key=lambda word: -scores[word])[:BODY_KEYWORDS]

    def shortlist(self, candidates: Sequence[str]) -> list[str]:
        """Return the rarest words, which together occur in at most about `MAX_SCORED` items.

        The list is empty if the mirror is small enough for every match to be scored.
        """
        if self._items <= MAX_SCORED:
            return []
        rarest: list[str] = []
        total = 0
        for word in sorted(dict.fromkeys(candidates), key=self._items_with):
            if total > 1 and total + self._items_with(word) > MAX_SCORED:
                break
            rarest.append(word)
            total += self._items_with(word)
        return rarest

    def _count_items_with(self, word: str) -> int:
        """Count the items with this word, up to `MAX_SCORED`, beyond which it is just common."""
        query = "SELECT count(*) FROM (SELECT 1 FROM items_fts WHERE items_fts MATCH ? LIMIT ?)"
        return int(self._db.execute(query, [_any_of([word]), MAX_SCORED]).fetchone()[0])
