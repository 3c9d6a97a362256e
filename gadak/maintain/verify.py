"""Checking a mirror: its file, its issues against the site's, and its JQL against the site's.

The site is asked only within the mirror's scope, since the mirror cannot match anything else.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from gadak.base.errors import GadakError, UsageError
from gadak.base.mirror_file import DEMO_SITE, EXPORTED_SITE, IMPORTED_SITE
from gadak.base.progress import Progress
from gadak.jql.errors import JqlError
from gadak.jql.links import PastedLink, read_link
from gadak.model.catalog import Filter
from gadak.query.matches import matching_keys
from gadak.query.reader import Reader
from gadak.sources.base import in_parallel
from gadak.sources.http.errors import RefusedError
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.side_lists import resolve_saved
from gadak.sources.jira.source import JiraSource
from gadak.store import catalogs, salvage, sync_state
from gadak.sync.base import Options
from gadak.sync.registry import SourceKind, SyncRequest, choose, open_jira


class Difference(NamedTuple):
    key: str | None
    difference: str


class Verification(NamedTuple):
    differences: list[Difference]
    advice: str  # what to do about them


def verify(
    db: sqlite3.Connection, request: SyncRequest, source_name: str | None, progress: Progress
) -> Verification:
    """Compare each source in the scope of its last sync. The caller rolls back what is written."""
    if faults := salvage.file_faults(db):
        return Verification(
            [Difference(None, f"file: {fault}") for fault in faults],
            "The file is damaged. Run `gadak repair`, which keeps all that can still be read,"
            " events and snapshots included.",
        )
    if not salvage.is_search_index_sound(db):
        fault = "search index: it does not match the text; `gadak rederive` rebuilds it"
        return Verification([Difference(None, fault)], "Run `gadak rederive` to rebuild the index.")
    states = sync_state.load_states(db)
    scopes = {name: each.scope for name, each in states.items() if each.scope}
    sources = choose(request, source_name, scopes)
    sites = {each.site for each in states.values()}
    if DEMO_SITE in sites:
        progress.note("The demo has no site to compare with, so only the file was checked.")
        sources = []
    elif EXPORTED_SITE in sites:
        progress.note("An export has no site to compare with, so only the file was checked.")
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
    request: SyncRequest,
    scope: str | None,
    progress: Progress,
) -> Iterator[Difference]:
    outcome = source.prepare(request, scope)(db, Options(dry_run=True, thorough=True), progress)
    for step in outcome.planned:
        # Expired rows and archived issues are no differences. A lost project is in `problems`.
        if step.reason != "expired" and step.action != "keep":
            yield Difference(step.key, step.reason)
    for problem in outcome.problems:
        yield Difference(None, problem)


class KeyDifference(NamedTuple):
    key: str
    difference: str  # `only on the site` or `only in the mirror`
    query: str  # the JQL, or the filter's id and name


class _Check(NamedTuple):
    label: str
    jql: str
    in_mirror: set[str]


@dataclass
class QueryCheckResult:
    compared: int = 0  # queries that both sides ran
    differences: list[KeyDifference] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # each names a filter, and says why

    def add(self, check: _Check, on_site: set[str]) -> None:
        self.compared += 1
        for side, keys in (
            ("only on the site", on_site - check.in_mirror),
            ("only in the mirror", check.in_mirror - on_site),
        ):
            self.differences += [KeyDifference(key, side, check.label) for key in sorted(keys)]


def compare_jql(
    mirror: Reader, request: SyncRequest, jql: str, progress: Progress
) -> QueryCheckResult:
    """Compare one query, which may be a pasted link. Raise if either side refuses it."""
    with closing(_open_site(mirror, request)) as source:
        check = _Check(jql, jql, matching_keys(mirror, jql))
        link = read_link(jql) or PastedLink(jql)
        source.connect(progress.note)
        selection = Scope(jql=link.jql, filter=link.filter, board=link.board)
        site_jql = resolve_saved(selection, source.filters, source.agile).jql
        comparison = QueryCheckResult()
        comparison.add(check, source.matching_keys(site_jql))
    return comparison


def compare_filters(mirror: Reader, request: SyncRequest, progress: Progress) -> QueryCheckResult:
    """Compare every saved filter in the mirror. One that either side refuses is skipped."""
    comparison = QueryCheckResult()
    with closing(_open_site(mirror, request)) as source:
        if not (filters := catalogs.load_filters(mirror)):
            raise GadakError(
                "The mirror has no saved filters. Star one in Jira, and run `gadak sync --full`."
            )
        source.connect(progress.note)
        source.check_projects()

        def ask_site(check: _Check) -> tuple[_Check, set[str] | GadakError]:
            try:
                return check, source.matching_keys(check.jql)
            except (RefusedError, UsageError) as refusal:
                return check, refusal

        progress.start("Comparing filters", len(filters))
        checks = _run_in_mirror(mirror, filters, comparison, progress)
        for check, on_site in in_parallel(ask_site, checks, source.workers):
            if isinstance(on_site, GadakError):
                comparison.skipped.append(f"{check.label}: {on_site}")
            else:
                comparison.add(check, on_site)
    return comparison


def _run_in_mirror(
    mirror: Reader, filters: Sequence[Filter], comparison: QueryCheckResult, progress: Progress
) -> Iterator[_Check]:
    for saved in filters:
        label = f'filter {saved.id} "{saved.name}"'
        progress.advance(1)
        try:
            yield _Check(label, saved.jql or "", matching_keys(mirror, f"filter = {saved.id}"))
        except JqlError as refusal:
            comparison.skipped.append(f"{label}: {refusal.problem}")
        except GadakError as refusal:
            comparison.skipped.append(f"{label}: {refusal}")


def _open_site(mirror: Reader, request: SyncRequest) -> JiraSource:
    synced = sync_state.load_state(mirror, JiraSource.id)
    if not (synced and synced.scope) or synced.site in (DEMO_SITE, IMPORTED_SITE, EXPORTED_SITE):
        raise GadakError("This mirror was not synced from a Jira site, so it has none to ask.")
    source = open_jira(request, synced.scope)
    try:
        sync_state.check_site(mirror, source.id, source.site)
    except GadakError:
        source.close()
        raise
    return source
