import json
from dataclasses import replace
from datetime import timedelta

import pytest

from gadak.report import period, queries
from gadak.report.queries import CHARTS, MAX_ROWS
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


def test_an_issue_that_was_done_before_the_period_with_no_date_is_not_in_the_flow(march):
    expected = Page(march, *MARCH).rows("flow", "done")
    march.rows("update derived_history set finished_at = null where finished_at < '2024-03'")
    assert Page(march, *MARCH).rows("flow", "done") == expected


@pytest.mark.parametrize(
    ("keys", "figures"), [("NMB-3, NMB-4", (6, 10)), ("NMB-3, NMB-4, OPS-1", (4, 10))]
)
def test_the_report_the_recipe_and_sql_agree_on_cycle_times(march, keys, figures):
    march.rows("update issue_rows set issue_type_id = '1'")  # The recipe has a row for each type.
    lens = ("--jql", f"key IN ({keys})")
    assert Page(march, *MARCH, *lens).rows("cycle", "p50 p85")[0] == figures
    recipe = march.run("recipe", "cycle-time", "--json", *lens).json
    assert (recipe["cycle_median"], recipe["cycle_percentile"]) == figures
    query = "select median(cycle_days), nearest_rank(cycle_days, 85) from issue_flow"
    assert tuple(march.run("sql", "--json", query, *lens).json.values()) == figures


def test_statuses_that_share_a_name_are_told_apart(march):
    march.rows("update statuses set name = 'Doing' where name in ('In Progress', 'In Review')")
    march.rows(
        "update field_values set value = 'Doing' where value in ('In Progress', 'In Review')"
    )
    labels = [label for (label,) in Page(march, *MARCH).rows("statuses", "status")]
    ids = march.column("select id from statuses where name = 'Doing'")
    assert set(labels) == {"To Do", "Reopened", *(f"Doing (id {each})" for each in ids)}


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
    monkeypatch.setattr(queries, "SLOWEST_DOTS", 1)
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


def test_blocked_time_counts_overlaps_once_and_only_after_the_start(site, mirror, configure):
    configure('[flow]\nblocked_statuses = ["In Review"]')
    play_march(site)
    # NMB-5 started on the 9th. OPS-1 blocks it from the 10th to the 15th, NMB-4 before its start
    # and again from the 13th to the 15th, and NMB-6 from the 26th on.
    site.issue("OPS-1").link("Blocks", "NMB-5", at="2024-03-10")
    site.issue("NMB-4").link("Blocks", "NMB-5", at="2024-03-02")
    mirror.sync()
    page = Page(mirror, *MARCH)
    assert page.rows("blocked", "key days lasts") == [("NMB-5", 5 + 3, 1), ("NMB-6", 4, 1)]
    assert "12 days in 2 issues" in page.text
    assert Page(mirror, "--since", "2024-03-14", "--until", "2024-03-20").rows(
        "blocked", "key days lasts"
    ) == [("NMB-5", 1, 0)]


def test_the_burndown_is_of_the_running_sprint_or_else_the_last(site, mirror):
    play_march(site)
    site.issue("NMB-5").edit(sprints=["One", "Two"], at="2024-03-18")
    site.start_sprint("Two", at="2024-03-20")
    mirror.sync()
    page = Page(mirror, "--since", "2024-03-01", "--until", "2024-03-19")
    left = dict(page.rows("burndown", "day points_left"))
    assert [left[f"2024-03-{day:02}"] for day in (3, 4, 6, 7, 13, 17)] == [16, 13, 15, 10, 15, 10]
    assert "One , the last to close" in page.text
    running = Page(mirror, *MARCH)
    assert running.rows("burndown", "sprint day points_left")[-1] == ("Two", "2024-03-28", 8)


