"""`gadak import`: making a mirror from Jira's export files.

An import is one transaction, so a bad file leaves the mirror as it was.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from gadak.base import mirror_file, times
from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.config.addresses import site_url
from gadak.config.file import Config
from gadak.model.catalog import DONE_BY_RESOLUTIONS, ROW_TYPES, Catalog
from gadak.model.caveats import CAVEAT_KINDS, MISSING_FIELDS, OPTIONAL_FIELDS
from gadak.model.issue_keys import is_issue_key
from gadak.sources.base import Batch
from gadak.sources.files import records
from gadak.sources.files.formats import file_stamp, read_file
from gadak.sources.files.merging import (
    add_copy,
    are_different_issues,
    epoch_seconds,
    merge_copies,
)
from gadak.sources.files.real_ids import FileCatalog, RealIds, settle_statuses
from gadak.sources.files.records import (
    BadFileError,
    FileFacts,
    Format,
    IssueCopy,
    Payload,
    ReadOptions,
    invent_id,
    is_invented,
)
from gadak.sources.files.streams import naming_file
from gadak.sources.jira.convert import SOURCE_ID
from gadak.sources.jira.scope import Scope
from gadak.store import imports, sync_state
from gadak.store.catalog_copy import CatalogCopy
from gadak.store.caveats import Caveat, clear_source_caveat, refresh_caveats, set_source_caveat
from gadak.store.database import empty_log, transaction, update_statistics
from gadak.store.imports import CopyStore
from gadak.sync.converting import Converted
from gadak.sync.issues import IssueWriter
from gadak.sync.upgrade import writable_mirror

BATCH_SIZE = 200
MAX_FAILURES_NAMED = 10
_UNREADABLE = "import_unreadable"
_MISSING_PARTS = "import_missing_parts"
UNKNOWN_PARENT = "import_unknown_parent"
_ANOTHER_SITE = "so the files seem to be of two sites. Give each site a mirror of its own with --db"

_State = tuple[str, Format, str | None]  # an issue's id, and the format and `updated` of a copy


class Collector:
    """Takes the issues of one file."""

    def __init__(self, store: CopyStore, facts: FileFacts) -> None:
        self._store = store
        self._states_read: set[_State] = set()
        self._facts = facts
        self._editable_ids: set[str] = set()  # those seen so far, if people edit this format
        self.replaced_ids: list[str] = []  # invented ids of issues whose real id has now come

    def add(self, copy: IssueCopy) -> None:
        """Store a copy beside those that the issue has."""
        issue_id = self._identify(copy)
        if copy.format <= Format.XML:
            self._editable_ids.add(issue_id)
        stored = [each for each in self._store.copies(issue_id) if each.format == copy.format]
        state = issue_id, copy.format, copy.updated_as_written
        try:
            copies = add_copy(stored, copy, is_rereading=state not in self._states_read)
            names = [_epic_name(each, self._facts.catalog) for each in reversed(copies)]
            self._store.save(issue_id, copies, next(filter(None, names), None))
        except orjson.JSONEncodeError as error:
            raise BadFileError(f"{copy.key} has a value that cannot be stored ({error})") from error
        self._states_read.add(state)

    def _identify(self, copy: IssueCopy) -> str:
        """Return the issue's id. A file without ids can still be matched by the key."""
        known_id = self._store.id_with_key(copy.key)
        given_id = str(copy.payload.get("id") or "")
        if not given_id or given_id == known_id:
            return known_id or invent_id("issues", copy.key)
        if known_id and not is_invented(known_id):
            raise BadFileError(
                f"{copy.key} has the id {given_id} here and {known_id} elsewhere, {_ANOTHER_SITE}"
            )
        holders = self._store.copies(given_id)
        if holders and are_different_issues(holders[0], copy):
            clash = f"the id {given_id} is that of both {holders[0].key} and {copy.key}"
            if given_id not in self._editable_ids:
                raise BadFileError(f"{clash}, {_ANOTHER_SITE}")
            # Someone copied a row of this file and changed its key.
            self._facts.warnings.append(f"{clash}, so {copy.key} gets another id")
            return known_id or invent_id("issues", copy.key)
        if known_id:
            self._store.change_id(known_id, given_id)
            self.replaced_ids.append(known_id)
        return given_id


def _epic_name(copy: IssueCopy, catalog: Catalog) -> str | None:
    for field_id, value in copy.fields.items():
        field = catalog.fields.get(field_id)
        if field and (field.type or "").endswith(":gh-epic-label") and isinstance(value, str):
            return value
    return None


