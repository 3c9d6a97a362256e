import json
import shlex
from dataclasses import replace
from datetime import timedelta

import pytest

from gadak.charts.model import number_text
from gadak.report import document, flow_cards, issue_cards, sprint_cards
from tests.report.pages import MARCH, Page, play_march

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


@pytest.fixture
def march(site, mirror):
    play_march(site)
    mirror.sync()
    return mirror


def test_each_cards_numbers(march):
    page = Page(march, *MARCH)
    flow = list(zip(*page.series("flow").values(), strict=True))  # delivered, in progress, to do
    assert len(flow) == 28
    assert [flow[day - 1] for day in (1, 7, 13, 28)] == [(0, 1, 2), (1, 1, 1), (2, 3, 1), (4, 2, 0)]
    bars = enumerate(zip(*page.series("throughput").values(), strict=True), 1)
    assert {day: pair for day, pair in bars if any(pair)} == {
        1: (1, 0),
        2: (1, 0),
        3: (1, 0),
        4: (0, 1),
        10: (2, 0),
        12: (0, 1),
        15: (0, 2),
    }
    assert page.series("cycle") == {"Issue": [10, 4, 2]}
    assert [rule["value"] for rule in page.panel("cycle")["rules"]] == [4, 10]
    assert page.table("ageing") == [
        ["NMB-6", "Work", "In Review", "4", "25"],
        ["NMB-5", "Work", "In Progress", "20", "20 stale"],
    ]
    assert page.panel("statuses")["labels"] == ["In Progress", "Done", "Reopened"]
    assert page.series("statuses") == {"": pytest.approx([8 / 3, 6 / 3, 2 / 3])}
    assert page.series("sprints") == {"Committed": [16], "Added later": [2], "Delivered": [8]}
    assert page.series("reopens") == {"": [1]}
    assert page.headlines == {
        "Created": "5 ▲ 4, from 1 issues in the period",
        "Delivered": "4 ▲ 3, from 1 issues in the period",
        "Median cycle time": "4 days no earlier figure 85% within 10 days",
        "In progress": "2 ▲ 2, from 0 at the period's end",
        "Stale in progress": "1 ▲ 1, from 0 idle over 14 days",
        "Reopens": "1 no change moves out of done",
    }


def test_a_period_with_nothing_before_it_is_not_compared(march):
    page = Page(march)
    assert page.headlines["Created"] == "7 issues in the period"
    assert "no earlier one to compare with" in page.text


@pytest.mark.parametrize(
    "lens",
    [
        "",
        "--project APP",
        "--epic NMB-238",
        "--board Payments",
        "--filter 10100",
        "--jql 'assignee IS NOT EMPTY AND summary !~ \"it: </pre>\"'",
    ],
)
def test_the_page_the_command_and_the_pasted_sql_have_one_number(dialect, demo, lens):
    [filter_id] = demo.column("select filter_id from boards where name = 'Payments'")
    options = shlex.split(lens.replace("10100", filter_id))
    page = Page(demo, "--since", "2026-10-01", *options)

    def rows(*args, **more):
        return [json.loads(line) for line in demo.run(*args, "--json", **more).lines]

    answers = {}
    for card in page.cards.keys() - {"forecast"}:
        for command, sql in page.checks(card)[::-1]:
            answers[card] = rows("sql", "-", stdin=sql)
            if command:
                assert rows(*shlex.split(command)[1:]) == answers[card] != []

    metrics = "created,throughput,cycle_time,wip,reopened"
    [asked] = rows("metric", metrics, "--since", "2026-10-01", *options)
    assert asked.items() <= answers["headlines"][0].items()
    shown = [text.split()[0] for label, text in page.headlines.items() if "Stale" not in label]
    assert shown == [number_text(value) for value in asked.values()]
    assert page.series("flow")["Delivered in the period"][-1] == asked["throughput"]
    assert sum(page.series("throughput")["Created"]) == asked["created"]
    assert (
        page.cards["ageing"].count('class="dot"') == len(answers.get("ageing", ())) == asked["wip"]
    )
    assert page.series("cycle")["Issue"] == [
        round(row["cycle_time"], 2) for row in answers["cycle"]
    ]
    if "burndown" in answers:
        left = [row["estimate_left"] for row in answers["burndown"]]
        assert page.series("burndown")["Left"] == left


def test_filters_and_stale_days(march, configure):
    assert Page(march, *MARCH, "--project", "ops").keys("cycle") == ["OPS-1"]
    assert Page(march, *MARCH, "--epic", "nmb-1").keys("ageing") == ["NMB-5"]
    labels = Page(march, "--since", "2024-02-01").panel("reopens")["labels"]
    assert labels == ["NMB-1 Work", "No epic"]
    for days, stale in ((3.5, 2), (4, 1), (20, 0)):
        configure(f"stale_days = {days}")
        assert Page(march, *MARCH).headlines["Stale in progress"].startswith(f"{stale} ")


