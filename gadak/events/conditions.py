"""`MatchIdRules`: the part of MongoDB's query language that rule files use."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gadak.events.expressions import PLACEHOLDER, RuleError, fill


class Lookup(NamedTuple):
    """An equality with the id that every match must meet, so that an index can find them."""

    path: str
    value: str

    def term(self, target: str) -> str:
        return f"{self.path}={fill(self.value, target)}"


def find_lookup(condition: Any) -> Lookup | None:
    """Also checks the condition. With no placeholder it has no lookup, and matches nothing."""
    found = None
    for path, value in _equalities(condition, ""):
        if isinstance(value, str) and PLACEHOLDER.search(value):
            found = found or Lookup(path, value)
    if not found and PLACEHOLDER.search(str(condition)):
        raise RuleError("MatchIdRules must compare a field with the id's placeholder")
    return found


def terms(document: Any, paths: set[str]) -> set[str]:
    """What `Lookup.term` may give for a condition that this object meets."""
    return {
        f"{path}={value}"
        for path in paths
        for reached in _reach(document, path.split("."))
        for value in (reached if isinstance(reached, list) else [reached])
        if isinstance(value, str)
    }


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
