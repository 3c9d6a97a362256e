"""ORDER BY, with Jira's orders and default directions."""

from collections.abc import Sequence

from gadak.jql.comparisons import NUMBER_IN_KEY
from gadak.jql.context import Context
from gadak.jql.errors import JqlError
from gadak.jql.fields import Field, find_fields
from gadak.jql.tree import SortKey
from gadak.model.fields import Kind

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


def _warn_if_unordered(context: Context, field: Field) -> None:
    if field.kind is Kind.RANK and not _has_ranks(context):
        context.warn(f"No issue in the mirror has a {field.name}, so Jira sorts otherwise.")
    if field.catalog in ("priorities", "statuses", "resolutions", "versions"):
        [(total, placed)] = context.rows(
            f"SELECT count(*), count(position) FROM main.{field.catalog}"
        )
        if total > 1 and not placed:
            context.warn(f"The mirror lacks the order of {field.catalog}, so Jira sorts otherwise.")


def _has_ranks(context: Context) -> bool:
    from gadak.jql.custom_fields import specs_of_kind

    query = "SELECT 1 FROM main.issues WHERE custom ->> ? IS NOT NULL LIMIT 1"
    paths = (f'$."{spec.alias}"' for spec in specs_of_kind(context, Kind.RANK))
    return any(context.rows(query, path) for path in paths)


def _sort_values(field: Field, shown: str) -> Sequence[str]:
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
