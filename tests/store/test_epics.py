import pytest

from gadak.demo.catalog import FakeIssueType


def epics(mirror):
    """Each issue that has an epic, by summary."""
    query = "select summary, epic_key from issues_full where epic_key is not null"
    return dict(mirror.rows(query))


@pytest.fixture
def family(site):
    epic = site.create("PLAN", "epic", type="Epic")
    story = site.create("NMB", "story", type="Story", parent=epic)
    return epic, story, site.create("NMB", "sub-task", type="Sub-task", parent=story)


UNDER_THE_EPIC = {"story": "PLAN-1", "sub-task": "PLAN-1"}


def test_the_parent_or_else_the_grandparent(site, mirror, family):
    site.types["Epic"].name, site.types["Task"].name = "Theme", "Epic"
    site.create("PLAN", "sub-task of the epic", type="Sub-task", parent=family[0])
    task = site.create("NMB", "task of a type named Epic", type="Task")
    site.create("NMB", "its sub-task", type="Sub-task", parent=task)
    mirror.sync()
    assert epics(mirror) == UNDER_THE_EPIC | {"sub-task of the epic": "PLAN-1"}
    query = "select key, hierarchy_level, parent_key from issues where key in (?, ?, ?) order by 2"
    assert mirror.rows(query, *(issue.key for issue in family)) == [
        ("NMB-2", -1, "NMB-1"),
        ("NMB-1", 0, "PLAN-1"),
        ("PLAN-1", 1, None),
    ]


@pytest.mark.parametrize("order", [(2, 1, 0), (0, 2, 1)], ids=["upwards", "story last"])
def test_whichever_arrives_first(mirror, family, order):
    for count in (1, 2, 3):
        mirror.sync("--jql", f"id in ({', '.join(family[n].id for n in order[:count])})")
        assert len(mirror.keys()) == count
    assert epics(mirror) == UNDER_THE_EPIC


def test_when_only_an_ancestor_changed(site, mirror, family):
    _, story, _ = family
    other = site.create("PLAN", "other epic", type="Epic")
    site.advance(days=2)
    site.create("NMB", "later work")  # so that the next sync has no cause to fetch the sub-task
    mirror.sync()
    story.edit(parent=other)
    mirror.sync()
    assert epics(mirror) == {"story": "PLAN-2", "sub-task": "PLAN-2"}
    other.move("NEW")
    mirror.sync()
    assert epics(mirror) == {"story": "NEW-1", "sub-task": "NEW-1"}
    story.edit(parent=None)
    mirror.sync()
    assert epics(mirror) == {}


def test_when_the_epic_becomes_a_task(site, mirror, family):
    site.create("PLAN", "other epic", type="Epic")
    site.advance(days=2)
    site.create("NMB", "later work")
    mirror.sync()
    family[0].edit(type="Task")
    mirror.sync()
    assert epics(mirror) == {}


def test_when_the_epic_is_deleted(mirror, family):
    mirror.sync()
    family[0].delete()
    mirror.sync("--full", "--allow-removal")
    assert epics(mirror) == {}


def test_when_the_epic_is_outside_the_mirror(site, mirror, family):
    outsider = site.create("PLAN", "task", type="Task")
    site.create("NMB", "sub-task of an outsider", type="Sub-task", parent=outsider)
    mirror.sync("--project", "NMB")
    assert mirror.keys() == {"NMB-1", "NMB-2", "NMB-3"}
    assert epics(mirror) == UNDER_THE_EPIC


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_level_above_epics_is_no_epic(site, mirror, family):
    site.types.add(FakeIssueType("10900", "Initiative", level=2))
    family[0].edit(parent=site.create("TOP", "initiative", type="Initiative"))
    for scope in (
        ["--project", "PLAN", "--project", "NMB"],
        ["--jql", "project in (PLAN,NMB,TOP)"],
    ):
        mirror.sync(*scope)
        assert epics(mirror) == UNDER_THE_EPIC
    assert mirror.issue("TOP-1")["hierarchy_level"] == 2
