"""The small interface behind which Cloud and Data Center differ, and the calls that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from gadak.sources.http import Client
from gadak.sources.jira.payloads import OBJECT, PAGE, Named, Stub

Payload = dict[str, Any]
# Takes a reply that has `issues`, or is one, and returns their ids.
Reader = Callable[[bytes], set[str]]


class Dialect(ABC):
    name: str
    api: str
    lookback: timedelta
    workers: int
    stubs_at_once: int

    def __init__(self, client: Client) -> None:
        self.client = client

    @abstractmethod
    def count(self, jql: str) -> int: ...

    @abstractmethod
    def listing(self, jql: str) -> Iterator[list[Stub]]:
        """Every match at least once, whatever is edited or deleted meanwhile."""

    @abstractmethod
    def stubs(self, ids: Sequence[str]) -> list[Stub]:
        """Key and `updated` of those that exist, read past the search index."""

    @abstractmethod
    def download(self, ids: Sequence[str], attempts: int, read: Reader) -> None:
        """Pass whole issues to `read`. Those that it never gets do not exist."""

    @abstractmethod
    def histories(self, ids: Sequence[str]) -> dict[str, list[Payload]]:
        """Complete changelogs, by issue id."""

    @abstractmethod
    def projects(self) -> list[Named]: ...

    @abstractmethod
    def user(self, user_id: str) -> Payload:
        """What can be learnt of a user, with `groups.items`."""

    def whole_list(self, issue_id: str, name: str, key: str) -> list[Payload]:
        """Every entry of one of an issue's lists, from the start."""
        path, start = f"{self.api}/issue/{issue_id}/{name}", 0
        found: list[Payload] = []
        previous = None
        while True:
            page = self.client.get(path, OBJECT, startAt=start, maxResults=5000)
            entries = page.get(key) or []
            # The same page again means that the endpoint ignores `startAt`.
            if not entries or entries == previous:
                return found
            previous = entries
            found += entries
            start += len(entries)
            # `total` can count entries that are never served, or be missing.
            if page.get("isLast") or start >= page.get("total", start + 1):
                return found
            if len(entries) > 1:
                # Overlap by one, so that a deletion between pages hides nothing.
                start -= 1

    def pages(self, path: str, **params: Any) -> list[Named]:
        """Every entry of a paged catalog."""
        found: dict[str, Named] = {}
        start = 0
        while True:
            page = self.client.get(path, PAGE, startAt=start, maxResults=100, **params)
            known = len(found)
            found |= {entry["id"]: entry for entry in page["values"]}
            start += len(page["values"])
            if len(found) == known or page.get("isLast", start >= page.get("total", start + 1)):
                return list(found.values())
