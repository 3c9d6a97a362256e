"""Serves a site over httpx as Jira Cloud does: routing, paging, catalogs, boards and issues."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
import orjson

from gadak.demo import adf, catalog
from gadak.demo.adf import Json, Text
from gadak.demo.catalog import (
    FakeBoard,
    FakeFilter,
    FakeIssueType,
    FakeNamed,
    FakeProject,
    FakeSprint,
    FakeUser,
)
from gadak.demo.render import ZONE_NAME, Renderer, history_of, page, timestamp, without_nulls
from gadak.demo.site import URL, FakeChange, FakeComment, FakeIssue, Site

T = TypeVar("T")
Routes = dict[str, Callable[..., Any]]  # "METHOD /path", where each * is passed as an argument

_AGILE = "/rest/agile/1.0"

_WITHOUT_FIELD_ID = ("issuelinks", "issuekey", "worklog", "epic-child")


class Refusal(Exception):
    """Raised by a route to answer with an error status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class ApiRequest:
    """One request, with helpers to read its parameters."""

    request: httpx.Request
    admitted: bool  # False: an anonymous caller on a private site, to whom all lists are empty

    @property
    def params(self) -> httpx.QueryParams:
        return self.request.url.params

    def words(self, name: str, default: str = "") -> list[str]:
        return ",".join(self.params.get_list(name) or [default]).split(",")

    def number(self, name: str, default: int) -> int:
        given = self.params.get(name, str(default))
        if not given.isdecimal():
            raise Refusal(400, f"'{name}' must be a number.")
        return int(given)

    def sees(self, entries: list[T]) -> list[T]:
        """Return those of the entries that this caller may see."""
        return entries if self.admitted else []


class Server(ABC):
    """A handler for `httpx.MockTransport` that lets every caller see the whole site."""

    url: str
    api: str  # path of the REST API below `url`
    renderer: type[Renderer]

    def __init__(self, site: Site) -> None:
        self.site = site
        self.render = self.renderer(site, self.url + self.api)
        self.time_tracking: Json = {"workingHoursPerDay": 8.0, "workingDaysPerWeek": 5.0}
        self._lock = threading.Lock()
        self._routes = [
            (re.compile(route.replace("*", "([^/]+)")), handler)
            for route, handler in self.routes().items()
        ]

    def __call__(self, request: httpx.Request) -> httpx.Response:
        return self.answer(ApiRequest(request, admitted=True))

    def answer(self, call: ApiRequest) -> httpx.Response:
        with self._lock:
            try:
                status, content = 200, self._dispatch(call)
            except Refusal as refusal:
                status, content = refusal.status, {"errorMessages": [str(refusal)], "errors": {}}
        headers = {"Content-Type": "application/json;charset=UTF-8"}
        return httpx.Response(status, headers=headers, content=orjson.dumps(content))

    @abstractmethod
    def deployment(self) -> Json:
        """Return what `serverInfo` says about the product and its version."""

    def path(self, request: httpx.Request) -> str:
        """Return the request's path below the site's own."""
        base, path = httpx.URL(self.url).path.rstrip("/"), request.url.path
        return path.removeprefix(base) if path.startswith(f"{base}/") else ""

    def page_size(self, asked: int, most: int) -> int:
        return min(asked, most)

    def routes(self) -> Routes:
        site, render, api = self.site, self.render, self.api

        def listing(catalog: Any, one: Callable[[Any], Json]) -> Callable[[ApiRequest], list[Json]]:
            return lambda call: [one(entry) for entry in call.sees(catalog.listed())]

        def named(kind: str) -> Callable[[FakeNamed], Json]:
            return lambda entry: render.named(kind, entry)

        link_types = listing(site.link_types, render.link_type)
        return {
            "GET /rest/api/2/serverInfo": self._server_info,
            f"GET {api}/serverInfo": self._server_info,
            f"GET {api}/myself": self._myself,
            f"GET {api}/configuration": self._settings,
            f"GET {api}/status": listing(site.statuses, render.status),
            f"GET {api}/priority": listing(site.priorities, named("priority")),
            f"GET {api}/resolution": listing(site.resolutions, named("resolution")),
            f"GET {api}/issuetype": listing(site.types, render.issue_type),
            f"GET {api}/field": listing(site.fields, render.field),
            f"GET {api}/issueLinkType": lambda call: {"issueLinkTypes": link_types(call)},
            f"GET {api}/project/([A-Z][A-Z0-9_]+)": self._one_project,
            f"GET {api}/project/*/versions": self._versions,
        }

    def paged(
        self,
        call: ApiRequest,
        entries: Sequence[T],
        one: Callable[[T], Json],
        *,
        default: int = 50,
        most: int = 50,
        name: str = "values",
    ) -> Json:
        start = call.number("startAt", 0)
        size = self.page_size(call.number("maxResults", default), most)
        values = [one(entry) for entry in entries[start : start + size]]
        reply = {**page(name, values, len(entries), start), "maxResults": size}
        return {**reply, "isLast": start + size >= len(entries)} if name == "values" else reply

    def _dispatch(self, call: ApiRequest) -> Any:
        asked = f"{call.request.method} {self.path(call.request)}"
        for pattern, handler in self._routes:
            if match := pattern.fullmatch(asked):
                return handler(call, *match.groups())
        raise Refusal(404, f"No endpoint {call.request.method} {call.request.url.path}.")

    def _server_info(self, call: ApiRequest) -> Json:
        return {
            "baseUrl": self.url,
            "serverTitle": "Nimbus (an invented site)",
            "serverTime": timestamp(self.site.now),
            **self.deployment(),
        }

    def _myself(self, call: ApiRequest) -> Json | None:
        return self.render.user(self.site.me)

    def _settings(self, call: ApiRequest) -> Json:
        return {"timeTrackingEnabled": True, "timeTrackingConfiguration": self.time_tracking}

    def project(self, call: ApiRequest, id_or_key: str, status: int) -> FakeProject:
        for project in call.sees(self.site.projects.listed()):
            if id_or_key in (project.id, project.key):
                return project
        raise Refusal(status, f"No project could be found with key '{id_or_key}'.")

    def _one_project(self, call: ApiRequest, key: str) -> Json:
        """Serve one project, by its present key or its first one."""
        project = self.site.projects.get(key)
        return self.render.project(self.project(call, project.id if project else key, 404))

    def _versions(self, call: ApiRequest, key: str) -> list[Json]:
        project = self.project(call, key, 404)
        owner = {"projectId": int(project.id)}
        return [{**self.render.version(v), **owner} for v in project.versions.listed()]


