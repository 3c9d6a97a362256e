"""`activity` and `ancestors`, and that each flow view has a past."""

from contextlib import closing

import pytest

import gadak
from gadak.demo.catalog import FakeIssueType
from tests.support.mirror import Mirror


def test_activity_lists_all_that_happened(site, mirror):
    issue = site.create("NMB", "Refund is sent twice", by="Ana")
    issue.edit(assignee="Bo", by="Ana").comment("Looking.", by="Bo").log_work(5400, by="Bo")
    mirror.sync()
    query = """select key, author, kind, detail from activity
        where field is null or field = 'assignee' order by at"""
    assert mirror.rows(query) == [
        ("NMB-1", "Ana", "created", "Refund is sent twice"),
        ("NMB-1", "Ana", "changed", "Assignee: (none) → Bo"),
        ("NMB-1", "Bo", "commented", "Looking."),
        ("NMB-1", "Bo", "logged", "1.5 h"),
    ]


def ancestors(mirror, key):
    query = """select ancestor_key from ancestors join issues using (item_id)
        where key = ? order by depth"""
    return mirror.column(query, key)


@pytest.fixture
def hierarchy(site):
    """From a sub-task up to a theme, each under the next."""
    site.add_field("Parent Link", "parent-link")
    site.types.add(FakeIssueType("10900", "Initiative", level=2))
    site.types.add(FakeIssueType("10901", "Theme", level=3))
    issues = [site.create("TOP", "theme", type="Theme")]
    for kind in ("Initiative", "Epic", "Story", "Sub-task"):
        issues.insert(0, site.create("NMB", kind, type=kind, parent=issues[0]))
    return issues


def test_levels_above_epics(mirror, hierarchy):
    mirror.sync()
    rows = [mirror.issue(issue.key) for issue in hierarchy]
    assert [row["hierarchy_level"] for row in rows] == [-1, 0, 1, 2, 3]
    assert [row["epic_key"] for row in rows] == ["NMB-2", "NMB-2", None, None, None]
    assert ancestors(mirror, "NMB-4") == ["NMB-3", "NMB-2", "NMB-1", "TOP-1"]


def test_an_epic_with_no_stories_is_still_below_its_initiative(site, mirror):
    site.add_field("Parent Link", "parent-link")
    site.types.add(FakeIssueType("10900", "Initiative", level=2))
    initiative = site.create("NMB", "initiative", type="Initiative")
    site.create("NMB", "epic", type="Epic").edit(parent=initiative, at="2026-01-05")
    mirror.sync()
    assert mirror.column("select hierarchy_level from issues order by key") == [2, 1]
    assert ancestors(mirror, "NMB-2") == ["NMB-1"]
    before = mirror.run("sql", "--no-header", "--as-of", "2026-01-04", "select * from ancestors")
    assert (before.code, before.out) == (0, "")


def test_a_chain_ends_where_it_leaves_the_mirror(mirror, hierarchy):
    mirror.sync("--project", "NMB")
    assert ancestors(mirror, "NMB-2") == ["NMB-1", "TOP-1"]


def test_a_cycle_is_walked_once(mirror, hierarchy):
    hierarchy[-1].edit(parent=hierarchy[2])
    mirror.sync()
    assert ancestors(mirror, "NMB-2") == ["NMB-1", "TOP-1"]
    assert ancestors(mirror, "NMB-3") == ["NMB-2", "NMB-1", "TOP-1"]


VIEWS = ("sprint_issues", "sprint_days", "blocked_spans", "issue_flow", "activity", "ancestors")


@pytest.mark.parametrize("dialect", ["cloud"])
def test_as_of_equals_a_mirror_synced_at_that_instant(site, mirror, tmp_path, configure):
    configure('[flow]\nblocked_statuses = ["In Review"]\ndiscarded_resolutions = ["Duplicate"]')
    if not site.fields.get("Flagged"):
        site.add_field("Flagged", "checkboxes")
    sprint, epic = site.sprint("NMB", "Sprint 1"), site.create("NMB", "epic", type="Epic")
    story, other = site.create("NMB", "story", story_points=3), site.create("OPS", "other")
    subtask = site.create("NMB", "sub-task", type="Sub-task", parent=story)
    days = [
        lambda: (story.edit(sprints=sprint, parent=epic), other.link("Blocks", story)),
        lambda: (site.start_sprint(sprint), story.transition("In Progress").log_work(60)),
        lambda: (other.edit(sprints=sprint).move("NEW"), story.edit(flagged="Impediment")),
        lambda: (story.transition("In Review").edit(story_points=5), subtask.transition("Done")),
        lambda: (other.transition("Closed", resolution="Duplicate"), story.comment("Free at last")),
        lambda: (site.complete_sprint(sprint), epic.move("NEW"), other.transition("Reopened")),
        lambda: story.transition("Done").edit(parent=None),
    ]
    snapshots = {}
    for number, act in enumerate(days):
        act()
        site.advance(days=1)
        snapshots[site.now.isoformat()] = then = Mirror(tmp_path / f"{number}.db", mirror.url)
        then.sync()
        site.advance(minutes=1)
    mirror.sync()
    for instant, then in snapshots.items():
        with closing(gadak.connect(mirror.path, as_of=instant)) as rewound:
            for view in VIEWS:
                found = sorted(map(tuple, rewound.execute(f"select * from {view}")), key=repr)
                assert found == rows_with_clock_at(then, view, instant), (view, instant)


def rows_with_clock_at(mirror, view, instant):
    definition = mirror.value("select sql from sqlite_master where name = ?", view)
    query = definition.split(" AS", 1)[1].replace("'now'", f"'{instant}'")
    return sorted(mirror.rows(query), key=repr)