def test_ageing_compares_with_the_same_status_and_no_filter_hides_that(site, mirror):
    for days in range(1, 6):
        issue = site.create("NMB", "Done", at="2024-03-01")
        for status, day in (("In Progress", 1), ("In Review", 1 + days), ("Done", 11 + days)):
            issue.transition(status, at=f"2024-03-{day:02}T01:00")
    for status in ("In Progress", "In Review"):
        site.create("NMB", "Open", at="2024-03-01").transition(status, at="2024-03-21")
    mirror.sync()
    page = Page(mirror, *MARCH, "--jql", "statusCategory != Done")
    panel = page.panel("ageing")
    assert panel["labels"] == ["In Progress", "In Review"]
    assert [rule["value"] for rule in panel["rules"]] == pytest.approx([3, 5, 13, 15])
    assert "Older than 85% of that: 1 of 2 issues" in page.text
    assert (
        Page(mirror, "--since", "2024-03-13", "--until", "2024-03-29").panel("ageing")["rules"]
        == []
    )


def test_a_cut_card_says_so_and_its_figures_count_everything(march, monkeypatch):
    for name in ("SLOWEST_DOTS", "OTHER_DOTS", "OLDEST_DOTS"):
        monkeypatch.setattr(issue_cards, name, 1)
    monkeypatch.setattr(flow_cards, "MAX_BARS", 2)
    monkeypatch.setattr(document, "MAX_SQL_LENGTH", 100)
    page = Page(march, *MARCH)
    assert page.keys("cycle") == ["NMB-4", "OPS-1"]
    for part in ("2 of 3 issues", "oldest 1 of 2", "2 of 3 statuses", "Stale in progress 1"):
        assert part in page.text
    assert page.checks("flow") == [] and "--explain" in page.cards["flow"]


def test_long_periods_have_weekly_bars_and_unestimated_sprints_count_issues(site, mirror):
    play_march(site)
    for _ in range(4):
        site.create("NMB", "Unestimated", at="2024-03-02", sprints=["One"])
    mirror.sync()
    page = Page(mirror, "--since", "2024-02-01", "--until", "2024-03-20")
    assert page.series("throughput")["Created"] == [1, 0, 0, 1, 7, 2, 0, 0]
    assert page.panel("throughput")["cut_short"] == [0, 7]
    assert page.series("sprints") == {"Committed": [7], "Added later": [1], "Delivered": [2]}
    assert page.panel("sprints")["unit"] == page.panel("burndown")["unit"] == "Issues"


def test_blocked_time_counts_overlaps_once_and_names_blockers_outside_the_filter(site, mirror):
    play_march(site)
    # OPS-1 blocks NMB-5 from the 10th to the 15th, NMB-4 from the 2nd to the 7th and from the 13th
    # to the 15th, and NMB-6 from the 26th on.
    site.issue("OPS-1").link("Blocks", "NMB-5", at="2024-03-10")
    site.issue("NMB-4").link("Blocks", "NMB-5", at="2024-03-02")
    mirror.sync()
    assert Page(mirror, *MARCH, "--jql", "key = NMB-5").table("blocked") == [
        ["NMB-5", "Work", "NMB-4, OPS-1, NMB-6", "13 still blocked"]
    ]
    assert Page(mirror, "--since", "2024-03-15T12:00", "--until", "2024-03-27").table(
        "blocked"
    ) == [["NMB-5", "Work", "NMB-6", "1 still blocked"]]


def test_the_burndown_is_of_the_running_sprint_or_else_the_last_and_is_filtered(site, mirror):
    play_march(site)
    site.issue("NMB-5").edit(sprints=["One", "Two"], at="2024-03-18")
    site.start_sprint("Two", at="2024-03-20")
    mirror.sync()
    early = ("--since", "2024-03-01", "--until", "2024-03-19")
    page = Page(mirror, *early)
    left = page.series("burndown")["Left"]
    assert [left[day - 3] for day in (3, 4, 6, 7, 13, 17)] == [16, 13, 15, 10, 15, 10]
    assert left == mirror.column(
        "select estimate_left from sprint_days join sprints on id = sprint_id"
        " where name = 'One' order by day"
    )
    assert "One, the last to close" in page.text
    assert Page(mirror, *early, "--epic", "NMB-1").series("burndown")["Left"][-1] == 8
    running = Page(mirror, *MARCH)
    assert "Two, running" in running.text and running.series("burndown")["Left"] == [8] * 9


