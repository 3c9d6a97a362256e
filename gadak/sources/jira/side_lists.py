"""Fetching what Jira keeps beside its issues: catalogs, saved filters, boards and sprints."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import orjson
from pydantic import AliasPath, BaseModel, ConfigDict, Field, TypeAdapter

from gadak.base.errors import GadakError, UsageError
from gadak.base.wording import did_you_mean
from gadak.model.catalog import (
    Board,
    BoardColumn,
    BoardConfiguration,
    Filter,
    ListName,
    Project,
    Sprint,
    User,
    Version,
)
from gadak.sources.base import in_parallel
from gadak.sources.http.errors import (
    LoginError,
    MissingScopeError,
    RefusedError,
    RetryableError,
    ServerError,
    UnreachableError,
    unless_refused,
)
from gadak.sources.http.refusals import scopes_for
from gadak.sources.jira import entries
from gadak.sources.jira.dialects import ENTRIES, Dialect
from gadak.sources.jira.payloads import NAMED, OBJECT
from gadak.sources.jira.scope import Scope, all_of
from gadak.sources.lenient import describe, read_leniently

T = TypeVar("T")

# After so many failures in a row it is the site and not one project or board.
MAX_FAILURES_IN_A_ROW = 10


class SideLists:
    """Runs the requests for side lists, and remembers which lists were read and which failed."""

    def __init__(self, workers: int, check_login: Callable[[], None]) -> None:
        self.tried: set[ListName] = set()
        self.failed: dict[ListName, GadakError] = {}
        self.failed_before: frozenset[ListName] = frozenset()  # see `retry_first`
        self._workers = workers
        self._check_login = cache(check_login)  # once is enough
        self._failures_in_a_row: Counter[str] = Counter()
        self._given_up: dict[str, GadakError] = {}  # why, by kind of list

    def retry_first(self, names: Iterable[ListName]) -> None:
        """Note the lists that an earlier sync could not read. `fetch` tries one of them first."""
        self.failed_before = frozenset(names)

    def fetch(self, asks: Mapping[ListName, Callable[[], T]]) -> dict[ListName, T]:
        """Call each function, side by side, and return the answers of those that succeed."""
        names = sorted(asks, key=lambda name: name not in self.failed_before)
        # One that failed before goes ahead, so that a lasting refusal costs a sync one request.
        ahead = 1 if names and names[0] in self.failed_before else 0
        answers: dict[ListName, T] = {}
        for group in (names[:ahead], names[ahead:]):
            for found in in_parallel(lambda n: self._attempt(n, asks[n]), group, self._workers):
                answers |= found
        return answers

    def fetch_each(self, kind: str, owners: Iterable[str], ask: Callable[[str], T]) -> dict[str, T]:
        """Fetch one kind of list for each owner, and return the answers by owner."""
        asks = {ListName(kind, owner): partial(ask, owner) for owner in sorted(owners)}
        return {name.owner: answer for name, answer in self.fetch(asks).items()}

    def rows(self, name: ListName, entries: Iterable[Any], read: Callable[[Any], T]) -> list[T]:
        """Read a list's entries. One that cannot be read is named, and the others are kept."""
        rows = []
        for entry in entries:
            try:
                rows.append(read(entry))
            except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
                which = f"Entry {entry.get('id')}" if isinstance(entry, dict) else "An entry"
                self.failed[name] = GadakError(f"{which} was left out ({describe(error)}).")
        return rows

    def _attempt(self, name: ListName, ask: Callable[[], T]) -> dict[ListName, T]:
        self.tried.add(name)
        self.failed.pop(name, None)
        if cause := self._given_up.get(name.kind):
            self.failed[name] = cause
            return {}
        try:
            answer = ask()
        except UnreachableError:
            raise
        except (LoginError, RefusedError, RetryableError) as error:
            self._note_failure(name, error)
            return {}
        self._failures_in_a_row[name.kind] = 0
        return {name: answer}

    def _note_failure(self, name: ListName, error: GadakError) -> None:
        self.failed[name] = error
        self._failures_in_a_row[name.kind] += 1
        if isinstance(error, LoginError) and not isinstance(error, MissingScopeError):
            self._check_login()  # A login that has lapsed is no fault of this list.
        is_hopeless = self._failures_in_a_row[name.kind] >= MAX_FAILURES_IN_A_ROW
        if is_hopeless or isinstance(error, LoginError):
            self._given_up[name.kind] = error


