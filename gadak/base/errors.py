"""Failures that a user can act on. Any other exception is a bug."""


class GadakError(Exception):
    """Its message gives the cause and the next step."""

    exit_code = 1


class UsageError(GadakError):
    """The command was called wrongly."""

    exit_code = 2
