"""Confluence as a source for the sync: logging in, and listing and fetching pages.

Most runs ask only for what was edited lately. No query shows a deletion or a move, so once a day
every page and comment is listed, without bodies, and compared.
"""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Protocol

import httpx
from pydantic import TypeAdapter

from gadak.base.errors import GadakError
from gadak.base.wording import close_matches
from gadak.config.addresses import is_gateway
from gadak.config.credentials import Login
from gadak.sources.base import (
    Batch,
    IncompleteListingError,
    Listed,
    Sighting,
    Source,
    chunks,
    fetch_in_parts,
    in_parallel,
)
from gadak.sources.confluence import dialects
from gadak.sources.confluence.dialects import DataCenterWiki, Threads, WikiDialect
from gadak.sources.confluence.payloads import (
    SOURCE_ID,
    FetchedPage,
    Space,
    WikiContent,
    convert,
    revision,
)
from gadak.sources.http.client import Client
from gadak.sources.http.errors import (
    LoginError,
    LoginPageError,
    MissingScopeError,
    RefusedError,
    ServerError,
    unless_refused,
)
from gadak.sources.http.gateway import ask_site_or_gateway

LOGIN_ADVICE = (
    "Cloud needs CONFLUENCE_USER (your e-mail) and CONFLUENCE_API_TOKEN;"
    " Data Center needs the token alone."
)
_OBJECT = TypeAdapter(dict[str, Any])

MAX_FAILURES_IN_A_ROW = 3
_LIST_FAILURES = (RefusedError, ServerError, MissingScopeError)

CHANGED = "changed"  # a revision that no stored page has


class FoundSpaces(NamedTuple):
    spaces: list[Space]
    lost: dict[str, str]  # what to tell the user, by each key that the site does not show


def check_login(client: Client) -> None:
    """Raise unless the site knows the account. It often takes a wrong token for none at all."""
    if not client.login.token:
        return
    try:
        user = unless_refused(lambda: client.get("/rest/api/user/current", _OBJECT))
    except MissingScopeError:
        if is_gateway(client.base):
            return  # Only a valid token gets this answer, and nothing else needs that scope.
        raise
    except RefusedError as refusal:
        evidence = f"HTTP {refusal.status}: {refusal.detail}"
        message = f"The login to {client.base} failed ({evidence}). {LOGIN_ADVICE}"
        raise LoginError(message, refusal.status) from refusal
    if user is not None and user.get("type", "known") != "known":
        raise LoginError(
            f"The login to {client.base} failed (HTTP 200, as an anonymous user): the token is"
            f" wrong or has expired. {LOGIN_ADVICE}"
        )


def log_in(client: Client) -> WikiDialect:
    """Check the login, and return the dialect that the site speaks."""
    check_login(client)
    if is_gateway(client.base):
        _find_api_at_gateway(client)
        return dialects.CloudWiki(client)
    # Data Center may answer an unknown path with a web page.
    with suppress(RefusedError, LoginPageError):
        if _has_cloud_api(client):
            return dialects.CloudWiki(client)
    return DataCenterWiki(client)


def _has_cloud_api(client: Client) -> bool:
    return "results" in client.get(f"{dialects.CLOUD_API}/spaces", _OBJECT, limit=1)


def _find_api_at_gateway(client: Client) -> None:
    """Find the API at Atlassian's gateway, whose paths are documented with and without /wiki."""
    try:
        _has_cloud_api(client)
    except (RefusedError, MissingScopeError) as refusal:
        client.move_to(client.base.removesuffix("/wiki"))
        try:
            _has_cloud_api(client)
        except RefusedError:
            raise refusal from None


def find_spaces(
    client: Client, dialect: WikiDialect, site: str, keys: Sequence[str]
) -> FoundSpaces:
    """Look up the configured spaces. Raise if there is none of them."""
    listed = unless_refused(lambda: dialect.spaces(keys))
    if listed is None and isinstance(dialect, DataCenterWiki):
        return FoundSpaces([Space(key=key) for key in keys], {})  # Listing their pages will tell.
    matches = {key: _space_called(key, listed or ()) for key in keys}
    spaces = {space.key: space for space in matches.values() if space}
    lost = {}
    if missing := [key for key, space in matches.items() if space is None]:
        visible = [space.alias or space.key for space in unless_refused(dialect.spaces) or ()]
        who = "this account" if client.login.token else "anonymous users"
        if not (visible or spaces):
            raise LoginError(f"{site} shows no space to {who}, so it needs a login. {LOGIN_ADVICE}")
        lost = {
            key: f"{site} shows no space {key} to {who}. {_advice(key, visible)}" for key in missing
        }
    if not spaces:
        raise GadakError(" ".join(lost.values()))
    return FoundSpaces(list(spaces.values()), lost)


def _space_called(key: str, spaces: Sequence[Space]) -> Space | None:
    """Find the space that the site answered with, though under an alias or in another case."""
    for spell in (str, str.casefold):
        for space in spaces:
            for name in filter(None, (space.key, space.alias)):
                if spell(name) == spell(key):
                    return space.model_copy(update={"key": name})
    return None


