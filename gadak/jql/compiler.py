"""Compiling JQL to a condition in SQL, on an issue that is called `i`.

The SQL names its tables plainly, so it reads whichever instant the connection shows.
"""

from collections.abc import Callable, Sequence
from functools import partial

from gadak.jql import comparisons, names
from gadak.jql.context import FALSE, TRUE, Context, all_of, any_of, complement
from gadak.jql.errors import JqlError, UnsupportedError
from gadak.jql.fields import (
    EQUALITY,
    HISTORY,
    ORDER,
    WORKLOGS,
    JqlField,
    check_operator,
    find_fields,
)
from gadak.jql.parser import MAX_NESTING, parse
from gadak.jql.tree import (
    FILTER_FIELDS,
    Clause,
    Condition,
    Empty,
    FunctionCall,
    Group,
    JqlValue,
    Not,
    Query,
)

# The clauses of filters and subqueries count too. SQLite slows down quadratically with them.
MAX_CLAUSES = 300

# Before 3.46, SQLite's parser gives up on some thirty levels of parentheses.
_MAX_SQL_NESTING = 5
MAX_QUERY_NESTING = 20  # filters and subqueries within each other
# Jira's NOT is not a complement. It turns each operator within it into its opposite.
_OPPOSITES = {
    "=": "!=",
    "in": "not in",
    "is": "is not",
    "~": "!~",
    "<": ">=",
    ">": "<=",
    "was": "was not",
    "was in": "was not in",
    "changed": "not changed",
}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}
_NEGATIVE = ("!=", "not in", "is not", "!~", "was not", "was not in", "not changed")
IS_FINISHED = "i.status_category = 'done'"


