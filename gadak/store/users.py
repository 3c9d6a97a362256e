"""The people whom the mirror names."""

import sqlite3

from gadak.store.database import column


def users_to_look_up(db: sqlite3.Connection, *, everyone: bool) -> list[str]:
    """Return the ids of the users whose groups are not known yet, or of `everyone`."""
    # Someone who held an issue without ever acting on one is known only by an id in its history.
    query = """
        SELECT id FROM users UNION SELECT id FROM catalog_gaps WHERE catalog = 'users'
        EXCEPT SELECT id FROM users WHERE groups IS NOT NULL AND NOT ?
    """
    return column(db, query, everyone)
