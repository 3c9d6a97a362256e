"""What differs between Confluence Cloud (REST v2) and Data Center (REST v1)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from gadak.base import times
from gadak.sources.confluence.payloads import ResultsPage, Space, WikiContent
from gadak.sources.http.client import Client
from gadak.sources.http.errors import ServerError, unless_refused
from gadak.sources.lenient import Records, loads, read_each

PAGE_SIZE = 250
MAX_EMPTY_REPLIES = 100  # in a row, each of which promises more

Threads = dict[str, list[WikiContent]]  # comments and their replies, by page id


class RecentChanges(NamedTuple):
    """What was edited lately, without bodies. It may hold older content too."""

    pages: list[WikiContent]
    comments: list[WikiContent]


class WikiDialect(ABC):
    name: str
    workers: int
    batch_size: int
    lookback: timedelta

    def __init__(self, client: Client) -> None:
        self._client = client
        self.browser_address: str | None = None  # as the site's replies state it
        self.unreadable_comments: list[str] = []  # why each entry of a list was left out

    @abstractmethod
    def spaces(self, keys: Sequence[str] = ()) -> list[Space]:
        """Return the spaces with these keys or, with no keys, all that the account sees."""

    @abstractmethod
    def pages_in(self, space: Space) -> Records[WikiContent]:
        """Return a space's pages, without their bodies."""

    @abstractmethod
    def pages(self, ids: Sequence[str], *, bodies: bool, attempts: int | None) -> list[WikiContent]:
        """Return those of these pages that the site has."""

    @abstractmethod
    def all_comments(self, spaces: Sequence[Space], *, bodies: bool) -> Threads | None:
        """Return every comment, or None if the site can only list them page by page."""

    @abstractmethod
    def comments_on(
        self, page_id: str, listed: Sequence[WikiContent] | None, *, bodies: bool
    ) -> list[WikiContent] | None:
        """Return a page's comments, or None if the site has no call for that.

        `listed` is what `all_comments` had for the page, if it was asked. It saves requests.
        """

    @abstractmethod
    def recent_changes(self, spaces: Sequence[Space], since: datetime) -> RecentChanges:
        """Return the pages and comments that were edited since then."""

    @abstractmethod
    def try_reading(self, space: Space) -> None:
        """Ask for one page and one comment. Raise if the account may not."""

    def _spaces(self, path: str, **params: Any) -> list[Space]:
        entries = (entry for results in self._walk(path, **params) for entry in results)
        return read_each(Space, entries).readable

    def _contents(
        self, path: str, attempts: int | None = None, **params: Any
    ) -> Records[WikiContent]:
        contents: Records[WikiContent] = Records([], [])
        for results in self._walk(path, attempts, **params):
            readable, faults = read_each(WikiContent, results)
            contents.readable.extend(readable)
            contents.faults.extend(faults)
        return contents

    def _comments(self, path: str, **params: Any) -> list[WikiContent]:
        comments, faults = self._contents(path, **params)
        self.unreadable_comments += faults
        return comments

    def _results_page(
        self, path: str, params: dict[str, Any], attempts: int | None = None
    ) -> ResultsPage:
        reply = self._client.request(
            path,
            lambda body: ResultsPage.model_validate(loads(body)),
            params=params,
            attempts=attempts,
            no_content=b'{"results": []}',
        )
        self.browser_address = self.browser_address or reply.base
        return reply

    def _walk(self, path: str, attempts: int | None = None, **params: Any) -> Iterator[list[Any]]:
        """Yield the results of a list, one reply at a time, and each entry only once."""
        seen_entries: set[str] = set()
        seen_cursors: set[str] = set()
        position: dict[str, Any] = {}
        offset = 0
        empty_replies = 0
        while empty_replies < MAX_EMPTY_REPLIES:
            reply = self._results_page(path, {"limit": PAGE_SIZE, **params, **position}, attempts)
            entries = {_identity(entry): entry for entry in reply.results}
            new = [entry for identity, entry in entries.items() if identity not in seen_entries]
            seen_entries.update(entries)
            yield new
            empty_replies = 0 if new else empty_replies + 1
            offset += len(reply.results)
            cursor = _cursor(reply.next or "")
            if cursor and cursor not in seen_cursors:
                # The site filters a page of results after it has cut it, so one can be empty.
                seen_cursors.add(cursor)
                position = {"cursor": cursor}
            elif reply.next and new and not cursor:
                # The `start` in `next` can jump too far, and `next` can go on for ever.
                position = {"start": offset}
            elif cursor and reply.results:
                break
            else:
                return
        raise ServerError(f"{self._client.base} keeps promising more of {path}, but sends none.")


