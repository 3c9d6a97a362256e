"""The small language after `~`, which Jira takes from Lucene, and matching a text against it.

The search index cannot do this alone: it has no custom fields and no past, it joins an issue's
comments, and it stems the words of a phrase. So the index only narrows the candidates.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import NamedTuple

from gadak.text import bigrams
from gadak.text.folding import without_accents

MAX_NESTING = 10
MAX_WORDS = 200

_STOP_WORDS = """a an and are as at be but by for if in into is it no not of on or such that the
    their then there these they this to was will with"""
_TOKEN = re.compile(
    r"""(?P<operator>(?:AND|OR|NOT)(?![^\s()"])|&&|\|\||[()]|[!+-](?=\S))
    | "(?P<phrase>(?:[^"\\]|\\.)*)" (?:~(?P<distance>\d{1,6}))? (?:\^[\d.]+)?
    | (?P<word>(?:[^\s()"\\]|\\.?)+)
    | (?P<unclosed>")""",
    re.VERBOSE | re.DOTALL,
)


class TextTerm(NamedTuple):
    """Words that must stand side by side, or near each other. They may hold `*` and `?`."""

    words: tuple[str, ...]
    is_stemmed: bool
    distance: int = 0  # how many other words may stand among them, in any order


class TextSearch(NamedTuple):
    """A parsed search: all `required`, no `forbidden`, and an optional term if none is required."""

    required: tuple["TextTerm | TextSearch", ...]
    optional: tuple["TextTerm | TextSearch", ...]
    forbidden: tuple["TextTerm | TextSearch", ...]


@lru_cache(maxsize=256)
def parse_search(text: str) -> TextSearch | None:
    """Return None if there is no word to look for. Raises ValueError with the cause."""
    if len(bigrams.words(text)) > MAX_WORDS:
        raise ValueError(f"it has more than the limit of {MAX_WORDS} words")
    return _parse_group(_TOKEN.finditer(text), 0)


def _parse_group(tokens: Iterator[re.Match[str]], depth: int) -> TextSearch | None:
    if depth > MAX_NESTING:
        raise ValueError(f"its parentheses are nested deeper than the limit of {MAX_NESTING}")
    parts: list[tuple[str, TextTerm | TextSearch]] = []
    joiner = sign = ""
    for token in tokens:
        operator = token["operator"]
        if operator == ")":
            if not depth:
                raise ValueError("a parenthesis closes none")
            break
        if operator in ("AND", "&&", "OR", "||"):
            joiner = "optional" if operator in ("OR", "||") else "required"
        elif operator and operator != "(":
            sign = operator
        else:
            part = _parse_group(tokens, depth + 1) if operator else _read_term(token)
            # As in Lucene, OR makes its two neighbours optional. It has no precedence.
            if joiner and parts and parts[-1][0] != "forbidden":
                parts[-1] = (joiner, parts[-1][1])
            if part:
                parts.append(("forbidden" if sign not in ("", "+") else joiner or "required", part))
            joiner = sign = ""
    else:
        if depth:
            raise ValueError("a parenthesis is never closed")
    by_role = {
        role: tuple(part for each, part in parts if each == role) for role in TextSearch._fields
    }
    return TextSearch(**by_role) if parts else None


def _read_term(token: re.Match[str]) -> TextTerm | None:
    if token["unclosed"]:
        raise ValueError("a quote is never closed")
    text = token["word"] or token["phrase"]
    if token["word"]:
        text = re.sub(r"\^[\d.]+$", "", text)  # a boost changes only the ranking
        if re.search(r"\w~[\d.]*$", text):
            raise ValueError("gadak has no fuzzy search, so take the ~ off the word")
    text = unicodedata.normalize("NFC", re.sub(r"\\[*?]", " ", text)).lower()
    words = [run for word in re.findall(r"(?:[^\W_]|[*?])+", text) for run in bigrams.runs(word)]
    words = [word for word in words if word.strip("*?")]
    if not words or (token["word"] and len(words) == 1 and words[0] in _STOP_WORDS.split()):
        return None
    return TextTerm(tuple(words), bool(token["word"]), int(token["distance"] or 0))


def index_query(search: TextSearch | TextTerm) -> str | None:
    """Return an FTS5 query that finds at least the matches, or None if there is none."""
    if isinstance(search, TextTerm):
        words = [f'"{word}"' for word in search.words if _is_indexed(word)]
        return f"({' AND '.join(words)})" if words else None
    required = list(filter(None, map(index_query, search.required)))
    optional = list(filter(None, map(index_query, search.optional)))
    if search.required:
        return f"({' AND '.join(required)})" if required else None
    return f"({' OR '.join(optional)})" if 0 < len(optional) == len(search.optional) else None


def index_is_exact(search: TextSearch | TextTerm) -> bool:
    """Tell whether `index_query` finds nothing but the matches."""
    if isinstance(search, TextTerm):
        return search.is_stemmed and len(search.words) == 1 and _is_indexed(search.words[0])
    return not search.forbidden and all(map(index_is_exact, search.required or search.optional))


def _is_indexed(word: str) -> bool:
    return word.isalnum() and not bigrams.is_cjk(word)


def text_matches(text: object, query: str) -> bool:
    """The SQL function `jql_match`: whether a text matches what stands after `~`."""
    search = parse_search(query)
    return text is not None and search is not None and _Text(str(text)).matches(search)


class _Text:
    def __init__(self, text: str) -> None:
        self._folded = _fold(text)

    @cached_property
    def _words(self) -> list[str]:
        words = bigrams.words(self._folded)
        return words if self._folded.isascii() else [r for w in words for r in bigrams.runs(w)]

    def matches(self, search: TextSearch | TextTerm) -> bool:
        if isinstance(search, TextTerm):
            return self._has_term(search)
        if search.required:
            is_found = all(map(self.matches, search.required))
        else:
            is_found = not search.optional or any(map(self.matches, search.optional))
        return is_found and not any(map(self.matches, search.forbidden))

    def _has_term(self, term: TextTerm) -> bool:
        places = []
        for word in term.words:
            places.append(self._places_of(_fold(word), term.is_stemmed))
            if not places[-1]:
                return False
        if term.distance:
            reach = len(places) + term.distance
            starts = set().union(*places)
            return any(
                all(any(0 <= at - start < reach for at in each) for each in places)
                for start in starts
            )
        return any(all(start + n in each for n, each in enumerate(places)) for start in places[0])

    def _places_of(self, wanted: str, is_stemmed: bool) -> set[int]:
        """Return the index of each word of the text that fits."""
        clue, fits = _word_test(wanted, is_stemmed)
        if clue not in self._folded:
            return set()
        return {at for at, word in enumerate(self._words) if clue in word and fits(word)}


def _word_test(wanted: str, is_stemmed: bool) -> tuple[str, Callable[[str], bool]]:
    """Return some letters that every fitting word has, and the slower test of a whole word."""
    if not wanted.isalnum():
        return max(re.split(r"[*?]", wanted), key=len), lambda word: fnmatchcase(word, wanted)
    if bigrams.is_cjk(wanted):  # these scripts put no spaces between words
        return wanted, lambda word: True
    if not is_stemmed:
        return wanted, lambda word: word == wanted
    # Stemming cuts a word's end off, and may respell the last two letters of the rest.
    stem = _stem(wanted)
    start = stem[: max(1, len(stem) - 2)]
    return start, lambda word: word.startswith(start) and _stem(word) == stem


def _fold(text: str) -> str:
    """Drop letter case and accents, as the index does."""
    return text.lower() if text.isascii() else without_accents(text.lower())


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Ask SQLite for a word's stem, so that this module and the index always agree."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = 'porter unicode61')")
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, row)")
        db.execute("INSERT INTO words VALUES (?)", [word])
        stems = db.execute("SELECT term FROM stems").fetchall()
    return str(stems[0][0]) if len(stems) == 1 else word
