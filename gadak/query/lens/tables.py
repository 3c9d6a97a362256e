"""What the lenses know about the stored tables, and how they read them."""

import sqlite3

from gadak.model.item_kinds import ISSUE, ITEM_KINDS, SHARED_TABLES
from gadak.query.base_reader import BaseReader

# Catalogs, and what the mirror knows about itself. Every lens shows these as they are today.
UNCHANGED = (
    *("statuses", "priorities", "issue_types", "resolutions", "link_types", "fields", "projects"),
    *("users", "components", "versions", "filters", "boards", "board_columns", "history_fields"),
    *("caveats", "caveat_summary", "settings", "sync_state", "sync_runs", "deleted_items"),
    *("outdated_issues", "discarded_resolutions", "calendar_holidays", "zone_offsets"),
    *("discarded_statuses", "bot_users", "sprint_units"),
    "issue_caveats",  # though JQL narrows it
)
# Views that add up issues, and so have to be computed again from the matching ones.
_TOTALS = ("sprint_days",)
# SQLite takes the matches for a handful, and may go through all of them for each row of a join.
# With more than this many, the views keep it from that.
_MAX_LOOKED_UP = 500


def can_narrow(table: str) -> bool:
    """Tell whether JQL can narrow a table. One that no registry lists is not guessed at."""
    return table in ("items", *SHARED_TABLES, *ISSUE.tables, *_TOTALS) or _is_by_issue_key(table)


def narrowed_query(db: BaseReader, table: str, source: str, match_count: int) -> str:
    """Return the query for those rows of a table's source that are about the matches."""
    if table in _TOTALS:
        return view_query(db, table)
    if _is_by_issue_key(table):
        return f"SELECT * FROM {source} WHERE issue_key IN (SELECT key FROM items)"
    column = "id" if table == "items" else "item_id"
    # A plus keeps SQLite from looking up each match in turn. `sprint_history` is read by sprint.
    plus = "+" if match_count > _MAX_LOOKED_UP or table == "sprint_history" else ""
    return f"SELECT * FROM {source} WHERE {plus}{column} IN _matches"


def _is_by_issue_key(table: str) -> bool:
    return any(table in kind.tables_by_issue_key for kind in ITEM_KINDS)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def column_types(db: sqlite3.Connection, table: str) -> dict[str, str]:
    """Return the declared type of each column of a stored table or view, in their order."""
    return {row[1]: row[2] for row in db.execute(f"PRAGMA main.table_info({quoted(table)})")}


def view_query(db: BaseReader, view: str) -> str:
    """Return a stored view's query. In the past, its clock stands at the reader's instant."""
    [(sql,)] = db.execute("SELECT sql FROM main.sqlite_master WHERE name = ?", [view])
    query = str(sql).split(" AS", 1)[1]
    return query.replace("'now'", "_instant()") if db.lens.rewinds else query
