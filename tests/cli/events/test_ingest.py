import json
import signal
import sys
import time
from pathlib import Path

import pytest

from benchmarks.events import build
from gadak.store.connection import open_mirror
from tests.support.eiffel import event
from tests.support.mirror import gadak, spawn

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])
LINES = "".join(json.dumps(each) + "\n" for each in build(0))


def test_a_mirror_of_events_alone_and_then_with_jira(mirror, site, tmp_path):
    file = tmp_path / "events.jsonl"
    lost = event("ArtifactPublished", "p", "ARTIFACT never")
    file.write_text(LINES.replace("NMB-1", "OLD-1") + "{oops\n" + json.dumps(lost))
    done = mirror.run("events", "ingest", file, tmp_path / "absent")
    assert done.code == 1 and "events.jsonl, line 11" in done.err and "Cannot read" in done.err
    for command, shown in {
        ("sql", "select issue_key from issue_artifacts"): "OLD-1",
        ("search", "old-1"): "shop@0",
        ("search", "pkg:generic/shop@0"): "aggregate",
        ("issue", next(e for e in build(0) if "identity" in e["data"])["meta"]["id"]): "OLD-1",
        ("status",): "11 events",
        ("events", "show", "pkg:generic/shop@0"): '"verdict": "PASSED"',
        ("events", "status"): "Waiting: 1\n  EiffelArtifactPublishedEvent p, for never",
        ("events", "rebuild"): "by the stored rules (--rules reads others); 1 object written",
        ("rederive",): "0 issues",
        ("verify",): "sound",
    }.items():
        done = mirror.run(*command)
        assert done.code == 0 and shown in done.out + done.err and "warning" not in done.err, done
    assert "began no object" in mirror.run("events", "show", "p").err
    site.create("OLD", "Retry").move("NMB")
    mirror.sync()
    assert mirror.column("select issue_key from issue_artifacts") == ["NMB-1"]
    assert mirror.column("select target_key from item_refs") == ["NMB-1"]
    shown = mirror.run("issue", "NMB-1").out
    assert "Builds\n  2026-01-01 pkg:generic/shop@0 [stable SUCCESS]" in shown


def test_stdin(tmp_path, dialect):
    with spawn("events", "ingest", "-", "--json", "--db", tmp_path / "m.db", stdin=-1) as process:
        summary = json.loads(process.communicate("\ufeff" + LINES * 2)[0])
    assert (process.returncode, summary["new"], summary["repeated"]) == (0, 10, 10)


def test_piped_events_are_saved_when_a_sync_has_the_mirror(tmp_path, monkeypatch, dialect):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    db = str(tmp_path / "m.db")
    with open_mirror(db), spawn("events", "ingest", "-", "--db", db, stdin=-1) as process:
        message = process.communicate(LINES)[1]
    assert process.returncode == 1 and "Another sync" in message
    assert Path(message.rpartition(" again from ")[2].strip()).read_text() == LINES


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGINT to send")
def test_piped_events_are_saved_on_ctrl_c(tmp_path, monkeypatch, dialect):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with spawn("events", "ingest", "-", "--db", tmp_path / "m.db", stdin=-1) as process:
        process.stdin.write(LINES)
        process.stdin.flush()
        while not any(file.stat().st_size == len(LINES) for file in tmp_path.glob("gadak-*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        process.wait()
        message = process.stderr.read()
    assert process.returncode == 130
    saved = message.rpartition(" again from ")[2].strip()
    assert gadak("events", "ingest", saved, "--json").json["new"] == 10


def test_input_past_the_limit_is_refused_before_anything_is_stored(tmp_path, home, dialect):
    (tmp_path / "small").write_text(LINES)
    with (tmp_path / "large").open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    result = gadak("events", "ingest", "small", "large")
    assert (result.code, list(home.iterdir())) == (1, [])
    assert "large is larger than the limit of 256 MiB" in result.err
