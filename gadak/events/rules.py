"""Eiffel Intelligence's rule files."""

import difflib
import json
from importlib import resources
from pathlib import Path
from typing import Any

from gadak.base.errors import GadakError
from gadak.base.text_files import read_text
from gadak.events.conditions import find_lookup
from gadak.events.expressions import RuleError, compile_expression
from gadak.events.reading import Json

DEFAULT = "default"

_EXPRESSIONS = (
    *("TypeRule", "IdRule", "IdentifyRules", "ExtractionRules", "MergeResolverRules"),
    *("ProcessRules", "HistoryExtractionRules", "HistoryPathRules"),
)
_WITHOUT_EFFECT = (
    *("HistoryIdentifyRules", "DownstreamIdentifyRules", "DownstreamExtractionRules"),
    *("DownstreamMergeRules", "ArrayMergeOptions", "ArrayOptions", "ProcessFunction"),
)
_KEYS = ("TemplateName", "Type", "StartEvent", "MatchIdRules", *_EXPRESSIONS, *_WITHOUT_EFFECT)


class Rule:
    def __init__(self, name: str, written: Any) -> None:
        if not isinstance(written, dict):
            raise RuleError("it must be a JSON object")
        for key in sorted(written.keys() - set(_KEYS)):
            # A key of the user's own does no harm, but a misspelt one would switch a step off.
            if close := difflib.get_close_matches(key.lower(), map(str.lower, _KEYS), 1, 0.85):
                meant = next(known for known in _KEYS if known.lower() == close[0])
                raise RuleError(f"unknown key {key}; did you mean {meant}?")
        given = {key: value for key, value in written.items() if value not in (None, "")}
        if missing := [key for key in ("Type", "TypeRule") if key not in given]:
            raise RuleError(f"it has no {missing[0]}")
        self.name, self.type, self.type_rule = name, given["Type"], given["TypeRule"]
        self.template = given.get("TemplateName")
        self.starts = str(given.get("StartEvent")).strip().upper() == "YES"
        self.condition = given.get("MatchIdRules", {})
        self.lookup = find_lookup(self.condition)
        self._expressions = {k: compile_expression(k, given[k]) for k in _EXPRESSIONS if k in given}

    def has(self, key: str) -> bool:
        return key in self._expressions

    def evaluate(self, key: str, document: Json, target: str = "") -> Any:
        return self._expressions[key](document, target) if key in self._expressions else None

    def content(self, key: str, document: Json, target: str = "") -> Json:
        found = self.evaluate(key, document, target)
        if found is not None and not isinstance(found, dict):
            raise RuleError(f"{key} must give an object, not {json.dumps(found)[:60]}")
        return found or {}

    def targets(self, event: Json) -> list[str]:
        found = self.evaluate("IdentifyRules", event)
        ids = found if isinstance(found, list) else []
        return list(dict.fromkeys(str(each) for each in ids if each is not None))


class RuleSet:
    def __init__(self, name: str, text: str) -> None:
        try:
            written = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise GadakError(f"{name} is not valid JSON: {error}.") from error
        if not isinstance(written, list) or not written:
            raise GadakError(f"{name} must be a JSON array with a rule for each type of event.")
        self.name = name
        self.text = json.dumps(written, sort_keys=True)  # the same however the file is laid out
        self._rules = [_rule(f"{name}, rule {n}", each) for n, each in enumerate(written, 1)]
        self.paths = {rule.lookup.path for rule in self._rules if rule.lookup}

    def rule_for(self, event: Json) -> Rule | None:
        types: dict[str, Any] = {}
        for rule in self._rules:
            if rule.type_rule not in types:
                types[rule.type_rule] = rule.evaluate("TypeRule", event)
            if types[rule.type_rule] == rule.type:
                return rule
        return None


def load_rules(path: str = DEFAULT) -> RuleSet:
    if path == DEFAULT:
        file = resources.files("gadak.events").joinpath("default_rules.json")
        return RuleSet(DEFAULT, file.read_text("utf-8"))
    return RuleSet(path, read_text(Path(path).expanduser()))


def _rule(place: str, written: Any) -> Rule:
    if isinstance(written, dict) and written.get("Type"):
        place += f" ({written['Type']})"
    try:
        return Rule(place, written)
    except RuleError as error:
        raise GadakError(f"{place}: {error}") from error
