"""Recording what makes a mirror's answers doubtful, and summing it up in `caveats`.

A doubt about one issue is a row of `issue_caveats`, written along with the issue. Any other is
recorded with `set_source_caveat`. Readers see neither until `refresh_caveats` has run.
"""

import sqlite3
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gadak.base.wording import counted
from gadak.model.caveats import CAVEAT_KINDS, MISSING_FIELDS, OPTIONAL_FIELDS
from gadak.store import status_advice
from gadak.store.database import column, transaction

MAX_EXAMPLES = 3

_COUNTS = """
    SELECT code, sum(issues) FROM (
        SELECT code, count(DISTINCT item_id) AS issues FROM issue_caveats GROUP BY code
        UNION ALL
        SELECT code, issues FROM source_caveats
        UNION ALL
        SELECT 'unread_issues', 1 FROM fetch_queue WHERE source_id = 'jira' AND error IS NOT NULL)
    GROUP BY code
"""
_EXAMPLES = """
    SELECT subject || iif(subject = '' OR detail = '', '', ': ') || detail
    FROM source_caveats WHERE code = ?1
    UNION ALL
    SELECT key || iif(detail = '', '', ': ') || detail
    FROM issue_caveats CROSS JOIN items ON items.id = item_id WHERE code = ?1
    LIMIT ?2
"""
# For these, the details are lines to paste into the config.
_CONFIG_LINES: dict[str, Callable[[sqlite3.Connection], str]] = {
    "status_without_category": status_advice.for_statuses_without_category,
    "resolved_but_not_done": status_advice.for_resolved_but_not_done,
}


class Caveat(NamedTuple):
    """A row of `caveat_summary`."""

    code: str
    issues: int | None
    effect: str
    remedy: str
    bears_on: str


def set_source_caveat(
    db: sqlite3.Connection,
    source_id: str,
    code: str,
    *,
    subject: str = "",
    detail: str = "",
    issues: int | None = None,
) -> None:
    """Record a doubt about a source. It stays until `clear_source_caveat` takes it away."""
    query = "REPLACE INTO source_caveats VALUES (?, ?, ?, ?, ?)"
    db.execute(query, [source_id, code, subject, detail, issues])


def clear_source_caveat(
    db: sqlite3.Connection, source_id: str, code: str, *, subject: str | None = None
) -> None:
    """Take away the doubt about one subject or, without `subject`, all that have this code."""
    query = """
        DELETE FROM source_caveats
        WHERE source_id = ? AND code = ? AND subject = coalesce(?, subject)
    """
    db.execute(query, [source_id, code, subject])


def source_caveats(db: sqlite3.Connection, source_id: str) -> dict[str, list[str]]:
    """Return the subjects of a source's caveats, by code."""
    subjects: dict[str, list[str]] = {}
    query = "SELECT code, subject FROM source_caveats WHERE source_id = ?"
    for code, subject in db.execute(query, [source_id]):
        subjects.setdefault(code, []).append(subject)
    return subjects


def refresh_caveats(db: sqlite3.Connection) -> list[Caveat]:
    """Bring `caveats` up to date, and return the rows that are new.

    A caveat whose count has changed does not count as new, but a further setting without
    effect does.
    """
    with transaction(db):
        known = dict(db.execute("SELECT code, effect FROM caveat_summary"))
        caveats = list(_sum_up(db))
        db.execute("DELETE FROM caveat_summary")
        db.executemany("INSERT INTO caveat_summary VALUES (?, ?, ?, ?, ?)", caveats)
    return [
        caveat
        for caveat in caveats
        if caveat.code not in known
        or (caveat.code == "unused_setting" and caveat.effect != known[caveat.code])
    ]


def _sum_up(db: sqlite3.Connection) -> Iterator[Caveat]:
    for code, issues in db.execute(_COUNTS).fetchall():
        kind = CAVEAT_KINDS[code]
        if code == MISSING_FIELDS:
            details, bears_on = _missing_fields(db)
        else:
            details = _CONFIG_LINES[code](db) if code in _CONFIG_LINES else _examples(db, code)
            bears_on = kind.bears_on
        words = {"issues": counted(issues or 0, "issues"), "details": details}
        effect, remedy = kind.effect.format_map(words), kind.remedy.format_map(words)
        yield Caveat(code, issues, effect, remedy, bears_on)


def _missing_fields(db: sqlite3.Connection) -> tuple[str, str]:
    """Return the fields that imported files leave out, and all the names that they bear on."""
    missing = column(db, "SELECT subject FROM source_caveats WHERE code = ?", MISSING_FIELDS)
    filled = [names for field_id, names in OPTIONAL_FIELDS.items() if field_id in missing]
    return ", ".join(names.split()[0] for names in filled), " ".join(filled)


def _examples(db: sqlite3.Connection, code: str) -> str:
    found = column(db, _EXAMPLES, code, MAX_EXAMPLES + 1)
    examples = [" ".join(text.split()).rstrip(".") for text in found[:MAX_EXAMPLES]]
    if len(found) > MAX_EXAMPLES:
        examples.append("and more")
    return "; ".join(examples)
