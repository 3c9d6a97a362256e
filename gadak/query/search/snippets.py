"""Marking the matches in an item's text, and cutting a short excerpt around them."""

from __future__ import annotations

import sqlite3
from bisect import bisect_left

from gadak.model.restrictions import COMMENT_RESTRICTION
from gadak.query.search.terms import SearchTerm, composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    Span = tuple[int, int]  # the start and the end of a match

PLACES = ("title", "body", "comments")
# Unicode sets these two aside for a program's own use.
START, END = "\ufdd0", "\ufdd1"
WIDTH = 160
_LEAD = 40  # characters before the match
_LONGEST_WORD = 20  # an excerpt is cut at a space if there is one this near
_MAX_PLACES_TRIED = 50  # an excerpt starts at the best of the first so many matches
_PASSAGE_LENGTH = 2_000

# It must split and stem words as `items_fts` does.
_PASSAGES = """CREATE VIRTUAL TABLE passages
    USING fts5 (text, cjk, tokenize = 'porter unicode61 remove_diacritics 2')"""
_HIGHLIGHTS = f"""
    SELECT rowid,
        highlight(passages, 0, '{START}', '{END}'), highlight(passages, 1, '{START}', '{END}')
    FROM passages WHERE passages MATCH ?"""


def read_texts(db: sqlite3.Connection, rowid: int) -> list[str]:
    """Return the item's text in each of `PLACES`."""
    query = "SELECT title, body, comments FROM main.item_texts WHERE rowid = ?"
    return [composed(text or "") for text in db.execute(query, [rowid]).fetchone()]


def read_comments(db: sqlite3.Connection, rowid: int) -> dict[str | None, str]:
    """Return the text of the item's comments by who may see them. None stands for everyone."""
    query = f"""
        SELECT {COMMENT_RESTRICTION} AS restricted, body_text FROM main.comments
        WHERE item_id = (SELECT id FROM main.items WHERE rowid = ?) ORDER BY restricted, id"""
    texts: dict[str | None, list[str]] = {}
    for restricted, text in db.execute(query, [rowid]):
        texts.setdefault(restricted, []).append(text)
    return {restricted: composed("\n".join(each)) for restricted, each in texts.items()}


class Marker:
    """Puts `START` and `END` around the terms in a text.

    Only SQLite knows that `retries` matches `retry`, but the time that its `highlight` takes
    grows with the square of a text's length. So it is given short passages, in a scratch index.
    """

    def __init__(self, terms: Sequence[SearchTerm]) -> None:
        self._terms = terms
        # CJK terms are found in the text itself, as the index has only pairs of their characters.
        self._query = " OR ".join(term.query for term in terms if not term.cjk)
        self._index = sqlite3.connect(":memory:")
        self._index.execute(_PASSAGES)

    def __enter__(self) -> Marker:
        return self

    def __exit__(self, *_error: object) -> None:
        self._index.close()

    def mark(self, text: str) -> str:
        text = unmarked(text)
        spans = self._stemmed_matches(text) if self._query else []
        for term in self._terms:
            if (term.cjk or term.symbol) and (exact := term.spans(text)):
                if term.symbol:
                    spans = _without_bare_words(text, spans, exact)
                spans += exact
            elif term.cjk:
                spans += [span for part in term.parts() for span in part.spans(text)]
        return _with_marks(text, spans)

    def _stemmed_matches(self, text: str) -> list[Span]:
        # SQLite drops what follows a NUL, which would put the positions out.
        passages = dict(_passages(text.replace("\0", " ")))
        self._index.executemany(
            "INSERT INTO passages (rowid, text, cjk) VALUES (?, ?, ?)",
            ((offset, passage, _cjk_tokens(passage)) for offset, passage in passages.items()),
        )
        spans = []
        for offset, marked, marked_cjk in self._index.execute(_HIGHLIGHTS, [self._query]):
            # A word with a particle attached, as in `retries를`, is a token only in the CJK column.
            found = _spans(marked) + _same_words(marked_cjk, passages[offset])
            spans += [(offset + start, offset + end) for start, end in found]
        self._index.rollback()
        return spans


def unmarked(text: str) -> str:
    return text.replace(START, "").replace(END, "")


def count_matches(marked: str) -> int:
    """Count the different words that are marked in a text."""
    text = unmarked(marked)
    return len({text[start:end].lower() for start, end in _spans(marked)})


def excerpt(marked: str) -> str:
    """Cut one line of about `WIDTH` characters, from where the most different matches are."""
    line = " ".join(marked.split())
    text, spans = unmarked(line), _spans(line)

    def different_matches(index: int) -> int:
        beyond = bisect_left(spans, (spans[index][0] + WIDTH - _LEAD, 0))
        return len({text[start:end].lower() for start, end in spans[index:beyond]})

    tried = range(min(len(spans), _MAX_PLACES_TRIED))
    first = spans[max(tried, key=different_matches)][0] if spans else 0
    start = max(0, min(first - _LEAD, len(text) - WIDTH))
    if start and (space := text.find(" ", start - 1, min(first, start + _LONGEST_WORD))) >= 0:
        start = space + 1
    end = start + WIDTH
    if end < len(text) and (space := text.rfind(" ", end - _LONGEST_WORD, end + 1)) > 0:
        end = space
    inside = [
        (max(left, start) - start, min(right, end) - start)
        for left, right in spans
        if right > start and left < end
    ]
    before = "…" if start > 0 else ""
    after = "…" if end < len(text) else ""
    return before + _with_marks(text[start:end], inside) + after


def _passages(text: str) -> Iterator[tuple[int, str]]:
    """Yield each passage with its offset. They overlap, so that a phrase is whole in one."""
    start = 0
    while start < len(text):
        end = _next_gap(text, start + _PASSAGE_LENGTH)
        yield start, text[start : _next_gap(text, end + WIDTH)]
        start = end


def _next_gap(text: str, position: int) -> int:
    """Move on to the end of the word, unless it is too long to be one."""
    limit = min(len(text), position + WIDTH)
    return next((at for at in range(position, limit) if not text[at].isalnum()), limit)


def _cjk_tokens(text: str) -> str:
    if text.isascii():  # Most searches end here, without the import below.
        return ""
    from gadak.text.bigrams import bigrams

    return bigrams(text)


def _without_bare_words(text: str, spans: list[Span], exact: list[Span]) -> list[Span]:
    """In a text that says `c++`, a bare `c` is not the match."""
    inside_exact = {position for start, end in exact for position in range(start, end)}
    bare = {text[start:end].lower() for start, end in spans if start in inside_exact}
    return [(start, end) for start, end in spans if text[start:end].lower() not in bare]


def _same_words(marked: str, text: str) -> list[Span]:
    """Find in `text` the words that are marked in another text."""
    plain = unmarked(marked)
    words = {plain[start:end] for start, end in _spans(marked) if start < end}
    return [span for word in words for span in SearchTerm(word).spans(text)]


def _spans(marked: str) -> list[Span]:
    """Return where the matches of a marked text are once its marks are taken out."""
    before, *pieces = marked.split(START)
    spans, position = [], len(unmarked(before))
    for piece in pieces:
        spans.append((position, position + max(piece.find(END), 0)))
        position += len(unmarked(piece))
    return spans


def _with_marks(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > (start := max(start, position)):
            pieces += [text[position:start], START, text[start:end], END]
            position = end
    return "".join(pieces) + text[position:]
