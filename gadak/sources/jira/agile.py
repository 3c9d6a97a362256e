"""Fetching boards and sprints from the Agile API, which only Jira Software has."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from pydantic import AliasPath, BaseModel, ConfigDict, Field, TypeAdapter

from gadak.base.errors import GadakError
from gadak.model.boards import Board, BoardColumn, BoardConfiguration
from gadak.model.catalog import Sprint
from gadak.sources.errors import RefusedError, unless_refused
from gadak.sources.jira import entries
from gadak.sources.jira.dialect import Dialect
from gadak.sources.jira.payloads import NAMED, OBJECT, salvage
from gadak.sources.jira.side_lists import ListName, SideLists
from gadak.sources.scopes import scopes_for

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
        sprint = entries.sprint(salvage(NAMED, entry, bad_keys.append), bad_keys.append)
        if bad_keys:
            self.bad_sprint_values[sprint.id] = bad_keys
        return sprint


def _board(entry: Any) -> Board:
    reply = _BoardReply.model_validate(entry)
    return Board(reply.id, reply.name, reply.type)
