import random
from datetime import date
from math import inf

import pytest

from gadak.forecast.chances import PERCENTS, NextIssues, OpenIssues
from gadak.forecast.history import Sample
from gadak.forecast.predict import most_of
from gadak.forecast.rates import AGE_BANDS, Curve, Prospect


def next_issues(record):
    daily = record[-90:]
    return NextIssues(Sample([], date(2026, 1, 1), daily, daily, record, rest_of_today=0))


def random_prospects(rng):
    scale = rng.choice([0.003, 0.02, 0.1])
    curve = Curve([scale * rng.uniform(0.1, 1) for _ in AGE_BANDS])
    return [
        Prospect(curve, rng.uniform(0, 500), rng.uniform(0.3, 3), rng.choice([0.4, 0.7]))
        for _ in range(rng.choice([3, 12, 22, 40]))
    ]


@pytest.mark.parametrize("seed", range(16))
def test_a_part_is_never_later_than_its_whole(seed):
    rng = random.Random(seed)
    prospects = random_prospects(rng)
    size = rng.choice([rng.randint(1, len(prospects)), len(prospects) - 2])
    whole, part = OpenIssues(prospects), OpenIssues(rng.sample(prospects, size))
    for percent in PERCENTS:
        most, every, everything = (
            outlook.days_for(count, percent) or inf
            for outlook, count in ((part, most_of(size)), (part, size), (whole, len(prospects)))
        )
        assert most <= every <= everything
        assert part.at_least(90, percent, size) <= whole.at_least(90, percent, len(prospects))


@pytest.mark.parametrize("size", [5, 60])
def test_the_formula_agrees_with_drawing_each_issue(size):
    rng, curve = random.Random(1), Curve([0.01] * len(AGE_BANDS))
    outlook = OpenIssues([Prospect(curve, 10, 1, 0.5)] * size)
    rates = (0.01 * rng.lognormvariate(0, 0.5) for _ in range(3000))
    counts = [sum(rng.expovariate(rate) <= 90 for _ in range(size)) for rate in rates]
    for count in (size // 2, most_of(size), size):
        drawn = sum(each >= count for each in counts) / len(counts)
        assert outlook.chance(count, 90) == pytest.approx(drawn, abs=0.03)


def test_a_pace_that_has_often_changed_gives_later_sure_dates():
    steady = next_issues([2] * 720)
    changing = next_issues(([1] * 45 + [5] * 45) * 4 + [2] * 360)
    assert steady.days_for(99, 50) == changing.days_for(99, 50) == 50
    assert steady.days_for(99, 85) + 15 < changing.days_for(99, 85)


def test_the_range_widens_with_the_distance():
    outlook = next_issues([20] * 90)
    near, far = (outlook.days_for(count, 95) / (count / 20) for count in (200, 6000))
    assert near < 1.7 < 2.5 < far


def test_a_bulk_close_does_not_quicken_the_pace():
    assert next_issues([1] * 89 + [500]).days_for(50, 50) == next_issues([1] * 90).days_for(50, 50)


def test_only_a_small_sample_is_drawn_towards_the_usual_pace():
    """Both teams were a third as fast before the sample."""
    small = next_issues([1, *[0] * 26] * 10 + [1, *[0] * 8] * 10)
    large = next_issues([3] * 270 + [9] * 90)
    assert small.days_for(10, 50) > 1.4 * 90
    assert large.days_for(900, 50) < 1.03 * 100


def test_more_issues_never_come_sooner():
    outlook = next_issues([0, 0, 0, 9, 0, 1, 0, 0, 0] * 10)
    for percent in PERCENTS:
        days = [outlook.days_for(count, percent) or inf for count in range(1, 400, 3)]
        assert days == sorted(days)
