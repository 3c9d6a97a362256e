"""The commands as typer sees them, for help, usage errors and shell completion."""

import ast
import os
from collections.abc import Callable, Collection
from datetime import datetime
from enum import StrEnum
from inspect import Parameter, Signature, getdoc
from pathlib import Path
from typing import Annotated, Any

import typer

import gadak
from gadak.base.arguments import DAY_FORMAT
from gadak.base.commands import Argument, Commas, Option
from gadak.base.version import __version__
from gadak.cli.startup import COMMANDS, load, module_name
from gadak.cli.startup.quick import CommandLine

# Where the shells put the line that they want completed.
_COMPLETION_VARIABLES = ("COMP_WORDS", "_TYPER_COMPLETE_ARGS")


def parse(args: list[str]) -> CommandLine | int:
    """Return the parsed line, or the exit code if typer has printed help or a usage error."""
    words = {*args, *" ".join(os.environ.get(name, "") for name in _COMPLETION_VARIABLES).split()}
    parsed: list[CommandLine] = []
    app = make_app([name for name in COMMANDS if words.issuperset(name.split())], parsed.append)
    try:
        app(args, prog_name="gadak")
    except SystemExit as ended:
        if isinstance(ended.__context__, BrokenPipeError):
            # typer turns a closed pipe into exit 1, but a reader such as `head` did nothing wrong.
            raise ended.__context__ from None
        if not parsed:
            return int(ended.code or 0)
    return parsed[0]


def make_app(
    loaded: Collection[str] = COMMANDS, on_parsed: Callable[[CommandLine], object] = CommandLine.run
) -> typer.Typer:
    """Return the app. Commands that are not `loaded` have only their place in the help's list."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_gadak)
    groups = {"": app}
    for name in COMMANDS:
        group, _, word = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(no_args_is_help=True, help=_help_from_source(group))
            app.add_typer(groups[group], name=group)
        if name in loaded:
            groups[group].command(word, help=getdoc(load(name)))(_callback(name, on_parsed))
        else:
            groups[group].command(word, help=_help_from_source(name))(lambda: None)
    return app


def _help_from_source(name: str) -> str | None:
    """Read a module's docstring, since importing every command would make `--help` slow."""
    path = Path(gadak.__file__).parents[1].joinpath(*module_name(name).split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ast.get_docstring(ast.parse(file.read_bytes()))


def _callback(name: str, on_parsed: Callable[[CommandLine], object]) -> Callable[..., None]:
    def callback(**given: Any) -> None:
        on_parsed(CommandLine(name, given))

    parameters = [_parameter(option) for option in load(name).run.options]
    vars(callback)["__signature__"] = Signature(parameters)
    return callback


def _parameter(option: Option) -> Parameter:
    settings: dict[str, Any] = {
        "metavar": option.metavar,
        "help": option.help,
        "hidden": option.hidden,
        "min": option.min,
        "formats": [DAY_FORMAT] if option.type is datetime else None,
        "case_sensitive": False,
    }
    default = ... if option.required else option.default
    if isinstance(option, Argument):
        described = typer.Argument(default, **settings)
    else:
        described = typer.Option(default, *option.flags, **settings)
    return Parameter(
        option.name, Parameter.KEYWORD_ONLY, default=described, annotation=_annotation(option)
    )


def _annotation(option: Option) -> object:
    if isinstance(option.type, tuple):
        return StrEnum("Choice", {word: word for word in option.type})
    return list[str] if option.repeats else str if option.type is Commas else option.type


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gadak {__version__}")
        raise typer.Exit


def _gadak(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
    # This is here for the help alone: `profile_from` takes it out before typer sees it.
    _profile: Annotated[
        str | None,
        typer.Option(
            "--profile",
            metavar="NAME",
            help="Use the config and mirror kept under this name. Every command takes it."
            " Default: $GADAK_PROFILE.",
        ),
    ] = None,
) -> None:
    """Mirror Jira into one SQLite file, and ask in SQL what JQL cannot. Start with `gadak demo`."""
