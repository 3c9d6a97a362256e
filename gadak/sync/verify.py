"""Checking a mirror: its file, and then whatever a thorough sync would fetch or remove."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.mirror_file import DEMO_SITE, IMPORTED_SITE
from gadak.base.progress import Progress
from gadak.store import salvage, state
from gadak.sync.registry import Request, SourceKind, choose
from gadak.sync.steps import Options


class Difference(NamedTuple):
    key: str | None
    difference: str


class Verification(NamedTuple):
    differences: list[Difference]
    advice: str  # what to do about them


def verify(
    db: sqlite3.Connection, request: Request, source_name: str | None, progress: Progress
) -> Verification:
    """Compare each source in the scope of its last sync. The caller takes back what is written."""
    if faults := salvage.file_faults(db):
        return Verification(
            [Difference(None, f"file: {fault}") for fault in faults],
            "The file is damaged. Run `gadak repair`, which keeps all that can still be read,"
            " events and snapshots included.",
        )
    if not salvage.is_search_index_sound(db):
        fault = "search index: it does not match the text; `gadak rederive` rebuilds it"
        return Verification([Difference(None, fault)], "Run `gadak rederive` to rebuild the index.")
    states = state.load_states(db)
    scopes = {name: each.scope for name, each in states.items() if each.scope}
    sources = choose(request, source_name, scopes)
    sites = {each.site for each in states.values()}
    if DEMO_SITE in sites:
        progress.note("The demo has no site to compare with, so only the file was checked.")
        sources = []
    elif IMPORTED_SITE in sites:
        progress.note("Imported issues have no site to compare with.")
        sources = [source for source in sources if source.name != "jira"]
    elif not states and source_name is None and salvage.count_rows(db, "events"):
        progress.note("Events have no site to compare with, so only the file was checked.")
        sources = []
    found: list[Difference] = []
    for source in sources:
        try:
            found += _compare(db, source, request, scopes.get(source.name), progress)
        except GadakError as error:
            if len(sources) == 1:
                raise
            found.append(Difference(None, f"{source.name} was not compared: {error}"))
    if any(difference.key for difference in found):
        return Verification(found, "Run `gadak sync --full` to fetch those items again.")
    return Verification(found, "Each line says what to do.")


def _compare(
    db: sqlite3.Connection,
    source: SourceKind,
    request: Request,
    scope: str | None,
    progress: Progress,
) -> Iterator[Difference]:
    outcome = source.prepare(request, scope)(db, Options(dry_run=True, thorough=True), progress)
    for step in outcome.planned:
        # Neither an expired row nor an archived issue differs, and a lost project is a problem.
        if step.reason != "expired" and step.action != "keep":
            yield Difference(step.key, step.reason)
    for problem in outcome.problems:
        yield Difference(None, problem)
