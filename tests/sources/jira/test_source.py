"""Finding out what the site is, and logging in to it."""

import base64

import httpx
import pytest


@pytest.fixture(autouse=True)
def one_issue(site):
    site.create("NMB", "Refund is sent twice")


def logins(server):
    return {request.headers.get("Authorization") for request in server.requests}


def test_the_site_decides_the_dialect_and_the_context_path_is_kept(mirror, server, dialect):
    mirror.url += "/"
    mirror.sync()
    probe, *others = [request.url.path for request in server.requests]
    root, version = {"cloud": ("", 3), "datacenter": ("/jira", 2)}[dialect]
    assert probe == f"{root}/rest/api/2/serverInfo"
    assert others[0] == f"{root}/rest/api/{version}/myself"
    assert all(
        path.startswith((f"{root}/rest/api/{version}/", f"{root}/rest/agile/")) for path in others
    )
    assert mirror.issue("NMB-1")["url"] == f"https://nimbus.example{root}/browse/NMB-1"


@pytest.mark.parametrize("dialect", ["datacenter"])
@pytest.mark.parametrize("said", [{"deploymentType": "Data Center"}, {}])
def test_whatever_is_not_cloud_is_data_center(mirror, server, said):
    server.deployment = lambda: said
    mirror.sync()
    assert mirror.keys() == {"NMB-1"}


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_a_forgotten_context_path_is_named(mirror):
    mirror.url = mirror.url.removesuffix("/jira")
    result = mirror.try_sync()
    assert result.code == 1
    assert "under a path such as /jira" in result.err


def test_user_and_token_are_basic(mirror, server, monkeypatch):
    monkeypatch.setenv("JIRA_USER", "ana")
    mirror.sync()
    assert logins(server) == {"Basic " + base64.b64encode(f"ana:{server.token}".encode()).decode()}
    assert server.token.encode() not in mirror.path.read_bytes()


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_a_token_alone_is_bearer(mirror, server):
    mirror.sync()
    assert logins(server) == {f"Bearer {server.token}"}


def test_a_public_site_needs_no_login(mirror, server, site, monkeypatch):
    server.token = None
    monkeypatch.delenv("JIRA_API_TOKEN")
    monkeypatch.delenv("JIRA_USER", raising=False)
    for n in range(45):
        site.issue("NMB-1").edit(summary=f"Take {n}")
    mirror.sync()
    assert logins(server) == {None}
    assert mirror.value("select count(*) from changelog") == 45


def test_a_private_site_does_not_read_as_empty(mirror, monkeypatch):
    monkeypatch.delenv("JIRA_API_TOKEN")
    monkeypatch.delenv("JIRA_USER", raising=False)
    result = mirror.try_sync()
    assert result.code == 1
    assert "needs a login" in result.err


def test_a_project_key_may_be_a_reserved_word(mirror, site):
    site.create("IN", "Reserved")
    mirror.sync("--project", "in")
    assert mirror.keys() == {"IN-1"}


def test_a_misspelt_project_gets_a_suggestion(mirror):
    result = mirror.try_sync("--project", "NMBB")
    assert result.code == 1
    assert "Did you mean NMB?" in result.err


@pytest.mark.parametrize("dialect", ["cloud"])
def test_priorities_come_from_the_paged_list_once_the_plain_one_is_gone(mirror, server):
    def answer(request):
        if request.url.path.endswith("/priority"):
            return httpx.Response(410, json={})
        if request.url.path.endswith("/priority/search"):
            values = [{"id": "9", "name": "Now"}, {"id": "3", "name": "Medium"}]
            return httpx.Response(200, json={"values": values, "isLast": True})
        return None

    server.before = answer
    mirror.sync()
    assert mirror.issue("NMB-1")["priority_rank"] == 2


@pytest.mark.parametrize("dialect", ["datacenter"])
@pytest.mark.parametrize(
    ("project_type", "public"), [("service_desk", [0, 1]), ("software", [None] * 2)]
)
def test_internal_notes_are_told_by_their_property(mirror, server, site, project_type, public):
    site.issue("NMB-1").comment("Between us", internal=True).comment("Dear customer")
    render = server.render.project
    server.render.project = lambda project: render(project) | {"projectTypeKey": project_type}
    mirror.sync()
    assert mirror.column("select jsd_public from comments order by created_at") == public


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize("clock", ["0001-01-01T00:00+0900", "9999-12-31T23:59-0900", "noon", 7])
def test_a_clock_that_cannot_be_right_is_not_used(mirror, server, clock):
    info = {"deploymentType": "Cloud", "serverTime": clock}
    server.before = lambda r: "serverInfo" in r.url.path and httpx.Response(200, json=info)
    mirror.sync()
    assert mirror.value("select watermark from sync_state").startswith("20")
