"""The options of select lists. The mirror has no list of them, only those that issues have had."""

from collections.abc import Sequence

from gadak.jql.context import Context, suggestion
from gadak.jql.errors import UnsupportedError
from gadak.jql.fields import Field
from gadak.jql.functions import arguments, unknown_function
from gadak.jql.tree import Call, Value

_MAX_OPTIONS_CHECKED = 20  # for typing errors, since each check may read every issue
_HAS_OPTION = """SELECT 1 FROM main.field_history WHERE field = ?1 AND value IS NOT NULL
    AND (casefold(value) = ?2 OR instr(casefold(value), json_quote(?2))) LIMIT 1"""


def warn_of_unused_options(context: Context, field: Field, values: Sequence[Value]) -> None:
    """Jira refuses an option that does not exist. The nearest thing here is a warning."""
    for value in values[:_MAX_OPTIONS_CHECKED]:
        _warn_if_unused(context, field, value)


def _warn_if_unused(context: Context, field: Field, value: Value) -> None:
    assert field.history
    column = field.history.column
    if context.rows(_HAS_OPTION, column, value.text.casefold()):
        return
    query = """SELECT DISTINCT member.value, value_id FROM main.field_history h,
        json_each(iif(?2, h.value, json_array(h.value))) member WHERE field = ?1"""
    used = context.rows(query, column, field.history.many)
    if not any(value.text in (ids or "").replace('"', ",").split(",") for _, ids in used):
        advice = suggestion(value.text, (name for name, _ in used))
        context.warn(f'No issue in the mirror has had {field.name} "{value.text[:80]}". {advice}')


def has_cascading_option(context: Context, field: Field, operand: Value | Call) -> str:
    """Match a cascading select, whose two levels the mirror shows as `Europe - France`."""
    assert field.values
    shown = f"coalesce(casefold({field.values.value}), '')"
    if isinstance(operand, Value):  # at either level
        option = context.bind(f" - {_name(field, operand)} - ")
        return f"instr(' - ' || {shown} || ' - ', {option}) > 0"
    if operand.name.lower() != "cascadeoption":
        raise unknown_function(operand, field.name, ["cascadeOption"])
    levels = [_name(field, value) for value in arguments(operand, 1, 2)]
    if len(levels) == 1 and levels != ["none"]:  # with any child, or with none
        return f"instr({shown} || ' - ', {context.bind(f'{levels[0]} - ')}) = 1"
    return f"{shown} = {context.bind(' - '.join(name for name in levels if name != 'none'))}"


def _name(field: Field, value: Value) -> str:
    if value.is_number:
        problem = f"The mirror lacks the ids of {field.name}'s options. Give the name, in quotes."
        raise UnsupportedError(problem, value.position)
    return value.text.casefold()
