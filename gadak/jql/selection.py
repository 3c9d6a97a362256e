"""The issues that some JQL, a saved filter and a board select together, and their order."""

import re
from collections.abc import Iterator, Mapping, Sequence

from gadak.base.errors import UsageError
from gadak.base.wording import jql_string
from gadak.jql import names
from gadak.jql.comparisons import NUMBER_IN_KEY
from gadak.jql.compiler import IS_FINISHED, MAX_QUERY_NESTING, Compiler, saved_filter
from gadak.jql.context import Context, all_of, any_of
from gadak.jql.errors import JqlError, UnsupportedError
from gadak.jql.fields import JqlField, find_fields, specs_of_kind
from gadak.jql.parser import parse
from gadak.jql.tree import (
    FILTER_FIELDS,
    Clause,
    Condition,
    FieldName,
    Group,
    JqlValue,
    Query,
    SortKey,
)
from gadak.model.fields import BY_COLUMN, Kind

DEFAULT_COLUMNS = ("key", "issue_type", "status", "priority", "assignee", "summary")

_TYPED = "JQL"  # what errors call the query that the user typed


class JqlSearch:
    """The issues that match all of a query, a filter and a board. Each may be a pasted link.

    Jira hides finished work that is archived or that a Kanban board's sub-query leaves out. Figures
    need that work, so it matches too, unless `as_jira_lists` is set.
    """

    def __init__(
        self,
        context: Context,
        jql: str | None,
        filter: str | None,
        board: str | None,
        *,
        as_jira_lists: bool = False,
    ) -> None:
        self._context = context
        self._compiler = Compiler(context, as_jira_lists=as_jira_lists)
        self._queries: list[tuple[str, Query]] = []  # each with what errors call it
        self._conditions: list[str] = []
        for add, text in (
            (self._add_jql, jql),
            (self._add_filter, filter),
            (self._add_board, board),
        ):
            if text is None:
                continue
            text = text.encode(errors="replace").decode().removeprefix("\ufeff")
            if text.lstrip(" \t\r\n<").lower().startswith(("http://", "https://")):
                self._add_link(text)
            else:
                add(text)
        self._conditions.append(self._compiler.is_not_archived())
        self._check_scope()

    def condition(self) -> str:
        """Return the condition on `issues_full i`. `Context.statement` adds what it reads."""
        return all_of(self._conditions)

    def ids(self) -> str:
        """Return a query for the `item_id` of each match."""
        return self._statement("i.item_id")

    def count(self) -> str:
        return self._statement("count(*) AS count")

    def rows(self, columns: Sequence[str] = DEFAULT_COLUMNS) -> str:
        """Return a query for the matches, in order. `key` is always its first column."""
        others = [name for name in dict.fromkeys(columns) if name.lower() != "key"]
        shown = ", ".join(map(self._column, ["key", *others]))
        order = self._order()
        return f"{self._statement(shown)}\nORDER BY {order}"

    def _statement(self, columns: str) -> str:
        query = f"SELECT {columns}\nFROM issues_full i\nWHERE {self.condition()}"
        return self._context.statement(query)

    def _add(self, origin: str, query: Query) -> None:
        self._queries.append((origin, query))
        self._conditions.append(self._compiler.condition(query, origin))

    def _add_jql(self, jql: str) -> None:
        self._add(_TYPED, parse(jql))

    def _add_filter(self, named: str) -> None:
        self._add(*saved_filter(self._context, as_value(named)))

    def _add_board(self, named: str) -> None:
        """Add a board's conditions: its filter, its sub-query and the statuses of its columns."""
        context = self._context
        board = names.one_entry(context, "boards", as_value(named))
        query = """SELECT (SELECT id FROM main.filters WHERE id = filter_id), sub_query
            FROM main.boards WHERE id = ?"""
        [(filter_id, sub_query)] = context.rows(query, board.id)
        if filter_id is None:
            raise UnsupportedError(
                f'The mirror lacks the filter of board "{board.name}", which the account that syncs'
                " may not read. Ask the board's owner to share the filter."
            )
        self._add_filter(filter_id)
        if sub_query:
            origin = f'The sub-query of board "{board.name}"'
            self._add_sub_query(origin, parse(sub_query, origin))
        query = "SELECT status_id FROM main.board_columns WHERE board_id = ?"
        if columns := context.column(query, board.id):
            statuses = sorted(set(filter(None, columns)))
            # Not compiled as JQL, since a column may keep a status that the site no longer lists.
            self._conditions.append(context.is_among("i.status_id", statuses))
            if statuses:  # for the check against a scope that is this board
                self._queries.append(
                    (_TYPED, parse(f"status IN ({','.join(map(jql_string, statuses))})"))
                )

    def _add_sub_query(self, origin: str, query: Query) -> None:
        condition = self._compiler.condition(query, origin)
        if self._compiler.as_jira_lists:
            self._queries.append((origin, query))
        else:
            condition = any_of([condition, IS_FINISHED])
        self._conditions.append(condition)

    def _add_link(self, text: str) -> None:
        from urllib.parse import urlsplit

        from gadak.jql.links import read_link

        link = read_link(text)
        assert link
        query = "SELECT site FROM main.sync_state WHERE source_id = 'jira' AND site LIKE 'http%'"
        for site in self._context.column(query):
            if urlsplit(site).hostname != link.host:
                self._context.warn(f"The link is to {link.host}, but this is a mirror of {site}.")
        if link.jql:
            self._add_jql(link.jql)
        if link.filter:
            self._add_filter(link.filter)
        if link.board:
            self._add_board(link.board)

    def _check_scope(self) -> None:

        warn_if_outside(self._context, [query for _, query in self._queries])
        for subquery in self._compiler.subqueries:
            warn_if_outside(self._context, [subquery])

    def _order(self) -> str:
        """Sort as the first query that has an ORDER BY says."""
        for origin, query in self._queries:
            if not query.sort:
                continue
            try:
                return order_by(self._context, query.sort)
            except JqlError as error:
                if origin == _TYPED:
                    error.locate(query.text)
                    raise
                # Nearly every board is sorted by Rank, which has no past. The user cannot change
                # that here, and the issues are the same in any order.
                self._context.warn(f"The rows are in the order of their keys. {error.problem}")
                break
        return order_by(self._context, ())

    def _column(self, name: str) -> str:
        """Return the SQL for a column of `issues_full`, or for a field by its name in JQL."""
        columns = "SELECT name FROM pragma_table_info('issues_full', 'main')"
        if name in DEFAULT_COLUMNS or name.lower() in self._context.column(columns):
            return f"i.{name.lower()}"
        shown = [
            field.shown for field in find_fields(self._context, FieldName(name, 0)) if field.shown
        ]
        if not shown or not name.isprintable():
            raise UsageError(f"--columns: {name} cannot be shown as a column.")
        value = shown[0] if len(shown) == 1 else f"coalesce({', '.join(shown)})"
        return value + ' AS "' + name.replace('"', '""') + '"'


