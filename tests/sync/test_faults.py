import json
import re

import httpx
import pytest

from gadak.sources.jira.source import JiraSource
from gadak.store import connection
from gadak.store import issues as issue_store
from tests.support.faults import answer, break_issues, downloaded, populate


@pytest.fixture
def small_batches(monkeypatch, configure):
    monkeypatch.setattr(JiraSource, "batch_size", 2)
    configure("[jira]\nworkers = 1")


def tamper(server, change):
    """`change` edits each reply that brings whole issues."""

    def before(request):
        if not downloaded(request):
            return None
        server.before = None
        reply = server(request).json()
        server.before = before
        change(reply)
        return httpx.Response(200, content=json.dumps(reply))

    server.before = before


def test_passing_faults_are_announced_and_retried_in_smaller_batches(mirror, server, site):
    populate(site, 8)
    busy = httpx.Response(429, headers={"Retry-After": "7"})
    answer(server, busy, httpx.ReadTimeout(""), httpx.Response(200, text='{"issues": [{'))
    result = mirror.try_sync()
    assert (result.code, len(mirror.keys())) == (0, 8)
    assert "rate limiting requests (HTTP 429). Waiting 7 s" in result.err
    assert [len(ids) for ids in map(downloaded, server.requests) if ids][:4] == [8, 8, 2, 1]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_issue_errors_are_asked_for_again(mirror, server, site):
    populate(site, 4)

    def only_one_fits(reply):
        rest, reply["issues"] = reply["issues"][1:], reply["issues"][:1]
        reply["issueErrors"] = [{"id": each["id"], "errorMessage": "Too big"} for each in rest]

    tamper(server, only_one_fits)
    assert mirror.sync()["added"] == 4


@pytest.mark.parametrize("sent", [0, 3])
def test_issues_that_a_reply_leaves_out_are_asked_for_again(mirror, server, site, sent):
    populate(site, 8)
    tamper(server, lambda reply: reply.update(issues=reply["issues"][:sent]))
    assert mirror.sync()["added"] == 8


def test_many_listed_issues_that_never_come_are_no_success(mirror, server, site, monkeypatch):
    populate(site, 21)
    tamper(server, lambda reply: reply.update(issues=[]))
    with monkeypatch.context() as patch:
        patch.setattr(server, "find", lambda _call, _wanted: None)
        result = mirror.try_sync()
    assert result.code == 1 and "listed 21 new issues" in result.err
    server.before = None
    assert mirror.sync()["added"] == 21


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize(
    "odd",
    [{"fields": None}, {"fields": "text"}, {"changelog": "text"}, {"changelog": [1]}, {"id": None}],
)
def test_an_odd_wrapper_costs_no_other_issue(mirror, server, site, odd):
    bad, _ = populate(site, 2)
    tamper(server, lambda reply: [i.update(odd) for i in reply["issues"] if i["id"] == bad.id])
    result = mirror.try_sync("--json")
    assert mirror.keys() | {each["key"] for each in result.json["failed"]} == {"NMB-1", "NMB-2"}
    assert mirror.keys() >= {"NMB-2"}


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_list_that_stays_shorter_than_its_total_is_a_caveat(mirror, server, site):
    site.create("NMB", "One").comment("Shown")
    tamper(server, lambda reply: reply["issues"][0]["fields"]["comment"].update(total=3))
    mirror.sync()
    assert "1 of 3 comments" in mirror.value("select message from caveats")


def test_a_shorter_changelog_is_refused_until_full_accepts_it(mirror, site):
    issue = site.create("NMB", "One").transition("In Progress").transition("In Review")
    mirror.sync()
    del issue.history[0]
    issue.comment("Trimmed")
    result = mirror.try_sync()
    assert (result.code, mirror.value("select count(*) from changelog")) == (1, 2)
    assert "`sync --full` accepts it" in result.err
    mirror.sync("--full")
    assert mirror.value("select count(*) from changelog") == 1


@pytest.mark.parametrize("error", [OverflowError("too large"), KeyError("status")])
@pytest.mark.parametrize("dialect", ["cloud"])
def test_an_issue_that_cannot_be_stored_fails_alone(mirror, site, monkeypatch, error):
    for number in range(6):
        site.create("NMB", "One", assignee=f"Person {number}")
    write = issue_store.write_issues

    def fail_on_the_third(db, batch, *args, **options):
        derived = write(db, batch, *args, **options)
        if any(issue.key == "NMB-3" for issue in batch):
            raise error
        return derived

    with monkeypatch.context() as patch:
        patch.setattr(issue_store, "write_issues", fail_on_the_third)
        result = mirror.try_sync("--json")
    assert [each["key"] for each in result.json["failed"]] == ["NMB-3"]
    assert (result.code, len(mirror.keys())) == (1, 5)
    assert mirror.value("select count(*) from users where name like 'Person%'") == 5
    assert mirror.rows("select code, issues from caveats") == [("unread_issues", 1)]
    assert mirror.sync()["added"] == 1


