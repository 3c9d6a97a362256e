"""What leaves the mirror, and the guard on it."""

import httpx
import pytest

from gadak.sources.base import IncompleteListingError
from gadak.sources.jira.source import JiraSource
from gadak.sync import removal

JQL = ("--jql", "labels = keep")


def removals(mirror):
    return dict(mirror.rows("select key, reason from deleted_items"))


def fill(site, count, project="NMB", **fields):
    issues = [site.create(project, "zebra", **fields) for _ in range(count)]
    site.advance(days=2)
    return issues


def test_each_removal_is_recorded_with_its_reason(site, mirror):
    deleted, hidden, moved, kept = fill(site, 4)
    kept.link("Blocks", deleted.comment("giraffe"))
    mirror.sync("--project", "NMB")
    deleted.delete()
    hidden.hidden = True
    moved.move("OUT")
    assert mirror.sync("--project", "NMB")["removed"] == 3
    assert removals(mirror) == {"NMB-1": "gone", "NMB-2": "gone", "NMB-3": "out_of_scope"}
    assert mirror.search("zebra OR giraffe") == ["NMB-4"]
    assert mirror.value("select count(*) from links") == 0
    hidden.hidden = False
    mirror.sync("--project", "NMB")
    assert (mirror.keys(), set(removals(mirror))) == ({"NMB-2", "NMB-4"}, {"NMB-1", "NMB-3"})


def test_a_new_issue_does_not_hide_a_deletion(site, mirror):
    fill(site, 2)
    mirror.sync()
    site.issue("NMB-1").delete()
    site.create("NMB", "new")
    mirror.sync()
    assert mirror.keys() == {"NMB-2", "NMB-3"}


@pytest.mark.parametrize("by", ["a day", "--full"])
def test_everything_is_listed_though_the_counts_agree(site, mirror, by):
    going, coming = fill(site, 2)
    coming.hidden = True
    mirror.sync()
    going.hidden, coming.hidden = True, False
    site.advance(days=by == "a day")
    mirror.sync(*["--full"] * (by == "--full"))
    assert mirror.keys() == {"NMB-2"}


def test_an_issue_that_search_misses_is_kept_and_brought_up_to_date(site, server, mirror):
    issue, _ = fill(site, 2)
    mirror.sync()
    server.lagging.add(issue.edit(summary="new").id)
    assert mirror.sync()["removed"] == 0
    assert mirror.issue("NMB-1")["summary"] == "new"


def test_an_issue_deleted_after_it_was_looked_up_goes_in_the_same_run(site, server, mirror):
    issue, _ = fill(site, 2)
    mirror.sync()
    server.lagging.add(issue.edit(summary="new").id)
    server.before = lambda r: b"*all" in r.content and issue.id in site.issues and issue.delete()
    mirror.sync()
    assert removals(mirror) == {"NMB-1": "gone"}


def test_under_jql_an_unlisted_issue_leaves_after_the_look_back(site, mirror, dialect):
    issue, _ = fill(site, 2, labels="keep")
    mirror.sync(*JQL)
    issue.edit(labels=[])
    site.advance(minutes={"cloud": 719, "datacenter": 59}[dialect])
    mirror.sync(*JQL)
    assert mirror.issue("NMB-1")["labels"] == "[]"
    site.advance(minutes=2)
    mirror.sync(*JQL)
    assert removals(mirror) == {"NMB-1": "out_of_scope"}


@pytest.mark.parametrize(
    ("going", "total", "refused"),
    [(20, 20, False), (21, 21, True), (21, 419, True), (21, 420, False), (0, 0, False)],
)
def test_the_guard_needs_both_limits_passed(going, total, refused):
    assert removal.too_many(going, total) == refused


