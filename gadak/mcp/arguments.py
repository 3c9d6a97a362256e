"""Checking the names of a call's arguments. The `mcp` package would ignore an unknown one."""

from collections.abc import Collection

from mcp.types import Tool

from gadak.base.wording import did_you_mean

# What models tend to call an argument, when the spelling alone does not lead to it.
_ALSO_KNOWN_AS = {
    "sql": ("query",),
    "jql": ("query",),
    "q": ("query", "text"),
    "query": ("text",),
    "text": ("query",),
    "key": ("text",),
    "id": ("key",),
    "issue": ("key",),
    "issue_key": ("key",),
    "recipe": ("name",),
    "name": ("table",),
    "date": ("as_of",),
    "open": ("open_only",),
    "max_results": ("limit",),
}


def wrong_arguments(tool: Tool, given: Collection[str]) -> str | None:
    """Say which arguments are unknown or missing, and what the tool takes. None if all is well."""
    known = tool.input_schema.get("properties", {})
    faults = [
        f"The tool {tool.name} has no argument {name}. {_suggestion(name, known)}".strip()
        for name in given
        if name not in known
    ]
    faults += [
        f"The tool {tool.name} needs the argument {name}: {known[name].get('description', '')}"
        for name in tool.input_schema.get("required", ())
        if name not in given
    ]
    if not faults:
        return None
    return " ".join([*faults, f"It takes {', '.join(known) or 'no arguments'}."])


def _suggestion(name: str, known: Collection[str]) -> str:
    for usual in _ALSO_KNOWN_AS.get(name.lower(), ()):
        if usual in known:
            return f"Did you mean {usual}?"
    return did_you_mean(name.lower(), known)
