import os
import re
import shlex

import httpx
import pytest

from gadak.config.file import load_config
from tests.support.mirror import gadak
from tests.support.wiki import Wiki, WikiServer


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


def refuse(server, part, response):
    server.before = lambda request: response if part in request.url.path else None


def test_all_that_a_sync_needs_is_tried(server, site, configure):
    site.sprint("NMB", "Sprint 1")
    wiki = WikiServer(Wiki(site), cloud=True)
    wiki.wiki.page("ENG", "Home")
    server.before = lambda request: wiki(request) if "/wiki/" in request.url.path else None
    configure(f'[confluence]\nurl = "{wiki.url}"\nspaces = ["ENG"]')
    said = gadak("init", "--url", server.url).err
    works = re.findall(r"(?m)^(.*): works\.$", said)
    boards = ["Boards", "Board by id", "Sprints", "Board columns"]
    assert works == ["Search", "Changelog", *boards, "Confluence"]
    configure(f'[confluence]\nurl = "{wiki.url}"\nspaces = ["ENG", "GONE"]')
    assert "shows no space GONE" in gadak("init", "--url", server.url).err


@pytest.mark.parametrize(
    ("response", "missing"),
    [
        (httpx.Response(401), "read:board-scope:jira-software and read:project:jira"),
        (httpx.Response(401, json={"message": "scope does not match"}), "read:board-scope:"),
        (httpx.Response(403, json={"message": "No licence"}), "access to Jira Software"),
    ],
)
def test_what_boards_lack_is_a_warning(server, response, missing):
    refuse(server, "/agile/", response)
    result = gadak("init", "--url", server.url)
    assert (result.code, load_config().jira.url) == (0, server.url)
    assert re.search(f"warning: Boards: .*{missing}", result.err)


@pytest.mark.parametrize("dialect", ["cloud"])
def test_init_and_sync_name_the_scope_for_a_single_board(server, site, mirror):
    site.board("NMB")
    no_scope = httpx.Response(401, json={"message": "Unauthorized; scope does not match"})
    server.before = lambda request: request.url.path.endswith("/board/1") and no_scope
    said = gadak("init", "--url", server.url).err
    assert re.search("warning: Board by id: .*read:issue-details:jira", said)
    assert "read:issue-details:jira" in mirror.try_sync("--board", "1").err


@pytest.mark.parametrize("dialect", ["cloud"])
def test_without_search_nothing_is_written(server, home):
    refuse(server, "/search/jql", httpx.Response(401))
    result = gadak("init", "--url", server.url)
    assert (result.code, list(home.iterdir())) == (1, [])
    assert "needs read:jira-work" in result.err


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_login_is_kept_for_its_own_site_alone(server, configure, tmp_path):
    configure('[Jira]\nURL = "https://old.example"\ntoken-command = "echo old"')
    assert gadak("init", "--url", server.url, "--client-certificate", "me.pem").code == 0
    assert gadak("init", "--url", server.url).code == 0
    jira = load_config().jira
    assert (jira.url, jira.token_command) == (server.url, None)
    assert jira.client_certificate == str(tmp_path / "me.pem")
