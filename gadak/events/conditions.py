"""`MatchIdRules`: the part of MongoDB's query language that rule files use."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gadak.events.document import Document
from gadak.events.expressions import PLACEHOLDER, RuleError, fill


def term(path: str, value: str) -> str:
    """Spell the key under which the mirror indexes the objects that have this value there."""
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
