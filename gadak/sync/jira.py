"""How Jira's records go into the store."""

import sqlite3
from collections.abc import Mapping, Sequence

from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.derive.issue import Derivation, keys_of
from gadak.model.catalog import Catalog
from gadak.model.records import Issue
from gadak.sources.jira.source import Fetched, JiraSource
from gadak.store import issues
from gadak.store.database import transaction
from gadak.store.projects import boards_with_open_sprints, mirrored_projects, projects_with_sprints
from gadak.store.queue import Queue
from gadak.sync.groups import refresh_groups
from gadak.sync.issue_writer import IssueWriter
from gadak.sync.outcome import Outcome
from gadak.sync.steps import Options, Sync

_SHORTER_HISTORY = "Jira sent a shorter changelog than the mirror has; `sync --full` accepts it"


def sync_jira(
    db: sqlite3.Connection, source: JiraSource, config: Config, options: Options, progress: Progress
) -> Outcome:
    return Sync(db, source, JiraWriter(db, source, config, progress), options, progress).run()


class JiraWriter:
    def __init__(
        self, db: sqlite3.Connection, source: JiraSource, config: Config, progress: Progress
    ) -> None:
        self._db, self._source, self._progress = db, source, progress
        self._wants_groups = config.export.groups
        self._writer = IssueWriter(db, config, progress)
        self._catalogs = self._writer.catalogs
        self._queue = Queue(db, source.id)
        # Projects in which an unknown id turned up, by catalog.
        self._unknown_in: dict[str, set[str]] = {"versions": set(), "sprints": set()}
        self._slow_lists_are_old = False
        self._prepared_thoroughly = False

    def prepare(self, *, thorough: bool) -> None:
        self._prepared_thoroughly = thorough
        lists = self._source.catalogs.site_lists(thorough=thorough)
        if thorough:
            self._source.check_projects(lists["projects"])
        self._source.field_map = self._writer.prepare(lists)

    def write(self, records: Sequence[Fetched], now: str, *, full: bool) -> dict[str, str | None]:
        stored = issues.stored_summaries(self._db, [record.issue.item.id for record in records])
        results: dict[str, str | None] = {}
        good, moved = [], []
        for issue, _ in records:
            key, changes = stored.get(issue.item.id, (issue.item.key, 0))
            if len(issue.lists.changes) < changes and not full:
                results[issue.item.external_id] = _SHORTER_HISTORY
                continue
            results[issue.item.external_id] = None
            good.append(issue)
            if key != issue.item.key:
                moved.append(issue.item.id)
        if good:
            self._write(good, records[0].seen, now)
        if moved:
            self._refetch_neighbours(moved)
        return results

    def _write(self, fetched: Sequence[Issue], seen: Catalog, now: str) -> None:
        db, ids = self._db, [issue.item.id for issue in fetched]
        self._note_unknown_members(fetched)
        self._note_unknown_entries(seen)
        before = issues.ties(db, ids)
        self._note_gaps(self._writer.write(fetched, seen, now))
        # Jira need not move `updated` at the far end of a link, nor for a sub-task's parent.
        self._queue.add(issues.left_behind(db, before, issues.ties(db, ids)))
        # An issue that moved into the scope may be known here by its former key.
        former = {key for issue in fetched for key in keys_of(issue) if key != issue.item.key}
        self._queue.add(issues.naming(db, former))

    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        self._refetch_neighbours(list(reasons))
        self._writer.remove(reasons, now)

    def decorate(self, *, thorough: bool) -> None:
        if (thorough or self._slow_lists_are_old) and not self._prepared_thoroughly:
            self._writer.store_lists(self._source.catalogs.slow_lists())
        versioned, sprinting = self._unknown_in["versions"], self._unknown_in["sprints"]
        if thorough:
            versioned = set(mirrored_projects(self._db))
            sprinting = set(projects_with_sprints(self._db))
        self._refresh_versions(sorted(versioned))
        self._refresh_sprints(sorted(sprinting))
        if self._wants_groups:
            site, store = self._source.catalogs, self._catalogs
            refresh_groups(self._db, site, store, self._progress, everyone=thorough)
        self._writer.finish()

    def _refetch_neighbours(self, item_ids: list[str]) -> None:
        # Their payloads change with a move or a deletion, but their `updated` does not.
        self._queue.add(issues.neighbours(self._db, item_ids))

    def _note_unknown_members(self, fetched: Sequence[Issue]) -> None:
        catalog = self._catalogs.catalog
        for issue in fetched:
            project, members = issue.item.key.rpartition("-")[0], issue.members
            if any(
                v.id not in catalog.versions for v in members["fixVersions"] + members["versions"]
            ):
                self._unknown_in["versions"].add(project)
            if any(sprint.id not in catalog.sprints for sprint in members["sprint"]):
                self._unknown_in["sprints"].add(project)

    def _note_unknown_entries(self, seen: Catalog) -> None:
        known = self._catalogs.catalog
        if seen.projects.keys() - known.projects or seen.link_types.keys() - known.link_types:
            self._slow_lists_are_old = True

    def _note_gaps(self, derived: Sequence[Derivation]) -> None:
        for each in derived:
            for table, _ in each.gaps:
                self._unknown_in.get(table, set()).add(each.columns["project_key"])

    def _refresh_versions(self, projects: list[str]) -> None:
        lists = self._source.catalogs.versions(projects)
        with transaction(self._db):
            for project, versions in lists.items():
                self._catalogs.replace_list("versions", versions, project)

    def _refresh_sprints(self, projects: list[str]) -> None:
        if not projects:
            return
        # A sprint may belong to the board of a project that is not mirrored.
        boards = boards_with_open_sprints(self._db, projects)
        sprints = self._source.catalogs.sprints(projects, boards)
        with transaction(self._db):
            self._catalogs.put("sprints", sprints)
