"""Jira as a source for the sync."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import httpx

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.config.credentials import Login
from gadak.model.catalog import Catalog, Project
from gadak.model.records import Issue
from gadak.sources.base import Batch, Listed, Sighting
from gadak.sources.batches import chunks, fetch_in_parts, in_parallel
from gadak.sources.errors import LoginError, RefusedError
from gadak.sources.gateway import ask_site_or_gateway, is_gateway
from gadak.sources.http import Client
from gadak.sources.jira.catalogs import Catalogs
from gadak.sources.jira.cloud import Cloud
from gadak.sources.jira.convert import SOURCE_ID, Converter, revision
from gadak.sources.jira.datacenter import DataCenter
from gadak.sources.jira.dialect import Dialect
from gadak.sources.jira.download import Download
from gadak.sources.jira.entries import utc
from gadak.sources.jira.fields import FieldMap
from gadak.sources.jira.payloads import OBJECT, Stub
from gadak.sources.jira.scope import Scope

LOGIN_ADVICE = (
    "Cloud needs JIRA_USER (your e-mail) and JIRA_API_TOKEN; Data Center needs the token alone."
)


class Fetched(NamedTuple):
    issue: Issue
    seen: Catalog  # the entries embedded in it and in the issues that came with it


class JiraSource:
    id = SOURCE_ID
    noun = "issues"
    batch_size = 100
    # Known after `connect`:
    dialect: Dialect
    catalogs: Catalogs
    lookback: timedelta
    workers: int
    # Set before the first `fetch`:
    field_map: FieldMap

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
        self.scope, self._scope = scope.to_json(), scope
        self.account: str | None = None  # the display name of whoever is logged in
        self._workers = workers
        # A parsed reply is ten times the size of its bytes or its records, and each thread that
        # has held one keeps that memory. So one thread parses them all, one at a time.
        self._parser = ThreadPoolExecutor(1)
        scope.query()  # bad JQL should fail before anything is sent
        self._client = Client(
            site, login, login_advice=LOGIN_ADVICE, timeout=timeout, transport=transport
        )

    @property
    def requests(self) -> int:
        return self._client.requests

    def close(self) -> None:
        self._client.close()
        self._parser.shutdown(wait=False, cancel_futures=True)

    def connect(self, notify: Callable[[str], None]) -> datetime:
        self._client.notify = notify
        info = ask_site_or_gateway(self._client, "jira", self._server_info)
        try:
            now = times.parse(str(info.get("serverTime")))
        except (ValueError, OverflowError):
            now = self._client.clock()
        dialect = Cloud if info.get("deploymentType") == "Cloud" else DataCenter
        self.dialect = dialect(self._client)
        self.lookback, self.workers = self.dialect.lookback, self._workers or self.dialect.workers
        self.catalogs = Catalogs(self.dialect, self.workers)
        if is_gateway(self.site):
            self._browse_url = info.get("baseUrl") or self.site
        ask_site_or_gateway(self._client, "jira", self.check_login)
        return now

    def _server_info(self) -> dict[str, Any]:
        try:
            return self._client.get("/rest/api/2/serverInfo", OBJECT)
        except RefusedError as refusal:
            if refusal.status == 403:
                advice = "Ask the site's administrator whether this account and network may use it."
                raise LoginError(f"{refusal} {advice}", refusal.status) from refusal
            raise GadakError(
                f"No Jira answers at {self.site} (HTTP {refusal.status}: {refusal.detail})."
                " Check the address; Data Center may be under a path such as /jira."
            ) from refusal

    def check_login(self) -> None:
        if self._client.login.token:
            self.account = self._client.get(f"{self.dialect.api}/myself", OBJECT).get("displayName")

    def check_projects(self, visible: Sequence[Project]) -> None:
        keys = [project.key for project in visible if project.key]
        check_keys(self.site, self._client.login, self._scope.projects, keys)

    def count(self) -> int | None:
        try:
            return self.dialect.count(self._scope.query())
        except RefusedError:
            return None  # if the query is at fault, the listing says so

    def listing(self, since: datetime | None) -> Iterator[list[Listed]]:
        jql = self._scope.query(since)
        try:
            for page in self.dialect.listing(jql):
                yield [_listed(stub) for stub in page]
        except RefusedError as refusal:
            if refusal.status != 400:
                raise
            message = f"Jira rejected the JQL: {refusal.detail}. The query was: {jql}"
            raise GadakError(message) from refusal

    def revisions(self, ids: Iterable[str]) -> Iterator[list[Listed]]:
        for _, stubs in self._stubs(ids):
            yield [_listed(stub) for stub in stubs]

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        for asked, stubs in self._stubs(ids):
            found = {stub["id"]: stub for stub in stubs}
            for issue_id in asked:
                stub = found.get(issue_id)
                yield self._sighting(stub, now) if stub else Sighting(issue_id, "gone")

    def _stubs(self, ids: Iterable[str]) -> Iterator[tuple[list[str], list[Stub]]]:
        parts = chunks(ids, self.dialect.stubs_at_once)
        return in_parallel(lambda part: (part, self.dialect.stubs(part)), parts, self.workers)

    def _sighting(self, stub: Stub, now: datetime) -> Sighting:
        issue_id, key, current = _listed(stub)
        if not (key and current):
            return Sighting(issue_id, "present")
        updated = utc(stub["fields"]["updated"] or "")
        # Only search can judge JQL, and it has had its time.
        unmatched = self._scope.jql and updated < times.stamp(now - self.lookback)
        outside = unmatched or not self._scope.has_project(key.rpartition("-")[0])
        return Sighting(issue_id, "out_of_scope" if outside else "present", current, updated)

    def fetch(self, ids: Sequence[str]) -> Batch[Fetched]:
        converter = Converter(self.field_map, self._browse_url)
        batch = fetch_in_parts(
            self._client,
            ids,
            lambda part, tries: Download(self.dialect, converter, self._parser).run(part, tries),
        )
        records = [Fetched(issue, converter.seen) for issue in batch.records]
        return Batch(records, batch.failed, batch.absent)


def check_keys(site: str, login: Login, wanted: Sequence[str], visible: Sequence[str]) -> None:
    """Cloud may answer a search in an unknown project with an empty list, so ask this first."""
    who = "this account" if login.token else "anonymous users"
    if not visible:
        raise LoginError(f"{site} shows no project to {who}, so it needs a login. {LOGIN_ADVICE}")
    for key in wanted:
        if key not in visible:
            advice = did_you_mean(key, visible, "Check its key and your permissions.")
            raise GadakError(f"{site} shows no project {key} to {who}. {advice}")


def _listed(stub: Stub) -> Listed:
    key, updated = stub.get("key"), stub.get("fields", {}).get("updated")
    return Listed(stub["id"], key, revision(key, utc(updated)) if key and updated else None)
