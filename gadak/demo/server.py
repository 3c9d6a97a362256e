"""Serves a site over httpx: routing, paging, and the catalogs that Cloud and Data Center share."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
import orjson

from gadak.demo.adf import Json
from gadak.demo.catalog import Named, Project
from gadak.demo.render import Renderer, page, timestamp
from gadak.demo.site import Site

T = TypeVar("T")
Routes = dict[str, Callable[..., Any]]  # "METHOD /path", where each * is passed as an argument


class Refusal(Exception):
    """Raised by a route to answer with an error status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Call:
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
        return self.answer(Call(request, admitted=True))

    def answer(self, call: Call) -> httpx.Response:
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

        def listing(catalog: Any, one: Callable[[Any], Json]) -> Callable[[Call], list[Json]]:
            return lambda call: [one(entry) for entry in call.sees(catalog.listed())]

        def named(kind: str) -> Callable[[Named], Json]:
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
        return self.render.user(self.site.me)

    def _settings(self, call: Call) -> Json:
        return {"timeTrackingEnabled": True, "timeTrackingConfiguration": self.time_tracking}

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
