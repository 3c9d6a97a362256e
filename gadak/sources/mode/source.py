"""Mode as a source for the sync.

It cannot list what changed, so every run lists each report. That also brings views and run times.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, TypeVar

import httpx
from pydantic import TypeAdapter

from gadak.base.errors import GadakError
from gadak.config.credentials import Login
from gadak.sources.base import Batch, IncompleteListingError, Listed, Sighting
from gadak.sources.batches import fetch_in_parts, in_parallel
from gadak.sources.errors import RefusedError, ServerError, unless_refused
from gadak.sources.http import Client, loads
from gadak.sources.mode import payloads
from gadak.sources.mode.payloads import LISTS, Chart, Entry, Lists, Query, Report, Space, User
from gadak.sources.pause import RateLimit

T = TypeVar("T")
E = TypeVar("E", bound=Entry)

URL = "https://app.mode.com"
LOGIN_ADVICE = "Set MODE_API_TOKEN and MODE_API_SECRET to an API token of the workspace."
# Mode allows 40 in 10 s, and requests do not arrive as evenly as they leave.
LIMIT = 38, 11
RATE_LIMIT = RateLimit(*LIMIT)  # one for the process, so that it holds across the runs of a watch
_PAGE_SIZE = 30


class Content(NamedTuple):
    """A report with all that changes only when someone edits or moves it."""

    report: Report
    space: Space | None
    revision: str
    queries: list[tuple[Query, list[Chart]]]


class ModeSource:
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
        self.reports: dict[str, Report] = {}  # those that this run has seen, by token
        self._excluded = set(exclude_spaces)
        self._spaces: dict[str, Space] = {}
        self._client = Client(
            url,
            login,
            login_advice=LOGIN_ADVICE,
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
        try:
            spaces = unless_refused(lambda: self._list_spaces(filter="all"), 403)
            if spaces is None:  # only an admin may list the spaces of others
                spaces = self._list_spaces()
        except RefusedError as refusal:
            advice = "Check `workspace` under [mode], and that the token is that workspace's."
            raise GadakError(f"{refusal} {advice}") from refusal
        self._spaces = {space.token: space for space in spaces}
        self.now = self._client.clock()
        return self.now

    def check_login(self) -> None:
        self._client.get(f"{self._api}/spaces", LISTS)

    def _list_spaces(self, **params: str) -> list[Space]:
        return list(self._paged("/spaces", lambda page: page.spaces, **params))

    def _paged(self, path: str, entries: Callable[[Lists], list[E]], **params: Any) -> Iterator[E]:
        """Replies give no total and no next link, and the last page may repeat for ever."""
        seen: set[str] = set()
        for number in count(1):
            page = self._client.get(
                self._api + path, LISTS, page=number, per_page=_PAGE_SIZE, **params
            )
            if not (new := [entry for entry in entries(page) if entry.token not in seen]):
                return
            seen.update(entry.token for entry in new)
            yield from new

    def count(self) -> int | None:
        return None

    def listing(self, since: datetime | None) -> Iterator[list[Listed]]:
        faults = self._listing_faults
        yield [Listed(token, token, self._revision(r)) for token, r in self.reports.items()]
        if faults:
            advice = "To leave a space out, add its token to `exclude_spaces` under [mode]."
            raise IncompleteListingError(" ".join([*faults, advice]))

    @cached_property
    def _listing_faults(self) -> list[str]:
        """Lists every space, once a run."""
        spaces = [
            space
            for space in self._spaces.values()
            if space.viewable is not False and space.token not in self._excluded
        ]
        return list(filter(None, in_parallel(self._list_reports, spaces, self.workers)))

    def _list_reports(self, space: Space) -> str | None:
        try:
            for report in self._paged(f"/spaces/{space.token}/reports", lambda page: page.reports):
                report.space_token = report.space_token or space.token
                self.reports[report.token] = report
        except (RefusedError, ServerError) as fault:
            return f"The space {space.name or space.token} could not be listed: {fault}"
        return None

    def revisions(self, ids: Iterable[str]) -> Iterator[list[Listed]]:
        return iter(())

    def _revision(self, report: Report) -> str:
        """Views and runs stay out of it. Saving a chart moves `last_saved_at`, not `edited_at`."""
        space = self._space(report)
        parts = [
            [report.name, report.description, report.edited_at, report.last_saved_at],
            [report.query_count, report.chart_count, report.space_token],
            space and [space.name, space.description],
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def _space(self, report: Report) -> Space | None:
        return self._spaces.get(report.space_token or "")

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        return in_parallel(self._sighting, ids, self.workers)

    def _sighting(self, token: str) -> Sighting:
        self.reports.pop(token, None)
        path = f"{self._api}/reports/{token}"
        report = unless_refused(lambda: self._client.get(path, payloads.REPORT), 403, 404, 410)
        if report is None:
            return Sighting(token, "gone")
        if report.space_token in self._excluded:
            return Sighting(token, "out_of_scope")
        self.reports[token] = report
        return Sighting(token, "present", self._revision(report), report.edited_at)

    def fetch(self, ids: Sequence[str]) -> Batch[Content]:
        return fetch_in_parts(self._client, ids, self._download)

    def _download(self, ids: Sequence[str], attempts: int) -> Batch[Content]:
        batch: Batch[Content] = Batch()
        for token in ids:
            try:
                if token in self.reports or self._sighting(token).verdict == "present":
                    batch.records.append(self._content(self.reports[token], attempts))
                else:
                    batch.absent.append(token)
            except RefusedError as refusal:
                if self._sighting(token).verdict == "present":
                    batch.failed[token] = str(refusal)
                else:
                    batch.absent.append(token)
        return batch

    def _content(self, report: Report, attempts: int) -> Content:
        path = f"{self._api}/reports/{report.token}/queries"

        def charts(query: Query) -> list[Chart]:
            if report.chart_count == 0:
                return []
            return self._ask(f"{path}/{query.token}/charts", LISTS, attempts).charts

        queries = [(query, charts(query)) for query in self._ask(path, LISTS, attempts).queries]
        return Content(report, self._space(report), self._revision(report), queries)

    def user(self, link: str) -> User | None:
        return self._follow(link, payloads.USER)

    def run_state(self, link: str) -> str | None:
        run = self._follow(link, payloads.RUN)
        return run.state if run else None

    def _follow(self, link: str, shape: TypeAdapter[T]) -> T | None:
        """None if it leads nowhere, or off the site, where the credential must not go."""
        path = link.removeprefix(self._client.base).partition("?")[0]
        if not re.fullmatch(r"/api/[\w./-]+", path):
            return None
        try:
            return self._ask(path, shape, 2)
        except RefusedError:
            return None
        except ServerError as fault:
            self._client.notify(f"{fault} Going on without {path}.")
            return None

    def _ask(self, path: str, shape: TypeAdapter[T], attempts: int) -> T:
        return self._client.request(
            path, lambda body: shape.validate_python(loads(body)), attempts=attempts
        )
