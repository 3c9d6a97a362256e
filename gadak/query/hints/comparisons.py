"""Finding the places where a query compares a column with fixed values."""

from __future__ import annotations

from gadak.query.tokens import NAME, NUMBER, PARAMETER, QUOTED_NAME, TEXT, Token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

EQUALITIES = ("=", "==", "!=", "<>", "in", "is")
_OPERATORS = (*EQUALITIES, "<", "<=", ">", ">=", "between")
_ARITHMETIC = ("||", "+", "-", "*", "/", "%", "->", "->>", "collate")


class Comparison:
    """Such as `i.status IN ('a', 'b')`, or `custom ->> 'severity' = :level`."""

    def __init__(self, before: Sequence[Token], operator: str, after: Sequence[Token]) -> None:
        self.before = before  # the last few tokens in front of the operator
        self.operator = operator
        self.after = after  # the first few tokens behind it
        self.values: list[object] = []  # the texts and numbers, where they stand alone

    @property
    def column(self) -> str | None:
        """The column on the left, if that is all there is on the left."""
        return self.before[-1].name if self.before else None

    @property
    def texts(self) -> list[str]:
        return [value for value in self.values if isinstance(value, str)]


def find_comparisons(tokens: Sequence[Token], params: Mapping[str, object]) -> Iterator[Comparison]:
    for index, token in enumerate(tokens):
        if token.code is None or token.code not in _OPERATORS:
            continue
        left_end = index - 1 if _code(tokens, index - 1) == "not" else index
        right = index + 2 if _code(tokens, index + 1) == "not" else index + 1
        comparison = Comparison(
            tokens[max(0, left_end - 3) : left_end], token.code, tokens[right : right + 3]
        )
        for position in _value_positions(tokens, token.code, right):
            value = _value(tokens[position], params)
            if value is not None and _code(tokens, position + 1) not in _ARITHMETIC:
                comparison.values.append(value)
        yield comparison


def _value_positions(tokens: Sequence[Token], operator: str, start: int) -> Iterator[int]:
    if operator == "in":
        separator = "("
        while _code(tokens, start) == separator and start + 1 < len(tokens):
            yield start + 1
            start, separator = start + 2, ","
    elif start < len(tokens):
        yield start
        if operator == "between" and _code(tokens, start + 1) == "and" and start + 2 < len(tokens):
            yield start + 2


def _value(token: Token, params: Mapping[str, object]) -> object:
    if token.kind == TEXT:
        return token.value
    if token.kind == NUMBER and token.value.replace(".", "", 1).isdecimal():
        return float(token.value)
    return params.get(token.value) if token.kind == PARAMETER else None


def _code(tokens: Sequence[Token], index: int) -> str | None:
    return tokens[index].code if 0 <= index < len(tokens) else None


def names_defined(tokens: Sequence[Token]) -> set[str | None]:
    """Return the names that the query gives with AS. They may hide columns of the same name."""
    return {
        token.name
        for index, token in enumerate(tokens)
        if token.kind in (NAME, QUOTED_NAME) and _code(tokens, index - 1) == "as"
    }
