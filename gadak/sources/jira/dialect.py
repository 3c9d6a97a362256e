"""The small interface behind which Cloud and Data Center differ, and the calls that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import Any, Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from gadak.sources.errors import unless_refused
from gadak.sources.http import Client
from gadak.sources.jira.payloads import OBJECT, Stub

Payload = dict[str, Any]
# Takes a reply that is one issue or has a list of `issues`, and returns their ids.
Reader = Callable[[bytes], set[str]]
STUB_FIELDS = ("updated", "archiveddate", "softArchived")


class _Page(TypedDict, total=False):
    values: Required[list[Any]]
    total: int
    isLast: bool


# The entries of a side list are checked one by one, so that a bad one costs only itself.
ENTRIES = TypeAdapter(list[Any])
_PAGE = TypeAdapter(_Page)


class Dialect(ABC):
    name: str
    api: str
    lookback: timedelta
    workers: int
    stubs_at_once: int

    def __init__(self, client: Client) -> None:
        self.client = client

    @abstractmethod
    def count(self, jql: str) -> int:
        """Return about how many issues match."""

    @abstractmethod
    def listing(self, jql: str) -> Iterator[list[Stub]]:
        """Yield every match at least once, whatever is edited or deleted meanwhile."""

    @abstractmethod
    def matching(self, ids: Sequence[str], jql: str | None = None) -> set[str]:
        """Return those of these ids that search finds, among the matches of `jql` if given."""

    @abstractmethod
    def stubs(self, ids: Sequence[str]) -> list[Stub]:
        """Return the key and `STUB_FIELDS` of those that exist, without going through search."""

    @abstractmethod
    def download_together(self, ids: Sequence[str], attempts: int, read: Reader) -> set[str]:
        """Ask for whole issues in one request, pass the reply to `read`, and return its answer."""

    @abstractmethod
    def histories(self, ids: Sequence[str]) -> dict[str, list[Payload]]:
        """Return complete changelogs, by issue id."""

    @abstractmethod
    def projects(self) -> list[Any]:
        """Return the projects that the account sees."""

    @abstractmethod
    def filters(self, name: str | None) -> list[Any]:
        """Return the saved filters that the site lists. It may narrow them by `name`."""

    @abstractmethod
    def user(self, user_id: str) -> Payload:
        """Return what can be learnt of a user, with `groups.items`."""

    def hides_internal_notes(self, fields: Payload) -> bool:
        """Tell whether an issue's inline comments fail to say which are internal notes."""
        return False

    def download(self, ids: Sequence[str], attempts: int, read: Reader) -> None:
        """Pass whole issues to `read`. Those that it never gets do not exist."""
        # A reply can hold fewer issues than were asked for, so ask again for the rest.
        rest = list(ids)
        while rest and not (answered := self.download_together(rest, attempts, read)).isdisjoint(
            rest
        ):
            rest = [issue_id for issue_id in rest if issue_id not in answered]
        # Leaving an issue out is how Jira reports a deletion, but also a fault. Its own address
        # tells the two apart. Some releases answer 403 there for a hidden issue.
        for issue_id in rest:
            path, params = f"{self.api}/issue/{issue_id}", {"fields": "*all", "expand": "changelog"}
            ask = partial(self.client.request, path, read, params=params, attempts=attempts)
            unless_refused(ask, 403, 404)

    def whole_list(self, issue_id: str, name: str, key: str, **params: str) -> list[Payload]:
        """Return every entry of one of an issue's lists, from the start."""
        path, start = f"{self.api}/issue/{issue_id}/{name}", 0
        found: list[Payload] = []
        previous = None
        while True:
            page = self.client.get(path, OBJECT, startAt=start, maxResults=5000, **params)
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

    def pages(self, path: str, **params: Any) -> list[Any]:
        """Return every entry of a paged list, each once."""
        found: dict[str, Any] = {}
        start = 0
        while True:
            page = self.client.get(path, _PAGE, startAt=start, maxResults=100, **params)
            known = len(found)
            for entry in page["values"]:
                found[str(entry.get("id") if isinstance(entry, dict) else entry)] = entry
            start += len(page["values"])
            if len(found) == known or page.get("isLast", start >= page.get("total", start + 1)):
                return list(found.values())
