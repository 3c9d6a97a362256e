"""Names in a query that SQLite would quietly read as something else once columns are missing."""

import re
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import closing

from gadak.query.connection import authorize

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]|--[^\n]*|/\*.*?(?:\*/|\Z)""", re.S)
_STAR = "only a star reads this"


def code(query: str) -> str:
    """The query without its comments and quotes, and with every text but 'now' emptied."""

    def plain(found: re.Match[str]) -> str:
        token = found[0].lower()
        if token[1:-1] == "now" and token[0] in "'\"":
            return "'now'"
        return {"'": "''", "-": " ", "/": " "}.get(token[0], f" {token[1:-1]} ")

    return _TOKEN.sub(plain, query).lower()


def strictly_quoted(query: str, names: Collection[str]) -> str:
    """SQLite takes an unknown name in double quotes for text, but not one in backticks."""
    quoted = {f'"{name}"': f"`{name}`" for name in names}
    return _TOKEN.sub(lambda found: quoted.get(found[0].lower(), found[0]), query)


def issue_column_named(
    db: sqlite3.Connection, tables: Iterable[str], query: str, names: Collection[str]
) -> str | None:
    """Which of these columns of an issue the query would name if the tables had them.

    Without it, the name may fall to an alias or to another table's column. So the query is
    compiled against empty tables that have every column, and SQLite tells which it reads.
    """
    reads: Counter[tuple[str | None, str | None]] = Counter()

    def count(action: int, table: str | None, column: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and table in ("issues", "issues_full"):
            reads[table, column] += 1
        return authorize(action, table, column)

    with closing(sqlite3.connect(":memory:")) as empty:
        for table in tables:
            columns = [row[1] for row in db.execute(f"PRAGMA main.table_info({table})")]
            star = [f"[{_STAR}]"] if table in ("issues", "issues_full") else []
            empty.execute(f"CREATE TABLE {table} ({', '.join(columns + star)})")
        empty.set_authorizer(count)
        try:
            empty.execute(f"EXPLAIN {query}")
        except sqlite3.Error as error:  # any other fault shows when the query itself is run
            if (name := str(error).lower().removeprefix("ambiguous column name: ")) in names:
                return name
    named = (c for (t, c), n in reads.items() if c in names and n > reads[t, _STAR])
    return next(named, None)
