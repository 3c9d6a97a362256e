"""Changes that a plain sync gets right."""

import time
from datetime import timedelta

import httpx
import pytest

from gadak.base import times
from tests.support.mirror import Mirror

LOOKBACK = {"cloud": timedelta(hours=12), "datacenter": timedelta(hours=1)}


def assert_equals_fresh(mirror, *scope):
    fresh = Mirror(mirror.path.with_name("fresh.db"), mirror.url)
    fresh.sync(*scope)
    assert mirror.dump() == fresh.dump()


def is_download(request):
    return b"*all" in request.content


def links(mirror):
    return set(mirror.rows("select key, target_key from links join issues using (item_id)"))


@pytest.fixture
def machine_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        getattr(time, "tzset", lambda: None)()
        yield
    getattr(time, "tzset", lambda: None)()


@pytest.mark.parametrize(
    ("machine_zone", "site_clock"),
    [("WEST+11", "2001-01-01"), ("EAST-14", "2090-01-01")],
    indirect=["machine_zone"],
)
def test_an_edit_arrives_whatever_the_zones_and_clocks(site, mirror, machine_zone, site_clock):
    site.now = times.parse(f"{site_clock}T00:00:00.000Z")
    issue = site.create("NMB", "old")
    site.create("NMB", "untouched")
    site.advance(days=2)
    mirror.sync()
    issue.edit(summary="new")
    assert mirror.sync()["fetched"] == 1
    assert mirror.issue("NMB-1")["summary"] == "new"


def test_an_edit_arrives_after_the_sites_clock_is_set_back(site, mirror):
    issue = site.create("NMB", "old")
    site.advance(days=30)
    mirror.sync()
    site.advance(days=-20)
    issue.edit(summary="new")
    site.advance(days=1)
    mirror.sync()
    assert mirror.issue("NMB-1")["summary"] == "new"


def test_an_edit_that_search_shows_late_is_fetched_alone(site, server, mirror, dialect):
    late, other = site.create("NMB", "old"), site.create("NMB", "other")
    site.advance(days=2)
    mirror.sync()
    # Stamped before the watermark, as an edit is that the index took this long to show.
    then = site.now - LOOKBACK[dialect] + timedelta(minutes=1)
    other.comment("seen in time")
    mirror.sync()
    late.edit(summary="new", at=then)
    assert mirror.sync()["fetched"] == 1
    assert mirror.issue("NMB-1")["summary"] == "new"


def test_the_watermark_waits_for_the_work(site, server, mirror):
    issue = site.create("NMB", "old")
    mirror.sync()
    before = mirror.value("select watermark from sync_state")
    issue.edit(summary="new")
    site.advance(hours=20)
    server.before = lambda request: httpx.Response(401) if is_download(request) else None
    assert mirror.try_sync().code == 1
    assert mirror.value("select watermark from sync_state") == before
    server.before = None
    mirror.sync()
    assert mirror.issue("NMB-1")["summary"] == "new"
    assert mirror.value("select watermark from sync_state") == times.stamp(site.now)


def test_a_moved_issue_stays_one_row_and_its_neighbours_follow(site, mirror):
    epic = site.create("NMB", "epic", type="Epic")
    site.create("NMB", "child", parent=epic).link("Blocks", epic)
    site.project("OPS")
    mirror.sync()
    epic.move("OPS")
    mirror.sync()
    assert mirror.keys() == {"OPS-1", "NMB-2"}
    query = "select key from issue_keys where item_id = ? order by key"
    assert mirror.column(query, f"jira:{epic.id}") == ["NMB-1", "OPS-1"]
    child = mirror.issue("NMB-2")
    assert (child["parent_key"], child["epic_key"]) == ("OPS-1", "OPS-1")
    assert links(mirror) == {("NMB-2", "OPS-1"), ("OPS-1", "NMB-2")}
    assert_equals_fresh(mirror)


def test_neighbours_follow_a_move_that_search_does_not_show_yet(site, server, mirror):
    moved = site.create("NMB", "moved")
    site.create("NMB", "linked").link("Blocks", moved)
    mirror.sync()
    server.lagging.add(moved.move("OPS").id)
    mirror.sync()
    assert links(mirror) == {("NMB-2", "OPS-1"), ("OPS-1", "NMB-2")}


