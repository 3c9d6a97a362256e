"""A fake Mode workspace, served over httpx, and the invented dashboards in it."""

import re
import sqlite3
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from email.utils import format_datetime
from importlib.resources import files

import httpx

from gadak.base import times
from gadak.base.progress import Progress
from gadak.config.credentials import Login
from gadak.demo.adf import Json
from gadak.demo.script import Dice
from gadak.demo.site import Site
from gadak.sources.mode import ModeSource
from gadak.sync.base import Options, Outcome
from gadak.sync.mode import sync_mode

URL = "https://mode.nimbus.example"
WORKSPACE = "nimbus"
LOGIN = Login("demo-token", "demo-secret")
_API = f"/api/{WORKSPACE}"

_DAYS = 42
_HOUR = timedelta(hours=1)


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
    """Serves Mode's API as a handler for `httpx.MockTransport`."""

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


class Dashboards:
    def __init__(self, site: Site) -> None:
        """Make the dashboards, and link to one of them from a comment on one of the issues."""
        story = tomllib.loads(files("gadak.demo").joinpath("mode.toml").read_text(encoding="utf-8"))
        self._end, self._entries = site.now, story["reports"]
        self._server = server = ModeServer(site.now)
        server.spaces, server.users = story["spaces"], story["users"]
        for entry in self._entries:
            token, made = entry["token"], site.issue(entry["after"]).created + _HOUR
            given = ("token", "name", "description", "space", "creator", "queries", "views")
            report = Report(**{name: entry[name] for name in given}, edited=made)
            report.runs.append((made, "succeeded"))
            server.reports[token] = report
            if "linked_from" in entry:
                issue = site.issue(entry["linked_from"])
                link = f"The numbers are at {URL}/{WORKSPACE}/reports/{token}"
                issue.comment(link, at=max(issue.updated, made), by=server.users[report.creator])

    def sync_daily(self, db: sqlite3.Connection) -> Outcome:
        """Sync once a day, so that views add up. Return the outcome of the first sync."""
        dice, outcomes = Dice(1), []
        options = Options(clock=lambda: self._server.now)
        for days_left in range(_DAYS, -1, -1):
            self._server.now = self._end - timedelta(days=days_left)
            self._pass_a_day(dice)
            transport = httpx.MockTransport(self._server)
            source = ModeSource(URL, WORKSPACE, LOGIN, rate_limit=None, transport=transport)
            outcomes.append(sync_mode(db, source, options, Progress()))
        return outcomes[0]

    def _pass_a_day(self, dice: Dice) -> None:
        morning = self._server.now - 18 * _HOUR
        for entry in self._entries:
            report = self._server.reports[entry["token"]]
            share = dice.between(0.5, 1.5) if morning.weekday() < 5 else 0.1
            report.views += round(entry["daily"] * share)
            if entry["daily"]:
                is_last = self._server.now == self._end
                state = entry.get("last_run", "succeeded") if is_last else "succeeded"
                report.runs.append((morning, state))
