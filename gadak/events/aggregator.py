"""Folding events into objects, in the order of their arrival."""

import heapq
import sqlite3
from collections.abc import Callable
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

_FAULTS = (RuleError, orjson.JSONEncodeError)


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
        rule = None
        try:
            rule = self._rules.rule_for(event)
            targets = rule.targets(event) if rule else []
        except RuleError as error:
            self._fail(rule, event, error)
            return
        for target in targets:
            if rule and not self._place(rule, event, target):
                term = rule.lookup.term(target) if rule.lookup else target
                aggregates.wait(self._db, term, seq, target)
        self._retry()

    def _retry(self) -> None:
        while self._woken:
            seq, target, term, event_id = entry = heapq.heappop(self._woken)
            event = load_event(self._db, event_id)
            if (rule := self._rules.rule_for(event)) and self._place(rule, event, target):
                aggregates.stop_waiting(self._db, term, seq)
            self._queued.remove(entry)  # only now, or its own merge would wake it again

    def _place(self, rule: Rule, event: Json, target: str) -> bool:
        """False if it has to wait."""
        found = aggregates.candidates(self._db, rule.lookup.term(target)) if rule.lookup else []
        condition = fill(rule.condition, target)
        found = [each for each in found if matches(condition, each[1])]
        for object_id, document in found or [("", None)] * rule.starts:
            try:
                if document is None:
                    self._create(rule, event, target)
                else:
                    self._add(rule, event, target, object_id, document)
            except _FAULTS as error:
                self._fail(rule, event, error)
        return bool(found) or rule.starts

    def _create(self, rule: Rule, event: Json, target: str) -> None:
        object_id = str(rule.evaluate("IdRule", event) or event["meta"]["id"])
        document = deep_merge({}, rule.content("ExtractionRules", event, target))
        document |= {"TemplateName": rule.template, "_id": object_id}
        add_history(document, event, self._upstream)
        body = orjson.dumps(document).decode()
        if aggregates.create(self._db, object_id, event["meta"]["id"]):
            self._save(object_id, document, body, event, set())
        elif object_id != event["meta"]["id"]:
            raise RuleError(f"IdRule gives {object_id}, which is the id of another object")

    def _add(self, rule: Rule, event: Json, target: str, object_id: str, document: Json) -> None:
        known = terms(document, self._rules.paths)

        def put(content: Json) -> None:
            if rule.has("MergeResolverRules"):
                merge(document, content, rule.evaluate("MergeResolverRules", event, target))
            else:
                deep_merge(document, content)

        put(rule.content("ExtractionRules", event, target))
        if rule.has("ProcessRules"):
            try:
                put(rule.content("ProcessRules", document, rule.targets(event)[0]))
            except RuleError as error:
                self._fail(rule, event, error)
        self._save(object_id, document, orjson.dumps(document).decode(), event, known)

    def _save(
        self, object_id: str, document: Json, body: str, event: Json, known: set[str]
    ) -> None:
        present = terms(document, self._rules.paths)
        aggregates.save(self._db, object_id, body, event["meta"]["id"], present - known)
        self.changed.add(object_id)
        # Old terms too: a condition may have waited for another field beside the id.
        for entry in set(aggregates.waiting_for(self._db, present)) - self._queued:
            self._queued.add(entry)
            heapq.heappush(self._woken, entry)

    def _read_upstream(self, event_id: str) -> Upstream | None:
        if not (event := load_event(self._db, event_id)):
            return None
        rule = entry = None
        try:
            if rule := self._rules.rule_for(event):
                content = rule.content("HistoryExtractionRules", event)
                if content and (path := rule.evaluate("HistoryPathRules", event)):
                    entry = content, read_locators(path)[1]
        except RuleError as error:
            self._fail(rule, event, error)
        return Upstream(event.get("links") or [], entry)

    def _fail(self, rule: Rule | None, event: Json, error: Exception) -> None:
        self._complain(event["meta"]["id"], f"{(rule or self._rules).name}: {error}")
