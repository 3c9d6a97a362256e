"""WAS and CHANGED, on any field whose history the mirror has.

WAS looks for one stay, which is a value held from a start to an end. CHANGED looks for one change.
That one stay or change must meet all the predicates.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gadak.jql import dates
from gadak.jql.comparisons import has_value, split_empty
from gadak.jql.context import Context, SubqueryCompiler, all_of, any_of, complement
from gadak.jql.errors import JqlError
from gadak.jql.fields import EQUALITY, JqlField, Values, members
from gadak.jql.tree import Clause, Empty, FunctionCall, JqlValue, Operand, Predicate
from gadak.model.fields import FieldSpec, Kind

# `field_history` has no row for a move from a status to itself, nor for a stay of no length.
# Jira counts both, so for these fields the changelog is read as well.
_LOGGED_WITH_IDS = ("status", "priority", "resolution", "issue_type")
_FORMER_IDS = """SELECT to_id FROM main.changelog WHERE field = ?1 AND casefold(to_value) = ?2
    UNION SELECT from_id FROM main.changelog WHERE field = ?1 AND casefold(from_value) = ?2"""


class _Side(NamedTuple):
    """The SQL for a field's value in a stay, or on one side of a change."""

    value: str
    value_id: str
    is_logged: bool = False  # if so, `value` is the name of that time


def matches(compiler: SubqueryCompiler, field: JqlField, clause: Clause) -> str:
    """Return the condition for WAS, WAS IN or CHANGED. The negative forms are its complement."""
    assert field.history
    search = _HistorySearch(compiler, field, field.history, clause.predicates)
    found = search.changed() if clause.operator == "changed" else search.was(clause.operands)
    return all_of([field.values.only_if, found]) if field.values else found


