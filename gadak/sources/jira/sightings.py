"""Finding out why a listing left out issues that the mirror has."""

from collections.abc import Iterator, Sequence
from functools import partial

from gadak.model.issue_keys import project_of
from gadak.sources.base import Listed, Sighting, Verdict
from gadak.sources.batches import chunks, in_parallel
from gadak.sources.errors import RefusedError, unless_refused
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
    outside: dict[str, Sighting] = {}
    parts = chunks(ids, dialect.stubs_at_once)
    for asked, stubs in in_parallel(lambda part: (part, dialect.stubs(part)), parts, workers):
        found = {stub["id"]: stub for stub in stubs}
        for issue_id in asked:
            sighting = _sighting(found[issue_id], scope) if issue_id in found else None
            if sighting and sighting.verdict == "present":
                undecided[issue_id] = sighting
            elif sighting and sighting.verdict == "out_of_scope" and not sighting.is_archived:
                outside[issue_id] = sighting
            else:
                yield sighting or Sighting(issue_id, "gone")
    parts = chunks(undecided, _IDS_A_SEARCH)
    for verdicts in in_parallel(partial(_search_for, dialect, searchable), parts, workers):
        for issue_id, verdict in verdicts.items():
            yield undecided[issue_id]._replace(verdict=verdict)
    # Cloud does not say that an issue is archived. It only leaves it out of search.
    parts = chunks(outside, _IDS_A_SEARCH)
    indexed = set[str]().union(*in_parallel(partial(_indexed, dialect), parts, workers))
    for issue_id, sighting in outside.items():
        yield sighting._replace(is_archived=issue_id not in indexed)


def _indexed(dialect: Dialect, ids: Sequence[str]) -> set[str]:
    """Return those of these issues that search finds, in any project."""
    return unless_refused(partial(dialect.matching, ids), 400) or set()


def _sighting(stub: Stub, scope: Scope) -> Sighting:
    issue_id, key, current = listed(stub)
    fields = stub.get("fields", {})
    archived_at = _instant(fields.get("archiveddate"))
    is_archived = bool(archived_at or fields.get("softArchived"))
    verdict: Verdict = "present"
    if key and not scope.has_project(project_of(key)):
        verdict = "out_of_scope"
    elif is_archived:
        verdict = "archived"
    updated_at = _instant(fields.get("updated"))
    return Sighting(issue_id, verdict, current, updated_at, archived_at, is_archived)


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
