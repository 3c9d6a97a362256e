"""What the site deleted is in no byte of the mirror or of its side files."""

import sqlite3
from contextlib import closing

import pytest

from gadak.store import scrubbing
from tests.support.mirror import Mirror
from tests.support.releases import FORMAT_2, format_2_mirror, serve_format_2_site
from tests.sync import test_confluence, test_mode

wiki, served, mode = test_confluence.wiki, test_confluence.served, test_mode.mode
cloud_only = pytest.mark.parametrize("dialect", ["cloud"])

# The index stores a word less the letters that it shares with the one before, so the tests plant
# the word and search for its tail.
SECRET = "zqxsecretmarker7"
TRACE = b"secretmarker7"


@pytest.fixture(autouse=True)
def no_secure_delete(monkeypatch):
    """Some builds of SQLite zero what they free, which would hide a missing rewrite."""
    connect = sqlite3.connect

    def connect_plainly(*args, **options):
        db = connect(*args, **options)
        db.execute("PRAGMA secure_delete = OFF")
        return db

    monkeypatch.setattr(sqlite3, "connect", connect_plainly)


def holds(mirror, trace=TRACE):
    return any(trace in file.read_bytes() for file in mirror.path.parent.glob("mirror.db*"))


def test_a_deleted_issue_and_its_only_person_leave_by_the_daily_sync(site, mirror):
    site.user("Leaver", login="leaver.address")
    kept, child = site.create("NMB", "Kept"), site.create("NMB", "Child")
    going = site.create("NMB", SECRET, type="Epic", description=f"{SECRET} " * 3000, by="Leaver")
    going.comment(SECRET, by="Leaver")
    kept.link("Blocks", going)
    child.edit(parent=going)
    mirror.sync()
    # An idle reader keeps SQLite from deleting the log when a sync ends.
    with closing(sqlite3.connect(mirror.path)) as reader:
        reader.execute("select * from items").fetchall()
        going.edit(description=f"Edited {SECRET}", by="Leaver")
        site.advance(minutes=5)
        mirror.sync()
        going.delete()
        assert mirror.sync()["removed"] == 1
        assert holds(mirror) and holds(mirror, b"leaver.address")
        site.advance(days=1)
        mirror.sync()
        assert not holds(mirror) and not holds(mirror, b"leaver.address")
    assert (mirror.search("kept"), mirror.run("verify", "--url", mirror.url).code) == (["NMB-1"], 0)


@cloud_only
@pytest.mark.parametrize("part", ["comments", "attachments", "worklogs"])
def test_a_deleted_part_of_an_issue_leaves_by_a_full_sync(site, mirror, part):
    issue = site.create("NMB", "Kept").log_work(60, by=SECRET).comment("Kept").attach("kept.txt")
    if part != "worklogs":
        issue.worklogs.clear()
        issue.comment(SECRET) if part == "comments" else issue.attach(SECRET)
    issue.history.clear()  # which would go on naming the file or the person
    mirror.sync()
    assert holds(mirror)
    getattr(issue, part).pop()
    mirror.sync("--full")
    assert not holds(mirror)


@cloud_only
def test_text_that_was_edited_out_of_a_comment_leaves_by_the_daily_sync(site, mirror):
    issue = site.create("NMB", "Kept").comment(f"The password is {SECRET}")
    mirror.sync()
    issue.edit_comment(0, "Redacted")
    site.advance(days=1)
    mirror.sync()
    assert mirror.column("select body_text from comments") == ["Redacted"]
    assert not holds(mirror)


def test_people_whom_only_history_or_a_payload_names_stay(site, mirror):
    site.create("NMB", "Kept", assignee="Former").edit(assignee="Present")
    going = site.create("NMB", "Going", assignee="Former")
    mirror.sync()
    mirror.rows("insert into users (id) values ('in-payload'), ('nowhere')")
    mirror.rows("update issue_payloads set raw = json_set(raw, '$.lead.accountId', 'in-payload')")
    before = set(mirror.rows("select * from users where id != 'nowhere'"))
    going.delete()
    site.advance(days=1)
    mirror.sync()
    assert set(mirror.rows("select * from users")) == before
    assert "Former" in mirror.column("select name from users")


@cloud_only
def test_a_sync_that_follows_no_removal_rewrites_nothing(site, mirror):
    issue = site.create("NMB", "Kept").comment("One")
    going = site.create("NMB", "Going")
    mirror.sync()
    going.delete()
    mirror.sync("--full")
    rewrites = mirror.value("pragma schema_version")  # VACUUM raises it
    issue.edit(summary="Edited").comment("Two").edit_comment(0, "One more")
    mirror.sync("--full")
    assert mirror.value("pragma schema_version") == rewrites


@cloud_only
@pytest.mark.parametrize("going", ["page", "comment"])
def test_a_deleted_page_or_comment_leaves(site, mirror, wiki, served, going):
    kept = wiki.page("ENG", "Kept")
    content = wiki.page("ENG", SECRET) if going == "page" else wiki.comment(kept, SECRET)
    mirror.sync("--source", "confluence")
    assert holds(mirror)
    wiki.purge(content)
    site.advance(days=1)
    mirror.sync("--source", "confluence")
    assert not holds(mirror)


@pytest.mark.parametrize("going", ["report", "query"])
def test_a_deleted_report_or_query_leaves(tmp_path, mode, going):
    mirror = Mirror(tmp_path / "mirror.db")
    report = test_mode.add(mode, queries=[{"name": SECRET, "sql": SECRET, "charts": []}])
    test_mode.sync(mirror, mode)
    assert holds(mirror)
    mode.reports.clear() if going == "report" else report.queries.clear()
    test_mode.sync(mirror, mode, days=1)
    assert not holds(mirror)


@cloud_only
def test_a_forgotten_source_leaves_at_once(site, mirror):
    site.create("NMB", SECRET)
    mirror.sync()
    assert mirror.run("sync", "--forget", "jira", "--dry-run").code == 0 and holds(mirror)
    assert mirror.run("sync", "--forget", "jira").code == 0 and not holds(mirror)


@cloud_only
def test_a_reader_in_the_way_is_named_and_the_next_sync_finishes(site, mirror, monkeypatch):
    monkeypatch.setattr(scrubbing, "READER_WAIT_MS", 1)
    site.create("NMB", "Kept")
    going = site.create("NMB", SECRET)
    mirror.sync()
    going.delete()
    with closing(sqlite3.connect(mirror.path)) as reader:
        reader.execute("begin")
        reader.execute("select * from items").fetchall()
        result = mirror.try_sync("--full")
    assert result.code == 1 and "another program" in result.err
    mirror.sync()
    assert not holds(mirror)


@pytest.mark.parametrize("dialect", ["cloud"])
def test_an_upgrade_erases_what_format_2_kept_of_removed_issues(tmp_path, server):
    old = format_2_mirror(tmp_path / "mirror.db")
    part = b'"displayName":"Departed Person"'
    # Enough copies that the upgrade cannot happen to reuse all the pages that they free.
    old.rows("insert into payload_parts (json) values (?)", part.decode() * 20_000)
    assert old.run("status").code == 0
    assert not holds(old, part)
    serve_format_2_site(server)
    old.sync("--config", FORMAT_2 / "config.toml", "--full")
    assert not holds(old, b"Departed Person")


def test_what_an_earlier_release_removed_is_due_after_the_upgrade(tmp_path):
    mirror = format_2_mirror(tmp_path / "mirror.db")
    assert mirror.run("sql", "select 1").code == 0
    assert mirror.value("select count(*) from pending_scrub") == 1