def test_work_done_before_or_discarded_is_not_delivered(site, mirror, configure):
    configure('[flow]\ndiscarded_resolutions = ["Duplicate"]')
    play_march(site)
    site.issue("NMB-2").edit(sprints=["One"], story_points=13, at="2024-03-02")
    dropped = site.create("NMB", "Twin", at="2024-03-02", sprints=["One"], story_points=1)
    dropped.transition("In Progress", at="2024-03-03")
    dropped.transition("Done", resolution="Duplicate", at="2024-03-05")
    mirror.sync()
    page = Page(mirror, *MARCH)
    assert page.rows("sprints", "committed_points delivered_points") == [(17, 8)]
    assert "Resolved 4 and 1 discarded" in page.text
    assert page.rows("cycle", "key") == [("NMB-4",), ("OPS-1",), ("NMB-3",)]
    assert "Left out: 1 with no recorded start. Discarded work does not count." in page.text


def test_a_board_gives_the_flow_its_columns(site, mirror):
    play_march(site)
    site.board("NMB").columns = {"Queue": ["10000"], "Build": ["3"], "Check": ["10002"]}
    mirror.sync()
    page = Page(mirror, *MARCH, "--board", "NMB scrum board")
    assert [band["label"] for band in page.data["bands"]] == ["Queue", "Build", "Check"]
    columns = " ".join(band["column"] for band in page.data["bands"])
    # Only NMB-6 is on the board today.
    assert [page.rows("flow", columns)[day] for day in (3, 4, 28)] == [
        (1, 0, 0),
        (0, 1, 0),
        (0, 0, 1),
    ]


def test_days_follow_the_calendars_zone_across_a_clock_change(site, mirror, configure):
    configure('[calendar]\ntimezone = "America/New_York"')
    # The clocks went forward on the 10th, so midnight moved from 05:00 to 04:00 UTC.
    for at in ("03-01T04:30", "03-05T04:30", "03-05T05:00", "03-20T03:30", "03-20T04:30"):
        site.create("NMB", "Work", at=f"2024-{at}")
    mirror.sync()
    page = Page(mirror, *MARCH)
    bars = page.rows("throughput", "at created")
    assert [page.data["days"][at][8:] for at, created in bars if created] == [
        "04",
        "05",
        "19",
        "20",
    ]
    assert [page.rows("flow", "to_do")[day] for day in (0, 4, 19, 20)] == [(1,), (2,), (4,), (5,)]
    assert "1 Mar 2024 to 28 Mar 2024 (America/New_York)" in page.text


def test_a_time_is_rounded_once_and_a_move_to_the_same_status_is_no_progress(site, mirror):
    done = site.create("NMB", "Done", at="2024-03-01").transition(
        "In Progress", at="2024-03-01T01:00"
    )
    done.transition("Done", at="2024-03-12T18:54")  # after 11.746 days
    stuck = site.create("NMB", "Stuck", at="2024-03-01").transition("In Progress", at="2024-03-02")
    [move, *_] = stuck.history[-1].changes
    entry = replace(stuck.history[-1], id="999", changes=[replace(move, old=move.new)])
    stuck.history.append(replace(entry, at=entry.at + timedelta(days=18)))
    mirror.sync()
    page = Page(mirror, *MARCH)
    assert "85% within 11.7 days" in page.text
    assert page.rows("ageing", "days_in_status stale") == [(27, 1)]


def test_the_whole_history_of_an_epic_includes_its_last_sprint(site, mirror):
    epics = [site.create("NMB", "Epic", type="Epic", at="2024-03-01") for _ in range(2)]
    for epic in epics:
        story = site.create("NMB", "Story", at="2024-03-01", parent=epic, sprints=["One"])
        story.transition("Done", at="2024-03-14T20:00")
    site.start_sprint("One", at="2024-03-02")
    site.complete_sprint("One", at="2024-03-15T09:00")
    mirror.sync()
    assert Page(mirror, "--epic", "NMB-1").rows("sprints", "delivered") == [(1,)]
    assert Page(mirror, "--epic", "NMB-1", "--epic", "NMB-2").rows("sprints", "delivered") == [(2,)]
