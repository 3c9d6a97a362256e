"""Fetching what Jira keeps beside its issues, so that a list that fails costs only that list."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from gadak.base.errors import GadakError
from gadak.sources.batches import in_parallel
from gadak.sources.errors import (
    LoginError,
    MissingScopeError,
    RefusedError,
    RetryableError,
    UnreachableError,
)
from gadak.sources.http import describe

T = TypeVar("T")

# After so many failures in a row it is the site and not one project or board.
MAX_FAILURES_IN_A_ROW = 10


class ListName(NamedTuple):
    """Names one list, such as `statuses` or `versions of project NMB`."""

    kind: str  # `statuses`, or `versions of project`
    owner: str = ""  # a project's key, or the id of a board, sprint or filter

    def __str__(self) -> str:
        return f"{self.kind} {self.owner}".strip()


class SideLists:
    """Runs the requests for side lists, and remembers which lists were read and which failed."""

    def __init__(self, workers: int, check_login: Callable[[], None]) -> None:
        self.tried: set[ListName] = set()
        self.failed: dict[ListName, GadakError] = {}
        self.failed_before: Collection[str] = ()  # the names of those that an earlier sync lacked
        self._workers = workers
        self._check_login = cache(check_login)  # once is enough
        self._failures_in_a_row: Counter[str] = Counter()
        self._given_up: dict[str, GadakError] = {}  # why, by kind of list

    def fetch(self, asks: Mapping[ListName, Callable[[], T]]) -> dict[ListName, T]:
        """Call each function, side by side, and return the answers of those that succeed."""
        names = sorted(asks, key=lambda name: str(name) not in self.failed_before)
        # One that failed before goes ahead, so that a lasting refusal costs a sync one request.
        ahead = 1 if names and str(names[0]) in self.failed_before else 0
        answers: dict[ListName, T] = {}
        for group in (names[:ahead], names[ahead:]):
            for found in in_parallel(lambda n: self._attempt(n, asks[n]), group, self._workers):
                answers |= found
        return answers

    def fetch_each(self, kind: str, owners: Iterable[str], ask: Callable[[str], T]) -> dict[str, T]:
        """Fetch one kind of list for each owner, and return the answers by owner."""
        asks = {ListName(kind, owner): partial(ask, owner) for owner in sorted(owners)}
        return {name.owner: answer for name, answer in self.fetch(asks).items()}

    def rows(self, name: ListName, entries: Iterable[Any], read: Callable[[Any], T]) -> list[T]:
        """Read a list's entries. One that cannot be read is named, and the others are kept."""
        rows = []
        for entry in entries:
            try:
                rows.append(read(entry))
            except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
                which = f"Entry {entry.get('id')}" if isinstance(entry, dict) else "An entry"
                self.failed[name] = GadakError(f"{which} was left out ({describe(error)}).")
        return rows

    def _attempt(self, name: ListName, ask: Callable[[], T]) -> dict[ListName, T]:
        self.tried.add(name)
        self.failed.pop(name, None)
        if cause := self._given_up.get(name.kind):
            self.failed[name] = cause
            return {}
        try:
            answer = ask()
        except UnreachableError:
            raise
        except (LoginError, RefusedError, RetryableError) as error:
            self._note_failure(name, error)
            return {}
        self._failures_in_a_row[name.kind] = 0
        return {name: answer}

    def _note_failure(self, name: ListName, error: GadakError) -> None:
        self.failed[name] = error
        self._failures_in_a_row[name.kind] += 1
        if isinstance(error, LoginError) and not isinstance(error, MissingScopeError):
            self._check_login()  # A login that has lapsed is no fault of this list.
        is_hopeless = self._failures_in_a_row[name.kind] >= MAX_FAILURES_IN_A_ROW
        if is_hopeless or isinstance(error, LoginError):
            self._given_up[name.kind] = error