def _identity(entry: object) -> str:
    if isinstance(entry, dict) and (name := entry.get("id") or entry.get("key")):
        return str(name)
    return repr(entry)


def _cursor(next_link: str) -> str | None:
    """Take the cursor from a `next` link, whose host and path may be wrong."""
    # A cursor is base64, so a bare plus sign in it is not a space.
    query = parse_qs(next_link.partition("?")[2].replace("+", "%2B"))
    return query["cursor"][0] if "cursor" in query else None


CLOUD_API = "/api/v2"
_COMMENT_KINDS = ("footer-comments", "inline-comments")


class CloudWiki(WikiDialect):
    name = "Cloud"
    workers = 8
    batch_size = 50
    lookback = timedelta(hours=1)

    def spaces(self, keys: Sequence[str] = ()) -> list[Space]:
        wanted = {"keys": ",".join(keys)} if keys else {}
        return self._spaces(f"{CLOUD_API}/spaces", **wanted)

    def pages_in(self, space: Space) -> Records[WikiContent]:
        return self._contents(f"{CLOUD_API}/spaces/{space.id}/pages")

    def pages(self, ids: Sequence[str], *, bodies: bool, attempts: int | None) -> list[WikiContent]:
        pages, faults = self._contents(
            f"{CLOUD_API}/pages", attempts, id=",".join(ids), **_body(bodies)
        )
        if faults:  # Without its id, the page would be taken for a deleted one.
            raise ServerError(f"{self._client.base} sent a broken page ({faults[0]}).")
        return pages

    def all_comments(self, spaces: Sequence[Space], *, bodies: bool) -> Threads | None:
        # These lists cannot be narrowed to a space.
        comments: dict[str, WikiContent] = {}
        for kind in _COMMENT_KINDS:
            listed = unless_refused(partial(self._comments, f"{CLOUD_API}/{kind}", **_body(bodies)))
            if listed is None and kind == _COMMENT_KINDS[0]:
                return None
            for comment in listed or ():
                comment.type = kind
                comments[comment.id] = comment
        threads: Threads = {}
        for comment in comments.values():
            if page_id := _page_of(comment, comments):
                threads.setdefault(page_id, []).append(comment)
        return threads

    def comments_on(
        self, page_id: str, listed: Sequence[WikiContent] | None, *, bodies: bool
    ) -> list[WikiContent] | None:
        found: dict[str, WikiContent] = {}
        with_replies = {comment.parent_id for comment in listed or ()}
        kinds = _COMMENT_KINDS if listed is None else sorted({str(each.type) for each in listed})
        has_answered = False
        for kind in kinds:
            paths = [f"/pages/{page_id}/{kind}"]
            while paths:
                path = paths.pop()
                level = unless_refused(partial(self._comments, CLOUD_API + path, **_body(bodies)))
                # A site may lack one kind of comment, but not the replies to those that it has.
                if level is None and (listed is not None or path.endswith("/children")):
                    return None
                has_answered |= level is not None
                for comment in level or ():
                    if comment.id not in found and (listed is None or comment.id in with_replies):
                        paths.append(f"/{kind}/{comment.id}/children")
                    found[comment.id] = comment
        return list(found.values()) if has_answered else None

    def recent_changes(self, spaces: Sequence[Space], since: datetime) -> RecentChanges:
        changes = RecentChanges([], [])
        for space in spaces:
            changes.pages.extend(self._newest(f"{CLOUD_API}/spaces/{space.id}/pages", since))
        for kind in _COMMENT_KINDS:
            changes.comments.extend(self._newest(f"{CLOUD_API}/{kind}", since))
        return changes

    def try_reading(self, space: Space) -> None:
        self._results_page(f"{CLOUD_API}/spaces/{space.id}/pages", {"limit": 1})
        unless_refused(lambda: self._results_page(f"{CLOUD_API}/{_COMMENT_KINDS[0]}", {"limit": 1}))

    def _newest(self, path: str, since: datetime) -> list[WikiContent]:
        """Read a list from its newest entry back to `since`, as there is no filter by date."""
        found: list[WikiContent] = []
        previous = None
        is_sorted = True  # A site that ignores `sort` is read to the end.
        for results in self._walk(path, sort="-modified-date"):
            contents, faults = read_each(WikiContent, results)
            if faults:
                raise ServerError(f"{self._client.base} sent a broken entry of {path}.")
            found += contents
            for edited in filter(None, (content.updated_at for content in contents)):
                is_sorted &= previous is None or edited <= previous
                previous = edited
            if is_sorted and previous and previous < times.stamp(since):
                break
        return found


def _body(wanted: bool) -> dict[str, str]:
    return {"body-format": "storage"} if wanted else {}


