"""Jira as a source for the sync."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar

import httpx

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.config.addresses import is_gateway
from gadak.config.credentials import Login
from gadak.model.catalog import ListName, Project
from gadak.sources.base import Batch, Listed, Sighting, Source, chunks, fetch_in_parts, in_parallel
from gadak.sources.http.client import Client
from gadak.sources.http.errors import LoginError, MissingScopeError, NoSiteError, RefusedError
from gadak.sources.http.gateway import ask_site_or_gateway
from gadak.sources.jira.convert import SOURCE_ID
from gadak.sources.jira.dialects import Cloud, DataCenter, Dialect
from gadak.sources.jira.download import Converting, Download, listed, look_up
from gadak.sources.jira.payloads import OBJECT, Stub
from gadak.sources.jira.scope import Scope, all_of
from gadak.sources.jira.side_lists import (
    KINDS,
    SCOPES,
    Agile,
    Catalogs,
    Filters,
    SideLists,
    resolve_saved,
)

T = TypeVar("T")

LOGIN_ADVICE = (
    "Cloud needs JIRA_USER (your e-mail) and JIRA_API_TOKEN; Data Center needs the token alone."
)


class Account(NamedTuple):
    """Whoever is logged in. Without a login, all is None."""

    id: str | None = None
    name: str | None = None
    zone: str | None = None


class JiraSource(Source[Any, Converting[Any]]):
    id = SOURCE_ID
    noun = "issues"
    batch_size = 100
    # Known after `connect`:
    dialect: Dialect
    side_lists: SideLists
    catalogs: Catalogs
    agile: Agile
    filters: Filters
    lookback: timedelta
    workers: int

    def __init__(
        self,
        site: str,
        login: Login,
        scope: Scope,
        *,
        workers: int | None = None,
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.site = self._browse_url = site
        self.has_login, self.account = bool(login.token), Account()
        self._lost_projects: dict[str, str] = {}  # advice, by project key
        self._use_scope(scope)
        self._has_checked_projects = False
        self._visible_projects: list[str] | None = None  # their keys, once this run has read them
        self._started_listings: dict[str, Iterator[list[Stub]]] = {}  # by their JQL
        self._workers = workers
        self._background = ThreadPoolExecutor(1)
        scope.query()  # bad JQL should fail before anything is sent
        self._client = Client(
            site, login, login_advice=LOGIN_ADVICE, timeout=timeout, transport=transport
        )

    @property
    def requests(self) -> int:
        return self._client.requests

    def close(self) -> None:
        self._client.close()
        self._background.shutdown(wait=False, cancel_futures=True)

    def connect(self, notify: Callable[[str], None]) -> datetime:
        self._client.notify = notify
        info = ask_site_or_gateway(self._client, "jira", self._server_info)
        now = _stated_time(info) or self._client.clock()
        dialect = Cloud if info.get("deploymentType") == "Cloud" else DataCenter
        self.dialect = dialect(self._client)
        self.lookback, self.workers = self.dialect.lookback, self._workers or self.dialect.workers
        self._client.limit_in_flight(self.workers)
        self.side_lists = SideLists(self.workers, self.check_login)
        self.catalogs = Catalogs(self.dialect, self.side_lists, self.workers)
        self.agile = Agile(self.dialect, self.side_lists)
        self.filters = Filters(self.dialect, self.side_lists)
        if is_gateway(self.site):
            self._browse_url = info.get("baseUrl") or self.site
        ask_site_or_gateway(self._client, "jira", self.check_login)
        self._use_scope(resolve_saved(self._scope, self.filters, self.agile))
        return now

    def _use_scope(self, scope: Scope) -> None:
        self.scope = scope.to_json()
        self._scope = self._visible_scope = scope
        self.scope_filter, self.scope_board = scope.filter_id, scope.board_id
        self.scope_jql = scope.jql

    def _server_info(self) -> dict[str, Any]:
        try:
            return self._client.get("/rest/api/2/serverInfo", OBJECT)
        except RefusedError as refusal:
            if refusal.status == 403:
                advice = "Ask the site's administrator whether this account and network may use it."
                raise LoginError(f"{refusal} {advice}", refusal.status) from refusal
            raise NoSiteError(
                f"No Jira answers at {self.site} (HTTP {refusal.status}: {refusal.detail})."
                " Check the address; Data Center may be under a path such as /jira."
            ) from refusal

    def check_login(self) -> None:
        if self.has_login:
            me = self._client.get(f"{self.dialect.api}/myself", OBJECT)
            ids = (me.get(name) for name in ("accountId", "key", "name"))
            details = next(filter(None, ids), None), me.get("displayName"), me.get("timeZone")
            self.account = Account(*(text if isinstance(text, str) else None for text in details))

    def in_background(self, work: Callable[[], T]) -> Future[T]:
        """Start work that sends requests. It ends when the source is closed."""
        return self._background.submit(work)

    def site_lists(
        self, tables: Sequence[str], *, lost_before: Collection[str] = ()
    ) -> dict[str, list[Any]]:
        """Fetch catalogs. If `projects` is among them, check the scope against it.

        `lost_before` has the projects that the last sync found lost. They stay lost if the list of
        projects cannot be read.
        """
        lists = self.catalogs.site_lists(tables)
        if "projects" in lists:
            self._find_lost_projects(lists["projects"])
        elif "projects" in tables:
            advice = "was not shown at the last sync, and now the list of projects cannot be read."
            still_lost = (key for key in self._scope.projects if key in lost_before)
            self._leave_out({key: f"Project {key} {advice}" for key in still_lost})
        self._has_checked_projects = self._has_checked_projects or "projects" in tables
        return lists

    def is_in_view(self, project_key: str) -> bool:
        """Tell whether a project is in the scope and, as far as is known, still on the site."""
        return self._visible_scope.has_project(project_key)

    def explain_list_failure(self, name: ListName, error: GadakError) -> str:
        """Return why a side list failed, with the scopes that it needs if they may be the cause."""
        if not (isinstance(error, LoginError) and error.status == 401 and self.has_login):
            return str(error)
        # The login was checked again after this refusal, so the token itself is good.
        cause = f"{self.site} takes the login, but not for this list ({error.evidence})."
        if name.kind in KINDS:
            return f"{cause} For boards and sprints, a scoped token needs: {', '.join(SCOPES)}."
        return str(error) if isinstance(error, MissingScopeError) else cause

    def count(self) -> int | None:
        try:
            return self.dialect.count(self._visible_scope.query())
        except RefusedError:
            # If the query itself is at fault, the listing says so.
            return self.count() if self.check_projects() else None

    def start_whole_listing(self) -> None:
        """Ask for the first page while the catalogs are being fetched, which saves a round trip."""
        jql = self._visible_scope.query()
        pages = self.dialect.listing(jql)
        first_page = self.in_background(lambda: next(pages))

        def resumed() -> Iterator[list[Stub]]:
            yield first_page.result()
            yield from pages

        self._started_listings[jql] = resumed()

    def listing(self, since: datetime | None, context: object) -> Iterator[list[Listed]]:
        if since is None:
            self.check_projects()  # Cloud answers with no issues where Data Center refuses.
        jql = self._visible_scope.query(since)
        try:
            for page in self._started_listings.pop(jql, None) or self.dialect.listing(jql):
                yield [listed(stub) for stub in page]
        except RefusedError as refusal:
            if refusal.status != 400:
                raise
            message = f"Jira rejected the JQL: {refusal.detail}. The query was: {jql}"
            raise GadakError(message) from refusal

    def revisions(self, ids: Iterable[str]) -> Iterator[list[Listed]]:
        parts = chunks(ids, self.dialect.stubs_at_once)
        for stubs in in_parallel(self.dialect.stubs, parts, self.workers):
            yield [listed(stub) for stub in stubs]

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        return look_up(self.dialect, self._scope, self._visible_scope, ids, self.workers)

    def matching_keys(self, jql: str | None) -> set[str]:
        """Return the keys of the issues in the scope that match, by the site's own search."""
        self.check_projects()
        pages = self.dialect.listing(all_of([self._visible_scope.query(), jql]) or "")
        return {stub.get("key") or stub["id"] for page in pages for stub in page}

    def check_projects(self) -> bool:
        """Check the scope's projects, unless this run has. Return True if that narrows it."""
        if self._has_checked_projects or not (self._scope.projects or self._scope.exclude_projects):
            return False
        self.site_lists(["projects"])
        return self._visible_scope != self._scope

    def lost_projects(self) -> dict[str, str]:
        return self._lost_projects

    def hidden_projects(self, keys: Iterable[str]) -> dict[str, str]:
        """Return advice for each of these projects that the site does not show, by its key.

        This is for a scope that names no projects. One that does has `lost_projects`.
        """
        keys = [key for key in keys if self._scope.has_project(key)]
        if self._scope.projects or not keys:
            return {}
        if not self._has_checked_projects:
            self.site_lists(["projects"])
        if (visible := self._visible_projects) is None:
            advice = "may be hidden: some of its issues are gone, and projects cannot be listed."
            return {key: f"Project {key} {advice}" for key in keys}
        return {
            key: f"{_no_project(self.site, self._client.login, key, ())} Its issues stay in the"
            " mirror. If it was deleted, run with --allow-removal."
            for key in keys
            if key not in visible and self.catalogs.present_key(key) not in visible
        }

    def _find_lost_projects(self, projects: Sequence[Project]) -> None:
        scope = self._scope
        visible = self._visible_projects = [project.key for project in projects if project.key]
        check_keys(self.site, self._client.login, (), visible)
        lost = {
            key: self._explain_lost(key, visible) for key in scope.projects if key not in visible
        }
        self._leave_out(lost)
        excluded = tuple(key for key in scope.exclude_projects if key in visible)
        self._visible_scope = replace(self._visible_scope, exclude_projects=excluded)

    def _leave_out(self, lost: dict[str, str]) -> None:
        """Keep lost projects out of queries, which Data Center would refuse as a whole."""
        self._lost_projects = lost
        remaining = tuple(key for key in self._scope.projects if key not in lost)
        if lost and not remaining:
            raise GadakError(" ".join(lost.values()))
        self._visible_scope = replace(self._scope, projects=remaining)

    def _explain_lost(self, key: str, visible: Sequence[str]) -> str:
        if (new_key := self.catalogs.present_key(key)) in visible:
            return f"Project {key} is now called {new_key}. Change its key in the scope."
        return (
            f"{_no_project(self.site, self._client.login, key, visible)}"
            " If it was closed or archived, take it out of the scope."
        )

    def fetch(self, ids: Sequence[str], context: Converting[T]) -> Batch[T]:
        return fetch_in_parts(
            self._client,
            ids,
            lambda part, tries: Download(self.dialect, context, self._browse_url).run(part, tries),
        )


def _stated_time(server_info: dict[str, Any]) -> datetime | None:
    """Return the site's clock, unless what it says cannot be today's date."""
    try:
        stated = times.parse(str(server_info.get("serverTime")))
    except (ValueError, OverflowError):
        return None
    return stated if 2000 <= stated.year < 2200 else None


def check_keys(site: str, login: Login, wanted: Sequence[str], visible: Sequence[str]) -> None:
    """Raise unless the account sees some project, and each of those that are wanted."""
    if not visible:
        raise LoginError(
            f"{site} shows no project to {_who(login)}, so it needs a login. {LOGIN_ADVICE}"
        )
    for key in wanted:
        if key not in visible:
            raise GadakError(_no_project(site, login, key, visible))


def _no_project(site: str, login: Login, key: str, visible: Sequence[str]) -> str:
    advice = did_you_mean(key, visible, "Check its key and your permissions.")
    return f"{site} shows no project {key} to {_who(login)}. {advice}"


def _who(login: Login) -> str:
    return "this account" if login.token else "anonymous users"
