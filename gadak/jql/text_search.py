"""The SQL for `~`: on texts by their words, and on versions and keys by their whole name."""

import re
from fnmatch import fnmatchcase

from gadak.base.wording import jql_string
from gadak.jql.context import FALSE, Context, all_of, any_of, complement
from gadak.jql.errors import JqlError
from gadak.jql.fields import JqlField, Values, find_fields, has_body_fields, specs_of_kind
from gadak.jql.functions import ids_from, unknown_function
from gadak.jql.text_query import index_is_exact, index_query, parse_search
from gadak.jql.tree import Empty, FieldName, FunctionCall, JqlValue, Operand
from gadak.model.fields import Kind

_INDEX_COLUMNS = {"summary": "title", "description": "body", "comment": "comments"}
_IN_INDEX = """i.item_id IN (SELECT id FROM main.items
    WHERE rowid IN (SELECT rowid FROM items_fts WHERE items_fts MATCH {}))"""


def contains(context: Context, field: JqlField, operand: JqlValue | FunctionCall) -> str:
    """Return the condition that one of the field's texts matches."""
    if field.catalog == "versions" or field.kind is Kind.ISSUE:
        return _name_matches(context, field, operand)
    query = _read_query(context, operand)
    if query is None:
        return FALSE
    if field.name not in ("text", "textfields"):
        return _field_contains(context, field, query)
    parts = [
        "summary",
        "description",
        "environment",
        *(["comment"] if field.name == "text" else []),
    ]
    fields = [find_fields(context, FieldName(name, operand.position))[0] for name in parts]
    conditions = [_field_contains(context, each, query) for each in fields]
    aliases = [spec.alias or "" for spec in specs_of_kind(context, Kind.TEXT, Kind.RICH_TEXT)]
    if aliases:
        is_text = context.is_among("each.key", aliases)
        rows = f"SELECT 1 FROM json_each(i.custom) each WHERE {is_text} AND"
        conditions.append(_some_text_matches(context, Values("each.value", rows), query))
    return any_of(conditions)


def some_comment_lacks(context: Context, field: JqlField, operand: Operand) -> str:
    """Return the condition for `comment !~`, which Jira judges comment by comment."""
    assert field.values
    if isinstance(operand, Empty):
        return field.has_any_value()
    _warn_of_edited_comments(context)
    query = context.bind(_read_query(context, operand) or "")
    return field.values.some(
        lambda text: all_of([f"{text} IS NOT NULL", complement(f"jql_match({text}, {query})")])
    )


def _read_query(context: Context, operand: JqlValue | FunctionCall) -> str | None:
    """Return the search, checked. None means that it has no word that could be found."""
    if isinstance(operand, FunctionCall):
        if operand.name.lower() != "currentuser":
            raise unknown_function(operand, "a text", ["currentUser"])
        # The mirror's text has a mention as a login on Data Center, and as a name on Cloud.
        [me] = ids_from(context, "users", operand, "a text")
        names = context.column("SELECT coalesce(login, name, id) FROM main.users WHERE id = ?", me)
        return " OR ".join(map(jql_string, [me, *names]))
    text = operand.text
    if not text.strip():
        raise JqlError("There is nothing to search for. Try IS EMPTY.", operand.position)
    if re.search("[?~]", text) and not context.is_data_center:
        text = re.sub(r"~[\d.]*", " ", text).replace("?", "*")  # as Cloud reads these
    try:
        if parse_search(text):
            return text
    except ValueError as error:
        raise JqlError(f"This text cannot be searched for: {error}.", operand.position) from None
    context.warn(f'"{text[:80]}" finds nothing, as Jira ignores punctuation and words like "the".')
    return None


def _field_contains(context: Context, field: JqlField, query: str) -> str:
    assert field.values
    name = field.name.lower()
    if name == "comment":
        _warn_of_edited_comments(context)
    search = parse_search(query)
    in_text = _some_text_matches(context, field.values, query)
    if context.is_past or name not in _INDEX_COLUMNS or not search or not index_query(search):
        return in_text
    column = _INDEX_COLUMNS[name]
    in_index = _IN_INDEX.format(context.bind(f"{{{column} {column}_cjk}} : {index_query(search)}"))
    # The index runs an issue's comments together, and has any `body_fields` in its description.
    is_one_text = name == "summary" or (name == "description" and not has_body_fields(context))
    return in_index if is_one_text and index_is_exact(search) else all_of([in_index, in_text])


def _some_text_matches(context: Context, texts: Values, query: str) -> str:
    # Calling Python costs more than most of a query, so it is not asked about NULL.
    return texts.some(
        lambda text: f"({text} IS NOT NULL AND jql_match({text}, {context.bind(query)}))"
    )


def _warn_of_edited_comments(context: Context) -> None:
    if context.is_past and context.rows("SELECT 1 FROM comments WHERE body_text IS NULL LIMIT 1"):
        context.warn("Comments that were edited later are not searched: their old text is lost.")


def _name_matches(context: Context, field: JqlField, operand: JqlValue | FunctionCall) -> str:
    """Match the whole name of a version, or a key, with the wildcards `*` and `?`."""
    if isinstance(operand, FunctionCall):
        raise unknown_function(operand, f"{field.name} ~", ())
    pattern = operand.text.replace("[", "[[]")
    if field.kind is Kind.ISSUE:
        return f"i.key GLOB {context.bind(pattern.upper()[:1000])}"
    assert field.ids
    versions = context.rows("SELECT id, name FROM main.versions WHERE name IS NOT NULL")
    ids = [id_ for id_, name in versions if fnmatchcase(name.casefold(), pattern.casefold())]
    return field.ids.some(lambda version: context.is_among(version, ids))
