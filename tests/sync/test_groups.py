from pathlib import Path

import httpx
import pytest

from tests.conftest import TOKEN


@pytest.fixture(autouse=True)
def team(site):
    for n in range(14):
        site.create("NMB", "Work", assignee=site.user(f"Person {n}", groups=["qa", "dev"]))
    site.advance(days=1)


def groups(mirror):
    return set(mirror.column("select groups from users where name like 'Person %'"))


def test_groups_are_fetched_when_asked_for_and_only_once(mirror, configure):
    mirror.sync()
    assert groups(mirror) == {None}
    configure("[export]\ngroups = true")
    mirror.sync()
    assert groups(mirror) == {'["dev","qa"]'}
    assert mirror.sync()["requests"] <= 12


def test_a_full_sync_sees_a_change_of_groups(mirror, site, configure):
    configure("[export]\ngroups = true")
    mirror.sync()
    site.user("Person 3", groups=[])
    mirror.sync("--full")
    assert groups(mirror) == {'["dev","qa"]', "[]"}


def test_a_refusal_is_a_warning_and_costs_one_request(mirror, server, configure):
    mirror.sync()
    idle = mirror.sync()["requests"]
    configure("[export]\ngroups = true")
    server.before = lambda request: httpx.Response(403) if "/user" in request.url.path else None
    result = mirror.try_sync("--json")
    assert result.code == 0
    assert "permission to browse users" in result.err
    assert result.json["requests"] == idle + 1 <= 12


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize(("config", "wanted"), [("", '["dev","qa"]'), ("groups = false", None)])
def test_props_give_site_login_projects_and_groups(
    mirror, site, configure, monkeypatch, config, wanted
):
    site.create("OPS", "Out of scope")
    configure(f"[export]\n{config}")
    monkeypatch.delenv("JIRA_USER")
    monkeypatch.delenv("JIRA_API_TOKEN")
    login = f"jira.username=me@example.com\njira.password={TOKEN}"
    Path("a.properties").write_text(f"jira.baseurl={mirror.url}\n{login}\njira.project=NMB")
    assert mirror.run("sync", "-p", "a.properties", "-s", "1d", "-jb", "25").code == 0
    assert mirror.column("select distinct project_key from issues") == ["NMB"]
    assert groups(mirror) == {wanted}


def test_a_failing_user_service_is_a_warning_too(mirror, server, configure):
    configure("[export]\ngroups = true")
    server.before = lambda request: httpx.Response(500) if "/user" in request.url.path else None
    result = mirror.try_sync()
    assert result.code == 0 and "groups could not be read" in result.err
