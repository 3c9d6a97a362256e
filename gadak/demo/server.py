"""Serves a site over httpx: routing, logins, paging, and the endpoints that both dialects have."""

import base64
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import httpx
import orjson

from gadak.demo import jql
from gadak.demo.adf import Json
from gadak.demo.catalog import Named, Project
from gadak.demo.issue import Issue
from gadak.demo.render import Renderer, comments_of, page, timestamp, worklogs_of
from gadak.demo.search import Search
from gadak.demo.site import Site

T = TypeVar("T")
Login = Literal["good", "bad", "none"]
Hook = Callable[[httpx.Request], object]
Routes = dict[str, Callable[..., Any]]  # "METHOD /path", where each * is passed as an argument


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Call:
    request: httpx.Request
    login: Login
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

    def body(self, **types: type) -> Json:
        """The JSON sent, which may have these keys and no others."""
        if "application/json" not in self.request.headers.get("Content-Type", ""):
            raise Refusal(415, "Unsupported Media Type")
        sent = orjson.loads(self.request.read())
        for name, value in sent.items():
            if name not in types or not (value is None or isinstance(value, types[name])):
                raise Refusal(400, f"Invalid request payload: '{name}'.")
        return {name: value for name, value in sent.items() if value is not None}

    def sees(self, entries: list[T]) -> list[T]:
        return entries if self.admitted else []


