"""The progress bar for a terminal. It has its own module because rich is slow to import."""

from typing import Self

from rich import progress
from rich.console import Console
from rich.text import Text

from gadak.base.progress import Progress
from gadak.query.formats import escape_controls


class Bar(Progress):
    def __init__(self) -> None:
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TaskProgressColumn("{task.completed:,.0f} of {task.total:,.0f}"),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("Preparing", total=None)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def start(self, label: str, total: int) -> None:
        self._bar.reset(self._task, description=label, total=total)

    def advance(self, count: int) -> None:
        self._bar.advance(self._task, count)

    def note(self, text: str) -> None:
        self._bar.console.print(Text(escape_controls(text)))
