"""`sprint_issues` and `sprint_days` through a sync. Days are of January."""

import pytest

from tests.derive.payloads import custom, payload
from tests.support.mirror import Mirror
from tests.support.removal import remove_offline
from tests.support.written import write

PARTS = """select key, committed, added_later, finished, carried_over, substr(joined_at, 9, 2) + 0
    from sprint_issues join issues using (item_id) order by key"""
DAYS = "select substr(day, 9) + 0, issues, points, issues_left, points_left from sprint_days"


def at(day, hour=12):
    return f"2026-01-{day:02}T{hour:02}:00"


@pytest.fixture
def sprint(site):
    return site.sprint("NMB", "Sprint 1")


@pytest.fixture
def story(site):
    return site.create("NMB", "story", type="Story", story_points=3, at=at(1))


@pytest.fixture
def subtask(site, story):
    return site.create("NMB", "sub-task", type="Sub-task", parent=story, at=at(1, 13))


def test_a_subtask_joins_when_its_parent_does(site, mirror, sprint, story, subtask):
    site.start_sprint(sprint, at=at(2))
    story.edit(sprints=sprint, at=at(3))
    subtask.sprints = [sprint]  # Jira logs nothing for it
    site.create("NMB", "later sub-task", type="Sub-task", parent=story, at=at(4), sprints=sprint)
    mirror.sync()
    assert mirror.rows(PARTS) == [
        ("NMB-1", 0, 1, 0, 0, 3),
        ("NMB-2", 0, 1, 0, 0, 3),
        ("NMB-3", 0, 1, 0, 0, 4),
    ]
    query = "select count(sprint_id), count(custom ->> 'sprint') from issues"
    assert mirror.run("sql", "--no-header", "--as-of", at(2, 18), query).lines == ["0\t0"]


def test_a_subtask_follows_its_parent_without_being_fetched(site, mirror, sprint, story, subtask):
    site.create("NMB", "later work", at=at(3))  # so that no later sync has cause to fetch it
    mirror.sync()
    story.edit(sprints=sprint, at=at(4))
    site.start_sprint(sprint, at=at(5))
    mirror.sync()
    assert mirror.issue(subtask.key)["sprint_name"] == "Sprint 1"
    story.edit(sprints=[], at=at(6))
    site.complete_sprint(sprint, at=at(7))
    mirror.sync()
    assert mirror.rows(PARTS) == [("NMB-1", 1, 0, 0, 0, 4), ("NMB-2", 1, 0, 0, 0, 4)]
    assert mirror.issue(subtask.key)["sprint_name"] is None


def test_a_subtask_that_arrives_first_ends_the_same(site, mirror, sprint, story, subtask, tmp_path):
    site.start_sprint(sprint, at=at(2))
    story.edit(sprints=sprint, at=at(3))
    subtask.sprints = [sprint]
    mirror.sync("--jql", f"id = {subtask.id}")
    assert mirror.column("select code from caveats") == ["subtask_sprint_undated"]
    mirror.sync("--project", "NMB")
    fresh = Mirror(tmp_path / "fresh.db", mirror.url)
    fresh.sync("--project", "NMB")
    assert mirror.rows(PARTS) == fresh.rows(PARTS)
    assert mirror.column("select code from caveats") == []


def test_a_subtask_follows_the_parent_of_the_time(site, mirror, sprint, story, subtask):
    planned = site.create("NMB", "planned story", type="Story", sprints=sprint, at=at(1, 14))
    site.start_sprint(sprint, at=at(2))
    subtask.edit(parent=planned, at=at(3)).sprints = [sprint]
    mirror.sync()
    assert mirror.rows(PARTS) == [("NMB-2", 0, 1, 0, 0, 3), ("NMB-3", 1, 0, 0, 0, 1)]


def test_a_subtask_with_entries_of_its_own_keeps_them(site, mirror, sprint, story, subtask):
    story.edit(sprints=sprint, at=at(2))
    site.start_sprint(sprint, at=at(3))
    subtask.edit(sprints=sprint, at=at(4))
    mirror.sync()
    assert mirror.rows(PARTS) == [("NMB-1", 1, 0, 0, 0, 2), ("NMB-2", 0, 1, 0, 0, 4)]


def test_a_change_of_type_starts_and_ends_the_inheritance(site, mirror, sprint):
    early = site.create("NMB", "sub-task for a while", sprints="Sprint 0", at=at(1))
    parent = site.create("NMB", "story", type="Story", at=at(1, 13))
    early.edit(type="Sub-task", parent=parent, sprints=[], at=at(2))
    parent.edit(sprints=sprint, at=at(3))
    early.edit(type="Task", parent=None, at=at(4))
    mirror.sync()
    query = """select name, substr(joined_at, 9, 2) + 0, substr(left_at, 9, 2) + 0
        from sprint_issues left join sprints on id = sprint_id where item_id = ? order by 2"""
    assert mirror.rows(query, f"jira:{early.id}") == [("Sprint 0", 1, 2), ("Sprint 1", 3, 4)]


