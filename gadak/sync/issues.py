"""Writing Jira issues into the mirror, and deriving them again when rules or catalogs change.

None of this needs a site, so a sync, an import, an upgrade and a repair all share it.
"""

import hashlib
import pickle
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from math import ceil
from typing import Any

import orjson

from gadak.base.progress import Progress
from gadak.base.worker import Worker
from gadak.config.file import Config
from gadak.derive.flow_rules import FlowRules, flow_rules
from gadak.model.catalog import Field
from gadak.model.settings import CalendarSettings, FlowSettings
from gadak.sources.jira.convert import SOURCE_ID
from gadak.sources.jira.download import Convert
from gadak.sources.jira.fields import FieldMap
from gadak.store import issues, sync_state
from gadak.store.catalog_copy import CatalogCopy
from gadak.store.catalogs import CatalogStore
from gadak.store.caveats import record_setting_caveats, refresh_caveats
from gadak.store.database import delete_rows, transaction
from gadak.store.epics import find_type_levels
from gadak.store.items import count_items, index_lacks_items, rebuild_index
from gadak.store.loading import load_issue_tables
from gadak.store.salvage import payloads_without_issue
from gadak.store.settings import (
    calendar_tables,
    flow_tables,
    save_settings,
    save_tables,
    settings_in_force,
)
from gadak.sync.converting import Conversion, Converted, Take, warm_up

# Raise this with any change to what is derived, and the next sync brings every issue up to date.
RULES_VERSION = 3
BATCH_SIZE = 100


