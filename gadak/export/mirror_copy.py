"""`gadak export mirror`: a new mirror, to hand to someone else.

The rows are written into an empty file, so what is withheld is never in its pages or its index.
Derived rows are copied, not derived again: they can rest on issues that stay behind.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from gadak.base import mirror_file
from gadak.base.errors import GadakError, UsageError
from gadak.base.files import PRIVATE, make_private_folder
from gadak.base.progress import Progress
from gadak.base.temporary import atomic_write
from gadak.export.outside_facts import Moves, write_initiatives, write_matching
from gadak.export.saved_queries import SavedQueries
from gadak.export.sharing.outgoing import Outgoing
from gadak.export.sharing.rules import Rules
from gadak.metrics.selection import sql_text
from gadak.model.schema import documented_tables
from gadak.query.connection import ReadOnlyConnection
from gadak.query.freshness import is_export
from gadak.query.lens import WHOLE_MIRROR
from gadak.store.connection import set_page_size
from gadak.store.database import column, insert, transaction, update_statistics
from gadak.store.items import rebuild_index
from gadak.store.upgrade import create_tables
from gadak.text.bigrams import bigrams

_MADE_ANEW = ("items_fts", "item_bigrams", "settings")
# Only a sync or an import reads these, and some hold whole copies of issues.
_LEFT_BEHIND = (
    *("imported_copies", "imported_issues", "fetch_queue", "held_items", "pending_scrub"),
    *("imported_entries", "sync_runs", "catalog_gaps"),
)
_WITHOUT_SITE = Rules(
    {
        "sync_state": {
            "site": sql_text(mirror_file.EXPORTED_SITE),
            "last_error": "iif({} IS NULL, NULL, 'The last sync before the export had a problem.')",
        },
        "items": {"url": "NULL"},
        "attachments": {"url": "NULL"},
        "dashboards": {"group_url": "NULL"},
        "dashboard_queries": {"url": "''"},
        "source_caveats": {"detail": "''"},
    }
)
_COPIED_SETTINGS = (
    "fields",
    "statuses",
    "body_fields",
    "clone_link_types",
    "calendar",
    "flow",
    "stale_days",
)


def check_target(path: Path, source: str) -> None:
    """Refuse a path that has something which an export must not replace."""
    if not path.exists():
        return
    if os.path.exists(source) and path.samefile(source):
        raise UsageError(f"{path} is the mirror that is being exported. Give another name.")
    try:
        with closing(ReadOnlyConnection(str(path))) as old:
            is_replaceable = is_export(old)
    except (GadakError, sqlite3.Error):
        is_replaceable = path.is_file() and not path.stat().st_size
    if not is_replaceable:
        raise UsageError(
            f"{path} exists and is no earlier export. Delete it, or give another name."
        )


def export_mirror(outgoing: Outgoing, moves: Moves | None, path: Path, progress: Progress) -> int:
    """Write the mirror, whole or not at all, and return how many issues it has.

    `moves` are those into the lens and out of it, or None if they are not known.
    """
    db, masks = outgoing.db, outgoing.masks if outgoing.db.lens.narrows else None
    if db.lens.narrows and not column(db, "SELECT 1 FROM issues LIMIT 1"):
        raise GadakError("No issue matches, so nothing was written.")
    outgoing.add(_WITHOUT_SITE)
    try:
        make_private_folder(path.parent)
        with (
            atomic_write(path, private=True) as draft,
            closing(sqlite3.connect(draft, isolation_level=None)) as new,
        ):
            _fill(new, outgoing, progress)
            db.look_through(WHOLE_MIRROR)  # What follows also asks about the other issues.
            with transaction(new):
                write_initiatives(new, db, masks)
                write_matching(new, moves, db.warn)
            _write_settings(new, outgoing, str(draft))
            [issues] = column(new, "SELECT count(*) FROM issue_rows")
            if path.exists():  # The new file takes the mode of the one that it replaces.
                path.chmod(PRIVATE)
    except OSError as error:
        raise GadakError(f"Cannot write {path}: {error.strerror or error}.") from error
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
            raise
        raise GadakError(f"Cannot write {path}: {error}.") from error
    return int(issues)


def _fill(new: sqlite3.Connection, outgoing: Outgoing, progress: Progress) -> None:
    set_page_size(new)
    new.execute("PRAGMA journal_mode = MEMORY")  # A failed draft is deleted, not rolled back.
    create_tables(new)
    stored = [table.name for table in documented_tables() if not table.is_view]
    tables = [name for name in stored if name not in (*_MADE_ANEW, *_LEFT_BEHIND)]
    progress.start("Writing tables", len(tables) + 1)
    with transaction(new):
        for table in tables:
            if outgoing.can_read(table):
                _copy(new, outgoing, table)
            progress.advance(1)
        # Even a mirror of events alone must be known as an export.
        query = "INSERT INTO sync_state (source_id, site) SELECT 'jira', ? WHERE NOT EXISTS"
        new.execute(f"{query} (SELECT 1 FROM sync_state)", [mirror_file.EXPORTED_SITE])
        _keep_sprint_units(new, outgoing)
        insert(new, "item_bigrams", ("item_id", "title", "body", "comments"), _bigram_rows(new))
        rebuild_index(new)
        update_statistics(new)
    progress.advance(1)


def _copy(new: sqlite3.Connection, outgoing: Outgoing, table: str) -> None:
    """Copy a table. A column that may not leave is NULL or, where it cannot be, empty."""
    if not (names := outgoing.columns(table)):
        return
    query = 'SELECT name, type FROM pragma_table_info(?) WHERE "notnull"'
    blanks = {
        name: "''" if type_name == "TEXT" else "0"
        for name, type_name in new.execute(query, [table])
        if name not in names
    }
    values = ", ".join([*"?" * len(names), *blanks.values()])
    statement = f"INSERT INTO {table} ({', '.join([*names, *blanks])}) VALUES ({values})"
    new.executemany(statement, outgoing.rows(table, names))


def _bigram_rows(new: sqlite3.Connection) -> Iterator[tuple[str, ...]]:
    query = "SELECT id, t.title, body, comments FROM items JOIN item_texts t USING (rowid)"
    for item_id, *texts in new.execute(query):
        if any(pairs := [bigrams(text or "") for text in texts]):
            yield item_id, *pairs


def _keep_sprint_units(new: sqlite3.Connection, outgoing: Outgoing) -> None:
    """Let a sprint stay in points where only issues that stay behind show that it is in points."""
    fields = dict(outgoing.db.execute("SELECT sprint_id, field FROM sprint_units"))
    query = """SELECT sprint_id, coalesce(board_id, 'unknown'), field
        FROM sprint_units JOIN sprints ON id = sprint_id"""
    for sprint_id, board_id, field in new.execute(query).fetchall():
        if field is None and fields.get(sprint_id) == "story_points":
            new.execute("UPDATE sprints SET board_id = ? WHERE id = ?", [board_id, sprint_id])
            new.execute(
                "INSERT INTO boards (id, estimation_field) VALUES (?, 'story_points')"
                " ON CONFLICT DO UPDATE SET estimation_field = 'story_points'",
                [board_id],
            )


def _write_settings(new: sqlite3.Connection, outgoing: Outgoing, draft: str) -> None:
    """Write the settings, and the JQL of groups, filters and boards."""
    db = outgoing.db

    def save(name: str, value: object) -> None:
        if value:
            text = outgoing.masks.text(json.dumps(value, ensure_ascii=False))
            new.execute("INSERT INTO settings (name, value) VALUES (?, ?)", [name, text])

    for name in _COPIED_SETTINGS:
        value = db.setting(name)
        if name == "flow" and value and value.get("bots"):
            value = value | {"bots": column(new, "SELECT id FROM bot_users")}
        save(name, value)
    if not outgoing.is_partial:
        save("me", db.setting("me"))
    with closing(SavedQueries(outgoing, draft)) as queries:
        save("groups", queries.groups())
        if outgoing.is_partial:
            for table, name in (("filters", "jql"), ("boards", "sub_query")):
                ids = column(new, f"SELECT id FROM {table}")
                rows = queries.of_catalog(table, name, ids)
                new.executemany(f"UPDATE {table} SET {name} = ? WHERE id = ?", rows)
