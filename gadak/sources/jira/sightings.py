"""Finding out why a listing left out issues that the mirror has."""

from collections.abc import Iterator, Sequence
from functools import partial

from gadak.model.issue_keys import project_of
from gadak.sources.base import Listed, Sighting, Verdict
from gadak.sources.batches import chunks, in_parallel
from gadak.sources.errors import RefusedError
from gadak.sources.jira.convert import revision
from gadak.sources.jira.dialect import Dialect
from gadak.sources.jira.payloads import Stub
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.stamps import utc

_IDS_A_SEARCH = 100


def listed(stub: Stub) -> Listed:
    key, updated = stub.get("key"), _instant(stub.get("fields", {}).get("updated"))
    return Listed(stub["id"], key, revision(key, updated) if key and updated else None)


def look_up(
    dialect: Dialect, scope: Scope, searchable: Scope, ids: Sequence[str], workers: int
) -> Iterator[Sighting]:
    """Ask for each issue by id, and then ask search about those that still exist.

    `searchable` is the scope without the projects that the site no longer shows.
    """
    undecided: dict[str, Sighting] = {}
    parts = chunks(ids, dialect.stubs_at_once)
    for asked, stubs in in_parallel(lambda part: (part, dialect.stubs(part)), parts, workers):
        found = {stub["id"]: stub for stub in stubs}
        for issue_id in asked:
            sighting = _sighting(found[issue_id], scope) if issue_id in found else None
            if sighting and sighting.verdict == "present":
                undecided[issue_id] = sighting
            else:
                yield sighting or Sighting(issue_id, "gone")
    parts = chunks(undecided, _IDS_A_SEARCH)
    for verdicts in in_parallel(partial(_search_for, dialect, searchable), parts, workers):
        for issue_id, verdict in verdicts.items():
            yield undecided[issue_id]._replace(verdict=verdict)


def _sighting(stub: Stub, scope: Scope) -> Sighting:
    issue_id, key, current = listed(stub)
    fields = stub.get("fields", {})
    archived_at = _instant(fields.get("archiveddate"))
    verdict: Verdict = "present"
    if key and not scope.has_project(project_of(key)):
        verdict = "out_of_scope"
    elif archived_at or fields.get("softArchived"):
        verdict = "archived"
    return Sighting(issue_id, verdict, current, _instant(fields.get("updated")), archived_at)


def _search_for(dialect: Dialect, scope: Scope, ids: Sequence[str]) -> dict[str, Verdict]:
    """Tell an issue that the listing skipped from one that the JQL or the index leaves out."""
    try:
        in_scope = dialect.matching(ids, scope.query())
        others = [issue_id for issue_id in ids if issue_id not in in_scope]
        indexed = dialect.matching(others) if scope.jql and others else set()
    except RefusedError:
        return dict.fromkeys(ids, "unmatched" if scope.jql else "unindexed")
    verdicts: dict[str, Verdict] = dict.fromkeys(ids, "present")
    for issue_id in others:
        verdicts[issue_id] = "unmatched" if issue_id in indexed else "unindexed"
    return verdicts


def _instant(text: object) -> str | None:
    """Return None for a time that cannot be read, so that the issue is fetched and fails alone."""
    try:
        return utc(text) if isinstance(text, str | int) else None
    except (ValueError, OverflowError):
        return None
