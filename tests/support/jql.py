"""The part of JQL that gadak sends. Anything else is refused, so a new query shows up in tests."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from gadak.demo.server import Refusal

_TOKEN = re.compile(r"""\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[<>!]=|[=<>(),]|[\w.-]+)""")
_RESERVED = re.compile(
    "a|all|an|and|as|asc|by|cf|desc|do|empty|end|for|go|if|in|int|is|not|null|on|or|order|set|to",
    re.IGNORECASE,
)
_RANGES = {">=", ">", "<", "<="}
_EQUALITIES = {"=", "!=", "in", "not in"}
_OPERATORS = {
    "project": _EQUALITIES | {"is not empty"},
    "status": _EQUALITIES,
    "statuscategory": {"="},
    "labels": {"=", "in"},
    "id": _EQUALITIES,
    "key": _RANGES | {"!="},
    "created": _RANGES,
    "updated": _RANGES,
}
_ORDERS = {"created asc , key asc": "created", "key asc": "key"}

T = TypeVar("T")


class JqlError(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__(400, message)


@dataclass(frozen=True)
class Clause:
    field: str
    operator: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Group:
    joiner: str  # "and" or "or"
    parts: tuple["Clause | Group", ...]


@dataclass(frozen=True)
class Query:
    conditions: tuple[Clause | Group, ...]  # all must hold
    order: str  # "created" or "key"


def parse(jql: str) -> Query:
    return _Parser(jql).query()


def _conditions(node: Clause | Group) -> tuple[Clause | Group, ...]:
    if isinstance(node, Group) and (node.joiner == "and" or len(node.parts) == 1):
        return tuple(condition for part in node.parts for condition in _conditions(part))
    return (node,)


class _Parser:
    def __init__(self, jql: str) -> None:
        if stray := _TOKEN.sub("", jql).strip():
            raise JqlError(f"Error in the JQL Query: The character '{stray[0]}' is not allowed.")
        self.tokens: list[str] = _TOKEN.findall(jql)[::-1]

    def query(self) -> Query:
        bare = not self.tokens or self.tokens[-1].lower() == "order"
        conditions = () if bare else _conditions(self.either())
        if not self.tokens:
            return Query(conditions, "key")
        self.expect("order by")
        order = _ORDERS.get(" ".join(reversed(self.tokens)).lower())
        if order is None:
            raise self.error("an order that this site can sort by")
        return Query(conditions, order)

    def either(self) -> Group:
        return Group("or", self.several(self.both, "or"))

    def both(self) -> Group:
        return Group("and", self.several(self.term, "and"))

    def term(self) -> Clause | Group:
        if not self.take("("):
            return self.clause()
        inner = self.either()
        self.expect(")")
        return inner

    def clause(self) -> Clause:
        field = self.value().lower()
        if field not in _OPERATORS:
            raise JqlError(
                f"Field '{field}' does not exist or you do not have permission to view it."
            )
        operator = next((name for name in _OPERATORS[field] if self.take(name)), None)
        if operator is None:
            raise self.error(f"an operator that '{field}' supports")
        if operator == "is not empty":
            return Clause(field, operator, ())
        if not operator.endswith("in"):
            value = self.number() if field in ("created", "updated") else self.value()
            return Clause(field, operator, (value,))
        self.expect("(")
        values = self.several(self.value, ",")
        self.expect(")")
        return Clause(field, operator, values)

    def number(self) -> str:
        # In quotes a number means minutes from now, which is never what gadak wants.
        if not self.tokens or not self.tokens[-1].isdecimal():
            raise self.error("epoch milliseconds, unquoted")
        return self.tokens.pop()

    def value(self) -> str:
        if not self.tokens or self.tokens[-1][0] in "=<>!(),":
            raise self.error("a value")
        token = self.tokens.pop()
        if token[0] in "\"'":
            return re.sub(r"\\(.)", r"\1", token[1:-1])
        if _RESERVED.fullmatch(token):
            raise JqlError(
                f"Error in the JQL Query: '{token}' is a reserved JQL word. "
                "You must surround it in quotation marks to use it in a query."
            )
        return token

    def several(self, read: Callable[[], T], separator: str) -> tuple[T, ...]:
        found = [read()]
        while self.take(separator):
            found.append(read())
        return tuple(found)

    def take(self, phrase: str) -> bool:
        words = phrase.split()
        if [token.lower() for token in self.tokens[: -len(words) - 1 : -1]] != words:
            return False
        del self.tokens[-len(words) :]
        return True

    def expect(self, phrase: str) -> None:
        if not self.take(phrase):
            raise self.error(f"'{phrase}'")

    def error(self, expected: str) -> JqlError:
        got = f"'{self.tokens[-1]}'" if self.tokens else "the end of the query"
        return JqlError(f"Error in the JQL Query: Expecting {expected} but got {got}.")