VERSIONS = "versions of project"
EVERY_RUN = ("statuses", "priorities", "resolutions", "issue_types", "fields")
DAILY = ("projects", "link_types")

_PLAIN_LISTS = {"statuses": "status", "issue_types": "issuetype", "fields": "field"}
_DEPRECATED_LISTS = {"priorities": "priority", "resolutions": "resolution"}


class WorkingTime(BaseModel):
    """The length of a day and a week in the site's time tracking."""

    model_config = ConfigDict(defer_build=True)

    hours_per_day: float = Field(
        gt=0, le=24, validation_alias=AliasPath("timeTrackingConfiguration", "workingHoursPerDay")
    )
    days_per_week: float = Field(
        gt=0, le=7, validation_alias=AliasPath("timeTrackingConfiguration", "workingDaysPerWeek")
    )


class Catalogs:
    def __init__(self, dialect: Dialect, side_lists: SideLists, workers: int) -> None:
        self._dialect, self._side_lists, self._workers = dialect, side_lists, workers
        self._get, self._api = dialect.client.get, dialect.api

    def site_lists(self, tables: Iterable[str]) -> dict[str, list[Any]]:
        """Return the rows of these catalogs, by table. One that cannot be read is left out."""
        asks = {ListName(table): partial(self._rows, table) for table in tables}
        return {name.kind: rows for name, rows in self._side_lists.fetch(asks).items()}

    def projects(self) -> list[Project]:
        """Return the projects that the account sees. Unlike `site_lists`, this can raise."""
        return self._rows("projects")

    def present_key(self, project_key: str) -> str | None:
        """Return the key that a project has now. Jira goes on answering to a former one."""
        ask = partial(self._get, f"{self._api}/project/{project_key}", OBJECT)
        return (unless_refused(ask, 400, 403, 404) or {}).get("key")

    def working_time(self) -> WorkingTime | None:
        """Return None if the site does not say, as without a login or with time tracking off."""
        client = self._dialect.client
        if client.login.token:
            # Only durations in JQL need it, and they warn if it is unknown. So no sync fails here.
            with suppress(LoginError, RefusedError, ServerError):
                path = f"{self._api}/configuration"
                return client.request(path, WorkingTime.model_validate_json, attempts=1)
        return None

    def versions(self, project_keys: Iterable[str]) -> dict[str, list[Version]]:
        def of_project(key: str) -> list[Version]:
            ask = partial(self._get, f"{self._api}/project/{key}/versions", ENTRIES)
            return self._side_lists.rows(
                ListName(VERSIONS, key),
                unless_refused(ask, 403, 404) or (),  # the project is hidden or archived
                lambda entry: entries.version(NAMED.validate_python(entry), key),
            )

        return self._side_lists.fetch_each(VERSIONS, project_keys, of_project)

    def users(self, ids: Iterable[str]) -> Iterator[User]:
        """Yield these users with their groups. One whom the site no longer knows has none."""

        def user(user_id: str) -> User:
            found = unless_refused(partial(self._dialect.user, user_id), 400, 404) or {}
            groups = sorted(group["name"] for group in (found.get("groups") or {}).get("items", ()))
            return User(
                user_id, found.get("displayName"), found.get("name"), orjson.dumps(groups).decode()
            )

        return in_parallel(user, ids, self._workers)

    def _rows(self, table: str) -> list[Any]:
        read = entries.ROW_MAKERS[table]
        return self._side_lists.rows(
            ListName(table), self._entries(table), lambda entry: read(NAMED.validate_python(entry))
        )

    def _entries(self, table: str) -> list[Any]:
        if table == "projects":
            return self._dialect.projects()
        if table == "link_types":
            ask = partial(self._get, f"{self._api}/issueLinkType", OBJECT)
            found = (unless_refused(ask, 403, 404) or {}).get("issueLinkTypes")  # can be off
            return found if isinstance(found, list) else []
        if table in _PLAIN_LISTS:
            return self._get(f"{self._api}/{_PLAIN_LISTS[table]}", ENTRIES)
        path = f"{self._api}/{_DEPRECATED_LISTS[table]}"
        try:
            return self._get(path, ENTRIES)
        except RefusedError as refusal:
            if refusal.status not in (404, 410):
                raise
            return self._dialect.pages(f"{path}/search")


