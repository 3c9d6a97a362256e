from datetime import date, timedelta

import pytest

from benchmarks.backtest import KINDS, backtest, held
from gadak.forecast import simulate


@pytest.mark.parametrize("dialect", ["cloud"])
def test_dates_hold_while_the_pace_does_and_fail_when_it_drops(site, mirror, monkeypatch):
    monkeypatch.setattr(simulate, "TRIALS", 20)
    first = date(2025, 1, 1)
    for day in [*range(41), *range(45, 100, 5)]:
        site.create("NMB", "Work", at=first).transition(
            "Done", at=f"{first + timedelta(day)}T12:00"
        )
    mirror.sync()
    trials = [trial for trial in backtest(str(mirror.path), step_days=20) if trial.kind == KINDS[0]]
    # Day 0 has no history, and day 20 holds. Days 40 and 60 fail. Day 80's date is past the end.
    assert [trial.forecast is None for trial in trials] == [True, False, False, False, False]
    assert held(trials, 85) == (1, 3)
