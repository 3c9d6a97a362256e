import json
from types import SimpleNamespace

import httpx
import pytest

from gadak.sync import runs
from tests.conftest import TOKEN
from tests.support.damage import damage
from tests.support.mirror import Mirror
from tests.support.wiki import Wiki, WikiServer

cloud_only = pytest.mark.parametrize("dialect", ["cloud"])


@pytest.fixture
def wiki(site):
    site.create("NMB", "An issue")
    return Wiki(site)


@pytest.fixture
def served(wiki, dialect, server, configure, monkeypatch):
    """On Cloud, the address and the login are Jira's."""
    served = WikiServer(wiki, cloud=dialect == "cloud", token=TOKEN)
    served.page_cap = 2
    server.before = lambda r: served(r) if str(r.url).startswith(served.url) else None
    configure('[confluence]\nspaces = "ENG"')
    if dialect != "cloud":
        monkeypatch.setenv("CONFLUENCE_URL", f"{served.url}/display/ENG/Home")
        monkeypatch.setenv("CONFLUENCE_API_TOKEN", TOKEN)
    return served


def sync(mirror, *args):
    return mirror.sync("--source", "confluence", *args)


@pytest.mark.parametrize(
    "lacks", ["^$", "scan|/pages/.*comments", "scan|search|v2/[a-z]+-comments$", "child|current"]
)
def test_comments_are_followed_and_a_quiet_run_takes_no_body(mirror, wiki, served, lacks):
    served.lacks, served.next_host = lacks, "https://elsewhere.example"
    page, *_ = [wiki.page("ENG", f"Page {n}") for n in range(5)]
    wiki.comment(page, "inline", inline=True)
    reply = wiki.comment(wiki.comment(wiki.comment(page, "root"), "reply"), "deep")
    assert sync(mirror)["added"] == 5
    wiki.site.advance(minutes=5)
    wiki.edit(reply, "edited")
    assert sync(mirror)["fetched"] == 1
    said = "select body_text from comments order by id"
    assert mirror.column(said) == ["inline", "root", "reply", "edited"]
    wiki.purge(reply)
    wiki.site.advance(days=1)
    assert sync(mirror)["fetched"] == 1
    assert mirror.column(said) == ["inline", "root", "reply"]
    served.bodies_sent.clear()
    assert sync(mirror)["fetched"] == 0
    assert served.bodies_sent == []


def test_moves_archiving_and_the_trash(mirror, wiki, served, tmp_path):
    top, moved, old, trashed, left = (wiki.page("ENG", title) for title in "abcde")
    wiki.page("OPS", "Outside")
    sync(mirror)
    moved.parent, old.status, trashed.status, left.space = top, "archived", "trashed", "OPS"
    assert len(mirror.run("verify", "--url", mirror.url, "--source", "confluence").lines) == 5
    wiki.site.advance(days=1)
    sync(mirror)
    assert mirror.rows("select parent_id, status from pages order by item_id") == [
        (None, "current"),
        (top.id, "current"),
        (None, "archived"),
    ]
    assert mirror.column("select reason from deleted_items order by key") == [
        "gone",
        "out_of_scope",
    ]
    fresh = Mirror(tmp_path / "fresh.db", mirror.url)
    sync(fresh)
    assert mirror.dump() == fresh.dump()
    assert mirror.run("rederive").code == 0


@cloud_only
def test_the_guard_holds(mirror, wiki, served):
    served.page_cap = 100
    pages = [wiki.page("ENG", str(n)) for n in range(25)]
    sync(mirror)
    for page in pages:
        wiki.purge(page)
    wiki.site.advance(days=1)
    assert "25 of 25 pages would be removed" in mirror.try_sync().err
    assert sync(mirror, "--allow-removal")["removed"] == 25


def test_one_bad_body_fails_alone(mirror, wiki, served):
    pages = [wiki.page("ENG", title) for title in "abc"]
    served.broken = {pages[1].id}
    result = mirror.try_sync("--source", "confluence", "--json")
    assert (result.code, result.json["added"]) == (1, 2)
    assert [each["key"] for each in result.json["failed"]] == [pages[1].id]


def test_a_wrong_token_is_no_empty_site_and_stops_no_other_source(mirror, wiki, served):
    wiki.page("ENG", "Kept")
    sync(mirror)
    served.token = "another"
    result = mirror.try_sync("--json")
    assert result.code == 1
    assert [json.loads(line)["ok"] for line in result.lines] == [True, False]
    assert "wrong or has expired" in result.err
    assert mirror.column("select kind from items order by 1") == ["issue", "page"]


@cloud_only
def test_the_wiki_is_synced_when_jira_fails(mirror, wiki, served):
    wiki.page("ENG", "Page")
    assert mirror.try_sync("--project", "NONE").code == 1
    assert mirror.column("select title from items") == ["Page"]


