"""Telling whether a query may match issues that the mirror was told to leave out."""

from collections.abc import Iterator, Sequence

from gadak.jql import names
from gadak.jql.compiler import MAX_QUERY_NESTING, saved_filter
from gadak.jql.context import Context
from gadak.jql.errors import JqlError
from gadak.jql.parser import parse
from gadak.jql.tree import FILTER_FIELDS, Clause, Condition, Group, Query, Value
from gadak.model.fields import BY_COLUMN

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
    outlines = [_outline(each) for each in conditions]
    try:
        for required in _conjuncts(context, parse(jql).condition):
            is_on_project = isinstance(required, Clause) and _is_on(required, "project_key")
            allowed = _projects_reached(context, required) if is_on_project else None
            is_narrower = reached is not None and allowed is not None and reached <= allowed
            if not is_narrower and _outline(required) not in outlines:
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


def _values(clause: Clause) -> list[Value] | None:
    """Return the values of a clause that asks for one of some plain values."""
    values = [each for each in clause.operands if isinstance(each, Value)]
    return (
        values if clause.operator in ("=", "in") and len(values) == len(clause.operands) else None
    )


def _outline(node: object) -> object:
    """Strip a part of a query of its positions and its letter case, for comparing."""
    if isinstance(node, tuple):
        return tuple(_outline(part) for part in node if not isinstance(part, int))
    return node.casefold() if isinstance(node, str) else node
