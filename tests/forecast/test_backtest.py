from math import inf, log

import pytest

from gadak.forecast import backtest
from gadak.forecast.backtest import Scores
from gadak.forecast.chances import PERCENTS, Outlook


class Regular(Outlook):
    """One issue every 10 days at 50%, every 20 at 85%, and every 40 at 95%."""

    def chance(self, count, days):
        paces = {0.5: 10, 0.85: 20, 0.95: 40}
        return max((chance for chance, each in paces.items() if days >= count * each), default=0)


def results(scores):
    return {row.name: (row.value, row.judged) for row in scores.rows()}


def test_a_date_beyond_the_known_past_is_not_judged_even_if_the_work_was_early():
    scores = Scores()
    scores.judge_next(Regular(), 2, took=30, known=50)
    found = results(scores)
    assert [found[f"next_{each}"] for each in PERCENTS] == [(0, 1), (1, 1), (None, 0)]
    assert found["next_loss"][0] == pytest.approx((0.5 * log(30 / 20) + 0.15 * log(40 / 30)) / 2)


def test_counts_and_dates_for_open_issues():
    scores = Scores()
    scores.judge_open(Regular(), [5, 20, 60, 80, inf], known=400)
    found = results(scores)
    assert [found[f"count_{each}"][0] for each in PERCENTS] == [0, 1, 1]
    assert found["count_error"][0] == pytest.approx(1 / 5)
    assert found["count_loss"][0] == pytest.approx((0.5 * 1 + 0.15 * 0 + 0.05 * 2) / 5 / 3)
    assert (found["most_85"], found["all_missed"]) == ((1, 1), (1, 1))


def test_it_judges_what_the_command_would_have_said(demo, monkeypatch):
    instant, said = "2026-06-01T09:30:00.000Z", []

    def note(_scores, outlook, work, *_, **__):
        count = work if isinstance(work, int) else len(work)
        said.append([outlook.days_for(count, percent) for percent in PERCENTS])

    monkeypatch.setattr(backtest._Outcomes, "instants", lambda _: [backtest.times.parse(instant)])
    monkeypatch.setattr(Scores, "judge_next", note)
    monkeypatch.setattr(Scores, "judge_open", note)
    found = demo.run("forecast", "--backtest", "--project", "NMB", "--json").json
    assert found["asked"] == len(said) > 3
    for question in (("--items", 30, "--project", "NMB"), ("--jql", "component = Payouts")):
        rows = demo.run("forecast", *question, "--as-of", instant, "--json").json["forecast"]
        assert [row["days"] for row in rows] in said


def test_the_dates_of_the_demo_hold(demo):
    result = demo.run("forecast", "--backtest", "--project", "NMB")
    assert "Past days to forecast from" in result.err
    [line] = [line for line in result.lines if "N issues: the 85% date" in line]
    held, judged = line.replace("%", "").split()[-2:]
    assert int(held) >= 80 and int(judged) > 50
