"""Fetching a batch of issues whole, and finding out why a listing left some out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec

from gadak.base.worker import Worker
from gadak.model.issue_keys import project_of
from gadak.sources.base import Batch, Listed, Sighting, Verdict, chunks, in_parallel
from gadak.sources.http.errors import RefusedError, ServerError, unless_refused
from gadak.sources.jira.convert import revision
from gadak.sources.jira.dialects import Dialect, Payload
from gadak.sources.jira.payloads import Stub, utc
from gadak.sources.jira.scope import Scope
from gadak.sources.lenient import loads

R = TypeVar("R")
Convert = Callable[[Iterable[Payload]], Batch[R]]

_IDS_A_SEARCH = 100


class Converting(Protocol[R]):
    """What a sync gives the source, to make its records from payloads."""

    worker: Worker  # it parses and converts every reply

    def converter(self, browse_url: str) -> Convert[R]:
        """Return a picklable function that converts payloads with the catalogs as they are now."""


class _Parsed(NamedTuple, Generic[R]):
    batch: Batch[R]  # the issues that came whole, and those that Jira reports an error for
    cut: dict[str, Payload]  # the issues that still lack a part of some list
    answered: set[str]  # every id in the reply


def _parse(
    body: bytes, wanted: set[str], dialect: type[Dialect], convert: Convert[R]
) -> _Parsed[R]:
    """Convert the wanted issues in a reply, unless more of them has to be fetched first."""
    payloads, reported = _read_reply(body)
    cut: dict[str, Payload] = {}
    answered: set[str] = set()

    def whole_payloads() -> Iterator[Payload]:
        for payload in payloads:
            # An entry without an id answers for no issue, so its issue is asked for again.
            if not (isinstance(payload, dict) and "id" in payload):
                continue
            issue_id = str(payload["id"])
            is_wanted = issue_id in wanted and issue_id not in answered
            answered.add(issue_id)
            if not is_wanted:
                continue
            if _has_cut_history(payload) or _lists_to_fetch(dialect, payload.get("fields")):
                cut[issue_id] = payload
            else:
                yield payload

    batch = convert(whole_payloads())
    # These are passing failures and payload limits, never deletions.
    errors = {str(error.get("id")): error for error in reported if isinstance(error, dict)}
    for issue_id in errors.keys() & wanted - answered:
        batch.failed[issue_id] = f"Jira said: {errors[issue_id].get('errorMessage')}"
    return _Parsed(batch, cut, answered | errors.keys())


def _lists_to_fetch(dialect: type[Dialect], fields: object) -> list[str]:
    names = _cut_lists(fields)
    if isinstance(fields, dict) and dialect.hides_internal_notes(fields):
        return list(dict.fromkeys(["comment", *names]))
    return names


class Download(Generic[R]):
    """One attempt at a batch."""

    def __init__(self, dialect: Dialect, converting: Converting[R], browse_url: str) -> None:
        self._dialect, self._converting, self._browse_url = dialect, converting, browse_url
        self._batch: Batch[R] = Batch()
        self._cut: dict[str, Payload] = {}  # the issues that still lack a part of some list
        self._waiting: set[str] = set()  # the ids that no reply has answered for yet

    def run(self, ids: Sequence[str], attempts: int) -> Batch[R]:
        self._waiting = set(ids)
        try:
            self._dialect.download(ids, attempts, self._read)
        except RefusedError as refusal:
            raise ServerError(str(refusal)) from refusal
        self._complete_histories()
        completed = []
        for issue_id, payload in self._cut.items():
            try:
                self._complete_lists(issue_id, payload.get("fields"))
            except (ServerError, RefusedError) as fault:
                self._fail(issue_id, fault)
            else:
                completed.append(payload)
        if completed:
            convert = self._converting.converter(self._browse_url)
            self._batch.extend(self._converting.worker.run(partial(convert, completed)))
        self._batch.absent += self._waiting
        return self._batch

    def _read(self, body: bytes) -> set[str]:
        convert = self._converting.converter(self._browse_url)
        job = partial(_parse, body, self._waiting, type(self._dialect), convert)
        parsed = self._converting.worker.run(job)
        self._batch.extend(parsed.batch)
        self._cut |= parsed.cut
        self._waiting -= parsed.answered
        return parsed.answered

    def _complete_histories(self) -> None:
        cut = [issue_id for issue_id, payload in self._cut.items() if _has_cut_history(payload)]
        if not cut:
            return
        try:
            histories = self._dialect.histories(cut)
        except (ServerError, RefusedError) as fault:
            if len(cut) > 1:
                # Which issue is at fault shows only when the batch is split.
                fault = ServerError(str(fault))
            for issue_id in cut:
                del self._cut[issue_id]
                self._fail(issue_id, fault)
            return
        for issue_id, entries in histories.items():
            changelog = self._cut[issue_id].get("changelog")
            inline = _entries(changelog, "histories")
            if len(entries) < len(inline):
                del self._cut[issue_id]
                self._batch.failed[issue_id] = "Jira sent only part of its changelog"
            else:
                # The inline entries come last and so win: they have the names as Jira shows them.
                self._cut[issue_id]["changelog"] = _completed(
                    changelog, "histories", entries + inline
                )

    def _complete_lists(self, issue_id: str, fields: Any) -> None:
        for name in _lists_to_fetch(type(self._dialect), fields):
            key = name + "s"
            ask = partial(self._dialect.whole_list, issue_id, name, key)
            inline = _entries(fields.get(name), key)
            # The worklog endpoint answers 404 where time tracking is switched off.
            fetched = unless_refused(ask, 404) if name == "worklog" else ask()
            # A reply that is shorter than the inline list must not take entries away.
            fields[name] = _completed(fields.get(name), key, inline + (fetched or []))

    def _fail(self, issue_id: str, fault: ServerError | RefusedError) -> None:
        # Only the issue's own absence is a deletion; a proxy or a plug-in can say 404 too.
        if (
            isinstance(fault, RefusedError)
            and fault.status == 404
            and not self._dialect.stubs([issue_id])
        ):
            self._batch.absent.append(issue_id)
        else:
            self._batch.failed[issue_id] = str(fault)


class _ManyIssues(msgspec.Struct, rename="camel"):
    """A reply in which each issue is still a stretch of JSON text."""

    issues: list[msgspec.Raw]
    issue_errors: list[Any] | None = None


def _read_reply(body: bytes) -> tuple[Iterable[object], list[Any]]:
    """Return the issues in a reply, and the errors that it reports.

    Each issue is parsed only when its turn comes. It is then converted while it is still in the
    processor's cache, and the next one reuses its memory.
    """
    # What this refuses is either a single issue or needs the repairs that `loads` makes.
    with suppress(msgspec.DecodeError, RecursionError):
        many = msgspec.json.decode(body, type=_ManyIssues)
        return (loads(bytes(issue)) for issue in many.issues), many.issue_errors or []
    match reply := loads(body):
        case {"issues": list(issues)}:
            return issues, _entries(reply, "issueErrors")
        case {"id": _, "fields": _}:
            return [reply], []
    raise ValueError("it has no list of issues")


def _entries(wrapper: object, key: str) -> list[Any]:
    """Return the list under `key`, or an empty one if the reply has something else there."""
    entries = wrapper.get(key) if isinstance(wrapper, dict) else None
    return entries if isinstance(entries, list) else []


def _completed(wrapper: object, key: str, entries: list[Any]) -> Payload:
    """Wrap a fetched list with Jira's own count, by which the converter tells if it is short."""
    return {key: entries, "total": wrapper.get("total") if isinstance(wrapper, dict) else None}


def _has_cut_history(payload: Payload) -> bool:
    return _is_cut(payload.get("changelog"), "histories")


def _cut_lists(fields: object) -> list[str]:
    if not isinstance(fields, dict):
        return []
    names = ["comment"] if _is_cut(fields.get("comment"), "comments") else []
    # Sites without time tracking send no worklog field at all.
    if (fields.get("worklog") or fields.get("timespent")) and _is_cut(
        fields.get("worklog"), "worklogs"
    ):
        names.append("worklog")
    return names


def _is_cut(wrapper: object, key: str) -> bool:
    """Tell whether a list is cut. A missing one is, as Jira omits a field that fails to load."""
    if not isinstance(wrapper, dict):
        return True
    total, entries = wrapper.get("total"), wrapper.get(key) or []
    return isinstance(total, int) and isinstance(entries, list) and total > len(entries)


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
