"""A command's options as the arguments of its tool, and the checks on what a model sends."""

from collections.abc import Collection, Mapping
from inspect import Parameter, Signature
from typing import Annotated, Any, Literal

from mcp.types import Tool
from pydantic import AfterValidator, BeforeValidator, Field

from gadak.base.commands import Command, Commas, Option, Pairs, Words
from gadak.base.wording import did_you_mean

_TYPES: dict[type, Any] = {
    Words: str,
    Commas: Annotated[
        list[str] | str, AfterValidator(lambda v: ",".join(v) if isinstance(v, list) else v)
    ],
    Pairs: dict[str, str | int | float],
    # Models often send one key where a list is asked for.
    list: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)],
}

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


def signature(tool: Command) -> Signature:
    """Return the signature from which the MCP library makes the tool's schema."""
    return Signature([_parameter(option) for option in tool.options])


def _parameter(option: Option) -> Parameter:
    annotation: Any
    if isinstance(option.type, tuple):
        annotation = Literal[option.type]
    else:
        annotation = _TYPES.get(option.type, option.type)
    if option.default is None and not option.required:
        annotation |= None
    described = Field(ge=option.min, description=option.tool_help or option.help)
    return Parameter(
        option.name,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if option.required else option.default,
        annotation=Annotated[annotation, described],
    )


def given_values(tool: Command, sent: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the empty texts, which models often send for an argument that they mean to leave out."""
    required = {option.name for option in tool.options if option.required}
    return {name: value for name, value in sent.items() if value != "" or name in required}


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
