"""Where content goes in an object, and how it joins what is there."""

import json
from typing import Any, NamedTuple

import orjson

from gadak.events.document import Document, Path, names_in
from gadak.events.expressions import RuleError
from gadak.events.reading import Json


class LocatorStep(NamedTuple):
    name: str
    is_array: bool


class Locator(NamedTuple):
    """A place as a rule writes it. `{a: {b: [{k: v}]}}` has the steps `a` and `b`, an array."""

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
    """Fail before the object changes. It is written much later, when the event is long gone."""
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
