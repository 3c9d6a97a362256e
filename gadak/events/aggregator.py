"""Aggregating events into objects, in the order of their arrival."""

import heapq
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from gadak.events.inputs import Json
from gadak.events.objects import Document, OpenObject, OpenObjects, Path, names_in
from gadak.events.rules import Rule, RuleError, RuleSet, document_matches, fill, term, terms
from gadak.store import events
from gadak.store.events import Wait, load_event

# Links lead back to the first build ever made. Without limits, each object would hold them all.
MAX_DEPTH = 30
MAX_VERSIONS_BACK = 5
_LINKS_TO_OLDER_VERSIONS = ("PREVIOUS_VERSION", "BASE")


class LocatorStep(NamedTuple):
    name: str
    is_array: bool


class Locator(NamedTuple):
    """A path from a rule. `{a: {b: [{k: v}]}}` has the steps `a` and `b`, an array."""

    steps: list[LocatorStep]
    key: str
    value: Any

    @property
    def names(self) -> list[str]:
        return [*(step.name for step in self.steps), self.key]


def read_locators(result: Any) -> tuple[Locator | None, Locator]:
    """Read what a rule gave for a place: the anchor to start from, if any, and the locator."""
    if isinstance(result, list) and len(result) == 2:
        return _locator(result[0]), _locator(result[1])
    return None, _locator(result)


def merge_at_place(document: Document, content: Json, place: Any) -> None:
    """Merge content at the place that MergeResolverRules gave, and make it if it is missing."""
    anchor, locator = read_locators(place)
    base = (anchor and _find(document, anchor)) or ()
    may_exist = not anchor or locator.names[0] in document.at(base)
    path = _find(document, locator) if may_exist else None
    if path is None:
        if locator.value is not None:
            content = content | {locator.key: locator.value}
        _check_storable(content, depth=len(base) + 2 * len(locator.steps))
        path = base + make_place(document.at(base), locator)[1]
    merge_at(document, content, path)


def merge_at(document: Document, content: Json, path: Path = ()) -> None:
    _check_storable(content, depth=len(path))
    deep_merge(document.at(path), content)
    document.index(path, content)


def make_place(base: Json, locator: Locator) -> tuple[Json, Path]:
    """Follow the steps, making what is missing. Return the place, and its path from `base`.

    A last step that is an array gains an element.
    """
    place, path = base, list[str | int]()
    for number, (name, is_array) in enumerate(locator.steps, 1):
        if not isinstance(place.get(name), list if is_array else dict):
            place[name] = [] if is_array else {}
        path.append(name)
        if not is_array:
            place = place[name]
            continue
        array = place[name]
        if number == len(locator.steps) or not array or not isinstance(array[-1], dict):
            array.append({})
        path.append(len(array) - 1)
        place = array[-1]
    return place, tuple(path)


def deep_merge(old: Any, new: Any) -> Any:
    """Merge `new` into `old`, in place where it can. The result shares no part with `new`."""
    if isinstance(new, dict):
        old = old if isinstance(old, dict) else {}
        for key, value in new.items():
            old[key] = deep_merge(old.get(key), value)
        return old
    if isinstance(new, list):
        old = old if isinstance(old, list) else []
        old.extend([None] * (len(new) - len(old)))
        old[: len(new)] = map(deep_merge, old, new)
        return old
    return old if new is None and isinstance(old, dict | list) else new


def _check_storable(content: Json, depth: int) -> None:
    """Refuse content that cannot be stored, while the error can still name its event."""
    nested: Any = content
    for _ in range(depth):
        nested = [nested]
    try:
        orjson.dumps(nested)
    except orjson.JSONEncodeError as error:
        raise RuleError(str(error)) from error


def _locator(result: Any) -> Locator:
    steps: list[LocatorStep] = []
    rest = result
    while isinstance(rest, dict) and len(rest) == 1:
        [(key, rest)] = rest.items()
        if not isinstance(rest, dict | list):
            return Locator(steps, key, rest)
        steps.append(LocatorStep(key, isinstance(rest, list)))
        if isinstance(rest, list) and len(rest) == 1:
            [rest] = rest
    raise RuleError(f"{json.dumps(result)} is not a place; write {{list: [{{key: value}}]}}")


def _find(document: Document, locator: Locator) -> Path | None:
    """Return the path of the part that has the locator's value in one of its fields.

    It is the first with the locator's own names or else, as in Eiffel Intelligence, the one with
    the longest path.
    """
    if not isinstance(locator.value, str):
        return None
    fields = [path for path in document.paths_to(locator.value) if isinstance(path[-1], str)]
    if not fields:
        return None
    if len(fields) > 1:
        fields.sort(key=document.order_of)
    exact = next((path for path in fields if names_in(path) == locator.names), None)
    return (exact or max(fields, key=lambda path: len(".".join(map(str, path)))))[:-1]


class Upstream(NamedTuple):
    """An earlier event, as the history rules see it."""

    links: Sequence[Json]
    content: Json
    locator: Locator | None  # None if the event adds nothing to a history


def add_history(body: Json, start: Json, find: Callable[[str], Upstream | None]) -> None:
    """Follow the start event's links, and nest each event's content under that of the one after."""
    visited = {start["meta"]["id"]}

    def walk(links: Sequence[Json], place: Json, depth: int, versions_back: int) -> None:
        if depth >= MAX_DEPTH:
            return
        for link in links:
            target = link["target"]
            back = versions_back + 1 if link["type"] in _LINKS_TO_OLDER_VERSIONS else versions_back
            if target in visited or back > MAX_VERSIONS_BACK or not (found := find(target)):
                continue
            visited.add(target)
            below = place
            if found.locator:
                below, _ = make_place(place, found.locator)
                deep_merge(below, found.content)
            walk(found.links, below, depth + 1, back)

    walk(start.get("links") or [], body, 0, 0)


