"""Figures that must agree with each other, the options, and figures that cannot be known."""

import json

import pytest
from pytest import approx

from gadak.base.errors import UsageError
from gadak.demo.catalog import FakeIssueType
from gadak.metrics.registry import METRICS, MetricKind
from tests.support.mirror import Mirror

Q3 = {"since": "2026-Q3", "until": "2026-Q4"}


def test_months_add_up_to_their_quarter(demo, ask):
    summed = [
        n
        for n, m in METRICS.items()
        if m.kind in (MetricKind.EVENT, MetricKind.ACCRUED, MetricKind.SPRINT)
    ]
    months = ask(demo, ",".join(summed), every="month", **Q3)
    [quarter] = ask(demo, ",".join(summed), **Q3).rows
    periods, *columns = zip(*months.rows, strict=True)
    assert periods == ("2026-07-01", "2026-08-01", "2026-09-01")
    assert [sum(column) for column in columns] == approx(list(quarter))
    assert sum(map(bool, quarter)) >= len(summed) - 2


@pytest.mark.parametrize("options", [{}, {"top": 1}, {"work_hours": True}])
def test_time_in_status_adds_up_to_the_mean_cycle_time(demo, ask, options):
    parts = ask(demo, "time_in_status", "status", **Q3, **options).rows
    [(mean,)] = ask(demo, "cycle_time:mean", **Q3, work_hours="work_hours" in options).rows
    assert len(parts) > 1 and sum(days for _, days in parts) == approx(mean)


@pytest.mark.parametrize("by", ["status", "assignee", "epic_key", "sprint_name", "reopen_count"])
@pytest.mark.parametrize("jql", [None, "priority in (High, Highest)"])
def test_a_level_equals_as_of(demo, ask, by, jql):
    trend = ask(demo, "open", by, every="month", jql=jql, **Q3).rows
    query = f"select {by}, count(*) from standard_issues where status_category != 'done' group by 1"
    then = demo.run("sql", query, "--as-of=2026-09", "--json", *[f"--jql={jql}"] * bool(jql))
    expected = dict(json.loads(line).values() for line in then.lines)
    assert (
        expected and {group: n for day, group, n in trend if day == "2026-08-01" and n} == expected
    )


def test_durations_and_blocked_days_are_those_of_issue_flow(demo, ask):
    names = "cycle_time,lead_time,blocked_time"
    rows = ask(demo, names, since="2025", issues=True).rows
    query = """select i.key, cycle_days, lead_days, blocked_days
        from standard_issues i join issue_flow using (item_id) where delivered_at is not null"""
    expected = {key: approx(values) for key, *values in demo.rows(query)}
    assert {key: values for key, *values, _ in rows} == expected


@pytest.mark.parametrize(
    "options",
    [
        {"jql": 'summary ~ "refund"', "every": "month", "compare": True},
        {"board": "Payments", "top": 2, "as_of": "2026-10-15"},
        {"projects": ["NMB"], "issues": True},
    ],
)
def test_the_pasted_sql_gives_the_same_rows(demo, ask, options):
    answer = ask(demo, "throughput,wip,cycle_time:p85", "component", **Q3, **options)
    lens = ["--as-of", options["as_of"]] if "as_of" in options else []
    pasted = demo.run("sql", "-", "--json", *lens, stdin=answer.sql_to_paste())
    assert answer.rows and [json.loads(line) for line in pasted.lines] == answer.records()


def test_columns_are_named_as_typed(demo, ask):
    answer = ask(demo, "Cycle-Time:P85, throughput:story_points", "Type", every="Quarters", **Q3)
    assert answer.names == ["period", "Type", "cycle_time_p85", "throughput_story_points"]
    assert answer.units == {"cycle_time_p85": "days", "throughput_story_points": "story_points"}
    assert ask(demo, "open:timeSpent").units == {"open_timeSpent": "seconds"}


@pytest.fixture
def small(site, mirror):
    """Bugs delivered in January (one), February (two) and March (none)."""
    for start, review, finish in [("01-05", "01-06", "01-09"), ("02-02", "02-04", "02-06")]:
        bug = site.create("NMB", "Bug", type="Bug", at="2026-01-02", components=["API", "UI"])
        bug.transition("In Progress", at=f"2026-{start}").transition(
            "In Review", at=f"2026-{review}"
        )
        bug.transition("Done", at=f"2026-{finish}").transition("Closed", at="2026-02-20")
    site.create("NMB", "Quick", type="Bug", at="2026-02-09").transition("Done", at="2026-02-10")
    site.create("NMB", "Big", type="Epic", at="2026-02-11")
    site.stamp("2026-03-15")
    mirror.sync()
    return mirror


