"""The tables that only `gadak import` uses: the copies of each issue, and how they came out."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson

from gadak.model.catalog import DONE_BY_RESOLUTIONS
from gadak.model.records import UNKNOWN_VISIBILITY
from gadak.sources.files.records import CSV_ID_PREFIX, Format, IssueCopy
from gadak.store.database import MEMBERS, array, column

# Whether the mirror has all of the imported issue `issue_id`. A repair that lost rows either
# drops an issue or empties its revision.
_IS_INTACT = "EXISTS (SELECT 1 FROM items WHERE id = 'jira:' || issue_id AND revision != '')"
_BYTES_WORTH_COMPRESSING = 1500

# The last update in a file, in seconds, and the file's stamp. A later file has a greater one.
FileAge = tuple[float, str]


class ImportedIssue(NamedTuple):
    """A row of `imported_issues`."""

    issue_id: str
    digest: str | None
    doubts: Sequence[str]


class CopyStore:
    """Keeps the copies, and a list of the issues to merge again during this import."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute("CREATE TEMP TABLE to_merge (issue_id TEXT PRIMARY KEY) WITHOUT ROWID")

    def copies(self, issue_id: str) -> list[IssueCopy]:
        """Return those of an issue's copies that can be read, the richest first."""
        query = "SELECT copy FROM imported_copies WHERE issue_id = ? ORDER BY format DESC"
        return [copy for packed in column(self._db, query, issue_id) for copy in _unpack(packed)]

    def id_with_key(self, key: str) -> str | None:
        # A repair may have kept the issue and lost its copies.
        query = """
            SELECT issue_id FROM imported_copies WHERE key = ?1
            UNION ALL
            SELECT external_id FROM issue_keys JOIN items ON id = item_id
            WHERE issue_keys.key = ?1 AND items.key = ?1 AND revision = ''
            LIMIT 1
        """
        row = self._db.execute(query, [key]).fetchone()
        return row[0] if row else None

    def keys_with_epic_name(self, name: str) -> list[str]:
        return column(
            self._db, "SELECT DISTINCT key FROM imported_copies WHERE epic_name = ?", name
        )

    def save(self, issue_id: str, copies: Sequence[IssueCopy], epic_name: str | None) -> None:
        """Replace an issue's copies of one format. The latest comes last."""
        row = [issue_id, copies[-1].format.value, copies[-1].key, epic_name, _pack(copies)]
        self._db.execute("REPLACE INTO imported_copies VALUES (?, ?, ?, ?, ?)", row)
        self._db.execute("INSERT OR IGNORE INTO to_merge VALUES (?)", [issue_id])

    def change_id(self, old_id: str, new_id: str) -> None:
        """Move the copies of an issue whose id was invented to the id that Jira gave it."""
        query = "UPDATE OR REPLACE imported_copies SET issue_id = ? WHERE issue_id = ?"
        self._db.execute(query, [new_id, old_id])
        for table in ("imported_issues", "to_merge"):
            self._db.execute(f"DELETE FROM {table} WHERE issue_id = ?", [old_id])

    def merge_again(self, *, up_to: Format | None = None, doubt: str = "") -> None:
        """Also merge the issues that have a copy no richer than `up_to`, or have this doubt."""
        query = """
            INSERT OR IGNORE INTO to_merge
            SELECT issue_id FROM imported_copies WHERE format <= ?
            UNION ALL
            SELECT issue_id FROM imported_issues, json_each(doubts) WHERE value = ?
        """
        self._db.execute(query, [up_to.value if up_to else 0, doubt])

    def merge_children_again(self) -> None:
        """Also merge the children of the issues to merge, since a file says little of a parent."""
        self._db.execute("""
            INSERT OR IGNORE INTO to_merge
            SELECT external_id FROM issue_rows JOIN items ON items.id = item_id
            WHERE parent_key IN (SELECT key FROM to_merge JOIN imported_copies USING (issue_id))
        """)

    def count_to_merge(self) -> int:
        return int(column(self._db, "SELECT count(*) FROM to_merge")[0])

    def batches_to_merge(self, size: int) -> Iterator[dict[str, str | None]]:
        """Yield the issues to merge, each with its last digest if the mirror has all of it."""
        query = f"""
            SELECT issue_id, iif({_IS_INTACT}, digest, NULL)
            FROM to_merge LEFT JOIN imported_issues USING (issue_id)
            WHERE issue_id > ? ORDER BY issue_id LIMIT ?
        """
        last = ""
        while batch := dict(self._db.execute(query, [last, size])):
            yield batch
            last = max(batch)

    def save_outcomes(self, outcomes: Sequence[ImportedIssue]) -> None:
        rows = [(each.issue_id, each.digest, array(each.doubts)) for each in outcomes]
        self._db.executemany("REPLACE INTO imported_issues VALUES (?, ?, ?)", rows)


