"""From the name of a field in JQL to where the mirror keeps its values.

Most fields come from the registry. The SQL here calls the issue `i`, a row of `issues_full`.
"""

from collections.abc import Callable
from typing import NamedTuple

from gadak.jql.context import FALSE, TRUE, Context, all_of, complement, unknown_name
from gadak.jql.errors import JqlError, UnsupportedError
from gadak.jql.tree import FieldName, Value
from gadak.model.fields import BUILT_IN, FieldSpec, Kind

EQUALITY = frozenset({"=", "!=", "in", "not in"})
EMPTINESS = frozenset({"is", "is not"})
ORDER = frozenset({"<", "<=", ">", ">="})
SEARCH = frozenset({"~", "!~"})
HISTORY = frozenset({"was", "was not", "was in", "was not in", "changed"})

_ORDERED_KINDS = (Kind.NUMBER, Kind.COUNT, Kind.SECONDS, Kind.DATE, Kind.DATETIME)
_ORDERED_CATALOGS = ("priorities", "resolutions", "versions")
_BY_JQL_NAME = {name: spec for spec in BUILT_IN for name in spec.jql_names}


class Values(NamedTuple):
    """SQL for an issue's values of one field, of which there may be none, one or many."""

    value: str
    rows: str = ""  # for many values: a query for their rows, which ends in WHERE or AND
    is_correlated: bool = True  # if not, `rows` selects the `item_id` of every issue's values
    only_if: str = TRUE  # a condition without which the issue has no value

    def some(self, test: Callable[[str], str]) -> str:
        """Return the condition that some value passes a test, which is given the value's SQL."""
        condition = test(self.value)
        if not self.rows or condition == FALSE:
            return all_of([self.only_if, condition])
        if self.is_correlated:
            return f"EXISTS ({self.rows} {condition})"
        return f"i.item_id IN ({self.rows} {condition})"


class Field(NamedTuple):
    """A field that a clause can name. It has `ids` or `values`, or both."""

    name: str
    kind: Kind
    operators: frozenset[str]
    values: Values | None = None  # text, numbers, times, keys, or the names of options
    ids: Values | None = None  # where there are `values` too, these are slower to read
    catalog: str | None = None
    shown: str | None = None  # the SQL of its value as a column of the result
    history: FieldSpec | None = None  # the field in `field_history`
    has_past: bool = True  # whether it can be read under `--as-of`

    def has_any_value(self) -> str:
        values = self.values or self.ids
        assert values
        return values.some(lambda value: f"{value} IS NOT NULL")

    def has_no_value(self) -> str:
        values = self.values or self.ids
        if values and not values.rows and values.only_if == TRUE:
            return f"{values.value} IS NULL"  # which, unlike a complement, can use an index
        return complement(self.has_any_value())


def find_fields(context: Context, field: FieldName) -> list[Field]:
    """Return the field of this name, or all of them if several custom fields share it."""
    name = field.name.casefold()
    spec = _BY_JQL_NAME.get(name)
    if spec and not field.selector and spec.column not in ("sprint_name", "parent_key"):
        found = [registered(context, spec, field.name)]
    else:
        found = _find_other_fields(context, field)
    if context.is_past and not all(each.has_past for each in found):
        raise UnsupportedError(
            f"{field.name} cannot be used on a past day, as the mirror has only its present value.",
            field.position,
        )
    return found


def _find_other_fields(context: Context, field: FieldName) -> list[Field]:
    from gadak.jql import custom_fields, special_fields

    if special := special_fields.find(context, field):
        return [special]
    if not field.selector and (custom := custom_fields.find(context, field)):
        return custom
    if stand_in := special_fields.find_stand_in(context, field):
        return [stand_in]
    special_fields.refuse_if_known(field)
    otherwise = "`gadak fields` lists the custom fields."
    known = [*_BY_JQL_NAME, *special_fields.NAMES, *custom_fields.names(context)]
    raise unknown_name("field", Value(field.name, field.position), known, otherwise)


def registered(context: Context, spec: FieldSpec, name: str) -> Field:
    """Describe a field of the registry, built in or custom."""
    if spec.alias:
        path = context.bind(f'$."{spec.alias}"')
        shown = f"(i.custom ->> {path})"
        values = members(f"i.custom, {path}") if spec.many else Values(shown)
    else:
        shown = f"i.{spec.column}"
        values = members(shown) if spec.many else Values(shown)
    field = Field(
        name,
        spec.kind,
        operators_of(spec),
        values=values,
        catalog=spec.catalog,
        shown=shown,
        history=spec if spec.has_history else None,
        has_past=spec.has_history or spec.column in ("created_at", "updated_at"),
    )
    if spec.kind is Kind.PROJECT:
        return field
    if spec.id_column:
        ids = members(f"i.{spec.id_column}") if spec.many else Values(f"i.{spec.id_column}")
        return field._replace(ids=ids, values=None)
    if spec.catalog or spec.kind in (Kind.OPTION, Kind.CASCADE):
        return field._replace(ids=_present_ids(context, spec))
    return field


def operators_of(spec: FieldSpec) -> frozenset[str]:
    operators = EQUALITY | EMPTINESS
    if spec.kind is Kind.RICH_TEXT or spec.column == "summary":
        operators = SEARCH | EMPTINESS
    elif spec.kind is Kind.TEXT:
        operators |= SEARCH  # Jira takes = for some, such as a URL, and ~ for others
    elif spec.catalog == "versions" or spec.column == "key":
        operators |= ORDER | SEARCH
    elif spec.kind in _ORDERED_KINDS or spec.catalog in _ORDERED_CATALOGS:
        operators |= ORDER
    return operators | HISTORY if spec.has_history else operators


def members(json_array: str) -> Values:
    """Describe the members of a JSON array."""
    return Values("member.value", f"SELECT 1 FROM json_each({json_array}) member WHERE")


def in_utc(time: str) -> str:
    """Return the SQL that spells a time from Jira's payload as the mirror spells its own."""
    # SQLite reads the offset +09:00, but not Jira's +0900.
    with_colon = f"substr({time}, 1, 26) || ':' || substr({time}, 27)"
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', iif(length({time}) = 28, {with_colon}, {time}))"


def _present_ids(context: Context, spec: FieldSpec) -> Values:
    """Read ids from `field_history`, for a field that `issues` shows by name only."""
    each_member = ", json_each(h.value_id) member" if spec.many else ""
    return Values(
        "member.value" if spec.many else "h.value_id",
        f"SELECT 1 FROM field_history h{each_member} WHERE h.item_id = i.item_id"
        f" AND h.field = {context.bind(spec.column)} AND h.valid_to IS NULL AND",
    )


def check_operator(field: Field, operator: str, position: int) -> None:
    """Refuse an operator that the field lacks, and say which it has."""
    if operator in field.operators:
        return
    if operator in HISTORY:
        raise UnsupportedError(
            f"The mirror has no history of {field.name}, so it takes neither WAS nor CHANGED.",
            position,
        )
    usual_order = ("=", "!=", "in", "not in", "<", "<=", ">", ">=", "~", "!~", "is", "is not")
    taken = ", ".join(each.upper() for each in usual_order if each in field.operators)
    advice = f"It takes {taken}." if taken else "It can only be sorted on."
    raise JqlError(f"{field.name} does not take {operator.upper()}. {advice}", position)
