"""Deciding what becomes of the items that a source no longer lists, and the guard on removal.

When a site suddenly shows far fewer items, a lost permission is likelier than a mass deletion.

An unlisted item is kept, marked as archived, removed, or held until someone consents to its
removal. An archived item is never removed without that consent, since no site can send it again.
specs/sync.md has the rules.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from gadak.base import times
from gadak.base.progress import Progress
from gadak.base.wording import counted
from gadak.model.issue_keys import project_of
from gadak.sources.base import Sighting, Source
from gadak.store.caveats import clear_source_caveat, set_source_caveat
from gadak.store.database import transaction
from gadak.store.items import count_items
from gadak.store.sync_state import Mirrored, Queue, UnlistedItems
from gadak.sync.base import Options, Outcome, Planned, Writer

MAX_ITEMS = 20
MAX_PERCENT = 5

_STALE = ("gone", "out_of_scope")  # the reasons for which an item is removed
_NEEDS_CONSENT = ("lost_project", "archived_stale")  # only --allow-removal removes these
_HELD = (*_STALE, *_NEEDS_CONSENT, "unindexed")  # all those for which it can be held


def too_many(going: int, total: int) -> bool:
    """Tell whether the guard refuses to let this many items go."""
    return going > MAX_ITEMS and going * 100 > total * MAX_PERCENT


def _too_many_archived(unindexed: int, total: int) -> bool:
    """Tell whether a broken search index is likelier than that all these were archived."""
    return unindexed > MAX_ITEMS and unindexed * 2 > total


class Removal:
    """The removals of one run. They, and whatever stops them, are noted in `outcome`."""

    def __init__(
        self,
        db: sqlite3.Connection,
        source: Source[Any, Any],
        writer: Writer[Any, Any],
        options: Options,
        progress: Progress,
        outcome: Outcome,
    ) -> None:
        self._db, self._source, self._writer = db, source, writer
        self._options, self._progress, self._outcome = options, progress, outcome
        self._queue, self._unlisted = Queue(db, source.id), UnlistedItems(db, source.id)
        self._allowed, self._dry_run = options.allow_removal, options.dry_run
        self._scope_changed = False
        self._missing: set[str] = set()  # the ids that `settle` will ask for
        self._skipped = 0  # old items that are in the scope, but that the listing left out
        self._hidden: dict[str, str] = {}  # advice for each hidden project, by its key

    def note_scope_change(self) -> None:
        """Note that the scope is new, so that no earlier answer about an item holds."""
        self._scope_changed = True

    def note_missing(self, ids: Iterable[str]) -> None:
        """Note mirrored items that the site did not send when they were fetched."""
        self._missing.update(ids)

    def note_unlisted(self) -> None:
        """After a whole listing, note the items that it left out for the first time."""
        self._missing.update(self._unlisted.newly_unlisted())

    def review_archived_and_held(self, *, thorough: bool) -> None:
        """Note which of the archived and held items are worth asking for again."""
        ask_for_all = self._options.full or self._scope_changed or self._allowed
        if ask_for_all:
            self._missing.update(self._unlisted.archived())
        elif thorough:
            # An item with no date of archiving may only be missing from the search index.
            self._missing.update(self._unlisted.archived(undated_only=True))
            self._missing.update(item.id for item in self._unlisted.held(["archived_stale"]))
        if ask_for_all or self._dry_run:
            self._missing.update(item.id for item in self._unlisted.held(_HELD))
            return
        if (stale := self._count_held_stale()) and not too_many(stale, self._total()):
            self._missing.update(item.id for item in self._unlisted.held(_STALE))
        waiting_for_project = list(self._unlisted.held(["lost_project"]))
        self._find_hidden(item.key for item in waiting_for_project)
        self._missing.update(item.id for item in waiting_for_project if not self._is_lost(item.key))

    def settle(self, began: datetime) -> None:
        """Ask the site for each missing item, and act on its answer."""
        if not self._missing:
            return
        mirrored = self._queue.mirrored(self._missing)
        self._missing.clear()
        sightings = list(self._source.look_up(sorted(mirrored), began))
        self._source.check_login()  # A login that has lapsed makes everything look deleted.
        fresh_since = times.stamp(began - self._source.lookback)
        self._find_hidden(mirrored[seen.id].key for seen in sightings if seen.verdict == "gone")
        archived = self._unlisted.among_archived(mirrored)
        fates = {
            seen.id: self._fate(
                seen, mirrored[seen.id].key, fresh_since, was_archived=seen.id in archived
            )
            for seen in sightings
        }
        self._skipped += sum(fate == "skipped" for fate in fates.values())
        with transaction(self._db):
            self._keep(sightings, fates, mirrored)
            self._remove_or_hold(fates, mirrored)

    def expire(self) -> None:
        """Remove the rows that the writer finds too old, if the guard lets them go."""
        for noun, names, total, remove in self._writer.expired(allow_removal=self._allowed):
            if self._dry_run:
                self._outcome.planned += [Planned("remove", name, "expired") for name in names]
            elif too_many(len(names), total) and not self._allowed:
                self._outcome.problems.append(_expiry_refused(len(names), total, noun))
            elif names:
                with transaction(self._db):
                    remove()

    def report(self) -> None:
        """Name whatever keeps the mirror from equalling the site, in the outcome and as caveats."""
        db, source, problems = self._db, self._source, self._outcome.problems
        stale, unindexed = self._count_held_stale(), self._unlisted.count_held()["unindexed"]
        if self._skipped and too_many(self._skipped, self._total()):
            problems.append(_short_listing(self._skipped, self._total(), source.noun))
        if stale:
            problems.append(_removal_refused(stale, self._total(), source.noun))
        if unindexed:
            problems.append(_index_doubted(unindexed, self._total(), source.noun))
        with transaction(db):
            clear_source_caveat(db, source.id, "held_items")
            if count := stale + unindexed + self._unlisted.count_held()["archived_stale"]:
                issues = count if source.noun == "issues" else None
                detail = counted(count, source.noun)
                set_source_caveat(db, source.id, "held_items", detail=detail, issues=issues)
            self._report_lost_projects()

    def _fate(self, seen: Sighting, key: str, fresh_since: str, *, was_archived: bool) -> str:
        """Return `kept`, `skipped`, `archived` or one of `_HELD`."""
        fate = self._usual_fate(seen, key, fresh_since)
        # For an issue outside the scope, the site says whether it is still archived.
        is_archived = seen.is_archived if seen.verdict == "out_of_scope" else was_archived
        return "archived_stale" if fate in _STALE and is_archived and not self._allowed else fate

    def _usual_fate(self, seen: Sighting, key: str, fresh_since: str) -> str:
        # Search can lag behind a change, so what it says of a fresh item proves nothing yet.
        is_fresh = seen.updated_at is None or seen.updated_at >= fresh_since
        is_lost = self._is_lost(key)
        match seen.verdict:
            case "gone" | "out_of_scope":
                return "lost_project" if is_lost and not self._allowed else seen.verdict
            case "unmatched":
                # Remove an unmatched issue that Jira cannot return (it has no `updated_at`);
                # otherwise every sync would retry it and fail.
                may_match_soon = is_fresh and seen.updated_at and not self._scope_changed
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
        staying = [seen for seen in sightings if fates[seen.id] not in (*_STALE, *_NEEDS_CONSENT)]
        self._queue.add(seen.id for seen in staying if seen.revision != mirrored[seen.id].revision)
        archived_before = self._unlisted.among_archived(fates)
        unindexed = {each for each, fate in fates.items() if fate == "unindexed"} - archived_before
        active = self._total() - self._unlisted.count_archived()
        doubted = set[str]()
        if _too_many_archived(len(unindexed), active) and not self._allowed:
            doubted = unindexed
        archived = {
            seen.id: seen.archived_at
            for seen in staying
            if fates[seen.id] in ("archived", "unindexed") and seen.id not in doubted
        }
        archived |= {
            seen.id: seen.archived_at
            for seen in sightings
            if fates[seen.id] in _NEEDS_CONSENT and seen.is_archived
        }
        # A held item stays marked as archived, since the site may not tell us that again.
        self._unlisted.release(each for each, fate in fates.items() if fate not in _NEEDS_CONSENT)
        self._unlisted.hold(dict.fromkeys(doubted, "unindexed"))
        self._unlisted.archive(archived)
        self._outcome.archived += len(archived.keys() - archived_before)

    def _remove_or_hold(self, fates: Mapping[str, str], mirrored: Mapping[str, Mirrored]) -> None:
        waiting = {each: fate for each, fate in fates.items() if fate in _NEEDS_CONSENT}
        stale = {each: fate for each, fate in fates.items() if fate in _STALE}
        self._queue.done([*waiting, *stale])
        self._unlisted.hold(waiting)
        if archived := sum(fate == "archived_stale" for fate in waiting.values()):
            self._progress.note(_archived_kept(archived, self._source.noun))
        if self._dry_run:
            self._outcome.planned += [
                Planned("keep", mirrored[each].key, fate.removesuffix("_stale"))
                for each, fate in waiting.items()
            ]
            self._outcome.planned += [
                Planned("remove", mirrored[each].key, reason) for each, reason in stale.items()
            ]
        elif stale and self._may_remove(len(stale)):
            reasons = {f"{self._source.id}:{each}": reason for each, reason in stale.items()}
            self._writer.remove(reasons, self._options.timestamp())
            self._outcome.removed += len(stale)
        else:
            self._unlisted.hold(stale)

    def _may_remove(self, count: int) -> bool:
        held = self._count_held_stale()
        removed = self._outcome.removed  # by the earlier rounds of this run
        return self._allowed or not too_many(removed + held + count, removed + self._total())

    def _report_lost_projects(self) -> None:
        clear_source_caveat(self._db, self._source.id, "lost_project")
        for key, advice in {**self._hidden, **self._source.lost_projects()}.items():
            issues, archived = self._unlisted.count_with_prefix(f"{key}-")
            if key in self._hidden and not issues:
                continue  # They were removed on request, and the scope does not name the project.
            if issues and archived == issues:
                self._progress.note(f"Project {key} is archived. Its issues stay in the mirror.")
                continue
            self._outcome.problems.append(advice)
            set_source_caveat(self._db, self._source.id, "lost_project", subject=key, issues=issues)

    def _count_held_stale(self) -> int:
        held = self._unlisted.count_held()
        return sum(held[reason] for reason in _STALE)

    def _find_hidden(self, item_keys: Iterable[str]) -> None:
        """Find out whether these items are missing because their whole project is hidden."""
        projects = sorted({project_of(key) for key in item_keys})
        self._hidden.update(self._source.hidden_projects(projects))

    def _is_lost(self, key: str) -> bool:
        project = project_of(key)
        return project in self._hidden or project in self._source.lost_projects()

    def _total(self) -> int:
        return count_items(self._db, self._source.id)


def _removal_refused(going: int, total: int, noun: str) -> str:
    return (
        f"{going:,} of {total:,} {noun} would be removed, so none was. The account may have lost a"
        " permission, or the scope is narrower. See them with --dry-run; if they should go, run"
        " again with --allow-removal."
    )


def _archived_kept(count: int, noun: str) -> str:
    return (
        f"Kept {counted(count, f'archived {noun}')} that the scope leaves out or the site does not"
        " show, because no sync can fetch what is archived. Only --allow-removal removes that."
    )


def _expiry_refused(going: int, total: int, noun: str) -> str:
    return (
        f"{going:,} of {total:,} {noun} have expired at once, so none was removed. See them with"
        " --dry-run; if they should go, run again with --allow-removal."
    )


def _index_doubted(unindexed: int, total: int, noun: str) -> str:
    return (
        f"The site's search does not find {unindexed:,} of {total:,} {noun} that still exist, so"
        " the mirror may lack changes. If its index is being rebuilt, run again afterwards. If they"
        " were archived, run with --allow-removal, which keeps them and marks them as archived."
    )


def _short_listing(skipped: int, total: int, noun: str) -> str:
    return (
        f"The site's listing skipped {skipped:,} of {total:,} {noun} that are still in the scope,"
        " so the mirror may lack new ones. None was removed. Run the sync again."
    )


def not_delivered(absent: int, noun: str) -> str:
    return (
        f"The site listed {absent:,} new {noun} and then said that they do not exist, so the mirror"
        " may lack them. Run the sync again."
    )
