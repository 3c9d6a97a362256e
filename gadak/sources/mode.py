"""Mode's dashboards as a source for the sync, and the shapes of its replies.

Mode cannot list what changed, so every run lists each report. That also brings views and run times.
"""

import hashlib
import itertools
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, TypeVar

import httpx
from pydantic import AliasPath, Field

from gadak.base.errors import GadakError
from gadak.config.credentials import Login
from gadak.sources.base import (
    ATTEMPTS_ALONE,
    Batch,
    IncompleteListingError,
    Listed,
    Sighting,
    Source,
    fetch_in_parts,
    in_parallel,
)
from gadak.sources.http.client import Client, RateLimit
from gadak.sources.http.errors import RefusedError, ServerError, unless_refused
from gadak.sources.lenient import Count, LenientModel, Records, Stamp, loads, read_each


def _link(name: str) -> Any:
    return Field(None, validation_alias=AliasPath("_links", name, "href"))


class Resource(LenientModel):
    """Anything that Mode names by a token."""

    token: str = Field(pattern=r"^[\w-]{1,100}$")  # it becomes part of a path
    name: str | None = None
    description: str | None = None


class SpacePayload(Resource):
    viewable: bool | None = Field(None, validation_alias="viewable?")


class ReportPayload(Resource):
    space_token: str | None = None
    archived: bool | None = None
    created_at: Stamp | None = None
    edited_at: Stamp | None = None
    last_saved_at: Stamp | None = None
    last_run_at: Stamp | None = None
    last_successfully_run_at: Stamp | None = None
    query_count: Count | None = None
    chart_count: Count | None = None
    view_count: Count | None = None
    creator_link: str | None = _link("creator")
    run_link: str | None = _link("last_run")


class QueryPayload(Resource):
    raw_query: str | None = None


class ChartPayload(Resource):
    view: dict[str, Any] | None = None
    view_vegas: dict[str, Any] | None = None

    @property
    def title(self) -> str | None:
        return self._setting("title", "chartTitle")

    @property
    def type(self) -> str | None:
        return self._setting("chartType", "selectedChart")

    def _setting(self, *names: str) -> str | None:
        """Return the first of these settings that holds a text."""
        values = map((self.view or self.view_vegas or {}).get, names)
        return next((value for value in values if value and isinstance(value, str)), None)


class UserPayload(LenientModel):
    username: str | None = None
    name: str | None = None
    email: str | None = None


class RunPayload(LenientModel):
    state: str | None = None


def embedded_list(reply: object, name: str, is_later_page: bool) -> list[object]:
    """Return the entries of a reply that is a list.

    A reply without `_embedded` is not a list at all. Only a page past the end may lack it.
    """
    if not isinstance(reply, dict):
        raise ValueError("the reply is not an object")
    if reply.get("_embedded") is None and not is_later_page:
        raise ValueError("the reply has no _embedded list")
    embedded = reply.get("_embedded") or {}
    entries = (embedded.get(name) or []) if isinstance(embedded, dict) else None
    if not isinstance(entries, list):
        raise ValueError(f"_embedded.{name} is not a list")
    return entries


M = TypeVar("M", bound=LenientModel)
R = TypeVar("R", bound=Resource)

URL = "https://app.mode.com"
LOGIN_ADVICE = "Set MODE_API_TOKEN and MODE_API_SECRET to an API token of the workspace."
# Mode allows 40 requests in 10 s, and they do not arrive as evenly as they leave.
MAX_REQUESTS, PER_SECONDS = 38, 11
# There is one for the process, so that it holds across the runs of a watch.
RATE_LIMIT = RateLimit(MAX_REQUESTS, PER_SECONDS)
_PAGE_SIZE = 30


class QueryWithCharts(NamedTuple):
    query: QueryPayload
    charts: list[ChartPayload]


class FetchedReport(NamedTuple):
    """A report with all that changes only when someone edits or moves it."""

    report: ReportPayload
    space: SpacePayload | None
    revision: str
    queries: list[QueryWithCharts]
    left_out: list[str]  # the values, queries and charts that could not be read


