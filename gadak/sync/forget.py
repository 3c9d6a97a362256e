"""`sync --forget`: dropping a source and its items, without calling its site."""

import sqlite3
from collections.abc import Callable, Mapping

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.store.caveats import refresh_caveats
from gadak.store.database import transaction
from gadak.store.items import count_items, remove_items_of
from gadak.store.scrubbing import scrub
from gadak.store.sync_state import drop_source_records, known_sources, some_item_ids
from gadak.sync.issues import IssueWriter

BATCH_SIZE = 1000

Remove = Callable[[Mapping[str, str], str], None]  # takes the reasons by item id, and the time


def forget(db: sqlite3.Connection, source_id: str, progress: Progress) -> int:
    """Drop the source in one transaction, erase its text, and return how many items it had."""
    if source_id not in (known := known_sources(db)):
        others = f"It has {', '.join(known)}." if known else "It has none."
        raise GadakError(f"The mirror has no source {source_id}. {others}")
    total, now = count_items(db, source_id), times.stamp(times.now())
    if total > BATCH_SIZE:
        progress.start(f"Removing the items of {source_id}", total)
    remove = _remover(db, source_id)
    with transaction(db):
        while item_ids := some_item_ids(db, source_id, BATCH_SIZE):
            remove(dict.fromkeys(item_ids, "out_of_scope"), now)
            if total > BATCH_SIZE:
                progress.advance(len(item_ids))
        drop_source_records(db, source_id)
        refresh_caveats(db)
    if not db.in_transaction:  # A dry run has one open, which it takes back.
        scrub(db, progress)
    return total


def _remover(db: sqlite3.Connection, source_id: str) -> Remove:
    if source_id == "jira":
        return IssueWriter(db, Config(), Progress()).remove
    return lambda reasons, now: remove_items_of(db, source_id, reasons, now)
