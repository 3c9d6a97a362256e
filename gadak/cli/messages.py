"""Everything that is not data goes to stderr, through here."""

import sys

from gadak.query.formats import harmless


def say(text: str) -> None:
    # Messages quote Jira's text and servers' errors.
    print(harmless(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")
