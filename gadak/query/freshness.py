"""Whether a mirror's answers can be trusted to be current."""

import sqlite3

from gadak.base.mirror_file import AWAITED_IMPORT_SITE, DEMO_SITE, EXPORTED_SITE, IMPORTED_SITE

STALE_AFTER_DAYS = 1

_STATE = """
    SELECT source_id, site, unfinished OR last_sync_at IS NULL, last_error IS NOT NULL,
        julianday('now') - julianday(last_sync_at)
    FROM sync_state ORDER BY source_id != 'jira'
"""
# A command makes the tables first. If it is killed before its first commit, that is all there is.
_IS_BLANK = "SELECT NOT EXISTS (SELECT 1 FROM sync_state) AND NOT EXISTS (SELECT 1 FROM events)"
_HAS_OUTDATED = "SELECT EXISTS (SELECT 1 FROM outdated_issues)"
_REMEDY_WITHOUT_SITE = {
    IMPORTED_SITE: "Import all of its files again.",
    DEMO_SITE: "Run `gadak demo` to make it again.",
    EXPORTED_SITE: "Ask for a new export.",
}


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


def is_export(db: sqlite3.Connection) -> bool:
    """Tell whether `gadak export mirror` made this mirror."""
    query = "SELECT 1 FROM main.sync_state WHERE site = ?"
    return bool(db.execute(query, [EXPORTED_SITE]).fetchone())


def ended_before(db: sqlite3.Connection, now: str) -> str | None:
    """Return the last instant of the demo, an import or an export, if that is long before `now`.

    No sync moves these on, so they get no warning that they are stale.
    """
    query = """
        SELECT (SELECT watermark FROM main.sync_state
                WHERE source_id = 'jira' AND site IN (?, ?, ?)
                  AND julianday(?) - julianday(watermark) > ?)
    """
    values = [DEMO_SITE, IMPORTED_SITE, EXPORTED_SITE, now, STALE_AFTER_DAYS]
    end: str | None = db.execute(query, values).fetchone()[0]
    return end


def warning(db: sqlite3.Connection) -> str | None:
    """Return one line if the mirror is incomplete or stale or its last sync failed, else None."""
    if db.execute(_IS_BLANK).fetchone()[0]:
        return (
            "The mirror is incomplete: it has no finished sync, import or ingest. If one was"
            " stopped, run it again."
        )
    for source, site, unfinished, failed, days in db.execute(_STATE).fetchall():
        if site == AWAITED_IMPORT_SITE:
            return (
                "The mirror is incomplete: its first import is running or did not finish. Run it"
                " again, or give it up with `gadak sync --forget jira`."
            )
        if source == "jira" and not unfinished and db.execute(_HAS_OUTDATED).fetchone()[0]:
            return (
                "The mirror is incomplete: deriving its issues again is under way or did not"
                " finish. `gadak rederive` completes it."
            )
        if remedy := _REMEDY_WITHOUT_SITE.get(site):
            if unfinished:
                is_copy = site == EXPORTED_SITE
                cause = "so was its original" if is_copy else "a repair may have lost rows"
                return f"The mirror is incomplete: {cause}. {remedy}"
            continue  # No sync moves these on, so they are never stale.
        if unfinished:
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
