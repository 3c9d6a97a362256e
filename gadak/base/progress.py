"""How long-running work reports its progress."""


class Progress:
    """Says nothing. The command line has versions that do."""

    def start(self, label: str, total: int) -> None:
        pass

    def advance(self, count: int) -> None:
        pass

    def note(self, text: str) -> None:
        pass
