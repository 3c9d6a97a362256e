"""How long-running work reports its progress."""


class Progress:
    """Receives progress and shows nothing. The command line's subclasses show it."""

    def start(self, label: str, total: int) -> None:
        """Begin a stage of `total` steps."""

    def advance(self, count: int) -> None:
        """Count more steps as done."""

    def note(self, text: str) -> None:
        """Tell the user something while the work goes on."""
