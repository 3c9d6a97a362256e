import os
import shlex

import pytest

from gadak.config.file import load_config
from tests.support.mirror import gadak


@pytest.fixture(autouse=True)
def one_issue(site):
    site.create("NMB", "One")


def test_after_init_a_bare_sync_works(server, home, monkeypatch):
    url, token = f"{server.url}/browse/NMB-1", os.environ["JIRA_API_TOKEN"]
    result = gadak("init", "--url", url, "--project", "nmb", "--save-token")
    assert result.code == 0, result.err
    monkeypatch.delenv("JIRA_API_TOKEN")
    monkeypatch.delenv("JIRA_USER", raising=False)
    assert gadak("sync", "--json").json["total"] == 1
    holders = [file.name for file in home.iterdir() if token.encode() in file.read_bytes()]
    assert holders == ["config.token"]
    assert os.name == "nt" or (home / "config.token").stat().st_mode & 0o777 == 0o600


def test_other_settings_and_comments_stay(server, configure, home):
    configure("# mine\nstale_days = 3\n[jira]\njql = 'labels = x'\n")
    assert gadak("init", "--url", server.url).code == 0
    config = load_config()
    assert (config.stale_days, config.jira.jql, config.jira.url) == (3, "labels = x", server.url)
    assert "# mine" in (home / "config.toml").read_text()


def test_an_unknown_project_writes_nothing(server, home):
    result = gadak("init", "--url", server.url, "--project", "NBM")
    assert (result.code, list(home.iterdir())) == (1, [])
    assert "Did you mean NMB?" in result.err


def test_a_wrong_token_writes_nothing(server, home, monkeypatch):
    monkeypatch.setenv("JIRA_API_TOKEN", "a-wrong-token")
    result = gadak("init", "--url", server.url, "--save-token")
    assert (result.code, list(home.iterdir())) == (1, [])
    assert "wrong or has expired" in result.err


def test_the_next_step_can_be_pasted_and_names_what_it_needs(server, tmp_path):
    path = str(tmp_path / "my mirror.db")
    said = gadak("init", "--url", server.url, "--db", path).err
    assert shlex.split(said.partition("Next: ")[2]) == ["gadak", "sync", "--db", path]
    assert "was not saved" in said
