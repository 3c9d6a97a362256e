"""What `events ingest` and `events rebuild` share."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gadak.base.commands import Option
from gadak.base.wording import counted
from gadak.cli.common.messages import say, warn
from gadak.cli.common.progress import progress
from gadak.events.ingest import IngestSummary
from gadak.query.formats import json_line
from gadak.sync.upgrade import writable_mirror

RULES = Option(
    "--rules",
    metavar="FILE",
    help="An Eiffel Intelligence rule file, or `default` for gadak's own."
    " Default: the rules in force.",
)


@contextmanager
def writing(path: str) -> Iterator[sqlite3.Connection]:
    """Open the mirror for writing. Progress shows only while an older one is upgraded."""

    with ExitStack() as opened:
        with progress() as shown:
            mirror = opened.enter_context(writable_mirror(path, shown))
        yield mirror


def print_summary(done: str, summary: IngestSummary, as_json: bool) -> int:
    """Print what a run did, and return the exit code."""
    for line in summary.warnings:
        warn(line)
    for line in summary.problems:
        say(f"gadak: {line}")
    if summary.expired:
        warn(f"{summary.expired:,} waited too long and expired. `gadak events status` lists them.")
    if as_json:
        print(json_line(vars(summary)))
    else:
        say(f"{done}; {counted(summary.objects, 'objects')} written, {summary.waiting:,} waiting.")
    return 1 if summary.problems else 0
