"""Lists of keys as people type them: repeated, or between commas, semicolons or spaces."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


def split_words(texts: str | Sequence[str], spell: Callable[[str], str] = str) -> list[str]:
    """Each once, sorted."""
    text = texts if isinstance(texts, str) else " ".join(texts)
    return sorted({spell(word) for word in text.replace(",", " ").replace(";", " ").split()})


def split_keys(texts: str | Sequence[str]) -> list[str]:
    """Project keys, typed in any case."""
    return split_words(texts, str.upper)
