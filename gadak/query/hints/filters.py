"""Hints about filters that are valid SQL but cannot mean what they say.

They are given whatever the result, since such a filter can also give a count of 0, or every row.
Most queries come through here, so this imports neither `re` nor the field registry.
"""

from __future__ import annotations

import sqlite3
from itertools import pairwise

from gadak.base.wording import close_matches
from gadak.query.lens import stored_name
from gadak.query.tokens import NAME, NUMBER, PARAMETER, QUOTED_NAME, TEXT, Token, strictly_quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence


EQUALITIES = ("=", "==", "!=", "<>", "in", "is")
_OPERATORS = (*EQUALITIES, "<", "<=", ">", ">=", "between")
_ARITHMETIC = ("||", "+", "-", "*", "/", "%", "->", "->>", "collate")


class Comparison:
    """Such as `i.status IN ('a', 'b')`, or `custom ->> 'severity' = :level`."""

    def __init__(self, before: Sequence[Token], operator: str, after: Sequence[Token]) -> None:
        self.before = before  # the last few tokens in front of the operator
        self.operator = operator
        self.after = after  # the first few tokens behind it
        self.values: list[object] = []  # the texts and numbers, where they stand alone

    @property
    def column(self) -> str | None:
        """The column on the left, if that is all there is on the left."""
        return self.before[-1].name if self.before else None

    @property
    def texts(self) -> list[str]:
        return [value for value in self.values if isinstance(value, str)]


def find_comparisons(tokens: Sequence[Token], params: Mapping[str, object]) -> Iterator[Comparison]:
    for index, token in enumerate(tokens):
        if token.code is None or token.code not in _OPERATORS:
            continue
        left_end = index - 1 if _code(tokens, index - 1) == "not" else index
        right = index + 2 if _code(tokens, index + 1) == "not" else index + 1
        comparison = Comparison(
            tokens[max(0, left_end - 3) : left_end], token.code, tokens[right : right + 3]
        )
        for position in _value_positions(tokens, token.code, right):
            value = _value(tokens[position], params)
            if value is not None and _code(tokens, position + 1) not in _ARITHMETIC:
                comparison.values.append(value)
        yield comparison


def _value_positions(tokens: Sequence[Token], operator: str, start: int) -> Iterator[int]:
    if operator == "in":
        separator = "("
        while _code(tokens, start) == separator and start + 1 < len(tokens):
            yield start + 1
            start, separator = start + 2, ","
    elif start < len(tokens):
        yield start
        if operator == "between" and _code(tokens, start + 1) == "and" and start + 2 < len(tokens):
            yield start + 2


def _value(token: Token, params: Mapping[str, object]) -> object:
    if token.kind == TEXT:
        return token.value
    if token.kind == NUMBER and token.value.replace(".", "", 1).isdecimal():
        return float(token.value)
    return params.get(token.value) if token.kind == PARAMETER else None


def _code(tokens: Sequence[Token], index: int) -> str | None:
    return tokens[index].code if 0 <= index < len(tokens) else None


def names_defined(tokens: Sequence[Token]) -> set[str | None]:
    """Return the names that the query gives with AS. They may hide columns of the same name."""
    return {
        token.name
        for index, token in enumerate(tokens)
        if token.kind in (NAME, QUOTED_NAME) and _code(tokens, index - 1) == "as"
    }


LIST_COLUMNS = ("labels", "components", "fix_versions", "fix_version_ids", "affects_versions")
_FIXED_VALUES = {
    "status_category": ("new", "inprogress", "done", "unknown"),
    "sprint_state": ("future", "active", "closed"),
    "direction": ("inward", "outward"),
    "cause": ("flag", "link", "status"),
}
_ACTIVITY_KINDS = ("created", "changed", "commented", "logged")
_ZERO_OR_ONE = (
    *("flagged", "discarded", "breached", "paused", "known", "jsd_public", "released"),
    *("committed", "added_later", "finished", "carried_over", "done_before"),
)
# For each column of names, the catalog and its column that list them.
_CATALOGS = {
    "status": ("statuses", "name"),
    "priority": ("priorities", "name"),
    "issue_type": ("issue_types", "name"),
    "resolution": ("resolutions", "name"),
    "assignee": ("users", "name"),
    "reporter": ("users", "name"),
    "sprint_name": ("sprints", "name"),
    "project_key": ("projects", "key"),
}
_BETTER_THAN_NAME = {
    "status": "`status_category` ('new', 'inprogress', 'done') or `status_id`",
    "priority": "`priority_rank` (1 is the most urgent) or `priority_id`",
    "issue_type": "`hierarchy_level` (1 is an epic) or `issue_type_id`",
}
_OTHER_INSTANTS = ("at", "valid_from", "valid_to", "resolution_date")  # the rest end in _at
_DAYS = ("duedate", "day", "start_date", "release_date")
_STAMP = "0000-00-00T00:00:00.000Z"
_DAY_LENGTH = len("0000-00-00")