@pytest.mark.parametrize("mirrored", [False, True])
def test_an_issue_that_keeps_failing_can_be_left_out(mirror, server, site, configure, mirrored):
    bad, _ = populate(site, 2)
    if mirrored:
        mirror.sync()
    break_issues(server, [bad.edit(summary="Broken")])
    [setting] = re.findall(r'jql = ".*"', mirror.try_sync().err)
    configure(f"[jira]\n{setting}")
    mirror.sync()
    assert mirror.keys() == {"NMB-2"}


def test_a_site_that_delivers_nothing_is_given_up_on(mirror, server, site, waits):
    break_issues(server, populate(site, 60))
    result = mirror.try_sync()
    assert result.code == 1
    assert "Gave up" in result.err and "HTTP 500" in result.err
    assert sum(waits) < 60
    server.before = None
    assert mirror.sync()["added"] == 60


def test_a_server_error_cannot_ask_for_a_day_of_waiting(mirror, server, site, waits):
    populate(site, 2)
    answer(server, httpx.Response(500, headers={"Retry-After": "86400"}))
    result = mirror.try_sync()
    assert (result.code, waits) == (1, [])
    assert "1440 minutes" in result.err


def test_an_unreadable_issue_is_named_kept_and_tried_again(mirror, server, site):
    break_issues(server, populate(site, 3)[1:2])
    result = mirror.try_sync()
    assert (result.code, mirror.keys()) == (1, {"NMB-1", "NMB-3"})
    assert f"NMB-2: {server.url} failed with HTTP 500" in result.err
    assert "  NMB-2: " in mirror.run("status").out
    server.before = None
    site.advance(hours=13)
    assert mirror.sync()["added"] == 1
    assert mirror.run("status", "--json").json["failed"] == []


def fail_whenever_named(server, issues, status):
    """Search still lists these issues, but any request for one of them by id fails."""
    ids = {issue.id for issue in issues}

    def before(request):
        named = json.loads(request.content or "{}").get("issueIdsOrKeys", [])
        named += [*downloaded(request), request.url.path.rpartition("/")[2]]
        return ids.intersection(named) and httpx.Response(status)

    server.before = before


@pytest.mark.parametrize("status", [400, 500])
def test_the_advice_for_mirrored_issues_that_break_leads_back_to_success(
    mirror, server, site, configure, status
):
    first, broken, also_broken, gone, outside = populate(site, 5)
    configure(f"""[jira]\njql = 'key != "{outside.key}" ORDER BY key'""")
    mirror.sync()
    site.advance(hours=1)
    for issue in (first, broken, also_broken):
        issue.comment("News")
    gone.delete()
    fail_whenever_named(server, [broken, also_broken], status)
    result = mirror.try_sync()
    assert (result.code, mirror.issue(first.key)["comment_count"]) == (1, 1)
    assert mirror.keys() == {"NMB-1", "NMB-2", "NMB-3"}
    configure("[jira]\n" + re.search('jql = ".*"', result.err)[0])
    # The run that meets the new scope need not be the one that settles it.
    answer(server, httpx.Response(401), when=downloaded)
    assert mirror.try_sync().code == 1
    fail_whenever_named(server, [broken, also_broken], status)
    mirror.sync()
    assert mirror.keys() == {"NMB-1"}


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_site_that_describes_no_issue_is_not_asked_for_them_all(mirror, server, site):
    issues = populate(site, 12)
    mirror.sync()
    fail_whenever_named(server, issues, 500)
    result = mirror.try_sync()
    assert (result.code, len(mirror.keys())) == (1, 12)
    assert "HTTP 500" in result.err and "Fetching" not in result.err


def test_a_run_of_unreadable_issues_holds_up_nothing_else(mirror, server, site):
    issues = populate(site, 24)
    break_issues(server, issues[:6])
    assert mirror.try_sync().code == 1
    assert mirror.keys() == {issue.key for issue in issues[6:]}
    issues[-1].delete()
    result = mirror.try_sync("--json")
    assert (result.code, result.json["removed"], len(result.json["failed"])) == (1, 1, 6)


