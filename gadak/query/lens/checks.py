"""Refusing a query that would get round its lens without meaning to."""

from collections.abc import Sequence

from gadak.base.errors import GadakError
from gadak.query.lens.lost_columns import refuse_lost_columns
from gadak.query.lens.views import UNCHANGED, LensViews
from gadak.query.reader import Reader
from gadak.query.tokens import QUOTED_NAME, TEXT, Token

_CLOCK_KEYWORDS = {"current_date", "current_time", "current_timestamp"}
# With no time as an argument, these read the clock.
_TIME_FUNCTIONS = {"date", "time", "datetime", "julianday", "unixepoch"}


def check_against_lens(db: Reader, views: LensViews, query: str, tokens: Sequence[Token]) -> None:
    names = {token.name for token in tokens}
    if not db.lens.rewinds:
        if "items_fts" in names and "items" not in names:
            raise GadakError(
                "JQL does not narrow items_fts. Add JOIN items ON items.rowid = items_fts.rowid."
            )
        return
    _refuse_todays_tables(views, tokens)
    refuse_lost_columns(db, views, query, tokens)
    if "custom" in names:
        _warn_of_unlogged_fields(db, tokens)
    other_items = "SELECT 1 FROM main.items WHERE source_id < 'jira' OR source_id > 'jira'"
    if "items" in names and db.execute(other_items).fetchone():
        db.warn("In the past, items holds only the issues. Other sources cannot be rewound.")
    if any(_reads_clock(tokens[start : start + 4]) for start in range(len(tokens))):
        time = "each step's time" if db.lens.every else db.instant
        db.warn(f"'now' is still today. Write :as_of for {time}.")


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
    for (alias,) in db.execute("SELECT alias FROM main.history_fields WHERE NOT logged").fetchall():
        if alias in paths:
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