class Assembled(NamedTuple):
    payload: Payload
    doubts: list[str]  # codes of caveats, and the ids of the fields that no file has


class Assembler:
    def __init__(self, store: CopyStore, catalog: Catalog) -> None:
        self._store = store
        self._real_ids = RealIds(catalog)
        self._epic_links = [
            field.id
            for field in catalog.fields.values()
            if (field.type or "").endswith(":gh-epic-link")
        ]

    def assemble(self, issue_id: str) -> Assembled | None:
        """Merge an issue's copies. Return None if damage to the mirror has left it none."""
        if not (copies := self._store.copies(issue_id)):
            return None
        for copy in copies:
            self._real_ids.apply(copy)
            if copy.format <= Format.XML:
                self._complete_parent(copy)
                self._complete_epic_link(copy)
        merged = merge_copies(copies)
        doubts = _lacks(merged) + _missing_fields(merged) + _fill_required_fields(merged)
        if self._drop_unknown_parents(merged):
            doubts.append(UNKNOWN_PARENT)
        return Assembled({**merged.payload, "id": issue_id}, doubts)

    def _complete_parent(self, copy: IssueCopy) -> None:
        """Complete the parent, which CSV may name by id alone. CSV and XML mark no sub-tasks."""
        if not (parent := copy.fields.get("parent")):
            return
        parent_id = parent.get("id") or self._store.id_with_key(parent["key"])
        parent["id"] = parent_id or records.invent_id("issues", parent["key"])
        if not (parent_copies := self._store.copies(parent["id"])):
            return
        for each in parent_copies:
            self._real_ids.apply(each)
        known = merge_copies(parent_copies)
        parent["key"] = known.key
        if copy.format is Format.CSV:
            # Without its type, any parent would be taken for an epic.
            parent["fields"] = {"issuetype": known.fields.get("issuetype")}
        if copy.fields.get("issuetype") and _lists_subtask(known, copy.key):
            copy.fields["issuetype"]["subtask"] = True

    def _complete_epic_link(self, copy: IssueCopy) -> None:
        """Look up an epic by its name, which old XML exports have where its key belongs."""
        for field_id in self._epic_links:
            name = copy.fields.get(field_id)
            if not isinstance(name, str) or self._store.id_with_key(name):
                continue
            if len(keys := self._store.keys_with_epic_name(name)) == 1:
                copy.fields[field_id] = keys[0]

    def _drop_unknown_parents(self, merged: IssueCopy) -> bool:
        """Clear a parent or an epic whose key no file gives. Tell whether none is left."""
        fields = merged.fields
        unknown = [
            field_id
            for field_id in self._epic_links
            if isinstance(fields.get(field_id), str) and not is_issue_key(fields[field_id])
        ]
        if isinstance(fields.get("parent"), dict) and "key" not in fields["parent"]:
            unknown.append("parent")
        fields.update(dict.fromkeys(unknown))
        # An epic may stand in for an unknown parent, but not for that of a sub-task.
        is_subtask = isinstance(kind := fields.get("issuetype"), dict) and kind.get("subtask")
        others = ["parent"] if is_subtask and "parent" in unknown else ["parent", *self._epic_links]
        return bool(unknown) and not any(map(fields.get, others))


def _lists_subtask(parent: IssueCopy, key: str) -> bool:
    subtasks = parent.fields.get("subtasks")
    return isinstance(subtasks, list) and any(
        isinstance(subtask, dict) and subtask.get("key") == key for subtask in subtasks
    )


def _lacks(merged: IssueCopy) -> list[str]:
    fields = merged.fields
    found = {
        "import_no_history": not merged.history_is_current,
        "import_assumed_zone": merged.zone_is_assumed,
        "import_no_comments": "comment" not in fields and not merged.has_all_fields,
        "import_no_worklogs": "worklog" not in fields and bool(fields.get("timespent")),
    }
    return [code for code, is_lacking in found.items() if is_lacking]


def _missing_fields(merged: IssueCopy) -> list[str]:
    """Return the doubts about an issue that was exported with only a selection of its fields."""
    # A REST reply of all fields lacks those that the site hides. It is known by `workratio`, which
    # Jira always sends and nobody asks for by name.
    if merged.has_all_fields or "workratio" in merged.fields:
        return []
    missing = [field_id for field_id in OPTIONAL_FIELDS if field_id not in merged.fields]
    return [MISSING_FIELDS, *missing] if missing else []


