"""Users' groups, for the export's group columns."""

import sqlite3

from gadak.base.progress import Progress
from gadak.sources.errors import LoginError, RefusedError
from gadak.sources.jira.catalogs import Catalogs
from gadak.store.catalogs import CatalogStore
from gadak.store.database import column, transaction

# Someone who held an issue without ever acting on one is known only by an id in its history.
_WANTED = """
    SELECT id FROM users UNION SELECT id FROM catalog_gaps WHERE catalog = 'users'
    EXCEPT SELECT id FROM users WHERE groups IS NOT NULL AND NOT ?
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
        # One goes first, so that a site that refuses them all costs a sync one request.
        for batch in (ids[:1], ids[1:]):
            for user in site.users(batch):
                users.append(user)
                progress.advance(1)
    except (RefusedError, LoginError) as refusal:
        progress.note(f"warning: Groups need the permission to browse users. {refusal}")
    finally:
        with transaction(db):
            store.update("users", users)
