"""Refusing a query that would get round its lens, or read a column that cannot be rewound.

A rewound table lacks them, so that `*` leaves them out. But SQLite does not always call a missing
column an error: it may take the name for an alias, for another table's column or for a text.
"""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

from gadak.base.errors import GadakError
from gadak.query.connection import authorize
from gadak.query.lens import stored_name
from gadak.query.lens.past import lost_columns, why_lost
from gadak.query.lens.tables import UNCHANGED, column_types, quoted
from gadak.query.lens.views import LensViews
from gadak.query.reader import Reader
from gadak.query.tokens import QUOTED_NAME, TEXT, Token, strictly_quoted

_CLOCK_KEYWORDS = {"current_date", "current_time", "current_timestamp"}
# With no time as an argument, these read the clock.
_TIME_FUNCTIONS = {"date", "time", "datetime", "julianday", "unixepoch"}
_OWN_FUNCTIONS = ("median", "percentile", "nearest_rank", "reachable", "work_hours", "local_day")
_AFTER_TABLE = "on|using|where|join|inner|cross|left|right|full|natural|group|order|limit"
_ALIAS = rf"( as)?( (?!(?:{_AFTER_TABLE}) )(?P<alias>\w+))?(?= )"


def check_against_lens(db: Reader, views: LensViews, query: str, tokens: Sequence[Token]) -> None:
    names = {token.name for token in tokens}
    if not db.lens.rewinds:
        if any(token.value.lower() == "items_fts" for token in tokens):
            _refuse_unjoined_search(tokens)
        return
    _refuse_todays_tables(views, tokens)
    refuse_lost_columns(db, views, query, tokens)
    if "custom" in names:
        _warn_of_unlogged_fields(db, tokens)
    other_items = "SELECT 1 FROM main.items WHERE source_id < 'jira' OR source_id > 'jira'"
    if names & {"items", "all_items"} and db.execute(other_items).fetchone():
        db.warn("In the past, items holds only the issues. Other sources cannot be rewound.")
    if any(_reads_clock(tokens[start : start + 4]) for start in range(len(tokens))):
        time = "each step's time" if db.lens.every else db.instant
        db.warn(f"'now' is still today. Write :as_of for {time}.")


def _refuse_unjoined_search(tokens: Sequence[Token]) -> None:
    """Refuse a use of the search index that is not tied to the narrowed `items` by its rowid."""
    words = (token.value.lower() if _is_word(token) else "?" for token in tokens)
    for select, outer in _selects(" ".join(words)):
        items = re.search(rf"(?<!left)(?<!outer) (from|join|,) items{_ALIAS}", select)
        is_inner = items and not re.search(" (right|full) ", select)
        for index in re.finditer(rf" (from|join|,) items_fts(?! \.)( \(\))?{_ALIAS}", select):
            if items and is_inner:
                one, other = index["alias"] or "items_fts", items["alias"] or "items"
                ties = (f" {a} . rowid = {b} . rowid " for a, b in ((one, other), (other, one)))
                if any(tie in select for tie in ties):
                    continue
            if not re.search(r" (from|join) items .*rowid in $", outer):
                raise GadakError(
                    "JQL does not narrow items_fts. In the same SELECT, add JOIN items ON"
                    " items.rowid = items_fts.rowid. To search everything, write main.items_fts."
                )


def _is_word(token: Token) -> bool:
    """Tell whether a token is a symbol or a name. SQLite also takes a text for a table's name."""
    return bool(token.code) or token.value.isidentifier()


def _selects(words: str) -> Iterator[tuple[str, str]]:
    """Yield each SELECT without what it has in brackets, and the words that lead up to it."""
    levels = [" "]
    for word in words.replace("==", "=").split():
        if word == "(":
            levels.append(" ")
        elif word == ")" and len(levels) > 1:
            yield levels.pop(), levels[-1]
            levels[-1] += "() "
        elif word in ("union", "except", "intersect"):
            yield levels[-1], "".join(levels[-2:-1])
            levels[-1] = " "
        else:
            levels[-1] += f"{word} "
    yield levels[0], ""


