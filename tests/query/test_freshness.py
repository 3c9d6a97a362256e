import subprocess
import sys
from pathlib import Path

import pytest

import gadak
from gadak.cli import status
from gadak.mcp.call import ToolCall
from tests.support.exports import csv_issue, imported
from tests.support.mirror import Mirror

NOW = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '{}')"


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (f"last_sync_at = {NOW.format('-3 days')}", "last synced 3 days ago"),
        ("unfinished = 1", "incomplete"),
        ("last_sync_at = null", "incomplete"),
        (f"last_sync_at = {NOW.format('-1 hours')}, last_error = 'x'", "had a problem"),
    ],
)
def test_a_doubtful_mirror_gets_one_line(demo, state, words):
    demo.rows(f"update sync_state set site = 'https://jira.example', {state}")
    result = demo.run("sql", "--no-header", "select 1")
    assert (result.code, result.out) == (0, "1\n")
    [line] = result.err.splitlines()
    assert words in line


def test_a_fresh_mirror_gets_none(demo):
    demo.rows(f"update sync_state set site = 'x', last_sync_at = {NOW.format('-23 hours')}")
    assert demo.run("sql", "select 1").err == ""


def test_every_command_takes_the_mirror_to_reach_to_the_start_of_the_last_sync(mirror, site):
    """The site's clock is far behind this machine's, which stamps `last_sync_at`."""
    for day in range(2, 21):
        site.create("NMB", "One", at="2026-01-01").transition("Done", at=f"2026-01-{day:02}")
    site.advance(days=1)
    mirror.sync()
    past = mirror.run("sql", "--as-of", "2026-02-01", "select count(*) from issues")
    assert "2026-01-21T00:00:03" in past.err
    report = mirror.run("report", "--since", "2026-02-01")
    assert "the last sync (2026-01-21)" in report.err
    assert mirror.run("forecast", "--items", "1", "--json").json["synced_on"] == "2026-01-21"


# `os._exit` runs no clean-up, like SIGKILL, and works on every system.
DIES_WHILE_IMPORTING = """
import os, sys
from gadak.cli import run
from gadak.sync.issues import IssueWriter
IssueWriter.finish = lambda self: os._exit(9)
run(sys.argv[1:])
"""


def test_a_killed_first_import_is_told_on_every_surface(caplog):
    file, mirror = csv_issue(), Mirror(Path("killed.db"))
    command = [sys.executable, "-c", DIES_WHILE_IMPORTING, "import", file, "--db", mirror.path]
    assert subprocess.run(command).returncode == 9
    words = "The mirror is incomplete"
    for args in (["sql", "select 1"], ["search", "x"], ["jql", "labels = x"], ["schema"]):
        assert words in mirror.run(*args).err, args
    for args in (["events", "status"], ["events", "show", "x"]):
        assert words in mirror.run(*args).err, args
    assert words in mirror.run("status").out
    call = ToolCall(str(mirror.path))
    status.tool.function(call)
    assert words in call.notes[0]
    gadak.connect(mirror.path).close()
    assert words in caplog.text
    assert imported(file, db="killed.db").run("sql", "select 1").err == ""


def test_a_killed_first_import_beside_events_is_told_but_a_refused_one_leaves_no_trace(demo):
    for source in ("jira", "confluence", "mode"):
        assert demo.run("sync", "--forget", source).code == 0
    demo.rows("delete from settings")  # They name fields that the file lacks.
    Path("bad.csv").write_text("Not an export")
    assert demo.run("import", "bad.csv").code == 1
    assert demo.run("sql", "select 1").err == ""
    file = csv_issue()
    command = [sys.executable, "-c", DIES_WHILE_IMPORTING, "import", file, "--db", demo.path]
    assert subprocess.run(command).returncode == 9
    assert demo.run("import", "bad.csv").code == 1
    assert "its first import is running or did not finish" in demo.run("sql", "select 1").err
    assert demo.run("import", file).code == 0
    assert demo.run("sql", "select 1").err == ""


def test_a_stopped_rederive_is_told_also_without_a_site(demo, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    for mirror in (demo, imported(csv_issue(), db="imported.db")):
        with monkeypatch.context() as patch:
            patch.setattr("gadak.sync.issues.load_issue_tables", stop)
            assert mirror.run("rederive").code == 130
        assert "`gadak rederive` completes it" in mirror.run("sql", "select 1").err
    assert mirror.run("rederive").code == 0
    assert mirror.run("sql", "select 1").err == ""
