"""Lists of keys as people type them: repeated, or between commas, semicolons or spaces."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


def split_words(texts: str | Sequence[str], spell: Callable[[str], str] = str) -> list[str]:
    """Return the distinct words, sorted. `spell` normalises each one first."""
    text = texts if isinstance(texts, str) else " ".join(texts)
    return sorted({spell(word) for word in text.replace(",", " ").replace(";", " ").split()})


def split_keys(texts: str | Sequence[str]) -> list[str]:
    """Return the distinct project keys in capitals, sorted."""
    return split_words(texts, str.upper)