class Server(ABC):
    """A handler for `httpx.MockTransport` or respx. Without a `token` the site is public."""

    url: str
    api: str  # path of the REST API below `url`
    comment_page: int | None  # the most comments that one request gives
    worklog_page: int

    def __init__(self, site: Site, token: str | None, render: Renderer) -> None:
        self.site = site
        self.token = token
        self.render = render
        self.page_cap: int | None = None  # no page of any list is longer
        self.lagging: set[str] = set()  # ids that search does not show
        self.requests: list[httpx.Request] = []
        self.before: Hook | None = None  # may edit the site, raise, or return the Response to send
        self._search = Search(site)
        self._lock = threading.Lock()
        self._routes = [
            (re.compile(route.replace("*", "([^/]+)")), handler)
            for route, handler in self.routes().items()
        ]

    def __call__(self, request: httpx.Request) -> httpx.Response:
        self.requests.append(request)
        if self.before and isinstance(instead := self.before(request), httpx.Response):
            return instead
        login = self.login(request)
        call = Call(request, login, admitted=login == "good" or self.token is None)
        with self._lock:
            try:
                status, content = 200, self._dispatch(call)
            except (Refusal, jql.JqlError, orjson.JSONDecodeError) as error:
                status = error.status if isinstance(error, Refusal) else 400
                content = {"errorMessages": [str(error)], "errors": {}}
        headers = {"Content-Type": "application/json;charset=UTF-8", **self.login_headers(login)}
        return httpx.Response(status, headers=headers, content=orjson.dumps(content))

    @abstractmethod
    def login_headers(self, login: Login) -> dict[str, str]: ...

    @abstractmethod
    def deployment(self) -> Json: ...

    @abstractmethod
    def issue(self, call: Call, id: str) -> Json: ...

    def path(self, request: httpx.Request) -> str:
        """The request's path below the site's own."""
        base, path = httpx.URL(self.url).path.rstrip("/"), request.url.path
        return path.removeprefix(base) if path.startswith(f"{base}/") else ""

    def login(self, request: httpx.Request) -> Login:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if not scheme:
            return "none"
        if scheme == "Basic":
            secret = base64.b64decode(secret).decode().partition(":")[2]
        return "good" if self.token in (None, secret) else "bad"

    def routes(self) -> Routes:
        site, render, api = self.site, self.render, self.api

        def listing(catalog: Any, one: Callable[[Any], Json]) -> Callable[[Call], list[Json]]:
            return lambda call: [one(entry) for entry in call.sees(catalog.listed())]

        def named(kind: str) -> Callable[[Named], Json]:
            return lambda entry: render.named(kind, entry)

        link_types = listing(site.link_types, render.link_type)
        return {
            "GET /rest/api/2/serverInfo": self._server_info,
            f"GET {api}/serverInfo": self._server_info,
            f"GET {api}/myself": self._myself,
            f"GET {api}/status": listing(site.statuses, render.status),
            f"GET {api}/priority": listing(site.priorities, named("priority")),
            f"GET {api}/resolution": listing(site.resolutions, named("resolution")),
            f"GET {api}/issuetype": listing(site.types, render.issue_type),
            f"GET {api}/field": listing(site.fields, render.field),
            f"GET {api}/issueLinkType": lambda call: {"issueLinkTypes": link_types(call)},
            f"GET {api}/project/([A-Z][A-Z0-9_]+)": self._one_project,
            f"GET {api}/project/*/versions": self._versions,
            f"GET {api}/issue/*": self.issue,
            f"GET {api}/issue/*/comment": self._comments,
            f"GET {api}/issue/*/worklog": self._worklogs,
        }

    def search(self, call: Call, query: jql.Query, validate: Set[str]) -> list[Issue]:
        if call.admitted:
            return self._search.run(query, set(map(str, self.lagging)), validate=validate)
        # An outsider's view is that of a site with nothing on it.
        return Search(Site()).run(query, set(), validate=validate)

    def find(self, call: Call, id_or_key: object) -> Issue | None:
        issue = self.site.find(str(id_or_key))
        return issue if issue and issue.visible and call.admitted else None

    def require(self, call: Call, id_or_key: str) -> Issue:
        issue = self.find(call, id_or_key)
        if issue is None:
            raise Refusal(404, "Issue does not exist or you do not have permission to see it.")
        return issue

    def page_size(self, asked: int, most: int) -> int:
        return min(asked, most, self.page_cap or most)

    def paged(
        self,
        call: Call,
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

    def _dispatch(self, call: Call) -> Any:
        asked = f"{call.request.method} {self.path(call.request)}"
        for pattern, handler in self._routes:
            if match := pattern.fullmatch(asked):
                return handler(call, *match.groups())
        raise Refusal(404, f"No endpoint {call.request.method} {call.request.url.path}.")

    def _server_info(self, call: Call) -> Json:
        return {
            "baseUrl": self.url,
            "serverTitle": "Nimbus (an invented site)",
            "serverTime": timestamp(self.site.now),
            **self.deployment(),
        }

    def _myself(self, call: Call) -> Json | None:
        if call.login != "good":
            raise Refusal(401, "Client must be authenticated to access this resource.")
        return self.render.user(self.site.me)

    def project(self, call: Call, id_or_key: str, status: int) -> Project:
        for project in call.sees(self.site.projects.listed()):
            if id_or_key in (project.id, project.key):
                return project
        raise Refusal(status, f"No project could be found with key '{id_or_key}'.")

    def _one_project(self, call: Call, key: str) -> Json:
        """A project is also found by the key that it began with."""
        project = self.site.projects.get(key)
        return self.render.project(self.project(call, project.id if project else key, 404))

    def _versions(self, call: Call, key: str) -> list[Json]:
        project = self.project(call, key, 404)
        owner = {"projectId": int(project.id)}
        return [{**self.render.version(v), **owner} for v in project.versions.listed()]

    def _comments(self, call: Call, id: str) -> Json:
        comments = comments_of(self.require(call, id))
        if call.params.get("orderBy") == "-created":
            comments.reverse()
        most = self.comment_page or len(comments)
        one = self.render.comment
        return self.paged(call, comments, one, default=most, most=most, name="comments")

    def _worklogs(self, call: Call, id: str) -> Json:
        issue, most = self.require(call, id), self.worklog_page
        worklogs = [self.render.worklog(issue, worklog) for worklog in worklogs_of(issue)]
        return self.paged(call, worklogs, dict, default=most, most=most, name="worklogs")
