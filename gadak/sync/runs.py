"""Syncing several sources in turn, once or under `--watch`, so that one fault stops no other."""

import time
from collections.abc import Callable, Sequence
from typing import NoReturn, Protocol

from gadak.base.errors import GadakError, TransientError
from gadak.sources.http.errors import NoSiteError, RefusedError
from gadak.sync.base import Outcome


class SyncOne(Protocol):
    def __call__(self, source: str, *, is_first: bool) -> Outcome:
        """Sync one source. `is_first` is true until a run of it has reached its end."""


def run_each(
    sync_one: SyncOne, sources: Sequence[str], say: Callable[[str], None]
) -> list[Outcome]:
    """Return the outcomes of the sources that ran to their end."""
    outcomes = []
    for source in sources:
        try:
            outcomes.append(sync_one(source, is_first=True))
        except GadakError as error:
            if len(sources) == 1:
                raise
            say(f"gadak: {source}: {error}")
    return outcomes


def watch(
    sync_one: SyncOne, sources: Sequence[str], say: Callable[[str], None], interval: float
) -> NoReturn:
    """Keep syncing through faults that may pass. Raise when every source has a lasting one.

    Waiting cannot fix a lasting fault, and repeating a refused login can lock the account.
    """
    watched, finished_once = list(sources), set()
    while True:
        for source in list(watched):
            prefix = f"gadak: {source}:" if len(sources) > 1 else "gadak:"
            try:
                sync_one(source, is_first=source not in finished_once)
                finished_once.add(source)
            except GadakError as error:
                if _may_pass(error, has_worked=source in finished_once):
                    say(f"{prefix} {error} Trying again in {interval:g} s.")
                    continue
                watched.remove(source)
                if not watched:
                    raise
                say(f"{prefix} {error} Going on without {source}.")
        time.sleep(interval)


def _may_pass(error: GadakError, *, has_worked: bool) -> bool:
    """Tell whether a later try may succeed."""
    # A site that is not found has a wrong address or, if it has worked, is being restarted.
    is_not_found = isinstance(error, NoSiteError) or (
        isinstance(error, RefusedError) and error.status == 404
    )
    return isinstance(error, TransientError) or (is_not_found and has_worked)
