"""Building the demo mirror, by running the real sync against the invented site."""

import shutil
import sqlite3
import uuid
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
import orjson

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.files import make_private_folder
from gadak.base.mirror_file import DEMO_SITE
from gadak.base.progress import Progress
from gadak.base.temporary import atomic_write, temporary_folder
from gadak.config.credentials import Login
from gadak.config.file import Config, Jira
from gadak.demo.mode import Dashboards
from gadak.demo.server import CloudDemoServer
from gadak.demo.story import build_site
from gadak.demo.wiki import WikiServer, build_wiki
from gadak.events.ingest import EventRun
from gadak.events.inputs import Received
from gadak.query.connection import ReadOnlyConnection
from gadak.sources.confluence.source import ConfluenceSource
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource
from gadak.store.connection import open_mirror
from gadak.store.database import compact
from gadak.store.sync_state import load_states, update_state
from gadak.sync.base import Options, Outcome
from gadak.sync.confluence import sync_confluence
from gadak.sync.jira import sync_jira

# The questions that the command answers once the demo is built.
SAMPLE_QUERIES = {
    "What keeps coming back, and why?": """
        SELECT key, reopen_count AS reopens, summary, reopen_reason AS "last reason"
        FROM issues_full ORDER BY reopen_count DESC, reopened_at DESC LIMIT 4
    """,
    "Where does the time go?": """
        SELECT status, count(*) AS stays, round(avg(seconds) / 86400, 1) AS "mean days"
        FROM status_spans WHERE status_category != 'done'
        AND item_id IN (SELECT item_id FROM standard_issues) GROUP BY status_id ORDER BY 3 DESC
    """,
    "Who has written about idempotency?": """
        SELECT items.key, items.title FROM items_fts JOIN items ON items.rowid = items_fts.rowid
        WHERE items_fts MATCH 'idempotency' ORDER BY rank LIMIT 3
    """,
}
_FINISHED = """
    SELECT key, url, resolved_at FROM standard_issues
    WHERE project_key = 'NMB' AND resolved_at IS NOT NULL
    ORDER BY resolved_at DESC, key LIMIT ?
"""


def last_finished_issues(db: sqlite3.Connection, limit: int) -> list[tuple[str, str, str]]:
    """Return the key, link and time of the issues that the demo's team finished last."""
    return db.execute(_FINISHED, [limit]).fetchall()


def holds_only_demo(db: sqlite3.Connection) -> bool:
    """Tell whether every source in the mirror is the demo's, so that it may be replaced."""
    return db.execute("SELECT DISTINCT site FROM sync_state").fetchall() == [(DEMO_SITE,)]


_VERDICTS = ("SUCCESS", "FAILURE", "SUCCESS", "FAILURE")  # so the newest fixes are in no good build
_ISSUES_PER_BUILD = 2


def add_builds(db: sqlite3.Connection, now: datetime) -> None:
    issues = last_finished_issues(db, len(_VERDICTS) * _ISSUES_PER_BUILD)
    received: list[Received] = []

    def emit(kind: str, data: dict[str, Any], *links: tuple[str, str]) -> str:
        event_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"nimbus {len(received)}"))
        time = int(moment.timestamp() * 1000) + len(received)
        meta = {"id": event_id, "type": f"Eiffel{kind}Event", "version": "3.0.0", "time": time}
        event = {"meta": meta, "data": data, "links": [{"type": t, "target": i} for t, i in links]}
        received.append(Received("the demo", event, orjson.dumps(event).decode()))
        return event_id

    previous: list[tuple[str, str]] = []
    for number, verdict in enumerate(_VERDICTS):
        fixed = [issues.pop() for _ in range(_ISSUES_PER_BUILD)]
        moment = min(times.parse(fixed[-1][2]) + timedelta(minutes=20), now)
        defined = [emit("IssueDefined", {"id": key, "uri": url}) for key, url, _ in fixed]
        change = emit("SourceChangeCreated", {}, *(("RESOLVED_ISSUE", each) for each in defined))
        commit = emit("SourceChangeSubmitted", {}, ("CHANGE", change), *previous)
        previous = [("PREVIOUS_VERSION", commit)]
        parts = emit("CompositionDefined", {"name": "nimbus"}, ("ELEMENT", commit))
        identity = f"pkg:generic/nimbus@build-{101 + number}"
        artifact = emit("ArtifactCreated", {"identity": identity}, ("COMPOSITION", parts))
        emit("ConfidenceLevelModified", {"name": "stable", "value": verdict}, ("SUBJECT", artifact))
    EventRun(db, now, wait_days=0).ingest(received)


TEAMS = {"Payments": "project = NMB", "Apps": "project = APP", "Support": "project = SUP"}
CONFIG = Config(jira=Jira(body_fields=["Steps to reproduce"]), groups={"team": TEAMS})


def build_demo(path: str, today: date, progress: Progress) -> list[Outcome]:
    """Write the demo as one self-contained file. It replaces nothing but an earlier demo."""
    target = Path(path)
    if target.exists() and target.stat().st_size and not _is_demo(path):
        raise GadakError(f"{path} is a real mirror, so the demo will not replace it. Use --db.")
    make_private_folder(target.parent)
    with temporary_folder() as folder:
        draft = str(Path(folder, "demo.db"))
        with open_mirror(draft) as db:
            outcomes = _fill(db, today, progress)
            for source_id in load_states(db):
                update_state(db, source_id, site=DEMO_SITE)
            compact(db)
        for leftover in ("-wal", "-shm"):
            Path(path + leftover).unlink(missing_ok=True)
        with atomic_write(target, private=True) as copy:
            shutil.copyfile(draft, copy)
    return outcomes


def _fill(db: sqlite3.Connection, today: date, progress: Progress) -> list[Outcome]:
    site = build_site(today)
    server, options = CloudDemoServer(site), Options(clock=lambda: site.now)
    transport = httpx.MockTransport(server)
    source = JiraSource(server.url, Login("demo", "demo"), Scope(), transport=transport)
    wiki = WikiServer(build_wiki(site))
    pages = ConfluenceSource(
        wiki.url, Login("demo", "demo"), wiki.wiki.spaces, transport=httpx.MockTransport(wiki)
    )
    dashboards = Dashboards(site)
    outcomes = [
        sync_jira(db, source, CONFIG, options, progress),
        sync_confluence(db, pages, options, progress),
        dashboards.sync_daily(db),
    ]
    add_builds(db, site.now)
    return outcomes


def _is_demo(path: str) -> bool:
    with closing(ReadOnlyConnection(path)) as db:
        return holds_only_demo(db)
