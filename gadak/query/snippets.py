"""Where an item's own text matches, and a short excerpt around that."""

from __future__ import annotations

from gadak.query.terms import Term, composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Sequence

PLACES = ("title", "body", "comments")
# Unicode sets these two aside for a program's own use.
START, END = "\ufdd0", "\ufdd1"
WIDTH = 160
_LEAD = 40  # characters before the match
_LONGEST_WORD = 20  # an excerpt is cut at a space if there is one this near
_HIGHLIGHTS = ", ".join(f"highlight(items_fts, {n}, '{START}', '{END}')" for n in range(6))


def read_texts(db: sqlite3.Connection, rowid: int) -> list[str]:
    """Return the item's text in each of `PLACES`."""
    row = db.execute("SELECT title, body, comments FROM item_texts WHERE rowid = ?", [rowid])
    return [composed(text or "") for text in row.fetchone()]


def marked_texts(db: sqlite3.Connection, rowid: int, terms: Sequence[Term]) -> list[str]:
    """Return the same texts with each match between `START` and `END`."""
    plain = read_texts(db, rowid)
    row = None
    # Only the index knows stems. Its CJK matches are of no use, being pairs of characters.
    if stemmed := " OR ".join(term.query for term in terms if not term.cjk):
        query = f"SELECT {_HIGHLIGHTS} FROM items_fts WHERE items_fts MATCH ? AND rowid = ?"
        row = db.execute(query, [stemmed, rowid]).fetchone()
    highlighted = [composed(text or "") for text in row or [*plain, "", "", ""]]
    return [_mark(text, highlighted[n], highlighted[n + 3], terms) for n, text in enumerate(plain)]


def unmarked(text: str) -> str:
    return text.replace(START, "").replace(END, "")


def excerpt(marked: str) -> str:
    """One line of about `WIDTH` characters, from where most of the different matches are."""
    line = " ".join(marked.split())
    text, spans = unmarked(line), _spans(line)

    def variety(at: int) -> int:
        return len({text[a:b].lower() for a, b in spans if at <= a < at + WIDTH - _LEAD})

    first = max((start for start, _ in spans[:50]), key=variety, default=0)
    start = max(0, min(first - _LEAD, len(text) - WIDTH))
    if start:
        start = text.find(" ", start - 1, min(first, start + _LONGEST_WORD)) + 1 or start
    end = start + WIDTH
    if end < len(text):
        end = space if (space := text.rfind(" ", end - _LONGEST_WORD, end + 1)) > 0 else end
    inside = [
        (max(a, start) - start, min(b, end) - start) for a, b in spans if b > start and a < end
    ]
    before = "…" if start > 0 else ""
    after = "…" if end < len(text) else ""
    return before + _with_marks(text[start:end], inside) + after


def _mark(text: str, highlighted: str, highlighted_pairs: str, terms: Sequence[Term]) -> str:
    text = unmarked(text)
    # SQLite drops what follows a NUL, up to the next match, which puts its positions out.
    spans = _spans(highlighted) if unmarked(highlighted) == text else _same_words(highlighted, text)
    # A word with a particle attached, as in `retries를`, is known only among the pairs.
    spans += _same_words(highlighted_pairs, text)
    for term in terms:
        if (term.cjk or term.symbol) and (exact := term.spans(text)):
            if term.symbol:  # where `c++` is said, a bare `c` is not the match
                said = {text[a:b].lower() for a, b in spans if any(x <= a < y for x, y in exact)}
                spans = [(a, b) for a, b in spans if text[a:b].lower() not in said]
            spans += exact
        elif term.cjk:
            spans += [span for part in term.parts() for span in part.spans(text)]
    return _with_marks(text, spans)


def _same_words(marked: str, text: str) -> list[tuple[int, int]]:
    plain = unmarked(marked)
    words = {plain[start:end] for start, end in _spans(marked) if start < end}
    return [span for word in words for span in Term(word).spans(text)]


def _spans(marked: str) -> list[tuple[int, int]]:
    before, *pieces = marked.split(START)
    spans, at = [], len(unmarked(before))
    for piece in pieces:
        spans.append((at, at + max(piece.find(END), 0)))
        at += len(unmarked(piece))
    return spans


def _with_marks(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, at = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > (start := max(start, at)):
            pieces += [text[at:start], START, text[start:end], END]
            at = end
    return "".join(pieces) + text[at:]
