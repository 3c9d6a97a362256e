"""Recording as caveats what a sync of Confluence or Mode could not read."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence

from gadak.base.wording import counted
from gadak.store.caveats import clear_source_caveat, set_source_caveat
from gadak.store.database import column

_FORGET_REMOVED = """
    DELETE FROM source_caveats
    WHERE source_id = ?1 AND code = ?2
      AND NOT EXISTS (SELECT 1 FROM items WHERE id = ?1 || ':' || subject)
"""
_COUNT_UNREAD = "SELECT count(*) FROM fetch_queue WHERE source_id = ? AND error IS NOT NULL"


def note_left_out(
    db: sqlite3.Connection, source_id: str, left_out: Mapping[str, Sequence[str]]
) -> None:
    """Record the parts that are missing from items that were just written, by their keys."""
    code = f"{source_id}_parts_left_out"
    for key, parts in left_out.items():
        if parts:
            set_source_caveat(db, source_id, code, subject=key, detail=", ".join(parts))
        else:
            clear_source_caveat(db, source_id, code, subject=key)


def note_unread(db: sqlite3.Connection, source_id: str, noun: str, spaces: Collection[str]) -> None:
    """At the end of a run, record the spaces that were not listed and the items that failed."""
    db.execute(_FORGET_REMOVED, [source_id, f"{source_id}_parts_left_out"])
    code = f"{source_id}_unread"
    clear_source_caveat(db, source_id, code)
    for space in spaces:
        set_source_caveat(db, source_id, code, subject=f"the space {space}")
    [failed] = column(db, _COUNT_UNREAD, source_id)
    if failed:
        set_source_caveat(db, source_id, code, subject=counted(failed, noun))
