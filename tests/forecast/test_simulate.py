import pytest

from gadak.forecast import simulate
from gadak.forecast.simulate import HORIZON_DAYS, PERCENTS, Simulation, at_least, days_within


@pytest.fixture(autouse=True)
def fewer_trials(monkeypatch):
    monkeypatch.setattr(simulate, "TRIALS", 200)


def days_needed(daily, items, **options):
    durations = Simulation(daily, **options).durations(items)
    return {percent: days_within(durations, percent) for percent in PERCENTS}


@pytest.mark.parametrize(("items", "days"), [(1, 1), (20, 10), (21, 11), (146, 73), (147, 74)])
def test_constant_throughput(items, days):
    assert days_needed([2] * 14, items) == {50: days, 85: days, 95: days}


def test_idle_days_give_a_geometric_wait(monkeypatch):
    monkeypatch.setattr(simulate, "TRIALS", 10_000)
    # 1 - 0.6^n is .4, .64, .784, .870, .922, .953
    assert days_needed([1, 1, 0, 0, 0], 1) == {50: 2, 85: 4, 95: 6}


def test_an_epic_waits_for_its_uncertain_share(monkeypatch):
    monkeypatch.setattr(simulate, "TRIALS", 10_000)
    # With a share from Beta(3, 2), P(more than n days) = 24 / ((n + 2)(n + 3)(n + 4)):
    # .4, .2, .114, .071, .048. The last is too near 5% to tell 5 days from 6.
    found = days_needed([1] * 5, 1, own=3)
    assert (found[50], found[85]) == (1, 3) and found[95] in (5, 6)


def test_an_epic_that_is_all_the_work_has_the_whole_pace():
    assert days_needed([1] * 5, 7, own=5) == {50: 7, 85: 7, 95: 7}


def test_the_horizon():
    assert days_needed([1], HORIZON_DAYS)[95] == HORIZON_DAYS
    assert days_needed([1], 10**30)[50] is None
    assert days_needed([1, 0], HORIZON_DAYS)[50] is None


def test_the_seed_decides_the_draws():
    first, again, other = (days_needed([0] * 30 + [1], 5, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_finishes_by_a_deadline(monkeypatch):
    monkeypatch.setattr(simulate, "TRIALS", 2_000)
    # Of 4 days that finish one issue or none, at least 1, 2 and 3 do in 94%, 69% and 31% of trials.
    finishes = Simulation([1, 0]).finishes(4)
    assert [at_least(finishes, percent) for percent in (25, 50, 85, 97)] == [3, 2, 1, 0]


def test_the_approximation_for_many_issues_agrees_with_single_draws(monkeypatch):
    monkeypatch.setattr(simulate, "TRIALS", 1_000)

    def figures():
        # The share is all but certain, so that the spread comes from the draws under test.
        simulation = Simulation([10] * 2_000, own=5_000)
        durations, finishes = simulation.durations(120), simulation.finishes(30)
        return [days_within(durations, 50), days_within(durations, 95), at_least(finishes, 95)]

    approximated = figures()
    monkeypatch.setattr(simulate, "_MAX_SINGLE_DRAWS", 1_000)
    assert approximated == pytest.approx(figures(), abs=1)
