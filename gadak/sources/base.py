"""What the sync asks of every source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

from gadak.base.errors import GadakError

R = TypeVar("R")


class IncompleteListingError(GadakError):
    """Ends a listing of which a part failed. The rest is fetched, and nothing is removed."""


class Listed(NamedTuple):
    """An item that a listing shows. Whatever is not cheap to list may be None."""

    id: str
    key: str | None = None
    revision: str | None = None


class Sighting(NamedTuple):
    """The answer to asking for one unlisted item directly."""

    id: str
    verdict: Literal["gone", "out_of_scope", "present"]
    revision: str | None = None
    updated_at: str | None = None


@dataclass
class Batch(Generic[R]):
    """The outcome of fetching some ids. One in none of these lists was not tried."""

    records: list[R] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # the cause, by id
    absent: list[str] = field(default_factory=list)

    def extend(self, other: "Batch[R]") -> None:
        self.records += other.records
        self.failed |= other.failed
        self.absent += other.absent


class Source(Protocol[R]):
    id: str  # `items.source_id`
    noun: str  # what its items are called, in the plural
    site: str  # its address; a mirror takes each source from one site only
    scope: str  # JSON; when it changes, everything is listed
    lookback: timedelta  # how late a change may show in a listing
    batch_size: int
    workers: int

    @property
    def requests(self) -> int:
        """How many have been sent."""

    def connect(self, notify: Callable[[str], None]) -> datetime:
        """Check the login, and return the site's clock. `notify` hears of waits from then on."""

    def check_login(self) -> None:
        """Raise unless the site still knows the account."""

    def count(self) -> int | None:
        """About how many items are in scope; None to have them listed on every run."""

    def listing(self, since: datetime | None) -> Iterator[Sequence[Listed]]:
        """Pages of what changed since then, or of everything. Repeats are harmless."""

    def revisions(self, ids: Iterable[str]) -> Iterator[Sequence[Listed]]:
        """Fill in for a listing that leaves revisions out."""

    def fetch(self, ids: Sequence[str]) -> Batch[R]:
        """Called from several threads at once."""

    def look_up(self, ids: Sequence[str], now: datetime) -> Iterator[Sighting]:
        """Ask for items without going through search."""

    def close(self) -> None:
        """Release connections, and wake any thread that is waiting to retry."""
