"""Small pieces of text that many modules write: spelling advice, counts and JQL strings."""

from collections.abc import Iterable


def close_matches(word: str, known: Iterable[str], *, cutoff: float = 0.6) -> list[str]:
    """Return up to three known words that resemble `word` in any letter case, the closest first.

    `cutoff` is the least similarity that counts, from 0 to 1.
    """
    import difflib  # here, since only a mistake needs it and every command would pay to load it

    # Sorted, so that the advice does not depend on the order of a set.
    spellings = {each.casefold(): each for each in sorted(known)}
    close = difflib.get_close_matches(word.casefold(), spellings, cutoff=cutoff)
    return [spellings[each] for each in close]


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Suggest the known word that is closest to `word`, or return `otherwise` if none is close."""
    close = close_matches(word, known)
    return f"Did you mean {close[0]}?" if close else otherwise


def counted(count: int, nouns: str) -> str:
    """Write a count with its noun, as in `1 issue` or `1,200 issues`. `nouns` ends in -s."""
    return f"{count:,} {nouns.removesuffix('s') if count == 1 else nouns}"


def jql_string(text: str) -> str:
    """Write any text as a JQL string. Even a project key needs this: DO and IN are keywords."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\t", "\\t") + '"'
