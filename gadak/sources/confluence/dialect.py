"""What differs between Cloud and Data Center, and the paging that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import parse_qs

from pydantic import BaseModel

from gadak.sources.confluence.payloads import Content, Entry, Results, Space
from gadak.sources.http import Client, loads

E = TypeVar("E", bound=Entry)
M = TypeVar("M", bound=BaseModel)

LIMIT = 250

Threads = dict[str, list[Content]]  # comments and their replies, by page id


class Dialect(ABC):
    workers: int
    batch_size: int

    def __init__(self, client: Client) -> None:
        self._client = client

    @abstractmethod
    def spaces(self, keys: Sequence[str] = ()) -> list[Space]:
        """With no keys, all that the account sees."""

    @abstractmethod
    def pages_in(self, space: Space) -> list[Content]:
        """Without their bodies."""

    @abstractmethod
    def pages(self, ids: Sequence[str], *, bodies: bool, attempts: int | None) -> list[Content]:
        """Those that the site has."""

    @abstractmethod
    def all_comments(self, spaces: Sequence[Space], *, bodies: bool) -> Threads | None:
        """None if the site cannot list them other than page by page."""

    @abstractmethod
    def comments_on(
        self, page_id: str, listed: Sequence[Content] | None, *, bodies: bool
    ) -> list[Content] | None:
        """None if the site cannot tell. `listed` is what `all_comments` had for the page."""

    def _get(self, path: str, shape: type[M], params: Mapping[str, Any], attempts: int | None) -> M:
        return self._client.request(
            path, lambda body: shape.model_validate(loads(body)), params=params, attempts=attempts
        )

    def _list(
        self, path: str, shape: type[Results[E]], attempts: int | None = None, **params: Any
    ) -> list[E]:
        return list(self._walk(path, shape, attempts, {"limit": LIMIT, **params}))

    def _walk(
        self, path: str, shape: type[Results[E]], attempts: int | None, params: dict[str, Any]
    ) -> Iterator[E]:
        """Of `next`, only the cursor is used: its host, its path and its `start` may be wrong."""
        seen: set[str] = set()
        place: dict[str, Any] = {}
        read = 0
        while True:
            reply = self._get(path, shape, params | place, attempts)
            fresh = {each.identity: each for each in reply.results if each.identity not in seen}
            yield from fresh.values()
            if not (fresh and reply.next):
                return
            seen.update(fresh)
            read += len(reply.results)
            # A cursor is base64, so a bare plus sign in it is no space.
            query = parse_qs(reply.next.partition("?")[2].replace("+", "%2B"))
            place = {"cursor": query["cursor"][0]} if "cursor" in query else {"start": read}