def test_an_empty_period_has_a_row_and_a_short_one_is_named(small, ask):
    answer = ask(small, "throughput,cycle_time", every="month", since="2026-01-03")
    assert answer.rows == [("2026-01-01", 1, 4.0), ("2026-02-01", 2, 4.0), ("2026-03-01", 0, None)]
    assert [note.partition(" is cut short")[0][-10:] for note in answer.notes] == [
        "2026-01-01",
        "2026-03-01",
    ]


def test_compare_takes_as_many_whole_months_or_the_same_length(small, ask):
    answer = ask(small, "throughput,open", compare=True, since="2026-02", until="2026-03")
    assert answer.records() == [
        {"throughput": 2, "throughput_before": 1, "throughput_change": 1}
        | {"open": 0, "open_before": 1, "open_change": -1}
    ]
    assert "The period before is 2026-01-01 to 2026-01-31." in answer.notes
    days = ask(small, "throughput", compare=True, since="2026-02-08", until="2026-02-11")
    assert days.rows == [(1, 1, 0)] and "before is 2026-02-05 to 2026-02-07" in days.notes[-1]
    months = ask(small, "throughput", compare=True, every="month", since="2026-01", until="2026-03")
    assert [row[1:] for row in months.rows] == [(1, 0, 1), (2, 1, 1)]
    short = ask(small, "created", compare=True, every="month", since="2026-02", until="2026-02-11")
    assert short.notes[-1].endswith("2026-02-10, and is compared with 2026-01-22 to 2026-01-31.")


def test_from_and_to_take_statuses_categories_and_columns(site, small, ask):
    def days(**options):
        return [row[1] for row in ask(small, "cycle_time", issues=True, **options).rows]

    assert days(from_status="in review", to_status="Done") == [3, 2]
    assert days(to_status="In Review") == [2, 1]
    assert days(from_status="In Review", to_status="Closed") == [45, 16]
    assert days(from_status="To Do", to_status="done") == [35, 7, 1]  # Done to Closed is no entry
    assert days(from_status="Closed", to_status="In Review") == []
    assert days(work_hours=True) == [32, 32]
    site.board("NMB").columns = {"Doing": ["3", "10002"], "Done": ["10001", "6"]}
    small.sync("--full")
    assert days(from_status="Doing", to_status="Done", board="NMB scrum board") == [4, 4]


def test_queues_count_as_waiting(small, ask):
    assert ask(small, "flow_efficiency").rows == [(100,)]
    assert ask(small, "flow_efficiency", queues=["In Review"]).rows == [(approx(37.5),)]


def test_the_others_count_an_issue_once(small, ask):
    assert ask(small, "throughput", "component").rows == [("API", 2), ("UI", 2), (None, 1)]
    assert ask(small, "throughput", "component", top=1).rows == [("API", 2), ("(other)", 3)]
    small.rows("""update issue_rows set components = '["API","DB","UI"]' where key = 'NMB-1'""")
    assert ask(small, "throughput", "component", top=1).rows == [("API", 2), ("(other)", 3)]


def test_a_column_keeps_its_type_in_an_empty_period(demo, ask):
    counts = "throughput,reopened,velocity:issues,cycle_time:count,created:timespent"
    sums = "logged_hours,throughput:story_points,velocity,days_blocked,cycle_time:sum"
    for names, kind in ((counts, int), (sums, float)):
        rows = ask(demo, names, every="week", since="2025").rows
        assert {type(value) for row in rows for value in row[1:]} == {kind}


def test_a_level_after_the_last_sync_says_when_it_was_read(demo, ask):
    assert ask(demo, "open", until="2030").notes == ask(demo, "open").notes != []
    assert ask(demo, "open", until="2026-06").notes == []


def test_a_levels_top_groups_are_the_largest_over_all_periods(site, mirror, ask):
    for name in ("Ana", "Ana", "Ana", "Bo"):
        work = site.create("NMB", "Work", assignee=name, at="2026-01-02")
        if name == "Ana":
            work.transition("Done", at="2026-02-10")
    site.stamp("2026-02-20")
    mirror.sync()
    rows = ask(mirror, "open", "assignee", top=1, every="month", since="2026").rows
    assert [row[1:] for row in rows] == [("Ana", 3), ("(other)", 1), ("Ana", 0), ("(other)", 1)]


