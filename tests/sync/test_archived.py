"""Issues that leave search but still open by id."""

import pytest

from tests.support.faults import populate


def archive(site, issues):
    for issue in issues:
        issue.archived = site.now


def archived_keys(mirror):
    return set(mirror.column("select key from archived_items join items on id = item_id"))


@pytest.fixture
def issues(site):
    made = [issue.edit(labels="keep") for issue in populate(site, 45)]
    site.advance(hours=13)
    return made


@pytest.mark.parametrize("scope", [(), ("--jql", "labels = keep")], ids=["projects", "jql"])
def test_they_stay_marked_and_cost_no_more_requests(site, mirror, issues, scope, dialect):
    mirror.sync(*scope)
    quiet = mirror.sync(*scope)["requests"]
    archive(site, issues[:22])
    summary = mirror.sync(*scope)
    assert (summary["archived"], summary["removed"], summary["total"]) == (22, 0, 45)
    assert archived_keys(mirror) == {issue.key for issue in issues[:22]}
    dates = mirror.column("select distinct archived_at from archived_items")
    assert [bool(date) for date in dates] == [dialect == "datacenter"]
    assert "45 (22 archived)" in mirror.run("status").out
    assert mirror.sync(*scope)["requests"] == quiet
    assert mirror.run("verify", "--url", mirror.url).code == 0
    assert mirror.sync(*scope, "--allow-removal")["total"] == 45
    assert mirror.rows("select * from caveats") == []


def test_one_that_is_restored_is_brought_up_to_date(site, mirror):
    issue, _ = populate(site, 2)
    site.advance(hours=13)
    mirror.sync()
    archive(site, [issue])
    mirror.sync()
    issue.edit(summary="Changed out of sight")
    site.advance(hours=13)
    mirror.sync()
    issue.archived = None
    mirror.sync()
    assert archived_keys(mirror) == set()
    assert mirror.issue("NMB-1")["summary"] == "Changed out of sight"


@pytest.mark.parametrize("dialect", ["cloud"])
def test_one_that_is_deleted_or_hidden_goes_only_on_request(site, mirror):
    issue, _ = populate(site, 2)
    site.advance(hours=13)
    mirror.sync()
    archive(site, [issue])
    mirror.sync()
    issue.delete()
    assert "--allow-removal" in mirror.try_sync("--full").err
    assert mirror.sync("--full")["removed"] == 0
    assert mirror.rows("select code, issues from caveats") == [("held_items", 1)]
    assert "keep\tNMB-1\tarchived" in mirror.try_sync("--dry-run").out
    mirror.sync("--allow-removal")
    assert (mirror.keys(), mirror.rows("select * from archived_items")) == ({"NMB-2"}, [])


@pytest.mark.parametrize("is_marked", [True, False], ids=["marked", "archived since"])
def test_one_outlasts_a_narrower_sync(site, mirror, is_marked):
    site.create("NMB", "Ours")
    issue, _ = site.create("OPS", "Archived"), site.create("OPS", "Can be fetched again")
    site.advance(hours=13)
    mirror.sync()
    archive(site, [issue])
    if is_marked:
        mirror.sync()
    assert mirror.sync("--project", "NMB")["removed"] == 1
    assert mirror.sync("--project", "NMB")["requests"] <= 12
    mirror.sync()
    assert (mirror.keys(), archived_keys(mirror)) == ({"NMB-1", "OPS-1", "OPS-2"}, {"OPS-1"})
    assert mirror.rows("select * from caveats") == []
    assert mirror.sync("--project", "NMB", "--allow-removal")["removed"] == 2


@pytest.mark.parametrize("dialect", ["cloud"])
def test_one_keeps_its_mark_while_its_project_is_hidden(site, mirror):
    site.create("NMB", "Ours")
    issue = site.create("OPS", "Archived")
    site.advance(hours=13)
    mirror.sync("--project", "NMB,OPS")
    archive(site, [issue])
    mirror.sync("--project", "NMB,OPS")
    site.project("OPS").listed = False
    mirror.try_sync("--project", "NMB,OPS", "--full")
    mirror.sync("--project", "NMB")
    assert archived_keys(mirror) == {"OPS-1"}


@pytest.mark.parametrize("dialect", ["cloud"])
def test_one_that_is_only_missing_from_the_index_is_checked_daily(site, server, mirror):
    issue, _ = populate(site, 2)
    site.advance(hours=13)
    mirror.sync()
    server.lagging.add(issue.id)
    mirror.sync()
    issue.edit(summary="Changed")
    site.advance(days=1)
    mirror.sync()
    assert mirror.issue("NMB-1")["summary"] == "Changed"


@pytest.mark.parametrize("advice", ["run again afterwards", "--allow-removal"])
@pytest.mark.parametrize("dialect", ["cloud"])
def test_most_of_a_mirror_leaving_search_is_doubted(server, mirror, issues, advice):
    mirror.sync()
    server.lagging.update(issue.id for issue in issues[:23])
    assert mirror.try_sync().code == 1
    again = mirror.try_sync("--json")
    assert (again.code, archived_keys(mirror)) == (1, set())
    assert advice in again.err and again.json["requests"] <= 12
    if advice == "--allow-removal":
        assert mirror.sync("--allow-removal")["archived"] == 23
    else:
        server.lagging.clear()
    assert mirror.sync()["total"] == 45
    assert mirror.rows("select * from caveats") == []