def test_space_keys_keep_their_case(mirror, wiki, served, configure):
    wiki.page("~mina", "Notes")
    configure('[confluence]\nspaces = ["~MINA"]')
    assert "Did you mean ~mina?" in mirror.try_sync("--source", "confluence").err
    configure('[confluence]\nspaces = ["~mina"]')
    assert sync(mirror)["added"] == 1


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_jiras_token_stays_with_jira(mirror, wiki, served, monkeypatch):
    wiki.page("ENG", "Page")
    monkeypatch.delenv("CONFLUENCE_API_TOKEN")
    assert "needs a login" in mirror.try_sync("--source", "confluence").err
    assert {request.headers.get("Authorization") for request in served.requests} == {None}


@cloud_only
def test_references_run_both_ways(mirror, site, wiki, served):
    first = wiki.page("ENG", "First", '<ac:link><ri:page ri:content-title="C++ / Go"/></ac:link>')
    wiki.comment(first, "See NMB-1")
    site.create("NMB", "Links", description=f"{served.url}/x/AwAG and https://go.example/x/net")
    query = "select key, target_key from item_refs join items on id = item_id order by 1, 2"
    assert mirror.try_sync().code == 0
    assert mirror.rows(query) == [(first.id, "NMB-1"), ("NMB-2", "393219")]
    late = wiki.page("ENG", "C++ / Go", '<a href="https://wiki.example/x/AQAG">back</a>')
    sync(mirror)
    assert {(first.id, late.id), (late.id, first.id)} < set(mirror.rows(query))
    wiki.purge(late)
    wiki.site.advance(days=1)
    sync(mirror)
    assert (first.id, late.id) not in mirror.rows(query)


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_a_listed_page_that_is_not_sent_is_no_success(mirror, wiki, served):
    served.lacks = f"content/{wiki.page('ENG', 'Withheld').id}$"
    result = mirror.try_sync("--source", "confluence")
    assert result.code == 1
    assert "does not send it" in result.err


@cloud_only
def test_watch_goes_on_without_a_source_whose_login_fails(mirror, served, monkeypatch):
    served.token, waits = "another", [None]

    def sleep(_seconds):
        if not waits:
            raise KeyboardInterrupt
        waits.pop()

    monkeypatch.setattr(runs, "time", SimpleNamespace(sleep=sleep))
    lines = mirror.try_sync("--watch", "--json").lines
    assert [json.loads(line)["source"] for line in lines] == ["jira", "confluence", "jira"]


def test_a_mirror_without_jira(mirror, wiki, served, configure, monkeypatch):
    wiki.page("ENG", "Page")
    monkeypatch.setenv("CONFLUENCE_API_TOKEN", TOKEN)
    monkeypatch.setenv("CONFLUENCE_URL", served.url)
    configure('[confluence]\nspaces = "ENG"\n[fields]\nseverity = "Severity"')
    assert "Would fetch 1 page " in mirror.run("sync", "--dry-run").err
    assert mirror.run("sync", "--json").json["added"] == 1
    assert [mirror.run(name).code for name in ("rederive", "verify", "status")] == [0, 0, 0]


def change_replies(server, served, change):
    """Pass each entry that the wiki sends through `change`."""

    def before(request):
        if not str(request.url).startswith(served.url):
            return None
        response = served(request)
        reply = response.json()
        for entry in reply.get("results", [reply]):
            change(entry)
        return httpx.Response(
            response.status_code, headers={"Date": response.headers["Date"]}, json=reply
        )

    server.before = before


def caveats(mirror):
    return dict(mirror.rows("select code, message from caveats where code not like 'no_%'"))


def test_a_quiet_sync_takes_a_few_requests_and_misses_no_edit(mirror, site, wiki, served):
    served.page_cap = 10
    pages = [wiki.page("ENG", f"Page {number}") for number in range(60)]
    roots = [wiki.comment(page, "root") for page in pages]
    elsewhere = wiki.page("OPS", "Elsewhere")
    site.advance(days=3)
    whole = sync(mirror)["requests"]
    quiet = sync(mirror)
    assert (quiet["fetched"], quiet["requests"] <= 6 < whole) == (0, True)

    wiki.edit(pages[3], "edited")
    wiki.comment(roots[7], "a reply to an old comment")
    wiki.comment(elsewhere, "not ours")
    wiki.page("ENG", "New")
    wiki.purge(pages[9])
    changed = sync(mirror)
    assert (changed["added"], changed["updated"], changed["removed"]) == (1, 2, 0)
    assert sync(mirror)["fetched"] == 0
    site.advance(days=1)
    daily = sync(mirror)
    assert (daily["fetched"], daily["removed"]) == (0, 1)


