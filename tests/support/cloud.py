"""The fake site as Jira Cloud serves it: JQL search, token paging and the bulk endpoints."""

import base64
import zlib
from bisect import bisect_right
from typing import Any

import httpx
import orjson

from gadak.demo.adf import Json
from gadak.demo.render import history_of, without_nulls
from gadak.demo.server import CloudDemoServer, Refusal, Routes
from gadak.demo.site import FakeChange, FakeChangelogEntry, FakeIssue
from tests.support import jql
from tests.support.search import ORDERS, milliseconds
from tests.support.server import Call, FakeJira, Login

CLOUD_ID = "00000000-0000-4000-8000-000000000001"
GATEWAY = f"https://api.atlassian.com/ex/jira/{CLOUD_ID}"

_MULTI_VALUED = {"comment", "worklog", "attachment"}
_RENAMED_IN_BULK = ("fixVersions", "components")


class CloudServer(FakeJira, CloudDemoServer):
    comment_page = 100
    worklog_page = 5000

    def __init__(self, site, token=None):
        super().__init__(site, token)
        self.scoped = False  # the token works only at GATEWAY
        self.is_admin = False  # it administers the projects that it may not browse
        self.failing: set[str] = set()  # ids that bulkfetch puts in `issueErrors`

    def routes(self) -> Routes:
        return {
            **super().routes(),
            "GET /_edge/tenant_info": lambda call: {"cloudId": CLOUD_ID},
            "(?:GET|POST) /rest/api/[23]/search": self._removed,
            f"POST {self.api}/search/approximate-count": self._count,
            f"POST {self.api}/changelog/bulkfetch": self._bulk_changelogs,
            f"GET {self.api}/issue/*/changelog": self._changelog,
            f"GET {self.api}/user/groups": self._groups,
        }

    def _projects(self, call: Call) -> Json:
        if self.is_admin and call.params.get("action") != "browse":
            return self.paged(call, list(self.site.projects), self.render.project, most=100)
        return super()._projects(call)

    def path(self, request: httpx.Request) -> str:
        return request.url.path.removeprefix(f"/ex/jira/{CLOUD_ID}")

    def login(self, request: httpx.Request) -> Login:
        login = super().login(request)
        if login == "none":
            return login
        basic = request.headers["Authorization"].startswith("Basic ")
        right_door = not self.scoped or str(request.url).startswith(GATEWAY)
        return login if basic and right_door else "bad"

    def login_headers(self, login: Login) -> dict[str, str]:
        if login == "bad":
            return {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}
        return {"X-AAccountId": self.site.me.id} if login == "good" else {}

    def issue(self, call: Call, id: str) -> Json:
        issues, fields = [self.require(call, id)], call.words("fields", "*all")
        return self._issues(issues, fields, call.words("expand"), comments=100, entries=100)[0]

    def _removed(self, call: Call) -> None:
        raise Refusal(410, "The requested API has been removed. Use /rest/api/3/search/jql.")

    def _matching(self, call: Call, query: jql.Query) -> list[FakeIssue]:
        if not query.conditions:
            raise Refusal(400, "Unbounded JQL queries are not allowed here.")
        return self.search(call, query, validate={"key", "status"} if call.admitted else set())

    def _search_page(self, call: Call) -> Json:
        body = call.body(
            jql=str,
            fields=list,
            expand=str,
            maxResults=int,
            nextPageToken=str,
            properties=list,
            reconcileIssues=list,
        )
        query, fields = jql.parse(body.get("jql", "")), body.get("fields") or ["id"]
        found, order = self._matching(call, query), ORDERS[query.order]
        after = _read_token(body, body["jql"])
        start = 0 if after is None else bisect_right(found, after, key=order)
        most = 5000 if set(fields) <= {"id", "key"} else 100
        end = start + self.page_size(max(body.get("maxResults", 50), 1), most)
        expand = body.get("expand", "").split(",")
        issues = (
            [{"id": issue.id} for issue in found[start:end]]
            if fields == ["id"]
            else self._issues(found[start:end], fields, expand)
        )
        if end >= len(found):
            return {"issues": issues, "isLast": True}
        token = _write_token(body["jql"], order(found[end - 1]))
        return {"issues": issues, "nextPageToken": token, "isLast": False}

    def _count(self, call: Call) -> Json:
        query = jql.parse(call.body(jql=str).get("jql", ""))
        return {"count": len(self._matching(call, query))}

    def _asked_for(self, call: Call, body: Json, most: int) -> list[FakeIssue]:
        asked = body.get("issueIdsOrKeys", [])
        if not 0 < len(asked) <= most:
            raise Refusal(400, f"Between 1 and {most} issues can be requested.")
        found = {issue for id in asked if (issue := self.find(call, id))}
        return sorted(found, key=lambda issue: int(issue.id))

    def _bulk_issues(self, call: Call) -> Json:
        body = call.body(issueIdsOrKeys=list, fields=list, expand=list, fieldsByKeys=bool)
        fields, expand = body.get("fields") or ["*navigable"], body.get("expand", [])
        heavy = "changelog" in expand or len(fields) > 100
        heavy = heavy or any(name[0] in "*-" or name in _MULTI_VALUED for name in fields)
        found = self._asked_for(call, body, 100 if heavy else 1000)
        return {
            "issues": self._issues([i for i in found if i.id not in self.failing], fields, expand),
            "issueErrors": [
                {"id": issue.id, "errorMessage": "The issue could not be loaded. Try again."}
                for issue in found
                if issue.id in self.failing
            ],
        }

    def _bulk_changelogs(self, call: Call) -> Json:
        if call.login != "good":
            raise Refusal(401, "Client must be authenticated to access this resource.")
        body = call.body(issueIdsOrKeys=list, fieldIds=list, maxResults=int, nextPageToken=str)
        wanted = body.get("fieldIds")
        rows = [
            (issue, entry, changes)
            for issue in self._asked_for(call, body, 1000)
            for entry in issue.history
            if (changes := [c for c in entry.changes if not wanted or c.field_id in wanted])
        ]
        rows.sort(key=lambda row: row[1].at)
        subject = str(body["issueIdsOrKeys"])
        start = _read_token(body, subject) or 0
        end = start + self.page_size(max(body.get("maxResults", 1000), 1), 10_000)
        by_issue: dict[str, list[Json]] = {}
        for issue, entry, changes in rows[start:end]:
            by_issue.setdefault(issue.id, []).append(_bulk_entry(self.render, entry, changes))
        logs = [{"issueId": id, "changeHistories": entries} for id, entries in by_issue.items()]
        token = _write_token(subject, end) if end < len(rows) else None
        return without_nulls({"issueChangeLogs": logs, "nextPageToken": token})

    def _changelog(self, call: Call, id: str) -> Json:
        history = history_of(self.require(call, id))
        return self.paged(call, history, self.render.entry, default=100, most=100)

    def _groups(self, call: Call) -> list[Json]:
        if call.login != "good":
            raise Refusal(403, "You do not have the permission to browse users.")
        for user in self.site.users:
            if user.id == call.params.get("accountId"):
                return [{"name": group} for group in user.groups]
        raise Refusal(404, "The user does not exist.")


def _write_token(subject: str, position: Any) -> str:
    return base64.b64encode(orjson.dumps([zlib.crc32(subject.encode()), position])).decode()


def _read_token(body: Json, subject: str) -> Any:
    """Where the page before ended. A token holds only for the request that it came from."""
    if "nextPageToken" not in body:
        return None
    try:
        checksum, position = orjson.loads(base64.b64decode(body["nextPageToken"]))
    except (ValueError, TypeError):
        checksum = position = None
    if checksum != zlib.crc32(subject.encode()):
        raise Refusal(400, "The provided next page token is invalid or expired.")
    return position


def _bulk_entry(render, entry: FakeChangelogEntry, changes: list[FakeChange]) -> Json:
    """The bulk endpoint spells times, nulls and some field names its own way."""
    items = []
    for change in changes:
        item = without_nulls(render.change(change))
        if change.field_id in _RENAMED_IN_BULK:
            item["field"] = change.field_id
        if change.field_id == "issuelinks":
            item["fieldId"] = change.field_id
        items.append(item)
    head = {"id": entry.id, "author": render.user(entry.author)}
    return {**without_nulls(head), "created": milliseconds(entry.at), "items": items}
