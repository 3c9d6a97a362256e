"""The SQL condition that a field has a given value, or one before or after it.

Each function here asks whether some value of the field fits. Negation is the compiler's job.
"""

from collections.abc import Sequence

from gadak.jql import dates, names
from gadak.jql.context import (
    FALSE,
    Context,
    SubqueryCompiler,
    all_of,
    any_of,
    complement,
    suggestion,
)
from gadak.jql.errors import JqlError, UnsupportedError
from gadak.jql.fields import JqlField, Values
from gadak.jql.functions import arguments, ids_from, unknown_function
from gadak.jql.issue_sets import has_issue
from gadak.jql.tree import Empty, FunctionCall, JqlValue, Operand
from gadak.model.fields import Kind
from gadak.model.issue_keys import is_issue_key, split_issue_key

NUMBER_IN_KEY = "CAST(substr(i.key, instr(i.key, '-') + 1) AS INTEGER)"

_NUMBERS = (Kind.NUMBER, Kind.COUNT, Kind.SECONDS)
_TIMES = (Kind.DATE, Kind.DATETIME)
_MAX_OPTIONS_CHECKED = 20  # for typing errors, since each check may read every issue
_HAS_OPTION = """SELECT 1 FROM main.field_history WHERE field = ?1 AND value IS NOT NULL
    AND (casefold(value) = ?2 OR instr(casefold(value), json_quote(?2))) LIMIT 1"""


def split_empty(
    field: JqlField, operands: Sequence[Operand]
) -> tuple[list[JqlValue | FunctionCall], bool]:
    """Return the operands other than EMPTY, and whether EMPTY is among them."""
    others = [
        each
        for each in operands
        if not isinstance(each, Empty)
        and not (field.catalog == "resolutions" and _is_unresolved(each))
    ]
    return others, len(others) < len(operands)


def _is_unresolved(operand: JqlValue | FunctionCall) -> bool:
    return isinstance(operand, JqlValue) and operand.text.casefold() == "unresolved"


def has_value(
    compiler: SubqueryCompiler, field: JqlField, operands: Sequence[JqlValue | FunctionCall]
) -> str:
    """Return the condition that the field has one of these values."""
    context = compiler.context
    values = [each for each in operands if isinstance(each, JqlValue)]
    calls = [each for each in operands if isinstance(each, FunctionCall)]
    if not operands:
        return FALSE
    if field.kind in _NUMBERS:
        numbers = [_number(context, field, each) for each in operands]
        return _some(field.values, context, numbers)
    if field.kind in _TIMES:
        return any_of(compares(compiler, field, "=", each) for each in operands)
    if field.kind is Kind.ISSUE:
        return has_issue(compiler, field, values, calls)
    if field.kind is Kind.USER or (field.kind is Kind.OTHER and calls):
        return _has_user(context, field, values, calls)
    if field.kind is Kind.CASCADE:
        return any_of(_has_cascading_option(context, field, each) for each in operands)
    if field.catalog and field.catalog != "projects":
        return _has_entry(context, field, values, calls)
    return _has_other_value(context, field, _without_calls(field, operands))


def has_other_status(
    context: Context, field: JqlField, operands: Sequence[JqlValue | FunctionCall]
) -> str | None:
    """Write `!=` on the status or its category so that an index can find the open issues.

    Return None for any other field.
    """
    if operands and field.name == "statusCategory":
        excluded = map(names.status_category, _without_calls(field, operands))
        return all_of(f"i.status_category != {context.bind(each)}" for each in excluded)
    if not operands or field.catalog != "statuses":
        return None
    values = _without_calls(field, operands)
    named = {entry.id for each in values for entry in names.entries(context, "statuses", each)}
    categories = dict(context.rows("SELECT id, category FROM main.statuses"))
    if not context.is_past:  # a present status is always in the catalog
        return context.is_among("i.status_id", categories.keys() - named)
    # Where an issue came without history its past status is unknown, but it was not a done one.
    is_named = context.is_among("i.status_id", named)
    return complement(is_named) if all(categories[each] == "done" for each in named) else None