def _advice(key: str, visible: Sequence[str]) -> str:
    if close := close_matches(key, visible):
        return f"Did you mean {close[0]}? Correct `spaces` under [confluence]."
    return "Check its key and your permissions, or take it out of `spaces` under [confluence]."


class CommentReader:
    """Reads comments for one run. When they fail, the pages are mirrored all the same."""

    def __init__(
        self, dialect: WikiDialect, spaces: Sequence[Space], notify: Callable[[str], None]
    ) -> None:
        self._dialect, self._spaces, self._notify = dialect, spaces, notify
        self.failure: str | None = None  # why some page's comments could not be read
        self._failures_in_a_row = 0
        self._listed: Threads | None = None
        self._listed_with_bodies: Threads | None = None
        self._lock = threading.Lock()

    def list_all(self) -> bool:
        """List every comment without its body. Return False if they must be read page by page."""
        try:
            self._listed = self._dialect.all_comments(self._spaces, bodies=False)
        except _LIST_FAILURES as error:
            self._notify(f"{error} Reading comments page by page instead.")
        return self._listed is not None

    def on_page(self, page_id: str, *, bodies: bool) -> list[WikiContent] | None:
        """Return a page's published comments, or None if they cannot be read."""
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            return None
        listed = None if self._listed is None else self._listed.get(page_id, [])
        if listed is not None and not (listed and bodies):
            return _published(listed)
        try:
            found = self._dialect.comments_on(page_id, listed, bodies=bodies)
            if found is None:
                found = self._from_whole_list(page_id)
        except _LIST_FAILURES as error:
            self.failure = str(error)
            self._failures_in_a_row += 1
            return None
        self._failures_in_a_row = 0
        return _published(found)

    def _from_whole_list(self, page_id: str) -> list[WikiContent]:
        """Take a page's comments from the list of all, where the site has no call for one page."""
        with self._lock:
            if self._listed_with_bodies is None:
                threads = self._dialect.all_comments(self._spaces, bodies=True)
                if threads is None:
                    raise RefusedError("The site has no call that lists comments.", 404, "")
                self._listed_with_bodies = threads
            return self._listed_with_bodies.get(page_id, [])


def _published(comments: Sequence[WikiContent]) -> list[WikiContent]:
    return [comment for comment in comments if comment.is_published]


class MirroredWiki(Protocol):
    """What the mirror holds, so that a sync of recent edits can skip what it already has."""

    def page_version(self, page_id: str) -> int | None: ...

    def has_comment(self, page_id: str, comment_id: str, updated_at: str | None) -> bool: ...

    def page_of_comment(self, comment_id: str) -> str | None: ...


class PageListing(NamedTuple):
    pages: dict[str, WikiContent]  # by id
    faults: dict[str, str]  # why a space is not listed whole, by its key


