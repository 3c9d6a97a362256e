"""How long-running work reports its progress."""

from collections.abc import Callable


class Progress:
    """Receives progress and shows nothing. The command line's subclasses show it."""

    def start(self, label: str, total: int) -> None:
        """Begin a stage of `total` steps."""

    def advance(self, count: int) -> None:
        """Count more steps as done."""

    def note(self, text: str) -> None:
        """Tell the user something while the work goes on."""


class Notes(Progress):
    """Passes the notes on to a function, and shows no progress."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify

    def note(self, text: str) -> None:
        self._notify(text)