def entry_ages(db: sqlite3.Connection, table: str, ids: Sequence[str]) -> dict[str, FileAge]:
    """Return the age of the latest file that had each of these entries of a catalog."""
    query = f"""SELECT id, latest, file_stamp FROM imported_entries
        WHERE catalog = ? AND id IN {MEMBERS}"""
    return {i: (latest, stamp) for i, latest, stamp in db.execute(query, [table, array(ids)])}


def save_entry_ages(db: sqlite3.Connection, table: str, ids: Iterable[str], age: FileAge) -> None:
    rows = [(table, row_id, *age) for row_id in ids]
    query = """INSERT INTO imported_entries VALUES (?1, ?2, ?3, ?4) ON CONFLICT
        DO UPDATE SET latest = ?3, file_stamp = ?4 WHERE (latest, file_stamp) < (?3, ?4)"""
    db.executemany(query, rows)


def count_doubts(db: sqlite3.Connection) -> dict[str, int]:
    """Return how many imported issues have each doubt."""
    query = """
        SELECT value, sum(issues)
        FROM (SELECT doubts, count(*) AS issues FROM imported_issues GROUP BY 1), json_each(doubts)
        GROUP BY value
    """
    return dict(db.execute(query))


def count_issues(db: sqlite3.Connection) -> int:
    return int(column(db, "SELECT count(*) FROM issues")[0])


def lacks_rows(db: sqlite3.Connection) -> bool:
    """Tell whether an issue that a repair may have harmed is still to be imported again."""
    query = f"""
        SELECT EXISTS (SELECT 1 FROM items WHERE kind = 'issue' AND revision = '')
            OR EXISTS (SELECT 1 FROM imported_issues WHERE digest NOT NULL AND NOT {_IS_INTACT})
    """
    return bool(column(db, query)[0])


def count_in_undated_sprints(db: sqlite3.Connection) -> int:
    query = """
        SELECT count(DISTINCT item_id) FROM sprint_issues
        WHERE sprint_id IN (SELECT id FROM sprints WHERE state IS NULL)
    """
    return int(column(db, query)[0])


def count_with_unranked_priority(db: sqlite3.Connection) -> int:
    query = """
        SELECT count(*) FROM issues
        WHERE priority_id IN (SELECT id FROM priorities WHERE position IS NULL)
    """
    return int(column(db, query)[0])


def statuses_of_resolved_work(db: sqlite3.Connection) -> set[str]:
    """Return the statuses that hold more resolved issues than unresolved ones.

    Jira may keep the date of a resolution that was cleared. So the date counts alone only where
    the files leave the resolution out.
    """
    query = """
        SELECT status_id FROM (
            SELECT status_id, resolution_date, iif(resolution_id IS NOT NULL, true,
                resolution_date IS NOT NULL AND EXISTS (
                    SELECT 1 FROM imported_issues, json_each(doubts)
                    WHERE issue_id = substr(item_id, length('jira:') + 1) AND value = 'resolution')
            ) AS is_resolved
            FROM issue_rows)
        GROUP BY status_id
        HAVING sum(is_resolved AND resolution_date IS NOT NULL) > sum(NOT is_resolved)
    """
    return set(column(db, query))


def count_in_statuses_taken_as_done(db: sqlite3.Connection) -> dict[str, int]:
    """Count the issues in each status, by name, that is done only by their resolutions."""
    query = """
        SELECT coalesce(name, id), count(*) FROM statuses JOIN issue_rows ON status_id = id
        WHERE site_category = ? AND category = 'done' GROUP BY 1
    """
    return dict(db.execute(query, [DONE_BY_RESOLUTIONS]))


