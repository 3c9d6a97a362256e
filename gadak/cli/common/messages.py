"""Everything that is not data goes to stderr, through here."""

import os
import sys

from gadak.query.formats import escape_controls


def say(text: str) -> None:
    try:
        # Messages quote Jira's text and servers' errors.
        print(escape_controls(text), file=sys.stderr, flush=True)
    except BrokenPipeError:  # as after `2>&1 | head`, which must not change the exit code
        discard_output(sys.stderr.fileno())


def discard_output(descriptor: int) -> None:
    """Drop what is still written to a closed pipe. Python would complain when it flushes."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def warn(text: str) -> None:
    say(f"warning: {text}")


def quoted(word: str) -> str:
    """Quote a word for a command that the user will paste into their shell."""
    # Imported here, because `gadak sql` loads this module and must start quickly.
    import shlex
    import subprocess

    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)
