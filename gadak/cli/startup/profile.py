"""`--profile NAME`, which every command takes, before or after its name."""

import os

from gadak.base.errors import UsageError

_VARIABLES = ("GADAK_PROFILE", "GADAK_DB")


class profile_from:
    """A `with` block under the profile that the arguments name. It gives the other arguments.

    It is a class because `contextlib` is slow to import, and `gadak sql` needs this.
    """

    def __init__(self, args: list[str]) -> None:
        self._name: str | None = None
        self._others: list[str] = []
        rest = iter(args)
        for arg in rest:
            flag, equals, inline = arg.partition("=")
            if flag == "--profile":
                self._name = inline if equals else next(rest, "")
            else:
                self._others += [arg, *rest] if arg == "--" else [arg]
        if self._name == "":
            raise UsageError("--profile takes a name, as in --profile work.")

    def __enter__(self) -> list[str]:
        self._before = {name: os.environ.get(name) for name in _VARIABLES}
        if self._name:
            os.environ["GADAK_PROFILE"] = self._name
            os.environ.pop("GADAK_DB", None)  # A flag beats the environment.
        return self._others

    def __exit__(self, *_error: object) -> None:
        for name, value in self._before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
