"""Everything that is not data goes to stderr, through here."""

import sys

from gadak.query.formats import escape_controls


def say(text: str) -> None:
    # Messages quote Jira's text and servers' errors.
    print(escape_controls(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")


def quoted(word: str) -> str:
    """Quote a word for a command that the user will paste into their shell."""
    # Imported here, because `gadak sql` loads this module and must start quickly.
    import shlex
    import subprocess

    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)
