"""Jira Cloud, REST v3."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from gadak.base.errors import GadakError, TransientError
from gadak.sources.base import Batch
from gadak.sources.batches import chunks, fetch_in_parts
from gadak.sources.errors import LoginError, RefusedError, ServerError
from gadak.sources.http import loads
from gadak.sources.jira.dialect import STUB_FIELDS, Dialect, Payload, Reader
from gadak.sources.jira.payloads import COUNT, LISTING, OBJECT, OBJECTS, Stub
from gadak.sources.jira.scope import all_of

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
