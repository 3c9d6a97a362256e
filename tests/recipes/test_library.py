"""`gadak recipe`. That each shipped recipe runs is held by the tests of the docs' SQL."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from gadak import GadakError
from gadak.base.mirror_file import DEMO_SITE, IMPORTED_SITE
from gadak.maintain.opening import open_reader
from gadak.query.lens import Lens
from gadak.recipes import library
from gadak.recipes.running import run_query
from tests.derive.payloads import DOING, NEW, at, change, payload
from tests.support.generated import DEMO_DAY, RECIPES, recipes_page
from tests.support.mirror import gadak
from tests.support.written import write


def rows(mirror, *args):
    result = mirror.run("recipe", "--json", *args)
    assert result.code == 0, result.err
    return [json.loads(line) for line in result.lines]


def columns(found, *names):
    return [tuple(row[name] for name in names) for row in found]


@pytest.fixture
def own(home):
    """Saves a recipe of the user's."""
    (home / "recipes").mkdir()
    return lambda name, content: (home / "recipes" / name).write_bytes(content)


@pytest.fixture
def dialect():
    return "cloud"


def test_the_list_needs_no_mirror_and_has_every_file():
    listed = [json.loads(line) for line in gadak("recipe", "--json").lines]
    files = Path(library.__file__).with_name("sql").rglob("*.sql")
    assert sorted(row["name"] for row in listed) == sorted(file.stem for file in files)
    assert all(row["question"].endswith("?") for row in listed)
    everyday = {row["name"]: row["parameters"] for row in listed[:12]}
    assert everyday["standup"] == "since=last working day, until="


def test_the_page_is_made_from_the_recipes():
    assert RECIPES.read_text("utf-8") == recipes_page(), "run `make examples`"


def test_printed_sql_gives_the_same_as_a_recipe_of_ones_own_and_in_gadak_sql(demo, own):
    printed = gadak("recipe", "Sprint_Review", "--sql").out
    own("Review.SQL", b"\xef\xbb\xbf\r\n" + printed.replace("\n", "\r\n").encode())
    expected = demo.run("recipe", "sprint-review", "--csv")
    assert len(expected.lines) == 7
    assert demo.run("recipe", "review", "--csv") == expected
    assert demo.run("sql", "-", "--csv", stdin=printed) == expected


def test_a_users_recipe_wins_and_a_bad_file_hides_no_other(demo, own):
    own(
        "mine.sql",
        b"-- Ours?\n-- :n = 2 -- a number\n-- :t =\n-- :unused\nselect :n + 1 as n, :t as t",
    )
    own("old.sql", "-- 한글\nselect 1".encode("cp949"))
    assert rows(demo, "mine") == [{"n": 3, "t": None}]
    assert rows(demo, "mine", "--param", "n=4", "--param", "t=x'y") == [{"n": 5, "t": "x'y"}]
    listed = gadak("recipe").lines
    assert "mine\tOurs?\tn=2, t=, unused" in listed[:13]
    assert "not UTF-8" in listed[-1]


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["velocty"], 2, "Did you mean velocity?"),
        (["../config"], 2, "`gadak recipe` lists them"),
        (["mine", "--sql", "--out", "mine.csv"], 2, "--sql > NAME.sql"),
        (["--sql"], 2, "Name a recipe"),
        (["velocity", "--param", "project=NMB"], 2, "no parameter project; it takes since"),
        (["velocity", "--param", "sprints=ten"], 2, "takes a number"),
        (["velocity", "--param", "sprints=2.5"], 1, "take whole numbers"),
        (["load", "--since", "30d"], 2, "covers no period, so --since needs --every"),
        (["waits", "--since", "7d", "--until", "30d"], 2, "--since must be before --until"),
        (["waits", "--every", "month"], 2, "--every needs a start"),
        (["mine", "--project", "NBM"], 1, "no issues in project NBM"),
        (["standup", "--param", "since=soon"], 2, "soon is not a time"),
        (["burndown", "--param", "sprint=NMB Sprnt 30"], 1, "Did you mean NMB Sprint 30?"),
        (["needs-key"], 2, "--param key=VALUE"),
        (["wiki-mentions", "--as-of", "30d"], 1, "item_refs"),
    ],
)
def test_a_mistake_is_named(demo, own, args, code, message):
    own("needs-key.sql", b"-- :key -- an issue\nselect :key")
    result = demo.run("recipe", *args)
    assert (result.code, result.out) == (code, "")
    assert message in result.err


