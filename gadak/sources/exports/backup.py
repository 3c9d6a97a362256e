"""A site backup: issues and history in `entities.xml`, sprints and ranks in `activeobjects.xml`."""

from collections.abc import Iterator
from contextlib import closing

from gadak.base import times
from gadak.sources.exports.backup_catalogs import BackupCatalogs
from gadak.sources.exports.backup_payloads import PayloadBuilder
from gadak.sources.exports.backup_tables import BackupTables
from gadak.sources.exports.backup_zone import BackupZone, export_time, find_zone
from gadak.sources.exports.records import FileFacts, Format, IssueCopy, ReadOptions
from gadak.sources.exports.streams import Opener
from gadak.sources.exports.xml_records import read_root


def read_backup(
    open_entities: Opener,
    open_active_objects: Opener | None,
    options: ReadOptions,
    facts: FileFacts,
) -> Iterator[IssueCopy]:
    root = read_root(open_entities, options.encoding)
    zone = BackupZone(options.zone, is_assumed=False) if options.zone else find_zone(root)
    if exported := export_time(root):
        facts.exported_at = times.stamp(exported)
    with closing(options.make_spool()) as spool:
        tables = BackupTables(spool)
        tables.load(open_entities, open_active_objects, options.encoding)
        facts.site_url = tables.site_url
        catalogs = BackupCatalogs(tables)
        catalogs.fill(facts.catalog)
        builder = PayloadBuilder(tables, catalogs, zone.zone)
        options.progress.start("Reading issues", tables.issue_count)
        for issue_id in tables.issue_ids():
            options.progress.advance(1)
            rows = tables.rows_of(issue_id)
            issue = rows["Issue"][0]
            if not (key := builder.key(issue)):
                facts.warnings.append(
                    f"the issue with the id {issue_id} has no key, and is left out"
                )
                continue
            yield IssueCopy(
                Format.BACKUP,
                builder.payload(key, rows),
                updated_as_written=issue.get("updated"),
                zone_is_assumed=zone.is_assumed,
                has_all_fields=True,
                history_is_current=True,
            )
