"""The Monte Carlo simulation. It knows only counts of issues and days."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from math import log, log1p, sqrt
from random import Random

PERCENTS = (50, 85, 95)
TRIALS = 10_000
HORIZON_YEARS = 3
HORIZON_DAYS = 365 * HORIZON_YEARS
_BATCH = 73  # days drawn at once; it divides a year
# Up to this many issues are drawn one by one. More are drawn at once from a normal approximation,
# so that a trial takes the same time for any amount of work.
_MAX_SINGLE_DRAWS = 100


class Simulation:
    """Trials that draw days at random from `daily`, the issues finished on each day of a sample.

    `own` is how many of those finishes belonged to the work that is forecast, if not all did.
    """

    def __init__(self, daily: Sequence[int], *, own: int | None = None, seed: int = 0) -> None:
        self._daily = daily
        self._own = sum(daily) if own is None else own
        self._others = sum(daily) - self._own
        self._random = Random(seed)

    def durations(self, items: int) -> list[int]:
        """Return the days that each trial took, sorted. Over the horizon, it gives up."""
        if items > max(self._daily) * HORIZON_DAYS:
            return [HORIZON_DAYS + 1] * TRIALS
        return sorted(self._days_for(items + self._other_work(items)) for _ in range(TRIALS))

    def finishes(self, days: int) -> list[int]:
        """Return how many of its own issues each trial finished in so many days, sorted."""
        totals = (sum(self._random.choices(self._daily, k=days)) for _ in range(TRIALS))
        return sorted(self._own_among(total) for total in totals)

    def _share(self) -> float:
        """Draw the work's share for one trial, since a share seen in few finishes is uncertain."""
        return self._random.betavariate(self._own, self._others) if self._others else 1

    def _other_work(self, items: int) -> int:
        """Draw how many other issues are finished among `items` own ones (negative binomial)."""
        if (share := self._share()) == 1:
            return 0
        if items > _MAX_SINGLE_DRAWS:
            mean = items * (1 - share) / share
            return max(0, round(self._random.gauss(mean, sqrt(mean / share))))
        scale = log1p(-share)
        return sum(int(log(1 - self._random.random()) / scale) for _ in range(items))

    def _own_among(self, total: int) -> int:
        """Draw how many of `total` finished issues are own ones (binomial)."""
        if (share := self._share()) == 1:
            return total
        if total > _MAX_SINGLE_DRAWS:
            mean = total * share
            return max(0, round(self._random.gauss(mean, sqrt(mean * (1 - share)))))
        return sum(self._random.random() < share for _ in range(total))

    def _days_for(self, items: int) -> int:
        for elapsed in range(0, HORIZON_DAYS, _BATCH):
            done = list(accumulate(self._random.choices(self._daily, k=_BATCH)))
            if done[-1] >= items:
                return elapsed + bisect_left(done, items) + 1
            items -= done[-1]
        return HORIZON_DAYS + 1


def days_within(durations: Sequence[int], percent: int) -> int | None:
    """Return the days within which that share of the trials ended; None past the horizon."""
    days = durations[len(durations) * percent // 100 - 1]
    return days if days <= HORIZON_DAYS else None


def at_least(finishes: Sequence[int], percent: int) -> int:
    """Return the number of issues that that share of the trials reached."""
    return finishes[-(len(finishes) * percent // 100)]


def chance_within(durations: Sequence[int], days: int) -> float:
    return bisect_right(durations, days) / len(durations)