@cloud_only
def test_a_site_that_does_not_sort_is_read_to_the_end(mirror, site, wiki, served):
    served.sorts = False
    pages = [wiki.page("ENG", f"Page {number}") for number in range(6)]
    site.advance(days=3)
    sync(mirror)
    wiki.edit(pages[-1], "edited")
    assert sync(mirror)["fetched"] == 1


@cloud_only
def test_a_space_is_found_by_its_alias(mirror, wiki, served, server):
    wiki.page("ENG", "Page")
    alias = {"key": "B7", "currentActiveAlias": "ENG"}
    change_replies(server, served, lambda entry: "key" in entry and entry.update(alias))
    assert sync(mirror)["added"] == 1
    assert mirror.column("select space_key from pages") == ["ENG"]


def test_a_lost_space_costs_only_itself(mirror, wiki, served, configure):
    wiki.page("ENG", "Kept")
    hidden = wiki.page("OPS", "Hidden")
    configure('[confluence]\nspaces = "ENG, OPS"')
    sync(mirror)
    wiki.spaces.remove("OPS")
    wiki.purge(hidden)
    wiki.page("ENG", "New")
    result = mirror.try_sync("--source", "confluence")
    assert (result.code, mirror.value("select count(*) from pages")) == (1, 3)
    assert "no space OPS" in result.err and "take it out of `spaces`" in result.err
    assert "the space OPS" in caveats(mirror)["confluence_unread"]
    configure('[confluence]\nspaces = "ENG"')
    assert (sync(mirror)["removed"], caveats(mirror)) == (1, {})


def test_an_empty_page_of_results_is_not_the_end(mirror, wiki, served):
    for number in range(7):
        wiki.page("ENG", f"Page {number}")
    served.filtered = {page.id for page in list(wiki.contents.values())[:4]}
    assert sync(mirror)["added"] == 3


def test_failing_comments_cost_only_the_comments(mirror, wiki, served, server):
    page = wiki.page("ENG", "Page")
    wiki.comment(page, "kept")
    sync(mirror)
    wiki.edit(page, "edited")
    wiki.comment(page, "late")
    for number in range(3):  # These push it off the list of recent edits.
        wiki.site.advance(hours=2)
        wiki.comment(wiki.page("OPS", f"Other {number}"), "not ours")
    working = server.before
    server.before = lambda r: httpx.Response(403) if "comment" in str(r.url) else working(r)
    assert sync(mirror)["updated"] == 1
    assert (mirror.search("edited"), mirror.search("kept")) == ([page.id], [page.id])
    assert list(caveats(mirror)) == ["unread_comments"]
    server.before = working
    sync(mirror)
    assert (mirror.search("late"), caveats(mirror)) == ([page.id], {})


def test_a_bad_value_or_comment_costs_only_itself(mirror, wiki, served, server):
    page = wiki.page("ENG", "Page")
    odd, _ = wiki.comment(page, "odd"), wiki.comment(page, "plain")

    def spoil(entry):
        if entry.get("id") == page.id:
            entry["version"]["number"] = 2**63
        if entry.get("id") == odd.id:
            entry["body"] = {"storage": {"value": ["a list"]}}

    change_replies(server, served, spoil)
    assert sync(mirror)["added"] == 1
    assert mirror.column("select body_text from comments") == ["plain"]
    assert f"version, comment {odd.id}" in caveats(mirror)["confluence_parts_left_out"]
    wiki.site.advance(days=1)
    assert sync(mirror)["fetched"] == 0
    change_replies(server, served, lambda entry: None)
    sync(mirror, "--full")
    assert caveats(mirror) == {}


def test_no_damage_to_one_page_loses_another(mirror, wiki, served, server):
    served.page_cap = 100
    victim, bystander = wiki.page("ENG", "Victim", "<p>a</p>"), wiki.page("ENG", "Bystander")
    targets = [victim.id, wiki.comment(victim, "comment").id]
    sync(mirror)
    for seed in range(15):
        target = targets[seed % 2]
        change_replies(
            server, served, lambda e, s=seed, t=target: e.get("id") == t and damage(e, s)
        )
        wiki.edit(bystander, f"edit{seed}")
        assert mirror.try_sync("--source", "confluence", "--full").code in (0, 1)
        assert mirror.search(f"edit{seed}") == [bystander.id]


@cloud_only
def test_a_first_sync_that_stops_between_sources_says_so(mirror, wiki, served, monkeypatch):
    wiki.page("ENG", "Page")

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("gadak.cli.sync.print_outcome", stop)
        assert mirror.try_sync().code == 130
    assert mirror.keys() == {"NMB-1"}
    assert "incomplete: a sync of confluence" in mirror.run("sql", "select 1").err
    assert mirror.try_sync().code == 0
    assert mirror.run("sql", "select 1").err == ""