def as_value(text: str) -> JqlValue:
    """Read the name or id that an option gives, as if it stood in a query."""
    return JqlValue(text.strip(), 0, text.strip().isdecimal())


def with_values(sql: str, params: Mapping[str, object]) -> str:
    """Return SQL that runs without parameters."""
    # A quoted name, which is that of a column, is the one place that can hold a user's text.
    return re.sub(r'"[^"]*"|:(p\d+)', lambda m: _literal(params[m[1]]) if m[1] else m[0], sql)


def _literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return f"(CAST(x'{value.encode().hex()}' AS TEXT) || '')"  # no terminal or shell can bend this


# Sorting.

MAX_SORT_KEYS = 20

_BY_KEY = ("i.project_key", NUMBER_IN_KEY)
_DESCENDING_BY_DEFAULT = {
    f"i.{column}"
    for column in (
        *("created_at", "updated_at", "resolution_date", "duedate", "priority", "status"),
        *("issue_type", "votes", "original_estimate", "remaining_estimate", "time_spent"),
    )
}
_NOT_BY_NAME = {
    "i.key": _BY_KEY,
    "i.project_key": ("(SELECT name FROM projects WHERE key = i.project_key) COLLATE NOCASE",),
    "i.priority": ("-nullif(i.priority_rank, 0)", "i.priority"),
    "i.status": ("(SELECT position FROM statuses WHERE id = i.status_id)", "i.status"),
    "i.resolution": (
        "(SELECT position FROM resolutions WHERE id = i.resolution_id)",
        "i.resolution",
    ),
    "i.status_category": ("instr('new inprogress done unknown', i.status_category)",),
    "i.sprint_name": ("CAST(i.sprint_id AS INTEGER)",),
}