@pytest.mark.parametrize("cause", ["lost permission", "narrowed scope"])
def test_a_large_removal_waits_for_consent_and_the_rest_of_the_run_is_kept(site, mirror, cause):
    going = fill(site, 21, "OPS")
    [kept] = fill(site, 1)
    mirror.sync()
    kept.edit(summary="new")
    for issue in going:
        issue.hidden = cause == "lost permission"
    scope = ("--project", "NMB") if cause == "narrowed scope" else ()
    for _ in range(2):
        refused = mirror.try_sync(*scope, "--json")
        assert (refused.code, len(mirror.keys())) == (1, 22)
        assert "21 of 22 issues" in refused.err
        assert "--allow-removal" in refused.err
    assert refused.json["requests"] <= 12
    assert mirror.rows("select code, issues from caveats") == [("held_items", 21)]
    assert len(mirror.try_sync(*scope, "--dry-run").lines) == 1 + 21
    assert mirror.issue("NMB-1")["summary"] == "new"
    assert mirror.sync(*scope, "--allow-removal")["removed"] == 21
    assert mirror.rows("select * from caveats union all select 1, 2, 3 from held_items") == []
    assert mirror.keys() == {"NMB-1"}


def test_the_guard_counts_all_the_rounds_of_a_run(site, server, mirror):
    issues = fill(site, 30)
    for near, far in zip(issues[:15], issues[15:], strict=True):
        near.link("Blocks", far)
    mirror.sync()
    for issue in issues[:15]:
        issue.hidden = True

    def hide_the_rest(request):
        if b"*all" in request.content:
            site.project("NMB").listed = False

    server.before = hide_the_rest
    result = mirror.try_sync()
    assert (result.code, len(mirror.keys())) == (1, 15)
    assert "--allow-removal" in result.err


@pytest.mark.parametrize("scope", [(), JQL], ids=["projects", "jql"])
def test_a_listing_that_ends_early_removes_nothing(site, server, mirror, scope):
    fill(site, 25, labels="keep")
    mirror.sync(*scope)
    empty = {"issues": [], "total": 0, "isLast": True}
    server.before = lambda r: (
        b"ORDER BY" in r.content and b"id IN" not in r.content and httpx.Response(200, json=empty)
    )
    result = mirror.try_sync(*scope, "--allow-removal")
    assert (result.code, len(mirror.keys())) == (1, 25)
    assert "skipped 25 of 25 issues" in result.err and "Run the sync again" in result.err
    server.before = None
    assert mirror.sync(*scope)["archived"] == 0


def test_held_issues_that_return_are_brought_up_to_date(site, mirror):
    issues = fill(site, 21, "OPS") + fill(site, 1)
    mirror.sync()
    site.project("OPS").listed = False
    issues[0].edit(summary="new")
    site.advance(hours=13)
    assert mirror.try_sync().code == 1
    site.project("OPS").listed = True
    assert mirror.sync()["updated"] == 1


def test_a_login_that_lapses_without_a_sign_removes_nothing(site, server, mirror, monkeypatch):
    """Behind a proxy that drops Jira's login headers, the site just looks empty."""
    fill(site, 2)
    mirror.sync()
    monkeypatch.setattr(server, "login_headers", lambda _login: {})
    server.before = lambda r: "/search" in r.url.path and setattr(server, "token", "another")
    result = mirror.try_sync("--allow-removal")
    assert (result.code, len(mirror.keys())) == (1, 2)


def test_a_change_that_an_incomplete_listing_missed_arrives_next_time(site, mirror, monkeypatch):
    [issue] = fill(site, 1)
    mirror.sync()
    issue.edit(summary="new")
    site.advance(hours=13)

    def broken_listing(_source, _since, _context):
        raise IncompleteListingError("A part failed.")

    with monkeypatch.context() as patch:
        patch.setattr(JiraSource, "listing", broken_listing)
        assert "Nothing was removed" in mirror.try_sync().err
    assert mirror.sync()["updated"] == 1


def test_a_dry_run_lists_the_work_and_changes_nothing(site, mirror):
    deleted, edited, _ = fill(site, 3)
    mirror.sync()
    deleted.delete()
    edited.comment("more")
    site.create("NMB", "new")
    before = mirror.dump(skip=())
    result = mirror.try_sync("--dry-run")
    assert result.code == 0
    assert {tuple(line.split()) for line in result.lines[1:]} == {
        ("remove", "NMB-1", "gone"),
        ("fetch", "NMB-2", "changed"),
        ("fetch", "NMB-4", "missing"),
    }
    assert mirror.dump(skip=()) == before