def _refuse_todays_tables(views: LensViews, tokens: Sequence[Token]) -> None:
    for schema, dot, name in zip(tokens, tokens[1:], tokens[2:], strict=False):
        table = name.value.lower()
        if schema.value.lower() != "main" or dot.code != "." or table in UNCHANGED:
            continue
        if table in views.rewound:
            raise GadakError(f"main.{table} is today's. Under --as-of, write {table} alone.")
        if table in map(str.lower, views.stored):
            raise GadakError(views.refusal(table))


def _warn_of_unlogged_fields(db: Reader, tokens: Sequence[Token]) -> None:
    paths = {
        token.value.removeprefix("$.").partition(".")[0] for token in tokens if token.kind == TEXT
    }
    warn_if_unlogged(db, paths)


def warn_if_unlogged(db: Reader, aliases: set[str]) -> None:
    """Warn of each of these custom fields whose past values may be missing."""
    for (alias,) in db.execute("SELECT alias FROM main.history_fields WHERE NOT logged").fetchall():
        if alias in aliases:
            db.warn(
                f"Jira does not reliably log changes to the field {alias}. Where its value of the"
                " time is not known, it is NULL."
            )


def _reads_clock(tokens: Sequence[Token]) -> bool:
    """Tell whether an expression that reads the clock starts at the first of these tokens."""
    first, rest = tokens[0], [token.code for token in tokens[1:]]
    if first.kind in (TEXT, QUOTED_NAME):
        return first.value.lower() == "now"
    if first.code in _TIME_FUNCTIONS:
        return rest[:2] == ["(", ")"]
    if first.code == "strftime":
        return rest == ["(", None, ")"]
    return first.code in _CLOCK_KEYWORDS


_STAR_COLUMN = "only a star reads this"


def refuse_lost_columns(db: Reader, views: LensViews, query: str, tokens: Sequence[Token]) -> None:
    names = {token.name for token in tokens}
    lost = {
        name: lost_columns(db, stored_name(name)) & names
        for name in names
        if name and stored_name(name) in views.rewound
    }
    if not (suspects := set().union(*lost.values())):
        return
    strict = strictly_quoted(query, tokens, suspects)
    if column := _lost_column_named(db, views, strict, tokens, lost):
        raise GadakError(why_lost(db, views.rewound, column))
    try:
        db.execute(f"EXPLAIN {strict}").close()
    except sqlite3.Error as error:  # any other fault shows when the query itself is run
        if cause := views.cause_of(error):
            raise GadakError(cause) from error


def _lost_column_named(
    db: Reader, views: LensViews, query: str, tokens: Sequence[Token], lost: dict[str, set[str]]
) -> str | None:
    """Find a lost column that the query would read by name if the tables had all their columns.

    The query is compiled against empty tables that do, and SQLite tells which columns it reads.
    A star reads each column once, so only the reads beyond those of an extra column are by name.
    """
    reads: Counter[tuple[str | None, str | None]] = Counter()

    def count(action: int, table: str | None, column: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ:
            reads[table, column] += 1
        return authorize(action, table, column)

    with closing(sqlite3.connect(":memory:")) as empty:
        for table in {token.name for token in tokens if token.name}:
            if stored_name(table) not in (*views.rewound, *UNCHANGED):
                continue
            columns = list(column_types(db, stored_name(table)))
            columns += [_STAR_COLUMN] if table in lost else []
            empty.execute(f"CREATE TABLE {table} ({', '.join(map(quoted, columns))})")
        for table, columns in db.spreadsheets.items():
            empty.execute(f"CREATE TABLE {quoted(table)} ({', '.join(map(quoted, columns))})")
        for function in _OWN_FUNCTIONS:
            empty.create_function(function, -1, max)
        empty.set_authorizer(count)
        try:
            empty.execute(f"EXPLAIN {query}")
        except sqlite3.Error as error:
            name = str(error).lower().removeprefix("ambiguous column name: ")
            if any(name in columns for columns in lost.values()):
                return name
    for table, columns_lost in lost.items():
        for column in sorted(columns_lost):
            if reads[table, column] > reads[table, _STAR_COLUMN]:
                return column
    return None
