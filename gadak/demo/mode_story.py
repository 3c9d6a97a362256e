"""Nimbus's dashboards, and the weeks in which they were viewed. All of it is invented."""

import sqlite3
import tomllib
from datetime import timedelta
from importlib.resources import files

import httpx

from gadak.base.progress import Progress
from gadak.demo.mode_server import LOGIN, URL, WORKSPACE, ModeServer, Report
from gadak.demo.script import Dice
from gadak.demo.site import Site
from gadak.sources.mode.source import ModeSource
from gadak.sync.mode import sync_mode
from gadak.sync.outcome import Outcome
from gadak.sync.steps import Options

_DAYS = 42
_HOUR = timedelta(hours=1)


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
