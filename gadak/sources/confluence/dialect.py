"""What differs between Cloud and Data Center, and the paging that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from gadak.sources.confluence.payloads import ResultsPage, Space, WikiContent
from gadak.sources.errors import ServerError
from gadak.sources.http import Client, loads
from gadak.sources.lenient import Records, read_each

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
