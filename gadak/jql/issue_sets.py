"""Clauses whose values are issues: keys, and the functions over links and the hierarchy.

Each function gives a condition on the issue `i`. Those of ScriptRunner take a query in a string.
"""

from collections.abc import Callable, Sequence

from gadak.jql import names
from gadak.jql.context import (
    ANCESTORS,
    DESCENDANTS,
    TRUE,
    Context,
    Relation,
    RelationStep,
    SubqueryCompiler,
    all_of,
    any_of,
)
from gadak.jql.dates import compare_with_span, whole_day_of
from gadak.jql.errors import JqlError
from gadak.jql.fields import JqlField
from gadak.jql.functions import arguments, old_name, unknown_function
from gadak.jql.names import LINK_END
from gadak.jql.tree import FunctionCall, JqlValue
from gadak.model.issue_keys import is_issue_key

_FAR_END = "l.type_id || ' ' || iif(l.direction = 'inward', 'outward', 'inward')"
_MAX_ARGUMENTS = 100
_PARENT, _CHILDREN, _LINKED = (
    RelationStep(Relation.PARENT),
    RelationStep(Relation.CHILD),
    RelationStep(Relation.LINK),
)


def has_issue(
    compiler: SubqueryCompiler,
    field: JqlField,
    values: Sequence[JqlValue],
    calls: Sequence[FunctionCall],
) -> str:
    """Return the condition that the field names one of these issues."""
    assert field.values
    context = compiler.context
    if field.name == "issueFunction" and values:
        raise JqlError("issueFunction takes a function, such as hasLinks().", values[0].position)
    if field.name == "Epic Link":
        values = [key for value in values for key in _epics_named(context, value)]
    named = names.issues(context, values)
    if calls and field.values.value != "i.key":
        context.steps.append(_LINKED if field.name == "issueLink" else ANCESTORS)
    conditions = [_evaluate(compiler, call, field.name) for call in calls]
    if field.values.value == "i.key":
        return any_of([context.is_among("i.item_id", named.item_ids), *conditions])
    tables = [context.add_subquery(f"SELECT key FROM issues_full i WHERE {c}") for c in conditions]
    return field.values.some(
        lambda key: any_of(
            [
                context.is_among(key, named.keys),
                *(f"{key} IN {table}" for table in tables),
            ]
        )
    )


def _epics_named(context: Context, value: JqlValue) -> list[JqlValue]:
    """Return the keys that a value of Epic Link stands for, since it may be an epic's name."""
    if is_issue_key(value.text.upper()) or value.text.isdecimal():
        return [value]
    query = "SELECT key FROM main.issues WHERE epic_name IS NOT NULL AND casefold(epic_name) = ?"
    keys = context.column(query, value.text.casefold())
    return [value._replace(text=key) for key in keys] or [value]


def _evaluate(compiler: SubqueryCompiler, call: FunctionCall, field_name: str) -> str:
    for name, function in _FUNCTIONS.items():
        if name.lower() == old_name(call):
            return function(compiler, call)
    raise unknown_function(call, field_name, _FUNCTIONS)


def _is_of_type(context: Context, end: str, phrases: Sequence[JqlValue]) -> str:
    ends = [each for phrase in phrases for each in names.link_ends(context, phrase)]
    return context.is_among(end, ends) if phrases else TRUE


def _linked_from(context: Context, is_source: str, phrases: Sequence[JqlValue]) -> str:
    """Find the far ends of links. It reads their own rows, as the source may not be mirrored."""
    condition = all_of([is_source, _is_of_type(context, _FAR_END, phrases)])
    return f"i.item_id IN (SELECT l.item_id FROM links l WHERE {condition})"