def compares(
    compiler: SubqueryCompiler, field: JqlField, operator: str, operand: JqlValue | FunctionCall
) -> str:
    """Return the condition that some value of the field is `<`, `<=`, `>` or `>=` the operand."""
    context = compiler.context
    if field.catalog:
        return _some(field.ids, context, _ids_in_order(context, field, operator, operand))
    if field.kind is Kind.ISSUE:
        return _compare_key(context, operator, *_without_calls(field, [operand]))
    assert field.values
    if field.kind is Kind.OTHER:  # no issue has a value, or its kind would be known
        return FALSE
    if field.kind in _NUMBERS:
        number = context.bind(_number(context, field, operand))
        return field.values.some(lambda value: f"{value} {operator} {number}")
    if field.kind is Kind.DATE:
        span = dates.day_of(context, operand)
    elif field.name == "worklogDate":
        span = dates.whole_day_of(context, operand)
    else:
        span = dates.second_of(context, operand)
    return field.values.some(lambda value: dates.compare_with_span(context, value, operator, span))


def _some(values: Values | None, context: Context, wanted: Sequence[str] | Sequence[float]) -> str:
    return values.some(lambda value: context.is_among(value, wanted)) if values else FALSE


def _some_in_any_case(values: Values | None, context: Context, texts: Sequence[str]) -> str:
    folded = [text.casefold() for text in texts]
    # SQLite's own lower() is much faster, but knows only ASCII.
    fold = "lower" if all(text.isascii() for text in texts) else "casefold"
    return _some(values and values._replace(value=f"{fold}({values.value})"), context, folded)


def _without_calls(field: JqlField, operands: Sequence[JqlValue | FunctionCall]) -> list[JqlValue]:
    """Return the operands of a field that takes no function but Cloud's `choiceOption`."""
    values: list[JqlValue] = []
    for operand in operands:
        if isinstance(operand, JqlValue):
            values.append(operand)
        elif field.kind is Kind.OPTION and operand.name.lower() == "choiceoption":
            values += operand.arguments
        else:
            raise unknown_function(operand, field.name, ())
    return values


def _number(context: Context, field: JqlField, operand: JqlValue | FunctionCall) -> float:
    [value] = _without_calls(field, [operand])
    if field.kind is Kind.SECONDS:
        return dates.duration(context, value)
    try:
        if abs(number := float(value.text)) < float("inf"):
            return number
    except ValueError:
        pass
    raise JqlError(f'{field.name} takes a number, not "{value.text[:80]}".', value.position)


def _ids_from_calls(
    context: Context, field: JqlField, catalog: str, calls: Sequence[FunctionCall]
) -> list[str]:
    return [each for call in calls for each in ids_from(context, catalog, call, field.name)]


def _has_entry(
    context: Context, field: JqlField, values: Sequence[JqlValue], calls: Sequence[FunctionCall]
) -> str:
    """Match entries of a catalog, such as statuses or versions."""
    assert field.catalog
    # Inner quotes tell a resolution that is really called "Unresolved" from the keyword.
    values = [
        v._replace(text=v.text[1:-1]) if v.text.casefold() == '"unresolved"' else v for v in values
    ]
    entries = [entry for value in values for entry in names.entries(context, field.catalog, value)]
    ids = _ids_from_calls(context, field, field.catalog, calls)
    ids += [entry.id for entry in entries if not (entry.is_by_name and field.values)]
    named = [entry.name for entry in entries if entry.is_by_name and entry.name]
    return any_of([_some(field.values, context, named), _some(field.ids, context, ids)])


def _has_user(
    context: Context, field: JqlField, values: Sequence[JqlValue], calls: Sequence[FunctionCall]
) -> str:
    ids = _ids_from_calls(context, field, "users", calls)
    ids += [user for value in values for user in names.users(context, value)]
    if field.ids:
        return _some(field.ids, context, ids)
    # An app's field shows a person by name, login or id, or as `login(id)`.
    wanted = set(ids)
    query = "SELECT id, name, login, login || '(' || id || ')' FROM main.users"
    spellings = [text for row in context.rows(query) if row[0] in wanted for text in row if text]
    return _some(field.values, context, ids + spellings)


