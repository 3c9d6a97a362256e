"""Keeping Jira's side lists up to date: catalogs, versions, boards, sprints, filters and groups.

The short catalogs and the open sprints are read on every run. The others are read on a thorough
run, when an issue names an entry that the mirror lacks, and when an earlier run failed to.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.jql.parser import parse
from gadak.jql.tree import named_filters
from gadak.model.catalog import (
    Board,
    BoardConfiguration,
    Filter,
    ListName,
    Sprint,
    Version,
)
from gadak.model.issue_keys import project_of
from gadak.sources.base import side_by_side
from gadak.sources.http.errors import LoginError, RefusedError, ServerError
from gadak.sources.jira import side_lists
from gadak.sources.jira.side_lists import Catalogs
from gadak.sources.jira.source import JiraSource
from gadak.store import catalogs as catalog_store
from gadak.store import sync_state
from gadak.store.catalogs import CatalogStore, OpenSprint, users_to_look_up
from gadak.store.caveats import clear_source_caveat, list_caveats, set_list_caveat, source_caveats
from gadak.store.database import transaction
from gadak.sync.converting import Converted
from gadak.sync.issues import IssueWriter

MAX_WARNINGS = 3

_CAVEAT_CODES = {
    **dict.fromkeys((*side_lists.EVERY_RUN, *side_lists.DAILY), "unread_catalogs"),
    side_lists.VERSIONS: "unread_versions",
    **dict.fromkeys((side_lists.BOARDS, side_lists.SPRINTS, side_lists.SPRINT), "unread_sprints"),
    **dict.fromkeys((side_lists.BOARD, side_lists.CONFIGURATION), "unread_boards"),
    **dict.fromkeys((side_lists.FILTERS.kind, side_lists.FILTER), "unread_boards"),
}


@dataclass
class Wanted:
    """Which lists to fetch."""

    versions: set[str] = field(default_factory=set)  # project keys
    boards: set[str] = field(default_factory=set)  # project keys; their boards' sprints come too
    configurations: set[str] = field(default_factory=set)  # board ids
    sprints: set[str] = field(default_factory=set)  # board ids
    single_sprints: set[str] = field(default_factory=set)  # sprint ids, if no board lists them
    single_filters: set[str] = field(default_factory=set)  # filter ids
    filters: bool = False
    all_configurations: bool = False  # otherwise, of the boards found, only those of new ones

    @classmethod
    def of_projects(cls, project_keys: Iterable[str]) -> "Wanted":
        keys = set(project_keys)
        return cls(versions=keys, boards=set(keys), filters=True, all_configurations=True)

    def __or__(self, other: "Wanted") -> "Wanted":
        return Wanted(**{name: mine | getattr(other, name) for name, mine in vars(self).items()})


class ProjectLists:
    """The lists of one run. `fetch` asks for no list twice, and does not touch the mirror."""

    def __init__(self, db: sqlite3.Connection, source: JiraSource, store: CatalogStore) -> None:
        self._db, self._source, self._store = db, source, store
        self._known_boards = catalog_store.board_ids(db)
        self._versions: dict[str, list[Version]] = {}  # by project key
        self._boards_of: dict[str, list[Board]] = {}  # by project key
        self._boards: dict[str, Board] = {}
        self._configurations: dict[str, BoardConfiguration] = {}  # by board id
        self._estimation_fields: dict[str, str | None] = {}  # by board id
        self._sprints: dict[str, Sprint] = {}
        self._filters: dict[str, Filter] = {}

    def fetch(self, wanted: Wanted) -> None:
        side_by_side(
            lambda: self._fetch_versions(wanted),
            lambda: self._fetch_boards(wanted),
            lambda: self._fetch_listed_filters(wanted),
        )
        self._follow_filters(wanted)

    def fetch_open_sprints(self, sprints: Sequence[OpenSprint]) -> None:
        """Read these sprints again, since starting or closing one need not update any issue."""
        source = self._source
        if not (source.has_login or self._known_boards):
            return  # The site shows no board to anonymous users.
        board_ids = {sprint.board_id for sprint in sprints if sprint.board_id}
        side_by_side(
            lambda: self._fetch_listed_open_sprints(board_ids),
            lambda: self._fetch_estimation_fields(board_ids & self._known_boards),
        )
        # One that its board did not list has been closed or deleted, or the board is private.
        failed = {
            name.owner for name in source.side_lists.failed if name.kind == side_lists.SPRINTS
        }
        wanted = {each.id for each in sprints if each.has_issues and each.board_id not in failed}
        unlisted = self._untried(side_lists.SPRINT, wanted - self._sprints.keys())
        self._sprints |= {sprint.id: sprint for sprint in source.agile.sprints_by_id(unlisted)}

    def store(self) -> None:
        db = self._db
        with transaction(db):
            self._store.replace_versions(self._versions)
            self._store.put("sprints", self._sprints.values())
            catalog_store.write_boards(db, self._boards.values())
            catalog_store.configure_boards(db, self._configurations)
            catalog_store.set_estimation_fields(db, self._estimation_fields)
            catalog_store.write_filters(db, self._filters.values())
            self._store_estimation_fields()
            self._record_bad_sprint_values()

    def drop_unlisted(self) -> None:
        """After fetching everything, drop the boards and filters that the site did not show."""
        failed_kinds = {name.kind for name in self._source.side_lists.failed}
        if not failed_kinds.isdisjoint((side_lists.BOARDS, side_lists.BOARD)):
            return
        catalog_store.keep_only_boards(self._db, self._boards)
        if failed_kinds.isdisjoint(
            (side_lists.CONFIGURATION, side_lists.FILTERS.kind, side_lists.FILTER)
        ):
            catalog_store.keep_only_filters(self._db, self._filters)

    def _fetch_versions(self, wanted: Wanted) -> None:
        keys = self._untried(side_lists.VERSIONS, wanted.versions)
        self._versions |= self._source.catalogs.versions(keys)

    def _fetch_boards(self, wanted: Wanted) -> None:
        site = self._source.agile
        self._boards_of |= site.boards(
            self._untried(side_lists.BOARDS, wanted.boards - self._boards_of.keys())
        )
        found = [board for listed in self._boards_of.values() for board in listed]
        self._boards |= {board.id: board for board in found}
        scope_board = self._source.scope_board
        if wanted.all_configurations and scope_board and scope_board not in self._boards:
            self._boards |= site.boards_by_id([scope_board])
        to_configure = wanted.configurations | self._boards.keys()
        if not wanted.all_configurations:
            to_configure -= self._known_boards - wanted.configurations
        # A team-managed board has the type `simple`, and may have sprints.
        with_sprints = {board.id for board in self._boards.values() if board.type != "kanban"}
        side_by_side(
            lambda: self._configurations.update(
                site.configurations(self._untried(side_lists.CONFIGURATION, to_configure))
            ),
            lambda: self._fetch_sprints(wanted.sprints | with_sprints, wanted.single_sprints),
        )

    def _fetch_sprints(self, board_ids: set[str], sprint_ids: set[str]) -> None:
        site = self._source.agile
        listed = site.sprints(self._untried(side_lists.SPRINTS, board_ids))
        self._sprints |= {sprint.id: sprint for sprint in listed}
        if site.has_answered or self._source.side_lists.failed_before:
            others = self._untried(side_lists.SPRINT, sprint_ids - self._sprints.keys())
            self._sprints |= {sprint.id: sprint for sprint in site.sprints_by_id(others)}

    def _fetch_listed_open_sprints(self, board_ids: set[str]) -> None:
        untried = self._untried(side_lists.SPRINTS, board_ids)
        listed = self._source.agile.sprints(untried, only_open=True)
        self._sprints |= {sprint.id: sprint for sprint in listed}

    def _fetch_estimation_fields(self, board_ids: set[str]) -> None:
        """Read what these boards estimate in, since a change of that updates no issue."""
        untried = self._untried(side_lists.CONFIGURATION, board_ids)
        for board_id, found in self._source.agile.configurations(untried).items():
            if found.filter_id:  # else the account may not read the configuration
                self._estimation_fields[board_id] = found.estimation_field

    def _fetch_listed_filters(self, wanted: Wanted) -> None:
        if wanted.filters and side_lists.FILTERS not in self._source.side_lists.tried:
            self._filters |= {each.id: each for each in self._source.filters.listed() or ()}

    def _follow_filters(self, wanted: Wanted) -> None:
        """Fetch the filters that the list left out, but that a board or another filter names."""
        named = {each.filter_id for each in self._configurations.values() if each.filter_id}
        named |= wanted.single_filters
        if wanted.filters and self._source.scope_filter:
            named.add(self._source.scope_filter)
        if wanted.filters:
            named |= _filters_named_in(self._source.scope_jql)
        unread = list(self._filters.values())  # those whose JQL has not been searched yet
        while named or unread:
            named.update(*(_filters_named_in(saved.jql) for saved in unread))
            missing = self._untried(side_lists.FILTER, named - self._filters.keys())
            named, unread = set(), list(filter(None, self._source.filters.by_id(missing).values()))
            self._filters |= {saved.id: saved for saved in unread}

    def _store_estimation_fields(self) -> None:
        changed = []
        for project in self._store.catalog.projects.values():
            if project.key in self._boards_of:
                board_ids = [board.id for board in self._boards_of[project.key]]
                field_id = catalog_store.shared_estimation_field(self._db, board_ids)
                changed.append(project._replace(estimation_field=field_id))
        self._store.put("projects", changed)

    def _record_bad_sprint_values(self) -> None:
        db, source_id, code = self._db, self._source.id, "bad_sprint_value"
        for name in list_caveats(db, source_id, code):
            if name.owner in self._sprints:
                clear_source_caveat(db, source_id, code, subject=str(name))
        for sprint_id, keys in self._source.agile.bad_sprint_values.items():
            name = ListName(side_lists.SPRINT, sprint_id)
            set_list_caveat(db, source_id, code, name, ", ".join(keys))

    def _untried(self, kind: str, owners: Iterable[str]) -> list[str]:
        tried = self._source.side_lists.tried
        return [owner for owner in owners if ListName(kind, owner) not in tried]


def _filters_named_in(jql: str | None) -> set[str]:
    """Return the ids in a query's `filter =` clauses. A name cannot be looked up."""
    if not jql or not any(word in jql.lower() for word in ("filter", "request")):
        return set()  # This spares parsing most filters.
    try:
        return {name for name in named_filters(parse(jql)) if name.isdecimal()}
    except GadakError:
        return set()  # Whoever uses that filter is told what is wrong with it.


