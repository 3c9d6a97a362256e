"""What the sync asks of every source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

from gadak.base.errors import GadakError

R = TypeVar("R")

Verdict = Literal[
    "gone",  # it was deleted, or is hidden from the account
    "out_of_scope",  # it exists, but in a project or space that is not mirrored
    "present",  # it exists and is in the scope, so the listing should have shown it
    "archived",  # the site says so
    "unindexed",  # it exists, but no search finds it
    "unmatched",  # search finds it, but not with the scope's query
]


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


class Source(Protocol[R]):
    """One site, for one run. `R` is the record that it hands to its writer."""

    id: str  # `items.source_id`
    noun: str  # what its items are called, in the plural
    site: str  # its address; a mirror takes each source from one site only
    scope: str  # JSON; when it changes, everything is listed
    lookback: timedelta  # how late a change may show in a listing
    batch_size: int
    workers: int

    @property
    def requests(self) -> int:
        """The number of requests sent so far."""

    def connect(self, notify: Callable[[str], None]) -> datetime:
        """Check the login, and return the site's clock. Waits are reported to `notify`."""

    def check_login(self) -> None:
        """Raise unless the site still knows the account."""

    def count(self) -> int | None:
        """Return about how many items are in scope, or None to have all listed on every run."""

    def listing(self, since: datetime | None) -> Iterator[Sequence[Listed]]:
        """Yield pages of what changed since then, or of everything. An item may repeat."""

    def revisions(self, ids: Iterable[str]) -> Iterator[Sequence[Listed]]:
        """Yield the revisions of these items, if the listing leaves them out."""

    def fetch(self, ids: Sequence[str]) -> Batch[R]:
        """Fetch whole items. This is called from several threads at once."""

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        """Find out what has become of items that the listing left out."""

    def close(self) -> None:
        """Release connections, and wake any thread that is waiting to retry."""
