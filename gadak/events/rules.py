"""Eiffel Intelligence's rule files, with the JMESPath and the MongoDB conditions in them."""

import json
import re
from collections.abc import Callable, Iterator
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from jmespath.visitor import TreeInterpreter

from gadak.base.errors import GadakError
from gadak.base.files import read_text
from gadak.base.wording import close_matches
from gadak.events.inputs import Json
from gadak.events.objects import Document

PLACEHOLDER = re.compile(r"%IdentifyRules(?:EventId|_objid)?%")

# Takes a document, and the id that stands in for the placeholder.
Expression = Callable[[Any, str], Any]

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


class RuleError(Exception):
    """A rule is malformed, or cannot be applied to one event."""


class _Functions(Functions):
    @signature({"types": ["number"]}, {"types": ["number"]})
    def _func_diff(self, a: float, b: float) -> float:
        return a - b

    @signature({"types": ["string"]}, {"types": ["string"]})
    def _func_split(self, text: str, pattern: str) -> list[str]:
        # Unlike Python, Java leaves out the pattern's groups and the empty parts at the end.
        parts = re.split(pattern, text)[:: re.compile(pattern).groups + 1]
        while parts and not parts[-1]:
            parts.pop()
        return parts

    @signature({"types": ["string"]}, {"types": ["string"]})
    def _func_match(self, text: str, pattern: str) -> str:
        found = re.search(pattern, text, re.IGNORECASE)
        return found[0] if found else ""


_INTERPRETER: Any = TreeInterpreter(jmespath.Options(custom_functions=_Functions()))


def fill(value: Any, target: str) -> Any:
    """Replace the placeholder with the id, after parsing, so that the id is never syntax."""
    if isinstance(value, str):
        return PLACEHOLDER.sub(lambda _: target, value)
    if isinstance(value, dict):
        return {key: fill(each, target) for key, each in value.items()}
    return [fill(each, target) for each in value] if isinstance(value, list) else value


def compile_expression(name: str, text: Any) -> Expression:
    if not isinstance(text, str):
        raise RuleError(f"{name} must be a JMESPath expression in a string")
    has_id = bool(PLACEHOLDER.search(text))
    if has_id and name == "MergeResolverRules" and (template := _as_json(text)):
        return lambda _, target: fill(template, target)
    try:
        tree = jmespath.compile(text).parsed
    except JMESPathError as error:
        raise RuleError(f"{name} is not valid JMESPath: {error}") from error
    _check_functions(name, tree)

    def evaluate(document: Any, target: str) -> Any:
        try:
            return _INTERPRETER.visit(fill(tree, target) if has_id else tree, document)
        except (ValueError, TypeError, OverflowError, re.error) as error:
            raise RuleError(f"{name}: {error}") from error

    return evaluate


def _as_json(text: str) -> Any:
    """Read a JSON template such as `{"eventId": %IdentifyRulesEventId%}`, which is no JMESPath."""
    try:
        return json.loads(re.sub(f'"?({PLACEHOLDER.pattern})"?', r'"\1"', text))
    except ValueError:
        return None


def _check_functions(name: str, node: Any) -> None:
    if isinstance(node, dict):
        known = _Functions.FUNCTION_TABLE
        if node["type"] == "function_expression" and node["value"] not in known:
            raise RuleError(f"{name} calls {node['value']}(), and there is no such function")
        for child in node["children"]:
            _check_functions(name, child)


def term(path: str, value: str) -> str:
    """Return the index key of the objects that have this value in this field."""
    return f"{path}={value}"


class Lookup(NamedTuple):
    """The field that a condition compares with an event's id. An index finds objects by it."""

    path: str
    value: str

    def term(self, target: str) -> str:
        return term(self.path, fill(self.value, target))


def find_lookup(condition: Any) -> Lookup | None:
    """Check a condition, and return its lookup. With no placeholder it can match nothing."""
    found = None
    for path, value in _equalities(condition, ""):
        if isinstance(value, str) and PLACEHOLDER.search(value):
            found = found or Lookup(path, value)
    if not found and PLACEHOLDER.search(str(condition)):
        raise RuleError("MatchIdRules must compare a field with the id's placeholder")
    return found


def terms(document: Any, paths: set[str]) -> set[str]:
    """Return an object's terms for the paths that the rules look up."""
    return {
        term(path, value)
        for path in paths
        for reached in _reach(document, path.split("."))
        for value in (reached if isinstance(reached, list) else [reached])
        if isinstance(value, str)
    }


def document_matches(condition: dict[str, Any], document: Document) -> bool:
    """Do as `matches` does, but answer a comparison with a text from the document's index."""

    def holds(path: str, wanted: Any) -> bool:
        if path == "$and":
            return all(document_matches(part, document) for part in wanted)
        if isinstance(wanted, str):
            return document.has_field(path, wanted)
        return matches({path: wanted}, document.body)

    return all(holds(path, wanted) for path, wanted in condition.items())


def matches(condition: dict[str, Any], document: Any) -> bool:
    return all(
        all(matches(part, document) for part in wanted)
        if path == "$and"
        else _holds(wanted, list(_reach(document, path.split("."))))
        for path, wanted in condition.items()
    )


def _holds(wanted: Any, values: list[Any]) -> bool:
    if not _has_operators(wanted):
        return any(v == wanted or (isinstance(v, list) and wanted in v) for v in values)
    if "$exists" in wanted and bool(values) != (wanted["$exists"] not in (False, None, "false")):
        return False
    elements = (each for value in values if isinstance(value, list) for each in value)
    return "$elemMatch" not in wanted or any(matches(wanted["$elemMatch"], e) for e in elements)


def _reach(value: Any, steps: list[str]) -> Iterator[Any]:
    """Yield the values at a path, looking into every element of an array on the way."""
    if not steps:
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _reach(each, steps)
    elif isinstance(value, dict) and steps[0] in value:
        yield from _reach(value[steps[0]], steps[1:])


def _has_operators(wanted: Any) -> bool:
    return isinstance(wanted, dict) and any(key.startswith("$") for key in wanted)


def _equalities(condition: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(condition, dict):
        raise RuleError("MatchIdRules must be made of JSON objects")
    for path, wanted in condition.items():
        if path == "$and":
            if not isinstance(wanted, list):
                raise RuleError("MatchIdRules: $and takes an array")
            for part in wanted:
                yield from _equalities(part, prefix)
        elif path.startswith("$"):
            raise _unsupported(path)
        elif not _has_operators(wanted):
            yield prefix + path, wanted
        elif others := wanted.keys() - {"$exists", "$elemMatch"}:
            raise _unsupported(min(others))
        elif "$elemMatch" in wanted:
            yield from _equalities(wanted["$elemMatch"], f"{prefix}{path}.")


def _unsupported(operator: str) -> RuleError:
    return RuleError(f"MatchIdRules uses {operator}; only $and, $exists and $elemMatch work")


class Rule:
    def __init__(self, name: str, written: Any) -> None:
        if not isinstance(written, dict):
            raise RuleError("it must be a JSON object")
        for key in sorted(written.keys() - set(_KEYS)):
            # A key of the user's own does no harm, but a misspelt one would switch a step off.
            if close := close_matches(key, _KEYS, cutoff=0.85):
                raise RuleError(f"unknown key {key}; did you mean {close[0]}?")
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
