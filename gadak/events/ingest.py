"""One run of `events ingest` or `events rebuild`. Each is one transaction."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.events.aggregator import Aggregator
from gadak.events.facts import describe, left_out
from gadak.events.reading import Received
from gadak.events.rules import RuleSet, load_rules
from gadak.store import aggregates, events
from gadak.store.builds import write_builds
from gadak.store.database import transaction


@dataclass
class IngestSummary:
    new: int = 0
    repeated: int = 0
    objects: int = 0  # made or changed
    waiting: int = 0
    expired: int = 0  # in this run
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class EventRun:
    def __init__(self, db: sqlite3.Connection, now: datetime, wait_days: float) -> None:
        self._db, self._now = db, times.stamp(now)
        self._cutoff = times.stamp(now - timedelta(days=wait_days)) if wait_days else ""
        events.start_noting_places(db)
        self._left_out: Counter[str] = Counter()  # by the warning
        self._first_places: dict[str, str] = {}
        self.summary = IngestSummary()

    def ingest(self, received: Iterable[Received], rules_file: str | None = None) -> IngestSummary:
        with transaction(self._db):
            # All are stored first, so that an object's history does not depend on their order.
            for each in received:
                self._store(each)
            for cause, count in self._left_out.items():
                more = f" and {count - 1:,} more" if count > 1 else ""
                self.summary.warnings.append(f"{self._first_places[cause]}{more}: {cause}.")
            state = events.load_state(self._db)
            try:
                rules = _choose_rules(state, rules_file)
                _refuse_mixing(state, rules)
            except GadakError as error:
                # A pipe cannot be read twice, so its events stay.
                kept = "The events are stored, and the next ingest or rebuild aggregates them."
                self.summary.problems.append(f"{error}\n{kept}")
            else:
                self._aggregate(rules, state.aggregated_to if state else 0)
            self.summary.waiting = aggregates.count_waiting(self._db)
        return self.summary

    def rebuild(self, rules_file: str | None = None, *, keep_going: bool = False) -> IngestSummary:
        rules = _choose_rules(events.load_state(self._db), rules_file)
        with transaction(self._db):
            aggregates.clear(self._db)
            self._aggregate(rules, 0)
            if (problems := self.summary.problems) and not keep_going:
                raise GadakError(
                    f"{problems[0]}\nNothing was changed, as the rules failed ({len(problems):,}"
                    " in all). Correct the rules, or add --keep-going to pass over those events."
                )
            aggregates.remove_orphans(self._db, self._now)
            self.summary.waiting = aggregates.count_waiting(self._db)
        return self.summary

    def _store(self, received: Received) -> None:
        event = describe(received.event, received.text)
        if events.add_event(self._db, event, self._now):
            events.note_place(self._db, event.id, received.place)
            self.summary.new += 1
            if cause := left_out(received.event):
                self._left_out[cause] += 1
                self._first_places.setdefault(cause, received.place)
            return
        self.summary.repeated += 1
        if events.load_event(self._db, event.id) != received.event:
            self.summary.warnings.append(
                f"{received.place}: a different event has the id {event.id}. The first is kept."
            )

    def _aggregate(self, rules: RuleSet, after: int) -> None:
        aggregator, last = Aggregator(self._db, rules, self._complain), after
        for last, event in events.events_after(self._db, after):
            aggregator.handle(last, event)
        aggregator.finish()
        write_builds(self._db, aggregator.changed, after, self._now)
        events.save_state(self._db, events.EventState(rules.name, rules.text, last))
        self.summary.objects = len(aggregator.changed)
        # Expiry comes last, so that a long pause between runs loses nothing that can be placed.
        self.summary.expired = aggregates.expire(self._db, self._cutoff)

    def _complain(self, event_id: str, fault: str) -> None:
        place = events.place_of(self._db, event_id)
        where = f" ({place})" if place else ""
        self.summary.problems.append(f"{fault}, on event {event_id}{where}")


def _choose_rules(state: events.EventState | None, rules_file: str | None) -> RuleSet:
    if rules_file is not None:
        return load_rules(rules_file)
    return RuleSet(state.rules_name, state.rules) if state else load_rules()


def _refuse_mixing(state: events.EventState | None, rules: RuleSet) -> None:
    if state and state.aggregated_to and rules.text != state.rules:
        raise GadakError(
            f"{rules.name} differs from the rules in force, which were read from"
            f" {state.rules_name}. Run `gadak events rebuild --rules {rules.name}` to change them,"
            " or leave out --rules."
        )
