"""Reducing Jira's JSON to plain values, and pruning the parts that nobody needs."""

from typing import Any

from gadak.text.markup import MAX_ADF_DEPTH, TOO_DEEP, flatten

_NOISE = frozenset({"self", "iconUrl", "avatarUrls"})
NAME_KEYS = ("value", "displayName", "name", "title")
# These parts only describe the thing that an object names.
_DESCRIPTIVE = _NOISE | {"_links", "projectCategory", "statusCategory", "created", "value"}
_CONTAINERS = frozenset({dict, list})
_MAX_JSON_DEPTH = 2 * MAX_ADF_DEPTH + 10  # a node and its list of children are two levels


def plain(value: Any) -> Any:
    """Take Jira's wrapping off a value, which leaves text, a number, or a list of those.

    An object that is more than a name with an id, such as an SLA, is left whole.
    """
    if isinstance(value, list):
        return [plain(member) for member in value]
    if not isinstance(value, dict):
        return value
    if is_adf(value):
        return flatten(value).plain
    if "hasEpicLinkFieldDependency" in value:
        # Cloud's Parent Link wraps the parent in flags for Jira's own screens, and has these even
        # when there is no parent.
        return value.get("data", {}).get("key")
    if "value" in value and "child" in value:
        return f"{value['value']} - {plain(value['child'])}"
    if any(type(part) in _CONTAINERS and key not in _DESCRIPTIVE for key, part in value.items()):
        return value
    return next((value[key] for key in NAME_KEYS if key in value), value)


def is_adf(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "doc"


def prune(value: Any, depth: int = 0) -> Any:
    """Return a copy without nulls and without links to the API, icons and avatars."""
    if depth > _MAX_JSON_DEPTH:
        raise ValueError(TOO_DEEP)
    depth += 1
    if type(value) is list:
        return value and [prune(v, depth) if type(v) in _CONTAINERS else v for v in value]
    kept = {}
    for key, v in value.items():  # a loop, as a comprehension is a second call for each object
        if v is not None and key not in _NOISE:
            kept[key] = prune(v, depth) if type(v) in _CONTAINERS else v
    return kept
