"""How Confluence's records go into the store."""

import sqlite3
from collections.abc import Mapping, Sequence

from gadak.base.progress import Progress
from gadak.model.records import Page
from gadak.sources.base import Source
from gadak.store import pages
from gadak.sync.outcome import Outcome
from gadak.sync.steps import Options, Sync


def sync_confluence(
    db: sqlite3.Connection, source: Source[Page], options: Options, progress: Progress
) -> Outcome:
    return Sync(db, source, PageWriter(db), options, progress).run()


class PageWriter:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def prepare(self, *, thorough: bool) -> None:
        """A page needs no catalog."""

    def write(self, records: Sequence[Page], now: str, *, full: bool) -> dict[str, str | None]:
        pages.write_pages(self._db, records, now)
        return dict.fromkeys(page.item.external_id for page in records)

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        pages.remove_pages(self._db, reasons, now)

    def decorate(self, *, thorough: bool) -> None:
        """A page is whole as it is written."""