def test_every_recipe_runs_through_both_lenses_or_is_refused_by_name(demo):
    refused, lens = [], Lens(as_of="2026-10-01", jql="project = APP")
    with closing(open_reader(str(demo.path), lens, print)) as db:
        for name in library.recipe_names():
            try:
                rows = list(run_query(db, library.find_recipe(name).sql, {}).rows)
            except GadakError as error:
                assert "Under --as-of" in str(error)
                refused.append(name)
            else:
                assert "SUP-" not in str([tuple(row) for row in rows]), name
    assert refused == ["not-in-a-build", "dashboards", "unlinked-mentions", "wiki-mentions"]


def test_a_users_recipe_can_read_a_second_mirror(demo, own):
    own("both.sql", b"select count(*) as n from issues join other.issues using (key)")
    assert rows(demo, "both", "--attach", f"other={demo.path}") == [{"n": len(demo.keys())}]


def test_defaults_follow_the_lens(demo):
    steps = ["--every", "month", "--since", "2026-09-01", "--until", "2026-10-01"]
    trend = rows(demo, "sprint-review", *steps)
    assert len({row["sprint"] for row in trend}) == 2
    assert [row | {"as_of": None} for row in trend[:6]] == [
        row | {"as_of": None} for row in rows(demo, "sprint-review", "--as-of", "2026-09-01")
    ]


def test_mine_is_my_open_work_the_most_urgent_first(site, mirror):
    for priority in ("Low", None, "Highest"):
        site.create("NMB", "mine", priority=priority, assignee=site.me)
    site.create("NMB", "due", priority="Low", duedate="2026-02-01", assignee=site.me)
    site.create("NMB", "done", status="Done", assignee=site.me)
    site.create("NMB", "theirs", assignee="Ana")
    mirror.sync()
    assert [row["key"] for row in rows(mirror, "mine")] == ["NMB-3", "NMB-4", "NMB-1", "NMB-2"]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_standup_marks_what_is_restricted(site, mirror):
    issue = site.create("NMB", "Pay", at="2026-01-05")
    issue.comment("Ours", role="Staff", at="2026-01-06")
    issue.comment("Anyone's", at="2026-01-07")
    issue.log_work(3600)
    mirror.sync()
    mirror.rows("update worklogs set visibility_type = 'group', visibility_value = 'hr'")
    for lens in ([], ["--as-of", "2026-01-09"]):
        found = rows(mirror, "standup", "--since", "2026-01-01", *lens)
        marks = {row["detail"]: row["restricted"] for row in found}
        assert marks == {"Pay": None, "Ours": "role Staff", "Anyone's": None, "1 h": "group hr"}


def test_standup_reaches_back_over_the_weekend_and_holidays(site, mirror, configure):
    configure('[calendar]\ntimezone = "Asia/Seoul"\nholidays = ["2026-01-12"]')
    issue = site.create("NMB", "Thursday's", at="2026-01-08T23:59+09:00")
    issue.comment("Friday's", at="2026-01-09T00:00+09:00")
    issue.log_work(3600)
    site.create("NMB", "Sunday's", at="2026-01-11T12:00+09:00")
    mirror.sync()
    tuesday = ["--as-of", "2026-01-13T08:00+09:00"]
    assert [row["detail"] for row in rows(mirror, "standup", *tuesday)] == [
        "Friday's",
        "1 h",
        "Sunday's",
    ]
    assert len(rows(mirror, "standup", *tuesday, "--since", "1w")) == 4


def test_sprint_review_and_velocity(site, mirror, configure):
    configure('[flow]\ndiscarded_resolutions = ["Duplicate"]')
    sprint = site.sprint("NMB", "Sprint 1")
    site.board("NMB").estimation_field = site.fields["Story Points"].id
    old, done, discarded, removed, _carried = (
        site.create("NMB", "work", story_points=points, sprints=sprint)
        for points in (1, 2, 4, 8, 16)
    )
    site.create("NMB", "sub-task", type="Sub-task", parent=done, story_points=100)
    old.transition("Done")
    site.start_sprint(sprint)
    site.create("NMB", "added", story_points=32, sprints=sprint).transition("Done")
    done.transition("Done")
    discarded.transition("Closed", resolution="Duplicate")
    removed.edit(sprints=[])
    site.complete_sprint(sprint)
    mirror.sync()
    assert columns(rows(mirror, "sprint-review"), "what", "issues", "points") == [
        ("committed", 4, 30),
        ("added", 1, 32),
        ("removed", 1, 8),
        ("finished", 2, 34),
        ("carried over", 1, 16),
        ("discarded", 1, None),
    ]
    assert columns(rows(mirror, "velocity"), "velocity", "issues_finished") == [(34, 2)]
    weeks = rows(mirror, "throughput", "--as-of", "2026-01-06", "--since", "2025-12-22")
    assert columns(weeks, "week", "finished") == [
        ("2025-12-22", 0),
        ("2025-12-29", 3),
    ]