def delete_unused_statuses(db: sqlite3.Connection, ids: Sequence[str]) -> None:
    query = f"""
        DELETE FROM statuses WHERE id IN {MEMBERS}
        AND NOT EXISTS (SELECT 1 FROM issue_rows WHERE status_id = statuses.id)
    """
    db.execute(query, [array(ids)])


def latest_update(db: sqlite3.Connection) -> str | None:
    latest: str | None = column(db, "SELECT max(updated_at) FROM issues")[0]
    return latest


def latest_change(db: sqlite3.Connection) -> str | None:
    """Return the time of the last thing that happened to any issue."""
    query = """
        SELECT max(at) FROM (
            SELECT max(updated_at) AS at FROM issues UNION ALL SELECT max(at) FROM changelog)
    """
    latest: str | None = column(db, query)[0]
    return latest


def site_in_links(db: sqlite3.Connection) -> str | None:
    """Return the address that the issues' links start with, if they have any."""
    urls = column(db, "SELECT url FROM items WHERE kind = 'issue' LIMIT 1")
    return urls[0].rpartition("/browse/")[0] if urls and urls[0] else None


def delete_catalog_rows(db: sqlite3.Connection, ids_by_table: Mapping[str, Sequence[str]]) -> None:
    for table, ids in ids_by_table.items():
        db.execute(f"DELETE FROM {table} WHERE id IN {MEMBERS}", [array(ids)])


def forget_removal(db: sqlite3.Connection, item_ids: Sequence[str]) -> None:
    """Take issues off the list of deleted items, since they only got another id."""
    db.execute(f"DELETE FROM deleted_items WHERE item_id IN {MEMBERS}", [array(item_ids)])


def claim_for_imports(db: sqlite3.Connection, source_id: str, site: str, scope: str) -> None:
    query = """
        INSERT INTO sync_state (source_id, site, scope) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE
        SET site = excluded.site, scope = excluded.scope, unfinished = 0, last_error = NULL
    """
    db.execute(query, [source_id, site, scope])


def mark_visibility_unknown(db: sqlite3.Connection) -> None:
    """Mark the worklogs and comments that an earlier release imported without their visibility.

    Their issues lose their digests, so that importing the same files again writes them again.
    """
    query = "UPDATE comments SET visibility_type = ? WHERE id GLOB ?"
    db.execute(query, [UNKNOWN_VISIBILITY, f"{CSV_ID_PREFIX}*"])
    affected = f"""issue_id IN (SELECT external_id FROM items WHERE id IN (
        SELECT item_id FROM worklogs
        UNION SELECT item_id FROM comments WHERE visibility_type = '{UNKNOWN_VISIBILITY}'))"""
    db.execute(f"UPDATE imported_issues SET digest = NULL WHERE {affected}")
    query = f"SELECT rowid FROM imported_copies WHERE format IN (?, ?) AND {affected}"
    for rowid in column(db, query, Format.CSV.value, Format.BACKUP.value):
        copies = _unpack(column(db, "SELECT copy FROM imported_copies WHERE rowid = ?", rowid)[0])
        for copy in copies:
            records = list(copy.fields.get("worklog", {}).get("worklogs", ()))
            if copy.format is Format.CSV:
                records += copy.fields.get("comment", {}).get("comments", ())
            for record in records:
                record["visibility"] = {"type": UNKNOWN_VISIBILITY}
        db.execute("UPDATE imported_copies SET copy = ? WHERE rowid = ?", [_pack(copies), rowid])


def _pack(copies: Sequence[IssueCopy]) -> bytes:
    text = orjson.dumps(copies)
    # Compressing a short text saves little, and takes a quarter of the time of reading its issue.
    return zlib.compress(text, level=0 if len(text) < _BYTES_WORTH_COMPRESSING else 1)


def _unpack(packed: bytes) -> list[IssueCopy]:
    try:
        stored = orjson.loads(zlib.decompress(packed))
    except zlib.error:
        return []  # SQLite cannot tell damage inside a value, so a repair keeps it.
    listed = stored if isinstance(stored, list) else [stored]  # format 2 had just one
    return [IssueCopy(**each | {"format": Format(each["format"])}) for each in listed]
