"""Syncing Confluence: how its records go into the store."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gadak.base.progress import Progress
from gadak.model.records import Page
from gadak.sources.confluence.payloads import FetchedPage
from gadak.sources.confluence.source import ConfluenceSource
from gadak.store import caveats, pages
from gadak.store.caveats import clear_source_caveat, set_source_caveat, source_caveats
from gadak.store.database import transaction
from gadak.sync.engine import Options, Sync
from gadak.sync.outcome import Outcome


def sync_confluence(
    db: sqlite3.Connection, source: ConfluenceSource, options: Options, progress: Progress
) -> Outcome:
    source.mirrored = pages.MirroredPages(db)
    if "unread_comments" in source_caveats(db, source.id):
        options = replace(options, thorough=True)  # Only a whole comparison finds their pages.
    writer = PageWriter(db, source)
    return Sync(db, source, writer, options, progress, compares_only_daily=True).run()


class PageWriter:
    def __init__(self, db: sqlite3.Connection, source: ConfluenceSource) -> None:
        self._db, self._source = db, source

    def prepare(self, *, thorough: bool) -> None:
        """A page needs no catalog."""

    def write(
        self, records: Sequence[FetchedPage], now: str, *, full: bool
    ) -> dict[str, str | None]:
        pages.write_pages(self._db, [self._with_comments(record) for record in records], now)
        left_out = {record.page.item.key: record.left_out for record in records}
        caveats.note_left_out(self._db, self._source.id, left_out)
        return dict.fromkeys(record.page.item.external_id for record in records)

    def _with_comments(self, record: FetchedPage) -> Page:
        if record.has_comments:
            return record.page
        return record.page._replace(comments=pages.stored_comments(self._db, record.page.item.id))

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        pages.remove_pages(self._db, reasons, now)

    def finish(self, *, thorough: bool) -> None:
        """Record what this run could not read."""
        db, source = self._db, self._source
        with transaction(db):
            caveats.note_unread(db, source.id, source.noun, source.unread_spaces)
            clear_source_caveat(db, source.id, "unread_comments")
            first_unreadable = next(iter(source.dialect.unreadable_comments), None)
            if cause := source.comments.failure or first_unreadable:
                set_source_caveat(db, source.id, "unread_comments", detail=cause)