class _HistorySearch:
    def __init__(
        self,
        compiler: SubqueryCompiler,
        field: JqlField,
        spec: FieldSpec,
        predicates: Sequence[Predicate],
    ) -> None:
        self._compiler, self._context = compiler, compiler.context
        self._field, self._spec, self._predicates = field, spec, predicates
        self._column = self._context.bind(spec.column)
        self._stays = f"h.item_id = i.item_id AND h.field = {self._column}"

    def was(self, operands: Sequence[Operand]) -> str:
        holds = self._holds(_Side("h.value", "h.value_id"), operands)
        first_author = "iif(h.valid_from = i.created_at, i.reporter_id, NULL)"
        by = self._author_is(Values(first_author), self._authors_at("h.valid_from"))
        tests = ["h.known", holds, self._lasted("h.valid_from", "h.valid_to"), by]
        found = [f"EXISTS (SELECT 1 FROM field_history h WHERE {self._stays} AND {all_of(tests)})"]
        if self._spec.column in _LOGGED_WITH_IDS:
            holds = self._holds(_Side("c.to_value", "c.to_id", True), operands)
            found.append(self._logged([holds, self._lasted("c.at", "c.at")]))
        if self._spec.alias and split_empty(self._field, operands)[1]:
            never_set = f"NOT EXISTS (SELECT 1 FROM field_history h WHERE {self._stays})"
            by = self._author_is(Values("i.reporter_id"))
            found.append(all_of([never_set, self._lasted("i.created_at", "NULL"), by]))
        return any_of(found)

    def changed(self) -> str:
        if self._spec.column in _LOGGED_WITH_IDS:
            old, new = (
                _Side("c.from_value", "c.from_id", True),
                _Side("c.to_value", "c.to_id", True),
            )
            return self._logged([self._went(old, new), self._came("c.at")])
        tests = [
            "h.known AND old.known",
            self._went(_Side("old.value", "old.value_id"), _Side("h.value", "h.value_id")),
            self._came("h.valid_from"),
            self._author_is(self._authors_at("h.valid_from")),
        ]
        return (
            f"EXISTS (SELECT 1 FROM field_history h, field_history old WHERE {self._stays}"
            f" AND old.item_id = i.item_id AND old.field = {self._column}"
            f" AND old.valid_to = h.valid_from AND {all_of(tests)})"
        )

    def _logged(self, tests: list[str]) -> str:
        """Return the condition that some row of the changelog for this field passes the tests."""
        of_field = f"c.field = {self._context.bind(self._spec.jira_id)}"
        condition = all_of([of_field, *tests, self._author_is(Values("c.author_id"))])
        return f"EXISTS (SELECT 1 FROM changelog c WHERE c.item_id = i.item_id AND {condition})"

    def _went(self, old: _Side, new: _Side) -> str:
        sides = {"from": old, "to": new}
        given = (each for each in self._predicates if each.keyword in sides)
        return all_of([self._holds(sides[each.keyword], each.operands) for each in given])

    def _holds(self, side: _Side, operands: Sequence[Operand]) -> str:
        """Return the condition that a stay, or a side of a change, has one of the values."""
        wanted, wants_empty = split_empty(self._field, operands)
        wanted = [former for each in wanted for former in self._with_former_names(each)]
        value = side.value
        if self._field.kind in (Kind.NUMBER, Kind.COUNT, Kind.SECONDS):
            value = f"CAST({value} AS REAL)"
        describe = members if self._spec.many else Values
        ids = describe(side.value_id) if self._field.ids else None
        fields = [self._field._replace(values=describe(value), ids=ids)]
        if side.is_logged:  # a name must find the entry under its other names too
            fields.append(fields[0]._replace(values=None))
        found = [has_value(self._compiler, field, wanted) for field in fields]
        if wants_empty:
            is_set = describe(f"nullif(coalesce({side.value}, {side.value_id}), '')")
            found.append(complement(is_set.some(lambda each: f"{each} IS NOT NULL")))
        return any_of(found)

    def _with_former_names(self, operand: JqlValue | FunctionCall) -> list[JqlValue | FunctionCall]:
        """Replace a name that no entry has today with the ids of the entries that had it."""
        catalog = self._field.catalog
        if (
            isinstance(operand, FunctionCall)
            or self._spec.alias
            or catalog in (None, "users", "projects")
        ):
            return [operand]
        name = operand.text.casefold()
        query = f"SELECT 1 FROM main.{catalog} WHERE ? IN (id, casefold(name))"
        if self._context.rows(query, name):
            return [operand]
        query = f"SELECT id FROM main.{catalog} WHERE id IN ({_FORMER_IDS})"
        ids = self._context.column(query, self._spec.jira_id, name)
        return [JqlValue(each, operand.position, is_number=True) for each in ids] or [operand]

    def _lasted(self, start: str, end: str) -> str:
        """Return the condition that a stay meets the predicates on time."""
        bind = self._context.bind

        def fits(keyword: str, span: dates.Span) -> str:
            if keyword == "before":
                return f"{start} < {bind(span.start)}"
            if keyword == "after":
                return f"({end} IS NULL OR {end} > {bind(span.end)})"
            ends_later = f"({end} IS NULL OR {end} > {bind(span.start)})"
            return f"({start} < {bind(span.end)} AND {ends_later})"

        return all_of(any_of(fits(word, span) for span in spans) for word, spans in self._periods())

    def _came(self, at: str) -> str:
        """Return the condition that a change meets the predicates on time."""
        operators = {"before": "<", "after": ">", "on": "=", "during": "="}
        return all_of(
            any_of(
                dates.compare_with_span(self._context, at, operators[word], span) for span in spans
            )
            for word, spans in self._periods()
        )

    def _periods(self) -> list[tuple[str, list[dates.Span]]]:
        timed = (each for each in self._predicates if each.keyword not in ("by", "from", "to"))
        return [(each.keyword, _spans(self._context, each)) for each in timed]

    def _authors_at(self, instant: str) -> Values:
        rows = f"SELECT 1 FROM changelog c WHERE c.item_id = i.item_id AND c.at = {instant} AND"
        if not self._spec.alias:  # a custom field may be logged under the name of its role
            rows += f" c.field = {self._context.bind(self._spec.jira_id)} AND"
        return Values("c.author_id", rows)

    def _author_is(self, *authors: Values) -> str:
        """Return the condition that one of the authors meets each predicate BY."""
        conditions = []
        for predicate in (each for each in self._predicates if each.keyword == "by"):
            people = _without_empty(predicate)
            fields = (JqlField("BY", Kind.USER, EQUALITY, ids=each) for each in authors)
            conditions.append(any_of(has_value(self._compiler, each, people) for each in fields))
        return all_of(conditions)


def _spans(context: Context, predicate: Predicate) -> list[dates.Span]:
    spans = [dates.period_of(context, operand) for operand in _without_empty(predicate)]
    if predicate.keyword == "during":
        if len(spans) != 2 or spans[0].start >= spans[1].end:
            problem = "DURING takes two dates, the earlier first: DURING (2026-03-01, now())."
            raise JqlError(problem, predicate.position)
        return [dates.Span(spans[0].start, spans[1].end)]
    if predicate.keyword != "on" and len(spans) > 1:
        raise JqlError(f"{predicate.keyword.upper()} takes one date.", predicate.position)
    return spans


def _without_empty(predicate: Predicate) -> list[JqlValue | FunctionCall]:
    operands = [each for each in predicate.operands if not isinstance(each, Empty)]
    if len(operands) < len(predicate.operands):
        raise JqlError(f"{predicate.keyword.upper()} does not take EMPTY.", predicate.position)
    return operands
