"""Storing `issues.raw` with each object that many issues share kept only once.

The view `issues` puts the text together again, byte for byte, with SQL's `printf`.
"""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

from gadak.model.records import Issue
from gadak.store.database import insert

MAX_PARTS = 8
_COLUMNS = ("item_id", "template", *(f"part_{number + 1}" for number in range(MAX_PARTS)))


def insert_payloads(db: sqlite3.Connection, issues: Sequence[Issue]) -> None:
    rows, all_parts = [], set()
    for issue in issues:
        template, parts = _split(issue.raw, issue.shared_parts[:MAX_PARTS])
        all_parts.update(parts)
        unused = [None] * (MAX_PARTS - len(parts))
        rows.append((issue.item.id, template, *map(_part_id, parts), *unused))
    insert(db, "issue_payloads", _COLUMNS, rows)
    query = "INSERT OR IGNORE INTO payload_parts VALUES (?, ?)"
    db.executemany(query, [(_part_id(part), part) for part in sorted(all_parts)])


def drop_parts_if_unused(db: sqlite3.Connection) -> None:
    """Like catalog entries, parts outlive the issues that used them. They go with the last one."""
    db.execute("DELETE FROM payload_parts WHERE NOT EXISTS (SELECT 1 FROM issue_payloads)")


def _split(raw: str, candidates: Sequence[str]) -> tuple[str, list[str]]:
    """Return the template for `raw`, and the parts that were cut out of it, in their order."""
    pieces, parts, rest = [], [], raw
    for part in candidates:
        before, found, after = rest.partition(part)
        if found:
            pieces.append(before.replace("%", "%%"))
            parts.append(part)
            rest = after
    return "%s".join([*pieces, rest.replace("%", "%%")]), parts


@lru_cache(maxsize=4096)
def _part_id(part: str) -> int:
    return int.from_bytes(blake2b(part.encode(), digest_size=8).digest(), signed=True)
