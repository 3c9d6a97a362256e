"""Running requests side by side, and splitting those that are too much for the site."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from gadak.sources.base import Batch
from gadak.sources.errors import ServerError
from gadak.sources.http import Client

T = TypeVar("T")
R = TypeVar("R")

PARTS = 4
ATTEMPTS_ALONE = 3
MAX_FAILURES_IN_A_ROW = 4


def chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(values)
    while chunk := list(islice(rest, size)):
        yield chunk


def split(values: Sequence[T]) -> list[list[T]]:
    """Split values into `PARTS` parts, or into single values if there are fewer."""
    return list(chunks(values, math.ceil(len(values) / PARTS)))


def side_by_side(*jobs: Callable[[], object]) -> None:
    """Run each job in a thread of its own, and wait for them all."""
    list(in_parallel(lambda job: job(), jobs, len(jobs)))


def in_parallel(work: Callable[[T], R], inputs: Iterable[T], workers: int) -> Iterator[R]:
    """Yield the results in the order of `inputs`. Few are taken ahead, so memory stays flat."""
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[R]] = deque()
    try:
        for value in inputs:
            running.append(pool.submit(work, value))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def fetch_in_parts(
    client: Client, ids: Sequence[str], fetch: Callable[[Sequence[str], int], Batch[R]]
) -> Batch[R]:
    """Fetch items, splitting whatever fails until only the items at fault are left out.

    `fetch` takes ids and a number of attempts. When a few single items fail in a row, at both ends
    of the batch, the site is at fault and not the items, so the rest stay untried.
    """
    batch: Batch[R] = Batch()
    waiting = [list(ids)]
    failures_in_a_row = 0
    while waiting and failures_in_a_row < MAX_FAILURES_IN_A_ROW:
        part = waiting.pop()
        alone = len(part) == 1
        try:
            got = fetch(part, ATTEMPTS_ALONE if alone else 1)
        except ServerError as fault:
            client.back_off(fault)
            got = Batch(failed=dict.fromkeys(part, str(fault)))
            if alone:
                failures_in_a_row += 1
            if alone and failures_in_a_row == MAX_FAILURES_IN_A_ROW // 2:
                waiting.reverse()  # neighbours often share a defect, such as a bad import
        else:
            failures_in_a_row = 0
        if got.failed and not alone:
            waiting += reversed(split(list(got.failed)))
            got.failed = {}
        batch.extend(got)
    return batch
