"""What differs between Jira Cloud (REST v3) and Data Center (REST v2), behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from gadak.base import times
from gadak.base.errors import GadakError, TransientError
from gadak.base.wording import jql_string
from gadak.model.issue_keys import project_of
from gadak.sources.base import Batch, chunks, fetch_in_parts
from gadak.sources.http.errors import LoginError, RefusedError, ServerError, unless_refused
from gadak.sources.jira.payloads import COUNT, LISTING, OBJECT, OBJECTS, STUB, Stub
from gadak.sources.jira.scope import all_of, minute_of, quoted_list
from gadak.sources.lenient import loads

if TYPE_CHECKING:  # The second process of a sync loads this module, and needs no HTTP library.
    from gadak.sources.http.client import Client

Payload = dict[str, Any]
# Takes a reply that is one issue or has a list of `issues`, and returns their ids.
Reader = Callable[[bytes], set[str]]
STUB_FIELDS = ("updated", "archiveddate", "softArchived")


class _Page(TypedDict, total=False):
    values: Required[list[Any]]
    total: int
    isLast: bool


# The entries of a side list are checked one by one, so that a bad one costs only itself.
ENTRIES = TypeAdapter(list[Any])
_PAGE = TypeAdapter(_Page)


class Dialect(ABC):
    name: str
    api: str
    lookback: timedelta
    workers: int
    stubs_at_once: int

    def __init__(self, client: "Client") -> None:
        self.client = client

    @abstractmethod
    def count(self, jql: str) -> int:
        """Return about how many issues match."""

    @abstractmethod
    def listing(self, jql: str) -> Iterator[list[Stub]]:
        """Yield every match at least once, whatever is edited or deleted meanwhile."""

    @abstractmethod
    def matching(self, ids: Sequence[str], jql: str | None = None) -> set[str]:
        """Return those of these ids that search finds, among the matches of `jql` if given."""

    @abstractmethod
    def stubs(self, ids: Sequence[str]) -> list[Stub]:
        """Return the key and `STUB_FIELDS` of those that exist, without going through search."""

    @abstractmethod
    def download_together(self, ids: Sequence[str], attempts: int, read: Reader) -> set[str]:
        """Ask for whole issues in one request, pass the reply to `read`, and return its answer."""

    @abstractmethod
    def histories(self, ids: Sequence[str]) -> dict[str, list[Payload]]:
        """Return complete changelogs, by issue id."""

    @abstractmethod
    def projects(self) -> list[Any]:
        """Return the projects that the account sees."""

    @abstractmethod
    def filters(self, name: str | None) -> list[Any]:
        """Return the saved filters that the site lists. It may narrow them by `name`."""

    @abstractmethod
    def user(self, user_id: str) -> Payload:
        """Return what can be learnt of a user, with `groups.items`."""

    @staticmethod
    def hides_internal_notes(fields: Payload) -> bool:
        """Tell whether an issue's inline comments fail to say which are internal notes."""
        return False

    def download(self, ids: Sequence[str], attempts: int, read: Reader) -> None:
        """Pass whole issues to `read`. Those that it never gets do not exist."""
        # A reply can hold fewer issues than were asked for, so ask again for the rest.
        rest = list(ids)
        while rest and not (answered := self.download_together(rest, attempts, read)).isdisjoint(
            rest
        ):
            rest = [issue_id for issue_id in rest if issue_id not in answered]
        # Leaving an issue out is how Jira reports a deletion, but also a fault. Its own address
        # tells the two apart. Some releases answer 403 there for a hidden issue.
        for issue_id in rest:
            path, params = f"{self.api}/issue/{issue_id}", {"fields": "*all", "expand": "changelog"}
            ask = partial(self.client.request, path, read, params=params, attempts=attempts)
            unless_refused(ask, 403, 404)

    def whole_list(self, issue_id: str, name: str, key: str, **params: str) -> list[Payload]:
        """Return every entry of one of an issue's lists, from the start."""
        path, start = f"{self.api}/issue/{issue_id}/{name}", 0
        found: list[Payload] = []
        previous = None
        while True:
            page = self.client.get(path, OBJECT, startAt=start, maxResults=5000, **params)
            entries = page.get(key) or []
            # The same page again means that the endpoint ignores `startAt`.
            if not entries or entries == previous:
                return found
            previous = entries
            found += entries
            start += len(entries)
            # `total` can count entries that are never served, or be missing.
            if page.get("isLast") or start >= page.get("total", start + 1):
                return found
            if len(entries) > 1:
                # Overlap by one, so that a deletion between pages hides nothing.
                start -= 1

    def pages(self, path: str, **params: Any) -> list[Any]:
        """Return every entry of a paged list, each once."""
        found: dict[str, Any] = {}
        start = 0
        while True:
            page = self.client.get(path, _PAGE, startAt=start, maxResults=100, **params)
            known = len(found)
            for entry in page["values"]:
                found[str(entry.get("id") if isinstance(entry, dict) else entry)] = entry
            start += len(page["values"])
            if len(found) == known or page.get("isLast", start >= page.get("total", start + 1)):
                return list(found.values())