def _page_of(comment: WikiContent, comments: dict[str, WikiContent]) -> str | None:
    """Find a comment's page by walking up its thread, since a reply may name only its parent."""
    visited = set()
    while not comment.page_id and comment.parent_id in comments and comment.id not in visited:
        visited.add(comment.id)
        comment = comments[comment.parent_id]
    return comment.page_id


DATA_CENTER_API = "/rest/api"
_PAGE_PARTS = "version,space,ancestors"
_COMMENT_PARTS = "version,container"
_NO_SUCH_CALL = (400, 404)  # an old release takes `scan` for an id


class DataCenterWiki(WikiDialect):
    name = "Data Center"
    workers = 4
    batch_size = 10
    lookback = timedelta(days=1)  # A date in CQL is read in a time zone that we do not know.

    def spaces(self, keys: Sequence[str] = ()) -> list[Space]:
        wanted = {"spaceKey": list(keys)} if keys else {}
        return self._spaces(f"{DATA_CENTER_API}/space", **wanted)

    def pages_in(self, space: Space) -> Records[WikiContent]:
        ask = partial(self._contents, spaceKey=space.key, expand=_PAGE_PARTS)
        listed = unless_refused(partial(ask, f"{DATA_CENTER_API}/content/scan"), *_NO_SUCH_CALL)
        if listed is None:
            listed = ask(f"{DATA_CENTER_API}/content", type="page")
        pages = [each for each in listed.readable if each.type in ("page", None)]
        return Records(pages, listed.faults)

    def pages(self, ids: Sequence[str], *, bodies: bool, attempts: int | None) -> list[WikiContent]:
        ask = partial(
            self._client.request,
            read=lambda body: WikiContent.read(loads(body)),
            params={"expand": _expand(_PAGE_PARTS, bodies)},
            attempts=attempts,
        )
        answers = (
            unless_refused(partial(ask, f"{DATA_CENTER_API}/content/{each}"), 403, 404)
            for each in ids
        )
        return [page for page in answers if page]

    def all_comments(self, spaces: Sequence[Space], *, bodies: bool) -> Threads | None:
        threads: Threads = {}
        for space in spaces:
            if (comments := self._comments_in(space, bodies)) is None:
                return None
            for comment in comments:
                threads.setdefault(str(comment.page_id), []).append(comment)
        return threads

    def _comments_in(self, space: Space, bodies: bool) -> list[WikiContent] | None:
        """Try the scan before the search, which can lag."""
        ask = partial(self._comments, expand=_expand(_COMMENT_PARTS, bodies))
        for way in (
            partial(ask, f"{DATA_CENTER_API}/content/scan", spaceKey=space.key, type="comment"),
            partial(ask, f"{DATA_CENTER_API}/content/search", cql=_cql(space, "comment")),
        ):
            listed = unless_refused(way, *_NO_SUCH_CALL)
            # A scan that does not know `type` answers with pages.
            if listed is not None and all(c.type == "comment" and c.page_id for c in listed):
                return listed
        return None

    def comments_on(
        self, page_id: str, listed: Sequence[WikiContent] | None, *, bodies: bool
    ) -> list[WikiContent] | None:
        path, expand = (
            f"{DATA_CENTER_API}/content/{page_id}/child/comment",
            _expand("version", bodies),
        )
        return unless_refused(lambda: self._comments(path, depth="all", expand=expand))

    def recent_changes(self, spaces: Sequence[Space], since: datetime) -> RecentChanges:
        changes = RecentChanges([], [])
        for space in spaces:
            changes.pages.extend(self._edited(space, "page", _PAGE_PARTS, since))
            changes.comments.extend(self._edited(space, "comment", _COMMENT_PARTS, since))
        return changes

    def try_reading(self, space: Space) -> None:
        self._results_page(
            f"{DATA_CENTER_API}/content", {"spaceKey": space.key, "type": "page", "limit": 1}
        )

    def _edited(self, space: Space, kind: str, parts: str, since: datetime) -> list[WikiContent]:
        cql = f'{_cql(space, kind)} AND lastmodified >= "{since.astimezone(UTC):%Y-%m-%d %H:%M}"'
        contents, faults = self._contents(
            f"{DATA_CENTER_API}/content/search", cql=cql, expand=parts
        )
        if faults:
            raise ServerError(f"{self._client.base} sent a broken search result ({faults[0]}).")
        return contents


def _cql(space: Space, kind: str) -> str:
    key = space.key.replace("\\", "\\\\").replace('"', '\\"')
    return f'space="{key}" AND type={kind}'


def _expand(parts: str, bodies: bool) -> str:
    return f"{parts},history,body.storage" if bodies else parts
