"""Users' groups, for the export's group columns."""

import sqlite3

from gadak.sources.errors import LoginError, Refused
from gadak.sources.jira.catalogs import Catalogs
from gadak.store.catalogs import CatalogStore
from gadak.store.database import column, transaction
from gadak.sync.outcome import Progress

# Someone who held an issue without ever acting on one is known only by an id in its history.
_WANTED = """
    SELECT id FROM users WHERE ? OR groups IS NULL
    UNION SELECT id FROM catalog_gaps WHERE catalog = 'users'
"""


def refresh_groups(
    db: sqlite3.Connection,
    site: Catalogs,
    store: CatalogStore,
    progress: Progress,
    *,
    everyone: bool,
) -> None:
    if not (ids := column(db, _WANTED, everyone)):
        return
    progress.start("Fetching users' groups", len(ids))
    users = []
    try:
        for user in site.users(ids):
            users.append(user)
            progress.advance(1)
    except (Refused, LoginError) as refusal:
        progress.note(f"warning: Groups need the permission to browse users. {refusal}")
    with transaction(db):
        store.update("users", users)
