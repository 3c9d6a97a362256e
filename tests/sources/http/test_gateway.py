"""Tokens that only Atlassian's gateway takes. It is mocked: no request leaves the process."""

from contextlib import closing

import httpx
import pytest

from gadak.config.credentials import Login
from gadak.sources.http.client import Client
from gadak.sources.http.errors import LoginError
from gadak.sources.http.gateway import ask_site_or_gateway
from gadak.sources.http.refusals import scope_advice
from tests.conftest import TOKEN
from tests.support.wiki import Wiki, WikiServer

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


@pytest.fixture(params=["serverInfo", "myself"])
def hosts(request, server, site, router):
    """The host of each request that carried the token."""
    site.create("NMB", "One")
    seen = []

    def front(sent):
        host, path = sent.url.host, sent.url.path
        if "Authorization" in sent.headers:
            seen.append(host)
        if host == "api.atlassian.com":
            url = sent.url.copy_with(path=path.removeprefix("/ex/jira/ab-12"))
            return server(
                httpx.Request(sent.method, url, headers=sent.headers, content=sent.content)
            )
        if path == "/_edge/tenant_info":
            return httpx.Response(200, json={"cloudId": "ab-12"})
        is_open = path.endswith("serverInfo") and request.param == "myself"
        return server(sent) if is_open else httpx.Response(401)

    router.route().mock(side_effect=front)
    return seen


def test_a_scoped_token_syncs_through_the_gateway(hosts, mirror):
    assert mirror.sync()["added"] == 1
    assert mirror.issue("NMB-1")["url"] == "https://nimbus.example/browse/NMB-1"
    assert set(hosts) == {"nimbus.example", "api.atlassian.com"}
    assert mirror.sync()["requests"] <= 12


def test_a_token_that_both_refuse_is_reported_for_the_site(hosts, mirror, monkeypatch):
    monkeypatch.setenv("JIRA_API_TOKEN", "expired-token")
    result = mirror.try_sync()
    assert result.code == 1
    assert "The login to https://nimbus.example failed" in result.err
    assert hosts.count("api.atlassian.com") == 1


def test_a_missing_scope_is_named(hosts, mirror, server):
    no_scope = httpx.Response(401, json={"message": "Unauthorized; scope does not match"})
    server.before = lambda request: no_scope if request.url.path.endswith("/myself") else None
    assert "Make a token that has read:jira-user" in mirror.try_sync().err


@pytest.fixture(params=["/wiki", ""])
def cloud(request, server, site, router, configure, monkeypatch):
    """A site that takes a service account's token only at the gateway, with its wiki there."""
    site.create("NMB", "One")
    wiki = WikiServer(Wiki(site), cloud=True, token=TOKEN)
    wiki.wiki.page("ENG", "Home")
    configure('[confluence]\nspaces = "ENG"')
    monkeypatch.delenv("JIRA_USER")
    wiki_path = f"/ex/confluence/ab-12{request.param}"

    def front(sent):
        path = sent.url.path
        if path == "/_edge/tenant_info":
            return httpx.Response(200, json={"cloudId": "ab-12"})
        if sent.url.host != "api.atlassian.com":
            return httpx.Response(403, json={"error": "Failed to parse Connect Session Auth Token"})
        if sent.headers["Authorization"] != f"Bearer {TOKEN}":
            return httpx.Response(401)
        if path.endswith("/user/current"):
            return httpx.Response(401, json={"message": "Unauthorized; scope does not match"})
        if path.startswith(f"{wiki_path}/api/"):
            url = sent.url.copy_with(path=path.replace(wiki_path, "/wiki"))
            return wiki(httpx.Request("GET", url, headers=sent.headers))
        sent.url = sent.url.copy_with(path=path.removeprefix("/ex/jira/ab-12"))
        sent.headers.update(Login("service", TOKEN).headers(server.url))
        return server(sent)

    router.route().mock(side_effect=front)


@pytest.mark.parametrize("url", ["https://nimbus.example", "api.atlassian.com/ex/jira/ab-12"])
def test_a_service_account_syncs_both_products_and_links_name_the_site(cloud, mirror, url):
    result = mirror.run("sync", "--url", url)
    assert result.code == 0, result.err
    assert mirror.column("select url from items order by kind") == [
        "https://nimbus.example/browse/NMB-1",
        "https://nimbus.example/wiki/spaces/ENG/pages/393217",
    ]


def test_a_personal_token_without_its_address_is_told_so(cloud, mirror, monkeypatch):
    monkeypatch.setenv("JIRA_API_TOKEN", "a-personal-token")
    assert mirror.try_sync().err.count("without the e-mail address") == 2


@pytest.mark.parametrize(
    ("host", "gateways"),
    [
        ("example.atlassian.net", {"api.atlassian.com"}),
        ("example.jira.com", {"api.atlassian.com"}),
        ("example.atlassian-us-gov-mod.net", {"api.atlassian-us-gov-mod.com"}),
        ("example.atlassian-us-gov-mod.net.", {"api.atlassian-us-gov-mod.com"}),
        ("example.atlassian-isolated.net", set()),
    ],
)
@pytest.mark.parametrize("product", ["jira", "confluence"])
def test_a_token_stays_in_its_own_cloud(dialect, product, host, gateways):
    hosts = set()

    def refuse(sent):
        if sent.url.path == "/_edge/tenant_info":
            return httpx.Response(200, json={"cloudId": "ab-12"})
        hosts.add(sent.url.host)
        return httpx.Response(401)

    transport = httpx.MockTransport(refuse)
    client = Client(f"https://{host}", Login("me", TOKEN), login_advice="", transport=transport)
    with closing(client), pytest.raises(LoginError):
        ask_site_or_gateway(client, product, lambda: client.request("/myself", bytes))
    assert hosts == {host, *gateways}


def test_no_administrators_scope_is_asked_for(site, server, mirror):
    site.create("NMB", "One")
    replies = {
        "/rest/api/3/priority": httpx.Response(410),
        "/rest/api/3/priority/search": httpx.Response(
            401, json={"message": "scope does not match"}
        ),
    }
    server.before = lambda request: replies.get(request.url.path)
    result = mirror.try_sync()
    assert (result.code, mirror.keys()) == (0, {"NMB-1"})
    assert "gadak does without it" in result.err and "Make a token" not in result.err


def test_a_token_for_jira_alone_is_not_to_be_widened_for_the_wiki(dialect):
    assert "CONFLUENCE_API_TOKEN" in scope_advice("/api/v2/spaces")
    assert "CONFLUENCE_API_TOKEN" not in scope_advice("/rest/api/3/search/jql")
