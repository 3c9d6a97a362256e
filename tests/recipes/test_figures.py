"""Recipes give the metrics' figures: one label is one number, however it is asked for."""

import json

import pytest

from gadak.query.graph import MAX_LISTED, Reachable
from tests.mcp.test_server import ask
from tests.support.mirror import gadak

PERIOD = {"since": "2026-09-16", "until": "2026-10-14"}
# For each recipe: the metric's question, and the recipe's column for each of the metric's columns.
# The first of those tells the rows apart.
SAME_FIGURES = {
    "throughput": ("throughput,throughput:story_points --every week", "week finished points"),
    "wip": ("wip --every week", "- in_progress"),
    "backlog-growth": ("created,throughput,open --every month", "- created finished open_at_end"),
    "cycle-time": (
        "throughput,cycle_time:count,cycle_time,cycle_time:p85,lead_time,lead_time:p85 --by type",
        "issue_type finished started cycle_median cycle_percentile lead_median lead_percentile",
    ),
    "blocked-time": (
        "throughput,blocked_time:sum --by project",
        "project_key finished blocked_days",
    ),
    "flow-efficiency": ("throughput,flow_efficiency --by project", "project_key finished percent"),
    "response-times": (
        "created,response_time --by project --work-hours",
        "project_key issues median_work_hours",
    ),
    "resolution-times": (
        "throughput,lead_time --by priority --work-hours",
        "priority finished median_work_hours",
    ),
    "velocity": (
        "committed,added,velocity,carried_over,velocity:issues --by sprint",
        "sprint committed added_later velocity carried_over issues_finished",
    ),
}
LENSES = [{"jql": "type != Task"}, {"as_of": "2026-10-01", "board": "Payments"}]


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def records(mirror, *args, **given):
    result = mirror.run(*args, "--json", **given)
    assert result.code == 0, result.err
    return [json.loads(line) for line in result.lines]


def rounded(values):
    return tuple(round(value, 1) if isinstance(value, float) else value for value in values)


@pytest.fixture
def dialect():
    return "cloud"


@pytest.mark.parametrize("lens", LENSES, ids=lambda lens: "+".join(lens))
@pytest.mark.parametrize("name", SAME_FIGURES)
def test_the_metric_and_the_recipe_agree(demo, name, lens):
    question, columns = SAME_FIGURES[name]
    columns, options = columns.split(), flags(PERIOD | lens)
    skipped = columns.count("-")
    figures = [tuple(row.values()) for row in records(demo, "metric", *question.split(), *options)]
    found = records(demo, "recipe", name, *options)
    assert len(found) == len(figures) > 0
    assert sorted(rounded(row[column] for column in columns[skipped:]) for row in found) == sorted(
        rounded(row[skipped:]) for row in figures
    )


@pytest.mark.parametrize(
    ("name", "lens"), [*((name, LENSES[0]) for name in SAME_FIGURES), ("cycle-time", LENSES[1])]
)
def test_the_recipe_mcp_and_the_pasted_sql_agree(demo, name, lens):
    params = [f"--param={each}={value}" for each, value in PERIOD.items()]
    pasted = demo.run("sql", "-", *params, *flags(lens), stdin=gadak("recipe", name, "--sql").out)
    assert pasted.out == demo.run("recipe", name, *flags(PERIOD | lens)).out
    assert ask(demo.path, "recipe", name=name, **PERIOD, **lens)[:2] == (False, pasted.out)


def test_figures_of_the_present_agree(demo):
    def metric(*args):
        return records(demo, "metric", *args, "--project=nmb")

    def recipe(*args):
        return records(demo, "recipe", *args, "--project=nmb")

    [levels], load = metric("open,wip,blocked"), recipe("load")
    totals = [sum(row[name] for row in load) for name in ("open", "in_progress", "blocked")]
    assert totals == list(levels.values())
    ages = {row["key"]: round(row["age"], 1) for row in metric("age", "--issues")}
    assert {row["key"]: row["age_days"] for row in recipe("ageing")} == ages
    sprints = metric("committed,added,removed,velocity,carried_over", "--by=sprint", "--since=2020")
    [(_, *expected)] = [row.values() for row in sprints if row["sprint"] == "NMB Sprint 21"]
    review = recipe("sprint-review", "--param=sprint=NMB Sprint 21")
    assert [row["points"] for row in review[:5]] == expected


@pytest.mark.parametrize("name", ["cycle-time", "flow-efficiency", "response-times"])
def test_a_period_without_issues_has_no_groups(demo, name):
    assert records(demo, "recipe", name, "--since=2020", "--until=2021") == []


def test_every_runs_once_for_each_period_and_the_periods_add_up(demo):
    quarter = ["--since=2026-Q3", "--until=2026-Q4"]
    months = records(demo, "recipe", "cycle-time", *quarter, "--every=month")
    assert sorted({row["as_of"][:7] for row in months}) == ["2026-08", "2026-09", "2026-10"]
    [whole] = records(demo, "metric", "throughput", *quarter)
    assert sum(row["finished"] for row in months) == whole["throughput"]


def test_a_recipe_without_until_is_rewound_to_the_periods_end(demo):
    until = records(demo, "recipe", "epics", "--until=2026-09-01")
    assert until == records(demo, "recipe", "epics", "--as-of=2026-09-01")
    assert until != records(demo, "recipe", "epics")


