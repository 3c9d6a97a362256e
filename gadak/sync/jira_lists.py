"""Keeping Jira's side lists up to date: which to fetch on this run, and what to say if one fails.

The short catalogs and the open sprints are read on every run. The others are read on a thorough
run, when an issue names an entry that the mirror lacks, and when an earlier run failed to.
"""

import sqlite3
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from gadak.base.progress import Progress
from gadak.derive.issue import Derivation
from gadak.model.catalog import Catalog
from gadak.model.issue_keys import project_of
from gadak.model.records import Issue
from gadak.sources.errors import LoginError
from gadak.sources.jira import agile, catalogs, filters
from gadak.sources.jira.side_lists import ListName
from gadak.sources.jira.source import JiraSource
from gadak.store import boards, projects, state
from gadak.store.caveats import clear_source_caveat, set_source_caveat, source_caveats
from gadak.store.database import transaction
from gadak.sync.issue_writer import IssueWriter
from gadak.sync.project_lists import ProjectLists, Wanted

MAX_WARNINGS = 3

_CAVEAT_CODES = {
    **dict.fromkeys((*catalogs.EVERY_RUN, *catalogs.DAILY), "unread_catalogs"),
    catalogs.VERSIONS: "unread_versions",
    **dict.fromkeys((agile.BOARDS, agile.SPRINTS, agile.SPRINT), "unread_sprints"),
    **dict.fromkeys((agile.BOARD, agile.CONFIGURATION), "unread_boards"),
    **dict.fromkeys((filters.FILTERS.kind, filters.FILTER), "unread_boards"),
}


