"""How fresh and how complete a mirror is."""

import json
import sqlite3
from typing import Any

from gadak.query.freshness import warning
from gadak.query.rows import records

_COUNTED = (
    "issues",
    "pages",
    "dashboards",
    "comments",
    "changelog",
    "worklogs",
    "links",
    "attachments",
    "events",
    "deleted_items",
)
_SOURCES = """
    SELECT source_id, site, scope, first_sync_at, last_sync_at, last_full_sync_at, watermark,
        sync_count, unfinished, last_error,
        (SELECT count(*) FROM items WHERE items.source_id = s.source_id) AS items,
        (SELECT count(*) FROM fetch_queue q
         WHERE q.source_id = s.source_id AND error IS NULL) AS waiting
    FROM sync_state s ORDER BY source_id != 'jira', source_id
"""
_FAILED = """
    SELECT source_id, external_id AS id, key, error, failed_at FROM fetch_queue
    WHERE error IS NOT NULL ORDER BY source_id, length(external_id), external_id
"""
_UNKNOWN_STATUSES = """
    SELECT id, max(name) AS name, count(DISTINCT item_id) AS issues
    FROM (SELECT item_id, from_id AS id, from_value AS name FROM changelog WHERE field = 'status'
          UNION ALL SELECT item_id, to_id, to_value FROM changelog WHERE field = 'status'
          UNION ALL SELECT item_id, status_id, status FROM issues)
    WHERE id IS NOT NULL AND id NOT IN (SELECT id FROM statuses WHERE category IS NOT NULL)
    GROUP BY id ORDER BY length(id), id
"""
_FIELDS = """
    WITH used AS (SELECT each.key AS alias, count(*) AS filled
                  FROM issues, json_each(custom) each GROUP BY 1),
         known AS (SELECT alias, id, name FROM fields WHERE alias IS NOT NULL)
    SELECT alias, coalesce(id, alias) AS id, name, coalesce(filled, 0) AS filled,
        round(100.0 * coalesce(filled, 0) / max(1, (SELECT count(*) FROM issues)), 1) AS percent
    FROM (SELECT alias FROM used UNION SELECT alias FROM known)
    LEFT JOIN used USING (alias) LEFT JOIN known USING (alias)
    ORDER BY filled DESC, alias
"""


def mirror_status(db: sqlite3.Connection) -> dict[str, Any]:
    sources = records(db, _SOURCES)
    for source in sources:
        source["scope"] = json.loads(source["scope"] or "null")
        source["unfinished"] = bool(source["unfinished"])
    return {
        "warning": warning(db),
        "sources": sources,
        "counts": {t: db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in _COUNTED},
        "failed": records(db, _FAILED),
        "statuses_without_category": records(db, _UNKNOWN_STATUSES),
    }


def custom_fields(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """Alias, id, name and how often each is filled, the most used first."""
    return records(db, _FIELDS)
