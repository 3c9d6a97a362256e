"""JMESPath with Eiffel Intelligence's functions, and its placeholder for an id."""

import json
import re
from collections.abc import Callable
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from jmespath.visitor import TreeInterpreter

PLACEHOLDER = re.compile(r"%IdentifyRules(?:EventId|_objid)?%")

# Takes a document, and the id that stands in for the placeholder.
Expression = Callable[[Any, str], Any]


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
    """Put the id into parsed values, where nothing in it can pass for syntax."""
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
    """`{"eventId": %IdentifyRulesEventId%}` is not JMESPath, so read it as a JSON template."""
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
