"""`sprint_work`, `sprint_units` and the burndown in a board's unit. Days are of January."""

import json

import pytest

from gadak.demo.catalog import STORY_POINTS

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])

FIGURES = ("committed", "added", "removed", "velocity", "carried_over")
HOUR = 3600


def at(day, minute=0):
    return f"2026-01-{day:02}T12:{minute:02}"


def work(mirror, *lens, sprint="One"):
    """Return the figures that each issue counts towards, by its summary."""
    query = f"""select summary, {", ".join(f"w.{name}" for name in FIGURES)}
        from sprint_work w join issues_full using (item_id) join sprints s on s.id = w.sprint_id
        where s.name = '{sprint}'"""
    result = mirror.run("sql", "--json", *lens, query)
    assert result.code == 0, result.err
    return {
        row["summary"]: {name: row[name] for name in FIGURES if row[name] is not None}
        for row in map(json.loads, result.lines)
    }


@pytest.fixture
def one(site):
    site.board("NMB").estimation_field = STORY_POINTS
    return site.sprint("NMB", "One")


def test_each_figure_takes_the_estimate_of_its_own_time(site, mirror, one, configure):
    configure('[flow]\ndiscarded_resolutions = ["Duplicate"]')
    two = site.sprint("NMB", "Two")

    def story(summary, points=3, sprints=one):
        return site.create("NMB", summary, story_points=points, sprints=sprints, at=at(1))

    late, again = story("estimated late", None, []), story("done again", 3, [])
    done, grown, removed = story("done throughout"), story("grown", 5), story("removed")
    returned, dropped, reopened = story("returned"), story("dropped"), story("reopened later")
    moved, cleared = story("moved at the close"), story("dropped, then delivered")
    early, _ = story("left before the start"), story("unestimated", None)
    again.transition("Done", at=at(2))
    done.transition("Done", at=at(2))
    early.edit(sprints=[], at=at(2))
    site.start_sprint(one, at=at(3))
    late.edit(sprints=one, at=at(4)).edit(story_points=5, at=at(4, 1))
    again.edit(sprints=one, at=at(4, 1)).transition("In Progress", at=at(4, 2))
    for issue in (grown, removed, returned, moved):
        issue.edit(story_points=8, at=at(5))
    for issue in (removed, returned):
        issue.edit(sprints=[], at=at(6))
    for issue in (removed, returned):
        issue.edit(story_points=13, at=at(6, 1))
    returned.edit(sprints=one, at=at(7))
    for issue in (dropped, cleared):
        issue.transition("Done", resolution="Duplicate", at=at(7))
    cleared.transition("In Progress", at=at(7))
    for issue in (late, again, grown, returned, reopened, removed, cleared):
        issue.transition("Done", at=at(8))
    site.complete_sprint(one, at=at(9))
    moved.edit(sprints=two, at=at(9))
    site.start_sprint(two, at=at(10))
    grown.edit(story_points=21, at=at(11))
    done.transition("In Progress", at=at(11))
    reopened.transition("In Progress", at=at(11))
    reopened.transition("Done", resolution="Duplicate", at=at(12))
    mirror.sync()

    assert work(mirror) == {
        "estimated late": {"added": 0, "velocity": 5},
        "done again": {"added": 3, "velocity": 3},
        "done throughout": {},
        "grown": {"committed": 5, "velocity": 8},
        "removed": {"committed": 3, "removed": 8},
        "returned": {"committed": 3, "velocity": 13},
        "dropped": {"committed": 3},
        "dropped, then delivered": {"committed": 3, "velocity": 3},
        "reopened later": {"committed": 3, "velocity": 3},
        "moved at the close": {"committed": 3, "carried_over": 8},
        "unestimated": {"committed": 0, "carried_over": 0},
    }
    assert work(mirror, sprint="Two") == {"moved at the close": {"committed": 8}}
    closes = "select distinct closed_at from sprint_work order by sprint_id"
    assert mirror.column(closes) == ["2026-01-09T12:00:00.000Z", None]
    assert work(mirror, "--as-of", at(10)) == work(mirror)
    both = ("--as-of", at(6, 30), "--jql", f"key in ({returned.key}, {grown.key})")
    assert work(mirror, *both) == {
        "returned": {"committed": 3, "removed": 8},
        "grown": {"committed": 5},
    }
    assert work(mirror, "--as-of", at(8, 30))["grown"] == {"committed": 5, "velocity": 8}


def test_the_unit_follows_the_board_at_the_next_sync(site, mirror, one):
    effort = site.add_field("Effort", "number")
    fields = {"story_points": 3, "original_estimate": 8 * HOUR, "effort": 40}
    story = site.create("NMB", "story", sprints=one, at=at(1), **fields)
    site.create("NMB", "part", type="Sub-task", parent=story, sprints=one, at=at(1), **fields)
    site.start_sprint(one, at=at(2))
    story.edit(story_points=5, original_estimate=3 * HOUR // 2, effort=60, at=at(3))
    story.transition("Done", at=at(4))
    for field, unit, before, after in [
        (effort.id, "Effort", 40, 60),
        (STORY_POINTS, "points", 3, 5),
        ("timeoriginalestimate", "hours", 8, 1.5),
        (None, "issues", 1, 1),
    ]:
        site.board("NMB").estimation_field = field
        mirror.sync()
        assert mirror.column("select distinct unit from sprint_work") == [unit]
        assert work(mirror)["story"] == {"committed": before, "velocity": after}
        days = "select unit, estimate, estimate_left from sprint_days order by day limit 3"
        assert mirror.rows(days) == [(unit, before, before), (unit, after, after), (unit, after, 0)]


@pytest.mark.parametrize(("points", "unit", "committed"), [(3, "points", 3), (None, "issues", 1)])
def test_a_sprint_of_an_unknown_board(site, mirror, points, unit, committed):
    sprint = site.sprint("ELSEWHERE", "One")
    site.create("NMB", "story", story_points=points, sprints=sprint, at=at(1))
    site.start_sprint(sprint, at=at(2))
    mirror.sync("--project", "NMB")
    assert mirror.rows("select unit, committed from sprint_work") == [(unit, committed)]
