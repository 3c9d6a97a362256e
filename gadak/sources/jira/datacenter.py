"""Jira Server and Data Center, REST v2."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.sources.errors import ServerError, unless_refused
from gadak.sources.http import loads
from gadak.sources.jira.dialect import Dialect, Payload, Reader
from gadak.sources.jira.payloads import LISTING, NAMED_LIST, OBJECT, STUB, Named, Stub
from gadak.sources.jira.scope import minute_of, quoted, quoted_list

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
        """Each page starts at the last one's creation time.

        Offsets will not do: a deletion shifts them, and the site serves none past 10,000.
        """
        since = None
        while True:
            bound = "" if since is None else f" AND created >= {since}"
            page, is_last = self._first_page(f"{jql}{bound} ORDER BY created ASC, key ASC")
            yield page
            if is_last:
                return
            reached = minute_of(times.parse(page[-1]["fields"].get("created") or ""))
            if since is not None and reached <= since:
                yield from self._by_project(f"{jql}{bound} AND created < {since + MINUTE}")
                reached = since + MINUTE
            since = reached

    def _by_project(self, jql: str) -> Iterator[list[Stub]]:
        """For a minute that fills more than a page. Keys compare only within a project."""
        done: list[str] = []
        while True:
            others = f" AND project NOT IN {quoted_list(done)}" if done else ""
            page, is_last = self._first_page(f"{jql}{others} ORDER BY key ASC")
            yield page
            if is_last:
                return
            done.append(page[0]["key"].rpartition("-")[0])
            yield from self._by_key(f"{jql} AND project = {quoted(done[-1])}")

    def _by_key(self, jql: str) -> Iterator[list[Stub]]:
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
            trail += (stub["key"] for stub in page[bool(trail) :])

    def _first_page(self, jql: str) -> tuple[list[Stub], bool]:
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
            raise GadakError("Jira's listing broke off before its end. Run the sync again.")
        return issues, len(issues) >= total

    def stubs(self, ids: Sequence[str]) -> list[Stub]:
        return [stub for issue_id in ids if (stub := self._stub(issue_id))]

    def _stub(self, issue_id: str) -> Stub | None:
        ask = partial(self.client.get, f"{self.api}/issue/{issue_id}", STUB, fields="updated")
        try:
            # 403 is how some releases say that the issue is hidden from the account.
            return unless_refused(ask, 403, 404)
        except ServerError:
            return Stub(id=issue_id)

    def download(self, ids: Sequence[str], attempts: int, read: Reader) -> None:
        # The site may cap a page below what was asked for, so ask again for the rest.
        rest = list(ids)
        while rest:
            query = {
                "jql": f"id IN ({', '.join(rest)})",
                "maxResults": len(rest),
                "fields": ["*all"],
                "expand": ["changelog"],
                "validateQuery": False,  # or one deleted issue fails the whole query
            }
            got = self.client.request(f"{self.api}/search", read, json=query, attempts=attempts)
            if got.isdisjoint(rest):
                break
            rest = [issue_id for issue_id in rest if issue_id not in got]
        # What search does not show may only be missing from its index.
        for issue_id in rest:
            path, params = f"{self.api}/issue/{issue_id}", {"fields": "*all", "expand": "changelog"}
            ask = partial(self.client.request, path, read, params=params, attempts=attempts)
            unless_refused(ask, 403, 404)

    def histories(self, ids: Sequence[str]) -> dict[str, list[Payload]]:
        found = {}
        for issue_id in ids:
            path = f"{self.api}/issue/{issue_id}"
            issue = self.client.get(path, OBJECT, fields="updated", expand="changelog")
            found[issue_id] = (issue.get("changelog") or {}).get("histories") or []
        return found

    def projects(self) -> list[Named]:
        return self.client.get(f"{self.api}/project", NAMED_LIST)

    def user(self, user_id: str) -> Payload:
        return self.client.get(f"{self.api}/user", OBJECT, key=user_id, expand="groups")
