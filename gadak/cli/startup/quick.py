"""Parsing a command line without typer, whose import takes several times as long as a query."""

from __future__ import annotations

from gadak.base.arguments import read_arguments
from gadak.base.errors import UsageError
from gadak.cli.startup import command_named, load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gadak.base.commands import Command, Option


class CommandLine:
    """A parsed command line. `given` has the values of the options that it gives, by name."""

    def __init__(self, name: str, given: dict[str, Any]) -> None:
        self.name, self.given = name, given
        self.command: Command = load(name).run

    def run(self) -> int:
        """Run the command, and return its exit code."""
        return self.command.function(**self.command.arguments(self.given)) or 0


def parse(args: list[str]) -> CommandLine:
    """Parse the words after `gadak`, or raise `UsageError`. It neither prints nor exits."""
    if (name := command_named(args)) is None:
        raise UsageError(f"There is no command {args[0]}." if args else "No command is given.")
    options: list[Option] = load(name).run.options
    return CommandLine(name, read_arguments(name, options, args[name.count(" ") + 1 :]))
