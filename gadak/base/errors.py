"""Failures that a user can act on. Any other exception is a bug.

    GadakError            permanent: it comes back until someone acts on the message
      UsageError          the command was called wrongly
      TransientError      it may pass by itself, so `sync --watch` tries again

`gadak.sources.errors` adds the ways in which a request can fail.
"""


class GadakError(Exception):
    """A failure whose message gives the cause and the next step."""

    exit_code = 1


class UsageError(GadakError):
    """The command was called wrongly."""

    exit_code = 2


class TransientError(GadakError):
    """A failure that may pass by itself, such as an outage or a mirror that is in use."""
