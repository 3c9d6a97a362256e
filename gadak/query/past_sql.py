"""Pieces of SQL that the views of the past share."""

import sqlite3
from collections.abc import Mapping

from gadak.query.lens_views import column_types

# The reader's instant. It is a function, so that `--every` can move it and keep the views.
THEN = "_instant()"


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
    shown = []
    for name, declared in column_types(db, table).items():
        if expression := columns.get(name):
            is_plain_column = expression.replace(".", "_").isidentifier()
            typed = expression if is_plain_column else f"CAST({expression} AS {declared or 'TEXT'})"
            shown.append(f"{typed} AS {name}")
    return ", ".join(shown)
