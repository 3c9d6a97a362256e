"""Chinese, Japanese and Korean text as pairs of characters.

These scripts do not set words off with spaces, so SQLite's tokenizers take a whole clause for
one word. Indexing overlapping pairs lets a search for `결제` find `간편결제가`.
"""

import re
import unicodedata

_CJK = r"\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003134f"
_CJK_RUN = re.compile(f"([{_CJK}]+)")
_WORD = re.compile(r"[^\W_]+")


def bigrams(text: str) -> str:
    """Return the extra tokens to index for `text`. There are none without CJK characters."""
    if text.isascii():
        return ""
    text = unicodedata.normalize("NFC", text)
    if not _CJK_RUN.search(text):
        return ""
    mixed = (word for word in words(text) if _CJK_RUN.search(word))
    return " ".join(token for word in mixed for run in runs(word) for token in _tokens(run))


def query_tokens(word: str) -> tuple[list[str], bool]:
    """Return the tokens that find `word` inside a longer one, and whether the last is a prefix."""
    parts = runs(word)
    tokens = [token for run in parts for token in _tokens(run)]
    if not is_cjk(parts[-1]):
        return tokens, False
    # The text may go on where the query stops, so its last character may start a pair there.
    return (tokens, True) if len(parts[-1]) == 1 else (tokens[:-1], False)


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def runs(word: str) -> list[str]:
    """Split where CJK characters meet others, as in `retry를`."""
    return [run for run in _CJK_RUN.split(word) if run]


def is_cjk(run: str) -> bool:
    return bool(_CJK_RUN.match(run))


def _tokens(run: str) -> list[str]:
    # The last token is a lone character, so every character starts a token, and a phrase of
    # pairs cannot match across two runs.
    return [run[i : i + 2] for i in range(len(run))] if is_cjk(run) else [run]
