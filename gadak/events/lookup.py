"""Reading aggregated objects, and the state of the events behind them."""

import json
import sqlite3
from typing import Any

from gadak.base.errors import GadakError
from gadak.query.connection import records

_COUNTS = """
    SELECT (SELECT rules_name FROM event_state) AS rules,
        (SELECT count(*) FROM events) AS events,
        (SELECT count(*) FROM events
         WHERE seq > coalesce((SELECT aggregated_to FROM event_state), 0)) AS not_aggregated,
        (SELECT count(*) FROM aggregates) AS objects
"""
_WAITS = """
    SELECT event_id, type, target, since FROM event_waits JOIN events USING (seq)
    WHERE expired = ? ORDER BY seq, target
"""


def find_object(db: sqlite3.Connection, typed: str) -> Any:
    """Find an object by its id, its item's id or its artifact's identity."""
    name = typed.encode(errors="replace").decode().strip()
    by_id = "SELECT id, body FROM aggregates WHERE id = ?"
    by_identity = """SELECT a.id, body FROM aggregates a CROSS JOIN events e ON e.id = event_id
        WHERE e.name = ? ORDER BY e.at"""
    found = (
        db.execute(by_id, [name]).fetchall()
        or db.execute(by_id, [name.removeprefix("eiffel:").lower()]).fetchall()
        or db.execute(by_identity, [name]).fetchall()
    )
    if len(found) == 1:
        return json.loads(found[0][1])
    if found:
        ids = ", ".join(row[0] for row in found)
        raise GadakError(f"Several objects have the identity {name}. Ask for one of {ids}.")
    event = db.execute("SELECT type FROM events WHERE id = ?", [name]).fetchone()
    cause = f"{name} is an {event[0]} that began no object" if event else f"No object is {name!r}"
    raise GadakError(f"{cause}. `gadak search --kind aggregate TEXT` finds objects.")


def events_status(db: sqlite3.Connection) -> dict[str, Any]:
    waits = {"waiting": records(db, _WAITS, [0]), "expired": records(db, _WAITS, [1])}
    return records(db, _COUNTS)[0] | waits
