"""Deciding what becomes of the items that a source no longer lists, and the guard on removal.

When a site suddenly shows far fewer items, a lost permission is likelier than a mass deletion.

An unlisted item is kept, marked as archived, removed, or held until someone consents to its
removal. An archived item is never removed without that consent, since no site can send it again.
specs/sync.md has the rules.
"""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from gadak.base import times
from gadak.base.progress import Progress
from gadak.base.wording import counted
from gadak.model.issue_keys import project_of
from gadak.sources.base import Sighting, Source
from gadak.store.caveats import clear_source_caveat, set_source_caveat
from gadak.store.database import transaction
from gadak.store.items import count_items
from gadak.store.sync_state import Mirrored, Queue, UnlistedItems
from gadak.sync.outcome import Outcome, Planned

MAX_ITEMS = 20
MAX_PERCENT = 5


def too_many(going: int, total: int) -> bool:
    return going > MAX_ITEMS and going * 100 > total * MAX_PERCENT


def too_many_archived(unindexed: int, total: int) -> bool:
    """Tell whether a broken search index is likelier than that all these were archived."""
    return unindexed > MAX_ITEMS and unindexed * 2 > total


def removal_refused(going: int, total: int, noun: str) -> str:
    return (
        f"{going:,} of {total:,} {noun} would be removed, so none was. The account may have lost a"
        " permission, or the scope is narrower. See them with --dry-run; if they should go, run"
        " again with --allow-removal."
    )


def archived_kept(count: int, noun: str) -> str:
    return (
        f"Kept {counted(count, f'archived {noun}')} that the scope leaves out or the site does not"
        " show, because no sync can fetch what is archived. Only --allow-removal removes that."
    )


def expiry_refused(going: int, total: int, noun: str) -> str:
    return (
        f"{going:,} of {total:,} {noun} have expired at once, so none was removed. See them with"
        " --dry-run; if they should go, run again with --allow-removal."
    )


def index_doubted(unindexed: int, total: int, noun: str) -> str:
    return (
        f"The site's search does not find {unindexed:,} of {total:,} {noun} that still exist, so"
        " the mirror may lack changes. If its index is being rebuilt, run again afterwards. If they"
        " were archived, run with --allow-removal, which keeps them and marks them as archived."
    )


def short_listing(skipped: int, total: int, noun: str) -> str:
    return (
        f"The site's listing skipped {skipped:,} of {total:,} {noun} that are still in the scope,"
        " so the mirror may lack new ones. None was removed. Run the sync again."
    )


def not_delivered(absent: int, noun: str) -> str:
    return (
        f"The site listed {absent:,} new {noun} and then said that they do not exist, so the mirror"
        " may lack them. Run the sync again."
    )


_STALE = ("gone", "out_of_scope")  # the reasons for which an item is removed
_WAITING = ("lost_project", "archived_stale")  # those for which it always waits for consent
_HELD = (*_STALE, *_WAITING, "unindexed")  # all those for which it can be held


class Expired(NamedTuple):
    """Rows of one kind, other than items, that are too old to keep."""

    noun: str
    names: Sequence[str]  # one a row, for a dry run to show
    total: int  # rows of that kind, these included
    remove: Callable[[], None]