def test_flow_efficiency_takes_blocks_and_queues_out_once(site, mirror):
    work, first, second = (site.create("NMB", "work") for _ in range(3))
    work.transition("In Progress", at="2026-01-02")
    first.link("Blocks", work, at="2026-01-03")
    second.link("Blocks", work, at="2026-01-04")
    first.transition("Done", at="2026-01-05")
    work.transition("In Review", at="2026-01-06")
    second.transition("Done", at="2026-01-07")
    work.transition("Done", at="2026-01-12")
    mirror.sync()
    asked = ["flow-efficiency", "--since", "2026"]
    assert columns(rows(mirror, *asked), "percent") == [(60,)]
    assert columns(rows(mirror, *asked, "--param", "queues=in review"), "percent") == [(10,)]


def test_blocker_chains_survive_a_diamond_and_a_cycle(site, mirror):
    a, b, c, d = (site.create("NMB", "work") for _ in range(4))
    for blocker, blocked in [(a, b), (a, c), (b, d), (c, d), (d, b)]:
        blocker.link("Blocks", blocked)
    mirror.sync()
    held = columns(rows(mirror, "top-blockers"), "key", "holds_up")
    assert held == [(a.key, 3), (c.key, 2), (b.key, 1), (d.key, 1)]
    first = columns(rows(mirror, "unblock-first"), "key", "start_with")
    assert first == [(b.key, a.key), (c.key, a.key), (d.key, a.key)]
    assert columns(rows(mirror, "blocker-cycles"), "key") == [(b.key,), (d.key,)]


def test_a_due_date_slips_only_when_it_is_put_back(site, mirror):
    issue = site.create("NMB", "work")
    for due in ("2026-03-01", "2026-03-08", "2026-03-05", "2026-03-07"):
        issue.edit(duedate=due)
    mirror.sync()
    assert columns(rows(mirror, "due-date-slips"), "slips", "days") == [(2, 9)]


def test_a_move_to_the_same_status_does_not_free_a_stuck_epic(tmp_path):
    epic = payload(issuetype={"id": "9", "name": "Epic", "hierarchyLevel": 1})
    moves = [change(20, "status", NEW, DOING), change(40, "status", DOING, DOING)]
    work = payload(DOING, moves, id=2, parent={"id": "1", "key": "NMB-1"})
    found = rows(write(tmp_path / "m.db", [epic, work]), "epics", "--param", f"since={at(30)}")
    assert columns(found, "issues", "trouble") == [(1, "stuck")]


def test_health_recipes_find_what_the_demo_lacks(demo):
    demo.rows("update statuses set category = null where id = '4'")
    demo.rows("update links set target_key = 'FAR-1' where type_id = '10001'")
    assert columns(rows(demo, "unknown-statuses"), "status_id") == [("4",)]
    assert rows(demo, "missing-projects") == [{"project": "FAR", "missing_issues": 1}]


@pytest.mark.parametrize("lens", [["--jql", "type = Story"], ["--as-of", "2026-08-01"]])
def test_an_issue_that_a_lens_hides_is_no_missing_one(demo, lens):
    assert demo.run("sql", "--json", "select 1 from links limit 1", *lens).lines
    assert rows(demo, "missing-projects", *lens) == []


def test_trends_end_on_the_present(demo):
    def count(condition):
        return demo.value(f"select count(*) from issues where hierarchy_level = 0 and {condition}")

    today, is_open = ["--param", f"as_of={DEMO_DAY}"], "status_category != 'done'"
    assert rows(demo, "backlog-growth")[-1]["open_at_end"] == count(is_open)
    assert sum(row["issues"] for row in rows(demo, "backlog")) == count(is_open)
    assert rows(demo, "wip", *today)[-1]["in_progress"] == count("status_category = 'inprogress'")
    open_bugs = count(f"{is_open} and issue_type = 'Bug'")
    assert rows(demo, "bugs", *today)[-1]["open_at_end"] == open_bugs


@pytest.mark.parametrize("origin", [DEMO_SITE, IMPORTED_SITE])
def test_a_period_past_the_end_of_a_mirror_without_a_site_gets_a_hint(demo, origin):
    end = "2025-12-01T00:00:00.000Z"
    demo.rows("update sync_state set site = ?, watermark = ? where source_id = 'jira'", origin, end)
    asked = ["recipe", "throughput", "--as-of"]
    assert f"give --as-of {end}" in demo.run(*asked, "2025-12-03").err
    assert "This mirror ends" not in demo.run(*asked, end).err
