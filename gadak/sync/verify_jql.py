"""Running the same JQL on the mirror and on the site, so that users can check gadak's JQL.

The site is asked only within the mirror's scope, since the mirror cannot match anything else.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from gadak.base.errors import GadakError, UsageError
from gadak.base.mirror_file import DEMO_SITE, IMPORTED_SITE
from gadak.base.progress import Progress
from gadak.jql.errors import JqlError
from gadak.jql.links import PastedLink, read_link
from gadak.model.boards import Filter
from gadak.query.matches import matching_keys
from gadak.query.reader import Reader
from gadak.sources.batches import in_parallel
from gadak.sources.errors import RefusedError
from gadak.sources.jira.saved_scope import resolve_saved
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource
from gadak.store import boards, state
from gadak.sync.registry import Request, open_jira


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


def compare_jql(mirror: Reader, request: Request, jql: str, progress: Progress) -> QueryCheckResult:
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


def compare_filters(mirror: Reader, request: Request, progress: Progress) -> QueryCheckResult:
    """Compare every saved filter in the mirror. One that either side refuses is skipped."""
    comparison = QueryCheckResult()
    with closing(_open_site(mirror, request)) as source:
        if not (filters := boards.load_filters(mirror)):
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


def _open_site(mirror: Reader, request: Request) -> JiraSource:
    synced = state.load_state(mirror, JiraSource.id)
    if not (synced and synced.scope) or synced.site in (DEMO_SITE, IMPORTED_SITE):
        raise GadakError("This mirror was not synced from a Jira site, so it has none to ask.")
    source = open_jira(request, synced.scope)
    try:
        state.check_site(mirror, source.id, source.site)
    except GadakError:
        source.close()
        raise
    return source