class IssueWriter:
    """Writes and removes issues, and keeps their derived rows in step with settings and catalogs.

    Call `prepare`, `write` for each batch, `finish`, and always `close`. Each call is
    one transaction, or a part of the caller's if that has one open.
    """

    # Known after `prepare`:
    _field_map: FieldMap
    _conversion: Conversion

    def __init__(self, db: sqlite3.Connection, config: Config, progress: Progress) -> None:
        self._db, self._configured, self._progress = db, config.mirror_settings(), progress
        self._settings = settings_in_force(db, self._configured)
        self.catalogs = CatalogStore(db, self._settings.statuses)
        self.worker = Worker()
        self._fetched, self._settle_levels_at = 0, BATCH_SIZE

    def close(self) -> None:
        self.worker.close()

    def prepare(self, lists: Mapping[str, Sequence[Any]]) -> None:
        """Store the site's lists and the settings. Jira must have its row in `sync_state` by now.

        `lists` has catalog rows by table.
        """
        with transaction(self._db):
            self.store_lists(lists)
            save_settings(self._db, self._configured)
            save_tables(self._db, calendar_tables(CalendarSettings(**self._settings.calendar)))
            self._map_fields()

    def store_lists(self, lists: Mapping[str, Sequence[Any]]) -> None:
        with transaction(self._db):
            for table, rows in lists.items():
                self.catalogs.replace_list(table, rows)

    def expect(self, count: int) -> None:
        """Get ready to convert so many issues. The earlier this is known, the better."""
        self.worker.expect(count, warm_up)

    def converter(self, browse_url: str, take: Take = CatalogCopy.learn) -> Convert[Converted]:
        """Return a function that converts payloads. Any thread may call this after `prepare`."""
        return partial(self._conversion.convert, browse_url, take)

    def _conversion_now(self, field_map: bytes) -> Conversion:
        catalogs = self.catalogs
        return Conversion(
            catalogs.version, pickle.dumps(catalogs.catalog), field_map, self._settings
        )

    def write(self, converted: Sequence[Converted], now: str) -> None:
        """Add or replace issues that were just fetched."""
        with transaction(self._db):
            self._write(converted, now)
            self._fetched += len(converted)
            if self._fetched >= self._settle_levels_at:
                # The first issues mostly show which types are epics, and spare the others a
                # second derivation. Looking takes longer as the mirror grows, so do it seldom.
                self._settle_levels_at *= 4
                self._settle_type_levels()
        self._refresh_conversion()

    def _refresh_conversion(self) -> None:
        if self._conversion.version != self.catalogs.version:
            self._conversion = self._conversion_now(self._conversion.field_map)

    def _write(self, converted: Sequence[Converted], now: str | None) -> None:
        """Store rows and the catalog entries that came with them, and correct what they assumed."""
        db, catalogs = self._db, self.catalogs
        bases = {id(basis): basis for _, basis in converted}
        for basis in bases.values():
            basis.take(catalogs, basis.seen)
        rows = [issue for issue, _ in converted]
        mistaken = issues.write_issues(db, rows, catalogs.catalog, self._flow_rules(), now)
        checks = {
            key: catalogs.check_since(each.version, each.learnt) for key, each in bases.items()
        }
        stale = {issue.id for issue, basis in converted if checks[id(basis)](issue.gaps)}
        issues.outdate(db, stale)
        if again := [item_id for item_id in mistaken if item_id not in stale]:
            self._refresh_conversion()
            look_up = partial(issues.look_up_related, db)
            exact = self._conversion.derive_again(load_issue_tables(db, again), look_up)
            rows = [issue for issue, _ in exact]
            # An issue that once was a sub-task may have been derived before its parent.
            issues.outdate(
                db, issues.write_issues(db, rows, catalogs.catalog, self._flow_rules(), None)
            )

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        """Remove issues. `reasons` is by item id."""
        with transaction(self._db):
            issues.remove_issues(self._db, reasons, self.catalogs.catalog, self._flow_rules(), now)

    def _flow_rules(self) -> FlowRules:
        return flow_rules(FlowSettings(**self._settings.flow), self.catalogs.catalog)

    def _map_fields(self) -> None:
        """Find the site's fields, and mark every issue as outdated if issues now read otherwise."""
        settings, catalog = self._settings, self.catalogs.catalog
        fields = catalog.fields
        estimation = {
            p.id: p.estimation_field for p in catalog.projects.values() if p.estimation_field
        }
        self._field_map = FieldMap(
            fields.values(), settings.fields, settings.body_fields, estimation
        )
        # `[fields]` may give an id that the site does not list, and `gadak fields` should show it.
        unlisted = self._field_map.aliases.keys() - fields.keys()
        self.catalogs.put("fields", [Field(field_id, None) for field_id in sorted(unlisted)])
        self.catalogs.apply_settings(self._field_map.aliases)
        self._conversion = self._conversion_now(pickle.dumps(self._field_map))
        save_tables(self._db, flow_tables(self._flow_rules()))
        flow = FlowSettings(**settings.flow)
        # A change to the site's list of fields outdates only the issues that use those fields.
        reading = [
            settings.fields,
            self._field_map.body,
            self._field_map.hinted,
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

    def finish(self) -> None:
        """Derive the outdated issues, and again if that changes the field map or the epic types."""
        if not sync_state.load_state(self._db, SOURCE_ID):
            return
        # Deriving reads the issues again, which can reveal a field's role. Hence the second round.
        for _ in range(2):
            with transaction(self._db):
                self._map_fields()
            self._derive_outdated()
        with transaction(self._db):
            self._settle_type_levels()
        self._derive_outdated()
        with transaction(self._db):
            record_setting_caveats(
                self._db,
                SOURCE_ID,
                self.catalogs.catalog,
                self._settings,
                roles=self._field_map.roles,
                body_field_ids=self._field_map.body,
            )

    def _settle_type_levels(self) -> None:
        if any(each.site_level is None for each in self.catalogs.catalog.issue_types.values()):
            self.catalogs.set_type_levels(find_type_levels(self._db))

    def _derive_outdated(self) -> None:
        """Derive in rounds, since deriving one issue can put others out of date."""
        db = self._db
        while total := issues.count_outdated(db):
            progress = self._progress if total > BATCH_SIZE else Progress()
            progress.start("Deriving issues", total)
            self.expect(total)
            self._refresh_conversion()
            batches = islice(issues.outdated_batches(db, BATCH_SIZE), ceil(total / BATCH_SIZE))
            jobs = (
                (ids, partial(self._conversion.derive_again, load_issue_tables(db, ids)))
                for ids in batches
            )
            for ids, converted in self.worker.share(jobs):
                with transaction(db):
                    # An issue that lost its payload is not loaded, and waits for a fetch.
                    delete_rows(db, ["outdated_issues"], ids)
                    self._write(converted, None)
                self._refresh_conversion()
                progress.advance(len(ids))


def rederive(db: sqlite3.Connection, config: Config, progress: Progress) -> int:
    """Derive everything again, and return the number of issues."""
    with closing(IssueWriter(db, config, progress)) as writer:
        with transaction(db):
            if sync_state.load_state(db, SOURCE_ID):  # else the config has no fields to name
                writer.prepare({})
            issues.outdate_all(db)
            issues.outdate(db, payloads_without_issue(db))  # after a repair of an older format
            # Rewriting an item takes its old text out of the index, which needs the two to agree.
            if index_lacks_items(db):
                rebuild_index(db)
        writer.finish()
    for caveat in refresh_caveats(db):
        progress.note(f"warning: {caveat.effect} {caveat.remedy}")
    return count_items(db, SOURCE_ID)
