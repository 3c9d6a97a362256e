"""Folding events into objects, in the order of their arrival."""

import heapq
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import orjson

from gadak.events.conditions import document_matches, term, terms
from gadak.events.expressions import RuleError, fill
from gadak.events.history import Upstream, add_history
from gadak.events.merge import deep_merge, merge_at, merge_at_place, read_locators
from gadak.events.objects import OpenObject, OpenObjects
from gadak.events.reading import Json
from gadak.events.rules import Rule, RuleSet
from gadak.store import aggregates
from gadak.store.aggregates import Wait
from gadak.store.events import load_event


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
                    aggregates.wait(self._db, awaited, seq, target)
        self._retry_waiting()

    def finish(self) -> None:
        self._objects.save_all()

    def _retry_waiting(self) -> None:
        while self._to_retry:
            wait = heapq.heappop(self._to_retry)
            event = load_event(self._db, wait.event_id)
            if (rule := self._rule_for(event)) and self._place(rule, event, wait.target):
                aggregates.stop_waiting(self._db, wait)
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
        started_by = aggregates.start_event(self._db, object_id)
        if started_by == event_id:  # The event names several ids, and this is not the first.
            return
        if started_by:
            raise RuleError(f"IdRule gives {object_id}, which is the id of another object")
        body = deep_merge({}, rule.content("ExtractionRules", event, target))
        body |= {"TemplateName": rule.template, "_id": object_id}
        add_history(body, event, self._upstream)
        aggregates.create(self._db, object_id, body, event_id)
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
        aggregates.add_terms(self._db, object_id, its_terms)
        for wait in set(aggregates.waiting_for(self._db, its_terms)) - self._queued:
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
