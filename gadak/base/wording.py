"""Turns of phrase that many messages share."""

import difflib
from collections.abc import Iterable


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Suggest the known word that is closest to `word`, or return `otherwise` if none is close."""
    close = difflib.get_close_matches(word, known, 1)
    return f"Did you mean {close[0]}?" if close else otherwise


def counted(count: int, nouns: str) -> str:
    """Write a count with its noun, as in `1 issue` or `1,200 issues`. `nouns` ends in -s."""
    return f"{count:,} {nouns.removesuffix('s') if count == 1 else nouns}"