MAX_RESTARTS = 3


class Cloud(Dialect):
    name = "Cloud"
    api = "/rest/api/3"
    # Search is eventually consistent, and others have lost issues with a look-back of two hours.
    lookback = timedelta(hours=12)
    workers = 8
    stubs_at_once = 1000
    _has_bulk_changelog = True

    def count(self, jql: str) -> int:
        path = f"{self.api}/search/approximate-count"
        return self.client.post(path, COUNT, {"jql": jql})["count"]

    def listing(self, jql: str) -> Iterator[list[Stub]]:
        # Ids and keys alone come 5,000 a page; with any other field, 100.
        query = {
            "jql": f"{jql} ORDER BY created ASC, key ASC",
            "fields": ["key"],
            "maxResults": 5000,
        }
        for _ in range(MAX_RESTARTS):
            try:
                yield from self._listing(query)
            except RefusedError as refusal:
                if "page token" not in refusal.detail.lower():
                    raise
            else:
                return
        raise TransientError(
            "Jira kept rejecting its own page token, so the listing is incomplete."
        )

    def _listing(self, query: dict[str, Any]) -> Iterator[list[Stub]]:
        tokens = set()
        while True:
            page = self.client.post(f"{self.api}/search/jql", LISTING, query)
            if cut := [w for w in page.get("warnings") or () if "LIMIT" in str(w).upper()]:
                raise GadakError(f"Jira cut the search short: {cut[0]}. Simplify the JQL.")
            yield page["issues"]
            token = page.get("nextPageToken")
            if token in tokens or (not token and page.get("isLast") is False):
                raise TransientError("Jira's listing broke off before its end. Run the sync again.")
            if not token:
                return
            tokens.add(token)
            query = {**query, "nextPageToken": token}

    def matching(self, ids: Sequence[str], jql: str | None = None) -> set[str]:
        query = all_of([f"id IN ({', '.join(ids)})", jql]) or ""
        return {stub["id"] for page in self.listing(query) for stub in page}

    def stubs(self, ids: Sequence[str]) -> list[Stub]:
        batch = fetch_in_parts(self.client, ids, self._stubs_together)
        answered = {stub["id"] for stub in batch.records}.union(batch.absent)
        if not answered.union(batch.failed).issuperset(ids):
            raise ServerError(next(iter(batch.failed.values())))  # The site fails, not an issue.
        # An error is not a deletion. With no `updated`, the issue is fetched or named as failed.
        return batch.records + [Stub(id=issue_id) for issue_id in batch.failed]

    def _stubs_together(self, ids: Sequence[str], attempts: int) -> Batch[Stub]:
        try:
            reply = self.client.request(
                f"{self.api}/issue/bulkfetch",
                lambda body: LISTING.validate_python(loads(body)),
                json={"issueIdsOrKeys": list(ids), "fields": STUB_FIELDS},
                attempts=attempts,
            )
        except RefusedError as refusal:
            if refusal.status != 400:
                raise
            if len(ids) <= 100:
                raise ServerError(str(refusal)) from refusal
            # Not every site takes 1,000 at a time.
            stubs = [stub for part in chunks(ids, 100) for stub in self.stubs(part)]
        else:
            errors = reply.get("issueErrors") or ()
            stubs = reply["issues"] + [Stub(id=str(error.get("id"))) for error in errors]
        return Batch(stubs, absent=list(set(ids) - {stub["id"] for stub in stubs}))

    def download_together(self, ids: Sequence[str], attempts: int, read: Reader) -> set[str]:
        asked = {"issueIdsOrKeys": list(ids), "fields": ["*all"], "expand": ["changelog"]}
        path = f"{self.api}/issue/bulkfetch"
        return self.client.request(path, read, json=asked, attempts=attempts)

    def histories(self, ids: Sequence[str]) -> dict[str, list[Payload]]:
        # The bulk call is not open to anonymous users, nor to every token.
        if self._has_bulk_changelog and self.client.login.token:
            try:
                return self._bulk_histories(ids)
            except (RefusedError, LoginError) as refusal:
                if refusal.status not in (401, 403, 404):
                    raise
                self._has_bulk_changelog = False
        return {issue_id: self.whole_list(issue_id, "changelog", "values") for issue_id in ids}

    def _bulk_histories(self, ids: Sequence[str]) -> dict[str, list[Payload]]:
        found: dict[str, list[Payload]] = {issue_id: [] for issue_id in ids}
        query: dict[str, Any] = {"issueIdsOrKeys": list(ids), "maxResults": 10_000}
        tokens = set()
        while True:
            page = self.client.post(f"{self.api}/changelog/bulkfetch", OBJECT, query)
            # Pages are in order of time, so one issue can be spread over several.
            for log in page.get("issueChangeLogs") or ():
                found[str(log["issueId"])] += log["changeHistories"]
            if not (token := page.get("nextPageToken")):
                return found
            if token in tokens:
                raise ServerError("Jira sent the same page of the changelog twice.")
            tokens.add(token)
            query["nextPageToken"] = token

    def projects(self) -> list[Any]:
        # By default the list also has the projects that the account only administers.
        return self.pages(f"{self.api}/project/search", action="browse")

    def filters(self, name: str | None) -> list[Any]:
        # The default order is by name, in which a rename during paging would hide a filter.
        params = {"expand": "jql,owner,favourite", "orderBy": "id"}
        if name:
            # Jira otherwise reads the name as a full-text query, in which [ and - are operators.
            params |= {"filterName": name, "isSubstringMatch": "true"}
        return self.pages(f"{self.api}/filter/search", **params)

    def user(self, user_id: str) -> Payload:
        groups = self.client.get(f"{self.api}/user/groups", OBJECTS, accountId=user_id)
        return {"groups": {"items": groups}}


