"""Splitting a query into words, strings and symbols."""

from collections.abc import Iterator
from typing import NamedTuple

from gadak.jql.errors import JqlSyntaxError

_SPACES = " \t\r\n\f"
_QUOTES = "\"'"
_SYMBOLS = "=!<>()~,[]|&"
_DOUBLE_SYMBOLS = ("!=", "!~", "<=", ">=", "&&", "||")
_WORD_ENDS = _SPACES + _QUOTES + _SYMBOLS
_ONLY_IN_QUOTES = "{}*/%+^$#@?;"
_ESCAPES = {'"': '"', "'": "'", "\\": "\\", " ": " ", "t": "\t", "n": "\n", "r": "\r"}


class Token(NamedTuple):
    kind: str  # `word`, `string`, `symbol` or `end`
    text: str  # without its quotes, and with escapes undone
    start: int
    end: int

    @property
    def keyword(self) -> str:
        """The token in lower case, to compare with keywords and symbols. A string is neither."""
        is_plain = self.end - self.start == len(self.text) and self.text.isascii()
        return self.text.lower() if is_plain else ""


def tokenize(query: str) -> Iterator[Token]:
    """Yield the tokens, and last of all one of the kind `end`."""
    position = 0
    while position < len(query):
        character = query[position]
        if character in _SPACES:
            position += 1
            continue
        if character in _QUOTES:
            token = _read_string(query, position)
        elif character in _SYMBOLS:
            pair = query[position : position + 2]
            symbol = pair if pair in _DOUBLE_SYMBOLS else character
            token = Token("symbol", symbol, position, position + len(symbol))
        else:
            text, end = _read_until(query, position, _WORD_ENDS)
            _check_word(query[position:end], position)
            token = Token("word", text, position, end)
        yield token
        position = token.end
    end = len(query.rstrip(_SPACES))
    yield Token("end", "", end, end)


def quote(text: str) -> str:
    """Write any text as a JQL string."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\t", "\\t") + '"'


def _read_string(query: str, start: int) -> Token:
    text, end = _read_until(query, start + 1, query[start])
    if end == len(query):
        raise JqlSyntaxError(
            f"This quote is never closed. Add the closing {query[start]}, or write"
            f" \\{query[start]} if it is part of a value.",
            start,
        )
    return Token("string", text, start, end + 1)


def _check_word(word: str, start: int) -> None:
    for offset, character in enumerate(word):
        if character == ";":
            raise JqlSyntaxError("JQL has no semicolon. Take it out, or quote it.", start + offset)
        if character in _ONLY_IN_QUOTES:
            raise JqlSyntaxError(
                f'The character {character} may stand only within quotes. Write "{word[:80]}".',
                start + offset,
            )


def _read_until(query: str, start: int, ends: str) -> tuple[str, int]:
    """Return the text up to the first unescaped one of `ends`, and the offset of that."""
    characters = []
    position = start
    while position < len(query) and (character := query[position]) not in ends:
        if character == "\\":
            character, position = _read_escape(query, position)
        elif (character < " " and character not in "\r\n") or "\x7f" <= character <= "\x9f":
            raise JqlSyntaxError(
                f"A control character cannot stand here. Write \\u{ord(character):04x} for it.",
                position,
            )
        else:
            position += 1
        characters.append(character)
    text = "".join(characters)
    if not text.isascii():
        # Two escapes may be the halves of one character. A half alone would stop SQLite.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text, position


def _read_escape(query: str, start: int) -> tuple[str, int]:
    """Return the character that a backslash introduces, and the offset after the escape."""
    letter, digits = query[start + 1 : start + 2], query[start + 2 : start + 6]
    if letter in _ESCAPES:
        return _ESCAPES[letter], start + 2
    if letter == "u" and len(digits) == 4 and not digits.strip("0123456789abcdefABCDEF"):
        return chr(int(digits, 16)), start + 6
    raise JqlSyntaxError(
        f"\\{letter} is not an escape in JQL. Write \\\\{letter} for a backslash.", start
    )
