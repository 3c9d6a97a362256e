"""Writing Jira issues into the mirror, and deriving them again when rules or catalogs change.

None of this needs a site, so a sync, an import, an upgrade and a repair all share it.
"""

import hashlib
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.derive.flow_rules import FlowRules, flow_rules
from gadak.derive.issue import Derivation, Deriver
from gadak.model.catalog import Catalog, Field
from gadak.model.records import Issue
from gadak.model.settings import CalendarSettings, FlowSettings
from gadak.sources.jira.convert import SOURCE_ID, Converter
from gadak.sources.jira.fields import FieldMap
from gadak.store import issues, sync_state
from gadak.store.catalogs import CatalogStore
from gadak.store.caveats import record_setting_caveats, refresh_caveats
from gadak.store.database import delete_rows, transaction
from gadak.store.epics import find_type_levels
from gadak.store.items import count_items, rebuild_index
from gadak.store.loading import load_issues
from gadak.store.salvage import payloads_without_issue
from gadak.store.settings import (
    calendar_tables,
    flow_tables,
    save_settings,
    save_tables,
    settings_in_force,
)

# Raise this with any change to what is derived, and the next sync brings every issue up to date.
RULES_VERSION = 3
BATCH_SIZE = 200


class IssueWriter:
    """Writes and removes issues. Call `prepare`, then `write` for each batch, then `finish`.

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


class Rules:
    """Keeps the derived rows in step with the settings and the catalogs."""

    field_map: FieldMap  # known after `apply`

    def __init__(self, db: sqlite3.Connection, config: Config, progress: Progress) -> None:
        self._db, self._configured, self._progress = db, config.mirror_settings(), progress
        self.settings = settings_in_force(db, self._configured)
        self.catalogs = CatalogStore(db, self.settings.statuses)

    def deriver(self) -> Deriver:
        return Deriver(self.catalogs.catalog, self.settings.clone_link_types, self._flow_rules())

    def _flow_rules(self) -> FlowRules:
        return flow_rules(FlowSettings(**self.settings.flow), self.catalogs.catalog)

    def apply(self) -> None:
        """Store the settings, and mark every issue as outdated if they change how issues read."""
        save_settings(self._db, self._configured)
        save_tables(self._db, calendar_tables(CalendarSettings(**self.settings.calendar)))
        self._map_fields()

    def _map_fields(self) -> None:
        settings, catalog = self.settings, self.catalogs.catalog
        fields = catalog.fields
        estimation = {
            p.id: p.estimation_field for p in catalog.projects.values() if p.estimation_field
        }
        self.field_map = FieldMap(
            fields.values(), settings.fields, settings.body_fields, estimation
        )
        # `[fields]` may give an id that the site does not list, and `gadak fields` should show it.
        unlisted = self.field_map.aliases.keys() - fields.keys()
        self.catalogs.put("fields", [Field(field_id, None) for field_id in sorted(unlisted)])
        self.catalogs.apply_settings(self.field_map.aliases)
        save_tables(self._db, flow_tables(self._flow_rules()))
        flow = FlowSettings(**settings.flow)
        # A change to the site's list of fields outdates only the issues that use those fields.
        reading = [
            settings.fields,
            self.field_map.body,
            self.field_map.hinted,
            settings.clone_link_types,
            flow.blocking_link_types,
            flow.blocked_statuses,
            flow.restart_in_backlog,
        ]
        digest = hashlib.sha256(orjson.dumps([RULES_VERSION, reading])).hexdigest()[:16]
        before = sync_state.load_state(self._db, SOURCE_ID)
        if before and before.rules != digest:
            issues.outdate_all(self._db)
            sync_state.update_state(self._db, SOURCE_ID, rules=digest)

    def catch_up(self) -> None:
        """Derive the outdated issues, and again if that changes the field map or the epic types."""
        if not sync_state.load_state(self._db, SOURCE_ID):
            return
        # Deriving reads the issues again, which can reveal a field's role. Hence the second round.
        for _ in range(2):
            with transaction(self._db):
                self._map_fields()
            self._derive_outdated()
        if any(t.site_level is None for t in self.catalogs.catalog.issue_types.values()):
            with transaction(self._db):
                self.catalogs.set_type_levels(find_type_levels(self._db))
            self._derive_outdated()
        with transaction(self._db):
            record_setting_caveats(
                self._db,
                SOURCE_ID,
                self.catalogs.catalog,
                self.settings,
                roles=self.field_map.roles,
                body_field_ids=self.field_map.body,
            )

    def _derive_outdated(self) -> None:
        db = self._db
        total = issues.count_outdated(db)
        progress = self._progress if total > BATCH_SIZE else Progress()
        progress.start("Deriving issues", total)
        while ids := issues.some_outdated(db, BATCH_SIZE):
            converter = Converter(self.field_map, browse_url="")
            with transaction(db):
                reread = [converter.reread(stored) for stored in load_issues(db, ids)]
                # An issue that lost its payload is not loaded, and stays as it is until a fetch.
                delete_rows(db, ["outdated_issues"], ids)
                self.catalogs.fill_gaps(converter.seen)
                issues.write_issues(db, reread, self.deriver(), synced_at=None)
            progress.advance(len(ids))


def rederive(db: sqlite3.Connection, config: Config, progress: Progress) -> int:
    """Derive everything again, and return the number of issues."""
    rules = Rules(db, config, progress)
    with transaction(db):
        if sync_state.load_state(db, SOURCE_ID):  # else there are no fields for the config to name
            rules.apply()
        issues.outdate_all(db)
        issues.outdate(db, payloads_without_issue(db))  # after a repair of an older format
        # Rewriting an item takes its old text out of the index, which needs the two to agree.
        rebuild_index(db)
    rules.catch_up()
    for caveat in refresh_caveats(db):
        progress.note(f"warning: {caveat.effect} {caveat.remedy}")
    return count_items(db, SOURCE_ID)
