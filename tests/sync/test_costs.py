"""What a sync costs, in things that can be counted. Times are for `make bench`."""

import re
import sqlite3
import threading
import time
from collections import Counter

import pytest

from gadak.sources.jira.source import JiraSource

cloud_only = pytest.mark.parametrize("dialect", ["cloud"])
LITERAL = re.compile(r"'(?:[^']|'')*'|\b(?:\d+|NULL)\b")
COUNTING_ITEMS = "SELECT count(*) FROM items WHERE source_id = ?"


def grow(site, families):
    """Three issues a family, with a parent, a link and a mention. None has changed of late."""
    for _ in range(families):
        epic = site.create("NMB", "Plan", type="Epic")
        story = site.create("NMB", "Build", parent=epic)
        site.create("NMB", "Check", description=f"See {story.key}").link("Blocks", story)
        site.advance(days=1)
    site.create("NMB", "The latest")
    site.advance(days=1)


def test_requests_grow_by_batch(site, server, mirror, monkeypatch):
    monkeypatch.setattr(JiraSource, "batch_size", 10)
    grow(site, 3)
    small = mirror.sync()
    grow(site, 13)
    mirror.path = mirror.path.with_name("larger.db")
    large = mirror.sync()
    assert (small["total"], large["total"]) == (10, 50)
    assert large["requests"] - small["requests"] == 4


@cloud_only
def test_eight_requests_are_in_flight_and_no_more(site, server, mirror, monkeypatch):
    monkeypatch.setattr(JiraSource, "batch_size", 1)
    grow(site, 5)
    gate, held, opened = threading.Condition(), [], []

    def hold(request):
        if not request.url.path.endswith("/issue/bulkfetch"):
            return
        with gate:
            if opened:
                return
            held.append(request)
            if len(held) == 8:
                gate.wait(0.1)  # room for a ninth to show itself
            else:
                gate.wait_for(lambda: opened, 10)
            opened.append(True)
            gate.notify_all()

    server.before = hold
    mirror.sync()
    assert len(held) == 8


@cloud_only
def test_a_few_changes_rewrite_only_their_own_rows(site, mirror):
    grow(site, 6)
    mirror.sync()
    owners = mirror.rows("""
        select t.name, c.name from pragma_table_list t, pragma_table_info(t.name) c
        where t.type = 'table' and (c.name = 'item_id' or (t.name, c.name) = ('items', 'id'))
    """)
    mirror.rows("create table written (item_id)")
    for table, owner in owners:
        for event, row in (("insert", "new"), ("update", "new"), ("delete", "old")):
            mirror.rows(f"""
                create trigger {table}_{event} after {event} on {table}
                begin insert into written values ({row}.{owner}); end
            """)
    site.issue("NMB-2").edit(summary="Build it well")
    site.issue("NMB-6").comment("Checked.")
    assert mirror.sync()["updated"] == 2
    written = mirror.column("select key from written left join items on id = item_id")
    assert set(written) == {"NMB-2", "NMB-6"}


def steps_by_statement(mirror):
    """Syncs, and counts the steps of SQLite's virtual machine."""
    steps, running, connect = Counter(), [""], sqlite3.connect

    def trace(statement):
        if not statement.startswith("--"):  # FTS's own statements go to their caller
            running[0] = " ".join(LITERAL.sub("?", statement).split())

    def step():
        steps[running[0]] += 1

    def counting(*args, **options):
        db = connect(*args, **options)
        db.set_trace_callback(trace)
        db.set_progress_handler(step, 1)
        return db

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", counting)
        assert mirror.sync()["updated"] == 2
    return steps


@cloud_only
def test_the_work_for_a_few_changes_does_not_grow_with_the_mirror(site, mirror):
    def after_growing(families):
        grow(site, families)
        total = mirror.sync()["total"]
        site.issue("NMB-2").comment("Built.")
        site.issue("NMB-6").comment("Checked.")
        return total, steps_by_statement(mirror)

    (few, small), (many, large) = after_growing(10), after_growing(50)
    # A scan takes three steps a row or more, and the sparsest tables here have a row a family.
    grown = {sql: steps for sql, steps in (large - small).items() if steps >= (many - few) * 0.9}
    assert grown.keys() <= {COUNTING_ITEMS}, grown
    [(*_, plan)] = mirror.rows(f"explain query plan {COUNTING_ITEMS}", "jira")
    assert "COVERING INDEX" in plan


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("items", "key"),
        ("issues", "key"),
        ("issues_full", "key"),
        ("issue_keys", "key"),
        ("issues", "parent_key"),
        ("issues", "epic_key"),
        ("links", "target_key"),
        ("item_refs", "target_key"),
        ("mentions", "target_key"),
    ],
)
def test_a_look_up_uses_its_index(demo, table, column):
    query = f"explain query plan select * from {table} where {column} = 'NMB-1'"
    plan = [detail for *_, detail in demo.rows(query)]
    assert any(f"({column}=?" in step for step in plan), plan
    assert not any(step.startswith("SCAN") or "AUTOMATIC" in step for step in plan), plan


@cloud_only
def test_a_first_sync_waits_for_no_list_in_turn(site, server, mirror):
    """The listing travels with the site's lists, and a project's lists with the issues."""
    grow(site, 1)
    meetings = {
        ("/status", "/search/jql"): threading.Barrier(2),
        ("/versions", "/1.0/board", "/filter/search"): threading.Barrier(3),
    }

    def meet(request):
        for paths, barrier in meetings.items():
            if request.url.path.endswith(paths):
                barrier.wait(10)

    server.before = meet
    assert mirror.sync()["total"] == 4


def test_a_site_without_boards_is_asked_for_them_once(site, server, mirror):
    for number in range(6):
        site.create(f"P{number}", "One")
    mirror.sync()
    assert sum("/agile/" in request.url.path for request in server.requests) == 1


@cloud_only
def test_side_lists_share_the_limit_on_requests_in_flight(site, server, mirror, configure):
    configure("[jira]\nworkers = 2")
    for number in range(3):
        site.create(f"P{number}", "One")
    slots, over_the_limit = threading.Semaphore(2), []

    def occupy(request):
        if not slots.acquire(blocking=False):
            return over_the_limit.append(request.url.path)
        time.sleep(0.02)
        return slots.release()

    server.before = occupy
    mirror.sync()
    assert over_the_limit == []