def filter_hints(
    db: sqlite3.Connection, query: str, tokens: Sequence[Token], params: Mapping[str, object]
) -> Iterator[str | None]:
    """Yield a hint, or None, for each part of the query that could be mistaken."""
    own_names = names_defined(tokens)
    names = {stored_name(token.name or "") for token in tokens}
    is_about_issues = not names.isdisjoint(
        ("issues", "issues_full", "standard_issues", "status_spans")
    )
    comparisons = list(find_comparisons(tokens, params))
    for comparison in comparisons:
        column = comparison.column
        yield _null_hint(comparison)
        if column is None:
            yield _custom_value_hint(db, comparison)
        elif column in own_names:
            continue
        elif column.endswith("_at") or column in _OTHER_INSTANTS or column in _DAYS:
            yield _time_hint(column, comparison)
        elif comparison.operator in EQUALITIES:
            yield _fixed_value_hint(column, comparison, _FIXED_VALUES.get(column, ()))
            yield _zero_or_one_hint(column, comparison)
            if column == "kind" and "activity" in names and "items" not in names:
                yield _fixed_value_hint(column, comparison, _ACTIVITY_KINDS)
            if is_about_issues and "pages" not in names:  # a page has a status of its own
                yield _list_hint(column, comparison) or _name_hint(db, column, comparison)
            if column == "field" and "field_history" in names and "changelog" not in names:
                yield _history_field_hint(db, comparison)
    for index, token in enumerate(tokens):
        if token.name == "custom" and "custom" not in own_names and is_about_issues:
            yield _alias_hint(db, tokens, index)
    yield _double_quote_hint(db, query, tokens, comparisons)


def no_rows_hint(db: sqlite3.Connection, tokens: Sequence[Token]) -> str | None:
    """Point from a display name to ids, if a query that found nothing filters on one."""
    # Without closing brackets, `lower(status) = ...` is found too.
    for left, operator in pairwise(token for token in tokens if token.code != ")"):
        column = left.name or ""
        if column in _BETTER_THAN_NAME and operator.code in ("=", "==", "in", "like", "glob"):
            query = f"""SELECT DISTINCT name FROM main.{_CATALOGS[column][0]}
                WHERE id IN (SELECT {column}_id FROM main.issues) ORDER BY position LIMIT 12"""
            in_use = ", ".join(repr(name) for (name,) in db.execute(query))
            return (
                f"No rows. `{column}` is a display name, which sites translate and rename;"
                f" filter on {_BETTER_THAN_NAME[column]}. Names in use: {in_use or 'none'}."
            )
    return None


def _null_hint(comparison: Comparison) -> str | None:
    if comparison.operator != "is" and [token.code for token in comparison.after[:1]] == ["null"]:
        return f"`{comparison.operator} NULL` is never true. Write IS NULL or IS NOT NULL."
    return None


def _fixed_value_hint(column: str, comparison: Comparison, allowed: Sequence[str]) -> str | None:
    for text in comparison.texts:
        if allowed and text not in allowed:
            *others, last = map(repr, allowed)
            return f"`{column}` is {', '.join(others)} or {last}, not {text!r}."
    return None


def _zero_or_one_hint(column: str, comparison: Comparison) -> str | None:
    words = [text for text in comparison.texts if text not in ("0", "1")]
    if column in _ZERO_OR_ONE and words:
        return f"`{column}` is 1 or 0, not {words[0]!r}."
    return None


def _list_hint(column: str, comparison: Comparison) -> str | None:
    if column not in LIST_COLUMNS:
        return None
    if comparison.operator == "is" and [token.code for token in comparison.after[:1]] == ["null"]:
        return f"`{column}` is a JSON array, and never NULL. An empty one is '[]'."
    return _membership_advice(column, comparison)


def _membership_advice(expression: str, comparison: Comparison) -> str | None:
    for text in comparison.texts:
        if not text.startswith("["):
            return (
                f"`{expression}` is a JSON array, so it never equals {text!r}."
                f" Write {text!r} IN (SELECT value FROM json_each({expression}))."
            )
    return None


def _name_hint(db: sqlite3.Connection, column: str, comparison: Comparison) -> str | None:
    if column not in _CATALOGS or not comparison.texts:
        return None
    table, name_column = _CATALOGS[column]
    known = {name for (name,) in db.execute(f"SELECT {name_column} FROM main.{table}") if name}
    for text in comparison.texts:
        if known and text not in known:
            advice = _suggest(text, known, f"The table {table} lists those that there are.")
            return f"The mirror knows no {column} {text!r}. {advice}"
    return None


def _history_field_hint(db: sqlite3.Connection, comparison: Comparison) -> str | None:
    for text in comparison.texts:
        if db.execute("SELECT 1 FROM main.field_history WHERE field = ?", [text]).fetchone():
            continue
        known = {name for (name,) in db.execute("SELECT DISTINCT field FROM main.field_history")}
        advice = _suggest(text, known, "`gadak schema field_history` lists the fields.")
        return f"field_history has no field {text!r}. {advice}"
    return None