def test_time_goes_to_the_category_or_column_in_which_it_was_spent(site, small, ask):
    assert ask(small, "time_in_status", "statusCategory").rows == [("inprogress", 4)]
    assert ask(small, "time_in_status", "status_category,status_id").rows == [
        ("inprogress", "10002", 2.5),
        ("inprogress", "3", 1.5),
    ]
    assert ask(small, "days_in_status", "status_category").rows == [("new", 35), ("inprogress", 8)]
    site.board("NMB").columns = {"Doing": ["3"], "Check": ["10002"], "Done": ["10001", "6"]}
    small.sync("--full")
    rows = ask(small, "time_in_status", "column", board="NMB scrum board").rows
    assert rows == [("Check", 2.5), ("Doing", 1.5)]


def test_an_issue_adds_one_to_a_count_of_durations(small, ask):
    rows = ask(small, "cycle_time:count", issues=True).rows
    assert [row[:2] for row in rows] == [("NMB-1", 1), ("NMB-2", 1)]


def test_an_issue_that_is_no_clone_has_no_source(small, ask):
    assert ask(small, "created", "cloned_from").rows == [(None, 3)]


def test_the_issues_behind_a_figure(small, ask):
    answer = ask(small, "lead_time:p85", "type", every="month", issues=True)
    assert answer.names == ["key", "period", "type", "lead_time_p85", "summary"]
    assert [(row[0], row[1], row[3]) for row in answer.rows] == [
        ("NMB-1", "2026-01-01", 7),
        ("NMB-2", "2026-02-01", 35),
        ("NMB-3", "2026-02-01", 1),
    ]


def test_a_filter_on_other_levels_gets_a_hint(small, ask, said):
    assert ask(small, "created", jql="type = Epic").rows == [(0,)]
    assert "--level epic" in said[-1]
    assert ask(small, "created", jql="type = Epic", level="Epics").rows == [(1,)]


def test_namesakes_are_two_people_and_statuses_of_one_name_are_one(site, mirror, ask):
    site.add_field("Tester", "user")
    for name, status in [("Kim", "To Do"), ("Other Kim", site.add_status("Same", "new"))]:
        site.create("NMB", "Work", assignee=name, tester=name, status=status)
    site.user("Other Kim").name, site.statuses["Same"].name = "Kim", "To Do"
    mirror.sync()
    for metric in ("created", "open"):
        assert ask(mirror, metric, "assignee").rows == [("Kim", 1), ("Kim", 1)]
        assert ask(mirror, metric, "Tester").rows == [("Kim", 1), ("Kim", 1)]
        assert ask(mirror, metric, "status").rows == [("To Do", 2)]


def test_an_initiative_is_above_the_epic(demo, ask):
    query = """select ancestor_key, count(*) from ancestors join standard_issues using (item_id)
        where ancestor_key in (select key from issues where hierarchy_level = 2) group by 1"""
    rows = ask(demo, "created", "initiative", since="2025").rows
    assert [row for row in rows if row[0]] == demo.rows(query) != []


def test_a_level_follows_initiatives_in_one_pass(demo, ask):
    trend = ask(demo, "open", "initiative", every="month", since="2026", level="all")
    assert "sampled" not in trend.sql
    for start, end in [("2026-08-01", "2026-09-01"), ("2026-10-01", "2026-11-01")]:
        then = ask(demo, "open", "initiative", as_of=end, level="all").rows
        assert len(then) > 1 and {row[1:] for row in trend.rows if row[0] == start} >= set(then)


def test_work_counts_under_the_initiative_that_its_epic_had_then(site, mirror, ask):
    site.types.add(FakeIssueType("10900", "Initiative", level=2))
    story = site.create("NMB", "Older than its epic", at="2026-01-02")
    first, second = (site.create("NMB", "Aim", type="Initiative", at="2026-02-02") for _ in "12")
    epic = site.create("NMB", "Epic", type="Epic", parent=first, at="2026-02-03")
    story.edit(parent=epic, at="2026-02-04").history.clear()  # as if it had always been there
    direct = site.create("NMB", "Direct", parent=second, at="2026-02-05")
    site.create("NMB", "Step", type="Sub-task", parent=direct, at="2026-02-06")
    epic.edit(parent=second, at="2026-03-05")
    mirror.sync()
    rows = ask(mirror, "open", "initiative", every="month", since="2026").rows
    assert [row for row in rows if row[2] and row[0] > "2026-02"] == [
        ("2026-02-01", first.key, 1),
        ("2026-02-01", second.key, 1),
        ("2026-03-01", second.key, 2),
    ]
    assert sum(row[2] for row in rows if row[0] == "2026-01-01") == 1
    steps = ask(mirror, "open", "initiative", until="2026-03", level="subtask")
    assert steps.rows == [(second.key, 1)]