FILTERS = ListName("filters")
FILTER = "filter"


class _FilterReply(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    id: str
    name: str | None = None
    jql: str | None = None
    owner: str | None = Field(None, validation_alias=AliasPath("owner", "displayName"))
    favourite: bool | None = None


class Filters:
    def __init__(self, dialect: Dialect, side_lists: SideLists) -> None:
        self._dialect, self._side_lists = dialect, side_lists

    def listed(self) -> list[Filter] | None:
        """Return the filters that the site lists, or None if it fails to."""
        return self._side_lists.fetch({FILTERS: self.search}).get(FILTERS)

    def search(self, name: str | None = None) -> list[Filter]:
        """Return the listed filters. The site may narrow them to those that contain `name`."""
        found = unless_refused(partial(self._dialect.filters, name)) or ()
        return self._side_lists.rows(FILTERS, found, _filter)

    def by_id(self, filter_ids: Iterable[str]) -> dict[str, Filter | None]:
        """Ask for single filters. One that is hidden is None, and one that fails is left out."""
        return self._side_lists.fetch_each(FILTER, filter_ids, self.one)

    def one(self, filter_id: str) -> Filter | None:
        path = f"{self._dialect.api}/filter/{filter_id}"
        # A filter that is deleted or private gives 400.
        found = unless_refused(partial(self._dialect.client.get, path, OBJECT), 400, 403, 404)
        rows = self._side_lists.rows(ListName(FILTER, filter_id), [found] if found else [], _filter)
        return rows[0] if rows else None


def _filter(entry: Any) -> Filter:
    reply = _FilterReply.model_validate(entry)
    return Filter(reply.id, reply.name, reply.jql, reply.owner, bool(reply.favourite))


BOARDS = "boards of project"
BOARD = "board"
CONFIGURATION = "configuration of board"
SPRINTS = "sprints of board"
SPRINT = "sprint"

KINDS = (BOARDS, BOARD, CONFIGURATION, SPRINTS, SPRINT)

_API = "/rest/agile/1.0"
_FEW_PROJECTS = 3  # for more, it pays to ask first whether the site has any board
_PATHS = [f"{_API}/board{rest}" for rest in ("", "/1", "/1/configuration", "/1/sprint")]
# What a scoped Cloud token needs here. The scope for issues, `read:jira-work`, covers none of it.
SCOPES = tuple(dict.fromkeys(scope for path in _PATHS for scope in scopes_for(path)))


class _Reply(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


class _BoardReply(_Reply):
    id: str
    name: str | None = None
    type: str | None = None


class _StatusReply(_Reply):
    id: str


class _ColumnReply(_Reply):
    name: str | None = None
    statuses: list[_StatusReply] | None = None

    def status_ids(self) -> list[str | None]:
        """Return `[None]` for an empty column, which still needs a row."""
        return [status.id for status in self.statuses] if self.statuses else [None]


class _ConfigurationReply(_Reply):
    filter_id: str | None = Field(None, validation_alias=AliasPath("filter", "id"))
    sub_query: str | None = Field(None, validation_alias=AliasPath("subQuery", "query"))
    estimation: str | None = Field(
        None, validation_alias=AliasPath("estimation", "field", "fieldId")
    )
    columns: list[_ColumnReply] = Field([], validation_alias=AliasPath("columnConfig", "columns"))


_CONFIGURATION = TypeAdapter(_ConfigurationReply)


class Agile:
    """The methods that take many owners are side lists. The others raise if they fail."""

    def __init__(self, dialect: Dialect, side_lists: SideLists) -> None:
        self._dialect, self._side_lists, self._get = dialect, side_lists, dialect.client.get
        self.bad_sprint_values: dict[str, list[str]] = {}  # the keys left out, by sprint id
        self.has_answered = False  # whether the site has this API, and lets the account use it

    def boards(self, project_keys: Sequence[str]) -> dict[str, list[Board]]:
        is_retry = bool(self._side_lists.failed_before)
        if len(project_keys) > _FEW_PROJECTS and not is_retry and self._has_no_boards():
            return {key: [] for key in project_keys}

        def of_project(key: str) -> list[Board]:
            ask = partial(self._dialect.pages, f"{_API}/board", projectKeyOrId=key)
            # 400 means a project that is hidden or archived, and 404 a site without this API.
            found = unless_refused(ask, 400, 404)
            self.has_answered = self.has_answered or found is not None
            return self._side_lists.rows(ListName(BOARDS, key), found or (), _board)

        return self._side_lists.fetch_each(BOARDS, project_keys, of_project)

    def _has_no_boards(self) -> bool:
        try:
            page = self._get(f"{_API}/board", OBJECT, maxResults=1)
        except RefusedError as refusal:
            return refusal.status == 404
        except GadakError:
            return False  # The requests for each project will name the fault.
        self.has_answered = True
        return page.get("values") == []

    def boards_by_id(self, board_ids: Iterable[str]) -> dict[str, Board]:
        found = self._side_lists.fetch_each(BOARD, board_ids, self.board)
        return {board.id: board for board in found.values() if board}

    def board(self, board_id: str) -> Board | None:
        found = unless_refused(partial(self._get, f"{_API}/board/{board_id}", OBJECT), 403, 404)
        return _board(found) if found else None

    def search_boards(self, name: str) -> list[Board]:
        """Return the boards whose names contain `name`."""
        found = unless_refused(partial(self._dialect.pages, f"{_API}/board", name=name)) or ()
        return self._side_lists.rows(ListName("boards"), found, _board)

    def configurations(self, board_ids: Iterable[str]) -> dict[str, BoardConfiguration]:
        return self._side_lists.fetch_each(CONFIGURATION, board_ids, self.configuration)

    def configuration(self, board_id: str) -> BoardConfiguration:
        """Return a board's configuration, which is empty if the account may not see it."""
        ask = partial(self._get, f"{_API}/board/{board_id}/configuration", _CONFIGURATION)
        if not (reply := unless_refused(ask, 403, 404)):
            return BoardConfiguration()
        columns = [
            BoardColumn(position, column.name, status_id)
            for position, column in enumerate(reply.columns, 1)
            for status_id in column.status_ids()
        ]
        sub_query = (reply.sub_query or "").strip() or None
        return BoardConfiguration(reply.filter_id, sub_query, reply.estimation, columns)

    def sprints(self, board_ids: Iterable[str], *, only_open: bool = False) -> list[Sprint]:
        """Return the boards' sprints. Without the closed ones, a board's list is one page."""
        params = {"state": "active,future"} if only_open else {}

        def of_board(board_id: str) -> list[Sprint]:
            ask = partial(self._dialect.pages, f"{_API}/board/{board_id}/sprint", **params)
            # The board has no sprints (400), is private (403, 404) or has lost its filter (422).
            found = unless_refused(ask, 400, 403, 404, 422) or ()
            return self._side_lists.rows(ListName(SPRINTS, board_id), found, self._sprint)

        by_board = self._side_lists.fetch_each(SPRINTS, board_ids, of_board)
        return [sprint for sprints in by_board.values() for sprint in sprints]

    def sprints_by_id(self, sprint_ids: Iterable[str]) -> list[Sprint]:
        """Ask for single sprints, which works even where their board is private."""

        def one(sprint_id: str) -> list[Sprint]:
            ask = partial(self._get, f"{_API}/sprint/{sprint_id}", OBJECT)
            found = unless_refused(ask, 400, 403, 404)
            return (
                self._side_lists.rows(ListName(SPRINT, sprint_id), [found], self._sprint)
                if found
                else []
            )

        by_id = self._side_lists.fetch_each(SPRINT, filter(str.isdecimal, sprint_ids), one)
        return [sprint for sprints in by_id.values() for sprint in sprints]

    def _sprint(self, entry: Any) -> Sprint:
        bad_keys: list[str] = []
        sprint = entries.sprint(read_leniently(NAMED, entry, bad_keys.append), bad_keys.append)
        if bad_keys:
            self.bad_sprint_values[sprint.id] = bad_keys
        return sprint


def _board(entry: Any) -> Board:
    reply = _BoardReply.model_validate(entry)
    return Board(reply.id, reply.name, reply.type)


Saved = TypeVar("Saved", Filter, Board)

_SHARE_ADVICE = "Check its id, and that it is shared with this account."


def resolve_saved(scope: Scope, filters: Filters, agile: Agile) -> Scope:
    """Return the scope with the JQL of its filter and board in place of their names.

    Were the site sent `filter = 123`, an edit to the filter would change the scope unnoticed.
    """
    if not (scope.filter or scope.board):
        return scope
    conditions, saved = [scope.jql], []
    if scope.filter:
        found = _find_filter(scope.filter, filters)
        conditions.append(found.jql)
        saved.append(f'filter {found.id} "{found.name}"')
        scope = replace(scope, filter=None, filter_id=found.id)
    if scope.board:
        board = _find_board(scope.board, agile)
        conditions += _board_conditions(board, filters, agile)
        saved.append(f'board {board.id} "{board.name}"')
        scope = replace(scope, board=None, board_id=board.id)
    return replace(scope, jql=all_of(conditions), saved=tuple(saved))


def _find_filter(wanted: str, filters: Filters) -> Filter:
    if not wanted.isdecimal():
        advice = "Give its id or link; Data Center finds only favourites by name."
        found: Filter | None = _named("filter", wanted, filters.search(wanted), advice)
    else:
        found = filters.one(wanted)
    if not found or found.jql is None:
        raise GadakError(f"The site shows no filter {wanted}. {_SHARE_ADVICE}")
    return found


def _find_board(wanted: str, agile: Agile) -> Board:
    if not wanted.isdecimal():
        return _named("board", wanted, agile.search_boards(wanted), "Give its id or link.")
    if not (board := agile.board(wanted)):
        raise GadakError(f"The site shows no board {wanted}. {_SHARE_ADVICE}")
    return board


def _named(noun: str, name: str, candidates: Sequence[Saved], advice: str) -> Saved:
    matches = [each for each in candidates if (each.name or "").casefold() == name.casefold()]
    if len(matches) > 1:
        ids = ", ".join(each.id for each in matches)
        raise UsageError(f'More than one {noun} is named "{name}". Give one of their ids: {ids}.')
    if not matches:
        advice = did_you_mean(name, [each.name for each in candidates if each.name], advice)
        raise GadakError(f'The site shows no {noun} named "{name}". {advice}')
    return matches[0]


def _board_conditions(board: Board, filters: Filters, agile: Agile) -> list[str | None]:
    configuration = agile.configuration(board.id)
    saved = filters.one(configuration.filter_id) if configuration.filter_id else None
    if not saved or saved.jql is None:
        raise GadakError(
            f'The filter of board {board.id} "{board.name}" is not shared with this account.'
            " Ask the board's owner to share it, or use --project or --jql."
        )
    status_ids = sorted({column.status_id for column in configuration.columns if column.status_id})
    on_the_board = f"status IN ({', '.join(status_ids)})" if status_ids else None
    # A Kanban board's sub-query is left out, since it hides released work, which figures need.
    return [saved.jql, on_the_board]
