import json

import pytest

from gadak.query import charts
from gadak.query.charts import CHARTS, MAX_ROWS, period
from tests.report.pages import MARCH, Page, play_march

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


@pytest.fixture
def march(site, mirror):
    play_march(site)
    mirror.sync()
    return mirror


def test_each_charts_numbers(march):
    page = Page(march, *MARCH)
    flow = {at[5:10]: rest for at, *rest in page.rows("flow", "at to_do in_progress done")}
    assert len(flow) == 29
    days = ("03-01", "03-08", "03-14", "03-29")
    assert [flow[day] for day in days] == [[1, 0, 0], [1, 1, 2], [1, 3, 2], [0, 2, 4]]

    bars = page.rows("throughput", "at created resolved")
    assert len(bars) == 28
    assert {at[8:10]: (new, done) for at, new, done in bars if new or done} == {
        "01": (1, 0),
        "02": (1, 0),
        "03": (1, 0),
        "04": (0, 1),
        "10": (2, 0),
        "12": (0, 1),
        "15": (0, 2),
    }
    assert page.rows("cycle", "key days p50 p85") == [
        ("NMB-4", 10, 4, 10),
        ("OPS-1", 4, 4, 10),
        ("NMB-3", 2, 4, 10),
    ]
    assert page.rows("ageing", "key status age_days days_in_status stale") == [
        ("NMB-6", "In Review", 25, 4, 0),
        ("NMB-5", "In Progress", 20, 20, 1),
    ]
    assert page.rows("statuses", "status issues mean_days") == [
        ("In Progress", 5, (2 + 2 + 20 + 21 + 4) / 5),
        ("In Review", 1, 4),
        ("To Do", 6, round((1 + 4 + 7 + 1 + 1 + 2) / 6, 1)),
        ("Reopened", 1, 2),
    ]
    assert page.rows("sprints", "sprint committed added delivered") == [("One", 3, 1, 2)]
    assert page.rows("sprints", "committed_points added_points delivered_points") == [(16, 2, 8)]
    assert page.rows("reopens", "epic_key reopens most_reopened") == [("NMB-1", 1, "NMB-4")]
    assert (
        "Created 5 in the period Resolved 4 1 fewer than created"
        " Median cycle time 4 days 85% within 10 days In progress 2 at the period's end"
        " Stale in progress 1 idle over 14 days Reopens 1"
    ) in page.text


def test_filters_and_stale_days(march, configure):
    assert Page(march, *MARCH, "--project", "ops").rows("cycle", "key") == [("OPS-1",)]
    assert Page(march, *MARCH, "--epic", "nmb-1").rows("ageing", "key") == [("NMB-5",)]
    assert Page(march, "--since", "2024-02-01").rows("reopens", "epic_key reopens") == [
        ("NMB-1", 1),
        (None, 1),
    ]
    for days, stale in ((3.5, 2), (4, 1), (20, 0)):
        configure(f"stale_days = {days}")
        assert Page(march, *MARCH).rows("ageing", "total_stale")[0] == (stale,)


def test_the_sql_on_the_page_gives_the_charts_numbers(march):
    odd = "N'--:UNTIL</PRE>"
    march.rows("update issue_rows set project_key = ? where project_key = 'NMB'", odd)
    page = Page(march, *MARCH, "--project", odd, "--epic", "NMB-1")
    assert page.sql.keys() == set(CHARTS)
    for name, sql in page.sql.items():
        answer = march.run("sql", "--json", "-", stdin=sql)
        assert [json.loads(line) for line in answer.lines] == page.data["rows"][name] != []


def test_a_cut_chart_says_so_and_its_figures_count_everything(march, monkeypatch):
    for name, most in {"cycle": 2, "ageing": 1, "statuses": 2}.items():
        monkeypatch.setitem(MAX_ROWS, name, most)
    monkeypatch.setattr(charts, "SLOWEST_DOTS", 1)
    monkeypatch.setattr(period, "MAX_FLOW_STEPS", 4)
    page = Page(march, *MARCH)
    assert page.rows("flow", "done") == [(0,), (2,), (2,), (4,), (4,)]
    assert page.rows("cycle", "key p85") == [("NMB-4", 10), ("NMB-3", 10)]
    for part in ("every 7 days", "2 of 3 issues", "oldest 1 of 2", "2 of 4 statuses"):
        assert part in page.text
    assert "Stale in progress 1" in page.text


def test_long_periods_have_weekly_bars_and_unestimated_sprints_count_issues(march):
    march.rows("update sprint_history set points_at_start = null")
    page = Page(march, "--since", "2024-02-16", "--until", "2024-03-20")
    assert page.rows("throughput", "created resolved") == [(1, 0), (0, 0), (3, 1), (2, 1), (0, 2)]
    assert "Issues a week; the last bar covers less" in page.text
    assert page.data["sprint_unit"] == "issues"