class ConfluenceSource(Source[FetchedPage, MirroredWiki]):
    id = SOURCE_ID
    noun = "pages"
    compares_only_daily = True
    # Known after `connect`:
    batch_size: int
    workers: int
    lookback: timedelta
    dialect: WikiDialect
    comments: CommentReader
    spaces: list[Space]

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
        self.unread_spaces: dict[str, str] = {}  # the cause and the advice, by key
        self._listing: PageListing | None = None
        self._second_listing: PageListing | None = None
        self._has_listed_comments = False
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
        self.dialect = ask_site_or_gateway(client, "confluence", lambda: log_in(client))
        self.batch_size, self.lookback = self.dialect.batch_size, self.dialect.lookback
        self.workers = self._workers or self.dialect.workers
        self.spaces, self.unread_spaces = find_spaces(client, self.dialect, self.site, self._keys)
        self.comments = CommentReader(self.dialect, self.spaces, notify)
        return client.clock()

    def check_login(self) -> None:
        check_login(self._client)

    def count(self) -> int | None:
        return None

    def listing(self, since: datetime | None, context: MirroredWiki) -> Iterator[list[Listed]]:
        changed = None if since is None else self._changed_pages(since, context)
        yield self._all_pages() if changed is None else changed
        if self.unread_spaces:
            raise IncompleteListingError(" ".join(self.unread_spaces.values()))

    def _changed_pages(self, since: datetime, mirrored: MirroredWiki) -> list[Listed] | None:
        """List the pages that were edited or commented on. Return None if the site cannot."""
        try:
            changes = self.dialect.recent_changes(self.spaces, since)
        except (RefusedError, ServerError, MissingScopeError):
            return None  # The whole listing has other ways, and names whatever still fails.
        changed = {
            page.id
            for page in changes.pages
            if page.is_published and mirrored.page_version(page.id) != (page.version or 1)
        }
        for comment in changes.comments:
            # A reply to a new comment needs no page of its own: that comment is listed too.
            page_id = comment.page_id or mirrored.page_of_comment(comment.parent_id or "")
            # Cloud lists the comments of every space, also of those that are not mirrored.
            if page_id is None or mirrored.page_version(page_id) is None:
                continue
            if comment.is_published != mirrored.has_comment(
                page_id, comment.id, comment.updated_at
            ):
                changed.add(page_id)
        return [Listed(page_id, page_id, CHANGED) for page_id in sorted(changed)]

    def _all_pages(self) -> list[Listed]:
        if self._listing is None:
            self._listing = self._list_pages()
            self.unread_spaces |= self._listing.faults
            self._has_listed_comments = self.comments.list_all()
        pages = self._listing.pages.values()
        if self._has_listed_comments:
            return [Listed(page.id, page.id, self._revision(page)) for page in pages]
        return [Listed(page.id, page.id) for page in pages]

    def revisions(self, ids: Iterable[str]) -> Iterator[list[Listed]]:
        pages = self._listing.pages if self._listing else {}

        def with_revision(page_id: str) -> list[Listed]:
            return [Listed(page_id, page_id, self._revision(pages[page_id]))]

        return in_parallel(with_revision, ids, self.workers)

    def _revision(self, page: WikiContent) -> str:
        return revision(page, self.comments.on_page(page.id, bodies=False))

    def _list_pages(self) -> PageListing:
        whole = PageListing({}, {})
        for part in in_parallel(self._list_space, self.spaces, self.workers):
            whole.pages.update(part.pages)
            whole.faults.update(part.faults)
        return whole

    def _list_space(self, space: Space) -> PageListing:
        advice = "To go on without it, take it out of `spaces` under [confluence]."
        try:
            pages, faults = self.dialect.pages_in(space)
        except (RefusedError, ServerError) as error:
            if isinstance(error, RefusedError) and error.status == 404:
                advice = "Check its key, and `url` under [confluence]: on Cloud it ends in /wiki."
            message = f"The space {space.key} could not be listed: {error} {advice}"
            return PageListing({}, {space.key: message})
        for page in pages:
            page.space_key = space.key
        listing = PageListing({page.id: page for page in pages if page.is_published}, {})
        if faults:
            message = f"The space {space.key} lists a page that cannot be read ({faults[0]})."
            listing.faults[space.key] = f"{message} {advice}"
        return listing

    def _published_pages(
        self, ids: Sequence[str], *, bodies: bool, attempts: int | None = None
    ) -> dict[str, WikiContent]:
        pages = self.dialect.pages(ids, bodies=bodies, attempts=attempts)
        keys = {space.id: space.key for space in self.spaces}
        for page in pages:  # Cloud names a page's space by its id alone.
            page.space_key = page.space_key or keys.get(page.space_id or "?")
        return {page.id: page for page in pages if page.is_published}

    def _is_in_scope(self, page: WikiContent) -> bool:
        """Tell whether the page is in a mirrored space. One that names no space counts as in."""
        if page.space_key is None:
            return page.space_id is None
        return any(page.space_key == space.key for space in self.spaces)

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        parts = chunks(ids, self.batch_size)
        for sightings in in_parallel(self._sightings, parts, self.workers):
            yield from sightings

    def _sightings(self, ids: Sequence[str]) -> list[Sighting]:
        try:
            found = self._published_pages(ids, bodies=False)
        except (RefusedError, ServerError):
            # An error is not a deletion. Without a revision each is fetched, or fails by name.
            return [Sighting(page_id, "present") for page_id in ids]
        return [self._sighting(page_id, found.get(page_id)) for page_id in ids]

    def _sighting(self, page_id: str, page: WikiContent | None) -> Sighting:
        if page is None:
            return Sighting(page_id, "gone")
        if not self._is_in_scope(page):
            return Sighting(page_id, "out_of_scope")
        return Sighting(page_id, "present", self._revision(page), page.updated_at)

    def fetch(self, ids: Sequence[str], context: MirroredWiki) -> Batch[FetchedPage]:
        return fetch_in_parts(self._client, ids, self._download)

    def _download(self, ids: Sequence[str], attempts: int) -> Batch[FetchedPage]:
        try:
            found = self._published_pages(ids, bodies=True, attempts=attempts)
        except RefusedError as refusal:
            return Batch(failed=dict.fromkeys(ids, str(refusal)))
        batch: Batch[FetchedPage] = Batch()
        for page_id in ids:
            page = found.get(page_id)
            if page and self._is_in_scope(page):
                try:
                    batch.records.append(self._convert(page))
                except ValueError as error:
                    batch.failed[page_id] = str(error)
            elif self._is_still_listed(page_id):
                batch.failed[page_id] = f"{self.site} lists this page, but does not send it."
            else:
                batch.absent.append(page_id)
        return batch

    def _convert(self, page: WikiContent) -> FetchedPage:
        if page.space_key is None:
            if not (listed := self._listing and self._listing.pages.get(page.id)):
                raise ValueError(f"Confluence sent {page.id} without its space.")
            page.space_key = listed.space_key
        address = (is_gateway(self.site) and self.dialect.browser_address) or self.site
        return convert(page, self.comments.on_page(page.id, bodies=True), address)

    def _is_still_listed(self, page_id: str) -> bool:
        """List again, to tell a page that was just deleted from one that the site withholds."""
        with self._lock:
            if self._second_listing is None:
                self._second_listing = self._list_pages()
            return page_id in self._second_listing.pages