def _fill_required_fields(merged: IssueCopy) -> list[str]:
    """Fill in the project and the two dates that every issue needs. Return the caveat codes."""
    fields = merged.fields
    if not fields.get("project"):
        fields["project"] = {
            **records.named("projects", merged.project_key),
            "key": merged.project_key,
        }
    created, resolved, updated = map(fields.get, ("created", "resolutiondate", "updated"))
    fields["created"] = created or resolved or updated
    fields["updated"] = updated or resolved or created
    doubts = {"import_no_created": created, "import_no_updated": updated}
    return [code for code, time in doubts.items() if not time]


@dataclass
class ImportOutcome:
    files: int = 0
    read: int = 0  # issues in the files; one that is in two files counts twice
    added: int = 0
    updated: int = 0
    total: int = 0  # issues in the mirror afterwards
    failed: int = 0
    failures: list[str] = field(default_factory=list)  # the first few, each with its cause
    new_caveats: list[Caveat] = field(default_factory=list)


class _Merged(NamedTuple):
    """A batch of issues whose copies have been merged."""

    size: int
    outcomes: list[imports.ImportedIssue]
    changed: dict[str, Payload]  # those that the mirror does not have in this state, by id
    failed: dict[str, str]  # why some of those cannot be read


def import_files(
    mirror_path: str,
    files: Sequence[Path],
    options: ReadOptions,
    *,
    url: str | None,
    config: Config,
) -> ImportOutcome:
    """Add the files to the mirror. If that fails, a mirror that was made for them is removed."""
    is_new = not Path(mirror_path).exists()
    is_ours = False
    try:
        with writable_mirror(mirror_path, options.progress) as db:
            is_ours = is_new  # only now, since another process may have been making it
            with sync_state.awaiting_import(db, SOURCE_ID), transaction(db):
                outcome = _Import(db, config, options.progress, url).run(files, options)
            is_ours = False
            update_statistics(db)
            empty_log(db)
            return outcome
    finally:
        if is_ours:
            Path(mirror_path).unlink(missing_ok=True)


