"""Folding events into objects, in the order of their arrival."""

import heapq
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import orjson

from gadak.events.conditions import matches, terms
from gadak.events.expressions import RuleError, fill
from gadak.events.history import Upstream, add_history
from gadak.events.merge import deep_merge, merge, read_locators
from gadak.events.reading import Json
from gadak.events.rules import Rule, RuleSet
from gadak.store import aggregates
from gadak.store.events import load_event


class Aggregator:
    """A rule that fails on an event goes to `complain` with the event's id, and the rest go on."""

    def __init__(
        self, db: sqlite3.Connection, rules: RuleSet, complain: Callable[[str, str], None]
    ) -> None:
        self._db, self._rules, self._complain = db, rules, complain
        self._woken: list[tuple[int, str, str, str]] = []  # a heap: the first to arrive goes first
        self._queued: set[tuple[int, str, str, str]] = set()
        self._upstream = lru_cache(4096)(self._read_upstream)
        self.changed: set[str] = set()

    def handle(self, seq: int, event: Json) -> None:
        if not (rule := self._rule_for(event)):
            return
        with self._reporting(rule.name, event):
            for target in rule.targets(event):
                if not self._place(rule, event, target):
                    term = rule.lookup.term(target) if rule.lookup else target
                    aggregates.wait(self._db, term, seq, target)
        self._retry()

    def _retry(self) -> None:
        while self._woken:
            seq, target, term, event_id = entry = heapq.heappop(self._woken)
            event = load_event(self._db, event_id)
            if (rule := self._rule_for(event)) and self._place(rule, event, target):
                aggregates.stop_waiting(self._db, term, seq)
            self._queued.remove(entry)  # only now, or its own merge would wake it again

    def _place(self, rule: Rule, event: Json, target: str) -> bool:
        """False if it has to wait."""
        found = aggregates.candidates(self._db, rule.lookup.term(target)) if rule.lookup else []
        condition = fill(rule.condition, target)
        found = [each for each in found if matches(condition, each[1])]
        for object_id, document in found:
            with self._reporting(rule.name, event):
                self._add(rule, event, target, object_id, document)
        if rule.starts and not found:
            with self._reporting(rule.name, event):
                self._create(rule, event, target)
        return bool(found) or rule.starts

    def _create(self, rule: Rule, event: Json, target: str) -> None:
        object_id = str(rule.evaluate("IdRule", event) or event["meta"]["id"])
        began = aggregates.start_event(self._db, object_id)
        if began == event["meta"]["id"]:  # for another of the ids that it names
            return
        if began:
            raise RuleError(f"IdRule gives {object_id}, which is the id of another object")
        document = deep_merge({}, rule.content("ExtractionRules", event, target))
        document |= {"TemplateName": rule.template, "_id": object_id}
        add_history(document, event, self._upstream)
        self._save(object_id, document, event, set())

    def _add(self, rule: Rule, event: Json, target: str, object_id: str, document: Json) -> None:
        known = terms(document, self._rules.paths)

        def put(content: Json) -> None:
            if rule.has("MergeResolverRules"):
                merge(document, content, rule.evaluate("MergeResolverRules", event, target))
            else:
                deep_merge(document, content)

        put(rule.content("ExtractionRules", event, target))
        if rule.has("ProcessRules"):
            with self._reporting(rule.name, event):
                put(rule.content("ProcessRules", document, rule.targets(event)[0]))
        self._save(object_id, document, event, known)

    def _save(self, object_id: str, document: Json, event: Json, known: set[str]) -> None:
        present = terms(document, self._rules.paths)
        aggregates.save(self._db, object_id, document, event["meta"]["id"], present - known)
        self.changed.add(object_id)
        # Old terms too: a condition may have waited for another field beside the id.
        for entry in set(aggregates.waiting_for(self._db, present)) - self._queued:
            self._queued.add(entry)
            heapq.heappush(self._woken, entry)

    def _read_upstream(self, event_id: str) -> Upstream | None:
        if not (event := load_event(self._db, event_id)):
            return None
        entry = None
        if rule := self._rule_for(event):
            with self._reporting(rule.name, event):
                content = rule.content("HistoryExtractionRules", event)
                if content and (path := rule.evaluate("HistoryPathRules", event)):
                    entry = content, read_locators(path)[1]
        return Upstream(event.get("links") or [], entry)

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
