"""The SQL of the issues as they were. It only selects from what the history replay recorded.

Each column is an expression of its own, so a query pays only for the columns that it names. A
column that gets no expression here is missing in the past, and a query that names it is refused.
"""

import re
import sqlite3
from collections.abc import Iterable, Mapping

from gadak.model.fields import WITH_HISTORY
from gadak.query.lens.access import Access
from gadak.query.lens.past_sql import THEN, holds, key_then, select_list
from gadak.query.lens.views import column_types

SPRINT_STATE = f"""CASE
    WHEN state = 'closed' AND coalesce(completed_at, end_at, '') <= {THEN} THEN 'closed'
    WHEN state IN ('active', 'closed') AND coalesce(start_at, '') <= {THEN} THEN 'active'
    WHEN state IS NOT NULL THEN 'future' END"""

# Jira keeps no history of `updated`, so it is the last thing that is known to have happened.
_UPDATED = f"""CASE WHEN i.updated_at <= {THEN} THEN i.updated_at ELSE (
    SELECT max(at) FROM (
        SELECT i.created_at AS at
        UNION ALL SELECT at FROM main.changelog WHERE item_id = i.item_id
        UNION ALL SELECT created_at FROM main.comments WHERE item_id = i.item_id
        UNION ALL SELECT updated_at FROM main.comments WHERE item_id = i.item_id
        UNION ALL SELECT created_at FROM main.attachments WHERE item_id = i.item_id
    ) WHERE at <= {THEN}) END"""

_ENDED_SINCE = f"h.valid_from <= {THEN} AND h.valid_to > {THEN}"

# Today's object is patched with three kinds of field: those that have changed since, those that
# hold the key of an issue, which may have moved since, and those such as Rank, which may have
# changed without a record. A null takes a field out.
_CUSTOM = f"""json_patch(i.custom, (
    SELECT json_group_object(alias, json(value)) FROM (
        SELECT f.alias, iif(h.is_json, h.value, json_quote(h.value)) AS value
        FROM main.field_values h CROSS JOIN main.history_fields f ON f.field = h.field
        WHERE i.settled_at > {THEN} AND h.item_id = i.item_id AND {_ENDED_SINCE}
            AND f.alias IS NOT NULL AND f.catalog IS NOT 'issue_keys'
        UNION ALL
        SELECT f.alias, json_quote({key_then("h.value")})
        FROM _key_fields f CROSS JOIN main.field_history h ON h.field = f.field
        WHERE h.item_id = i.item_id AND {holds("h")}
        UNION ALL
        SELECT f.alias, NULL FROM _unlogged_fields f
        WHERE i.updated_at > {THEN} AND NOT EXISTS (
            SELECT 1 FROM main.field_values WHERE item_id = i.item_id AND field = f.field))))"""


def list_special_fields(db: sqlite3.Connection) -> None:
    """Note the few fields that `custom` treats apart, so that no issue has to go through all."""
    custom = "SELECT field, alias FROM main.history_fields WHERE alias IS NOT NULL"
    db.execute(f"CREATE TEMP TABLE _key_fields AS {custom} AND catalog = 'issue_keys'")
    db.execute(f"CREATE TEMP TABLE _unlogged_fields AS {custom} AND NOT logged")


def past_issues(db: sqlite3.Connection, table: str, access: Access) -> str:
    """Return the query for the past of `issues` or `issues_full`, in the form that suits `access`.

    Each form reads from one table, since SQLite would copy all of a join for each LEFT JOIN to it.
    """
    columns = _columns(db)
    if access.by_key:
        # An issue can be looked up by its key of the time, but a scan is slower.
        by_key = _looked_up(columns, "i.item_id = k.item_id")
        shown = select_list(db, table, by_key | {"item_id": "k.item_id", "key": "k.value"})
        return f"SELECT {shown} FROM main.field_values k WHERE k.field = 'key' AND {holds('k')}"
    source = "main.issue_rows"
    if access.rescanned_words:
        # The rows are wide, so a copy of the few columns in use is much faster to scan.
        named = {name: columns[name] for name in columns.keys() & access.rescanned_words}
        source = f"_narrow_{table}"
        _copy_columns(db, source, named.values())
        columns = _looked_up(columns, "i.rowid = source_rowid") | named
    return f"SELECT {select_list(db, table, columns)} FROM {source} i WHERE i.created_at <= {THEN}"


