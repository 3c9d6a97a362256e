import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest

from gadak.demo.mode import LOGIN, URL
from gadak.sources import mode as source
from gadak.sources.http import client
from gadak.store import dashboards
from tests.support.damage import damage
from tests.support.mirror import Mirror
from tests.support.mode import ModeServer, Report

CONFIG = f'[mode]\nworkspace = " Nimbus"\nurl = "{URL}/nimbus/spaces/x"\n'
QUERY = {"name": "Refunds", "sql": "select secretive -- NMB-3", "charts": [["By week", "line"]]}


@pytest.fixture
def mode(router, configure, monkeypatch):
    mode = ModeServer(datetime(2026, 3, 1, 9, tzinfo=UTC))
    mode.spaces, mode.users = {"s1": "Finance", "s2": "Growth"}, {"mina": "Mina Seo"}
    router.route(host=httpx.URL(URL).host).mock(side_effect=mode)
    configure(CONFIG)
    monkeypatch.setenv("MODE_API_TOKEN", LOGIN.user)
    monkeypatch.setenv("MODE_API_SECRET", LOGIN.token)
    monkeypatch.setattr("gadak.sync.mode.RATE_LIMIT", None)
    return mode


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path / "mirror.db")


def add(mode, name="Revenue", space="s1", **more):
    token = f"{len(mode.reports):012x}"
    mode.reports[token] = Report(token, name, space, "mina", mode.now - timedelta(days=9), **more)
    return mode.reports[token]


def sync(mirror, mode, *args, days=0, code=0):
    mode.now += timedelta(days=days)
    mode.requests.clear()
    result = mirror.run("sync", *args)
    assert result.code == code, result.err
    return result


def fail(mode, ending, status):
    mode.before = lambda r: httpx.Response(status) if r.url.path.endswith(ending) else None


def asked(mode, word):
    return sum(word in request.url.path for request in mode.requests)


def count(mirror, table="dashboards"):
    return mirror.value(f"select count(*) from {table}")


@pytest.mark.parametrize("repeats", [False, True])
def test_paging_and_null_names(mirror, mode, repeats):
    mode.page_size, mode.repeats_last_page = 1, repeats
    for space in ("s1", "s2", "s2"):
        add(mode, None, space, queries=[{"name": None, "sql": None, "charts": [[None, None]]}])
    sync(mirror, mode)
    assert mirror.column("select title from items") == ["Untitled"] * 3
    assert count(mirror, "dashboard_charts") == 3
    assert mirror.run("verify").code == 0


def test_views_and_runs_come_without_a_fetch(mirror, mode):
    report = add(mode, queries=[QUERY], views=100, runs=[(mode.now, "succeeded")])
    sync(mirror, mode)
    success = mirror.value("select last_run_at from dashboards")
    state = "select views, views_30d, covered_30d, last_run_state, last_success_at from dashboards"
    report.views = 104
    report.runs.append((mode.now + timedelta(hours=1), "enqueued"))
    sync(mirror, mode, days=1)
    assert mirror.rows(state) == [(104, 4, 1, "enqueued", success)]
    assert asked(mode, "queries") == 0
    report.views, report.runs[-1] = 110, (report.runs[-1][0], "failed")
    sync(mirror, mode)
    assert mirror.rows(state) == [(110, 10, 1, "failed", success)]
    sync(mirror, mode)
    assert asked(mode, "/spaces") == len(mode.requests)

    report.views, report.space = 111, "s2"
    sync(mirror, mode, days=40)
    moved = "select group_name, owner, views_30d, covered_30d, views_60d from dashboards"
    assert mirror.rows(moved) == [("Growth", "Mina Seo", 1, 40, 11)]
    assert mirror.value("select author from items") == "Mina Seo"


def test_an_edit_is_written_whole_or_not_at_all(mirror, mode, monkeypatch):
    report = add(mode, queries=[QUERY])
    sync(mirror, mode)
    report.queries = [QUERY | {"charts": [["By month", "line"]]}]
    report.overrides = {"last_saved_at": "2026-03-01T10:00:00Z"}
    seen = []

    def read_meanwhile(db, ids):
        seen.append((mirror.search("week"), mirror.search("month")))

    monkeypatch.setattr(dashboards, "refresh_refs", read_meanwhile)
    sync(mirror, mode)
    assert seen == [([report.token], [])]
    assert (mirror.search("week"), mirror.search("month")) == ([], [report.token])


def test_recent_use_outranks_old_fame_and_no_use_is_no_penalty(demo, mode):
    demo.rows("delete from sync_state where source_id = 'mode'")
    used = add(mode, "Refund rates by region and by month", views=5, queries=[QUERY])
    famous = add(mode, "Refund", views=90_000, description="For NMB-4, in UTF-8")
    used.description, famous.name = "Words " * 80, "Refund NMB-9"

    def found():
        lines = demo.run("search", "refund", "--json").lines
        return [hit["key"] for hit in map(json.loads, lines)]

    sync(demo, mode)
    assert found()[0] == famous.token
    used.views += 8
    sync(demo, mode, days=1)
    assert found()[:2] == [used.token, famous.token]
    refs = demo.column("select target_key from item_refs where item_id like 'mode:%' order by 1")
    assert (refs, demo.search("secretive")) == (["NMB-3", "NMB-4", "NMB-9"], [])