def _time_hint(column: str, comparison: Comparison) -> str | None:
    after = comparison.after
    if len(after) > 1 and after[0].kind == NUMBER and after[1].code in ("-", "/"):
        return "A date needs single quotes, as in '2026-03-01'. Without them it is arithmetic."
    if after and after[0].code in ("datetime", "julianday", "unixepoch", "current_timestamp"):
        return (
            f"`{column}` is text such as 2026-08-04T09:15:00.000Z, which {after[0].code} does not"
            f" give. Put julianday() around both sides: julianday({column}) > julianday(...)."
        )
    for text in comparison.texts:
        if text and not _begins_a_stamp(text):
            return (
                f"`{column}` is compared as text, and {text!r} is not a time in the form"
                f" 2026-03-01T09:00. Write that, or julianday({column}) >"
                " julianday('now', '-7 days')."
            )
    days = [text for text in comparison.texts if len(text) == _DAY_LENGTH]
    if column in _DAYS or not days:
        return None
    if comparison.operator in EQUALITIES:
        return f"`{column}` has a time of day too. Write date({column}) = {days[0]!r}."
    # Up to the first of a month is a usual way to say "to the end of the month before".
    if comparison.operator == "between" and len(days) == 2 and not days[1].endswith("-01"):
        return f"This range ends at the start of {days[1]}. To include it, use date({column})."
    return None


def _begins_a_stamp(text: str) -> bool:
    shape = "".join("0" if character.isdigit() else character for character in text)
    return len(shape) >= len("0000") and _STAMP.startswith(shape.removesuffix("Z"))


def _alias_in(path: str) -> str:
    """Return the key of `custom` that a JSON path starts with."""
    if not path.startswith("$."):
        return path
    return path[2:].replace("[", ".").partition(".")[0].strip('"')


def _alias_hint(db: sqlite3.Connection, tokens: Sequence[Token], index: int) -> str | None:
    """Check the alias in `custom ->> 'alias'` and in `json_extract(custom, '$.alias')`."""
    if index + 2 >= len(tokens) or tokens[index + 2].kind != TEXT:
        return None
    joint, path = tokens[index + 1].code, tokens[index + 2].value
    if not (joint in ("->", "->>") or (joint == "," and path.startswith("$."))) or path == "$":
        return None
    alias = _alias_in(path)
    query = "SELECT alias, id, name FROM main.fields WHERE alias IS NOT NULL"
    fields = db.execute(query).fetchall()
    aliases = {field[0] for field in fields}
    if alias in aliases:
        return None
    advice = _suggest(alias, aliases, "`gadak fields` lists the aliases.")
    for its_alias, field_id, name in fields:
        if alias.lower() in (field_id, (name or "").lower()):
            advice = f"Did you mean {its_alias!r}?"
    return f"No custom field has the alias {alias!r}, so this is always NULL. {advice}"


def _custom_value_hint(db: sqlite3.Connection, comparison: Comparison) -> str | None:
    """Check that a custom field is compared with a value of its own type."""
    if len(comparison.before) < 3 or not comparison.values:
        return None
    column, arrow, path = comparison.before
    if column.name != "custom" or arrow.code not in ("->", "->>") or path.kind != TEXT:
        return None
    expression = f"custom ->> {path.value!r}"
    if arrow.code == "->":
        is_json = all(str(value).startswith(('"', "[", "{")) for value in comparison.values)
        return None if is_json else f"-> gives JSON, with quotes around a text. Write {expression}."
    query = "SELECT json_type(custom -> :path) FROM main.issues WHERE custom -> :path IS NOT NULL"
    try:
        (kind,) = db.execute(query, {"path": path.value}).fetchone() or (None,)
    except sqlite3.OperationalError:  # not a valid path, as the query itself will say
        return None
    if kind == "array" and comparison.operator in EQUALITIES:
        return _membership_advice(expression, comparison)
    if kind in ("integer", "real") and comparison.texts:
        return f"`{expression}` is a number, and is never equal to a text. Take off the quotes."
    if kind == "text" and len(comparison.texts) < len(comparison.values):
        return f"`{expression}` is text. To compare it with a number, use CAST(... AS REAL)."
    return None


def _double_quote_hint(
    db: sqlite3.Connection, query: str, tokens: Sequence[Token], comparisons: Sequence[Comparison]
) -> str | None:
    """Find a would-be column, such as "Story Points", that SQLite takes for a text."""
    suspects = [each.before[-1] for each in comparisons if each.before]
    depth = 0
    for previous, token in pairwise(tokens):
        depth += {"(": 1, ")": -1}.get(previous.code or "", 0)
        if previous.code in ("select", "by") or (previous.code == "," and depth == 0):
            suspects.append(token)
    names = {token.value.lower() for token in suspects if token.kind == QUOTED_NAME}
    if not names:
        return None
    try:
        db.execute(f"EXPLAIN {strictly_quoted(query, tokens, names)}").close()
    except sqlite3.Error as error:
        name = str(error).removeprefix("no such column: ")
        if name.lower() in names and f'"{name}"' in query:
            from gadak.query.hints.errors import suggest_column

            advice = suggest_column(db, name.lower(), query)
            return f'There is no column "{name}", so SQLite takes it for a text. {advice}'
    return None


def _suggest(text: str, known: set[str], otherwise: str) -> str:
    close = close_matches(text, known)
    return f"Did you mean {close[0]!r}?" if close else otherwise
