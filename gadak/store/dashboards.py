"""Dashboards: their rows in `items`, their queries and charts, their views and owners."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from gadak.derive.usage import WINDOWS, recent_usage, weight
from gadak.model.records import Item
from gadak.store.database import column, delete_rows, insert, replace
from gadak.store.items import refresh_refs, remove_items, write_items
from gadak.store.scrubbing import note_removal, noting_removals
from gadak.text.mentions import find_mentions

_PARTS = ("dashboard_queries", "dashboard_charts")
_OLD_SNAPSHOTS = """
    FROM dashboard_snapshots
    WHERE day < ? OR (? AND item_id NOT IN (SELECT item_id FROM dashboards))
"""
_COPY_OWNER_TO_AUTHOR = """
    UPDATE items SET author = d.owner FROM dashboards d
    WHERE d.item_id = items.id AND items.id = ?
"""


class DashboardGroup(NamedTuple):
    group_id: str | None
    group_name: str | None
    group_url: str | None


class DashboardQuery(NamedTuple):
    id: str
    name: str | None
    sql: str | None
    url: str


class DashboardChart(NamedTuple):
    query_id: str
    id: str
    title: str | None
    type: str | None


class Dashboard(NamedTuple):
    item: Item
    group: DashboardGroup
    description: str | None
    edited_at: str | None
    queries: Sequence[DashboardQuery]
    charts: Sequence[DashboardChart]


class Activity(NamedTuple):
    """A dashboard's views, last run and owner, which change without an edit."""

    item_id: str
    archived: bool
    last_run_at: str | None
    last_success_at: str | None
    views: int | None
    owner_login: str | None


class StoredActivity(NamedTuple):
    last_run_at: str | None
    last_run_state: str | None
    owner_login: str | None


def write_dashboards(
    db: sqlite3.Connection, dashboards: Sequence[Dashboard], synced_at: str
) -> None:
    """Add or replace dashboards. Their views, owners and runs stay as they are."""
    ids = [dashboard.item.id for dashboard in dashboards]
    write_items(db, [(dashboard.item, ()) for dashboard in dashboards], synced_at)
    with noting_removals(db, _PARTS, ids):
        delete_rows(db, _PARTS, ids)
        _write_details(db, dashboards)
    refresh_refs(db, ids)


def _write_details(db: sqlite3.Connection, dashboards: Sequence[Dashboard]) -> None:
    for dashboard in dashboards:
        item, queries = dashboard.item, dashboard.queries
        db.execute("INSERT OR IGNORE INTO dashboards (item_id) VALUES (?)", [item.id])
        db.execute(
            "UPDATE dashboards SET group_id = ?, group_name = ?, group_url = ?, description = ?,"
            " edited_at = ? WHERE item_id = ?",
            [*dashboard.group, dashboard.description, dashboard.edited_at, item.id],
        )
        db.execute(_COPY_OWNER_TO_AUTHOR, [item.id])
        query_rows = [(item.id, *query) for query in queries]
        replace(db, "dashboard_queries", ("item_id", *DashboardQuery._fields), query_rows)
        chart_rows = [(item.id, *chart) for chart in dashboard.charts]
        replace(db, "dashboard_charts", ("item_id", *DashboardChart._fields), chart_rows)
        # `write_items` looks for issue keys only in the body, and not in the title or the SQL.
        text = "\n".join([item.title, item.body_text, *[query.sql or "" for query in queries]])
        mentions = [(item.id, *target, via) for target, via in find_mentions(text).items()]
        delete_rows(db, ["mentions"], [item.id])
        insert(db, "mentions", ("item_id", "target_kind", "target_key", "via"), mentions)


def remove_dashboards(db: sqlite3.Connection, reasons: Mapping[str, str], deleted_at: str) -> None:
    """Remove dashboards. Their snapshots stay, since a report may only be hidden for a while."""
    delete_rows(db, ["dashboards", *_PARTS], list(reasons))
    remove_items(db, reasons, deleted_at)


def stored_activity(db: sqlite3.Connection) -> dict[str, StoredActivity]:
    rows = db.execute(f"SELECT item_id, {', '.join(StoredActivity._fields)} FROM dashboards")
    return {item_id: StoredActivity(*rest) for item_id, *rest in rows}


