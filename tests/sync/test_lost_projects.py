"""A project of the scope that the site no longer shows costs only that project."""

import httpx
import pytest

BOTH = ("--project", "NMB,OPS")


@pytest.fixture
def issues(site, mirror):
    made = site.create("NMB", "Ours"), site.create("NMB", "Going"), site.create("OPS", "Theirs")
    site.advance(hours=13)
    mirror.sync(*BOTH)
    return made


def codes(mirror):
    return mirror.column("select code from caveats")


def test_the_other_project_syncs_and_the_lost_one_is_named(site, mirror, issues):
    ours, going, _ = issues
    site.project("OPS").listed = False
    ours.edit(summary="Changed")
    going.delete()
    for _ in range(2):
        result = mirror.try_sync(*BOTH, "--json")
        assert result.code == 1 and "no project OPS" in result.err
    assert result.json["requests"] <= 12
    assert (mirror.keys(), mirror.issue("NMB-1")["summary"]) == ({"NMB-1", "OPS-1"}, "Changed")
    assert mirror.rows("select code, issues from caveats") == [("lost_project", 1)]
    assert "(OPS)" in mirror.run("sql", "select count(*) from issues").err


def test_what_changed_while_it_was_hidden_arrives_when_it_returns(site, mirror, issues):
    site.project("OPS").listed = False
    issues[2].edit(summary="Changed")
    site.advance(hours=13)
    assert mirror.try_sync(*BOTH).code == 1
    site.project("OPS").listed = True
    mirror.sync(*BOTH)
    assert (mirror.issue("OPS-1")["summary"], codes(mirror)) == ("Changed", [])


@pytest.mark.parametrize("dialect", ["cloud"])
def test_taking_it_out_of_the_scope_ends_the_failure(site, mirror, issues):
    site.project("OPS").listed = False
    assert "take it out of the scope" in mirror.try_sync(*BOTH).err
    mirror.sync("--project", "NMB")
    assert (mirror.keys(), codes(mirror)) == ({"NMB-1", "NMB-2"}, [])


@pytest.mark.parametrize("dialect", ["cloud"])
def test_allow_removal_covers_its_issues(site, mirror, issues):
    site.project("OPS").listed = False
    mirror.try_sync(*BOTH)
    assert mirror.try_sync(*BOTH, "--allow-removal", "--json").json["removed"] == 1


def test_a_renamed_project_is_named_with_its_new_key(site, mirror, issues):
    site.project("OPS").key = "RUN"
    result = mirror.try_sync(*BOTH)
    assert result.code == 1 and "OPS is now called RUN" in result.err
    assert mirror.keys() == {"NMB-1", "NMB-2", "OPS-1"}
    mirror.sync("--project", "NMB,RUN")
    assert (mirror.keys(), codes(mirror)) == ({"NMB-1", "NMB-2", "RUN-1"}, [])


def test_an_archived_project_stays_and_is_no_failure(site, server, mirror, issues, monkeypatch):
    site.project("OPS").listed, issues[2].archived = False, site.now
    monkeypatch.setattr(server, "find", lambda _call, wanted: site.find(str(wanted)))
    for _ in range(2):
        result = mirror.try_sync(*BOTH)
        assert (result.code, len(mirror.keys()), codes(mirror)) == (0, 3, []), result.err
    assert mirror.value("select count(*) from archived_items") == 1


def test_an_excluded_project_that_has_gone_stops_nothing(site, mirror, configure):
    site.create("NMB", "Ours")
    configure('[jira]\nexclude_projects = ["OLD"]')
    mirror.sync()
    assert mirror.sync()["total"] == 1


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_link_into_it_comes_back_with_it(site, mirror, issues):
    ours, _, theirs = issues
    ours.link("Blocks", theirs)
    mirror.sync(*BOTH)
    site.project("OPS").listed = False
    ours.edit(summary="Fetched while its link is hidden")
    mirror.try_sync(*BOTH)
    assert mirror.column("select target_key from links") == ["NMB-1"]
    site.project("OPS").listed = True
    mirror.sync(*BOTH)
    assert sorted(mirror.column("select target_key from links")) == ["NMB-1", "OPS-1"]


def test_it_stays_lost_while_the_list_of_projects_fails(site, server, mirror, issues):
    site.project("OPS").listed = False
    mirror.try_sync(*BOTH)
    is_list = ("/project", "/project/search")
    server.before = lambda request: request.url.path.endswith(is_list) and httpx.Response(500)
    issues[0].edit(summary="Changed")
    result = mirror.try_sync(*BOTH, "--json")
    assert (result.code, result.json["updated"], result.json["removed"]) == (1, 1, 0)
    assert "Project OPS" in result.err


@pytest.mark.parametrize("dialect", ["cloud"])
def test_an_administrator_who_may_not_browse_it_loses_nothing(site, server, mirror, issues):
    server.is_admin, site.project("OPS").listed = True, False
    result = mirror.try_sync(*BOTH)
    assert (result.code, len(mirror.keys())) == (1, 3) and "no project OPS" in result.err


@pytest.mark.parametrize("scope", [(), ("--jql", "status != Done")], ids=["whole site", "jql"])
def test_it_is_kept_when_the_scope_names_no_projects(site, mirror, issues, scope):
    mirror.sync(*scope)
    site.project("OPS").listed = False
    issues[1].delete()
    for _ in range(2):
        result = mirror.try_sync(*scope)
        assert result.code == 1 and "no project OPS" in result.err
        assert (mirror.keys(), codes(mirror)) == ({"NMB-1", "OPS-1"}, ["lost_project"])
    assert mirror.sync(*scope, "--allow-removal")["removed"] == 1
    assert (mirror.sync(*scope)["total"], codes(mirror)) == (1, [])
