"""`--project` and `--epic`, checked against the mirror, so that a typo is no empty answer."""

import sqlite3
from collections.abc import Sequence

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.query.keys import find_issue, read_key

MAX_LISTED = 10

_EPICS = """SELECT key FROM issues WHERE hierarchy_level = 1
    UNION SELECT epic_key FROM issues WHERE epic_key IS NOT NULL"""


def check_projects(db: sqlite3.Connection, keys: Sequence[str]) -> None:
    if not keys:
        return
    known = [key for (key,) in db.execute("SELECT DISTINCT project_key FROM issues ORDER BY 1")]
    for key in keys:
        if key not in known:
            raise GadakError(f"The mirror has no issues in project {key}. {_suggest(key, known)}")


def epic_key(db: sqlite3.Connection, typed: str) -> str:
    """Today's key. An epic outside the mirror is known by its children."""
    issue = find_issue(db, typed)
    key = issue.key if issue else read_key(typed).upper()
    epics = [each for (each,) in db.execute(_EPICS)]
    if key in epics:
        return key
    if not issue:
        raise GadakError(f"The mirror has no epic {key}. {_suggest(key, epics)}")
    [(its_epic,)] = db.execute("SELECT epic_key FROM issues WHERE item_id = ?", [issue.id])
    advice = f"Did you mean its epic, {its_epic}?" if its_epic else _listed(epics)
    raise GadakError(f"{key} is not an epic. {advice}")


def _suggest(key: str, known: Sequence[str]) -> str:
    return did_you_mean(key, known, _listed(known))


def _listed(known: Sequence[str]) -> str:
    if not known:
        return "The mirror has none at all; `gadak status` shows what is mirrored."
    return f"It has {', '.join(known[:MAX_LISTED])}{' and more' * (len(known) > MAX_LISTED)}."
