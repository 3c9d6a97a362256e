"""Splitting SQL into tokens, so that checks do not mistake a comment or a text for code.

Every `gadak sql` call runs this, so it does without `re`, which is slow to import.
"""

from collections.abc import Collection, Sequence

NAME, QUOTED_NAME, TEXT, NUMBER, PARAMETER, SYMBOL = range(6)

_CLOSING_QUOTES = {"'": "'", '"': '"', "`": "`", "[": "]"}
_LONG_SYMBOLS = ("->>", "->", "<=", ">=", "<>", "!=", "==", "||")


class Token:
    """`value` has no quotes around it. A name is in lower case, as SQLite ignores its case."""

    __slots__ = ("end", "kind", "start", "value")

    def __init__(self, kind: int, value: str, start: int, end: int) -> None:
        self.kind, self.value, self.start, self.end = kind, value, start, end

    @property
    def name(self) -> str | None:
        """The keyword or identifier, however it is quoted. None for any other token."""
        return self.value.lower() if self.kind in (NAME, QUOTED_NAME) else None

    @property
    def code(self) -> str | None:
        """The keyword, unquoted identifier or symbol. None for any other token."""
        return self.value if self.kind in (NAME, SYMBOL) else None


def tokenize(sql: str) -> list[Token]:
    """Return the tokens of a query, without its comments. It need not be valid SQL."""
    tokens = []
    position = 0
    while position < len(sql):
        if sql[position].isspace():
            position += 1
        elif sql.startswith("--", position):
            position = _after(sql, "\n", position + 2)
        elif sql.startswith("/*", position):
            position = _after(sql, "*/", position + 2)
        else:
            tokens.append(_token_at(sql, position))
            position = tokens[-1].end
    return tokens


def _token_at(sql: str, start: int) -> Token:
    first = sql[start]
    if closing := _CLOSING_QUOTES.get(first):
        end = _after(sql, closing, start + 1)
        while closing == first and sql.startswith(closing, end):  # a doubled quote
            end = _after(sql, closing, end + 1)
        value = sql[start + 1 : end - 1].replace(closing * 2, closing)
        return Token(TEXT if first == "'" else QUOTED_NAME, value, start, end)
    if first.isalnum() or first in "_:@$?":
        inner = "_." if first.isdigit() else "_"
        end = start + 1
        while end < len(sql) and (sql[end].isalnum() or sql[end] in inner):
            end += 1
        if first in ":@$?":
            return Token(PARAMETER, sql[start + 1 : end], start, end)
        return Token(NUMBER if first.isdigit() else NAME, sql[start:end].lower(), start, end)
    symbol = next((each for each in _LONG_SYMBOLS if sql.startswith(each, start)), first)
    return Token(SYMBOL, symbol, start, start + len(symbol))


def _after(sql: str, closing: str, start: int) -> int:
    found = sql.find(closing, start)
    return len(sql) if found < 0 else found + len(closing)


def strictly_quoted(sql: str, tokens: Sequence[Token], names: Collection[str]) -> str:
    """Rewrite a query so that these names are never text, and it compiles without parameters.

    SQLite takes an unknown name in double quotes for a text, but not one in backticks.
    """
    parts, copied_to = [], 0
    for token in tokens:
        if token.kind == QUOTED_NAME and token.name in names:
            replacement = "`" + token.value.replace("`", "``") + "`"
        elif token.kind == PARAMETER:
            replacement = " NULL "
        else:
            continue
        parts += [sql[copied_to : token.start], replacement]
        copied_to = token.end
    return "".join([*parts, sql[copied_to:]])
