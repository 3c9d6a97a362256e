"""What a sync is given and what it gives back: its options, a source's writer, and the outcome."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from gadak.base import times

R = TypeVar("R")  # a source's record
C = TypeVar("C")  # a source's context; see `sources.base.Source`

# The errors that a record's own values can cause while it is derived or written.
BAD_VALUE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def cannot_be_stored(error: Exception) -> str:
    return f"it cannot be stored ({type(error).__name__}: {error})"


@dataclass(frozen=True)
class Options:
    full: bool = False  # fetch every item again
    allow_removal: bool = False  # remove whatever is stale, however much it is
    dry_run: bool = False  # the caller rolls back what is written
    thorough: bool = False  # compare everything, as on the first run of a day
    clock: Callable[[], datetime] = times.now

    def timestamp(self) -> str:
        """Return the present time, as the mirror stores it."""
        return times.stamp(self.clock())


class Expired(NamedTuple):
    """Rows of one kind, other than items, that are too old to keep."""

    noun: str
    names: Sequence[str]  # one a row, for a dry run to show
    total: int  # rows of that kind, these included
    remove: Callable[[], None]


class Writer(ABC, Generic[R, C]):
    """Puts one source's records into the store. `thorough` is true about once a day."""

    @abstractmethod
    def prepare(self, *, thorough: bool) -> C:
        """Store whatever the records need, such as catalogs, and return the source's context."""

    def expect(self, count: int) -> None:
        """Get ready for so many records, or more, which are about to be fetched."""

    @abstractmethod
    def write(self, records: Sequence[R], now: str, *, full: bool) -> Mapping[str, str | None]:
        """Store records. Return None for each one's external id, or why it was not stored."""

    @abstractmethod
    def remove(self, reasons: Mapping[str, str], now: str) -> None:
        """Remove items. `reasons` is by item id."""

    @abstractmethod
    def finish(self, *, thorough: bool) -> None:
        """Once the records are written, add whatever is not part of any one of them."""

    def expired(self, *, allow_removal: bool) -> Iterable[Expired]:
        """Return the rows that are kept only for a time, and have grown too old."""
        return ()

    def stale_after_return(self, ids: Sequence[str]) -> Iterable[str]:
        """Return the other items to fetch when these archived or held ones are listed again."""
        return ()


class Planned(NamedTuple):
    """One thing that a dry run would do."""

    action: str  # `fetch`, `remove` or `keep`
    key: str
    reason: str  # such as `missing`, `changed`, `gone`, `expired` or `archived`


@dataclass
class Outcome:
    """What one run of one source did."""

    source: str
    noun: str
    added: int = 0
    updated: int = 0
    removed: int = 0
    archived: int = 0  # found to be archived by this run
    total: int = 0
    requests: int = 0
    seconds: float = 0
    failed: dict[str, str] = field(default_factory=dict)  # the cause, by key
    problems: list[str] = field(default_factory=list)  # each makes the run exit 1
    planned: list[Planned] = field(default_factory=list)  # what a dry run would do

    @property
    def fetched(self) -> int:
        return self.added + self.updated
