"""A list that fails costs that list, is named, and is asked for again."""

import httpx
import pytest

from gadak.sources.jira import side_lists
from tests.support.mirror import BOOKKEEPING


def failing(server, ending, status, **content):
    server.before = lambda r: r.url.path.endswith(ending) and httpx.Response(status, **content)


def codes(mirror):
    return mirror.column("select code from caveats where code like 'unread%'")


@pytest.fixture
def story(site):
    epic = site.create("NMB", "Plan", type="Epic")
    site.create("OPS", "Other", fix_versions="9.0")
    return site.create("NMB", "Build", parent=epic, sprints="S1", fix_versions="1.0")


@pytest.mark.parametrize(
    ("path", "status", "name", "code"),
    [
        ("/NMB/versions", 400, "versions of project NMB", "unread_versions"),
        ("/priority", 401, "priorities", "unread_catalogs"),
        ("/field", 500, "fields", "unread_catalogs"),
        ("/1.0/board", 403, "boards of project NMB", "unread_sprints"),
        ("/board/1/sprint", 500, "sprints of board 1", "unread_sprints"),
        ("/board/1/configuration", 401, "configuration of board 1", "unread_boards"),
    ],
)
@pytest.mark.parametrize("dialect", ["cloud"])
def test_the_rest_is_derived_and_the_next_sync_makes_up_for_it(
    server, mirror, story, path, status, name, code
):
    failing(server, path, status)
    for _ in range(2):
        result = mirror.try_sync()
        assert (result.code, codes(mirror)) == (0, [code]), result.err
        assert name in result.err and f"HTTP {status}" in result.err
    assert f"  {name}: " in mirror.run("status").out
    assert len(mirror.keys()) == 3 and mirror.rows("select * from outdated_issues") == []
    server.before = None
    assert "warning: " not in mirror.try_sync().err
    assert codes(mirror) == []
    skip = {*BOOKKEEPING, "fields"}  # which also keeps what the values said of an unlisted field
    mended = mirror.dump(skip)
    mirror.path = mirror.path.with_name("fresh.db")
    mirror.sync()
    assert mended == mirror.dump(skip)


@pytest.mark.parametrize("dialect", ["cloud"])
def test_an_anonymous_user_needs_no_priorities(server, mirror, story, monkeypatch):
    server.token = None
    monkeypatch.delenv("JIRA_API_TOKEN")
    monkeypatch.delenv("JIRA_USER", raising=False)
    failing(server, "/priority", 401)
    assert (mirror.sync()["total"], codes(mirror)) == (3, ["unread_catalogs"])


@pytest.mark.parametrize("sprints", [None, "S1"])
@pytest.mark.parametrize("dialect", ["cloud"])
def test_anonymous_users_hear_of_closed_boards_only_if_there_are_sprints(
    site, server, mirror, monkeypatch, sprints
):
    site.create("NMB", "One", sprints=sprints)
    server.token = None
    monkeypatch.delenv("JIRA_API_TOKEN")
    monkeypatch.delenv("JIRA_USER", raising=False)
    server.before = lambda r: "/agile/" in r.url.path and httpx.Response(401)
    mirror.sync()
    assert codes(mirror) == (["unread_sprints"] if sprints else [])


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize("said", [{}, {"json": {"message": "Unauthorized; scope does not match"}}])
def test_a_token_without_the_agile_scopes_is_told_which(site, server, mirror, story, said):
    for number in range(12):
        site.create(f"P{number}", "One")
    site.advance(hours=13)
    server.before = lambda r: "/agile/" in r.url.path and httpx.Response(401, **said)
    result = mirror.try_sync()
    assert result.code == 0
    assert "read:board-scope:jira-software" in result.err
    assert "read:sprint:jira-software" in result.err
    assert mirror.sync()["requests"] <= 12


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_login_that_lapses_at_a_list_ends_the_run(server, mirror, story):
    server.before = lambda r: "/versions" in r.url.path and setattr(server, "token", "another")
    result = mirror.try_sync()
    assert result.code == 1 and "login" in result.err


@pytest.mark.parametrize("odd", [{"name": "No id"}, "text"])
@pytest.mark.parametrize("dialect", ["cloud"])
def test_an_odd_entry_costs_only_itself(server, mirror, story, odd):
    good = {"id": 8, "name": "Good", "state": "future"}
    failing(server, "/board/1/sprint", 200, json={"values": [odd, good], "isLast": True})
    result = mirror.try_sync()
    assert result.code == 0 and "sprints of board 1" in result.err
    assert mirror.value("select name from sprints where id = '8'") == "Good"


@pytest.mark.parametrize("odd", [{"endDate": "20245-01-01T00:00:00.000Z"}, {"goal": ["a list"]}])
@pytest.mark.parametrize("dialect", ["cloud"])
def test_an_odd_value_of_a_sprint_costs_only_itself(server, mirror, story, odd):
    sprint = {"id": 7, "name": "Far", "state": "future"}
    failing(server, "/board/1/sprint", 200, json={"values": [sprint | odd], "isLast": True})
    result = mirror.try_sync()
    assert result.code == 0 and f"sprint 7: {next(iter(odd))}" in result.err
    assert mirror.rows("select name, end_at, goal from sprints where id = '7'") == [
        ("Far", None, None)
    ]
    failing(server, "/board/1/sprint", 200, json={"values": [sprint], "isLast": True})
    mirror.sync("--full")
    assert mirror.rows("select * from caveats") == []


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_kind_of_list_that_keeps_failing_is_given_up(site, server, mirror, configure):
    configure("[jira]\nworkers = 1")
    for number in range(14):
        site.create(f"P{number}", "One")
    failing(server, "/versions", 400)
    mirror.sync()
    asked = [request for request in server.requests if request.url.path.endswith("/versions")]
    assert len(asked) == side_lists.MAX_FAILURES_IN_A_ROW
    assert len(mirror.run("status", "--json").json["unread_lists"]) == 14


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize("part", ["/priority", "/agile/"])
def test_a_list_that_refuses_a_good_login_is_quoted(site, server, mirror, monkeypatch, part):
    monkeypatch.setenv("JIRA_USER", "ada@nimbus.example")
    monkeypatch.setenv("JIRA_API_TOKEN", "good-token")
    server.token = "good-token"
    site.create("NMB", "One", sprints=["Sprint 1"])
    refusal = {"message": "Ask your admin"}
    server.before = lambda request: part in request.url.path and httpx.Response(401, json=refusal)
    result = mirror.try_sync()
    assert result.code == 0
    assert "takes the login, but not for this list (HTTP 401: Ask your admin)" in result.err