class Compiler:
    def __init__(self, context: Context, *, as_jira_lists: bool = False) -> None:
        self.as_jira_lists = as_jira_lists  # whether archiving hides finished work too
        self.context = context
        self.subqueries: list[Query] = []  # those given to functions, which may leave the scope
        self._clause_count = 0
        self._depth = 0  # of groups within groups, through every filter and subquery
        self._sql_depth = 0  # the same, within one SELECT
        self._origins: list[str] = []  # what is being compiled, from the outside in

    def is_not_archived(self) -> str:
        """Return the condition that leaves out archived issues, which Jira's search never finds."""
        if not self.context.rows("SELECT 1 FROM main.archived_items LIMIT 1"):
            return TRUE
        is_listed = "i.item_id NOT IN (SELECT item_id FROM archived_items)"
        return is_listed if self.as_jira_lists else any_of([is_listed, IS_FINISHED])

    def condition(self, query: Query, origin: str = "JQL") -> str:
        """Compile a query's condition. Errors call the query `origin`."""
        self._origins.append(origin)
        try:
            if len(self._origins) > MAX_QUERY_NESTING:
                limit = f"the limit of {MAX_QUERY_NESTING}"
                raise JqlError(f"Filters and subqueries are nested deeper than {limit}.")
            return self._compile(query.condition, False) if query.condition else TRUE
        except JqlError as error:
            error.locate(query.text, origin)
            raise
        finally:
            self._origins.pop()

    def issues_of(self, jql: JqlValue, function: str) -> str:
        """Compile the query that a function is given. Return the name of a table of its issues."""
        origin = f"The query in {function}()"
        query = parse(jql.text, origin)
        self.subqueries.append(query)
        is_listed = self.is_not_archived()
        return self.table_of(lambda: all_of([self.condition(query, origin), is_listed]))

    def table_of(self, compile_condition: Callable[[], str]) -> str:
        """Return the name of a new subquery for the issues that meet a condition."""
        outer_depth, self._sql_depth = self._sql_depth, 0
        condition = compile_condition()
        self._sql_depth = outer_depth
        columns = "item_id, key, parent_key, epic_key, hierarchy_level"
        return self.context.add_subquery(f"SELECT {columns} FROM issues_full i WHERE {condition}")

    def _compile(self, condition: Condition, is_negated: bool) -> str:
        if isinstance(condition, Not):
            return self._compile(condition.part, not is_negated)
        if isinstance(condition, Clause):
            return self._clause(condition, is_negated)
        return self._nested(partial(self._group, condition, is_negated))

    def _nested(self, compile_part: Callable[[], str]) -> str:
        """Compile a part that needs parentheses. Too deep a one becomes a subquery of its own."""
        if self._sql_depth >= _MAX_SQL_NESTING:
            table = self.table_of(lambda: self._nested(compile_part))
            return f"i.item_id IN (SELECT item_id FROM {table})"
        if self._depth > MAX_NESTING:
            raise JqlError(f"AND and OR are nested deeper than the limit of {MAX_NESTING}.")
        self._depth += 1
        self._sql_depth += 1
        sql = compile_part()
        self._depth -= 1
        self._sql_depth -= 1
        return sql

    def _group(self, group: Group, is_negated: bool) -> str:
        group = _with_lists(group)
        if (group.joiner == "OR") != is_negated:
            return any_of([self._compile(part, is_negated) for part in group.parts])
        on_worklog = [part for part in group.parts if not is_negated and _is_on_worklog(part)]
        others = [part for part in group.parts if is_negated or not _is_on_worklog(part)]
        conditions = [self._compile(part, is_negated) for part in others]
        return all_of([*conditions, self._one_worklog(on_worklog)] if on_worklog else conditions)

    def _one_worklog(self, clauses: Sequence[Condition]) -> str:
        """Return the condition that one and the same worklog fits all of these clauses."""
        tests = []
        for clause in clauses:
            assert isinstance(clause, Clause)
            [field] = find_fields(self.context, clause.field)
            on_entry = field._replace(
                values=field.values and field.values._replace(rows=""),
                ids=field.ids and field.ids._replace(rows=""),
            )
            tests.append(self._matches(on_entry, clause, clause.operator))
        return f"EXISTS ({WORKLOGS} {all_of(tests)})"

    def _clause(self, clause: Clause, is_negated: bool) -> str:
        calls = sum(isinstance(operand, FunctionCall) for operand in clause.operands)
        self._clause_count += max(1, calls + len(clause.predicates))  # each is a test of its own
        if self._clause_count > MAX_CLAUSES:
            problem = f"The query has more than the limit of {MAX_CLAUSES:,} clauses."
            raise JqlError(f"{problem} Put values into a list, with IN.", clause.field.position)
        operator = _OPPOSITES[clause.operator] if is_negated else clause.operator
        if clause.field.name.lower() in FILTER_FIELDS and not clause.field.selector:
            in_filters = self._nested(partial(self._filters, clause))
            return complement(in_filters) if operator in _NEGATIVE else in_filters

        fields = find_fields(self.context, clause.field)
        if operator == "!~" and fields[0].name == "comment":
            from gadak.jql.text_search import some_comment_lacks

            return some_comment_lacks(self.context, fields[0], clause.operands[0])
        positive = _OPPOSITES[operator] if operator in _NEGATIVE else operator
        matches = self._any_field_matches(fields, clause, positive)
        if positive in HISTORY:
            return complement(matches) if operator in _NEGATIVE else matches
        operands, wants_empty = comparisons.split_empty(fields[0], clause.operands)
        if operator not in _NEGATIVE:
            is_empty = all_of(field.has_no_value() for field in fields) if wants_empty else FALSE
            return any_of([matches, is_empty])
        if other_status := comparisons.has_other_status(self.context, fields[0], operands):
            return other_status
        # No negative operator finds an issue without a value.
        has_any_value = any_of(field.has_any_value() for field in fields)
        return has_any_value if matches == FALSE else all_of([has_any_value, complement(matches)])

    def _any_field_matches(self, fields: Sequence[JqlField], clause: Clause, operator: str) -> str:
        """Match any field of this name, skipping those that cannot take the operator or value."""
        conditions, errors = [], []
        for field in fields:
            try:
                check_operator(field, clause.operator, clause.field.position)
                conditions.append(self._matches(field, clause, operator))
            except UnsupportedError:
                raise
            except JqlError as error:
                errors.append(error)
        if not conditions:
            raise errors[0]
        return any_of(conditions)

    def _matches(self, field: JqlField, clause: Clause, operator: str) -> str:
        """Return the condition that some value of the field fits, for an operator without NOT."""
        if operator in HISTORY:
            from gadak.jql import history

            return history.matches(self, field, clause)
        operands, _ = comparisons.split_empty(field, clause.operands)
        if operator in ORDER:
            if not operands:
                raise JqlError(
                    f"Unresolved cannot be compared with {clause.operator}.",
                    clause.operands[0].position,
                )
            return comparisons.compares(self, field, operator, operands[0])
        if operator == "~" and operands:
            from gadak.jql.text_search import contains

            return contains(self.context, field, operands[0])
        return comparisons.has_value(self, field, operands)

    def _filters(self, clause: Clause) -> str:
        conditions = []
        for operand in clause.operands:
            if clause.operator not in EQUALITY or not isinstance(operand, JqlValue):
                problem = "filter takes =, !=, IN or NOT IN, with the name or id of a filter."
                raise JqlError(problem, operand.position)
            origin, query = saved_filter(self.context, operand)
            if origin in self._origins:
                raise JqlError(f"{origin} refers to itself.", operand.position)
            conditions.append(self.condition(query, origin))
        return any_of(conditions)


def saved_filter(context: Context, named: JqlValue) -> tuple[str, Query]:
    """Return what errors call a saved filter, and its query."""
    entry = names.one_entry(context, "filters", named)
    origin = f'Filter "{entry.name}" ({entry.id})'
    [jql] = context.column("SELECT jql FROM main.filters WHERE id = ?", entry.id)
    if jql is None:
        raise UnsupportedError(f"{origin} came without its JQL.", named.position)
    return origin, parse(jql, origin)


def _with_lists(group: Group) -> Group:
    """Make one clause of `f = a OR f = b`, or of `f != a AND f != b`. Scripts write long ones."""
    operators = ("=", "in") if group.joiner == "OR" else ("!=", "not in")
    others: list[Condition] = []
    by_field: dict[tuple[str, ...], list[Clause]] = {}
    for part in group.parts:
        if isinstance(part, Clause) and part.operator in operators:
            by_field.setdefault((part.field.name.lower(), *part.field.selector), []).append(part)
        else:
            others.append(part)
    lists = [
        same[0]._replace(operands=tuple(operand for each in same for operand in each.operands))
        for same in by_field.values()
    ]
    return Group(group.joiner, (*lists, *others))


def _is_on_worklog(condition: Condition) -> bool:
    """Tell whether this is a clause that asks for an entry of logged work."""
    if not isinstance(condition, Clause) or any(isinstance(o, Empty) for o in condition.operands):
        return False
    operators = {"worklogauthor": ("=", "in"), "worklogdate": ("=", "in", *ORDER)}
    return condition.operator in operators.get(condition.field.name.lower(), ())
