"""What `gadak demo` reads from the mirror that it builds."""

import sqlite3

from gadak.base.mirror_file import DEMO_SITE

# The questions that the command answers once the demo is built.
SAMPLE_QUERIES = {
    "What keeps coming back, and why?": """
        SELECT key, reopen_count AS reopens, summary, reopen_reason AS "last reason"
        FROM issues_full ORDER BY reopen_count DESC, reopened_at DESC LIMIT 4
    """,
    "Where does the time go?": """
        SELECT status, count(*) AS stays, round(avg(seconds) / 86400, 1) AS "mean days"
        FROM status_spans WHERE status_category != 'done' GROUP BY status_id ORDER BY 3 DESC
    """,
    "Who has written about idempotency?": """
        SELECT items.key, items.title FROM items_fts JOIN items ON items.rowid = items_fts.rowid
        WHERE items_fts MATCH 'idempotency' ORDER BY rank LIMIT 3
    """,
}
_FINISHED = """
    SELECT key, url, resolved_at FROM issues_full
    WHERE project_key = 'NMB' AND hierarchy_level = 0 AND resolved_at IS NOT NULL
    ORDER BY resolved_at DESC, key LIMIT ?
"""


def last_finished_issues(db: sqlite3.Connection, limit: int) -> list[tuple[str, str, str]]:
    """Return the key, link and time of the issues that the demo's team finished last."""
    return db.execute(_FINISHED, [limit]).fetchall()


def holds_only_demo(db: sqlite3.Connection) -> bool:
    """Tell whether every source in the mirror is the demo's, so that it may be replaced."""
    return db.execute("SELECT DISTINCT site FROM sync_state").fetchall() == [(DEMO_SITE,)]