def test_the_demo(demo):
    hits = demo.run("search", "webhook delivery", "--kind", "dashboard", "--json").lines
    titles = [json.loads(hit)["title"] for hit in hits]
    assert titles == ["Webhook delivery health", "Webhook delivery overview"]
    links = "select item_id from item_refs join items on key = target_key and kind = 'dashboard'"
    assert demo.column(f"select key from issues where item_id in ({links})") == ["NMB-222"]


def test_removal_waits_for_a_whole_listing_and_for_the_guard(mirror, mode):
    for _ in range(23):
        add(mode)
    sync(mirror, mode)
    last = add(mode, "New", "s1")
    del mode.reports[f"{0:012}"]
    fail(mode, "s2/reports", 500)
    assert "Growth could not be listed" in sync(mirror, mode, "--allow-removal", code=1).err
    assert count(mirror) == 24
    mode.before = lambda request: None
    assert f"remove\t{0:012}\tgone" in sync(mirror, mode, "--dry-run").out
    mode.reports = {last.token: last}
    assert "--allow-removal" in sync(mirror, mode, code=1).err
    assert count(mirror) == 24
    sync(mirror, mode, "--allow-removal")
    tables = ("items", "dashboards", "dashboard_snapshots", "item_weights")
    assert [count(mirror, table) for table in tables] == [1] * 4


def test_an_unlisted_report_stays_unless_its_space_is_excluded(mirror, mode, configure):
    add(mode)
    sync(mirror, mode)
    del mode.spaces["s1"]
    sync(mirror, mode)
    assert count(mirror) == 1
    configure(CONFIG + 'exclude_spaces = ["S1"]')
    sync(mirror, mode)
    assert mirror.column("select reason from deleted_items") == ["out_of_scope"]


def test_owners_and_snapshots_expire_under_the_guard(mirror, mode):
    for _ in range(21):
        add(mode)
    sync(mirror, mode)
    mode.users.clear()
    sync(mirror, mode, days=1)
    sync(mirror, mode, days=29)
    assert mirror.value("select count(owner) from dashboards") == 21
    plan = sync(mirror, mode, "--dry-run", days=336).out
    assert (plan.count(" owner\texpired"), plan.count(" snapshot 2026-03-01\texpired")) == (21, 21)
    assert mirror.run("verify").code == 0
    refusal = sync(mirror, mode, code=1).err
    assert "21 of 21 owners" in refusal
    assert "21 of 84 snapshots" in refusal
    sync(mirror, mode, "--allow-removal")
    assert mirror.value("select count(author) from items") == 0
    assert mirror.value("select min(day) from dashboard_snapshots") == "2026-03-02"


@pytest.mark.parametrize("status", [404, 500])
def test_a_missing_run_or_creator_is_asked_for_the_next_day(mirror, mode, status):
    add(mode, runs=[(mode.now, "succeeded")])
    fail(mode, ("/mina", "/runs/1"), status)
    sync(mirror, mode)
    assert mirror.rows("select owner, last_run_state from dashboards") == [(None, None)]
    mode.before = lambda request: None
    sync(mirror, mode, days=1)
    assert mirror.rows("select owner, last_run_state from dashboards") == [
        ("Mina Seo", "succeeded")
    ]


def test_unreadable_queries_fail_alone(mirror, mode):
    broken, _ = add(mode), add(mode)
    fail(mode, f"{broken.token}/queries", 403)
    assert f"{broken.token}: " in sync(mirror, mode, code=1).err
    assert count(mirror) == 1


@pytest.mark.parametrize("start", ["https://x.example", "//x.example", f"{URL}.x.example", "@x"])
def test_a_link_off_the_site_is_not_followed(mirror, mode, router, start):
    elsewhere = router.route().respond(json={"name": "Other"})
    add(mode, overrides={"_links": {"creator": {"href": f"{start}/api/mina"}}})
    sync(mirror, mode)
    assert (elsewhere.called, mirror.column("select owner from dashboards")) == (False, [None])


def test_a_member_may_not_list_all_spaces(mirror, mode):
    add(mode)
    mode.before = lambda r: httpx.Response(403) if "filter" in r.url.params else None
    sync(mirror, mode)
    assert count(mirror) == 1


def test_mistakes_in_the_settings(mirror, mode, configure, monkeypatch):
    configure(CONFIG.replace("Nimbus", "other"))
    assert "Check `workspace`" in mirror.run("sync").err
    monkeypatch.setenv("MODE_API_SECRET", "a-wrong-one")
    assert "the token is wrong" in mirror.run("sync").err
    monkeypatch.delenv("MODE_API_SECRET")
    assert "Mode needs a login" in mirror.run("sync").err
    configure(CONFIG.replace("Nimbus", f"{URL}/nimbus"))
    assert "the name alone" in mirror.run("sync").err


