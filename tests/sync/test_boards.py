"""Filters, boards and their sprints."""

import json

import pytest

from gadak.demo.catalog import STORY_POINTS


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_board_has_its_filter_columns_and_estimation_field(site, mirror):
    site.create("NMB", "One")
    board = site.board("NMB", "kanban")
    board.sub_query, board.estimation_field = "labels = live", STORY_POINTS
    board.columns = {"Backlog": [], "Doing": ["3", "10002"], "Done": ["10001"]}
    site.board("ELSEWHERE")
    mirror.sync()
    assert mirror.rows("select * from boards") == [
        ("1", "NMB kanban board", "kanban", board.filter.id, "labels = live", STORY_POINTS)
    ]
    assert mirror.rows("select position, name, status_id from board_columns order by 1, 3") == [
        (1, "Backlog", None),
        (2, "Doing", "10002"),
        (2, "Doing", "3"),
        (3, "Done", "10001"),
    ]
    saved = mirror.rows("select jql, owner from filters where id = ?", board.filter.id)
    assert saved == [(board.filter.jql, "Site Admin")]
    estimation = "select estimation_field from projects where key = 'NMB'"
    assert mirror.value(estimation) == STORY_POINTS
    site.board("NMB").estimation_field = "timeoriginalestimate"
    mirror.sync("--full")
    assert mirror.value(estimation) is None


def test_favourites_and_the_filters_that_they_name_are_followed(site, mirror, dialect):
    site.create("NMB", "One")
    deepest, unrelated = (
        site.add_filter("Deepest", "labels = a"),
        site.add_filter("Far", "labels = b"),
    )
    inner = site.add_filter("Inner", f"filter = {deepest.id} OR filter = 404")
    outer = site.add_filter("Outer", f"savedFilter in ({inner.id})", favourite=True)
    deepest.jql += f" AND filter != {outer.id}"
    site.add_filter("Broken", "filter = = 1", favourite=True)
    mirror.sync()
    expected = {"Deepest": 0, "Inner": 0, "Outer": 1, "Broken": 1}
    if dialect == "cloud":
        expected[unrelated.name] = 0
    assert dict(mirror.rows("select name, favourite from filters")) == expected


@pytest.mark.parametrize("dialect", ["cloud"])
def test_they_are_refreshed_daily_and_cost_a_quiet_sync_nothing(site, mirror):
    for number in range(8):
        site.create(f"P{number}", "One")
        site.board(f"P{number}")
    saved = [site.add_filter(f"F{n}", "labels = a", favourite=True) for n in range(120)]
    site.advance(hours=13)
    mirror.sync()
    site.board("P0").listed = saved[0].listed = False
    saved[1].jql = "labels = b"
    assert mirror.sync()["requests"] <= 12
    assert mirror.value("select count(*) from boards") == 8
    site.advance(days=1)
    mirror.sync()
    assert mirror.value("select count(distinct board_id) from board_columns") == 7
    assert mirror.value("select count(*) from boards") == 7
    query = "select jql, count(*) from filters where favourite group by 1"
    assert dict(mirror.rows(query)) == {"labels = a": 118, "labels = b": 1}


@pytest.mark.parametrize("board_is", ["team-managed", "private"])
@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_sprint_that_only_history_names_is_found(site, mirror, board_is):
    board = site.board("NMB", "simple" if board_is == "team-managed" else "scrum")
    board.listed = board_is != "private"
    sprint = site.add_sprint(board, "S1")
    issue = site.create("NMB", "One").edit(sprints=sprint)
    site.start_sprint(sprint)
    issue.edit(sprints=None)
    site.complete_sprint(sprint)
    site.add_sprint(board, "Still empty")
    mirror.sync()
    only_on_the_board = {"Still empty": "future"} if board.listed else {}
    assert (
        dict(mirror.rows("select name, state from sprints")) == {"S1": "closed"} | only_on_the_board
    )
    assert mirror.column("select committed from sprint_issues") == [1]


def test_the_account_and_the_jql_names_of_fields_are_stored(site, mirror):
    site.create("NMB", "One")
    mirror.sync()
    [(account_id, zone)] = mirror.rows("select account_id, account_zone from sync_state")
    assert (account_id, zone) == (mirror.issue("NMB-1")["reporter_id"], "America/Los_Angeles")
    names = json.loads(mirror.value("select jql_names from fields where id = ?", STORY_POINTS))
    assert names == [f"cf[{STORY_POINTS.removeprefix('customfield_')}]", "Story Points"]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_filters_name_is_sent_as_text(site, server, mirror):
    site.create("NMB", "One")
    site.add_filter("[Team] Bugs - open", "project = NMB")
    assert mirror.sync("--filter", "[Team] Bugs - open")["total"] == 1
    [asked] = [r.url.params for r in server.requests if "filterName" in r.url.params]
    assert (asked["filterName"], asked["isSubstringMatch"]) == ("[Team] Bugs - open", "true")


@pytest.mark.parametrize("board_is", ["shared", "private"])
def test_the_next_sync_sees_a_sprint_start_and_close(site, mirror, board_is):
    board = site.board("NMB")
    board.listed = board_is == "shared"
    sprint = site.add_sprint(board, "S1")
    site.create("NMB", "One", sprints=sprint)
    site.advance(days=1)
    mirror.sync()
    for step, function in ((site.start_sprint, "open"), (site.complete_sprint, "closed")):
        step(sprint)
        assert mirror.sync()["updated"] == 0
        assert "NMB-1" in mirror.run("jql", f"sprint in {function}Sprints()").out
    assert mirror.rows("select committed, carried_over from sprint_issues") == [(1, 1)]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_only_a_board_with_an_open_sprint_costs_requests(site, server, mirror):
    for number in range(60):
        site.complete_sprint(site.start_sprint(site.sprint("NMB", f"Old {number}")))
    site.create("NMB", "One", sprints=site.start_sprint(site.sprint("NMB", "Running")))
    site.sprint("NMB", "Coming")
    site.create("OPS", "Two", sprints="Past")
    site.complete_sprint(site.start_sprint("Past"))
    mirror.sync()
    server.requests.clear()
    mirror.sync()
    asked = [request.url.path for request in server.requests if "/agile/" in request.url.path]
    assert sorted(asked) == [f"/rest/agile/1.0/board/1/{of}" for of in ("configuration", "sprint")]
