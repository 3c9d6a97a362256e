"""Pieces of SQL that the views of the past share."""

import sqlite3
from collections.abc import Mapping

from gadak.query.lens.views import column_types

# The reader's instant. It is a function, so that `--every` can move it and keep the views.
THEN = "_instant()"
# In format 1, the past of the issues lacked these columns. They follow that format's others, so
# that a program which reads `SELECT *` by position finds each where it was.
_REWOUND_SINCE_FORMAT_2 = ("epic_name", "updated_at", "custom")
_FIRST_COLUMN_OF_FORMAT_2 = "resolution_date"


def holds(row: str) -> str:
    """Return the condition that an interval includes the instant."""
    return f"{row}.valid_from <= {THEN} AND ({row}.valid_to IS NULL OR {row}.valid_to > {THEN})"


def key_then(key: str) -> str:
    """Return what another issue was called at the instant, given any key that it has had."""
    return f"""coalesce((SELECT was.value
        FROM main.issue_keys named CROSS JOIN main.field_values was USING (item_id)
        WHERE named.key = {key} AND was.field = 'key' AND {holds("was")}), {key})"""


def select_list(db: sqlite3.Connection, table: str, columns: Mapping[str, str]) -> str:
    """List the expressions in the order of the table's columns. A column with none is left out.

    Each computed one is cast to its column's type. Without that, `status_id = 3` would be false.
    """
    shown, types = [], column_types(db, table)
    for name in _in_order(table, list(types)):
        if expression := columns.get(name):
            declared = types[name]
            is_plain_column = expression.replace(".", "_").isidentifier()
            typed = expression if is_plain_column else f"CAST({expression} AS {declared or 'TEXT'})"
            shown.append(f"{typed} AS {name}")
    return ", ".join(shown)


def _in_order(table: str, names: list[str]) -> list[str]:
    if table not in ("issues", "issues_full"):
        return names
    others = [name for name in names if name not in _REWOUND_SINCE_FORMAT_2]
    place = others.index(_FIRST_COLUMN_OF_FORMAT_2)
    return [*others[:place], *_REWOUND_SINCE_FORMAT_2, *others[place:]]