class Aggregator:
    """Applies the rules to one event after another. Call `finish` after the last.

    When a rule fails, `complain` gets the event's id and the cause, and the other events go on.
    """

    def __init__(
        self, db: sqlite3.Connection, rules: RuleSet, complain: Callable[[str, str], None]
    ) -> None:
        self._db, self._rules, self._complain = db, rules, complain
        self._objects = OpenObjects(db)
        self._to_retry: list[Wait] = []  # a heap, so that the first to arrive goes first
        self._queued: set[Wait] = set()
        self._upstream = lru_cache(4096)(self._read_upstream)
        self.changed: set[str] = set()  # the ids of the objects that were made or changed

    def handle(self, seq: int, event: Json) -> None:
        if not (rule := self._rule_for(event)):
            return
        with self._reporting(rule.name, event):
            for target in rule.targets(event):
                if not self._place(rule, event, target):
                    awaited = rule.lookup.term(target) if rule.lookup else target
                    events.wait(self._db, awaited, seq, target)
        self._retry_waiting()

    def finish(self) -> None:
        self._objects.save_all()

    def _retry_waiting(self) -> None:
        while self._to_retry:
            wait = heapq.heappop(self._to_retry)
            event = load_event(self._db, wait.event_id)
            if (rule := self._rule_for(event)) and self._place(rule, event, wait.target):
                events.stop_waiting(self._db, wait)
            self._queued.remove(wait)  # Any earlier, and its own merge would queue it again.

    def _place(self, rule: Rule, event: Json, target: str) -> bool:
        """Add the event to each object that it is for, or start one. Return False if it waits."""
        found = self._matching_objects(rule, target)
        for each in found:
            with self._reporting(rule.name, event):
                self._add(rule, event, target, each)
        if rule.starts and not found:
            with self._reporting(rule.name, event):
                self._create(rule, event, target)
        return bool(found) or rule.starts

    def _matching_objects(self, rule: Rule, target: str) -> list[OpenObject]:
        if not rule.lookup:
            return []
        wanted, condition = rule.lookup.term(target), fill(rule.condition, target)
        candidates = self._objects.with_term(wanted)
        found = [each for each in candidates if document_matches(condition, each.document)]
        if not found:
            for each in candidates:
                each.awaited_terms.add(wanted)
        return found

    def _create(self, rule: Rule, event: Json, target: str) -> None:
        event_id = event["meta"]["id"]
        object_id = str(rule.evaluate("IdRule", event) or event_id)
        started_by = events.start_event(self._db, object_id)
        if started_by == event_id:  # The event names several ids, and this is not the first.
            return
        if started_by:
            raise RuleError(f"IdRule gives {object_id}, which is the id of another object")
        body = deep_merge({}, rule.content("ExtractionRules", event, target))
        body |= {"TemplateName": rule.template, "_id": object_id}
        add_history(body, event, self._upstream)
        events.create(self._db, object_id, body, event_id)
        self._note_change(object_id, terms(body, self._rules.paths))

    def _add(self, rule: Rule, event: Json, target: str, changed: OpenObject) -> None:
        document = changed.document

        def merge(content: Json) -> None:
            if rule.has("MergeResolverRules"):
                place = rule.evaluate("MergeResolverRules", event, target)
                merge_at_place(document, content, place)
            else:
                merge_at(document, content)

        merge(rule.content("ExtractionRules", event, target))
        if rule.has("ProcessRules"):
            with self._reporting(rule.name, event):
                merge(rule.content("ProcessRules", document.body, rule.targets(event)[0]))
        changed.unsaved_event_ids.append(event["meta"]["id"])
        fields = document.take_new_fields()
        new_terms = {term(path, text) for path, text in fields if path in self._rules.paths}
        self._note_change(changed.id, new_terms | changed.awaited_terms)
        changed.awaited_terms.clear()

    def _note_change(self, object_id: str, its_terms: set[str]) -> None:
        """Index an object under these terms, and queue the events that wait for one of them."""
        self.changed.add(object_id)
        if not its_terms:
            return
        events.add_terms(self._db, object_id, its_terms)
        for wait in set(events.waiting_for(self._db, its_terms)) - self._queued:
            self._queued.add(wait)
            heapq.heappush(self._to_retry, wait)

    def _read_upstream(self, event_id: str) -> Upstream | None:
        if not (event := load_event(self._db, event_id)):
            return None
        links = event.get("links") or []
        if rule := self._rule_for(event):
            with self._reporting(rule.name, event):
                content = rule.content("HistoryExtractionRules", event)
                if content and (place := rule.evaluate("HistoryPathRules", event)):
                    return Upstream(links, content, read_locators(place)[1])
        return Upstream(links, {}, None)

    def _rule_for(self, event: Json) -> Rule | None:
        with self._reporting(self._rules.name, event):
            return self._rules.rule_for(event)
        return None

    @contextmanager
    def _reporting(self, rule_name: str, event: Json) -> Iterator[None]:
        try:
            yield
        except (RuleError, orjson.JSONEncodeError) as error:
            self._complain(event["meta"]["id"], f"{rule_name}: {error}")
