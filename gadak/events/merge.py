"""Where content goes in an object, and how it joins what is there."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from gadak.events.expressions import RuleError
from gadak.events.reading import Json


class Locator(NamedTuple):
    """`{a: {b: [{k: v}]}}` has the steps `a` and `b`, of which `b` is an array."""

    steps: list[tuple[str, bool]]
    key: str
    value: Any

    @property
    def names(self) -> list[str]:
        return [*(name for name, _ in self.steps), self.key]


def read_locators(result: Any) -> tuple[Locator | None, Locator]:
    """The anchor, if there is one, and the locator."""
    if isinstance(result, list) and len(result) == 2:
        return _locator(result[0]), _locator(result[1])
    return None, _locator(result)


def merge(document: Json, content: Json, resolved: Any) -> None:
    """`resolved` is what MergeResolverRules gave."""
    anchor, locator = read_locators(resolved)
    base = (anchor and _holder(document, anchor)) or document
    place = None if anchor and locator.names[0] not in base else _holder(document, locator)
    if place is None:
        place = make_place(base, locator)
        if locator.value is not None:
            content = content | {locator.key: locator.value}
    deep_merge(place, content)


def make_place(base: Json, locator: Locator) -> Json:
    """Follow the steps, making what is missing. A last step that is an array gains an element."""
    for number, (name, is_array) in enumerate(locator.steps, 1):
        if not isinstance(base.get(name), list if is_array else dict):
            base[name] = [] if is_array else {}
        there = base[name]
        if is_array and (number == len(locator.steps) or not there or type(there[-1]) is not dict):
            there.append({})
        base = there[-1] if is_array else there
    return base


def deep_merge(old: Any, new: Any) -> Any:
    """Changes `old` where it can, and never shares a part of `new` with it."""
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


def _locator(result: Any) -> Locator:
    steps: list[tuple[str, bool]] = []
    rest = result
    while isinstance(rest, dict) and len(rest) == 1:
        [(key, rest)] = rest.items()
        if not isinstance(rest, dict | list):
            return Locator(steps, key, rest)
        steps.append((key, isinstance(rest, list)))
        if isinstance(rest, list) and len(rest) == 1:
            [rest] = rest
    raise RuleError(f"{json.dumps(result)} is no place; write one as {{list: [{{key: value}}]}}")


def _holder(document: Json, locator: Locator) -> Json | None:
    if not isinstance(locator.value, str):
        return None
    hits = list(_fields_with(document, locator.value, ()))
    for path, holder in hits:
        if [step for step in path if isinstance(step, str)] == locator.names:
            return holder
    return max(hits, key=lambda hit: len(".".join(map(str, hit[0]))))[1] if hits else None


def _fields_with(node: Any, wanted: str, path: tuple[Any, ...]) -> Iterator[tuple[Any, Json]]:
    for step, value in node.items() if isinstance(node, dict) else enumerate(node):
        if type(value) is str:
            if value == wanted and isinstance(node, dict):
                yield (*path, step), node
        elif isinstance(value, (dict, list)):
            yield from _fields_with(value, wanted, (*path, step))
