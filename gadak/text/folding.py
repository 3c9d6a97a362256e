"""Folding names, so that different spellings of one name compare as equal."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """Ignore letter case, padding, curly apostrophes and Unicode's variants of a character."""
    folded = unicodedata.normalize("NFKC", name).strip().casefold()
    return folded.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


@lru_cache(maxsize=4096)
def fold_accents_and_case(name: str) -> str:
    """Return a name in lower case, without Latin accents and with single spaces.

    The ids that an import invents are hashes of this spelling. Mirrors store them, so it must
    not change.
    """
    return " ".join(without_accents(unicodedata.normalize("NFKC", name)).casefold().split())


def without_accents(text: str) -> str:
    """Remove the accents of Latin letters, as the search index does."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", letters)