def _looked_up(columns: Mapping[str, str], condition: str) -> dict[str, str]:
    """Make each expression find its own row `i`, the one that meets the condition."""
    return {
        name: f"(SELECT {expression} FROM main.issue_rows i WHERE {condition})"
        for name, expression in columns.items()
    }


def _copy_columns(db: sqlite3.Connection, copy: str, expressions: Iterable[str]) -> None:
    """Copy into a temporary table the columns of `issue_rows` that these expressions read."""
    read = sorted({"created_at", *re.findall(r"\bi\.(\w+)", " ".join(expressions))})
    columns = ", ".join(["rowid AS source_rowid", *read])
    db.execute(f"CREATE TEMP TABLE {copy} AS SELECT {columns} FROM main.issue_rows")


def _columns(db: sqlite3.Connection) -> dict[str, str]:
    """Return an expression for each column, in terms of `i`, the issue's row of today."""
    columns = {}
    for field in WITH_HISTORY:
        columns[field.column] = _logged(field.column, "h.value", f"i.{field.column}")
        if field.id_column:
            columns[field.id_column] = _logged(field.column, "h.value_id", f"i.{field.id_column}")
    for name in column_types(db, "derived_history").keys() & column_types(db, "issue_rows").keys():
        columns[name] = _derived(name)
    cloned_from = _derived("cloned_from", key_then("h.cloned_from"))
    return columns | {
        "item_id": "i.item_id",
        "created_at": "i.created_at",
        "updated_at": _UPDATED,
        "custom": _CUSTOM,
        "summary": _logged(
            "summary", "h.value", "(SELECT title FROM main.items WHERE id = i.item_id)"
        ),
        "hierarchy_level": _from_catalog(
            "hierarchy_level", "issue_type", "issue_types.hierarchy_level", "0"
        ),
        "status_category": _from_catalog(
            "status_category", "status", "statuses.category", "'unknown'"
        ),
        "priority_rank": _from_catalog("priority_rank", "priority", "priorities.position", "0"),
        "sprint_state": f"""(SELECT {SPRINT_STATE} FROM main.sprints
            WHERE id = {columns["sprint_id"]})""",
        "parent_key": f"""(SELECT {key_then("h.value")} FROM main.field_values h
            WHERE h.item_id = i.item_id AND h.field = 'parent_key' AND {holds("h")})""",
        "epic_key": f"""(SELECT {key_then("h.epic_key")} FROM main.epic_history h
            WHERE h.item_id = i.item_id AND {holds("h")})""",
        "comment_count": f"""(SELECT count(*) FROM main.comments
            WHERE item_id = i.item_id AND created_at <= {THEN})""",
        "cloned_from": cloned_from,
        "source_project": f"substr({cloned_from}, 1, instr({cloned_from}, '-') - 1)",
        "url": f"""(SELECT replace(url, '/browse/' || i.key, '/browse/' || {columns["key"]})
            FROM main.items WHERE id = i.item_id)""",
    }


def _logged(field: str, then: str, today: str) -> str:
    """Return `then`, about the field's row `h`, if the field has changed since. Else `today`."""
    return f"""CASE WHEN i.settled_at <= {THEN} THEN {today} ELSE (
        SELECT iif(count(*), {then}, {today}) FROM main.field_values h
        WHERE h.item_id = i.item_id AND h.field = '{field}' AND {_ENDED_SINCE}) END"""


def _from_catalog(column: str, field: str, source: str, otherwise: str) -> str:
    """Return a column that a catalog gives for a field's id. `source` is TABLE.COLUMN there."""
    catalog = source.partition(".")[0]
    found = f"(SELECT {source} FROM main.{catalog} WHERE id = h.value_id)"
    return _logged(field, f"coalesce({found}, {otherwise})", f"i.{column}")


def _derived(column: str, shown: str | None = None) -> str:
    return f"""(SELECT {shown or f"h.{column}"} FROM main.derived_history h
        WHERE h.item_id = i.item_id AND h.valid_from <= {THEN}
        ORDER BY h.valid_from DESC LIMIT 1)"""
