"""The mirror's tables as they were at the reader's instant.

A table or view that is not listed here, or in `views.UNCHANGED`, is refused in the past.
"""

import re
from collections.abc import Iterable

from gadak.query.lens.access import Access
from gadak.query.lens.past_issues import SPRINT_STATE, list_special_fields, past_issues
from gadak.query.lens.past_sql import THEN, holds, key_then, select_list
from gadak.query.lens.views import column_types, view_query
from gadak.query.reader import Reader

# Each row of these is an interval. In the past, the later ones are absent and the last is open.
_INTERVAL_TABLES = (
    *("field_history", "field_values", "derived_history", "link_history", "epic_history"),
    *("sprint_history", "blocked_history", "sla_cycles"),
)
# Their columns that hold another issue's key, as that issue is called today.
_KEY_COLUMNS = ("cloned_from", "target_key", "epic_key", "blocker_key")
# These stored views read only rewound tables and catalogs, so their own SQL gives their past.
_VIEWS = (
    *("status_spans", "issue_flow", "sprint_issues", "sprint_days", "blocked_spans", "slas"),
    *("activity", "ancestors"),
)
_HOLDS_A_KEY = "field IN (SELECT field FROM main.history_fields WHERE catalog = 'issue_keys')"
# An issue has no rows for a custom field until that field first has a value.
_NOT_YET_USED = f"""field IN (SELECT field FROM main.history_fields WHERE alias IS NOT NULL)
    AND value IS NULL AND known AND {holds("t")}
    AND valid_from = (SELECT created_at FROM main.issue_rows WHERE item_id = t.item_id)"""
# Work can be logged for an earlier day. The changelog says when it was entered.
_WORK_LOGGED = """coalesce((SELECT min(at) FROM main.changelog
    WHERE item_id = t.item_id AND field = 'worklogid' AND t.id IN (from_id, to_id)), started_at)"""
_KEY_GIVEN = """(SELECT coalesce(min(valid_from), '') FROM main.field_values
    WHERE item_id = t.item_id AND field = 'key' AND value = t.key)"""
# Where the site gives no time, an issue was archived no earlier than it was last updated.
_ARCHIVED = "coalesce(archived_at, (SELECT updated_at FROM main.items WHERE id = t.item_id))"


class _Rule:
    """How to rewind a table of records. A column that the rule does not name is refused."""

    def __init__(self, source: str, where: str, same: str, **changed: str) -> None:
        self.source = source  # where the rows come from; the SQL calls it `t`
        self.where = where  # which of them existed
        self.columns = {name: name for name in same.split()} | changed


def _existed(time: str) -> str:
    """Return the condition that a record made at `time`, and its issue, existed at the instant."""
    item_created = "(SELECT created_at FROM main.items WHERE id = t.item_id)"
    return f"{time} <= {THEN} AND {item_created} <= {THEN}"


_RULES = {
    "items": _Rule(
        "_past_issues_full",
        "true",
        "key url created_at updated_at",
        id="item_id",
        title="summary",
        **{
            name: f"(SELECT {name} FROM main.items WHERE id = t.item_id)"
            for name in (
                "rowid",
                "source_id",
                "kind",
                "external_id",
                "author",
                "author_id",
                "synced_at",
            )
        },
    ),
    "changelog": _Rule(
        "main.changelog",
        _existed("at"),
        "item_id id entry_id position at author author_id field field_id field_name field_type"
        " from_id from_value to_id to_value",
    ),
    "comments": _Rule(
        "main.comments",
        _existed("created_at"),
        "item_id id author author_id created_at visibility_type visibility_value jsd_public",
        # The mirror has only a comment's latest text.
        **{
            name: f"iif(updated_at <= {THEN}, {name}, NULL)"
            for name in ("updated_at", "body_text", "link_urls")
        },
    ),
    "links": _Rule(
        "main.link_history",
        holds("t"),
        "item_id type type_id direction",
        id="link_id",
        target_key=key_then("t.target_key"),
    ),
    "worklogs": _Rule(
        "main.worklogs",
        _existed(_WORK_LOGGED),
        "item_id id author author_id started_at seconds visibility_type visibility_value",
    ),
    "attachments": _Rule(
        "main.attachments",
        _existed("coalesce(created_at, '')"),
        "item_id id author author_id created_at filename mime_type size url",
    ),
    "issue_keys": _Rule("main.issue_keys", _existed(_KEY_GIVEN), "key item_id"),
    "archived_items": _Rule("main.archived_items", _existed(_ARCHIVED), "item_id archived_at"),
    "sprints": _Rule(
        "main.sprints",
        "true",
        "id name board_id goal",
        state=SPRINT_STATE,
        completed_at=f"iif(completed_at <= {THEN}, completed_at, NULL)",
        activated_at=f"iif(activated_at <= {THEN}, activated_at, NULL)",
        # Starting a sprint overwrites the dates that were planned for it.
        start_at=f"iif(state != 'future' AND start_at > {THEN}, NULL, start_at)",
        end_at=f"iif(state != 'future' AND start_at > {THEN}, NULL, end_at)",
    ),
}
REWOUND = ("issues", "issues_full", *_RULES, *_INTERVAL_TABLES, *_VIEWS)


def create_past_views(db: Reader, tables: Iterable[str], access: Access) -> None:
    """Create a temporary view `_past_TABLE` for each of these tables, and for what they read."""
    db.create_function("_instant", 0, lambda: db.instant, deterministic=True)
    list_special_fields(db)
    waiting, created = set(tables), set()
    while waiting:
        table = waiting.pop()
        query = _past_query(db, table, access)
        db.execute(f"CREATE TEMP VIEW _past_{table} AS {query}")
        created.add(table)
        waiting |= {other for other in REWOUND if f"_past_{other}" in query} - created


def _past_query(db: Reader, table: str, access: Access) -> str:
    if table in _VIEWS:
        return _over_the_past(db, table)
    if table in _INTERVAL_TABLES:
        return _intervals(db, table)
    if rule := _RULES.get(table):
        shown = select_list(db, table, rule.columns)
        return f"SELECT {shown} FROM {rule.source} t WHERE {rule.where}"
    return past_issues(db, table, access)


def _intervals(db: Reader, table: str) -> str:
    columns = {name: name for name in column_types(db, table)}
    columns["valid_to"] = f"CASE WHEN valid_to <= {THEN} THEN valid_to END"
    columns |= {name: key_then(f"t.{name}") for name in _KEY_COLUMNS}
    where = f"valid_from <= {THEN}"
    columns["value"] = f"iif({_HOLDS_A_KEY}, {key_then('t.value')}, value)"
    if table == "field_history":
        where += f" AND NOT ({_NOT_YET_USED})"
    return f"SELECT {select_list(db, table, columns)} FROM main.{table} t WHERE {where}"


def _over_the_past(db: Reader, view: str) -> str:
    """Return a stored view's query, with each table that it reads replaced by that table's past.

    The tables' plain names would not do, because JQL narrows those.
    """
    query = view_query(db, view)
    read = sorted(set(re.findall(r"\w+", query)) & set(REWOUND) - {view})
    tables = ", ".join(f"{name} AS NOT MATERIALIZED (SELECT * FROM _past_{name})" for name in read)
    return f"WITH {tables} SELECT * FROM ({query}\n)"