def test_a_project_whose_issues_have_all_moved_has_a_past(site, mirror, ask):
    site.create("OLD", "Work", at="2026-01-02").move("NMB", at="2026-02-10")
    mirror.sync()
    rows = ask(mirror, "open", projects=["OLD"], every="month", since="2026").rows
    assert rows == [("2026-01-01", 1), ("2026-02-01", 0)]


def test_fields_of_one_name_are_one_dimension_with_a_past(site, mirror, ask, said):
    fields = [site.add_field(name, "select") for name in ("Squad", "Second")]
    site.create("NMB", "One", squad="Red", at="2026-01-02").edit(squad="Blue", at="2026-02-02")
    site.create("APP", "Two", second="Red", at="2026-01-02")
    fields[1].name = "Squad"
    mirror.sync()
    answer = ask(mirror, "open", "Squad", every="month", since="2026")
    assert [row[1:] for row in answer.rows] == [("Blue", 0), ("Red", 2), ("Blue", 1), ("Red", 1)]
    assert "sampled" not in answer.sql

    mirror.rows("update history_fields set logged = 0 where alias is not null")
    ask(mirror, "open,created", "Squad")
    assert not any("reliably log" in line for line in said)
    ask(mirror, "open", "Squad", every="month")
    assert any("reliably log changes to the field squad" in line for line in said)


def test_an_idle_member_of_a_group_has_a_row_if_it_is_selected(site, mirror, configure, ask):
    configure('[groups.team]\nBusy = "project = NMB"\nIdle = "project = APP"')
    site.create("NMB", "Work").transition("In Progress"), site.create("APP", "Waiting")
    mirror.sync()
    assert ask(mirror, "started,wip", "team").rows == [("Busy", 1, 1), ("Idle", 0, 0)]
    assert ask(mirror, "started,wip", "team", projects=["NMB"]).rows == [("Busy", 1, 1)]


def test_a_group_beats_a_field_and_its_text_stays_text(site, mirror, configure, ask):
    configure("""[groups.Type]\n"O'Brien :p1" = 'summary ~ "one"'\nRest = "project = NMB" """)
    site.create("NMB", "one"), site.create("NMB", "two"), site.create("APP", "three")
    mirror.sync()
    answer = ask(mirror, "created", "type")
    assert answer.rows == [("O'Brien :p1", 1), ("Rest", 1), (None, 1)]
    pasted = mirror.run("sql", "-", "--json", stdin=answer.sql_to_paste())
    assert [json.loads(line) for line in pasted.lines] == answer.records()


def test_each_sprint_is_a_period_and_is_compared_with_the_one_before(demo, ask):
    rows = ask(demo, "velocity", every="sprint", compare=True, since="2025").rows
    by_sprint = dict(ask(demo, "velocity", "sprint", since="2025").rows)
    assert {name: points for name, points, *_ in rows if points} == by_sprint
    by_id = ask(demo, "velocity", "sprint_id", since="2025").rows
    assert [points for _, points in by_id] == list(by_sprint.values())
    assert [row[2] for row in rows] == [None, *(row[1] for row in rows[:-1])]


def test_points_and_hours_are_not_added_up(site, mirror, ask):
    for project, field in [("NMB", "Story Points"), ("APP", "timeoriginalestimate")]:
        site.board(project).estimation_field = site.fields[field].id
        work = site.create(project, "Work", story_points=3, original_estimate=7200, sprints=project)
        site.start_sprint(project), work.transition("Done"), site.complete_sprint(project)
    mirror.sync()
    with pytest.raises(UsageError, match="hours and points"):
        ask(mirror, "velocity")
    assert ask(mirror, "velocity", every="sprint").rows == [("NMB", 3), ("APP", 2)]
    with pytest.raises(UsageError, match="hours and points"):
        ask(mirror, "velocity", "sprint", top=1)
    assert ask(mirror, "velocity:issues").rows == [(2,)]
    assert ask(mirror, "velocity", projects=["APP"]).units == {"velocity": "hours"}


@pytest.fixture
def imported(tmp_path):
    """A CSV export, which has no history. Its newest event is at the very start of a month."""
    file, mirror = tmp_path / "issues.csv", Mirror(tmp_path / "imported.db")
    file.write_text(
        "Issue key,Issue id,Summary,Issue Type,Status,Status Category,Created,Updated,Resolved\n"
        "A-1,1,One,Bug,Done,Done,2026-01-05 10:00,2026-01-20 10:00,2026-01-20 10:00\n"
        "A-2,2,Two,Bug,Doing,In Progress,2026-01-06 10:00,2026-02-20 10:00,\n"
        "A-3,3,Three,Bug,Open,To Do,2026-03-01 00:00,2026-03-01 00:00,\n"
    )
    assert mirror.run("import", file, "--timezone", "UTC").code == 0
    return mirror