class BoardRoutes:
    def __init__(self, server: Server) -> None:
        self._server, self._site, self._render = server, server.site, server.render

    def routes(self, *, filter_search: bool = False) -> Routes:
        """Return the routes. Only Cloud has `filter_search`."""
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

    def _filter(self, saved: FakeFilter, *, with_jql: bool = True) -> Json:
        shown: Json = {"id": saved.id, "name": saved.name}
        if with_jql:
            owner = self._render.user(saved.owner)
            shown |= {"jql": saved.jql, "owner": owner, "favourite": saved.favourite}
        return shown

    def _search_filters(self, call: ApiRequest) -> Json:
        name, with_jql = call.params.get("filterName", "").lower(), "jql" in call.words("expand")
        found = [f for f in call.sees(self._site.filters.listed()) if name in f.name.lower()]
        return self._server.paged(call, found, lambda f: self._filter(f, with_jql=with_jql))

    def _favourites(self, call: ApiRequest) -> list[Json]:
        return [self._filter(f) for f in call.sees(self._site.filters.listed()) if f.favourite]

    def _one_filter(self, call: ApiRequest, id: str) -> Json:
        saved = self._site.filters.get(id)
        if not (saved and saved.listed and call.admitted):
            raise Refusal(400, "The selected filter is not available to you.")
        return self._filter(saved)

    def _boards(self, call: ApiRequest) -> Json:
        boards = [board for board in call.sees(self._site.boards.listed()) if board.project.listed]
        if key := call.params.get("projectKeyOrId"):
            project = self._server.project(call, key, 400)
            boards = [board for board in boards if board.project is project]
        if "type" in call.params:
            boards = [board for board in boards if board.type in call.words("type")]
        name = call.params.get("name", "").lower()
        return self._server.paged(call, [b for b in boards if name in b.name.lower()], _heading)

    def _board(self, call: ApiRequest, id: str) -> FakeBoard:
        board = self._site.boards.get(id)
        if not (board and board.listed and board.project.listed and call.admitted):
            raise Refusal(404, "The requested board cannot be viewed.")
        return board

    def _configuration(self, call: ApiRequest, id: str) -> Json:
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

    def _sprints(self, call: ApiRequest, id: str) -> Json:
        board = self._board(call, id)
        if board.type == "kanban":
            raise Refusal(400, "The board does not support sprints")
        states = call.words("state", "future,active,closed")
        sprints = [s for s in self._site.sprints.listed() if s.board is board and s.state in states]
        return self._server.paged(call, sprints, lambda s: self._render.sprint(s, "originBoardId"))

    def _one_sprint(self, call: ApiRequest, id: str) -> Json:
        """Serve a sprint to whoever sees one of its issues, even if its board is private."""
        sprint = self._site.sprints.get(id)
        if not (sprint and sprint.listed and call.admitted):
            raise Refusal(404, "We could not find the sprint.")
        return self._render.sprint(sprint, "originBoardId")


