"""Checking a mirror: a difference is whatever a thorough sync would fetch or remove."""

import sqlite3
from typing import NamedTuple

from gadak import settings
from gadak.config import Config
from gadak.mirror_file import DEMO_SITE
from gadak.sources.jira.convert import SOURCE_ID
from gadak.sources.jira.scope import Scope
from gadak.store.database import check_file
from gadak.store.state import load_state
from gadak.sync.jira import sync_jira
from gadak.sync.outcome import Progress
from gadak.sync.steps import Options


class Difference(NamedTuple):
    key: str | None
    difference: str


def find_differences(
    db: sqlite3.Connection, config: Config, progress: Progress, *, url: str | None, user: str | None
) -> list[Difference]:
    """Within the scope that the mirror was synced with. The caller takes back what is written."""
    if faults := check_file(db):
        return [Difference(None, fault) for fault in faults]
    state = load_state(db, SOURCE_ID)
    if state and state.site == DEMO_SITE:
        progress.note("The demo has no site to compare with, so only the file was checked.")
        return []
    scope = Scope.from_json(state.scope) if state and state.scope else settings.jira_scope(config)
    source = settings.jira_source(config, scope, url=url, user=user)
    outcome = sync_jira(db, source, config, Options(dry_run=True, thorough=True), progress)
    found = [Difference(step.key, step.reason) for step in outcome.planned]
    return found + [Difference(None, problem) for problem in outcome.problems]
