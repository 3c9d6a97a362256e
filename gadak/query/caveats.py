"""Which of a mirror's caveats to show beside an answer."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3


def caveat_lines(db: sqlite3.Connection, asked: str, schema: str = "main") -> list[str]:
    """Return one line for each caveat that bears on a table or column that `asked` names.

    `asked` is a query, or just the names that a command reads. Add `as_of` for the past.
    """
    query = f'SELECT effect, bears_on FROM "{schema}".caveat_summary ORDER BY code'
    if not (caveats := db.execute(query).fetchall()):
        return []
    # Without `re`, which takes longer to import than most queries take to run.
    words = "".join(c if c.isalnum() or c == "_" else " " for c in asked.lower()).split()
    names = {"*", *words}
    return [
        f"{effect} `gadak status` has the remedy."
        for effect, bears_on in caveats
        if not names.isdisjoint(bears_on.split())
    ]
