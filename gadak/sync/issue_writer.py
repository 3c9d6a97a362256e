"""Writing Jira issues into the mirror. It needs no site, so a sync and an import share it."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.derive.issue import Derivation
from gadak.model.catalog import Catalog
from gadak.model.records import Issue
from gadak.sources.jira.fields import FieldMap
from gadak.store import issues
from gadak.store.database import transaction
from gadak.sync.rederive import Rules


class IssueWriter:
    """Call `prepare`, then `write` for each batch of issues, then `finish`.

    Each call is one transaction, or a part of the caller's if that has one open.
    """

    def __init__(self, db: sqlite3.Connection, config: Config, progress: Progress) -> None:
        self._db = db
        self._rules = Rules(db, config, progress)
        self.catalogs = self._rules.catalogs

    def prepare(self, lists: Mapping[str, Sequence[Any]]) -> FieldMap:
        """Store the site's lists and the settings, and return the map to convert issues with.

        `lists` has catalog rows by table. Jira must have its row in `sync_state` by now.
        """
        with transaction(self._db):
            self.store_lists(lists)
            self._rules.apply()
        return self._rules.field_map

    def store_lists(self, lists: Mapping[str, Sequence[Any]]) -> None:
        with transaction(self._db):
            for table, rows in lists.items():
                self.catalogs.replace_list(table, rows)

    def write(self, records: Sequence[Issue], seen: Catalog, now: str) -> list[Derivation]:
        """Add or replace these issues. `seen` has the catalog entries that came inside them."""
        with transaction(self._db):
            self.catalogs.learn(seen)
            return issues.write_issues(self._db, records, self._rules.deriver(), now)

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        """Remove issues. `reasons` is by item id."""
        with transaction(self._db):
            issues.remove_issues(self._db, reasons, self._rules.deriver(), now)

    def finish(self) -> None:
        """Derive again the issues that later batches or changed catalogs have put out of date."""
        self._rules.catch_up()