@pytest.fixture
def clock(mode, monkeypatch):
    """Time passes only in a wait. With one worker, `sent` has the exact time of each request."""
    clock = SimpleNamespace(now=1000.0, sent=[])

    def sleep(_pause, seconds):
        clock.now += seconds

    monkeypatch.setattr(
        client, "time", SimpleNamespace(monotonic=lambda: clock.now, perf_counter=lambda: clock.now)
    )
    monkeypatch.setattr(client.Pause, "sleep", sleep)
    monkeypatch.setattr(
        "gadak.sync.mode.RATE_LIMIT", client.RateLimit(source.MAX_REQUESTS, source.PER_SECONDS)
    )
    monkeypatch.setattr(source.ModeSource, "workers", 1)
    mode.before = lambda request: clock.sent.append(clock.now)
    return clock


def test_the_pace_holds_across_runs_and_spares_a_small_workspace(mirror, mode, clock):
    for _ in range(10):
        add(mode, queries=[QUERY])
    sync(mirror, mode)
    assert clock.now == 1000
    for _ in range(3):
        sync(mirror, mode, "--full")
    sent = clock.sent
    assert len(sent) > 100
    assert max(sum(start <= at <= start + 10 for at in sent) for start in sent) < 40
    assert clock.now - 1000 < len(sent) / 3


def test_a_429_is_waited_out(mirror, mode, clock):
    add(mode)
    replies = iter([None, httpx.Response(429, headers={"Retry-After": "7"})])
    mode.before = lambda request: next(replies, None)
    sync(mirror, mode)
    assert (clock.now, count(mirror)) == (1007, 1)


def caveat(mirror, code):
    return " ".join(mirror.column("select message from caveats where code = ?", code))


def test_no_content_means_no_charts(mirror, mode):
    add(mode, queries=[QUERY])
    fail(mode, "/charts", 204)
    sync(mirror, mode)
    assert (count(mirror, "dashboard_queries"), count(mirror, "dashboard_charts")) == (1, 0)
    assert count(mirror, "caveats") == 0


@pytest.mark.parametrize("status", [403, 500])
def test_failing_charts_cost_only_the_charts_until_they_work(mirror, mode, status):
    add(mode, queries=[QUERY])
    fail(mode, "/charts", status)
    sync(mirror, mode)
    assert count(mirror, "dashboard_queries") == 1
    assert "the charts of query" in caveat(mirror, "mode_parts_left_out")
    mode.before = lambda request: None
    sync(mirror, mode)
    assert (count(mirror, "dashboard_charts"), count(mirror, "caveats")) == (1, 0)


def test_a_bad_value_costs_that_value_and_a_bad_report_that_report(mirror, mode):
    add(mode, overrides={"view_count": 2**63, "last_run_at": "0001-01-01T00:00:00+09:00"})
    sync(mirror, mode)
    assert mirror.rows("select views, last_run_at from dashboards") == [(None, None)]
    assert "last_run_at, view_count" in caveat(mirror, "mode_parts_left_out")
    add(mode, overrides={"token": None})
    add(mode)
    assert "One of its reports is unreadable" in sync(mirror, mode, code=1).err
    assert count(mirror) == 2
    assert "the space s1" in caveat(mirror, "mode_unread")


def test_no_damage_to_one_report_loses_another(mirror, mode):
    victim, bystander = add(mode, queries=[QUERY], runs=[(mode.now, "failed")]), add(mode)
    for seed in range(20):
        victim.overrides = {}
        damage(damaged := victim.render(), seed)
        victim.overrides = dict.fromkeys(victim.render()) | damaged
        bystander.name = f"edit{seed}"
        assert mirror.run("sync").code in (0, 1)
        assert mirror.search(f"edit{seed}") == [bystander.token]


def test_hal_is_asked_for(mirror, mode):
    add(mode, queries=[QUERY])
    sync(mirror, mode)
    assert {request.headers["Accept"] for request in mode.requests} == {"application/hal+json"}


@pytest.mark.parametrize("ending", ["/spaces", "/reports", "/queries"])
def test_a_reply_without_embedded_is_no_empty_list(mirror, mode, ending):
    report = add(mode, queries=[QUERY])
    sync(mirror, mode)
    report.name = "Edited"
    mode.before = lambda r: httpx.Response(200, json={}) if r.url.path.endswith(ending) else None
    assert "no _embedded" in sync(mirror, mode, code=1).err
    assert (count(mirror), count(mirror, "dashboard_charts")) == (1, 1)


def test_a_page_past_the_end_may_lack_embedded(mirror, mode):
    add(mode)
    mode.before = lambda r: (
        httpx.Response(200, json={}) if r.url.params.get("page") == "2" else None
    )
    sync(mirror, mode)
    assert count(mirror) == 1
