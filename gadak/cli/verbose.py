"""`--verbose`: showing the log on stderr."""

import logging

import typer

from gadak.cli.messages import say


class _StderrHandler(logging.Handler):
    """Prints like every other message, so that a line does not tear the progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def show_log(context: typer.Context, asked: bool) -> bool:
    """Show gadak's own log until the command ends. Libraries' logs stay off: they hold headers."""
    if asked:
        handler = _StderrHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        logger = logging.getLogger("gadak")
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        context.call_on_close(lambda: logger.removeHandler(handler))
        context.call_on_close(lambda: logger.setLevel(logging.NOTSET))
    return asked
