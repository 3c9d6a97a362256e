"""Jira Server and Data Center, REST v2."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from gadak.base import times
from gadak.base.errors import GadakError, TransientError
from gadak.model.issue_keys import project_of
from gadak.sources.errors import RefusedError, ServerError, unless_refused
from gadak.sources.http import loads
from gadak.sources.jira.dialect import ENTRIES, STUB_FIELDS, Dialect, Payload, Reader
from gadak.sources.jira.payloads import LISTING, OBJECT, STUB, Stub
from gadak.sources.jira.scope import all_of, minute_of, quoted, quoted_list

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
            yield from self._by_key(f"{jql} AND project = {quoted(done[-1])}")

    def _by_key(self, jql: str) -> Iterator[list[Stub]]:
        """List the matches in one project. Each page starts at the last key seen."""
        trail: list[str] = []
        while True:
            bound = f" AND key >= {quoted(trail[-1])}" if trail else ""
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

    def hides_internal_notes(self, fields: Payload) -> bool:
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
