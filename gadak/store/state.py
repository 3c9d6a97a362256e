"""`sync_state` and `sync_runs`: how far each source has come."""

import sqlite3
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.mirror_file import IMPORTED_SITE

RUNS_KEPT = 1000


class State(NamedTuple):
    site: str
    scope: str | None = None
    watermark: str | None = None
    first_sync_at: str | None = None
    last_full_sync_at: str | None = None
    sync_count: int = 0
    unfinished: bool = False
    rules: str | None = None


def load_state(db: sqlite3.Connection, source_id: str) -> State | None:
    query = f"SELECT {', '.join(State._fields)} FROM sync_state WHERE source_id = ?"
    row = db.execute(query, [source_id]).fetchone()
    return State._make(row) if row else None


def load_states(db: sqlite3.Connection) -> dict[str, State]:
    rows = db.execute(f"SELECT source_id, {', '.join(State._fields)} FROM sync_state")
    return {row[0]: State._make(row[1:]) for row in rows}


def check_site(db: sqlite3.Connection, source_id: str, site: str) -> None:
    """Refuse to mix two sites of one source in a mirror."""
    state = load_state(db, source_id)
    if state and state.site == IMPORTED_SITE and site != IMPORTED_SITE:
        raise GadakError(
            "This mirror was made by `gadak import`, and has no site."
            " Sync into another file with --db."
        )
    # A first sync that failed before it listed anything, as on a typo, does not fix the site.
    if state and state.scope and state.site != site:
        raise GadakError(
            f"This mirror holds another site, {state.site}, and not {site}."
            " Give each site a file of its own with --db."
        )


def update_state(db: sqlite3.Connection, source_id: str, **values: object) -> None:
    settings = ", ".join(f"{name} = ?" for name in values)
    db.execute(
        f"UPDATE sync_state SET {settings} WHERE source_id = ?", [*values.values(), source_id]
    )


def start_run(db: sqlite3.Connection, source_id: str, site: str, now: str) -> int:
    """Record that a run has begun, and return its id."""
    db.execute(
        "INSERT INTO sync_state (source_id, site) VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET site = excluded.site",
        [source_id, site],
    )
    run = db.execute(
        "INSERT INTO sync_runs (source_id, started_at) VALUES (?, ?)", [source_id, now]
    )
    run_id = run.lastrowid or 0
    db.execute("DELETE FROM sync_runs WHERE id <= ?", [run_id - RUNS_KEPT])
    return run_id


def end_run(
    db: sqlite3.Connection, run_id: int, now: str, *, fetched: int, removed: int, error: str | None
) -> None:
    [(source_id,)] = db.execute(
        "UPDATE sync_runs SET finished_at = ?, fetched = ?, removed = ?, error = ? WHERE id = ?"
        " RETURNING source_id",
        [now, fetched, removed, error, run_id],
    )
    update_state(db, source_id, last_error=error)
