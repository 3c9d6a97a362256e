"""The words of a search, as terms for the full-text index. None is ever read as FTS syntax."""

from __future__ import annotations

# Punctuation that is stripped from the ends of a word. Other symbols, as in `c++`, are part of it.
_BEFORE = "([{<'`*“‘「『（¿¡"  # noqa: RUF001
_AFTER = ")]}>'`*”’」』）.,;:?!…。、？！"  # noqa: RUF001


class SearchTerm:
    """A word, or the words between a pair of quotes."""

    def __init__(self, text: str) -> None:
        self.text = text
        phrases = _cjk_phrases(text)
        self.cjk = phrases is not None
        self.query = " AND ".join(phrases or [f'"{text}"'])
        # The index drops symbols, and keeps CJK words apart from their neighbours. So only the
        # text itself can tell `c++` from `c`, or that such words stand side by side.
        self.symbol = next((c for c in (text[-1], text[0]) if not c.isalnum()), "")
        self.needs_check = self.cjk and " " in text

    def parts(self) -> list[SearchTerm]:
        """Return each of its words as a term."""
        return parse_terms("".join(c if c.isalnum() else " " for c in self.text))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Find the term in NFC text, letter for letter but in any case."""
        import re

        gap = r"[\W_]+"
        pattern = gap.join(map(re.escape, self.text.split()))
        if self.text[0].isascii() and self.text[0].isalnum():
            pattern = f"(?<![a-z0-9]){pattern}"
        if self.text[-1].isascii() and self.text[-1].isalnum():
            pattern += "(?![a-z0-9])"
        return [found.span() for found in re.finditer(pattern, text, re.IGNORECASE)]


def parse_terms(text: str) -> list[SearchTerm]:
    """Split text into words and quoted phrases. The index cannot find bare punctuation."""
    text = "".join(" " if c < " " or "\ud800" <= c <= "\udfff" else c for c in composed(text))
    parts = text.replace("“", '"').replace("”", '"').split('"')
    found: list[str] = []
    for index, part in enumerate(parts):
        quoted = index % 2 == 1 and index < len(parts) - 1
        found += [" ".join(part.split())] if quoted else part.split()
    bare = dict.fromkeys(each.lstrip(_BEFORE + " ").rstrip(_AFTER + " ") for each in found)
    return [SearchTerm(each) for each in bare if any(map(str.isalnum, each))]


def composed(text: str) -> str:
    """Normalise text to NFC, so that an accented letter or a Korean syllable has one spelling."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def _cjk_phrases(text: str) -> list[str] | None:
    """Return an FTS phrase for each word, or None if there is no Chinese, Japanese or Korean."""
    if text.isascii():  # Most searches end here, without the import below.
        return None
    from gadak.text.bigrams import bigrams, query_tokens, words

    if not bigrams(text):
        return None
    phrases = []
    for tokens, ends_in_prefix in map(query_tokens, words(text)):
        phrase = f'"{" ".join(tokens)}"'
        phrases.append(f"{phrase}*" if ends_in_prefix else phrase)
    return phrases