def test_a_users_recipe_can_be_a_metric_question(demo, home):
    (home / "recipes").mkdir()
    (home / "recipes" / "ours.sql").write_bytes(
        b"-- Ours?\r\n-- :type = Bug\r\n-- t = gadak metric throughput --jql 'type = {type}'\r\n"
        b"--     --by project --since 2026-Q3\r\n"
    )
    asked = ["metric", "throughput", "--by=project"]
    assert records(demo, "recipe", "ours") == records(
        demo, *asked, "--jql=type = Bug", "--since=2026-Q3"
    )
    options = ["--since=2026-10", "--project=APP"]
    stories = records(demo, "recipe", "ours", "--param=type=Story", *options)
    assert stories == records(demo, *asked, "--jql=type = Story", *options) != []
    assert demo.run("recipe", "ours", "--param=type=Bug OR type = Story").code != 0


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("-- t = gadak metric wip --evry week", "question of t: `metric` has no option --evry."),
        ("-- t = gadak metric wip --by {field}", "nothing gives a value for {field}"),
        ("-- t (a, b) = gadak metric wip", "is given 2 column names"),
        ("-- issues = gadak metric wip", "one of gadak's tables"),
    ],
)
def test_a_bad_question_is_named(demo, sql, message):
    result = demo.run("sql", "-", stdin=sql)
    assert result.code and message in result.err


@pytest.mark.parametrize(
    "name",
    [
        "not-in-a-build",
        "dashboards",
        "epics",
        "epic-cost",
        "ageing",
        "unblock-first",
        "top-blockers",
        "unlinked-mentions",
    ],
)
def test_a_lens_chooses_the_rows_and_does_not_change_them(demo, name):
    asked = ["recipe", name, "--param=as_of=2026-12-01"]
    whole = records(demo, *asked)
    column = next(iter(whole[0]))
    key = whole[0][column]
    assert records(demo, *asked, f"--jql=key = {key}") == [
        row for row in whole if row[column] == key
    ]


def test_dropped_work_is_not_delivered(site, mirror):
    kept, dropped, blocker = (site.create("NMB", "work") for _ in range(3))
    kept.transition("In Progress", at="2026-01-02")
    dropped.transition("In Review", at="2026-01-02T01:00")
    blocker.link("Blocks", dropped, at="2026-01-03")
    kept.transition("Done", at="2026-01-12")
    dropped.transition("Closed", resolution="Duplicate", at="2026-01-12T01:00")
    mirror.sync()
    [row] = records(mirror, "recipe", "blocked-time", "--since=2026")
    assert (row["finished"], row["percent_of_cycle_time"]) == (1, 0)
    assert "In Review" not in [row["status"] for row in records(mirror, "recipe", "waits")]


def test_a_bot_neither_answers_nor_asks(site, mirror, configure):
    configure('[flow]\nbots = ["CI Robot"]')
    issue = site.create("NMB", "work", assignee="Ana")
    issue.comment("Built", by="CI Robot")
    mirror.sync()
    assert [row["key"] for row in records(mirror, "recipe", "unanswered")] == [issue.key]
    assert records(mirror, "recipe", "awaiting-reply") == []


def test_work_that_moves_to_an_earlier_release_has_not_slipped(site, mirror):
    for target in ("1.0", "3.0"):
        site.create("NMB", "work", fix_versions=["2.0"]).edit(fix_versions=[target])
    mirror.sync()
    mirror.rows("update versions set position = cast(name as integer), release_date = null")
    [row] = records(mirror, "recipe", "release-slips")
    assert (row["name"], row["issues"]) == ("2.0", "NMB-2")


def test_sub_tasks_directly_under_an_epic_are_its_work(site, mirror):
    epic = site.create("NMB", "epic", type="Epic")
    story = site.create("NMB", "story", parent=epic)
    for parent in (epic, story):
        site.create("NMB", "part", type="Sub-task", parent=parent)
    mirror.sync()
    assert [row["issues"] for row in records(mirror, "recipe", "epics")] == [2]


def test_without_history_an_epic_is_not_called_stuck(demo):
    demo.rows("insert or ignore into issue_caveats select item_id, 'no_history', '' from issues")
    found = [row for row in records(demo, "recipe", "epics") if row["issues"]]
    assert found and all(row["idle_days"] is None and row["trouble"] != "stuck" for row in found)
    assert records(demo, "recipe", "reopens-by-component") == []


def test_without_history_a_block_has_no_start(site, mirror):
    blocker, blocked = (site.create("NMB", "work") for _ in range(2))
    blocker.link("Blocks", blocked)
    mirror.sync()
    mirror.rows("insert into issue_caveats select item_id, 'import_no_history', '' from issues")
    assert records(mirror, "recipe", "blocked")[0]["since"]
    mirror.rows("update blocked_history set valid_from = (select max(created_at) from issues)")
    [row] = records(mirror, "recipe", "blocked")
    assert (row["since"], row["days"]) == (None, None)


def test_a_long_chain_is_counted_in_full_and_listed_in_part():
    chain = Reachable()
    for node in range(1_500):
        chain.step(node, node + 1)
    first = next(each for each in json.loads(chain.finalize()) if each["node"] == 0)
    assert (first["count"], first["in_cycle"]) == (1_500, False)
    assert first["nearest"].split() == [str(node + 1) for node in range(MAX_LISTED)]
