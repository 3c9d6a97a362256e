import pytest

from gadak.forecast.history import IssueTimes
from gadak.forecast.rates import Rates


def issue(key, created, finished=None, *, epic=None, started=None):
    stages = created, created if epic else None, None, started
    return IssueTimes(key, stages, finished, epic, created)


def flow(name, took, *, days=300, **fields):
    """Return an issue for each day, each finished so many days after it was created."""
    return [issue(f"{name}-{n}", -n - took, -n, **fields) for n in range(1, days)]


def hazards(issues, days=90, age=1000):
    return {key: each.hazard(days) for key, each in Rates(issues, age, 90).prospects().items()}


def test_the_finishes_of_new_issues_are_not_credited_to_old_ones():
    found = hazards(
        [*flow("quick", 2), *(issue(f"old-{n}", -700) for n in range(99)), issue("new", 0)]
    )
    assert found["old-0"] < 0.05 and found["new"] > 1


def test_a_project_that_has_long_kept_up_gets_to_its_old_issues():
    issues = [*flow("usual", 20), issue("old", -200)]
    assert hazards(issues, 1095, age=400)["old"] > 3 * hazards(issues, 1095, age=330)["old"]
    backlog = [issue(f"idle-{n}", -200) for n in range(100)]
    assert hazards(issues + backlog, age=400) == hazards(issues + backlog, age=330)


def test_an_issue_in_an_epic_fares_as_those_in_epics_did():
    backlog = [issue(f"idle-{n}", -3 * n) for n in range(1, 300)]
    found = hazards([*flow("planned", 40, epic="A"), *backlog, issue("new", -30, epic="B")], 30)
    assert found["new"] > 3 * found["idle-10"]


def test_a_group_is_judged_from_the_start_of_its_work():
    def epic(name, began):
        done = [issue(f"{name}-{n}", -170, -n, epic=name, started=-n - 1) for n in range(1, 6)]
        first = issue(f"{name}-first", -170, began + 1, epic=name, started=began)
        return [first, *done, issue(name, -170, epic=name)]

    found = hazards([*flow("other", 30), *epic("lately", -8), *epic("long", -169)])
    assert found["lately"] > 1.5 * found["long"]


def test_a_bulk_close_counts_like_a_busy_day():
    def with_closed(count):
        closed = [issue(f"closed-{n}", -700, -0.5) for n in range(count)]
        still_open = [issue(f"old-{n}", -700) for n in range(200 - count)]
        return hazards([*flow("quick", 2), *closed, *still_open])["old-0"]

    assert with_closed(150) == pytest.approx(with_closed(1), rel=0.2)
