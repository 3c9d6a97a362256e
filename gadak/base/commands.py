"""How a command and its options are declared.

The quick parser, typer and the MCP server all read these declarations, and none has its own.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, Self


class Words:
    """The type of a text that may be typed without quotes. Its words are joined with spaces."""


class Commas:
    """The type of a text such as `a,b`, which an MCP client may also send as a list."""


class Pairs:
    """The type of a repeated `NAME=VALUE`, which an MCP client sends as an object."""


class Option:
    """One option of a command.

    The command's function gets its value as `name`, which by default comes from the first flag.
    `type` is `str`, `bool`, `int`, `float`, `list` (a text that may be repeated), `datetime`
    (a day), one of the three types above, or a tuple of the words to choose from.

    An MCP tool describes the option with `tool_help`, or else `help`, and `in_tool` has any other
    attributes that differ there. No tool takes an option that is `cli_only`.
    """

    def __init__(
        self,
        *flags: str,
        name: str | None = None,
        type: type | tuple[str, ...] = str,
        default: object = None,
        required: bool = False,
        min: float | None = None,
        metavar: str | None = None,
        help: str | None = None,
        hidden: bool = False,
        tool_help: str | None = None,
        in_tool: Mapping[str, object] | None = None,
        cli_only: bool = False,
    ) -> None:
        self.flags = flags
        self.name = name or flags[0].lstrip("-").replace("-", "_")
        self.type, self.required, self.min = type, required, min
        self.default = False if type is bool else default
        self.metavar, self.help, self.hidden = metavar, help, hidden
        self.tool_help, self.in_tool, self.cli_only = tool_help, in_tool or {}, cli_only

    @property
    def repeats(self) -> bool:
        """Whether a command line gives it a list of texts."""
        return self.type in (list, Words, Pairs)

    def but(self, **changes: object) -> Self:
        """Return a copy in which some attributes differ, such as the help."""
        changed = object.__new__(self.__class__)
        vars(changed).update(vars(self), **changes)
        return changed


class Argument(Option):
    """A value that is given by its position, without a flag."""

    def __init__(self, name: str, **attributes: Any) -> None:
        super().__init__(name=name, **attributes)


class OptionGroup:
    """Options that reach the command's function as one value: `build(**their_values)`."""

    def __init__(self, name: str, build: Callable[..., object], *options: Option) -> None:
        self.name, self.build, self.options = name, build, options

    def only(self, *names: str) -> OptionGroup:
        """Return the group with just these options, in this order."""
        by_name = {option.name: option for option in self.options}
        return OptionGroup(self.name, self.build, *(by_name[name] for name in names))

    def replacing(self, *others: Option) -> OptionGroup:
        """Return the group with these options in place of those that have the same names."""
        by_name = {option.name: option for option in (*self.options, *others)}
        return OptionGroup(self.name, self.build, *by_name.values())

    def as_dict(self, name: str) -> OptionGroup:
        """Return the group as a plain dict, for a command that adjusts values before it builds."""
        return OptionGroup(name, dict, *self.options)


class Command:
    """A function, and the options and groups that give it its arguments."""

    def __init__(
        self, function: Callable[..., Any], declared: Iterable[Option | OptionGroup]
    ) -> None:
        self.function, self.declared = function, tuple(declared)
        self.options = [
            option
            for each in self.declared
            for option in (each.options if isinstance(each, OptionGroup) else [each])
        ]

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the function's arguments, from the values of the options that were given."""

        def value(each: Option | OptionGroup) -> object:
            if isinstance(each, OptionGroup):
                return each.build(**{option.name: value(option) for option in each.options})
            found = given.get(each.name, each.default)
            return " ".join(found) if each.type is Words and isinstance(found, list) else found

        return {each.name: value(each) for each in self.declared}

    def tool(self, function: Callable[..., str]) -> Command:
        """Declare the command's MCP tool, whose docstring is what a model reads.

        The function takes a `ToolCall`, and then names those of the command's options and groups
        that the tool has.
        """
        code, by_name = function.__code__, {each.name: each for each in self.declared}
        names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
        return Command(function, (_for_tool(by_name[name]) for name in names))


def _for_tool(declared: Option | OptionGroup) -> Option | OptionGroup:
    if isinstance(declared, OptionGroup):
        options = (each.but(**each.in_tool) for each in declared.options if not each.cli_only)
        return OptionGroup(declared.name, declared.build, *options)
    if declared.cli_only:
        raise TypeError(f"A tool cannot take {declared.name}.")
    return declared.but(**declared.in_tool)


def command(*declared: Option | OptionGroup) -> Callable[[Callable[..., int | None]], Command]:
    """Declare a command's options, in the order of its help. It may return an exit code."""
    return lambda function: Command(function, declared)
