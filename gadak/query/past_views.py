"""The SQL of the rewound tables. It only selects from what the history replay recorded."""

import re
import sqlite3

from gadak.query.lens_views import view_query
from gadak.query.reader import Reader

REWOUND = (
    *("issues", "issues_full", "comments", "changelog"),
    *("field_history", "derived_history", "status_spans", "issue_flow"),
)
_VIEWS = ("status_spans", "issue_flow")

_DERIVED = (
    *("status_changed_at", "assignee_changed_at", "resolved_at"),
    *("reopen_count", "reopened_at", "reopen_reason"),
)


def create_past_views(db: Reader) -> dict[str, str]:
    """Create a temporary view of each table's past. Return the views' names, by table."""
    db.create_function("_instant", 0, lambda: db.instant, deterministic=True)
    queries = PastViews(db, "_instant()").queries()
    for view in _VIEWS:
        query = view_query(db, view)
        read = sorted(set(re.findall(r"\w+", query)) & set(REWOUND) - {view})
        tables = ", ".join(f"{t} AS NOT MATERIALIZED (SELECT * FROM _past_{t})" for t in read)
        queries[view] = f"WITH {tables} SELECT * FROM ({query}\n)"
    for name, query in queries.items():
        db.execute(f"CREATE TEMP VIEW _past_{name} AS {query}")
    return {name: f"_past_{name}" for name in queries}


class PastViews:
    """Each column is a subquery of its own, so that a query pays only for those that it names."""

    def __init__(self, db: sqlite3.Connection, instant: str) -> None:
        self._db, self._at = db, instant

    def queries(self) -> dict[str, str]:
        at, columns = self._at, self._issue_columns()
        issues = f"FROM main.field_values k WHERE k.field = 'key' AND {self._holds('k')}"
        existed = f"(SELECT created_at FROM main.items WHERE id = t.item_id) <= {at}"
        # The mirror has only the latest text of a comment.
        unedited = {
            name: f"CASE WHEN updated_at <= {at} THEN {name} END"
            for name in ("updated_at", "body_text", "link_urls")
        }
        ended = {"valid_to": f"CASE WHEN valid_to <= {at} THEN valid_to END"}
        parent = f"""CASE
            WHEN field IN (SELECT field FROM main.history_fields WHERE catalog = 'issue_keys')
            THEN {self._key_then("t.value")} ELSE value END"""
        # A custom field has no rows until it first has a value.
        unused = f"""(value IS NULL AND known AND coalesce(valid_to > {at}, true)
            AND field IN (SELECT field FROM main.history_fields WHERE alias IS NOT NULL)
            AND valid_from = (SELECT created_at FROM main.issue_rows WHERE item_id = t.item_id))"""
        original = {"cloned_from": self._key_then("t.cloned_from")}
        return {
            "issues": f"{self._select('issues', columns, only=True)} {issues}",
            "issues_full": f"{self._select('issues_full', columns, only=True)} {issues}",
            "comments": self._rows("comments", unedited, f"created_at <= {at} AND {existed}"),
            "changelog": self._rows("changelog", {}, f"at <= {at} AND {existed}"),
            "field_history": self._rows(
                "field_history", {**ended, "value": parent}, f"valid_from <= {at} AND NOT {unused}"
            ),
            "derived_history": self._rows(
                "derived_history", ended | original, f"valid_from <= {at}"
            ),
        }

    def _issue_columns(self) -> dict[str, str]:
        at, field = self._at, self._field
        columns = {name: field(name) for name in ("project_key", "duedate", "summary")}
        for name in ("issue_type", "status", "priority", "resolution", "assignee", "reporter"):
            columns |= {name: field(name), f"{name}_id": field(name, "value_id")}
        for name in ("labels", "components", "fix_versions", "affects_versions", "sprint_name"):
            columns[name] = field(name)
        for name in ("original_estimate", "remaining_estimate", "time_spent", "flagged"):
            columns[name] = field(name, "CAST(value AS INTEGER)")
        columns |= {name: field(name) for name in ("resolution_date", "environment")}
        columns["project_id"] = field("project_key", "value_id")
        columns |= {name: self._latest("derived_history", name) for name in _DERIVED}
        cloned_from = self._latest("derived_history", self._key_then("h.cloned_from"))
        sprint_state = f"""CASE
            WHEN state = 'closed' AND coalesce(completed_at, end_at, '') <= {at} THEN 'closed'
            WHEN state IN ('active', 'closed') AND coalesce(start_at, '') <= {at} THEN 'active'
            WHEN state IS NOT NULL THEN 'future' END"""
        level = self._about("issue_type", "hierarchy_level", "issue_types")
        category = self._about("status", "category", "statuses")
        rank = self._about("priority", "position", "priorities")
        return columns | {
            "item_id": "k.item_id",
            "key": "k.value",
            "hierarchy_level": f"CAST(coalesce({level}, 0) AS INTEGER)",
            "status_category": f"coalesce({category}, 'unknown')",
            "priority_rank": f"CAST(coalesce({rank}, 0) AS INTEGER)",
            "parent_key": field("parent_key", self._key_then("h.value")),
            "epic_key": self._latest(
                "epic_history", self._key_then("h.epic_key"), self._holds("h")
            ),
            "fix_version_ids": field("fix_versions", "value_id"),
            "story_points": field("story_points", "CAST(value AS REAL)"),
            "sprint_id": field("sprint_name", "value_id"),
            "sprint_state": self._about("sprint_name", sprint_state, "sprints"),
            "created_at": "(SELECT created_at FROM main.items WHERE id = k.item_id)",
            "comment_count": f"""CAST((SELECT count(*) FROM main.comments
                WHERE item_id = k.item_id AND created_at <= {at}) AS INTEGER)""",
            "cloned_from": cloned_from,
            "source_project": f"substr({cloned_from}, 1, instr({cloned_from}, '-') - 1)",
            "url": """(SELECT replace(url, '/browse/' || key, '/browse/' || k.value)
                FROM main.items WHERE id = k.item_id)""",
        }

    def _field(self, name: str, shown: str = "value") -> str:
        return self._latest("field_history", shown, f"h.field = '{name}'")

    def _about(self, field: str, shown: str, catalog: str) -> str:
        return f"(SELECT {shown} FROM main.{catalog} WHERE id = {self._field(field, 'value_id')})"

    def _latest(self, table: str, shown: str, where: str = "true") -> str:
        return f"""(SELECT {shown} FROM main.{table} h
            WHERE h.item_id = k.item_id AND {where} AND h.valid_from <= {self._at}
            ORDER BY h.valid_from DESC LIMIT 1)"""

    def _key_then(self, key: str) -> str:
        """What another issue was called at the instant, given any key that it has had."""
        return f"""coalesce((SELECT was.value
            FROM main.issue_keys known CROSS JOIN main.field_values was USING (item_id)
            WHERE known.key = {key} AND was.field = 'key' AND {self._holds("was")}), {key})"""

    def _holds(self, row: str) -> str:
        at = self._at
        return f"{row}.valid_from <= {at} AND ({row}.valid_to IS NULL OR {row}.valid_to > {at})"

    def _rows(self, table: str, columns: dict[str, str], where: str) -> str:
        return f"{self._select(table, columns)} FROM main.{table} t WHERE {where}"

    def _select(self, table: str, columns: dict[str, str], *, only: bool = False) -> str:
        names = [row[1] for row in self._db.execute(f"PRAGMA main.table_info({table})")]
        shown = (f"{columns.get(n, n)} AS {n}" for n in names if n in columns or not only)
        return f"SELECT {', '.join(shown)}"
