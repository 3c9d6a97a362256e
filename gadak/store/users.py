"""The people whom the mirror names."""

import re
import sqlite3
from collections.abc import Iterator

import orjson

from gadak.base.mirror_file import IMPORTED_SITE
from gadak.store.database import MEMBERS, array, column

_IDS_IN_COLUMNS = """
    SELECT account_id FROM sync_state
    UNION SELECT assignee_id FROM issue_rows UNION SELECT reporter_id FROM issue_rows
    UNION SELECT author_id FROM items UNION SELECT author_id FROM comments
    UNION SELECT author_id FROM changelog UNION SELECT author_id FROM worklogs
    UNION SELECT author_id FROM attachments
"""
# Each may be a list. An old Server logs a login as the text of a change, and gives no id.
_VALUES_IN_HISTORY = """
    SELECT value_id FROM field_values
    UNION SELECT coalesce(from_id, from_value) FROM changelog WHERE field != 'description'
    UNION SELECT coalesce(to_id, to_value) FROM changelog WHERE field != 'description'
"""
_NAME_IN_PAYLOAD = re.compile(r'"(?:accountId|key|name)": ?("[^"\\]*(?:\\.[^"\\]*)*")')


def users_to_look_up(db: sqlite3.Connection, *, everyone: bool) -> list[str]:
    """Return the ids of the users whose groups are not known yet, or of `everyone`."""
    # Someone who held an issue without ever acting on one is known only by an id in its history.
    query = """
        SELECT id FROM users UNION SELECT id FROM catalog_gaps WHERE catalog = 'users'
        EXCEPT SELECT id FROM users WHERE groups IS NOT NULL AND NOT ?
    """
    return column(db, query, everyone)


def remove_unnamed_users(db: sqlite3.Connection) -> None:
    """Remove the people whom nothing in the mirror names. A login is often an e-mail address."""
    if column(db, "SELECT 1 FROM sync_state WHERE site = ?", IMPORTED_SITE):
        return  # No site can send an import's people again.
    unnamed = dict(db.execute("SELECT id, coalesce(login, id) FROM users"))
    for names in _names_in_use(db):
        folded = {name.casefold() for name in names if name}
        unnamed = {
            user_id: login
            for user_id, login in unnamed.items()
            if folded.isdisjoint([user_id.casefold(), login.casefold()])
        }
        if not unnamed:
            return
    db.execute(f"DELETE FROM users WHERE id IN {MEMBERS}", [array(unnamed)])


def _names_in_use(db: sqlite3.Connection) -> Iterator[list[str | None]]:
    """Yield lists of what may be a person's id or login, the quickest to find first."""
    yield column(db, _IDS_IN_COLUMNS)
    values = list(filter(None, column(db, _VALUES_IN_HISTORY)))
    yield values + [part.strip('[]" ') for value in values for part in value.split(",")]
    quoted = set()
    for (raw,) in db.execute("SELECT raw FROM issue_payloads WHERE raw IS NOT NULL"):
        quoted.update(_NAME_IN_PAYLOAD.findall(raw))
    yield [orjson.loads(name) for name in quoted]