class ListRefresher:
    def __init__(
        self, db: sqlite3.Connection, source: JiraSource, writer: IssueWriter, progress: Progress
    ) -> None:
        self._db, self._source, self._writer, self._progress = db, source, writer, progress
        earlier = source_caveats(db, source.id)
        source.lost_before = earlier.get("lost_project", ())
        self._failed_before = {
            subject: code for code in _CAVEAT_CODES.values() for subject in earlier.get(code, ())
        }
        self._thorough = False
        self._lacks_daily_lists = False
        self._wanted = Wanted()  # what the issues of this run have shown to be missing
        self._early_fetch: Future[None] | None = None
        self._has_stored_early = False

    def fetch_site_lists(self, *, thorough: bool) -> dict[str, list[Any]]:
        """Fetch the catalogs that converting an issue needs, and return their rows by table."""
        source = self._source
        self._thorough = thorough
        self._lists = ProjectLists(self._db, source, self._writer.catalogs)
        source.side_lists.failed_before = self._failed_before
        daily = [table for table in catalogs.DAILY if thorough or table in self._failed_before]
        if source.lost_before and "projects" not in daily:
            daily.append("projects")
        if thorough:
            source.start_whole_listing()
        return source.site_lists([*catalogs.EVERY_RUN, *daily])

    def work_ahead(self) -> None:
        """On a thorough run, fetch every project's lists while the issues are being written.

        Call it before each batch is written. The first call starts the requests, which thus do not
        hold up the first issues. A later one stores the lists, so that the remaining issues find
        their versions and sprints and need not be derived twice.
        """
        if self._thorough and not self._early_fetch:
            keys = projects.mirrored_projects(self._db) | projects.queued_projects(self._db)
            wanted = Wanted.of_projects(filter(self._source.is_in_view, keys))
            self._early_fetch = self._source.in_background(lambda: self._lists.fetch(wanted))
        elif self._early_fetch and self._early_fetch.done() and not self._has_stored_early:
            self._has_stored_early = True
            self._lists.store()

    def note_unknown(self, fetched: Sequence[Issue], seen: Catalog) -> None:
        """Note the entries in these issues that the catalogs lack, before they learn them."""
        known = self._writer.catalogs.catalog
        if seen.projects.keys() - known.projects or seen.link_types.keys() - known.link_types:
            self._lacks_daily_lists = True
        if (
            seen.versions.keys() <= known.versions.keys()
            and seen.sprints.keys() <= known.sprints.keys()
        ):
            return
        for issue in fetched:
            project, members = project_of(issue.item.key), issue.members
            versions = members["fixVersions"] + members["versions"]
            if any(version.id not in known.versions for version in versions):
                self._wanted.versions.add(project)
            if any(sprint.id not in known.sprints for sprint in members["sprint"]):
                self._wanted.boards.add(project)

    def note_gaps(self, derived: Sequence[Derivation]) -> None:
        """Note the entries that only the history of these issues names."""
        for each in derived:
            for table, entry_id in each.gaps:
                if table == "versions":
                    self._wanted.versions.add(str(each.columns["project_key"]))
                elif table == "sprints":
                    self._wanted.boards.add(str(each.columns["project_key"]))
                    self._wanted.single_sprints.add(entry_id)

    def finish(self, *, thorough: bool) -> None:
        """Fetch and store whatever is still wanted. `thorough` is also true after a broken run."""
        db, wanted, source = self._db, self._wanted, self._source
        working_time = source.in_background(source.catalogs.working_time) if thorough else None
        if self._early_fetch:
            self._early_fetch.result()
        if (thorough or self._lacks_daily_lists) and not self._thorough:
            self._writer.store_lists(self._source.catalogs.site_lists(catalogs.DAILY))
        if thorough:
            wanted |= Wanted.of_projects(
                filter(self._source.is_in_view, projects.mirrored_projects(db))
            )
            wanted.single_sprints |= projects.unsettled_sprints(db)
        else:
            wanted |= self._wanted_again()
        if wanted.boards:
            # A sprint may belong to the board of a project that is not mirrored.
            wanted.sprints.update(projects.boards_with_open_sprints(db, wanted.boards))
        self._lists.fetch(wanted)
        if not thorough:
            self._lists.fetch_open_sprints(projects.open_sprints(db))
        if working_time and (found := working_time.result()):
            with transaction(db):
                state.update_state(db, source.id, **found.model_dump())
        with transaction(db):
            self._lists.store()
            if thorough:
                self._lists.drop_what_has_gone()
            self.record_failures(all_were_tried=True)
        self._repeat_warnings()

    def record_failures(self, *, all_were_tried: bool = False) -> None:
        """Keep a caveat for each list that could not be read, and drop those of the others."""
        db, source = self._db, self._source
        tried = set(map(str, source.side_lists.tried))
        for subject, code in self._failed_before.items():
            if all_were_tried or subject in tried:
                clear_source_caveat(db, source.id, code, subject=subject)
        for name, cause in self._failures().items():
            code = _CAVEAT_CODES[name.kind]
            set_source_caveat(db, source.id, code, subject=str(name), detail=cause)

    def _wanted_again(self) -> Wanted:
        def owners(kind: str) -> set[str]:
            names = (subject.rpartition(" ") for subject in self._failed_before)
            return {owner for its_kind, _, owner in names if its_kind == kind}

        return Wanted(
            versions=owners(catalogs.VERSIONS),
            boards=owners(agile.BOARDS),
            configurations=owners(agile.CONFIGURATION) & boards.board_ids(self._db),
            sprints=owners(agile.SPRINTS),
            single_sprints=owners(agile.SPRINT),
            single_filters=owners(filters.FILTER),
            filters=str(filters.FILTERS) in self._failed_before,
            all_configurations=bool(owners(agile.BOARD)),
        )

    def _failures(self) -> dict[ListName, str]:
        source, failures = self._source, {}
        for name, error in sorted(source.side_lists.failed.items(), key=lambda pair: pair[0]):
            is_optional = _CAVEAT_CODES[name.kind] in ("unread_sprints", "unread_boards")
            # Boards and filters need a login on most sites. That matters only for stale sprints.
            is_expected = is_optional and isinstance(error, LoginError) and not source.has_login
            if not is_expected or (name.kind == agile.BOARDS and projects.has_sprints(self._db)):
                failures[name] = source.explain_list_failure(name, error)
        return failures

    def _repeat_warnings(self) -> None:
        """Name the failures whose caveat is not new. The end of the run shows the new ones."""
        known_codes = set(self._failed_before.values())
        again = [
            (n, why) for n, why in self._failures().items() if _CAVEAT_CODES[n.kind] in known_codes
        ]
        for name, cause in again[:MAX_WARNINGS]:
            self._progress.note(f"warning: The {name} could not be read: {cause}")
        if len(again) > MAX_WARNINGS:
            self._progress.note(f"warning: `gadak status` names all {len(again):,} unread lists.")
