"""One run of `events ingest` or `events rebuild`. Each is one transaction."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.events.aggregator import Aggregator
from gadak.events.inputs import Json, Received
from gadak.events.rules import RuleSet, load_rules
from gadak.model.issue_keys import is_issue_key
from gadak.store import events
from gadak.store.database import transaction
from gadak.store.events import Claim, Event, EventLink, write_builds
from gadak.text.mentions import find_mentions

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CHANGE, _VERIFIED = "EiffelSourceChangeCreatedEvent", "EiffelIssueVerifiedEvent"
_LEVEL = "EiffelConfidenceLevelModifiedEvent"

# The links by which one event contains another, and how.
# An artifact's or a composition's PREVIOUS_VERSION is not here: the next may leave a part out.
_HOLDS = {
    ("EiffelArtifactCreatedEvent", "COMPOSITION"): "part",
    ("EiffelCompositionDefinedEvent", "ELEMENT"): "part",
    ("EiffelSourceChangeSubmittedEvent", "CHANGE"): "part",
    ("EiffelSourceChangeSubmittedEvent", "PREVIOUS_VERSION"): "ancestor",
    (_CHANGE, "PREVIOUS_VERSION"): "ancestor",
    (_CHANGE, "BASE"): "ancestor",
}
# What a transition in `data.issues` claims, and the link types that newer events use for the same.
_CLAIMS = {
    _CHANGE: {
        **dict.fromkeys(["RESOLVED", "RESOLVED_ISSUE", ""], "resolved"),
        **dict.fromkeys(["PARTIAL", "PARTIALLY_RESOLVED_ISSUE"], "partial"),
        **dict.fromkeys(["REMOVED", "DERESOLVED_ISSUE"], "removed"),
    },
    _VERIFIED: dict.fromkeys(["SUCCESS", "SUCCESSFUL_ISSUE"], "verified"),
}


def describe(event: Json, text: str) -> Event:
    """Turn an event into the record that the mirror stores."""
    meta, data = event["meta"], event.get("data") or {}
    pairs = dict.fromkeys((link["type"], link["target"]) for link in event.get("links") or [])
    links = [EventLink(kind, target, _HOLDS.get((meta["type"], kind))) for kind, target in pairs]
    name, value = _name_and_value(meta["type"], data)
    claims = list(_claims(meta, data, links))
    return Event(meta["id"], meta["type"], _stamp(meta["time"]), name, value, text, links, claims)


def left_out(event: Json) -> str | None:
    """Return a warning if the event says something of a build or an issue that cannot be used."""
    kind, data = event["meta"]["type"], event.get("data") or {}
    if kind == _LEVEL and not _text(data.get("name")):
        return "a confidence level does not count without `data.name`"
    if kind == "EiffelIssueDefinedEvent" and not _issue(data)[0]:
        return "an issue does not count without a Jira key in its `id` or `uri`"
    if kind == _CHANGE and not all(key and word in _CLAIMS[kind] for key, _, word in _listed(data)):
        return (
            "an entry of `data.issues` does not count without a Jira key in its `id` or `uri`,"
            " or with a `transition` other than RESOLVED, PARTIAL or REMOVED"
        )
    return None


def _stamp(time: float) -> str:
    # Some senders write seconds. As milliseconds, ten digits would be in the first months of 1970.
    milliseconds = time * 1000 if 1e9 <= time < 1e10 else time
    return times.stamp(_EPOCH + timedelta(milliseconds=milliseconds))


def _name_and_value(kind: str, data: Json) -> tuple[str | None, str | None]:
    if kind == "EiffelIssueDefinedEvent":
        return _issue(data)
    if kind == "EiffelArtifactCreatedEvent":
        identity = _text(data.get("identity"))
        if not identity and isinstance(gav := data.get("gav"), dict):  # before version 2
            identity = ":".join(_text(gav.get(k)) for k in ("groupId", "artifactId", "version"))
        return identity or None, None
    if kind == _LEVEL:
        return _text(data.get("name")) or None, _text(data.get("value")).upper() or None
    return None, None


def _claims(meta: Json, data: Json, links: list[EventLink]) -> Iterator[Claim]:
    if not (words := _CLAIMS.get(meta["type"])):
        return
    tested = [link.target for link in links if link.type == "IUT"]
    for subject in tested if meta["type"] == _VERIFIED else [meta["id"]]:
        for link in links:
            if link.type in words:
                yield Claim(subject, words[link.type], None, None, link.target)
        for key, url, word in _listed(data):
            if key and word in words:
                yield Claim(subject, words[word], key, url, None)


def _listed(data: Json) -> Iterator[tuple[str | None, str | None, str]]:
    """Yield the key, the link and the transition of each entry of `data.issues`."""
    issues = data.get("issues") or []
    for entry in issues if isinstance(issues, list) else [issues]:
        issue = entry if isinstance(entry, dict) else {}
        yield *_issue(issue), _text(issue.get("transition") or issue.get("value")).upper()


def _issue(named: Json) -> tuple[str | None, str | None]:
    """Return an issue's key and a link to it. One from a tracker without keys has neither."""
    key, uri = _text(named.get("id")).upper(), _text(named.get("uri"))
    mentions = find_mentions(uri).items()
    linked = [found for (kind, found), via in mentions if (kind, via) == ("issue", "url")]
    if is_issue_key(key):
        return key, uri if key in linked else f"/browse/{key}"
    return (linked[0], uri) if linked else (None, None)


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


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
            self.summary.waiting = events.count_waiting(self._db)
        return self.summary

    def rebuild(self, rules_file: str | None = None, *, keep_going: bool = False) -> IngestSummary:
        rules = _choose_rules(events.load_state(self._db), rules_file)
        with transaction(self._db):
            events.clear(self._db)
            self._aggregate(rules, 0)
            if (problems := self.summary.problems) and not keep_going:
                raise GadakError(
                    f"{problems[0]}\nNothing was changed, as the rules failed ({len(problems):,}"
                    " in all). Correct the rules, or add --keep-going to pass over those events."
                )
            events.remove_orphans(self._db, self._now)
            self.summary.waiting = events.count_waiting(self._db)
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
        self.summary.expired = events.expire(self._db, self._cutoff)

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
