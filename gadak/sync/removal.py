"""Taking out of the mirror what the source no longer has, and what is too old, under the guard."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from gadak.base import times
from gadak.sources.base import Sighting, Source
from gadak.store.database import transaction
from gadak.store.items import count_items
from gadak.store.queue import Queue
from gadak.sync import guard
from gadak.sync.outcome import Outcome, Planned


class Expired(NamedTuple):
    """Rows of one kind, other than items, that are too old to keep."""

    noun: str
    names: Sequence[str]  # one a row, for a dry run to show
    total: int  # rows of that kind, these included
    remove: Callable[[], None]


@dataclass
class Removal:
    """The removals of one run. They, and what stops them, are noted in `outcome`."""

    db: sqlite3.Connection
    source: Source[Any]
    queue: Queue
    outcome: Outcome
    remove: Callable[[Mapping[str, str]], None]  # given the reasons, by item id
    allowed: bool  # whatever the guard says
    dry_run: bool
    missing: set[str] = field(default_factory=set)  # in the mirror, but not listed or not delivered
    _refused: bool = False  # the guard has spoken, so no later round removes anything

    def remove_stale(self, began: datetime) -> None:
        if not self.missing:
            return
        source, outcome = self.source, self.outcome
        mirrored = self.queue.mirrored(self.missing)
        self.missing.clear()
        sightings = list(source.look_up(sorted(mirrored), began))
        source.check_login()  # a login that lapsed makes everything look deleted
        total = count_items(self.db, source.id)
        self._keep([s for s in sightings if s.verdict == "present"], mirrored, began, total)
        stale = {s.id: s.verdict for s in sightings if s.verdict != "present"}
        if self.dry_run:
            outcome.planned += [Planned("remove", mirrored[i][0], why) for i, why in stale.items()]
        elif stale and self._may_remove(len(stale), total):
            with transaction(self.db):
                self.remove({f"{source.id}:{each}": why for each, why in stale.items()})
                self.queue.done(stale)
            outcome.removed += len(stale)

    def expire(self, expired: Iterable[Expired]) -> None:
        for noun, names, total, remove in expired:
            if self.dry_run:
                self.outcome.planned += [Planned("remove", name, "expired") for name in names]
            elif guard.too_many(len(names), total) and not self.allowed:
                self.outcome.problems.append(guard.expiry_refusal(len(names), total, noun))
            elif names:
                with transaction(self.db):
                    remove()

    def _may_remove(self, going: int, total: int) -> bool:
        if self.allowed:
            return True
        gone = self.outcome.removed
        if not self._refused and guard.too_many(gone + going, gone + total):
            self._refused = True
            self.outcome.problems.append(guard.refusal(going, total, self.source.noun))
        return not self._refused

    def _keep(
        self,
        present: Sequence[Sighting],
        mirrored: Mapping[str, tuple[str, str]],
        began: datetime,
        total: int,
    ) -> None:
        """Unlisted items that exist stay, and are brought up to date."""
        changed = [seen.id for seen in present if seen.revision != mirrored[seen.id][1]]
        with transaction(self.db):
            self.queue.add(changed)
        # A lagging index explains only those that changed lately.
        lately = times.stamp(began - self.source.lookback)
        unexplained = sum((seen.updated_at or lately) < lately for seen in present)
        if guard.too_many(unexplained, total):
            self.outcome.problems.append(guard.short_listing(unexplained, total, self.source.noun))
