"""`--verbose`, which shows each request to a site."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from gadak.cli.common.messages import say


class _StderrHandler(logging.Handler):
    """Prints like every other message, so that a line does not tear the progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


@contextmanager
def request_log(verbose: bool) -> Iterator[None]:
    """Show gadak's own log, if `verbose`. Libraries' logs stay off, since they hold headers."""
    handler, logger = _StderrHandler(), logging.getLogger("gadak")
    if verbose:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