def test_children_follow_an_epic_that_moves_into_the_scope(site, mirror):
    epic = site.create("OUT", "epic", type="Epic")
    site.create("NMB", "child", parent=epic)
    mirror.sync("--project", "NMB")
    epic.move("NMB")
    mirror.sync("--project", "NMB")
    assert mirror.issue("NMB-1")["parent_key"] == "NMB-2"
    assert_equals_fresh(mirror, "--project", "NMB")


def test_a_removed_comment_link_or_label_goes(site, mirror):
    other = site.create("NMB", "other")
    issue = site.create("NMB", "one", labels=["a", "b"]).comment("zebra").link("Blocks", other)
    mirror.sync()
    assert mirror.search("zebra") == ["NMB-2"]
    issue.delete_comment().unlink("Blocks", other).edit(labels=["b"])
    mirror.sync()
    assert (mirror.search("zebra"), links(mirror)) == ([], set())
    assert mirror.issue("NMB-2")["labels"] == '["b"]'
    assert_equals_fresh(mirror)


def test_a_link_comes_and_goes_at_an_end_whose_updated_stands_still(site, mirror):
    near, far = site.create("NMB", "near"), site.create("NMB", "far")
    mirror.sync()
    for action, expected in ((near.link, 2), (near.unlink, 0)):
        action("Blocks", far)
        far.updated = far.created
        mirror.sync()
        assert len(links(mirror)) == expected


def test_a_parent_learns_of_a_sub_task_that_comes_or_leaves(site, mirror):
    first, second = site.create("NMB", "first"), site.create("NMB", "second")
    mirror.sync()
    task = site.create("NMB", "part", type="Sub-task", parent=first)
    query = "select key from issues where raw ->> '$.fields.subtasks[0].key' = 'NMB-3'"
    mirror.sync()
    assert mirror.column(query) == ["NMB-1"]
    task.edit(parent=second)
    mirror.sync()
    assert mirror.column(query) == ["NMB-2"]


def test_an_old_issue_that_becomes_visible_arrives_with_both_ends_of_its_link(site, mirror):
    secret = site.create("NMB", "secret")
    site.create("NMB", "open").link("Blocks", secret)
    secret.hidden = True
    site.advance(days=2)
    mirror.sync()
    secret.hidden = False
    mirror.sync()
    assert links(mirror) == {("NMB-1", "NMB-2"), ("NMB-2", "NMB-1")}


def test_a_first_sync_fetches_related_issues_once(site, mirror):
    parent = site.create("NMB", "parent")
    for _ in range(101):
        site.create("NMB", "part", type="Sub-task", parent=parent).link("Relates", parent)
    assert mirror.sync()["fetched"] == 102


def test_a_project_added_to_the_scope_is_backfilled_even_after_a_failure(site, server, mirror):
    site.create("NMB", "one")
    site.create("OPS", "old")
    site.advance(days=9)
    mirror.sync("--project", "NMB")
    wider = ("--project", "NMB", "--project", "OPS")
    server.before = lambda request: httpx.Response(401) if is_download(request) else None
    assert mirror.try_sync(*wider).code == 1
    server.before = None
    assert mirror.sync(*wider)["fetched"] == 1
    assert_equals_fresh(mirror, *wider)


def test_full_rewrites_what_updated_does_not_show(site, mirror):
    issue = site.create("NMB", "old")
    mirror.sync()
    issue.summary = "new"
    assert mirror.sync()["fetched"] == 0
    mirror.sync("--full")
    assert mirror.issue("NMB-1")["summary"] == "new"


def test_a_plain_sync_finishes_an_interrupted_full_one(site, server, mirror):
    issue = site.create("NMB", "one").transition("Done")
    mirror.sync()
    issue.history.clear()  # a shorter changelog, which only --full accepts
    server.before = lambda request: httpx.Response(401) if is_download(request) else None
    assert mirror.try_sync("--full").code == 1
    server.before = None
    mirror.sync()
    assert mirror.value("select count(*) from changelog") == 0


def test_a_sync_with_nothing_to_do_makes_few_requests(site, server, mirror):
    for number in range(30):
        site.create(f"P{number}", "one", fix_versions="1.0", sprints=f"Sprint {number}")
        site.complete_sprint(site.start_sprint(f"Sprint {number}"))
    mirror.sync()
    server.requests.clear()
    assert mirror.sync()["fetched"] == 0
    assert len(server.requests) <= 12
