"""Keeping users' groups up to date, for the export's group columns."""

import sqlite3

from gadak.base.progress import Progress
from gadak.sources.errors import LoginError, RefusedError, ServerError
from gadak.sources.jira.catalogs import Catalogs
from gadak.store.catalogs import CatalogStore
from gadak.store.database import transaction
from gadak.store.users import users_to_look_up


def refresh_groups(
    db: sqlite3.Connection,
    site: Catalogs,
    store: CatalogStore,
    progress: Progress,
    *,
    everyone: bool,
) -> None:
    """Fetch the groups of the users who lack them, or of `everyone`. A failure is a warning."""
    if not (ids := users_to_look_up(db, everyone=everyone)):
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
    except ServerError as fault:
        progress.note(f"warning: Some users' groups could not be read: {fault}")
    finally:
        with transaction(db):
            store.update("users", users)
