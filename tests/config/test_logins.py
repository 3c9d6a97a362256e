import base64

import pytest

from gadak.base.errors import GadakError
from gadak.config.credentials import Login
from gadak.config.file import Config, load_config
from gadak.config.logins import find_login
from gadak.sources.jira.scope import Scope
from gadak.sync.jira import jira_source

SITE = "https://example.atlassian.net"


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


@pytest.mark.parametrize(
    ("password", "sent"),
    [
        ("crème-brûlée", b"cr\xe8me-br\xfbl\xe9e"),
        ("cre\u0300me", b"cr\xe8me"),
        ("비밀번호", "비밀번호".encode()),
    ],
)
def test_a_password_is_sent_as_data_center_reads_it(password, sent):
    header = Login("ada", password).headers(SITE)["Authorization"]
    assert base64.b64decode(header.removeprefix("Basic ")) == b"ada:" + sent


def test_a_client_certificate_is_found_beside_the_config(configure, home):
    configure(f'[jira]\nurl = "{SITE}"\nclient_certificate = "me.pem"\nclient_key = "me.key"')
    config = load_config()
    assert find_login(config, config.jira, SITE).certificate == (home / "me.pem", home / "me.key")
    assert find_login(config, config.jira, "https://other.example").certificate is None
