"""Fetching and storing the lists that go with projects: versions, boards, sprints and filters."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from gadak.base.errors import GadakError
from gadak.model.boards import Board, BoardConfiguration, Filter
from gadak.model.catalog import Sprint, Version
from gadak.sources.batches import side_by_side
from gadak.sources.jira import agile, catalogs, filters
from gadak.sources.jira.side_lists import ListName
from gadak.sources.jira.source import JiraSource
from gadak.store import boards
from gadak.store.catalogs import CatalogStore
from gadak.store.caveats import clear_source_caveat, set_source_caveat, source_caveats
from gadak.store.database import transaction
from gadak.store.projects import OpenSprint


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
        self._known_boards = boards.board_ids(db)
        self._versions: dict[str, list[Version]] = {}  # by project key
        self._boards_of: dict[str, list[Board]] = {}  # by project key
        self._boards: dict[str, Board] = {}
        self._configurations: dict[str, BoardConfiguration] = {}  # by board id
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
        listed = source.agile.sprints(self._untried(agile.SPRINTS, board_ids), only_open=True)
        self._sprints |= {sprint.id: sprint for sprint in listed}
        # One that its board did not list has been closed or deleted, or the board is private.
        failed = {name.owner for name in source.side_lists.failed if name.kind == agile.SPRINTS}
        wanted = {each.id for each in sprints if each.has_issues and each.board_id not in failed}
        unlisted = self._untried(agile.SPRINT, wanted - self._sprints.keys())
        self._sprints |= {sprint.id: sprint for sprint in source.agile.sprints_by_id(unlisted)}

    def store(self) -> None:
        db = self._db
        with transaction(db):
            self._store.replace_versions(self._versions)
            self._store.put("sprints", self._sprints.values())
            boards.write_boards(db, self._boards.values())
            boards.configure_boards(db, self._configurations)
            boards.write_filters(db, self._filters.values())
            self._store_estimation_fields()
            self._record_bad_sprint_values()

    def drop_what_has_gone(self) -> None:
        """After fetching everything, drop the boards and filters that the site did not show."""
        failed_kinds = {name.kind for name in self._source.side_lists.failed}
        if not failed_kinds.isdisjoint((agile.BOARDS, agile.BOARD)):
            return
        boards.keep_only_boards(self._db, self._boards)
        if failed_kinds.isdisjoint((agile.CONFIGURATION, filters.FILTERS.kind, filters.FILTER)):
            boards.keep_only_filters(self._db, self._filters)

    def _fetch_versions(self, wanted: Wanted) -> None:
        keys = self._untried(catalogs.VERSIONS, wanted.versions)
        self._versions |= self._source.catalogs.versions(keys)

    def _fetch_boards(self, wanted: Wanted) -> None:
        site = self._source.agile
        self._boards_of |= site.boards(
            self._untried(agile.BOARDS, wanted.boards - self._boards_of.keys())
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
                site.configurations(self._untried(agile.CONFIGURATION, to_configure))
            ),
            lambda: self._fetch_sprints(wanted.sprints | with_sprints, wanted.single_sprints),
        )

    def _fetch_sprints(self, board_ids: set[str], sprint_ids: set[str]) -> None:
        site = self._source.agile
        listed = site.sprints(self._untried(agile.SPRINTS, board_ids))
        self._sprints |= {sprint.id: sprint for sprint in listed}
        if site.has_answered or self._source.side_lists.failed_before:
            others = self._untried(agile.SPRINT, sprint_ids - self._sprints.keys())
            self._sprints |= {sprint.id: sprint for sprint in site.sprints_by_id(others)}

    def _fetch_listed_filters(self, wanted: Wanted) -> None:
        if wanted.filters and filters.FILTERS not in self._source.side_lists.tried:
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
            missing = self._untried(filters.FILTER, named - self._filters.keys())
            named, unread = set(), list(filter(None, self._source.filters.by_id(missing).values()))
            self._filters |= {saved.id: saved for saved in unread}

    def _store_estimation_fields(self) -> None:
        changed = []
        for project in self._store.catalog.projects.values():
            if project.key in self._boards_of:
                board_ids = [board.id for board in self._boards_of[project.key]]
                field_id = boards.shared_estimation_field(self._db, board_ids)
                changed.append(project._replace(estimation_field=field_id))
        self._store.put("projects", changed)

    def _record_bad_sprint_values(self) -> None:
        db, source_id, code = self._db, self._source.id, "bad_sprint_value"
        for subject in source_caveats(db, source_id).get(code, ()):
            if subject.removeprefix("sprint ") in self._sprints:
                clear_source_caveat(db, source_id, code, subject=subject)
        for sprint_id, keys in self._source.agile.bad_sprint_values.items():
            set_source_caveat(
                db, source_id, code, subject=f"sprint {sprint_id}", detail=", ".join(keys)
            )

    def _untried(self, kind: str, owners: Iterable[str]) -> list[str]:
        tried = self._source.side_lists.tried
        return [owner for owner in owners if ListName(kind, owner) not in tried]


def _filters_named_in(jql: str | None) -> set[str]:
    """Return the ids in a query's `filter =` clauses. A name cannot be looked up."""
    if not jql or not any(word in jql.lower() for word in ("filter", "request")):
        return set()  # This spares most syncs loading the parser, and most filters being parsed.
    from gadak.jql.parser import parse
    from gadak.jql.tree import named_filters

    try:
        return {name for name in named_filters(parse(jql)) if name.isdecimal()}
    except GadakError:
        return set()  # Whoever uses that filter is told what is wrong with it.