class ListRefresher:
    """Decides which lists one run needs, has them fetched, and records those that failed."""

    def __init__(
        self, db: sqlite3.Connection, source: JiraSource, writer: IssueWriter, progress: Progress
    ) -> None:
        self._db, self._source, self._writer, self._progress = db, source, writer, progress
        self._lost_before = source_caveats(db, source.id).get("lost_project", ())
        self._failed_before = {
            name: code
            for code in set(_CAVEAT_CODES.values())
            for name in list_caveats(db, source.id, code)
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
        source.side_lists.retry_first(self._failed_before)
        daily = [
            table
            for table in side_lists.DAILY
            if thorough or ListName(table) in self._failed_before
        ]
        if self._lost_before and "projects" not in daily:
            daily.append("projects")
        if thorough:
            source.start_whole_listing()
        return source.site_lists([*side_lists.EVERY_RUN, *daily], lost_before=self._lost_before)

    def prefetch_project_lists(self) -> None:
        """On a thorough run, fetch every project's lists while the issues are being written.

        Call it before each batch is written. The first call starts the requests, which thus do not
        hold up the first issues. A later one stores the lists, so that the remaining issues find
        their versions and sprints and need not be derived twice. It also spares the end of the
        run two or more round trips.
        """
        if self._thorough and not self._early_fetch:
            keys = catalog_store.mirrored_projects(self._db) | catalog_store.queued_projects(
                self._db
            )
            wanted = Wanted.of_projects(filter(self._source.is_in_view, keys))
            self._early_fetch = self._source.in_background(lambda: self._lists.fetch(wanted))
        elif self._early_fetch and self._early_fetch.done() and not self._has_stored_early:
            self._has_stored_early = True
            self._lists.store()

    def note_unknown(self, records: Sequence[Converted]) -> None:
        """Note the entries that these issues name and the catalogs lack, before they learn any."""
        known = self._writer.catalogs.catalog
        for issue, basis in records:
            seen = basis.seen
            if seen.projects.keys() - known.projects or seen.link_types.keys() - known.link_types:
                self._lacks_daily_lists = True
            for table, entry_id in issue.versions_and_sprints | issue.gaps:
                if entry_id in known.table(table):
                    continue
                if table == "versions":
                    self._wanted.versions.add(project_of(issue.key))
                elif table == "sprints":
                    self._wanted.boards.add(project_of(issue.key))
                    if entry_id and (table, entry_id) in issue.gaps:  # only its history names it
                        self._wanted.single_sprints.add(entry_id)

    def finish(self, *, thorough: bool) -> None:
        """Fetch and store whatever is still wanted. `thorough` is also true after a broken run."""
        db, wanted, source = self._db, self._wanted, self._source
        working_time = source.in_background(source.catalogs.working_time) if thorough else None
        if self._early_fetch:
            self._early_fetch.result()
        if (thorough or self._lacks_daily_lists) and not self._thorough:
            self._writer.store_lists(self._source.catalogs.site_lists(side_lists.DAILY))
        if thorough:
            wanted |= Wanted.of_projects(
                filter(self._source.is_in_view, catalog_store.mirrored_projects(db))
            )
            wanted.single_sprints |= catalog_store.unsettled_sprints(db)
        else:
            wanted |= self._lists_to_retry()
        if wanted.boards:
            # A sprint may belong to the board of a project that is not mirrored.
            wanted.sprints.update(catalog_store.boards_with_open_sprints(db, wanted.boards))
        self._lists.fetch(wanted)
        if not thorough:
            self._lists.fetch_open_sprints(catalog_store.open_sprints(db))
        if working_time and (found := working_time.result()):
            with transaction(db):
                sync_state.update_state(db, source.id, **found.model_dump())
        with transaction(db):
            self._lists.store()
            if thorough:
                self._lists.drop_unlisted()
            self.record_failures(all_were_tried=True)
        self._repeat_warnings()

    def record_failures(self, *, all_were_tried: bool = False) -> None:
        """Keep a caveat for each list that could not be read, and drop those of the others."""
        db, source = self._db, self._source
        for name, code in self._failed_before.items():
            if all_were_tried or name in source.side_lists.tried:
                clear_source_caveat(db, source.id, code, subject=str(name))
        for name, cause in self._failures().items():
            code = _CAVEAT_CODES[name.kind]
            set_list_caveat(db, source.id, code, name, cause)

    def _lists_to_retry(self) -> Wanted:
        def owners(kind: str) -> set[str]:
            return {name.owner for name in self._failed_before if name.kind == kind}

        return Wanted(
            versions=owners(side_lists.VERSIONS),
            boards=owners(side_lists.BOARDS),
            configurations=owners(side_lists.CONFIGURATION) & catalog_store.board_ids(self._db),
            sprints=owners(side_lists.SPRINTS),
            single_sprints=owners(side_lists.SPRINT),
            single_filters=owners(side_lists.FILTER),
            filters=side_lists.FILTERS in self._failed_before,
            all_configurations=bool(owners(side_lists.BOARD)),
        )

    def _failures(self) -> dict[ListName, str]:
        source, failures = self._source, {}
        for name, error in sorted(source.side_lists.failed.items(), key=lambda pair: pair[0]):
            is_optional = _CAVEAT_CODES[name.kind] in ("unread_sprints", "unread_boards")
            # Boards and filters need a login on most sites. That matters only for stale sprints.
            is_expected = is_optional and isinstance(error, LoginError) and not source.has_login
            if not is_expected or (
                name.kind == side_lists.BOARDS and catalog_store.has_sprints(self._db)
            ):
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


def refresh_groups(
    db: sqlite3.Connection,
    site: Catalogs,
    store: CatalogStore,
    progress: Progress,
    *,
    everyone: bool,
) -> None:
    """Fetch the groups of the users who lack them, or of `everyone`. A failure is a warning."""
    if not (ids := users_to_look_up(db, everyone=everyone)):
        return
    progress.start("Fetching users' groups", len(ids))
    users = []
    try:
        # One goes first, so that a site that refuses them all costs a sync one request.
        for batch in (ids[:1], ids[1:]):
            for user in site.users(batch):
                users.append(user)
                progress.advance(1)
    except (RefusedError, LoginError) as refusal:
        progress.note(f"warning: Groups need the permission to browse users. {refusal}")
    except ServerError as fault:
        progress.note(f"warning: Some users' groups could not be read: {fault}")
    finally:
        with transaction(db):
            store.update("users", users)
