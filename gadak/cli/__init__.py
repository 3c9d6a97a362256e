"""The command line: one module a command, named after it. A command calls the library and prints.

`startup` lists the commands and parses the command line, and `common` has what commands share.
"""

import io
import sys

from gadak.base.errors import GadakError, UsageError
from gadak.cli import startup
from gadak.cli.common.messages import discard_output, say
from gadak.cli.startup import quick
from gadak.cli.startup.profile import profile_from


def main() -> None:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            # Pipes get UTF-8 and bare line feeds on every system.
            stream.reconfigure(encoding="utf-8", errors="replace", newline="")
    startup.skip_unused_imports()
    startup.exit_at_once(run(sys.argv[1:]))


def run(args: list[str]) -> int:
    """Run a command line, print any failure, and return the exit code."""
    try:
        try:
            with profile_from(args) as other_args:
                return _dispatch(other_args)
        finally:
            sys.stdout.flush()
    except GadakError as error:
        say(f"gadak: {error}")
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        discard_output(sys.stdout.fileno())  # the reader has what it wanted
        return 0
    except OSError as error:
        say(f"gadak: {error.filename or 'Cannot write the output'}: {error.strerror or error}.")
        return 1


def _dispatch(args: list[str]) -> int:
    line: quick.CommandLine | int
    try:
        line = quick.parse(args)
    except UsageError:
        # typer gets whatever is not plainly valid, `--help` included, so that help and usage
        # errors come from one place. It is slow to import.
        from gadak.cli.startup import typer_app

        line = typer_app.parse(args)
    return line if isinstance(line, int) else line.run()