class ModeSource(Source[FetchedReport, Collection[str]]):
    """One workspace. Its context is the tokens of the spaces that the mirror has."""

    id = "mode"
    noun = "dashboards"
    lookback = timedelta(hours=1)
    batch_size = 5
    workers = 4
    now: datetime  # the site's clock, known after `connect`

    def __init__(
        self,
        url: str,
        workspace: str,
        login: Login,
        exclude_spaces: Sequence[str] = (),
        *,
        rate_limit: RateLimit | None,
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.site, self._api = f"{url}/{workspace}", f"/api/{workspace}"
        self.scope = json.dumps({"exclude_spaces": sorted(exclude_spaces)})
        self.reports: dict[str, ReportPayload] = {}  # those that this run has seen, by token
        self.unread_spaces: dict[str, str] = {}  # the cause, by token
        self._excluded = set(exclude_spaces)
        self._spaces: dict[str, SpacePayload] = {}
        self._has_listed = False
        self._client = Client(
            url,
            login,
            login_advice=LOGIN_ADVICE,
            accept="application/hal+json",
            timeout=timeout,
            transport=transport,
            rate_limit=rate_limit,
        )

    @property
    def requests(self) -> int:
        return self._client.requests

    def close(self) -> None:
        self._client.close()

    def connect(self, notify: Callable[[str], None]) -> datetime:
        self._client.notify = notify
        list_spaces = partial(self._all_pages, "/spaces", SpacePayload)
        try:
            # Only an admin may list the spaces of others.
            spaces = unless_refused(lambda: list_spaces(filter="all"), 403) or list_spaces()
        except RefusedError as refusal:
            advice = "Check `workspace` under [mode], and that the token is that workspace's."
            raise GadakError(f"{refusal} {advice}") from refusal
        self._spaces = {space.token: space for space in spaces.readable}
        if spaces.faults:
            self.unread_spaces["?"] = f"A space could not be read ({spaces.faults[0]})."
        self.now = self._client.clock()
        return self.now

    def check_login(self) -> None:
        self._list("/spaces", SpacePayload)

    def count(self) -> int | None:
        return None

    def listing(self, since: datetime | None, context: Collection[str]) -> Iterator[list[Listed]]:
        if not self._has_listed:
            self._list_every_space(context)
        yield [Listed(token, token, self._revision(each)) for token, each in self.reports.items()]
        if self.unread_spaces:
            advice = "To leave a space out, add its token to `exclude_spaces` under [mode]."
            raise IncompleteListingError(" ".join([*self.unread_spaces.values(), advice]))

    def _list_every_space(self, mirrored_spaces: Collection[str]) -> None:
        spaces = [
            space
            for space in self._spaces.values()
            if space.token not in self._excluded
            and (space.viewable is not False or space.token in mirrored_spaces)
        ]
        causes = in_parallel(self._list_reports, spaces, self.workers)
        for space, cause in zip(spaces, causes, strict=True):
            if cause:
                self.unread_spaces[space.token] = (
                    f"The space {space.name or space.token} could not be listed"
                    f" (its token is {space.token}): {cause}"
                )
        self._has_listed = True

    def _list_reports(self, space: SpacePayload) -> str | None:
        """Note a space's reports. Return why the list is not whole, if it is not."""
        if space.viewable is False:
            return "This token has lost the permission to view it."
        try:
            reports, faults = self._all_pages(f"/spaces/{space.token}/reports", ReportPayload)
        except (RefusedError, ServerError) as error:
            return str(error)
        for report in reports:
            report.space_token = report.space_token or space.token
            self.reports[report.token] = report
        return f"One of its reports is unreadable ({faults[0]})." if faults else None

    def revisions(self, ids: Iterable[str]) -> Iterator[list[Listed]]:
        return iter(())

    def _revision(self, report: ReportPayload) -> str:
        """Sum up what an edit changes. Saving a chart moves `last_saved_at`, not `edited_at`."""
        space = self._space(report)
        parts = [
            [report.name, report.description, report.edited_at, report.last_saved_at],
            [report.query_count, report.chart_count, report.space_token],
            space and [space.name, space.description],
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def _space(self, report: ReportPayload) -> SpacePayload | None:
        return self._spaces.get(report.space_token or "")

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        def sighting(token: str) -> Sighting:
            try:
                return self._sighting(token)
            except (RefusedError, ServerError):
                # An error is not a deletion. Without a revision it is fetched, or fails by name.
                return Sighting(token, "present")

        return in_parallel(sighting, ids, self.workers)

    def _sighting(self, token: str) -> Sighting:
        self.reports.pop(token, None)
        ask = partial(self._get, f"{self._api}/reports/{token}", ReportPayload)
        if (report := unless_refused(ask, 403, 404, 410)) is None:
            return Sighting(token, "gone")
        if report.space_token in self._excluded:
            return Sighting(token, "out_of_scope")
        self.reports[token] = report
        return Sighting(token, "present", self._revision(report), report.edited_at)

    def fetch(self, ids: Sequence[str], context: Collection[str]) -> Batch[FetchedReport]:
        return fetch_in_parts(self._client, ids, self._download)

    def _download(self, ids: Sequence[str], attempts: int) -> Batch[FetchedReport]:
        batch: Batch[FetchedReport] = Batch()
        for token in ids:
            try:
                if fetched := self._fetch_unless_gone(token, attempts):
                    batch.records.append(fetched)
                else:
                    batch.absent.append(token)
            except RefusedError as refusal:
                batch.failed[token] = str(refusal)
        return batch

    def _fetch_unless_gone(self, token: str, attempts: int) -> FetchedReport | None:
        if token not in self.reports and self._sighting(token).verdict != "present":
            return None
        try:
            return self._with_queries(self.reports[token], attempts)
        except RefusedError:
            if self._sighting(token).verdict == "present":
                raise
            return None

    def _with_queries(self, report: ReportPayload, attempts: int) -> FetchedReport:
        path = f"/reports/{report.token}/queries"
        queries, faults = self._list(path, QueryPayload, attempts)
        left_out = [*report.dropped, *(f"a query ({fault})" for fault in faults)]
        revision = self._revision(report)
        parts = []
        for query in queries:
            charts: list[ChartPayload] = []
            try:
                if report.chart_count != 0:
                    charts_path = f"{path}/{query.token}/charts"
                    charts, faults = self._list(charts_path, ChartPayload, ATTEMPTS_ALONE)
                    left_out += [f"a chart ({fault})" for fault in faults]
            except (RefusedError, ServerError) as error:
                left_out.append(f"the charts of query {query.token} ({error})")
                revision = "incomplete"  # It differs from the listed one, so the next run retries.
            left_out += [f"{name} of {p.token}" for p in (query, *charts) for name in p.dropped]
            parts.append(QueryWithCharts(query, charts))
        return FetchedReport(report, self._space(report), revision, parts, left_out)

    def user(self, link: str) -> UserPayload | None:
        return self._follow(link, UserPayload)

    def run_state(self, link: str) -> str | None:
        run = self._follow(link, RunPayload)
        return run.state if run else None

    def _follow(self, link: str, model: type[M]) -> M | None:
        """Return None if the link leads nowhere, or off the site, where the login must not go."""
        path = link.removeprefix(self._client.base).partition("?")[0]
        if not re.fullmatch(r"/api/[\w./-]{1,1000}", path):
            return None
        try:
            return self._get(path, model, attempts=2)
        except RefusedError:
            return None
        except ServerError as error:
            self._client.notify(f"{error} Going on without {path}.")
            return None

    def _get(self, path: str, model: type[M], attempts: int | None = None) -> M:
        return self._client.request(
            path, lambda body: model.read(loads(body)), attempts=attempts, no_content=b"{}"
        )

    def _list(
        self, path: str, model: type[R], attempts: int | None = None, **params: Any
    ) -> Records[R]:
        """Read one reply of a list, whose entries are under the last word of its path."""
        name = path.rpartition("/")[2]
        is_later_page = params.get("page", 1) > 1
        return self._client.request(
            self._api + path,
            lambda body: read_each(model, embedded_list(loads(body), name, is_later_page)),
            params=params,
            attempts=attempts,
            no_content=b'{"_embedded": {}}',
        )

    def _all_pages(self, path: str, model: type[R], **params: Any) -> Records[R]:
        """Read every page. Replies have no total or next link, and the last may repeat for ever."""
        found: dict[str, R] = {}
        faults: dict[str, None] = {}  # as an ordered set
        for number in itertools.count(1):
            page = self._list(path, model, page=number, per_page=_PAGE_SIZE, **params)
            known = len(found) + len(faults)
            found |= {entry.token: entry for entry in page.readable}
            faults |= dict.fromkeys(page.faults)
            if len(found) + len(faults) == known:
                break
        return Records(list(found.values()), list(faults))
