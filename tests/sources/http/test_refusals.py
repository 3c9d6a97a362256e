"""Each refusal gives the status, the server's own words and the true cause."""

import httpx
import pytest

from gadak.base.errors import GadakError, TransientError
from gadak.config.credentials import Login
from gadak.sources.http.client import Client
from gadak.sources.jira.payloads import OBJECT

SESSION_TOKEN = "Failed to parse Connect Session Auth Token"
NO_BASIC = "Basic Authentication has been disabled on this instance"
NO_SCOPE = {"code": 401, "message": "Unauthorized; scope does not match"}


def page(title):
    return f"<html><style>p {{}}</style><title>{title}</title><script>x()</script></html>"


@pytest.mark.parametrize(
    ("status", "body", "words", "cause"),
    [
        (403, {"error": SESSION_TOKEN}, SESSION_TOKEN, "without the e-mail address"),
        (403, {"message": NO_BASIC}, NO_BASIC, "personal access token"),
        (401, page(NO_BASIC), NO_BASIC, "personal access token"),
        (401, NO_SCOPE, "Unauthorized; scope does not match", "has read:board-scope:jira-software"),
        (403, page("Blocked &amp; logged"), "Blocked & logged)", "A firewall"),
        (400, page("No required SSL certificate was sent"), "No required", "client_certificate"),
        (401, "Client must be authenticated", "Client must be", "wrong or has expired"),
        (400, {"errors": [{"title": "Bad cursor", "detail": "Too old"}]}, "Bad cursor Too old", ""),
        (400, {"errorMessages": [], "errors": {"jql": "Too long"}}, "Too long", ""),
        (400, {"errorMessages": [7, None], "message": {"a": 1}}, "Bad Request", ""),
    ],
)
def test_a_refusal(router, status, body, words, cause):
    content = {"json": body} if isinstance(body, dict) else {"text": body}
    router.route().respond(status, **content)
    client = Client("https://nimbus.example", Login(token="secret-token"), login_advice="")
    with pytest.raises(GadakError) as caught:
        client.get("/rest/agile/1.0/board", OBJECT)
    said = str(caught.value)
    assert f"HTTP {status}: {words}" in said.replace("): ", ": ")
    assert cause in said
    assert router.calls.call_count == 1
    assert isinstance(caught.value, TransientError) == (cause == "A firewall")


def test_a_long_page_is_cut_after_the_token_is_taken_out(router):
    router.route().respond(403, text=page("x" * 295 + "secret-token" + "y" * 9000))
    client = Client("https://nimbus.example", Login(token="secret-token"), login_advice="")
    with pytest.raises(GadakError) as caught:
        client.get("/x", OBJECT)
    assert len(str(caught.value)) < 500
    assert "secre" not in str(caught.value)


@pytest.mark.parametrize(
    "body", [{"error": SESSION_TOKEN}, {"message": NO_BASIC}, {"message": "IP not allowed"}]
)
def test_a_site_that_refuses_is_not_taken_for_a_wrong_address(mirror, server, body):
    server.before = lambda _request: httpx.Response(403, json=body)
    result = mirror.try_sync()
    assert result.code == 1
    assert next(iter(body.values())) in result.err
    assert "No Jira answers" not in result.err


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_no_cookie_is_sent_back(mirror, server, site, router):
    def with_session(request):
        if "Cookie" in request.headers:
            return httpx.Response(401)
        response = server(request)
        response.headers["Set-Cookie"] = "JSESSIONID=1A2B; Path=/"
        return response

    site.create("NMB", "One")
    router.route().mock(side_effect=with_session)
    assert mirror.sync()["added"] == 1
