"""Checking a mirror: a difference is whatever a thorough sync would fetch or remove."""

import sqlite3
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.mirror_file import DEMO_SITE
from gadak.base.progress import Progress
from gadak.store.database import check_file
from gadak.sync.registry import Request, choose
from gadak.sync.steps import Options


class Difference(NamedTuple):
    key: str | None
    difference: str


def find_differences(
    db: sqlite3.Connection, request: Request, name: str | None, progress: Progress
) -> list[Difference]:
    """Within the scope that the mirror was synced with. The caller takes back what is written."""
    if faults := check_file(db):
        return [Difference(None, fault) for fault in faults]
    scopes = dict(db.execute("SELECT source_id, scope FROM sync_state WHERE scope IS NOT NULL"))
    sources = choose(request, name, scopes)
    if db.execute("SELECT 1 FROM sync_state WHERE site = ?", [DEMO_SITE]).fetchone():
        progress.note("The demo has no site to compare with, so only the file was checked.")
        return []
    has_events = db.execute("SELECT 1 FROM events").fetchone()
    if has_events and name is None and not db.execute("SELECT 1 FROM sync_state").fetchone():
        progress.note("Events have no site to compare with, so only the file was checked.")
        return []
    found = []
    for source in sources:
        try:
            run = source.prepare(request, scopes.get(source.name))
            outcome = run(db, Options(dry_run=True, thorough=True), progress)
        except GadakError as error:
            if len(sources) == 1:
                raise
            found.append(Difference(None, f"{source.name} was not compared: {error}"))
            continue
        # What has merely grown old is no difference from the site.
        found += [Difference(s.key, s.reason) for s in outcome.planned if s.reason != "expired"]
        found += [Difference(None, problem) for problem in outcome.problems]
    return found
