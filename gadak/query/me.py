"""Who `:me` in SQL and `currentUser()` in JQL are."""

import json
import sqlite3

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean

_HOW_TO_SET = 'Put me = "YOUR NAME" under [jira] in the config, and run `gadak rederive`.'


def who_am_i(db: sqlite3.Connection) -> str:
    """Return the `users.id` of the person that the setting `me` names, else of the login."""
    setting, account = db.execute(
        """SELECT (SELECT value FROM main.settings WHERE name = 'me'),
            (SELECT account_id FROM main.sync_state WHERE source_id = 'jira')"""
    ).fetchone()
    if setting and (named := json.loads(setting).strip()):
        return _find_user(db, named)
    if not account:
        raise GadakError(
            f"The mirror does not know who you are, as no login has synced it. {_HOW_TO_SET}"
        )
    return str(account)


def _find_user(db: sqlite3.Connection, named: str) -> str:
    """Find a person by id, else by login, else by display name."""
    users = db.execute("SELECT id, login, name FROM main.users ORDER BY id").fetchall()
    for column in range(3):
        found = [str(user[0]) for user in users if (user[column] or "").lower() == named.lower()]
        if len(found) == 1:
            return found[0]
        if found:
            raise GadakError(
                f"The setting me = {named!r} fits several people. Set it to one of their ids,"
                f" and run `gadak rederive`: {', '.join(found)}."
            )
    names = [name for _, _, name in users if name]
    advice = did_you_mean(named, names, "The table `users` lists the people in it.")
    raise GadakError(f"The setting me = {named!r} names nobody in this mirror. {advice}")
