"""The Monte Carlo simulation. It knows only counts."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from math import log, log1p
from random import Random

PERCENTS = (50, 85, 95)
TRIALS = 10_000
HORIZON_YEARS = 3
HORIZON_DAYS = 365 * HORIZON_YEARS
_BATCH = 73  # days drawn at once; it divides a year


def days_needed(
    daily: Sequence[int], items: int, *, own: int | None = None, seed: int = 0
) -> dict[int, int | None]:
    """For each percent, the days within which that many trials ended; None past the horizon.

    `own` is how many of the finishes in `daily` were work of the kind forecast, if not all were.
    """
    if items > max(daily) * HORIZON_DAYS:
        return dict.fromkeys(PERCENTS)
    random = Random(seed)
    others = 0 if own is None else sum(daily) - own
    trials = []
    for _ in range(TRIALS):
        needed = items
        if own and others:
            # A share seen in few finishes is itself uncertain, so each trial draws its own.
            needed += _other_work(random, items, random.betavariate(own, others))
        trials.append(_trial(random, daily, needed))
    trials.sort()
    ranked = {percent: trials[TRIALS * percent // 100 - 1] for percent in PERCENTS}
    return {percent: days if days <= HORIZON_DAYS else None for percent, days in ranked.items()}


def _other_work(random: Random, items: int, share: float) -> int:
    """How many other issues get finished among `items` of ours: a geometric draw before each."""
    if share == 1:
        return 0
    scale = log1p(-share)
    return sum(int(log(1 - random.random()) / scale) for _ in range(items))


def _trial(random: Random, daily: Sequence[int], items: int) -> int:
    for elapsed in range(0, HORIZON_DAYS, _BATCH):
        done = list(accumulate(random.choices(daily, k=_BATCH)))
        if done[-1] >= items:
            return elapsed + bisect_left(done, items) + 1
        items -= done[-1]
    return HORIZON_DAYS + 1
