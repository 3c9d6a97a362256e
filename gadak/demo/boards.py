"""The site's saved filters, and its Agile API: boards, their configurations and their sprints."""

from gadak.demo.adf import Json
from gadak.demo.catalog import Board, Filter
from gadak.demo.render import without_nulls
from gadak.demo.server import Call, Refusal, Routes, Server

_AGILE = "/rest/agile/1.0"


class BoardRoutes:
    def __init__(self, server: Server) -> None:
        self._server, self._site, self._render = server, server.site, server.render

    def routes(self, *, filter_search: bool = False) -> Routes:
        """Only Cloud has `filter_search`."""
        api = self._server.api
        return {
            **({f"GET {api}/filter/search": self._search_filters} if filter_search else {}),
            f"GET {api}/filter/favourite": self._favourites,
            rf"GET {api}/filter/(\d+)": self._one_filter,
            f"GET {_AGILE}/board": self._boards,
            f"GET {_AGILE}/board/*": lambda call, id: _heading(self._board(call, id)),
            f"GET {_AGILE}/board/*/configuration": self._configuration,
            f"GET {_AGILE}/board/*/sprint": self._sprints,
            f"GET {_AGILE}/sprint/*": self._one_sprint,
        }

    def _filter(self, saved: Filter, *, with_jql: bool = True) -> Json:
        shown: Json = {"id": saved.id, "name": saved.name}
        if with_jql:
            owner = self._render.user(saved.owner)
            shown |= {"jql": saved.jql, "owner": owner, "favourite": saved.favourite}
        return shown

    def _search_filters(self, call: Call) -> Json:
        name, with_jql = call.params.get("filterName", "").lower(), "jql" in call.words("expand")
        found = [f for f in call.sees(self._site.filters.listed()) if name in f.name.lower()]
        return self._server.paged(call, found, lambda f: self._filter(f, with_jql=with_jql))

    def _favourites(self, call: Call) -> list[Json]:
        return [self._filter(f) for f in call.sees(self._site.filters.listed()) if f.favourite]

    def _one_filter(self, call: Call, id: str) -> Json:
        saved = self._site.filters.get(id)
        if not (saved and saved.listed and call.admitted):
            raise Refusal(400, "The selected filter is not available to you.")
        return self._filter(saved)

    def _boards(self, call: Call) -> Json:
        boards = [board for board in call.sees(self._site.boards.listed()) if board.project.listed]
        if key := call.params.get("projectKeyOrId"):
            project = self._server.project(call, key, 400)
            boards = [board for board in boards if board.project is project]
        if "type" in call.params:
            boards = [board for board in boards if board.type in call.words("type")]
        name = call.params.get("name", "").lower()
        return self._server.paged(call, [b for b in boards if name in b.name.lower()], _heading)

    def _board(self, call: Call, id: str) -> Board:
        board = self._site.boards.get(id)
        if not (board and board.listed and board.project.listed and call.admitted):
            raise Refusal(404, "The requested board cannot be viewed.")
        return board

    def _configuration(self, call: Call, id: str) -> Json:
        board = self._board(call, id)
        columns = [
            {"name": name, "statuses": [{"id": self._site.statuses[s].id} for s in statuses]}
            for name, statuses in board.columns.items()
        ]
        estimation = {"type": "field", "field": {"fieldId": board.estimation_field}}
        optional = {
            "subQuery": board.sub_query and {"query": board.sub_query},
            "estimation": board.estimation_field and estimation,
        }
        return {
            **_heading(board),
            "filter": {"id": board.filter.id},
            "columnConfig": {"columns": columns},
            **without_nulls(optional),
        }

    def _sprints(self, call: Call, id: str) -> Json:
        board = self._board(call, id)
        if board.type == "kanban":
            raise Refusal(400, "The board does not support sprints")
        states = call.words("state", "future,active,closed")
        sprints = [s for s in self._site.sprints.listed() if s.board is board and s.state in states]
        return self._server.paged(call, sprints, lambda s: self._render.sprint(s, "originBoardId"))

    def _one_sprint(self, call: Call, id: str) -> Json:
        """A sprint is open to whoever sees one of its issues, even if its board is private."""
        sprint = self._site.sprints.get(id)
        if not (sprint and sprint.listed and call.admitted):
            raise Refusal(404, "We could not find the sprint.")
        return self._render.sprint(sprint, "originBoardId")


def _heading(board: Board) -> Json:
    return {"id": int(board.id), "name": board.name, "type": board.type}
