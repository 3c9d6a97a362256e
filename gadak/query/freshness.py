"""Whether a mirror's answers can be trusted to be current."""

import sqlite3

from gadak.base.mirror_file import DEMO_SITE, IMPORTED_SITE

STALE_AFTER_DAYS = 1

_STATE = """
    SELECT source_id, unfinished OR last_sync_at IS NULL, last_error IS NOT NULL,
        julianday('now') - julianday(last_sync_at),
        EXISTS (SELECT 1 FROM outdated_issues)
    FROM sync_state WHERE site NOT IN (?, ?) ORDER BY source_id != 'jira'
"""


def synced_up_to(db: sqlite3.Connection) -> str | None:
    """Return the instant up to which the mirror has every change to its issues.

    That is when the last finished sync of Jira began, by the site's clock, which also stamps the
    issues. It is None until a sync has finished.
    """
    query = "SELECT (SELECT watermark FROM main.sync_state WHERE source_id = 'jira')"
    watermark: str | None = db.execute(query).fetchone()[0]
    return watermark


def is_demo(db: sqlite3.Connection) -> bool:
    """Tell whether this is the demo, which has no site to fall behind or to compare with."""
    return bool(db.execute("SELECT 1 FROM main.sync_state WHERE site = ?", [DEMO_SITE]).fetchone())


def ended_before(db: sqlite3.Connection, now: str) -> str | None:
    """Return the last instant of the demo or of imported files, if that is long before `now`.

    No sync moves these on, so they get no warning that they are stale.
    """
    query = """
        SELECT (SELECT watermark FROM main.sync_state
                WHERE source_id = 'jira' AND site IN (?, ?)
                  AND julianday(?) - julianday(watermark) > ?)
    """
    values = [DEMO_SITE, IMPORTED_SITE, now, STALE_AFTER_DAYS]
    end: str | None = db.execute(query, values).fetchone()[0]
    return end


def warning(db: sqlite3.Connection) -> str | None:
    """Return one line if the mirror is incomplete or stale or its last sync failed, else None."""
    without_site = DEMO_SITE, IMPORTED_SITE
    for source, unfinished, failed, days, outdated in db.execute(_STATE, without_site):
        if unfinished or outdated:
            line = (
                f"The mirror is incomplete: a sync of {source} is running or did not finish."
                " `gadak sync` resumes it."
            )
        elif days > STALE_AFTER_DAYS:
            age = f"{days:.0f} days" if days >= 2 else f"{days * 24:.0f} hours"
            line = f"The mirror is stale: {source} was last synced {age} ago. Run `gadak sync`."
        elif failed:
            line = f"The last sync of {source} had a problem. `gadak status` shows it."
        else:
            continue
        if source != "jira":  # No sync helps a source that was taken out of the config.
            line += f" If you no longer use it, run `gadak sync --forget {source}`."
        return line
    return None
