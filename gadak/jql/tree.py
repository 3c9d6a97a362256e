"""A parsed query. Each `position` is an offset into the query's text."""

from collections.abc import Iterator
from typing import NamedTuple

FILTER_FIELDS = ("filter", "request", "savedfilter", "searchrequest")


class JqlValue(NamedTuple):
    """A word, a string or a number."""

    text: str
    position: int
    is_number: bool = False  # bare digits, which Jira reads as an id before it tries a name


class Empty(NamedTuple):
    """The keyword EMPTY, or NULL."""

    position: int


class FunctionCall(NamedTuple):
    """A function with its arguments."""

    name: str
    arguments: tuple[JqlValue, ...]
    position: int


Operand = JqlValue | Empty | FunctionCall


class FieldName(NamedTuple):
    name: str  # `cf[123]` is spelt so, whatever its case and spacing were
    position: int
    selector: tuple[str, ...] = ()  # `key` and `.a` of `issue.property[key].a`


class Predicate(NamedTuple):
    """What narrows WAS or CHANGED, such as `AFTER -1w`."""

    keyword: str  # in lower case
    operands: tuple[Operand, ...]
    position: int


class Clause(NamedTuple):
    field: FieldName
    operator: str  # in lower case, such as `!=`, `not in` or `was not in`
    operands: tuple[Operand, ...]  # lists within lists are flattened
    predicates: tuple[Predicate, ...] = ()


class Not(NamedTuple):
    part: "Condition"


class Group(NamedTuple):
    joiner: str  # `AND` or `OR`
    parts: tuple["Condition", ...]


Condition = Clause | Not | Group


class SortKey(NamedTuple):
    field: FieldName
    direction: str | None  # `ASC` or `DESC`; None leaves it to the field


class Query(NamedTuple):
    text: str
    condition: Condition | None  # None matches every issue
    sort: tuple[SortKey, ...]
    order_start: int  # where ORDER BY begins, or the length of the text


def clauses(condition: Condition | None) -> Iterator[Clause]:
    """Yield every clause of a condition, from left to right."""
    if isinstance(condition, Clause):
        yield condition
    elif isinstance(condition, Not):
        yield from clauses(condition.part)
    elif condition:
        for part in condition.parts:
            yield from clauses(part)


def named_filters(query: Query) -> list[str]:
    """Return the id or name of each saved filter that a `filter =` clause refers to."""
    return [
        operand.text
        for clause in clauses(query.condition)
        if clause.field.name.lower() in FILTER_FIELDS
        for operand in clause.operands
        if isinstance(operand, JqlValue)
    ]