def test_work_done_before_or_discarded_is_not_delivered(site, mirror):
    play_march(site)
    site.issue("NMB-2").edit(sprints=["One"], story_points=13, at="2024-03-02")
    dropped = site.create("NMB", "Twin", at="2024-03-02", sprints=["One"], story_points=1)
    dropped.transition("In Progress", at="2024-03-03")
    dropped.transition("Done", resolution="Duplicate", at="2024-03-05")
    mirror.sync()
    page = Page(mirror, *MARCH)
    assert page.series("sprints") == {"Committed": [17], "Added later": [2], "Delivered": [8]}
    assert page.headlines["Delivered"] == "4 ▲ 3, from 1 and 1 discarded"
    assert page.keys("cycle") == ["NMB-4", "OPS-1", "NMB-3"]
    assert "Left out: 1 with no recorded start." in page.text


def test_a_board_gives_its_columns_and_has_the_issues_that_were_on_it(site, mirror):
    play_march(site)
    site.board("NMB").columns = {"Queue": ["10000"], "Build": ["3"], "Check": ["10002"]}
    mirror.sync()
    page = Page(mirror, *MARCH, "--board", "NMB scrum board")
    flow = page.series("flow")
    assert [(name, values[2], values[-1]) for name, values in flow.items()] == [
        ("Check", 0, 1),
        ("Build", 1, 1),
        ("Queue", 2, 0),
    ]
    assert page.panel("ageing")["labels"] == ["Check", "Build"]


def test_days_follow_the_calendars_zone_across_a_clock_change(site, mirror, configure):
    configure('[calendar]\ntimezone = "America/New_York"')
    # The clocks went forward on the 10th, so midnight moved from 05:00 to 04:00 UTC.
    for at in ("03-01T04:30", "03-05T04:30", "03-05T05:00", "03-20T03:30", "03-20T04:30"):
        site.create("NMB", "Work", at=f"2024-{at}")
    mirror.sync()
    page = Page(mirror, *MARCH)
    created = enumerate(page.series("throughput")["Created"], 1)
    assert [day for day, count in created if count] == [4, 5, 19, 20]
    assert [page.series("flow")["To do"][day - 1] for day in (1, 4, 19, 20)] == [1, 3, 4, 5]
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
    assert "85% within 11.7 days" in page.text and page.table("cycle")[0][-1] == "11.7"
    assert page.table("ageing")[0][-2:] == ["27", "27 stale"]


def test_the_whole_history_of_an_epic_includes_its_last_sprint(site, mirror):
    epics = [site.create("NMB", "Epic", type="Epic", at="2024-03-01") for _ in range(2)]
    for epic in epics:
        story = site.create("NMB", "Story", at="2024-03-01", parent=epic, sprints=["One"])
        story.transition("Done", at="2024-03-14T20:00")
    site.start_sprint("One", at="2024-03-02")
    site.complete_sprint("One", at="2024-03-15T09:00")
    mirror.sync()
    assert Page(mirror, "--epic", "NMB-1").series("sprints")["Delivered"] == [1]
    assert Page(mirror, "--epic", "NMB-1,NMB-2").series("sprints")["Delivered"] == [2]


def test_the_mirror_keeps_stale_days_and_a_named_config_overrules_it(march, tmp_path):
    ours, other = tmp_path / "ours.toml", tmp_path / "other.toml"
    ours.write_text("stale_days = 3.5")
    other.write_text("stale_days = 4")
    assert march.run("rederive", "--config", str(ours)).code == 0
    ours.unlink()
    assert Page(march, *MARCH).headlines["Stale in progress"].startswith("2 ")
    named = Page(march, *MARCH, "--config", str(other))
    assert named.headlines["Stale in progress"].startswith("1 ")


def test_only_the_sprints_that_are_shown_decide_the_unit(site, mirror, monkeypatch):
    monkeypatch.setattr(sprint_cards, "MAX_SPRINTS", 2)
    for day, estimates in ((2, [None] * 5), (9, [3]), (16, [5])):
        name = f"From the {day}th"
        for points in estimates:
            site.create("NMB", "Work", story_points=points, sprints=[name], at="2024-03-01")
        site.start_sprint(name, at=f"2024-03-{day:02}")
        site.complete_sprint(name, at=f"2024-03-{day + 5:02}T09:00")
    site.board("NMB").estimation_field = site.fields["Story Points"].id
    mirror.sync()
    page = Page(mirror, *MARCH)
    assert page.series("sprints")["Committed"] == [3, 5]
    assert "Showing the latest 2 of 3 sprints." in page.text
