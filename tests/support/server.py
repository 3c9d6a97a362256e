"""What the tests add to the demo's Jira server: logins, JQL, strict bodies and staged faults."""

import base64
from abc import abstractmethod
from collections.abc import Set
from dataclasses import dataclass
from typing import Literal

import httpx
import orjson

from gadak.demo import server
from gadak.demo.adf import Json
from gadak.demo.render import comments_of, worklogs_of
from gadak.demo.server import Refusal
from gadak.demo.site import FakeIssue, Site
from tests.support import jql
from tests.support.search import Search

Login = Literal["good", "bad", "none"]


@dataclass
class Call(server.ApiRequest):
    login: Login

    def body(self, **types: type) -> Json:
        """The JSON sent, which may have these keys and no others."""
        if "application/json" not in self.request.headers.get("Content-Type", ""):
            raise Refusal(415, "Unsupported Media Type")
        try:
            sent = orjson.loads(self.request.read())
        except orjson.JSONDecodeError as error:
            raise Refusal(400, str(error)) from error
        for name, value in sent.items():
            if name not in types or not (value is None or isinstance(value, types[name])):
                raise Refusal(400, f"Invalid request payload: '{name}'.")
        return {name: value for name, value in sent.items() if value is not None}


class FakeJira(server.Server):
    """A handler for `httpx.MockTransport` or respx. Without a `token` the site is public."""

    comment_page: int | None  # the most comments that one request gives
    worklog_page: int

    def __init__(self, site, token=None):
        super().__init__(site)
        self.token = token
        self.page_cap = None  # no page of any list is longer
        self.lagging = set()  # ids that search does not show
        self.requests = []
        self.before = None  # a hook that may edit the site, raise, or return the Response to send
        self._search = Search(site)

    def __call__(self, request):
        self.requests.append(request)
        if self.before and isinstance(instead := self.before(request), httpx.Response):
            return instead
        login = self.login(request)
        admitted = login == "good" or self.token is None
        response = self.answer(Call(request, admitted, login))
        response.headers.update(self.login_headers(login))
        return response

    @abstractmethod
    def login_headers(self, login: Login) -> dict[str, str]: ...

    @abstractmethod
    def issue(self, call: Call, id: str) -> Json: ...

    def login(self, request: httpx.Request) -> Login:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if not scheme:
            return "none"
        if scheme == "Basic":
            secret = base64.b64decode(secret).decode().partition(":")[2]
        return "good" if self.token in (None, secret) else "bad"

    def routes(self):
        return {
            **super().routes(),
            f"GET {self.api}/issue/*": self.issue,
            f"GET {self.api}/issue/*/comment": self._comments,
            f"GET {self.api}/issue/*/worklog": self._worklogs,
        }

    def search(self, call: Call, query: jql.Query, validate: Set[str]) -> list[FakeIssue]:
        if call.admitted:
            return self._search.run(query, set(map(str, self.lagging)), validate=validate)
        # An outsider's view is that of a site with nothing on it.
        return Search(Site()).run(query, set(), validate=validate)

    def find(self, call: Call, id_or_key: object) -> FakeIssue | None:
        issue = self.site.find(str(id_or_key))
        return issue if issue and issue.visible and call.admitted else None

    def require(self, call: Call, id_or_key: str) -> FakeIssue:
        issue = self.find(call, id_or_key)
        if issue is None:
            raise Refusal(404, "Issue does not exist or you do not have permission to see it.")
        return issue

    def page_size(self, asked, most):
        return min(asked, most, self.page_cap or most)

    def _myself(self, call):
        if call.login != "good":
            raise Refusal(401, "Client must be authenticated to access this resource.")
        return super()._myself(call)

    def _comments(self, call: Call, id: str) -> Json:
        comments = comments_of(self.require(call, id))
        if call.params.get("orderBy") == "-created":
            comments.reverse()
        most = self.comment_page or len(comments)

        def one(comment):
            shown = self.render.comment(comment)
            if "properties" in call.words("expand"):
                note = {"key": "sd.public.comment", "value": {"internal": comment.internal}}
                shown["properties"] = [note]
            return shown

        return self.paged(call, comments, one, default=most, most=most, name="comments")

    def _worklogs(self, call: Call, id: str) -> Json:
        issue, most = self.require(call, id), self.worklog_page
        worklogs = [self.render.worklog(issue, worklog) for worklog in worklogs_of(issue)]
        return self.paged(call, worklogs, dict, default=most, most=most, name="worklogs")
