"""How fast each open issue is likely to finish, learnt from the recent past of its project.

A hazard is a rate of finishing for each day spent open. It is the finishes divided by the days that
issues waited, so an issue that is still open counts too. Here an issue finishes whether it is
delivered or discarded. docs/FORECAST.md explains the method.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate, pairwise
from math import exp, floor, inf, log1p, sqrt
from typing import NamedTuple

from gadak.forecast.history import (
    DEFAULT_DAYS,
    MAX_DAYS,
    IssueTimes,
    bulk_limit,
    read_projects,
)
from gadak.query.reader import Reader

AGE_BANDS = (0, 3, 7, 15, 30, 60, 120, 240, 480, 960, 1920)  # the first day of each
PRIOR = 3  # What is assumed of a band or a group weighs as much as so many finishes.
MIN_AGE_DECAY = 0.5  # A band is assumed to keep at least this share of the hazard before it.
# A project keeps up if it is at least so old, and has had at most so many days' work open.
PROVEN_DAYS, KEEPING_UP_DAYS = 365, 60
GROUP_DAYS = 180  # A group stays faster or slower than its project for so long.
SPREAD = 0.4  # how far a well-known hazard strays: the standard deviation of its logarithm
MIN_STAGE_FINISHES = 10
# How far back the curves and the groups' paces look, in multiples of `--days`.
CURVE_SPANS, GROUP_SPANS = 4, 2


class Curve:
    """The hazard at each age."""

    def __init__(self, hazards: Sequence[float]) -> None:
        self._hazards = hazards
        widths = (end - start for start, end in pairwise(AGE_BANDS))
        self._totals = [0.0, *accumulate(map(float.__mul__, hazards, widths))]

    def until(self, age: float) -> float:
        """Return the hazard summed over every day up to this age."""
        band = bisect_right(AGE_BANDS, age) - 1
        return self._totals[band] + self._hazards[band] * (age - AGE_BANDS[band])


class Prospect(NamedTuple):
    """What decides when an open issue finishes."""

    curve: Curve
    age: float
    factor: float  # its group's pace, as a multiple of its project's
    spread: float  # the standard deviation of the logarithm of its hazard

    def hazard(self, days: int) -> float:
        """Return the hazard summed over the days to come."""
        until, age = self.curve.until, self.age
        turn = until(age + min(days, GROUP_DAYS))
        return self.factor * (turn - until(age)) + until(age + days) - turn


def prospects(db: Reader, projects: Iterable[str], now: datetime, days: int) -> dict[str, Prospect]:
    """Return the prospect of each open issue of these projects, by its key."""
    found: dict[str, Prospect] = {}
    for project in read_projects(db, projects, now, CURVE_SPANS * days):
        found |= Rates(project.issues, project.age, days).prospects()
    return found


class _Bands(NamedTuple):
    """What happened in each band of age."""

    finishes: list[float]
    waited: list[float]  # days, summed over the issues


class Rates:
    """The hazards of one project, which is `age` days old. `days` is the length of the sample."""

    def __init__(self, issues: list[IssueTimes], age: float, days: int) -> None:
        self._issues, self._days = issues, min(days, MAX_DAYS)
        self._weights = _weights_by_day(issues)
        created, *later = map(self._count, range(len(issues[0].stages)))
        keeps_up = age >= PROVEN_DAYS and self._overall(created) >= 1 / KEEPING_UP_DAYS
        self._curves: list[Curve | None] = [self._fit(created, keeps_up)]
        for bands in later:
            is_known = sum(bands.finishes) >= MIN_STAGE_FINISHES
            self._curves.append(self._fit(bands, keeps_up) if is_known else None)

    def prospects(self) -> dict[str, Prospect]:
        groups = defaultdict(list)
        for issue in self._issues:
            groups[issue.group].append(issue)
        found = {}
        for group, members in groups.items():
            finished, expected = self._compare(members if group else self._issues, group)
            factor = (finished + PRIOR) / (expected + PRIOR)
            spread = round(sqrt(SPREAD**2 + 1 / (finished + PRIOR)), 1)
            for issue in members:
                if issue.finished is None:
                    curve, reached = self._stages(issue)[-1]
                    found[issue.key] = Prospect(curve, _rounded(-reached), factor, spread)
        return found

    def _count(self, stage: int) -> _Bands:
        """Count the finishes and the days waited, by the time since a stage was reached."""
        since = -CURVE_SPANS * self._days
        finishes, waited = [0.0] * len(AGE_BANDS), [0.0] * len(AGE_BANDS)
        ends = (*AGE_BANDS[1:], inf)
        for issue in self._issues:
            reached, end = issue.stages[stage], issue.finished or 0
            if reached is None or end < max(since, reached):
                continue
            youngest, oldest = max(0, since - reached), end - reached
            last = bisect_right(AGE_BANDS, oldest) - 1
            for band in range(bisect_right(AGE_BANDS, youngest) - 1, last + 1):
                waited[band] += min(oldest, ends[band]) - max(youngest, AGE_BANDS[band])
            if issue.finished is not None:
                finishes[last] += self._weights[floor(end)]
        return _Bands(finishes, waited)

    def _overall(self, bands: _Bands) -> float:
        """Return the hazard at all ages together, which is above zero even with no finish."""
        return (sum(bands.finishes) + 0.5) / (sum(bands.waited) + DEFAULT_DAYS)

    def _fit(self, bands: _Bands, keeps_up: bool) -> Curve:
        """Fit each band's hazard, drawn towards what the younger bands lead one to assume.

        Few issues are old, and none is older than its project. So if age has slowed them so far,
        it is assumed to go on doing so. In a project that keeps up, old issues still get a turn.
        """
        assumed = self._overall(bands)
        least = assumed * MIN_AGE_DECAY if keeps_up else 0
        hazards = []
        for count, days in zip(*bands, strict=True):
            hazards.append((count + PRIOR) / (days + PRIOR / assumed))
            decay = max(MIN_AGE_DECAY, sqrt(hazards[-1] / max(hazards)))
            assumed = max(least, hazards[-1] * decay)
        return Curve(hazards)

    def _stages(self, issue: IssueTimes) -> list[tuple[Curve, float]]:
        """Return the curve of each stage that the issue has reached, and when it did."""
        pairs = zip(self._curves, issue.stages, strict=True)
        return [(curve, reached) for curve, reached in pairs if curve and reached is not None]

    def _compare(self, issues: list[IssueTimes], group: str | None) -> tuple[float, float]:
        """Return a group's finishes in the sample, and how many its project's curves expect.

        The time before an issue joined its group counts for the project's ungrouped issues.
        """
        # A group whose work has begun is not blamed for the time in which it lay waiting.
        began = min(issue.began for issue in issues) if group else inf
        since = max(-GROUP_SPANS * self._days, -inf if began == inf else began)
        finished = expected = 0.0
        for issue in issues:
            start, end = since, issue.finished or 0
            if group:
                start = max(start, issue.joined)
            elif issue.group:
                end = min(end, issue.joined)
            if end <= start:
                continue
            if end == issue.finished:
                finished += self._weights[floor(end)]
            for curve, reached in reversed(self._stages(issue)):
                if (first := max(start, reached)) < end:
                    expected += curve.until(end - reached) - curve.until(first - reached)
                    end = first
        return finished, expected


def _weights_by_day(issues: list[IssueTimes]) -> dict[int, float]:
    """Return how much a finish on each day counts. Those of a bulk close count for less."""
    counts = Counter(floor(issue.finished) for issue in issues if issue.finished is not None)
    most = bulk_limit(counts.values())
    return {day: min(1, most / count) for day, count in counts.items()}


def _rounded(age: float) -> float:
    """Round an age by up to 5%, so that issues of about the same age share a prospect."""
    return exp(round(log1p(age), 1)) - 1