def test_only_sprint_figures_warn_that_there_are_no_sprints(imported, ask, said):
    ask(imported, "throughput,open", "type", every="month", compare=True)
    assert not [line for line in said if "sprint" in line.lower()]
    ask(imported, "velocity")
    assert [line for line in said if "No Sprint field" in line]


def test_the_newest_event_counts(imported, ask):
    assert ask(imported, "created").rows == [(3,)]
    assert ask(imported, "created", every="month").rows[-1] == ("2026-03-01", 1)


def test_what_the_data_cannot_tell_is_null_with_its_reason(imported, ask, said):
    names = "started,reopened,cycle_time,cycle_time:sum,flow_efficiency,days_in_status,days_blocked"
    names += ",wip,blocked,age,response_time,velocity,throughput:story_points,logged_hours"
    answer = ask(imported, f"throughput,open,lead_time,{names}", until="2026-02")
    assert answer.rows == [(1, 1, 15, *[None] * 14)]
    assert list(answer.unknown) == answer.names[3:]
    [line] = [line for line in said if line.endswith("where the issues have no status history.")]
    assert line.startswith("warning: started, reopened, ") and "blocked and age are unknown" in line
    # The open issues alone look like work that has not moved yet.
    assert ask(imported, "reopened", jql="statusCategory != Done").rows == [(None,)]
    assert ask(imported, "days_in_status", "status").rows == [(None, None)]
    assert ask(imported, "wip,age").rows == [(1, None)]


def test_a_project_with_history_keeps_its_zeros(site, mirror, ask):
    site.create("NMB", "Moved").transition("In Progress")
    old = site.create("OLD", "Came from another tool", at="2025-12-01")
    old.transition("Done").history.clear()
    mirror.sync()
    assert ask(mirror, "reopened,created", "project").rows == [("NMB", 0, 1), ("OLD", None, 1)]


@pytest.mark.parametrize(
    ("metrics", "options", "message"),
    [
        ("througput", {}, "Did you mean throughput?"),
        ("resolved", {}, "Did you mean throughput?"),
        ("cycle_time:avg", {}, "Did you mean mean?"),
        ("cycle_time:p101", {}, "a percentile such as p85"),
        ("throughput:p85", {}, "is a count"),
        ("throughput:storypoints", {}, "Did you mean story_points?"),
        ("throughput:assignee", {}, "not a number field"),
        ("velocity:story_points", {}, "velocity:issues"),
        ("flow_efficiency:mean", {}, "takes nothing after a colon"),
        ("wip", {"by": "asignee"}, "Did you mean assignee?"),
        ("wip", {"by": "squad"}, "[groups.squad]"),
        ("wip", {"by": "created"}, "use --every"),
        ("wip", {"by": "type,status,priority,epic"}, "up to 3"),
        ("wip", {"by": "column"}, "--board"),
        ("wip", {"by": "author"}, "Only logged_hours"),
        ("logged_hours,created", {"by": "author"}, "one at a time"),
        ("time_in_status,throughput", {"by": "status"}, "one at a time"),
        ("wip", {"top": 3}, "--top needs --by"),
        ("wip", {"by": "type", "top": 0}, "from 1 up"),
        ("wip", {"work_hours": True}, "applies to durations"),
        ("days_blocked", {"work_hours": True}, "blocked_time:sum"),
        ("lead_time", {"from_status": "Done"}, "cycle_time only"),
        ("cycle_time", {"from_status": "In Reveiw"}, "Did you mean In Review?"),
        ("wip", {"issues": True, "compare": True}, "Choose one"),
        ("wip", {"every": "weak"}, "Did you mean week?"),
        ("wip", {"every": "day", "since": "1980"}, "10,000 periods"),
        ("wip", {"level": "story"}, "--level takes"),
        ("created", {"since": "2026-05", "until": "2026-04"}, "before --until"),
        ("created", {"since": "2031"}, "before the last sync"),
    ],
)
def test_a_wrong_name_or_a_meaningless_question_is_refused(demo, ask, metrics, options, message):
    with pytest.raises(UsageError) as error:
        ask(demo, metrics, **options)
    assert message in str(error.value)