def _heading(board: FakeBoard) -> Json:
    return {"id": int(board.id), "name": board.name, "type": board.type}


class CloudRenderer(Renderer):
    def user_id(self, user: FakeUser) -> str:
        return user.id

    def identity(self, user: FakeUser) -> Json:
        return {"accountId": user.id, "accountType": "atlassian"}

    def text(self, text: Text | None) -> Json | None:
        return adf.document(text)

    def sprint_value(self, sprint: FakeSprint) -> Json:
        return self.sprint(sprint, "boardId")

    def issue_type(self, type: FakeIssueType) -> Json:
        return {**super().issue_type(type), "hierarchyLevel": type.level}

    def comment(self, comment: FakeComment) -> Json:
        return {**super().comment(comment), "jsdPublic": not comment.internal}

    def change(self, change: FakeChange) -> Json:
        item = super().change(change)
        if change.field_id in ("parent", catalog.EPIC_LINK) or change.field_name == "Parent Link":
            return {**item, "field": "IssueParentAssociation", "fieldtype": "jira"}
        if change.field_id in _WITHOUT_FIELD_ID:
            return item
        return {**item, "fieldId": change.field_id}


class CloudDemoServer(Server):
    """Answers what a first sync of the whole site asks. It reads no JQL and checks no login."""

    url = URL
    api = "/rest/api/3"
    renderer = CloudRenderer

    def routes(self) -> Routes:
        return {
            **super().routes(),
            **BoardRoutes(self).routes(filter_search=True),
            f"POST {self.api}/search/jql": self._search_page,
            f"POST {self.api}/issue/bulkfetch": self._bulk_issues,
            f"GET {self.api}/project/search": self._projects,
        }

    def deployment(self) -> Json:
        version = {"version": "1001.0.0-SNAPSHOT", "versionNumbers": [1001, 0, 0]}
        return {"deploymentType": "Cloud", "serverTimeZone": ZONE_NAME, **version}

    def _search_page(self, call: ApiRequest) -> Json:
        issues = self._issues(list(self.site.issues.values()), ["key"], expand=[])
        return {"issues": issues, "isLast": True}

    def _bulk_issues(self, call: ApiRequest) -> Json:
        body = orjson.loads(call.request.read())
        issues = [self.site.issue(id) for id in body["issueIdsOrKeys"]]
        return {"issues": self._issues(issues, body["fields"], body.get("expand", []))}

    def _issues(
        self,
        issues: list[FakeIssue],
        fields: list[str],
        expand: list[str],
        comments: int = 20,
        entries: int = 40,
    ) -> list[Json]:
        rendered = self.render.issues(issues, fields, comments)
        if "changelog" in expand:
            for issue, payload in zip(issues, rendered, strict=True):
                newest = [self.render.entry(entry) for entry in history_of(issue)[::-1][:entries]]
                payload["changelog"] = page("histories", newest, len(issue.history))
        return rendered

    def _projects(self, call: ApiRequest) -> Json:
        projects = sorted(call.sees(self.site.projects.listed()), key=lambda project: project.key)
        if keys := call.params.get_list("keys"):
            projects = [project for project in projects if project.key in keys]
        return self.paged(call, projects, self.render.project, most=100)
