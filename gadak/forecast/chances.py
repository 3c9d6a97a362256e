"""The chance that so many issues are finished within so many days. It knows nothing of the mirror.

Both kinds of outlook are formulas, so the same inputs always give the same answer.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from math import exp, expm1, log, log1p, sqrt
from statistics import NormalDist, fmean

from gadak.forecast.history import Sample, bulk_limit
from gadak.forecast.rates import Prospect

PERCENTS = (50, 85, 95)
HORIZON_YEARS = 3
HORIZON_DAYS = 365 * HORIZON_YEARS

# How far the pace of the next period strays from the sampled one: the standard deviation of its
# logarithm.
PACE_SPREAD = 0.4  # assumed until the mirror's own past shows otherwise
MIN_PACE_SPREAD = 0.2
_PERIOD_DAYS = 45
_PRIOR_PERIODS = 6  # The assumption weighs as much as so many periods of that past.
PACE_PRIOR = 10  # The usual pace weighs as much as so many batches of the sample's deliveries.
_USUAL_SPANS = 4  # The usual pace is that of so many times the sample's days.

_NORMAL = NormalDist()
# The scenarios run from a very slow future to a very fast one, in standard deviations.
SCENARIOS = [step / 6 for step in range(-18, 19)]
_WEIGHTS = [_NORMAL.pdf(each) / sum(map(_NORMAL.pdf, SCENARIOS)) for each in SCENARIOS]
_MAX_EXACT = 20  # More issues than this are counted with a normal approximation.
_STEPS = 50  # Issues whose hazards are within one part in so many are computed together.


class Outlook(ABC):
    """What may be finished in the days to come."""

    @abstractmethod
    def chance(self, count: int, days: int) -> float:
        """Return the chance that at least `count` issues are finished within `days`."""

    def days_for(self, count: int, percent: int) -> int | None:
        """Return the days that `count` issues take with that confidence; None past the horizon."""

        def is_enough(days: int) -> bool:
            return self.chance(count, days) >= percent / 100

        if not is_enough(HORIZON_DAYS):
            return None
        return bisect_left(range(HORIZON_DAYS), True, lo=1, key=is_enough)

    def at_least(self, days: int, percent: int, limit: int | None = None) -> int:
        """Return how many issues, up to `limit`, finish within `days` with that confidence."""

        def is_too_many(count: int) -> bool:
            return (limit is not None and count > limit) or self.chance(count, days) < percent / 100

        too_many = 1
        while not is_too_many(too_many):
            too_many *= 2
        return bisect_left(range(too_many), True, lo=too_many // 2 + 1, key=is_too_many) - 1


class NextIssues(Outlook):
    """Any issues at all, delivered at about the pace of a sample.

    The time that they take is log-normal. Its variance has three parts: the pace changes, the
    sample measures it roughly, and even at a known pace issues come unevenly.
    """

    def __init__(self, sample: Sample) -> None:
        daily = _without_bulk(sample.daily)
        # Whole weeks are compared, so that weekends do not look like uneven work, and each only
        # with the next, so that a trend does not.
        unevenness = fmean((a - b) ** 2 / 2 for a, b in pairwise(_totals(daily, 7)))
        self._batch = max(1.0, unevenness / (7 * fmean(daily)))  # issues that come as one
        # A sample of a few batches may be a lucky one, so it is drawn towards the usual pace.
        usual = fmean(_without_bulk(sample.record[-_USUAL_SPANS * len(daily) :]))
        prior = PACE_PRIOR * self._batch
        self._pace = (sum(daily) + prior) / (len(daily) + prior / usual)
        self._sample_variance = log1p(self._batch / sum(daily))
        self._period_variance = self._drift(sample.record)
        self._rest_of_today = sample.rest_of_today

    def _drift(self, record: list[int]) -> float:
        """Return the variance of the pace's logarithm, from how it has changed in the past.

        Each period is compared with the two before it, less what chance alone explains.
        """
        totals = [total + 1 for total in _totals(record, _PERIOD_DAYS)]
        errors = []
        for first, second, third in zip(totals, totals[1:], totals[2:], strict=False):
            by_chance = self._batch * (1 / third + 1 / (first + second))
            errors.append(log(2 * third / (first + second)) ** 2 - by_chance)
        variance = (sum(errors) + _PRIOR_PERIODS * PACE_SPREAD**2) / (len(errors) + _PRIOR_PERIODS)
        return max(MIN_PACE_SPREAD**2, variance)

    def chance(self, count: int, days: int) -> float:
        log_periods = log(count) - log(self._pace * _PERIOD_DAYS)
        # The pace has changed little by tomorrow. The change grows, up to three times a period's.
        drift = self._period_variance * 3 / (1 + 2 * exp(-log_periods))
        spread = sqrt(drift + self._sample_variance + log1p(self._batch * (1 / count)))
        return _NORMAL.cdf((log(self._pace * (days + self._rest_of_today)) - log(count)) / spread)


def _without_bulk(daily: list[int]) -> list[int]:
    most = bulk_limit(daily)
    return [min(count, most) for count in daily]


def _totals(daily: Sequence[int], days: int) -> list[int]:
    """Sum whole periods of so many days, the last of which ends with the last day."""
    return [
        sum(daily[start : start + days]) for start in range(len(daily) % days, len(daily), days)
    ]


class OpenIssues(Outlook):
    """Particular issues, each with a prospect of its own.

    One scenario holds for all of them, and within it they finish independently. So adding an issue
    can never make the date for all of them earlier.
    """

    def __init__(self, prospects: Iterable[Prospect]) -> None:
        self._prospects = Counter(prospects)
        self._tallies = cache(self._tally_scenarios)

    def chance(self, count: int, days: int) -> float:
        tallies = zip(_WEIGHTS, self._tallies(days), strict=True)
        return sum(weight * tally.chance(count) for weight, tally in tallies)

    def _tally_scenarios(self, days: int) -> list["_Tally"]:
        alike: Counter[tuple[int, float]] = Counter()
        for prospect, count in self._prospects.items():
            alike[round(log(prospect.hazard(days)) * _STEPS), prospect.spread] += count
        rows = [(step / _STEPS, spread, count) for (step, spread), count in alike.items()]
        return [
            _Tally([(-expm1(-exp(hazard + spread * z)), count) for hazard, spread, count in rows])
            for z in SCENARIOS
        ]


class _Tally:
    """How many of some independent issues finish, given each chance and how many issues have it."""

    def __init__(self, chances: list[tuple[float, int]]) -> None:
        self._size, self._all = 0, 1.0
        self._mean = self._variance = self._third_moment = 0.0
        for chance, count in chances:
            variance = count * chance * (1 - chance)
            self._size += count
            self._all *= chance**count
            self._mean += count * chance
            self._variance += variance
            self._third_moment += variance * (1 - 2 * chance)
        self._exactly = _exact_distribution(chances) if self._size <= _MAX_EXACT else None

    def chance(self, count: int) -> float:
        """Return the chance that at least `count` finish."""
        if count == self._size:
            return self._all
        if self._exactly:
            return sum(self._exactly[count:])
        if self._variance < 1e-9:
            return float(self._mean > count - 0.5)
        score = (count - 0.5 - self._mean) / sqrt(self._variance)
        # The second term corrects for skew, which matters when nearly none or nearly all finish.
        skew = self._third_moment / self._variance**1.5
        fewer = _NORMAL.cdf(score) + skew * (1 - score**2) * _NORMAL.pdf(score) / 6
        return min(1.0, max(self._all, 1 - fewer))


def _exact_distribution(chances: list[tuple[float, int]]) -> list[float]:
    """Return the chance that exactly 0, 1, 2 and so on finish."""
    exactly = [1.0]
    for chance, count in chances:
        for _ in range(count):
            pairs = zip([*exactly, 0.0], [0.0, *exactly], strict=True)
            exactly = [same * (1 - chance) + one_fewer * chance for same, one_fewer in pairs]
    return exactly
