"""Issues are derived without the mirror at hand, and come out as if it had been."""

import sqlite3
import subprocess
import sys

import pytest

from gadak.base.progress import Progress
from gadak.config.file import Config
from gadak.sources.jira.source import JiraSource
from gadak.store import issues
from gadak.store.connection import open_mirror
from gadak.sync import issues as issue_writer
from tests.support.mirror import Mirror


@pytest.fixture
def tangled(site):
    """Each issue needs something of another: an id, a new key, sprints or a person's name."""
    epic = site.create("NMB", "Epic", type="Epic")
    story = site.create("NMB", "Story", parent=epic, assignee="Ana").edit(assignee=None)
    part = site.create("NMB", "Part", type="Sub-task", parent=story)
    story.edit(sprints="Sprint 1")
    site.start_sprint("Sprint 1")
    moved = site.create("NMB", "Moved").link("Blocks", part).unlink("Blocks", part).move("APP")
    site.create("NMB", "Late", by="Ana", parent=epic).link("Cloners", moved).comment("See NMB-4")


@pytest.fixture
def in_one_batch(tangled, mirror):
    mirror.sync()
    return mirror.dump()


def test_batches_of_one_give_the_same_mirror(in_one_batch, server, tmp_path, monkeypatch):
    monkeypatch.setattr(JiraSource, "batch_size", 1)
    monkeypatch.setattr(issue_writer, "BATCH_SIZE", 1)
    other = Mirror(tmp_path / "other.db", server.url)
    other.sync()
    assert other.dump() == in_one_batch
    assert other.column("select item_id from sprint_issues") == ["jira:10002", "jira:10003"]
    assert other.run("rederive").code == 0
    assert other.dump() == in_one_batch


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_a_second_process_gives_the_same_mirror(in_one_batch, server, tmp_path, request):
    request.getfixturevalue("second_process")
    other = Mirror(tmp_path / "other.db", server.url)
    other.sync()
    assert other.dump() == in_one_batch


def test_the_second_process_loads_no_http_library():
    code = "import sys, gadak.sync.converting, gadak.sources.jira.download; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gadak.derive.issue" in loaded and "httpx" not in loaded


@pytest.mark.parametrize("dialect", ["cloud"])
def test_deriving_again_writes_only_the_rows_that_differ(in_one_batch, mirror):
    mirror.rows("delete from field_values where item_id = 'jira:10002'")
    mirror.rows("delete from mentions")
    written = set()

    def note(action, table, *_):
        written.update([table] if action == sqlite3.SQLITE_INSERT else [])
        return sqlite3.SQLITE_OK

    with open_mirror(str(mirror.path)) as db:
        db.set_authorizer(note)
        issue_writer.rederive(db, Config(), Progress())
    assert mirror.dump() == in_one_batch
    assert {"field_values", "mentions"} <= written
    assert not written & {"items", "changelog", "comments", "issue_payloads", "issue_rows"}


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_epics_are_found_early_so_that_most_issues_are_derived_once(site, mirror, monkeypatch):
    epic = site.create("NMB", "Epic", type="Epic")
    for _ in range(30):
        site.create("NMB", "Part", type="Sub-task", parent=epic)
        site.create("NMB", "Story", parent=epic)
    monkeypatch.setattr(JiraSource, "batch_size", 3)
    monkeypatch.setattr(issue_writer, "BATCH_SIZE", 3)
    write, again = issues.write_issues, []

    def counting(db, batch, catalog, flow, synced_at):
        again.extend(batch if synced_at is None else [])
        return write(db, batch, catalog, flow, synced_at)

    monkeypatch.setattr(issues, "write_issues", counting)
    mirror.sync()
    assert mirror.value("select count(epic_key) from issues") == 60
    assert len(again) <= 20