class _Import:
    def __init__(
        self, db: sqlite3.Connection, config: Config, progress: Progress, url: str | None
    ) -> None:
        self._db = db
        self._progress = progress
        self._before = _claim_mirror(db)
        self._store = imports.CopyStore(db)
        self._replaced_ids: list[str] = []
        self._writer = IssueWriter(db, config, progress)
        self._url_is_given = bool(url)
        self._former_site = imports.site_in_links(db)
        self._site = site_url(url) if url else self._former_site
        # When the latest backup was made. Other files reach only as far as their last change.
        watermark = self._before.watermark or ""
        self._exported_at = watermark if watermark > (imports.latest_change(db) or "") else ""
        self._latest_update = epoch_seconds(imports.latest_update(db)) or 0
        self._search_total = 0
        self._brings_real_ids = False
        self._outcome = ImportOutcome()

    def run(self, files: Sequence[Path], options: ReadOptions) -> ImportOutcome:
        db, outcome = self._db, self._outcome
        count_before = imports.count_issues(db)
        with closing(self._writer):
            for path in files:
                with naming_file(path):
                    self._read(path, options)
            if not (outcome.read or count_before):
                raise GadakError("The files hold no issues, so there is nothing to import.")
            written = self._write_issues()
        outcome.total = imports.count_issues(db)
        if outcome.failed and (not outcome.total or outcome.failed >= outcome.read):
            raise GadakError(f"No issue could be imported. {outcome.failures[0]}")
        outcome.added = outcome.total - count_before
        outcome.updated = written - outcome.added
        self._record_state(changed=written > 0)
        self._record_caveats()
        return outcome

    def _read(self, path: Path, options: ReadOptions) -> None:
        facts = FileFacts()
        collector = Collector(self._store, facts)
        entries = FileCatalog(facts.catalog)
        count, latest = 0, 0.0
        for copy in read_file(path, options, facts):
            collector.add(copy)
            self._brings_real_ids |= copy.format > Format.CSV
            updated = epoch_seconds(copy.fields.get("updated")) or 0
            entries.add(copy, updated)
            latest = max(latest, updated)
            count += 1
            self._writer.expect(self._outcome.read + count)
        entries.finish()
        has_lists = any(facts.catalog.table(table) for table in ROW_TYPES)
        if not (count or has_lists):
            facts.warnings.append("it holds no issues")
        self._brings_real_ids |= has_lists and not count
        for warning in facts.warnings:
            self._progress.note(f"warning: {path}: {warning}.")
        for note in facts.notes:
            self._progress.note(f"{path}: {note}.")
        self._check_site(facts.site_url)
        if facts.account_zone:
            sync_state.update_state(self._db, SOURCE_ID, account_zone=facts.account_zone)
        # A saved list has no issues that would date it.
        self._store_catalog(
            facts.catalog, (latest if count else path.stat().st_mtime, file_stamp(path))
        )
        self._exported_at = max(self._exported_at, facts.exported_at or "")
        self._search_total = max(self._search_total, facts.total)
        self._replaced_ids += collector.replaced_ids
        self._outcome.files += 1
        self._outcome.read += count

    def _check_site(self, named: str | None) -> None:
        if self._url_is_given or not named:
            return
        try:
            site = site_url(named)
        except GadakError:
            return  # the file was anonymised, or this is not an address
        if self._site and site.partition("://")[2] != self._site.partition("://")[2]:
            raise BadFileError(
                f"it is from {site}, and the mirror from {self._site}. Give each site a mirror of"
                " its own with --db. If it is one site with a new address, name that with --url"
            )
        self._site = self._site or site

    def _store_catalog(self, catalog: Catalog, age: imports.FileAge) -> None:
        """Take a file's statuses, sprints and the like. An older file only fills in gaps."""
        store = self._writer.catalogs
        # An earlier release did not record where an entry came from.
        unrecorded = self._latest_update, ""
        for table in ROW_TYPES:
            known, rows = store.catalog.table(table), catalog.table(table)
            ages = imports.entry_ages(self._db, table, list(rows))
            newer = [i for i in rows if i in known and age < ages.get(i, unrecorded)]
            kept = [_without_inference(known[row_id]) for row_id in newer]
            store.update(table, rows.values())
            store.update(table, kept)
            imports.save_entry_ages(self._db, table, rows.keys() - newer, age)

    def _write_issues(self) -> int:
        """Merge, convert and store each issue that may have changed. Return how many did."""
        catalog = self._writer.catalogs.catalog
        settled = settle_statuses(catalog)
        # A name that gets a second category changes the status of issues from earlier files.
        self._brings_real_ids |= any(status.site_category is None for status in settled)
        self._writer.catalogs.put("statuses", settled)
        real_ids = RealIds(catalog)
        superseded = real_ids.superseded()
        imports.delete_catalog_rows(self._db, superseded)
        for table, ids in superseded.items():
            for row_id in ids:
                del catalog.table(table)[row_id]
        self._writer.prepare({})
        now = times.stamp(times.now())
        replaced = [f"{SOURCE_ID}:{issue_id}" for issue_id in self._replaced_ids]
        self._writer.remove(dict.fromkeys(replaced, "gone"), now)
        imports.forget_removal(self._db, replaced)
        # What these files brought may complete issues that earlier files left.
        if self._site != self._former_site:
            self._store.merge_again(up_to=Format.BACKUP)
        self._store.merge_again(
            up_to=Format.XML if self._brings_real_ids else None, doubt=UNKNOWN_PARENT
        )
        self._store.merge_children_again()
        assembler = Assembler(self._store, catalog)
        self._progress.start("Importing issues", count := self._store.count_to_merge())
        self._writer.expect(count)
        batches = (
            self._assemble(each, assembler) for each in self._store.batches_to_merge(BATCH_SIZE)
        )
        written = 0
        for merged, batch in self._writer.worker.share(map(self._job, batches)):
            self._write_batch(merged, batch, now)
            written += len(batch.records)
        self._infer_done_statuses()
        self._writer.finish()
        imports.delete_unused_statuses(self._db, real_ids.shared_status_names)
        return written

    def _infer_done_statuses(self) -> None:
        """Take a status without a category as done, if most of its issues are resolved."""
        store, resolved = self._writer.catalogs, imports.statuses_of_resolved_work(self._db)
        rows = []
        for status in store.catalog.statuses.values():
            if status.site_category in (None, "unknown") and status.id in resolved:
                rows.append(status._replace(site_category=DONE_BY_RESOLUTIONS))
            elif status.id not in resolved:
                rows.append(_without_inference(status))
        store.put("statuses", rows)

    def _assemble(self, digests: dict[str, str | None], assembler: Assembler) -> _Merged:
        merged = _Merged(len(digests), [], {}, {})
        for issue_id, former_digest in digests.items():
            if not (assembled := assembler.assemble(issue_id)):
                continue
            payload, doubts = assembled
            self._note_subtask_type(payload)
            text = orjson.dumps([self._site, payload], option=orjson.OPT_SORT_KEYS)
            digest = hashlib.sha256(text).hexdigest()[:16]
            merged.outcomes.append(imports.ImportedIssue(issue_id, digest, doubts))
            if digest != former_digest:
                merged.changed[issue_id] = payload
                if lacking := _lacking_field(payload):
                    merged.failed[issue_id] = (
                        f"no file gives its {lacking}. Export it again with all fields"
                    )
        return merged

    def _job(self, merged: _Merged) -> tuple[_Merged, Callable[[], Batch[Converted]]]:
        # The issues of a batch must not undo what the latest file says about an entry.
        convert = self._writer.converter(self._site or "", CatalogCopy.complete)
        payloads = [
            each for issue_id, each in merged.changed.items() if issue_id not in merged.failed
        ]
        return merged, partial(convert, payloads)

    def _write_batch(self, merged: _Merged, batch: Batch[Converted], now: str) -> None:
        if batch.records:
            self._writer.write(batch.records, now)
        failed, outcome = merged.failed | batch.failed, self._outcome
        outcome.failed += len(failed)
        outcome.failures += [f"{merged.changed[i]['key']}: {failed[i]}." for i in sorted(failed)]
        del outcome.failures[MAX_FAILURES_NAMED:]
        self._store.save_outcomes(
            [
                each._replace(digest=None, doubts=[_UNREADABLE])
                if each.issue_id in failed
                else each
                for each in merged.outcomes
            ]
        )
        self._progress.advance(merged.size)

    def _note_subtask_type(self, payload: Payload) -> None:
        """Mark a type as that of sub-tasks, which just one of its issues may show."""
        match payload["fields"].get("issuetype"):
            case {"id": str(type_id), "subtask": True}:
                store = self._writer.catalogs
                if known := store.catalog.issue_types.get(type_id):
                    store.put("issue_types", [known._replace(site_level=-1)])

    def _record_state(self, *, changed: bool) -> None:
        now = times.stamp(times.now())
        watermark = max(self._exported_at, imports.latest_change(self._db) or "")
        sync_state.update_state(self._db, SOURCE_ID, watermark=watermark)
        sync_state.update_state(self._db, SOURCE_ID, unfinished=imports.lacks_rows(self._db))
        if changed or not self._before.first_sync_at:
            first = self._before.first_sync_at or now
            sync_state.update_state(self._db, SOURCE_ID, first_sync_at=first, last_sync_at=now)

    def _record_caveats(self) -> None:
        db = self._db
        search_total = max(self._search_total, self._before.search_total or 0)
        counts = imports.count_doubts(db)
        counts["import_undated_sprints"] = imports.count_in_undated_sprints(db)
        counts["import_unranked_priorities"] = imports.count_with_unranked_priority(db)
        for code in CAVEAT_KINDS:
            if code.startswith("import_"):
                clear_source_caveat(db, SOURCE_ID, code)
                if counts.get(code):
                    set_source_caveat(db, SOURCE_ID, code, issues=counts[code])
        for field_id in counts.keys() & OPTIONAL_FIELDS.keys():
            set_source_caveat(db, SOURCE_ID, MISSING_FIELDS, subject=field_id)
        for name, count in imports.count_in_statuses_taken_as_done(db).items():
            set_source_caveat(db, SOURCE_ID, "import_inferred_done", subject=name, issues=count)
        missing = search_total - self._outcome.total
        if missing > 0:
            set_source_caveat(db, SOURCE_ID, _MISSING_PARTS, issues=missing)
        sync_state.update_state(db, SOURCE_ID, search_total=search_total if missing > 0 else None)
        self._outcome.new_caveats = refresh_caveats(db)


def _without_inference(row: Any) -> Any:
    """Return a catalog's row as the files gave it."""
    is_inferred = getattr(row, "site_category", None) == DONE_BY_RESOLUTIONS
    return row._replace(site_category=None) if is_inferred else row


def _claim_mirror(db: sqlite3.Connection) -> sync_state.State:
    """Mark the mirror as made from files, unless a site is synced into it. Return its state."""
    before = sync_state.load_state(db, SOURCE_ID)
    # A first sync that failed before it listed anything has no scope, and claims nothing.
    if before and before.scope and before.site != mirror_file.IMPORTED_SITE:
        raise GadakError(
            f"This mirror is synced from {before.site}, and an import would mix other data into"
            " it. Import into a mirror of its own, as with --db imported.db."
        )
    imports.claim_for_imports(db, SOURCE_ID, mirror_file.IMPORTED_SITE, Scope().to_json())
    return before or sync_state.State(mirror_file.IMPORTED_SITE)


def _lacking_field(payload: Payload) -> str | None:
    """Name a field that every issue needs, if this one has no value for it."""
    needed = {"status": "Status", "created": "Created or Updated"}
    return next((name for each, name in needed.items() if not payload["fields"].get(each)), None)
