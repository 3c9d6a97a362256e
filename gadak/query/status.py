"""How fresh and how complete a mirror is."""

import json
import sqlite3
from datetime import datetime
from typing import Any, TypedDict, cast

from gadak.base import times
from gadak.base.files import mode_if_shared
from gadak.base.mirror_file import IMPORTED_SITE
from gadak.model.item_kinds import ITEM_KINDS
from gadak.model.scope import describe_scope
from gadak.query.connection import records
from gadak.query.freshness import warning

_COUNTED = (
    *(kind.tables[0] for kind in ITEM_KINDS),
    *("comments", "changelog", "worklogs", "links", "attachments", "deleted_items"),
)
_SOURCES = """
    SELECT source_id, site, scope, first_sync_at, last_sync_at, last_full_sync_at, watermark,
        sync_count, unfinished, last_error,
        (SELECT count(*) FROM items WHERE items.source_id = s.source_id) AS items,
        (SELECT count(*) FROM fetch_queue q
         WHERE q.source_id = s.source_id AND error IS NULL) AS waiting,
        (SELECT count(*) FROM archived_items WHERE item_id GLOB s.source_id || ':*') AS archived,
        (SELECT count(*) FROM held_items WHERE item_id GLOB s.source_id || ':*') AS held
    FROM sync_state s ORDER BY source_id != 'jira', source_id
"""
_FAILED = """
    SELECT source_id, external_id AS id, key, error, failed_at FROM fetch_queue
    WHERE error IS NOT NULL ORDER BY source_id, length(external_id), external_id
"""
_UNREAD_LISTS = """
    SELECT source_id, subject AS list, detail AS error FROM source_caveats
    WHERE code GLOB 'unread_*' AND subject != '' ORDER BY source_id, subject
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


class SourceStatus(TypedDict):
    """A row of `sync_state`, with counts of the source's items."""

    source_id: str
    site: str
    scope: dict[str, Any] | None
    first_sync_at: str | None
    last_sync_at: str | None
    last_full_sync_at: str | None
    watermark: str | None
    sync_count: int
    unfinished: bool
    last_error: str | None
    items: int
    waiting: int
    archived: int
    held: int
    scope_text: str


class MirrorStatus(TypedDict):
    """What `gadak status --json` prints."""

    warning: str | None
    sources: list[SourceStatus]
    counts: dict[str, int]
    failed: list[dict[str, str]]
    statuses_without_category: list[dict[str, Any]]
    unread_lists: list[dict[str, str]]
    caveats: list[dict[str, Any]]
    readable_by_others: str | None  # the file's mode, if it lets other accounts read it


def mirror_status(db: sqlite3.Connection, path: str) -> MirrorStatus:
    """Describe the mirror at `path`. `db` reads it, or an upgraded copy of it."""
    sources = records(db, _SOURCES)
    for source in sources:
        source["scope_text"] = describe_scope(source["scope"])
        source["scope"] = json.loads(source["scope"] or "null")
        source["unfinished"] = bool(source["unfinished"])
    caveats = records(db, "SELECT code, issues, message FROM caveats ORDER BY code")
    # Finding these reads the whole changelog, which a monitor should not pay for in vain.
    has_unknown = any(caveat["code"] == "status_without_category" for caveat in caveats)
    return {
        "warning": warning(db),
        "sources": cast(list[SourceStatus], sources),
        "counts": {t: db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in _COUNTED},
        "failed": records(db, _FAILED),
        "statuses_without_category": records(db, _UNKNOWN_STATUSES) if has_unknown else [],
        "unread_lists": records(db, _UNREAD_LISTS),
        "caveats": caveats,
        "readable_by_others": mode_if_shared(path),
    }


def health_problems(status: MirrorStatus, oldest_allowed: datetime) -> list[str]:
    """Return a line for each source that a monitor should raise an alarm about."""
    problems = [] if status["sources"] else ["The mirror has no source that syncs."]
    for source in status["sources"]:
        name, synced = source["source_id"], source["last_sync_at"]
        if source["last_error"]:
            problems.append(f"The last sync of {name} failed: {source['last_error']}")
        elif not synced:
            problems.append(f"No sync of {name} has finished. Run `gadak sync`.")
        elif times.parse(synced) < oldest_allowed:
            problems.append(
                f"The last sync of {name} ended at {synced}, which is longer ago than --max-age"
                " allows. Run `gadak sync`."
            )
    return problems


def scope_text(db: sqlite3.Connection) -> str:
    """Say in a phrase which of Jira's issues the mirror holds, such as `projects NMB, OPS`."""
    row = db.execute("SELECT site, scope FROM main.sync_state WHERE source_id = 'jira'").fetchone()
    site, scope = row or (None, None)
    return "the imported issues" if site == IMPORTED_SITE else describe_scope(scope)


def custom_fields(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """Return each custom field's alias, id, name and use, the most used first."""
    return records(db, _FIELDS)
