"""The command line: each command parses, calls and prints."""

import io
import os
import sys

from gadak.base.errors import GadakError
from gadak.cli import quick
from gadak.cli.messages import say
from gadak.cli.profile import profile_from


def main() -> None:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            # Pipes get UTF-8 and bare line feeds on every system.
            stream.reconfigure(encoding="utf-8", errors="replace", newline="")
    code = run(sys.argv[1:])
    # Everything is committed and closed, so exit at once. A normal exit would wait for requests
    # that are still in flight, and Python's clean-up takes an eighth of the time of `gadak sql`.
    # The clean-up is needed only if something may have registered with `atexit`.
    in_flight = "threading" in sys.modules and sys.modules["threading"].active_count() > 1
    if in_flight or "atexit" not in sys.modules:
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


def run(args: list[str]) -> int:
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
        # The reader has what it wanted. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        say(f"gadak: {error.filename or 'Cannot write the output'}: {error.strerror or error}.")
        return 1


def _dispatch(args: list[str]) -> int:
    if quick.run(args):
        return 0
    from gadak.cli.app import app

    try:
        app(args, prog_name="gadak")
    except SystemExit as ended:
        if isinstance(ended.__context__, BrokenPipeError):
            # typer turns a closed pipe into exit 1, but a reader such as `head` did nothing wrong.
            raise ended.__context__ from None
        return int(ended.code or 0)
    return 0
