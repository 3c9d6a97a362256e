"""Confluence as a source for the sync.

No query shows a deleted comment, so every run lists each page and comment, without bodies.
"""

import difflib
import json
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import httpx
from pydantic import TypeAdapter

from gadak.base.errors import GadakError
from gadak.config.credentials import Login
from gadak.model.records import Page
from gadak.sources.base import Batch, Listed, Sighting
from gadak.sources.batches import chunks, fetch_in_parts, in_parallel
from gadak.sources.confluence import cloud
from gadak.sources.confluence.convert import SOURCE_ID, convert, revision, stamp
from gadak.sources.confluence.datacenter import DataCenter
from gadak.sources.confluence.dialect import Dialect, Threads
from gadak.sources.confluence.payloads import Content, Space
from gadak.sources.errors import LoginError, LoginPageError, RefusedError, unless_refused
from gadak.sources.http import Client

LOGIN_ADVICE = (
    "Cloud needs CONFLUENCE_USER (your e-mail) and CONFLUENCE_API_TOKEN;"
    " Data Center needs the token alone."
)
_OBJECT = TypeAdapter(dict[str, Any])


class ConfluenceSource:
    id = SOURCE_ID
    noun = "pages"
    lookback = timedelta(days=1)
    # Known after `connect`:
    batch_size: int
    workers: int
    _dialect: Dialect
    _spaces: list[Space]

    def __init__(
        self,
        site: str,
        login: Login,
        spaces: Sequence[str],
        *,
        workers: int | None = None,
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.site, self._keys, self._workers = site, sorted(spaces), workers
        self.scope = json.dumps({"spaces": self._keys})
        self._lock = threading.Lock()
        self._client = Client(
            site, login, login_advice=LOGIN_ADVICE, timeout=timeout, transport=transport
        )

    @property
    def requests(self) -> int:
        return self._client.requests

    def close(self) -> None:
        self._client.close()

    def connect(self, notify: Callable[[str], None]) -> datetime:
        client = self._client
        client.notify = notify
        self.check_login()
        self._dialect = (cloud.Cloud if self._is_cloud() else DataCenter)(client)
        self.batch_size = self._dialect.batch_size
        self.workers = self._workers or self._dialect.workers
        self._spaces = self._find_spaces()
        return client.clock()

    def _is_cloud(self) -> bool:
        try:
            return "results" in self._client.get(f"{cloud.API}/spaces", _OBJECT, limit=1)
        except (
            RefusedError,
            LoginPageError,
        ):  # Data Center may answer an unknown path with a web page
            return False

    def check_login(self) -> None:
        """A wrong token is often taken for no token, and the site then looks empty."""
        if not self._client.login.token:
            return
        failed = f"The login to {self.site} failed"
        try:
            user = unless_refused(lambda: self._client.get("/rest/api/user/current", _OBJECT))
        except RefusedError as refusal:
            raise LoginError(f"{failed}: {refusal.detail}. {LOGIN_ADVICE}") from refusal
        if user is not None and user.get("type", "known") != "known":
            raise LoginError(f"{failed}: the token is wrong or has expired. {LOGIN_ADVICE}")

    def _find_spaces(self) -> list[Space]:
        listed = unless_refused(lambda: self._dialect.spaces(self._keys))
        if listed is None and isinstance(self._dialect, DataCenter):
            return [Space(key=key) for key in self._keys]  # listing their pages will tell
        found = {space.key: space for space in listed or ()}
        for key in self._keys:
            if key not in found:
                raise self._no_space(key)
        return [found[key] for key in self._keys]

    def _no_space(self, key: str) -> GadakError:
        visible = {
            space.key.lower(): space.key for space in unless_refused(self._dialect.spaces) or ()
        }
        who = "this account" if self._client.login.token else "anonymous users"
        lack = f"{self.site} shows no space {key} to {who}"
        if not visible:
            return LoginError(f"{lack}, nor any other, so it needs a login. {LOGIN_ADVICE}")
        if close := difflib.get_close_matches(key.lower(), visible, 1):
            return GadakError(f"{lack}. Did you mean {visible[close[0]]}?")
        return GadakError(f"{lack}. Check its key and your permissions.")

    def count(self) -> int | None:
        return None

    def listing(self, since: datetime | None) -> Iterator[list[Listed]]:
        pages, threads = self._listed.values(), self._threads
        if threads is None:
            yield [Listed(page.id, page.id) for page in pages]
        else:
            yield [self._entry(page.id) for page in pages]

    def revisions(self, ids: Iterable[str]) -> Iterator[list[Listed]]:
        return in_parallel(lambda page_id: [self._entry(page_id)], ids, self.workers)

    def _entry(self, page_id: str) -> Listed:
        return Listed(page_id, page_id, self._revision(self._listed[page_id]))

    def _revision(self, page: Content) -> str:
        return revision(page, self._comments(page.id, bodies=False))

    @cached_property
    def _listed(self) -> dict[str, Content]:
        return self._list_pages()

    @cached_property
    def _still_listed(self) -> set[str]:
        """A second look tells a page that just went from one that the site will not send."""
        return set(self._list_pages())

    def _list_pages(self) -> dict[str, Content]:
        lists = in_parallel(self._pages_in, self._spaces, self.workers)
        return {page.id: self._placed(page) for pages in lists for page in pages}

    def _pages_in(self, space: Space) -> list[Content]:
        pages = unless_refused(lambda: self._dialect.pages_in(space))
        if pages is None:
            raise GadakError(
                f"No Confluence with a space {space.key} answers at {self.site} (HTTP 404). Check"
                " `url` under [confluence]: Cloud ends in /wiki, and Data Center has its own."
            )
        return [page for page in pages if page.is_published]

    def _placed(self, page: Content) -> Content:
        """Cloud names a page's space by id alone."""
        keys = (space.key for space in self._spaces if space.id == page.space_id)
        page.space_key = page.space_key or next(keys, None)
        return page

    @cached_property
    def _threads(self) -> Threads | None:
        return self._dialect.all_comments(self._spaces, bodies=False)

    @cached_property
    def _threads_with_bodies(self) -> Threads:
        return self._dialect.all_comments(self._spaces, bodies=True) or {}

    def _comments(self, page_id: str, *, bodies: bool) -> list[Content]:
        found = listed = None if self._threads is None else self._threads.get(page_id, [])
        if listed is None or (listed and bodies):
            found = self._dialect.comments_on(page_id, listed, bodies=bodies)
        if found is None and listed:
            with self._lock:
                found = self._threads_with_bodies.get(page_id)
        return [comment for comment in found or () if comment.is_published]

    def _ask(
        self, ids: Sequence[str], *, bodies: bool, attempts: int | None = None
    ) -> dict[str, Content]:
        pages = self._dialect.pages(ids, bodies=bodies, attempts=attempts)
        return {page.id: self._placed(page) for page in pages if page.is_published}

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        parts = chunks(ids, self.batch_size)
        for sightings in in_parallel(self._sightings, parts, self.workers):
            yield from sightings

    def _sightings(self, ids: Sequence[str]) -> list[Sighting]:
        found = self._ask(ids, bodies=False)
        return [self._sighting(found[i]) if i in found else Sighting(i, "gone") for i in ids]

    def _sighting(self, page: Content) -> Sighting:
        if page.space_key not in self._keys:
            return Sighting(page.id, "out_of_scope")
        updated = stamp(page.updated_at) if page.updated_at else None
        return Sighting(page.id, "present", self._revision(page), updated)

    def fetch(self, ids: Sequence[str]) -> Batch[Page]:
        return fetch_in_parts(self._client, ids, self._download)

    def _download(self, ids: Sequence[str], attempts: int) -> Batch[Page]:
        batch: Batch[Page] = Batch()
        try:
            found = self._ask(ids, bodies=True, attempts=attempts)
        except RefusedError as refusal:
            return Batch(failed=dict.fromkeys(ids, str(refusal)))
        for page_id in ids:
            page = found.get(page_id)
            if page is None or page.space_key not in self._keys:
                with self._lock:
                    withheld = page_id in self._listed and page_id in self._still_listed
                if withheld:
                    batch.failed[page_id] = f"{self.site} lists this page, but does not send it."
                else:
                    batch.absent.append(page_id)
                continue
            try:
                batch.records.append(convert(page, self._comments(page_id, bodies=True), self.site))
            except (RefusedError, ValueError) as error:
                batch.failed[page_id] = str(error)
        return batch