def note_activity(db: sqlite3.Connection, activity: Sequence[Activity], today: date) -> None:
    """Store today's views. After a new run or owner, forget what was known of the old one."""
    db.executemany(
        """
        UPDATE dashboards SET archived = :archived, last_success_at = :last_success_at,
            views = :views, last_run_at = :last_run_at, owner_login = :owner_login,
            last_run_state = iif(last_run_at IS :last_run_at, last_run_state, NULL),
            owner = iif(owner_login IS :owner_login, owner, NULL),
            owner_email = iif(owner_login IS :owner_login, owner_email, NULL),
            owner_lost_at = iif(owner_login IS :owner_login, owner_lost_at, NULL)
        WHERE item_id = :item_id
        """,
        [each._asdict() for each in activity],
    )
    db.executemany(_COPY_OWNER_TO_AUTHOR, [[each.item_id] for each in activity])
    day = today.isoformat()
    rows = [(each.item_id, day, each.views) for each in activity if each.views is not None]
    replace(db, "dashboard_snapshots", ("item_id", "day", "views"), rows)


def refresh_usage(db: sqlite3.Connection, today: date) -> None:
    """Work out every dashboard's recent views, which change with the day even without a visit."""
    settings = ", ".join(f"views_{days}d = ?, covered_{days}d = ?" for days in WINDOWS)
    history = "SELECT day, views FROM dashboard_snapshots WHERE item_id = ? ORDER BY day"
    for item_id in column(db, "SELECT item_id FROM dashboards"):
        snapshots = [(date.fromisoformat(day), n) for day, n in db.execute(history, [item_id])]
        usage = [recent_usage(snapshots, today, days) for days in WINDOWS]
        values = [value for each in usage for value in each]
        db.execute(f"UPDATE dashboards SET {settings} WHERE item_id = ?", [*values, item_id])
        db.execute(
            "REPLACE INTO item_weights SELECT rowid, ? FROM items WHERE id = ?",
            [weight(usage[0].views), item_id],
        )


def set_run_state(db: sqlite3.Connection, item_id: str, state: str | None) -> None:
    db.execute("UPDATE dashboards SET last_run_state = ? WHERE item_id = ?", [state, item_id])


def set_owner(
    db: sqlite3.Connection, item_ids: Iterable[str], name: str | None, email: str | None
) -> None:
    query = (
        "UPDATE dashboards SET owner = ?, owner_email = ?, owner_lost_at = NULL WHERE item_id = ?"
    )
    for item_id in item_ids:
        db.execute(query, [name, email, item_id])
        db.execute(_COPY_OWNER_TO_AUTHOR, [item_id])


def lose_owner(db: sqlite3.Connection, item_ids: Iterable[str], now: str) -> None:
    db.executemany(
        "UPDATE dashboards SET owner_lost_at = coalesce(owner_lost_at, ?)"
        " WHERE item_id = ? AND owner IS NOT NULL",
        [(now, item_id) for item_id in item_ids],
    )


def lost_owners(db: sqlite3.Connection, before: str) -> tuple[dict[str, str], int]:
    """Return the keys, by item id, whose owner was lost by then, and how many have an owner."""
    query = "SELECT id, key FROM dashboards JOIN items ON id = item_id WHERE owner_lost_at < ?"
    [total] = column(db, "SELECT count(owner) FROM dashboards")
    return dict(db.execute(query, [before])), total


def remove_owners(db: sqlite3.Connection, item_ids: Iterable[str]) -> None:
    set_owner(db, item_ids, None, None)
    note_removal(db)


def old_snapshots(
    db: sqlite3.Connection, before: date, *, orphans: bool
) -> tuple[list[tuple[str, str]], int]:
    """Return the key and day of each older snapshot, and how many snapshots there are in all.

    With `orphans`, every snapshot of a removed dashboard counts as old.
    """
    query = f"SELECT substr(item_id, instr(item_id, ':') + 1), day {_OLD_SNAPSHOTS}"
    [total] = column(db, "SELECT count(*) FROM dashboard_snapshots")
    return db.execute(query, [before.isoformat(), orphans]).fetchall(), total


def remove_snapshots(db: sqlite3.Connection, before: date, *, orphans: bool) -> None:
    """Remove the snapshots that `old_snapshots` returns."""
    db.execute(f"DELETE {_OLD_SNAPSHOTS}", [before.isoformat(), orphans])


def mirrored_groups(db: sqlite3.Connection) -> set[str]:
    return set(column(db, "SELECT DISTINCT group_id FROM dashboards"))
