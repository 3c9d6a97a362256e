"""The items that stay in the mirror although the site's listing leaves them out.

An archived item is one that no listing shows any more. A held item waits for someone to consent
to its removal. An item can be both. A sync remembers them, so that it need not ask for each of
them on every run.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gadak.store.database import MEMBERS, array, column, delete_rows, replace

_TABLES = ("archived_items", "held_items")
# Item ids are the source's id, a colon and the external id, and `;` is the next character.
_OF_SOURCE = "item_id > :source || ':' AND item_id < :source || ';'"
_EXTERNAL_ID = "substr(item_id, length(:source) + 2)"
_SET_ASIDE = f"""
    SELECT {_EXTERNAL_ID} AS id FROM archived_items WHERE {_OF_SOURCE}
    UNION SELECT {_EXTERNAL_ID} FROM held_items WHERE {_OF_SOURCE}
"""


class HeldItem(NamedTuple):
    id: str
    key: str


class UnlistedItems:
    """The held and archived items of one source. Ids are external ids."""

    def __init__(self, db: sqlite3.Connection, source_id: str) -> None:
        self._db, self._source_id = db, source_id

    def count(self) -> int:
        return int(self._column(f"SELECT count(*) FROM ({_SET_ASIDE})")[0])

    def count_archived(self) -> int:
        return int(self._column(f"SELECT count(*) FROM archived_items WHERE {_OF_SOURCE}")[0])

    def newly_unlisted(self) -> list[str]:
        """Return the items that a whole listing left out, less those that are set aside already."""
        return self._column(f"""
            SELECT external_id FROM items
            WHERE source_id = :source AND external_id NOT IN (SELECT id FROM temp.listed)
              AND external_id NOT IN ({_SET_ASIDE})
        """)

    def listed_again(self) -> list[str]:
        """Return those that the listing in progress shows."""
        return self._column(f"SELECT id FROM temp.listed WHERE id IN ({_SET_ASIDE})")

    def archived(self, *, undated_only: bool = False) -> list[str]:
        undated = "AND archived_at IS NULL" if undated_only else ""
        return self._column(
            f"SELECT {_EXTERNAL_ID} FROM archived_items WHERE {_OF_SOURCE} {undated}"
        )

    def count_held(self) -> Counter[str]:
        """Count the held items, by the reason for which they are held."""
        query = f"SELECT reason, count(*) FROM held_items WHERE {_OF_SOURCE} GROUP BY reason"
        return Counter(dict(self._db.execute(query, {"source": self._source_id})))

    def held(self, reasons: Iterable[str]) -> Iterator[HeldItem]:
        query = f"""
            SELECT external_id, key FROM held_items CROSS JOIN items ON id = item_id
            WHERE {_OF_SOURCE} AND reason IN (SELECT value FROM json_each(:reasons))
        """
        rows = self._db.execute(query, {"source": self._source_id, "reasons": array(reasons)})
        return map(HeldItem._make, rows)

    def count_with_prefix(self, key_prefix: str) -> tuple[int, int]:
        """Count the items whose keys start so, and how many of them are archived."""
        query = """
            SELECT count(*), count(item_id)
            FROM items INDEXED BY items_by_key LEFT JOIN archived_items ON item_id = id
            WHERE key >= ?1 AND key < ?1 || char(1114111) AND source_id = ?2
        """
        [(items, archived)] = self._db.execute(query, [key_prefix, self._source_id])
        return items, archived

    def among_archived(self, ids: Iterable[str]) -> set[str]:
        query = f"SELECT item_id FROM archived_items WHERE item_id IN {MEMBERS}"
        found = column(self._db, query, array(map(self._item_id, ids)))
        return {item_id.partition(":")[2] for item_id in found}

    def archive(self, archived_at: Mapping[str, str | None]) -> None:
        rows = [(self._item_id(each), at) for each, at in archived_at.items()]
        replace(self._db, "archived_items", ("item_id", "archived_at"), rows)

    def hold(self, reasons: Mapping[str, str]) -> None:
        rows = [(self._item_id(each), reason) for each, reason in reasons.items()]
        replace(self._db, "held_items", ("item_id", "reason"), rows)

    def release(self, ids: Iterable[str]) -> None:
        """Mark these items as neither held nor archived."""
        delete_rows(self._db, _TABLES, [self._item_id(each) for each in ids])

    def _item_id(self, external_id: str) -> str:
        return f"{self._source_id}:{external_id}"

    def _column(self, query: str) -> list[str]:
        return [value for (value,) in self._db.execute(query, {"source": self._source_id})]
