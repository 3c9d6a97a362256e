"""Keeping `issues.rowid` for queries that were written when `issues` was a table.

It is now a view, whose rowid is NULL or an error, depending on the version of SQLite.
"""

import sqlite3
from collections.abc import Sequence

from gadak.query.tokens import Token, strictly_quoted


def with_issue_rowids(
    db: sqlite3.Connection, query: str, tokens: Sequence[Token], name: str
) -> str:
    """If the query reads the rowid of `issues` under this name, give it such a last column."""
    try:
        db.execute(f"EXPLAIN {strictly_quoted(query, tokens, {name})}").close()
        return query
    except sqlite3.Error as error:
        if not str(error).lower().endswith((name, "rowid is prohibited")):
            return query
    table = f"""issues AS NOT MATERIALIZED (SELECT i.*, r.rowid AS {name}
        FROM main.issue_rows r JOIN main.issues i USING (item_id))"""
    if tokens[0].code != "with":
        return f"WITH {table}\n{query}"
    end = tokens[1].end if tokens[1].code == "recursive" else tokens[0].end
    return f"{query[:end]} {table}, {query[end:]}"
