"""A fake Mode workspace, served over httpx."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import format_datetime

import httpx

from gadak.base import times
from gadak.config.credentials import Login
from gadak.demo.adf import Json

URL = "https://mode.nimbus.example"
WORKSPACE = "nimbus"
LOGIN = Login("demo-token", "demo-secret")
_API = f"/api/{WORKSPACE}"


@dataclass
class Report:
    token: str
    name: str | None
    space: str  # its token
    creator: str  # a user name
    edited: datetime
    description: str | None = None
    # Each has a `name`, its `sql`, and `charts` as pairs of title and type.
    queries: Sequence[Json] = ()
    views: int = 0
    runs: list[tuple[datetime, str]] = field(default_factory=list)  # when, and the state

    def render(self) -> Json:
        links = {"creator": {"href": f"/api/{self.creator}"}}
        if self.runs:
            links["last_run"] = {"href": f"{_API}/reports/{self.token}/runs/{len(self.runs)}"}
        good = [at for at, state in self.runs if state == "succeeded"]
        return {
            "token": self.token,
            "name": self.name,
            "description": self.description,
            "space_token": self.space,
            "created_at": times.stamp(self.edited),
            "edited_at": times.stamp(self.edited),
            "last_run_at": times.stamp(self.runs[-1][0]) if self.runs else None,
            "last_successfully_run_at": times.stamp(good[-1]) if good else None,
            "query_count": len(self.queries),
            "chart_count": sum(len(query["charts"]) for query in self.queries),
            "view_count": self.views,
            "_links": links,
        }


class ModeServer:
    """A handler for `httpx.MockTransport`."""

    def __init__(self, now: datetime) -> None:
        self.now = now
        self.spaces: dict[str, str] = {}  # names, by token
        self.users: dict[str, str] = {}  # names, by user name
        self.reports: dict[str, Report] = {}
        self.page_size = 30

    def __call__(self, request: httpx.Request) -> httpx.Response:
        try:
            body = self._answer(request.url.path, int(request.url.params.get("page", 1)))
        except LookupError:
            return httpx.Response(404, json={"message": "not found"})
        date = format_datetime(self.now, usegmt=True)
        return httpx.Response(200, headers={"Date": date}, json=body)

    def _answer(self, path: str, page: int) -> Json:
        match re.sub(f"^{_API}/", "", path).replace("collections", "spaces").split("/"):
            case ["spaces"]:
                spaces = [{"token": token, "name": name} for token, name in self.spaces.items()]
                return self._page("spaces", spaces, page)
            case ["spaces", space, "reports"] if space in self.spaces:
                reports = [each.render() for each in self.reports.values() if each.space == space]
                return self._page("reports", reports, page)
            case ["reports", token]:
                return self.reports[token].render()
            case ["reports", token, "runs", number]:
                return {"state": self.reports[token].runs[int(number) - 1][1]}
            case ["reports", token, "queries"]:
                queries = [
                    {"token": f"{n:012}", "name": query["name"], "raw_query": query["sql"]}
                    for n, query in enumerate(self.reports[token].queries, 1)
                ]
                return {"_embedded": {"queries": queries}}
            case ["reports", token, "queries", number, "charts"]:
                drawn = self.reports[token].queries[int(number) - 1]["charts"]
                charts = [
                    {"token": f"{n:012}", "view": {"chartTitle": title, "selectedChart": type}}
                    for n, (title, type) in enumerate(drawn, 1)
                ]
                return {"_embedded": {"charts": charts}}
            case ["", "api", user]:
                return {"name": self.users[user], "email": f"{user}@nimbus.example"}
        raise LookupError(path)

    def _page(self, name: str, entries: Sequence[Json], number: int) -> Json:
        size = self.page_size
        page = entries[(number - 1) * size : number * size]
        return {"_embedded": {name: page} if page else {}}
