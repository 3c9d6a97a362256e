"""Scoped Cloud tokens, which the site refuses and Atlassian's gateway takes."""

import httpx
import pytest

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