def _has_other_value(context: Context, field: JqlField, values: Sequence[JqlValue]) -> str:
    if field.catalog == "projects":
        found = {
            id_: key for value in values for id_, key in names.projects(context, value).items()
        }
        if field.kind is Kind.PROJECT:
            return _some(field.values, context, list(found.values()))
        return _some(field.ids, context, list(found))
    if field.name == "statusCategory":
        return _some(field.values, context, [names.status_category(value) for value in values])
    if field.name == "issueLinkType":
        ends = [end for each in values for end in names.link_ends(context, each, by_name_too=True)]
        return _some(field.ids, context, ends)
    if field.name == "category":
        return _some(field.values, context, [names.project_category(context, v) for v in values])
    if field.kind is Kind.OPTION and field.history:
        _warn_of_unused_options(context, field, values)
    texts = [value.text for value in values]
    # An option's id is digits, and a team's is a UUID.
    ids = [text for text in texts if any(character.isdigit() for character in text)]
    return any_of([_some_in_any_case(field.values, context, texts), _some(field.ids, context, ids)])


def _ids_in_order(
    context: Context, field: JqlField, operator: str, operand: JqlValue | FunctionCall
) -> list[str]:
    """Return the catalog's entries that compare so with the operand, by the site's own order."""
    assert field.catalog
    if isinstance(operand, FunctionCall):
        named = _ids_from_calls(context, field, field.catalog, [operand])
    else:
        named = [entry.id for entry in names.entries(context, field.catalog, operand)]
    # The most urgent priority is listed first, and is the greatest. Versions compare only within
    # their project.
    sign = "-" if field.catalog == "priorities" else ""
    same_list = "other.project_key = named.project_key" if field.catalog == "versions" else "true"
    query = f"""SELECT other.id FROM main.{field.catalog} named, main.{field.catalog} other
        WHERE named.id = ? AND {same_list}
            AND {sign}other.position {operator} {sign}named.position"""
    for entry_id in named:
        if not context.rows(
            f"SELECT 1 FROM main.{field.catalog} WHERE id = ? AND position", entry_id
        ):
            problem = f"The mirror does not know where this {field.name} stands in the site's list."
            raise UnsupportedError(f"{problem} Name the values, with IN.", operand.position)
    unplaced = f"SELECT name FROM main.{field.catalog} WHERE position IS NULL LIMIT 1"
    for name in context.column(unplaced):
        context.warn(
            f'{operator} leaves out {field.catalog} that the site does not list: "{name}".'
        )
    return [other for entry_id in named for other in context.column(query, entry_id)]


def _compare_key(context: Context, operator: str, value: JqlValue) -> str:
    """Compare issue keys by their number, within the project of the named issue."""
    key = value.text.upper()
    if not is_issue_key(key):
        named = names.issues(context, [value]).item_ids
        if not named:
            raise JqlError("No issue in the mirror has this id. Give a key.", value.position)
        [key] = context.column("SELECT key FROM main.items WHERE id = ?", named[0])
    project, number = split_issue_key(key)
    in_project = f"i.project_key = {context.bind(project)}"
    return f"({in_project} AND {NUMBER_IN_KEY} {operator} {context.bind(float(number[:30]))})"


def _warn_of_unused_options(context: Context, field: JqlField, values: Sequence[JqlValue]) -> None:
    """Warn of options that no issue has had. The mirror cannot tell whether they exist."""
    for value in values[:_MAX_OPTIONS_CHECKED]:
        _warn_if_unused(context, field, value)


def _warn_if_unused(context: Context, field: JqlField, value: JqlValue) -> None:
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


def _has_cascading_option(
    context: Context, field: JqlField, operand: JqlValue | FunctionCall
) -> str:
    """Match a cascading select, whose two levels the mirror shows as `Europe - France`."""
    assert field.values
    shown = f"coalesce(casefold({field.values.value}), '')"
    if isinstance(operand, JqlValue):  # at either level
        option = context.bind(f" - {_option_name(field, operand)} - ")
        return f"instr(' - ' || {shown} || ' - ', {option}) > 0"
    if operand.name.lower() != "cascadeoption":
        raise unknown_function(operand, field.name, ["cascadeOption"])
    levels = [_option_name(field, value) for value in arguments(operand, 1, 2)]
    if len(levels) == 1 and levels != ["none"]:  # with any child, or with none
        return f"instr({shown} || ' - ', {context.bind(f'{levels[0]} - ')}) = 1"
    return f"{shown} = {context.bind(' - '.join(name for name in levels if name != 'none'))}"


def _option_name(field: JqlField, value: JqlValue) -> str:
    if value.is_number:
        problem = f"The mirror lacks the ids of {field.name}'s options. Give the name, in quotes."
        raise UnsupportedError(problem, value.position)
    return value.text.casefold()
