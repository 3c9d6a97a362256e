"""When an issue was blocked, and by what. docs/DERIVE.md gives the rules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

OPEN_END = "9999"  # the end of a period that still lasts; it sorts after every time


class TimeSpan(NamedTuple):
    start: str
    end: str


class Block(NamedTuple):
    """One reason to count an issue as blocked, and a period in which it held."""

    cause: str  # `flag`, `link` or `status`
    blocker_key: str | None
    period: TimeSpan


class BlockedInterval(NamedTuple):
    """A row of `blocked_history`."""

    cause: str
    blocker_key: str | None
    valid_from: str
    valid_to: str | None
    counts_from: str | None


def blocked_history(
    blocks: Iterable[Block],
    unfinished: Sequence[TimeSpan],
    blockers: Mapping[str, Sequence[TimeSpan]],
) -> list[BlockedInterval]:
    """Cut each block to the time when the issue, and its blocker if it has one, was unfinished.

    `blockers` has the unfinished periods of the blocking issues that are in the mirror.
    """
    by_reason: dict[tuple[str, str | None], list[TimeSpan]] = {}
    for cause, blocker_key, period in blocks:
        periods = list(_overlaps([period], unfinished))
        if blocker_key:
            periods = list(_overlaps(periods, blockers.get(blocker_key, ())))
        by_reason.setdefault((cause, blocker_key), []).extend(periods)
    spans = [Block(*reason, p) for reason, periods in by_reason.items() for p in merged(periods)]
    spans.sort(key=lambda span: (span.period.start, span.cause, span.blocker_key or ""))

    rows, counted_until = [], ""
    for cause, blocker_key, (start, end) in spans:
        counts_from = max(start, counted_until) if end > counted_until else None
        counted_until = max(counted_until, end)
        valid_to = None if end == OPEN_END else end
        rows.append(BlockedInterval(cause, blocker_key, start, valid_to, counts_from))
    return rows


def _overlaps(periods: Iterable[TimeSpan], others: Sequence[TimeSpan]) -> Iterator[TimeSpan]:
    for period in periods:
        for other in others:
            start, end = max(period.start, other.start), min(period.end, other.end)
            if start < end:
                yield TimeSpan(start, end)


def merged(periods: Iterable[TimeSpan]) -> list[TimeSpan]:
    """Join the periods that touch or overlap, and return them in time order."""
    joined: list[TimeSpan] = []
    for period in sorted(periods):
        if joined and period.start <= joined[-1].end:
            joined[-1] = TimeSpan(joined[-1].start, max(joined[-1].end, period.end))
        else:
            joined.append(period)
    return joined
