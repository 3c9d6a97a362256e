"""The mirror's tables as they were at the reader's instant.

A table or view that is not listed here, or in `lens_views.UNCHANGED`, is refused in the past.
"""

import re

from gadak.query.lens_views import column_types, view_query
from gadak.query.past_issues import SPRINT_STATE, issue_columns, list_special_fields, past_issues
from gadak.query.past_sql import THEN, holds, key_then, select_list
from gadak.query.reader import Reader

# Each row of these is an interval. In the past, the later ones are absent and the last is open.
_INTERVAL_TABLES = (
    *("field_history", "derived_history", "link_history", "epic_history"),
    *("sprint_history", "blocked_history", "sla_cycles"),
)
# Their columns that hold another issue's key, as that issue is called today.
_KEY_COLUMNS = ("cloned_from", "target_key", "epic_key", "blocker_key")
# These stored views read only rewound tables and catalogs, so their own SQL gives their past.
_VIEWS = (
    *("status_spans", "issue_flow", "sprint_issues", "sprint_days", "blocked_spans", "slas"),
    *("activity", "ancestors"),
)
_ISSUE_EXISTED = f"(SELECT created_at FROM main.items WHERE id = t.item_id) <= {THEN}"
_HOLDS_A_KEY = "field IN (SELECT field FROM main.history_fields WHERE catalog = 'issue_keys')"
# An issue has no rows for a custom field until that field first has a value.
_NOT_YET_USED = f"""field IN (SELECT field FROM main.history_fields WHERE alias IS NOT NULL)
    AND value IS NULL AND known AND {holds("t")}
    AND valid_from = (SELECT created_at FROM main.issue_rows WHERE item_id = t.item_id)"""
# Work can be logged for an earlier day. The changelog says when it was entered.
_WORK_LOGGED = """coalesce((SELECT min(at) FROM main.changelog
    WHERE item_id = t.item_id AND field = 'worklogid' AND t.id IN (from_id, to_id)), started_at)"""


def create_past_views(db: Reader, stored: list[str]) -> dict[str, str]:
    """Create a temporary view of each table's past. Return the views' names, by table."""
    db.create_function("_instant", 0, lambda: db.instant, deterministic=True)
    list_special_fields(db)
    queries = _issue_queries(db) | _record_queries(db)
    queries |= {table: _intervals(db, table) for table in _INTERVAL_TABLES if table in stored}
    rewound = {*queries, *_VIEWS}
    is_view = "SELECT 1 FROM main.sqlite_master WHERE type = 'view' AND name = ?"
    queries |= {
        view: _over_the_past(db, view, rewound)
        for view in _VIEWS
        if db.execute(is_view, [view]).fetchone()
    }
    for name, query in queries.items():
        db.execute(f"CREATE TEMP VIEW _past_{name} AS {query}")
    return {name: f"_past_{name}" for name in queries}


def drop_key_index(db: Reader) -> None:
    """Make scans of the past issues faster, for a query that looks none up by its key."""
    query = past_issues(db, issue_columns(db), indexed_by_key=False)
    db.execute("DROP VIEW _past_issues_full")
    db.execute(f"CREATE TEMP VIEW _past_issues_full AS {query}")


def _issue_queries(db: Reader) -> dict[str, str]:
    columns = issue_columns(db)
    issues = ", ".join(name for name in column_types(db, "issues") if name in columns)
    items = {
        name: f"(SELECT {name} FROM main.items WHERE id = p.item_id)"
        for name in (
            "rowid",
            "source_id",
            "kind",
            "external_id",
            "author",
            "author_id",
            "synced_at",
        )
    }
    items |= _same("key url created_at updated_at") | {"id": "item_id", "title": "summary"}
    return {
        "issues_full": past_issues(db, columns, indexed_by_key=True),
        "issues": f"SELECT {issues} FROM _past_issues_full",
        "items": f"SELECT {select_list(db, 'items', items)} FROM _past_issues_full p",
    }


def _record_queries(db: Reader) -> dict[str, str]:
    def rows(table: str, columns: dict[str, str], where: str, source: str | None = None) -> str:
        shown = select_list(db, table, columns)
        return f"SELECT {shown} FROM main.{source or table} t WHERE {where}"

    def since(time: str) -> str:
        return f"{time} <= {THEN} AND {_ISSUE_EXISTED}"

    authored = "item_id id author author_id"
    changes = _same(f"{authored} entry_id position at field field_id field_name field_type")
    changes |= _same("from_id from_value to_id to_value")
    comments = _same(f"{authored} created_at visibility_type visibility_value jsd_public")
    for name in ("updated_at", "body_text", "link_urls"):  # the mirror has only the latest text
        comments[name] = f"CASE WHEN updated_at <= {THEN} THEN {name} END"
    links = _same("item_id type type_id direction")
    links |= {"id": "link_id", "target_key": key_then("t.target_key")}
    attachments = _same(f"{authored} created_at filename mime_type size url")
    sprints = _same("id name board_id goal") | {
        "state": SPRINT_STATE,
        "completed_at": f"CASE WHEN completed_at <= {THEN} THEN completed_at END",
    }
    for name in ("start_at", "end_at"):  # starting a sprint overwrites the dates planned for it
        sprints[name] = f"iif(state != 'future' AND start_at > {THEN}, NULL, {name})"
    key_given = """(SELECT coalesce(min(valid_from), '') FROM main.field_values
        WHERE item_id = t.item_id AND field = 'key' AND value = t.key)"""
    # Where the site gives no time, an issue was archived no earlier than it was last updated.
    archived = "coalesce(archived_at, (SELECT updated_at FROM main.items WHERE id = t.item_id))"
    return {
        "changelog": rows("changelog", changes, since("at")),
        "comments": rows("comments", comments, since("created_at")),
        "links": rows("links", links, holds("t"), source="link_history"),
        "worklogs": rows("worklogs", _same(f"{authored} started_at seconds"), since(_WORK_LOGGED)),
        "attachments": rows("attachments", attachments, since("coalesce(created_at, '')")),
        "issue_keys": rows("issue_keys", _same("key item_id"), since(key_given)),
        "archived_items": rows("archived_items", _same("item_id archived_at"), since(archived)),
        "sprints": rows("sprints", sprints, "true"),
    }


def _same(names: str) -> dict[str, str]:
    """Return columns that never change once their row exists."""
    return {name: name for name in names.split()}


def _intervals(db: Reader, table: str) -> str:
    columns = {name: name for name in column_types(db, table)}
    columns["valid_to"] = f"CASE WHEN valid_to <= {THEN} THEN valid_to END"
    columns |= {name: key_then(f"t.{name}") for name in _KEY_COLUMNS}
    where = f"valid_from <= {THEN}"
    if table == "field_history":
        columns["value"] = f"iif({_HOLDS_A_KEY}, {key_then('t.value')}, value)"
        where += f" AND NOT ({_NOT_YET_USED})"
    return f"SELECT {select_list(db, table, columns)} FROM main.{table} t WHERE {where}"


def _over_the_past(db: Reader, view: str, rewound: set[str]) -> str:
    """Return a stored view's query, with each table that it reads replaced by that table's past.

    The tables' plain names would not do, because JQL narrows those.
    """
    query = view_query(db, view)
    read = sorted(set(re.findall(r"\w+", query)) & rewound - {view})
    tables = ", ".join(f"{name} AS NOT MATERIALIZED (SELECT * FROM _past_{name})" for name in read)
    return f"WITH {tables} SELECT * FROM ({query}\n)"