def _linked_issues(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    key, *phrases = arguments(call, 1, _MAX_ARGUMENTS)
    context = compiler.context
    is_source = context.is_among("l.target_key", names.issues(context, [key]).keys)
    return _linked_from(context, is_source, phrases)


def _linked_issues_of(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    jql, *phrases = arguments(call, 1, _MAX_ARGUMENTS)
    # On Data Center, ScriptRunner walks Epic Links under these two phrases.
    steps = {"is epic of": ANCESTORS, "has epic": DESCENDANTS}
    taken = [steps.get(each.text.lower(), _LINKED) for each in phrases] or [_LINKED]
    compiler.context.steps += dict.fromkeys(taken)
    sources = compiler.issues_of(jql, call.name)
    over_epics = {"is epic of": _in_epics(sources), "has epic": _are_epics_of(sources)}
    found = [over_epics[each.text.lower()] for each in phrases if each.text.lower() in over_epics]
    of_links = [each for each in phrases if each.text.lower() not in over_epics]
    if of_links or not phrases:
        is_source = f"l.target_key IN (SELECT key FROM {sources})"
        found.append(_linked_from(compiler.context, is_source, of_links))
    return any_of(found)


def _linked_issues_of_recursive(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    jql, *phrases = arguments(call, 1, _MAX_ARGUMENTS)
    compiler.context.steps.append(RelationStep(Relation.LINK, repeats=True))
    context, sources = compiler.context, compiler.issues_of(jql, call.name)
    step = (
        "SELECT l.target_key FROM {0} JOIN issues near ON near.key = {0}.key"
        " JOIN links l ON l.item_id = near.item_id WHERE "
    ) + _is_of_type(context, LINK_END, phrases)
    return _in_closure(context, step.format(sources), step.format("reached"))


def _in_closure(context: Context, first_step: str, next_step: str) -> str:
    """Return the condition that steps from the keys `reached` lead to the issue. Cycles end."""
    walk = f"WITH RECURSIVE reached (key) AS ({first_step} UNION {next_step})"
    return f"i.key IN {context.add_subquery(f'{walk} SELECT key FROM reached')}"


def _child_issues_of(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    context = compiler.context
    keys = names.issues(context, arguments(call, 1, _MAX_ARGUMENTS)).keys
    context.steps.append(ANCESTORS)
    below = context.is_among("ancestor_key", keys)
    return f"i.item_id IN (SELECT item_id FROM ancestors WHERE {below})"


def _parent_issues_of(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    context = compiler.context
    item_ids = names.issues(context, arguments(call, 1, _MAX_ARGUMENTS)).item_ids
    context.steps.append(DESCENDANTS)
    above = context.is_among("item_id", item_ids)
    return f"i.key IN (SELECT ancestor_key FROM ancestors WHERE {above})"


def _subtasks_of(issues: str) -> str:
    return f"(i.hierarchy_level < 0 AND i.parent_key IN (SELECT key FROM {issues}))"


def _are_parents_of(issues: str) -> str:
    return f"i.key IN (SELECT parent_key FROM {issues} WHERE hierarchy_level < 0)"


def _in_epics(issues: str) -> str:
    return f"(i.hierarchy_level = 0 AND i.epic_key IN (SELECT key FROM {issues}))"


def _are_epics_of(issues: str) -> str:
    return f"i.key IN (SELECT epic_key FROM {issues} WHERE hierarchy_level = 0)"


def _over_query(
    condition: Callable[[str], str], step: RelationStep
) -> Callable[[SubqueryCompiler, FunctionCall], str]:
    """Make a function whose one argument is a query, which the issues at that step must match."""

    def function(compiler: SubqueryCompiler, call: FunctionCall) -> str:
        compiler.context.steps.append(step)
        return condition(compiler.issues_of(arguments(call, 1, 1)[0], call.name))

    return function


def _has_subtasks(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    arguments(call, 0, 0)
    compiler.context.steps.append(_CHILDREN)
    return _are_parents_of("issues")


def _has_links(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    return _has_row("links l", _is_of_type(compiler.context, LINK_END, arguments(call, 0, 1)))


def _has_link_type(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    ends = names.link_ends(compiler.context, *arguments(call, 1, 1), by_name_too=True)
    return _has_row("links l", compiler.context.is_among(LINK_END, ends))


def _has_attachments(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    endings = ["." + each.text.casefold().lstrip(".") for each in arguments(call, 0, 1)]
    tests = [
        f"substr(casefold(filename), -length({ending})) = {ending}"
        for ending in map(compiler.context.bind, endings)
    ]
    return _has_row("attachments", all_of(tests))


def _has_comments(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    [count] = arguments(call, 0, 1) or [JqlValue("+0", call.position)]
    operator = {"+": ">", "-": "<"}.get(count.text[:1], "=")
    digits = count.text if operator == "=" else count.text[1:]
    if not (digits.isdecimal() and len(digits) < 10):
        raise JqlError('hasComments() takes a count, as in 3, "+5" or "-3".', count.position)
    return f"i.comment_count {operator} {compiler.context.bind(int(digits))}"


def _updated_by(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    """Find the issues that a person created, edited or commented on, within whole days."""
    context = compiler.context
    user, *days = arguments(call, 1, 3)
    is_me = user.text.lower() == "currentuser()"
    tests = [
        context.is_among("author_id", [context.who_am_i()] if is_me else names.users(context, user))
    ]
    for operator, day in zip((">=", "<="), days, strict=False):
        tests.append(compare_with_span(context, "at", operator, whole_day_of(context, day)))
    return _has_row("activity", all_of(["kind != 'logged'", *tests]))


def _on_board(compiler: SubqueryCompiler, call: FunctionCall) -> str:
    """Find the issues that `--board` would. Jira has no such function."""
    from gadak.jql.selection import JqlSearch  # which imports this module

    [board], context = arguments(call, 1, 1), compiler.context
    search = JqlSearch(context, None, None, board.text, as_jira_lists=compiler.as_jira_lists)
    query = f"SELECT item_id FROM issues_full i WHERE {search.condition()}"
    return f"i.item_id IN {context.add_subquery(query)}"


def _has_row(table: str, condition: str) -> str:
    return f"i.item_id IN (SELECT item_id FROM {table} WHERE {condition})"


_FUNCTIONS: dict[str, Callable[[SubqueryCompiler, FunctionCall], str]] = {
    "linkedIssues": _linked_issues,
    "linkedIssuesOf": _linked_issues_of,
    "linkedIssuesOfRecursive": _linked_issues_of_recursive,
    "childIssuesOf": _child_issues_of,
    "portfolioChildIssuesOf": _child_issues_of,
    "parentIssuesOf": _parent_issues_of,
    "subtasksOf": _over_query(_subtasks_of, _PARENT),
    "parentsOf": _over_query(_are_parents_of, _CHILDREN),
    "issuesInEpics": _over_query(_in_epics, ANCESTORS),
    "epicsOf": _over_query(_are_epics_of, DESCENDANTS),
    "hasSubtasks": _has_subtasks,
    "hasLinks": _has_links,
    "hasLinkType": _has_link_type,
    "hasAttachments": _has_attachments,
    "hasComments": _has_comments,
    "updatedBy": _updated_by,
    "onBoard": _on_board,
}