def test_a_former_subtask_that_is_older_than_its_parent_inherits_too(site, mirror, sprint):
    early = site.create("NMB", "sub-task for a while", at=at(1))
    parent = site.create("NMB", "story", type="Story", sprints=sprint, at=at(1, 13))
    early.edit(type="Sub-task", parent=parent, at=at(2)).edit(type="Task", parent=None, at=at(4))
    mirror.sync()
    assert mirror.rows(PARTS) == [("NMB-1", 0, 0, 0, 0, 2), ("NMB-2", 0, 0, 0, 0, 1)]


def test_a_subtask_stops_inheriting_from_a_parent_that_is_removed(mirror, sprint, story, subtask):
    story.edit(sprints=sprint)
    mirror.sync()
    remove_offline(mirror, story)
    assert mirror.rows(PARTS) == []


def test_a_team_managed_board_gives_a_sprint_that_no_issue_lists(site, mirror, story):
    sprint = site.add_sprint(site.board("NMB", "simple"), "Team sprint")
    story.edit(sprints=sprint, at=at(2))
    site.start_sprint(sprint, at=at(3))
    story.edit(sprints=[], at=at(4))
    site.complete_sprint(sprint, at=at(5))
    mirror.sync()
    assert mirror.rows(PARTS) == [("NMB-1", 1, 0, 0, 0, 2)]


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_a_sprint_starts_when_it_is_activated_not_when_planned(site, server, mirror, sprint, story):
    story.edit(sprints=sprint, at=at(2, 11))
    site.start_sprint(sprint, at=at(2, 9))
    server.render.activated[sprint] = "2026-01-02T14:00:00.000Z"
    mirror.sync()
    assert mirror.rows(PARTS) == [("NMB-1", 1, 0, 0, 0, 2)]


def test_the_real_start_outlasts_a_copy_of_the_sprint_that_has_only_the_plan(tmp_path):
    planned = {"id": 90, "name": "S90", "state": "active", "startDate": "2026-01-01T09:00:00Z"}
    real = planned | {"activatedDate": "2026-01-01T14:00:00Z"}
    issues = payload(customfield_3=[real]), payload(id=2, customfield_3=[planned])
    mirror = write(tmp_path / "m.db", *issues, fields=[custom(3, "Sprint", "gh-sprint")])
    assert mirror.value("select start_at from sprints") == "2026-01-01T14:00:00.000Z"


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_deriving_again_finds_the_real_start_in_the_payloads(site, server, mirror, sprint, story):
    story.edit(sprints=sprint, at=at(2, 11))
    site.start_sprint(sprint, at=at(2, 9))
    server.render.activated[sprint] = "2026-01-02T14:00:00.000Z"
    mirror.sync()
    # This is how a mirror of format 1 has the sprint.
    mirror.rows("update sprints set start_at = '2026-01-02T09:00:00.000Z', activated_at = null")
    assert mirror.run("rederive").code == 0
    assert mirror.rows(PARTS) == [("NMB-1", 1, 0, 0, 0, 2)]


@pytest.fixture
def eventful_sprint(site, sprint, story):
    story.edit(sprints=sprint, at=at(1, 13))
    dropped = site.create("NMB", "dropped", story_points=2, sprints=sprint, at=at(1, 14))
    site.start_sprint(sprint, at=at(2))
    late = site.create("NMB", "late", story_points=1, sprints=sprint, at=at(3, 0))
    story.edit(story_points=5, at=at(3, 16))
    dropped.edit(sprints=[], at=at(4))
    story.transition("Done", at=at(4, 16))
    site.complete_sprint(sprint, at=at(5))
    late.edit(sprints=[], at=at(5)).edit(story_points=8, at=at(5, 13))
    story.transition("Reopened", at=at(5, 14))


def test_each_day_shows_its_end_and_the_last_shows_the_close(mirror, eventful_sprint):
    mirror.sync()
    assert mirror.rows(DAYS) == [(2, 2, 5, 2, 5), (3, 3, 8, 3, 8), (4, 2, 6, 1, 1), (5, 2, 6, 1, 1)]


def test_days_end_in_the_calendars_zone(mirror, eventful_sprint, configure):
    configure('[calendar]\ntimezone = "Asia/Seoul"')  # where a day ends at 15:00 UTC
    mirror.sync()
    assert mirror.rows(DAYS) == [(2, 2, 5, 2, 5), (3, 3, 6, 3, 6), (4, 2, 6, 2, 6), (5, 2, 6, 1, 1)]
    configure('[calendar]\ntimezone = "Pacific/Auckland"')
    mirror.sync()
    assert [row[0] for row in mirror.rows(DAYS)] == [3, 4, 5, 6]


def test_a_sprints_last_day_agrees_with_sprint_issues(demo):
    last_days = """select sprint_id, issues, points, issues_left, points_left from sprint_days d
        where day = (select max(day) from sprint_days where sprint_id = d.sprint_id) order by 1"""
    totals = """select sprint_id, count(*), total(points_at_end), sum(not finished),
            total(points_at_end * not finished)
        from sprint_issues join sprints on id = sprint_id
        where finished or carried_over or (state = 'active' and left_at is null) group by 1"""
    assert demo.rows(last_days) == demo.rows(totals)
    assert len(demo.rows(totals)) == 38