@dataclass
class Removal:
    """The removals of one run. They, and whatever stops them, are noted in `outcome`."""

    db: sqlite3.Connection
    source: Source[Any]
    queue: Queue
    unlisted: UnlistedItems
    outcome: Outcome
    progress: Progress
    remove: Callable[[Mapping[str, str]], None]  # takes the reasons, by item id
    lost_projects: Callable[[], Mapping[str, str]]  # gives the advice, by project key
    hidden_projects: Callable[[Iterable[str]], Mapping[str, str]]  # the same, among these keys
    allowed: bool  # by --allow-removal, whatever the guard says
    dry_run: bool
    scope_changed: bool = False
    missing: set[str] = field(default_factory=set)  # the ids that `settle` will ask for
    _skipped: int = 0  # old items that are in the scope, but that the listing left out
    _hidden: dict[str, str] = field(default_factory=dict)  # what `hidden_projects` has found

    def note_unlisted(self) -> None:
        """After a whole listing, note the items that it left out for the first time."""
        self.missing.update(self.unlisted.newly_unlisted())

    def review_set_aside(self, *, thorough: bool, full: bool) -> None:
        """Note which of the archived and held items are worth asking for again."""
        if full or self.scope_changed or self.allowed:
            self.missing.update(self.unlisted.archived())
        elif thorough:
            # Where the site did not say so, the item may only be missing from its search index.
            self.missing.update(self.unlisted.archived(undated_only=True))
            self.missing.update(item.id for item in self.unlisted.held(["archived_stale"]))
        if full or self.scope_changed or self.allowed or self.dry_run:
            self.missing.update(item.id for item in self.unlisted.held(_HELD))
            return
        if (stale := self._count_held_stale()) and not too_many(stale, self._total()):
            self.missing.update(item.id for item in self.unlisted.held(_STALE))
        waiting_for_project = list(self.unlisted.held(["lost_project"]))
        self._find_hidden(item.key for item in waiting_for_project)
        self.missing.update(item.id for item in waiting_for_project if not self._is_lost(item.key))

    def settle(self, began: datetime) -> None:
        """Ask the site for each missing item, and act on its answer."""
        if not self.missing:
            return
        mirrored = self.queue.mirrored(self.missing)
        self.missing.clear()
        sightings = list(self.source.look_up(sorted(mirrored), began))
        self.source.check_login()  # A login that has lapsed makes everything look deleted.
        lately = times.stamp(began - self.source.lookback)
        self._find_hidden(mirrored[seen.id].key for seen in sightings if seen.verdict == "gone")
        archived = self.unlisted.among_archived(mirrored)
        fates = {
            seen.id: self._fate(
                seen, mirrored[seen.id].key, lately, was_archived=seen.id in archived
            )
            for seen in sightings
        }
        self._skipped += sum(fate == "skipped" for fate in fates.values())
        with transaction(self.db):
            self._keep(sightings, fates, mirrored)
            self._remove_or_hold(fates, mirrored)

    def expire(self, expired: Iterable[Expired]) -> None:
        for noun, names, total, remove in expired:
            if self.dry_run:
                self.outcome.planned += [Planned("remove", name, "expired") for name in names]
            elif too_many(len(names), total) and not self.allowed:
                self.outcome.problems.append(expiry_refused(len(names), total, noun))
            elif names:
                with transaction(self.db):
                    remove()

    def report(self) -> None:
        """Name whatever keeps the mirror from equalling the site, in the outcome and as caveats."""
        db, source, problems = self.db, self.source, self.outcome.problems
        stale, unindexed = self._count_held_stale(), self.unlisted.count_held()["unindexed"]
        if self._skipped and too_many(self._skipped, self._total()):
            problems.append(short_listing(self._skipped, self._total(), source.noun))
        if stale:
            problems.append(removal_refused(stale, self._total(), source.noun))
        if unindexed:
            problems.append(index_doubted(unindexed, self._total(), source.noun))
        with transaction(db):
            clear_source_caveat(db, source.id, "held_items")
            if count := stale + unindexed + self.unlisted.count_held()["archived_stale"]:
                issues = count if source.noun == "issues" else None
                detail = counted(count, source.noun)
                set_source_caveat(db, source.id, "held_items", detail=detail, issues=issues)
            self._report_lost_projects()

    def _fate(self, seen: Sighting, key: str, lately: str, *, was_archived: bool) -> str:
        """Return `kept`, `skipped`, `archived` or one of `_HELD`."""
        fate = self._usual_fate(seen, key, lately)
        # Of an issue in another project the site tells whether it is archived still.
        is_archived = seen.is_archived if seen.verdict == "out_of_scope" else was_archived
        return "archived_stale" if fate in _STALE and is_archived and not self.allowed else fate

    def _usual_fate(self, seen: Sighting, key: str, lately: str) -> str:
        # Search can lag behind a change, so what it says of a fresh item proves nothing yet.
        is_fresh = seen.updated_at is None or seen.updated_at >= lately
        is_lost = self._is_lost(key)
        match seen.verdict:
            case "gone" | "out_of_scope":
                return "lost_project" if is_lost and not self.allowed else seen.verdict
            case "unmatched":
                # One that the site cannot show must be able to leave, or it would fail for ever.
                may_match_soon = is_fresh and seen.updated_at and not self.scope_changed
                return "kept" if may_match_soon else "out_of_scope"
            case "unindexed" if is_lost:
                return "archived"
            case "unindexed":
                return "kept" if is_fresh else "unindexed"
            case "present":
                return "kept" if is_fresh else "skipped"
        return "archived"

    def _keep(
        self,
        sightings: Sequence[Sighting],
        fates: Mapping[str, str],
        mirrored: Mapping[str, Mirrored],
    ) -> None:
        """Bring the items that still exist up to date, and mark those that are archived."""
        staying = [seen for seen in sightings if fates[seen.id] not in (*_STALE, *_WAITING)]
        self.queue.add(seen.id for seen in staying if seen.revision != mirrored[seen.id].revision)
        archived_before = self.unlisted.among_archived(fates)
        unindexed = {each for each, fate in fates.items() if fate == "unindexed"} - archived_before
        active = self._total() - self.unlisted.count_archived()
        doubted = set[str]()
        if too_many_archived(len(unindexed), active) and not self.allowed:
            doubted = unindexed
        archived = {
            seen.id: seen.archived_at
            for seen in staying
            if fates[seen.id] in ("archived", "unindexed") and seen.id not in doubted
        }
        archived |= {
            seen.id: seen.archived_at
            for seen in sightings
            if fates[seen.id] in _WAITING and seen.is_archived
        }
        # An item that waits keeps its mark, which the site may not be able to give again.
        self.unlisted.release(each for each, fate in fates.items() if fate not in _WAITING)
        self.unlisted.hold(dict.fromkeys(doubted, "unindexed"))
        self.unlisted.archive(archived)
        self.outcome.archived += len(archived.keys() - archived_before)

    def _remove_or_hold(self, fates: Mapping[str, str], mirrored: Mapping[str, Mirrored]) -> None:
        waiting = {each: fate for each, fate in fates.items() if fate in _WAITING}
        stale = {each: fate for each, fate in fates.items() if fate in _STALE}
        self.queue.done([*waiting, *stale])
        self.unlisted.hold(waiting)
        if archived := sum(fate == "archived_stale" for fate in waiting.values()):
            self.progress.note(archived_kept(archived, self.source.noun))
        if self.dry_run:
            self.outcome.planned += [
                Planned("keep", mirrored[each].key, fate.removesuffix("_stale"))
                for each, fate in waiting.items()
            ]
            self.outcome.planned += [
                Planned("remove", mirrored[each].key, reason) for each, reason in stale.items()
            ]
        elif stale and self._may_remove(len(stale)):
            self.remove({f"{self.source.id}:{each}": reason for each, reason in stale.items()})
            self.outcome.removed += len(stale)
        else:
            self.unlisted.hold(stale)

    def _may_remove(self, count: int) -> bool:
        held = self._count_held_stale()
        removed = self.outcome.removed  # by the earlier rounds of this run
        return self.allowed or not too_many(removed + held + count, removed + self._total())

    def _report_lost_projects(self) -> None:
        clear_source_caveat(self.db, self.source.id, "lost_project")
        for key, advice in {**self._hidden, **self.lost_projects()}.items():
            issues, archived = self.unlisted.count_with_prefix(f"{key}-")
            if key in self._hidden and not issues:
                continue  # They were removed on request, and the scope does not name the project.
            if issues and archived == issues:
                self.progress.note(f"Project {key} is archived. Its issues stay in the mirror.")
                continue
            self.outcome.problems.append(advice)
            set_source_caveat(self.db, self.source.id, "lost_project", subject=key, issues=issues)

    def _count_held_stale(self) -> int:
        held = self.unlisted.count_held()
        return sum(held[reason] for reason in _STALE)

    def _find_hidden(self, item_keys: Iterable[str]) -> None:
        """Find out whether these items are missing because their whole project is hidden."""
        self._hidden |= self.hidden_projects(sorted({project_of(key) for key in item_keys}))

    def _is_lost(self, key: str) -> bool:
        project = project_of(key)
        return project in self._hidden or project in self.lost_projects()

    def _total(self) -> int:
        return count_items(self.db, self.source.id)