def nested(depth):
    node = {"type": "text", "text": "deep"}
    for _ in range(depth):
        node = {"type": "blockquote", "content": [node]}
    return node | {"type": "doc"}


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize("description", [nested(101), nested(400), {"type": "doc", "content": [7]}])
def test_a_malformed_description_costs_only_itself(mirror, server, site, description):
    bad, _ = populate(site, 2)
    fields = {"description": description}
    tamper(server, lambda r: [i["fields"].update(fields) for i in r["issues"] if i["id"] == bad.id])
    mirror.sync()
    assert (mirror.keys(), mirror.issue("NMB-1")["description_text"]) == ({"NMB-1", "NMB-2"}, "")
    assert "NMB-1: description" in mirror.value("select message from caveats")


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize(
    ("fields", "cause"), [({"created": "yesterday"}, "yesterday"), ({"status": {}}, "status")]
)
def test_a_malformed_issue_fails_alone(mirror, server, site, fields, cause):
    bad, _ = populate(site, 2)
    tamper(server, lambda r: [i["fields"].update(fields) for i in r["issues"] if i["id"] == bad.id])
    result = mirror.try_sync("--json")
    assert (result.code, mirror.keys()) == (1, {"NMB-2"})
    [failed] = result.json["failed"]
    assert failed["key"] == "NMB-1" and cause in failed["error"]


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize("deleted", [False, True])
def test_a_404_for_its_comments_drops_an_issue_only_if_it_is_gone(mirror, server, site, deleted):
    issue = site.create("NMB", "Talkative")
    for number in range(21):
        issue.comment(f"Comment {number}")

    def before(request):
        if not request.url.path.endswith("/comment"):
            return None
        return issue.delete() if deleted else httpx.Response(404)

    server.before = before
    failed = mirror.try_sync("--json").json["failed"]
    assert [each["key"] for each in failed] == ([] if deleted else ["NMB-1"])


@pytest.mark.parametrize("lapses_at", ["/serverInfo", "/search"])
def test_an_expired_token_is_a_login_error_and_removes_nothing(
    mirror, server, site, waits, lapses_at
):
    populate(site, 2)
    mirror.sync()
    before = mirror.dump()
    server.before = lambda r: lapses_at in r.url.path and setattr(server, "token", "another")
    result = mirror.try_sync("--allow-removal")
    assert (result.code, waits, mirror.dump()) == (1, [], before)
    assert "the token is wrong or has expired" in result.err


def test_a_login_page_is_named(mirror, server):
    server.before = lambda _: httpx.Response(200, html="<html>Sign in</html>")
    result = mirror.try_sync()
    assert (result.code, len(result.err.splitlines())) == (1, 1)
    assert "login page" in result.err


@pytest.mark.parametrize(
    ("args", "cause"),
    [(("--jql", "colour = red"), "rejected the JQL"), (("--project", "ZZ"), "no project ZZ")],
)
def test_a_bad_scope_is_named_and_removes_nothing(mirror, site, args, cause):
    populate(site, 1)
    mirror.sync()
    result = mirror.try_sync(*args)
    assert (result.code, mirror.keys()) == (1, {"NMB-1"})
    assert cause in result.err
    assert mirror.sync("--project", "NMB")["total"] == 1


@pytest.mark.usefixtures("small_batches")
def test_ctrl_c_keeps_what_was_written_and_the_next_run_resumes(mirror, server, site):
    last = populate(site, 6)[-1]
    answer(server, KeyboardInterrupt(), when=lambda request: last.id in downloaded(request))
    result = mirror.try_sync()
    assert (result.code, len(mirror.keys())) == (130, 4)
    assert "Stopped" in result.err
    assert "incomplete" in mirror.run("sql", "select 1").err
    assert mirror.sync()["fetched"] == 2


@pytest.mark.usefixtures("small_batches")
def test_a_full_disk_leaves_a_sound_file_and_the_next_run_resumes(mirror, site, monkeypatch):
    mirror.sync("--jql", f"project = {site.project('NMB').key}")
    for issue in populate(site, 8)[4:]:
        issue.edit(description="word " * 20_000)
    pages, connect = mirror.value("pragma page_count") + 2, connection._connect

    def cramped(path):
        db = connect(path)
        db.execute(f"pragma max_page_count = {pages}")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(connection, "_connect", cramped)
        result = mirror.try_sync()
    assert (result.code, len(mirror.keys())) == (1, 4)
    assert "Free some disk space" in result.err
    assert mirror.sync()["fetched"] == 4
    assert mirror.run("verify", "--url", mirror.url).code == 0


def test_a_broken_board_is_named_and_stops_nothing(site, server, mirror):
    site.create("NMB", "One", sprints=["Sprint 1"])
    server.before = lambda request: "/agile/" in request.url.path and httpx.Response(500)
    result = mirror.try_sync()
    assert (result.code, mirror.issue("NMB-1")["sprint_name"]) == (0, "Sprint 1")
    assert "Sprints may be out of date" in result.err
