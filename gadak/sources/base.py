"""What the sync asks of every source, and running a source's requests side by side."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Generic, Literal, NamedTuple, Protocol, TypeVar

from gadak.base.errors import GadakError
from gadak.sources.http.errors import ServerError

if TYPE_CHECKING:  # The second process of a sync loads this module, and needs no HTTP library.
    from gadak.sources.http.client import Client

R = TypeVar("R")
C_contra = TypeVar("C_contra", contravariant=True)

Verdict = Literal[
    "gone",  # it was deleted, or is hidden from the account
    "out_of_scope",  # it exists, but in a project or space that is not mirrored
    "present",  # it exists and is in the scope, so the listing should have shown it
    "archived",  # the site says so
    "unindexed",  # it exists, but no search finds it
    "unmatched",  # search finds it, but not with the scope's query
]

T = TypeVar("T")

PARTS = 4
ATTEMPTS_ALONE = 3
MAX_FAILURES_IN_A_ROW = 4


class IncompleteListingError(GadakError):
    """A part of a listing failed. The sync fetches the rest, and removes nothing."""


class Listed(NamedTuple):
    """An item that a listing shows. Whatever is not cheap to list may be None."""

    id: str
    key: str | None = None
    revision: str | None = None


class Sighting(NamedTuple):
    """The answer to asking for one unlisted item directly."""

    id: str
    verdict: Verdict
    revision: str | None = None
    updated_at: str | None = None
    archived_at: str | None = None
    is_archived: bool = False  # for one that is `out_of_scope`: no listing would show it again


@dataclass
class Batch(Generic[R]):
    """The outcome of fetching some ids. An id that is in none of the lists was not tried."""

    records: list[R] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # the cause, by id
    absent: list[str] = field(default_factory=list)  # the site says that these do not exist

    def extend(self, other: "Batch[R]") -> None:
        self.records += other.records
        self.failed |= other.failed
        self.absent += other.absent


class Source(Protocol[R, C_contra]):
    """One site, for one run. A source subclasses this to get the defaults.

    `R` is the record that it hands to its writer. A source never reads the mirror itself: what it
    needs from there is its `context`, such as Jira's field map, which `Writer.prepare` returns.
    """

    id: str  # `items.source_id`
    noun: str  # what its items are called, in the plural
    site: str  # its address; a mirror takes each source from one site only
    scope: str  # JSON; when it changes, everything is listed
    lookback: timedelta  # how late a change may show in a listing
    batch_size: int
    workers: int
    # For a source with no count to show deletions, whose whole listing is too costly for every run.
    compares_only_daily: bool = False

    @property
    def requests(self) -> int:
        """The number of requests sent so far."""

    def connect(self, notify: Callable[[str], None]) -> datetime:
        """Check the login, and return the site's clock. Waits are reported to `notify`."""

    def check_login(self) -> None:
        """Raise unless the site still knows the account."""

    def count(self) -> int | None:
        """Return about how many items are in scope, or None to have all listed on every run."""

    def listing(self, since: datetime | None, context: C_contra) -> Iterator[Sequence[Listed]]:
        """Yield pages of what changed since then, or of everything. An item may repeat."""

    def revisions(self, ids: Iterable[str]) -> Iterator[Sequence[Listed]]:
        """Yield the revisions of these items, if the listing leaves them out."""

    def fetch(self, ids: Sequence[str], context: C_contra) -> Batch[R]:
        """Fetch whole items. This is called from several threads at once."""

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        """Find out what has become of items that the listing left out."""

    def lost_projects(self) -> Mapping[str, str]:
        """Return advice for each project that the scope names but the site does not show."""
        return {}

    def hidden_projects(self, keys: Iterable[str]) -> Mapping[str, str]:
        """If the scope names no project, return advice for those of `keys` that the site hides."""
        return {}

    def close(self) -> None:
        """Release connections, and wake any thread that is waiting to retry."""


def chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(values)
    while chunk := list(islice(rest, size)):
        yield chunk


def split(values: Sequence[T]) -> list[list[T]]:
    """Split values into `PARTS` parts, or into single values if there are fewer."""
    return list(chunks(values, math.ceil(len(values) / PARTS)))


def side_by_side(*jobs: Callable[[], object]) -> None:
    """Run each job in a thread of its own, and wait for them all."""
    list(in_parallel(lambda job: job(), jobs, len(jobs)))


def in_parallel(work: Callable[[T], R], inputs: Iterable[T], workers: int) -> Iterator[R]:
    """Yield the results in the order of `inputs`. Few are taken ahead, so memory stays flat."""
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[R]] = deque()
    try:
        for value in inputs:
            running.append(pool.submit(work, value))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def fetch_in_parts(
    client: "Client", ids: Sequence[str], fetch: Callable[[Sequence[str], int], Batch[R]]
) -> Batch[R]:
    """Fetch items, splitting whatever fails until only the items at fault are left out.

    `fetch` takes ids and a number of attempts. When a few single items fail in a row, at both ends
    of the batch, the site is at fault and not the items, so the rest stay untried.
    """
    batch: Batch[R] = Batch()
    waiting = [list(ids)]
    failures_in_a_row = 0
    while waiting and failures_in_a_row < MAX_FAILURES_IN_A_ROW:
        part = waiting.pop()
        alone = len(part) == 1
        try:
            got = fetch(part, ATTEMPTS_ALONE if alone else 1)
        except ServerError as fault:
            client.back_off(fault)
            got = Batch(failed=dict.fromkeys(part, str(fault)))
            if alone:
                failures_in_a_row += 1
            if alone and failures_in_a_row == MAX_FAILURES_IN_A_ROW // 2:
                waiting.reverse()  # neighbours often share a defect, such as a bad import
        else:
            failures_in_a_row = 0
        if got.failed and not alone:
            waiting += reversed(split(list(got.failed)))
            got.failed = {}
        batch.extend(got)
    return batch