def order_by(context: Context, sort: Sequence[SortKey]) -> str:
    """Return the terms of an ORDER BY. Ties, and a query with no sort, go by key, descending."""
    if len(sort) > MAX_SORT_KEYS:
        problem = f"ORDER BY has more than the limit of {MAX_SORT_KEYS} fields."
        raise JqlError(problem, sort[MAX_SORT_KEYS].field.position)
    terms = []
    for key in sort:
        for field in find_fields(context, key.field):
            if not field.shown:
                raise JqlError(f"Issues cannot be sorted on {field.name}.", key.field.position)
            _warn_if_unordered(context, field)
            default = "DESC" if field.shown in _DESCENDING_BY_DEFAULT else "ASC"
            # In Jira an empty value is the greatest, and in SQLite the least.
            direction = (
                "ASC NULLS LAST" if (key.direction or default) == "ASC" else "DESC NULLS FIRST"
            )
            # The plus keeps SQLite from reading every issue through an index, to save a sort.
            terms += [f"+{value} {direction}" for value in _sort_values(field, field.shown)]
    return ", ".join([*terms, *(f"+{value} DESC" for value in _BY_KEY)])


def _warn_if_unordered(context: Context, field: JqlField) -> None:
    if field.kind is Kind.RANK and not _has_ranks(context):
        context.warn(f"No issue in the mirror has a {field.name}, so Jira sorts otherwise.")
    if field.catalog in ("priorities", "statuses", "resolutions", "versions"):
        [(total, placed)] = context.rows(
            f"SELECT count(*), count(position) FROM main.{field.catalog}"
        )
        if total > 1 and not placed:
            context.warn(f"The mirror lacks the order of {field.catalog}, so Jira sorts otherwise.")


def _has_ranks(context: Context) -> bool:
    query = "SELECT 1 FROM main.issues WHERE custom ->> ? IS NOT NULL LIMIT 1"
    paths = (f'$."{spec.alias}"' for spec in specs_of_kind(context, Kind.RANK))
    return any(context.rows(query, path) for path in paths)


def _sort_values(field: JqlField, shown: str) -> Sequence[str]:
    if shown in _NOT_BY_NAME:
        return _NOT_BY_NAME[shown]
    if field.catalog == "versions" and field.ids:
        return [f"(SELECT min(position) FROM versions v WHERE {field.ids.some(_is_version)})"]
    if field.kind is Kind.ISSUE:
        hyphen = f"instr({shown}, '-')"
        return [f"substr({shown}, 1, {hyphen})", f"CAST(substr({shown}, {hyphen} + 1) AS INTEGER)"]
    if field.kind is Kind.RANK:
        return [f"CAST({shown} AS INTEGER)", shown]  # the older kind of rank is a number
    if field.values and field.values.rows:  # of many values, the first in order counts
        least = f"min({field.values.value} COLLATE NOCASE)"
        shown = f"({field.values.rows.replace('SELECT 1', f'SELECT {least}', 1)} true)"
    return [f"{shown} COLLATE NOCASE"]


def _is_version(version_id: str) -> str:
    return f"{version_id} = v.id"


# Checking that a query stays within the mirror's scope.

_SCOPE = """SELECT part.key, coalesce(member.value, part.atom)
    FROM main.sync_state, json_each(scope) part
    LEFT JOIN json_each(iif(part.type = 'array', part.value, '[]')) member
    WHERE source_id = 'jira' AND coalesce(member.value, part.atom) IS NOT NULL"""
_MAX_LISTED = 5