MINUTE = 60_000
SMALLEST_PAGE = 50


class DataCenter(Dialect):
    name = "Data Center"
    api = "/rest/api/2"
    lookback = timedelta(hours=1)
    workers = 4
    stubs_at_once = 1
    _page_size = 1000

    def count(self, jql: str) -> int:
        query = {"jql": jql, "maxResults": 0, "fields": ["id"]}
        return self.client.post(f"{self.api}/search", LISTING, query).get("total", 0)

    def listing(self, jql: str) -> Iterator[list[Stub]]:
        """Yield the matches page by page, each starting at the last one's creation time.

        Offsets would skip issues after a deletion, and the site serves none past 10,000.
        """
        since = None
        while True:
            bound = "" if since is None else f" AND created >= {since}"
            page, is_last = self._first_page(f"{jql}{bound} ORDER BY created ASC, key ASC")
            yield page
            if is_last:
                return
            reached = _last_minute(page)
            if since is not None and reached <= since:
                yield from self._by_project(f"{jql}{bound} AND created < {since + MINUTE}")
                reached = since + MINUTE
            since = reached

    def _by_project(self, jql: str) -> Iterator[list[Stub]]:
        """List a minute that fills more than a page. JQL compares keys only within a project."""
        done: list[str] = []
        while True:
            others = f" AND project NOT IN {quoted_list(done)}" if done else ""
            page, is_last = self._first_page(f"{jql}{others} ORDER BY key ASC")
            yield page
            if is_last:
                return
            done.append(project_of(page[0]["key"]))
            yield from self._by_key(f"{jql} AND project = {jql_string(done[-1])}")

    def _by_key(self, jql: str) -> Iterator[list[Stub]]:
        """List the matches in one project. Each page starts at the last key seen."""
        trail: list[str] = []
        while True:
            bound = f" AND key >= {jql_string(trail[-1])}" if trail else ""
            ask = partial(self._first_page, f"{jql}{bound} ORDER BY key ASC")
            page, is_last = (unless_refused(ask, 400) or ([], True)) if trail else ask()
            if trail and (not page or page[0]["key"] != trail[-1]):
                # That issue has just been moved or deleted, so its key marks no place.
                trail.pop()
                continue
            yield page
            if is_last:
                return
            if len(page) < 2:
                raise GadakError("Jira lists one issue a page, which is too few to page through.")
            trail += (stub["key"] for stub in (page[1:] if trail else page))

    def _first_page(self, jql: str) -> tuple[list[Stub], bool]:
        """Return the first page of the matches, and whether it has them all."""
        size = self._page_size
        try:
            page = self.client.request(
                f"{self.api}/search",
                lambda body: LISTING.validate_python(loads(body)),
                json={"jql": jql, "maxResults": size, "fields": ["created", "updated"]},
                attempts=2 if size > SMALLEST_PAGE else None,
            )
        except ServerError:
            if size <= SMALLEST_PAGE:
                raise
            self._page_size = max(size // 5, SMALLEST_PAGE)
            return self._first_page(jql)
        issues, total = page["issues"], page.get("total", 0)
        if total and not issues:
            raise TransientError("Jira's listing broke off before its end. Run the sync again.")
        return issues, len(issues) >= total

    def matching(self, ids: Sequence[str], jql: str | None = None) -> set[str]:
        found: set[str] = set()
        while rest := [issue_id for issue_id in ids if issue_id not in found]:
            query = _search_by_id(rest, jql) | {"fields": ["id"]}
            page = self.client.post(f"{self.api}/search", LISTING, query)
            on_page = {stub["id"] for stub in page["issues"]}
            found |= on_page
            if on_page.isdisjoint(rest) or len(on_page) >= page.get("total", 0):
                break
        return found

    def stubs(self, ids: Sequence[str]) -> list[Stub]:
        return [stub for issue_id in ids if (stub := self._stub(issue_id))]

    def _stub(self, issue_id: str) -> Stub | None:
        path = f"{self.api}/issue/{issue_id}"
        ask = partial(self.client.get, path, STUB, fields=",".join(STUB_FIELDS))
        try:
            # 403 is how some releases say that the issue is hidden from the account.
            return unless_refused(ask, 403, 404)
        except (ServerError, RefusedError):
            # An error is no deletion. Without its `updated` the issue is fetched, or fails by name.
            return Stub(id=issue_id)

    def download_together(self, ids: Sequence[str], attempts: int, read: Reader) -> set[str]:
        query = _search_by_id(ids) | {"fields": ["*all"], "expand": ["changelog"]}
        return self.client.request(f"{self.api}/search", read, json=query, attempts=attempts)

    @staticmethod
    def hides_internal_notes(fields: Payload) -> bool:
        # Only a comment's properties say so, and they do not come inline.
        match fields:
            case {"project": {"projectTypeKey": "service_desk"}, "comment": {"comments": [_, *_]}}:
                return True
        return False

    def whole_list(self, issue_id: str, name: str, key: str, **params: str) -> list[Payload]:
        if name == "comment":
            params["expand"] = "properties"
        return super().whole_list(issue_id, name, key, **params)

    def histories(self, ids: Sequence[str]) -> dict[str, list[Payload]]:
        found = {}
        for issue_id in ids:
            path = f"{self.api}/issue/{issue_id}"
            issue = self.client.get(path, OBJECT, fields="updated", expand="changelog")
            found[issue_id] = (issue.get("changelog") or {}).get("histories") or []
        return found

    def projects(self) -> list[Any]:
        return self.client.get(f"{self.api}/project", ENTRIES)

    def filters(self, name: str | None) -> list[Any]:
        if not self.client.login.token:
            return []
        return self.client.get(f"{self.api}/filter/favourite", ENTRIES)

    def user(self, user_id: str) -> Payload:
        return self.client.get(f"{self.api}/user", OBJECT, key=user_id, expand="groups")


def _search_by_id(ids: Sequence[str], jql: str | None = None) -> Payload:
    return {
        "jql": all_of([f"id IN ({', '.join(ids)})", jql]),
        "maxResults": len(ids),
        "validateQuery": False,  # Otherwise one deleted issue fails the whole query.
    }


def _last_minute(page: Sequence[Stub]) -> int:
    """Return the minute in which the page's last issue with a readable time was created."""
    for stub in reversed(page):
        with suppress(ValueError, OverflowError):
            return minute_of(times.parse(str(stub.get("fields", {}).get("created"))))
    raise GadakError("Jira lists its issues without their creation times, which paging needs.")
