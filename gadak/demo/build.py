"""Building the demo mirror, by running the real sync against the invented site."""

import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import httpx

from gadak.base.atomic_write import atomic_write
from gadak.base.errors import GadakError
from gadak.base.mirror_file import DEMO_SITE
from gadak.base.permissions import make_private_folder
from gadak.base.progress import Progress
from gadak.base.temporary import temporary_folder
from gadak.config.credentials import Login
from gadak.config.file import Config, Jira
from gadak.demo.builds import add_builds
from gadak.demo.cloud import CloudDemoServer
from gadak.demo.mode_story import Dashboards
from gadak.demo.story import build_site
from gadak.demo.wiki_server import WikiServer
from gadak.demo.wiki_story import build_wiki
from gadak.query.connection import ReadOnlyConnection
from gadak.query.demo import holds_only_demo
from gadak.sources.confluence.source import ConfluenceSource
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource
from gadak.store.database import compact, open_mirror
from gadak.store.state import load_states, update_state
from gadak.sync.confluence import sync_confluence
from gadak.sync.jira import sync_jira
from gadak.sync.outcome import Outcome
from gadak.sync.steps import Options

CONFIG = Config(jira=Jira(body_fields=["Steps to reproduce"]))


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