def warn_if_outside(context: Context, queries: Sequence[Query]) -> None:
    """Warn unless what matches all of the queries is sure to lie within the mirror's scope."""
    scope: dict[str, list[str]] = {}
    for part, value in context.rows(_SCOPE):
        scope.setdefault(part, []).append(value)
    if not scope:
        return
    conditions = [each for query in queries for each in _conjuncts(context, query.condition)]
    reached = _projects_reached(context, Group("AND", tuple(conditions)))
    mirrored, excluded = scope.get("projects"), scope.get("exclude_projects", [])
    visible = context.column("SELECT key FROM main.projects WHERE key IS NOT NULL")
    outside = sorted(
        key
        for key in (visible if reached is None else reached)
        if key in excluded or (mirrored and key not in mirrored)
    )
    if outside:
        named = ", ".join(outside[:_MAX_LISTED]) + (" and more" if outside[_MAX_LISTED:] else "")
        advice = " Name a project to stay within it." if reached is None else ""
        context.warn(f"The JQL reaches outside the mirror's scope, which lacks {named}.{advice}")
    only_names_keys = reached == set()
    for jql in scope.get("jql", []):
        if not only_names_keys and not _is_within(context, conditions, reached, jql):
            context.warn(
                f"The JQL may reach outside the mirror's scope, which is only: {jql[:200]}"
            )


def _is_within(
    context: Context, conditions: Sequence[Condition], reached: set[str] | None, jql: str
) -> bool:
    """Tell whether the conditions repeat each of the scope's own, or narrow its projects."""
    outlines = [_normalized(each) for each in conditions]
    try:
        for required in _conjuncts(context, parse(jql).condition):
            is_on_project = isinstance(required, Clause) and _is_on(required, "project_key")
            allowed = _projects_reached(context, required) if is_on_project else None
            is_narrower = reached is not None and allowed is not None and reached <= allowed
            if not is_narrower and _normalized(required) not in outlines:
                return False
    except JqlError:  # the site ran the scope's JQL, and may know names that the mirror lacks
        return False
    return True


def _conjuncts(
    context: Context, condition: Condition | None, depth: int = 0
) -> Iterator[Condition]:
    """Yield the parts that must all hold, with each `filter = X` replaced by that filter's."""
    if isinstance(condition, Group) and condition.joiner == "AND":
        for part in condition.parts:
            yield from _conjuncts(context, part, depth)
    elif (
        isinstance(condition, Clause)
        and condition.field.name.lower() in FILTER_FIELDS
        and depth < MAX_QUERY_NESTING
    ):
        values = _values(condition)
        if values and len(values) == 1:
            yield from _conjuncts(context, saved_filter(context, values[0])[1].condition, depth + 1)
        else:
            yield condition
    elif condition:
        yield condition


def _projects_reached(context: Context, condition: Condition) -> set[str] | None:
    """Return the projects that the matches can be in, or None if they can be in any."""
    if isinstance(condition, Group):
        parts = (
            [Group("AND", tuple(_conjuncts(context, p))) for p in condition.parts]
            if condition.joiner == "OR"
            else condition.parts
        )
        reached = [_projects_reached(context, part) for part in parts]
        known = [each for each in reached if each is not None]
        if not known or (condition.joiner == "OR" and len(known) < len(reached)):
            return None
        return set.union(*known) if condition.joiner == "OR" else set.intersection(*known)
    if not isinstance(condition, Clause) or not (values := _values(condition)):
        return None
    if _is_on(condition, "project_key"):
        return {key for value in values for key in names.projects(context, value).values()}
    if _is_on(condition, "key"):
        return set()  # a key that the mirror lacks has a warning of its own
    return None


def _is_on(clause: Clause, column: str) -> bool:
    return clause.field.name.lower() in BY_COLUMN[column].jql_names


def _values(clause: Clause) -> list[JqlValue] | None:
    """Return the values of a clause that asks for one of some plain values."""
    values = [each for each in clause.operands if isinstance(each, JqlValue)]
    return (
        values if clause.operator in ("=", "in") and len(values) == len(clause.operands) else None
    )


def _normalized(node: object) -> object:
    """Strip a part of a query of its positions and its letter case, for comparing."""
    if isinstance(node, tuple):
        return tuple(_normalized(part) for part in node if not isinstance(part, int))
    return node.casefold() if isinstance(node, str) else node
