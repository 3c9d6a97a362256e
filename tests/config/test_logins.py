import pytest

from gadak.base.errors import GadakError, UsageError
from gadak.config.addresses import site_url
from gadak.config.credentials import Login
from gadak.config.file import Config
from gadak.config.logins import find_login
from gadak.sources.jira.scope import Scope
from gadak.sync.sites import jira_source

SITE = "https://example.atlassian.net"


@pytest.mark.parametrize(
    ("pasted", "site"),
    [
        (" Example.atlassian.net/ ", SITE),
        (f"{SITE}/browse/NMB-1?focusedCommentId=2", SITE),
        (f"{SITE}/jira/software/projects/NMB/boards/1", SITE),
        ("https://example.com:443/jira/", "https://example.com/jira"),
        ("https://example.com/jira/browse/NMB-1", "https://example.com/jira"),
        ("http://localhost:8080/secure/Dashboard.jspa", "http://localhost:8080"),
    ],
)
def test_any_link_into_a_site_names_it(pasted, site):
    assert site_url(pasted) == site


@pytest.mark.parametrize("text", ["ftp://example.com", "my site", "https://", "https://a:secret@b"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(UsageError) as raised:
        site_url(text)
    assert "secret" not in str(raised.value)


def test_a_flag_beats_the_environment_which_beats_the_file(monkeypatch):
    config = Config(jira={"url": "https://file.example"})
    sites = [jira_source(config, Scope()).site]
    monkeypatch.setenv("JIRA_URL", "https://env.example")
    sites.append(jira_source(config, Scope()).site)
    sites.append(jira_source(config, Scope(), url="flag.example").site)
    assert sites == ["https://file.example", "https://env.example", "https://flag.example"]


def test_a_stored_token_goes_only_to_its_own_site():
    config = Config(jira={"url": SITE, "user": "me", "token_command": "echo secret"})
    assert find_login(config, config.jira, SITE) == Login("me", "secret")
    assert find_login(config, config.jira, "https://other.example") == Login()


def test_a_failing_token_command_is_an_error_and_not_an_anonymous_sync():
    config = Config(jira={"url": SITE, "token_command": "exit 3"})
    with pytest.raises(GadakError, match="status 3"):
        find_login(config, config.jira, SITE)
