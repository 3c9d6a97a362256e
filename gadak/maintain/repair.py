"""Replacing a damaged mirror with a sound file that has every row which can still be read.

Syncing into a new file would lose what no site can send again: events, dashboards' snapshots and
archived issues.
"""

import os
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.base.files import copy_permissions, make_private_file
from gadak.base.progress import Progress
from gadak.base.temporary import temporary_folder
from gadak.config.file import Config
from gadak.model.item_kinds import ITEM_KINDS, lasting_tables
from gadak.store import salvage
from gadak.store.connection import set_page_size, writer_lock
from gadak.store.database import column, transaction
from gadak.store.issue_rows import DERIVED_TABLES
from gadak.store.issues import count_outdated, outdate, outdate_all
from gadak.store.items import rebuild_index
from gadak.store.own_objects import format_of, own_things_in, set_aside
from gadak.store.upgrade import match_schema
from gadak.sync.issues import IssueWriter
from gadak.sync.upgrade import refuse_export

# No sync needs the rows of these, so losing some is no reason to fetch everything again.
_RECORDS = ("sync_runs", "deleted_items", "_sqlite_migrations")
# Deriving the issues again fills these, with no site. It reads links and caveats as well.
_DERIVED = {*DERIVED_TABLES, "issue_keys", "epic_history", "blocked_history"}
_DERIVED -= {"links", "issue_caveats"}


class Repair(NamedTuple):
    damaged_file: str  # where the old file now is
    incomplete_tables: list[str]  # of gadak's own
    left_behind: list[str]  # what a user added that is not whole in the new file
    notes: list[str]  # on what a user added that had to move
    events: int  # how many the new file has
    snapshots: int
    needs_sync: bool
    is_imported: bool  # then there is no site to sync from
    needs_events_rebuild: bool


def repair(path: str) -> Repair:
    """Build the new file beside the old one, and swap the two only when it is whole."""
    path = os.path.realpath(path)
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as damaged:
            damaged.execute("PRAGMA writable_schema = ON")  # lets a file that was cut short open
            if not (version := mirror_file.read_version(damaged, path)):
                raise GadakError(f"{path} is empty, so there is nothing to repair.")
            with (
                writer_lock(path),
                temporary_folder(os.path.dirname(path)) as folder,
            ):
                draft = os.path.join(folder, "mirror.db")
                make_private_file(Path(draft))
                done = _fill(draft, damaged, is_current=version == mirror_file.VERSION)
                damaged.close()
                copy_permissions(path, draft)
                damaged_file = _move_aside(path)
                os.replace(draft, path)
    except sqlite3.Error as error:
        raise _explain(error, path) from error
    return done._replace(damaged_file=damaged_file)


def _fill(draft: str, damaged: sqlite3.Connection, *, is_current: bool) -> Repair:
    with closing(sqlite3.connect(draft, isolation_level=None)) as new:
        set_page_size(new)
        spoilt = salvage.copy_file(damaged, new)
        if ("table", "sync_state") in format_of(new):
            refuse_export(new)
        left_behind = own_things_in(new, spoilt)
        made = format_of(new)
        incomplete = sorted(each.name for each in spoilt if ("table", each.name) in made)
        lost = [table for table in incomplete if table not in (*_RECORDS, *lasting_tables())]
        not_synced = {table for kind in ITEM_KINDS if not kind.is_synced for table in kind.tables}
        needs_sync = not not_synced.issuperset(lost)
        with transaction(new), set_aside(new) as notes:
            if is_current:  # An older file keeps its format, and the next command upgrades it.
                match_schema(new)
            elif "fields" in lost:  # A setting that names a lost field would stop that upgrade.
                salvage.forget_field_settings(new)
            restored = salvage.restore_items(new)
            rebuild_index(new)
            if is_current:
                _derive_lost_rows(new, restored, lost)
            if needs_sync:
                salvage.prepare_refetch(new)
        events = salvage.count_rows(new, "events")
        snapshots = salvage.count_rows(new, "dashboard_snapshots")
        # Not `load_states`, which reads columns that an older format lacks.
        is_imported = mirror_file.IMPORTED_SITE in column(new, "SELECT site FROM sync_state")
        if is_current:  # The damage may have hit `sync_state`.
            is_imported |= salvage.count_rows(new, "imported_copies") > 0
    return Repair(
        damaged_file="",  # known once the files are swapped
        incomplete_tables=incomplete,
        left_behind=left_behind,
        notes=notes,
        events=events,
        snapshots=snapshots,
        needs_sync=needs_sync,
        is_imported=is_imported,
        needs_events_rebuild=bool(events and lost),
    )


def _derive_lost_rows(db: sqlite3.Connection, restored_ids: list[str], lost: list[str]) -> None:
    """Make lost rows again from the payloads, since no sync may bring an archived issue's back."""
    outdate(db, restored_ids + salvage.payloads_without_issue(db))
    # If a changelog or a catalog is damaged too, deriving could replace sound rows with worse ones.
    if lost and _DERIVED.issuperset(lost):
        outdate_all(db)
    if count_outdated(db):
        with closing(IssueWriter(db, Config(), Progress())) as writer:
            writer.finish()


def _move_aside(path: str) -> str:
    names = (f"{path}.damaged" if n == 1 else f"{path}.damaged-{n}" for n in count(1))
    target = next(name for name in names if not os.path.exists(name))
    for suffix in ("", "-wal", "-shm"):
        if os.path.exists(path + suffix):
            os.replace(path + suffix, target + suffix)
    return target


def _explain(error: sqlite3.Error, path: str) -> Exception:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT:
        return GadakError(
            f"Nothing can be read from {path}, because its list of tables is damaged. Restore it"
            " from a backup, or move it aside and run `gadak sync` to make a new one."
        )
    return mirror_file.explain(error, path) or error
