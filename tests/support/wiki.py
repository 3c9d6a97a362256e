"""The demo's wiki, served as Cloud or as Data Center, with the faults that they are known for."""

import base64
import re
from collections.abc import Callable
from typing import Any

import httpx

from gadak.base import times
from gadak.demo import wiki
from gadak.demo.adf import Json
from gadak.demo.server import Refusal
from gadak.demo.wiki import Content, Params


class Wiki(wiki.Wiki):
    def edit(self, content: Content, body: str) -> None:
        content.body, content.updated = body, self.site.stamp(None)
        content.version += 1

    def purge(self, content: Content) -> None:
        del self.contents[content.id]


class WikiServer(wiki.WikiServer):
    """A handler for `httpx.MockTransport` or respx. Without a `token` the wiki is public."""

    def __init__(self, wiki, *, cloud, token=None):
        super().__init__(wiki)
        self.cloud, self.token = cloud, token
        if not cloud:
            self.url = "https://wiki.nimbus.example/confluence"
        self.page_cap = 100
        self.lacks = "^$"  # paths that match answer 404
        self.broken = set()  # ids whose body fails any reply that includes it
        self.next_host = ""  # where `_links.next` claims to lead
        self.sorts = True  # whether Cloud heeds `sort`
        self.filtered = set()  # ids that are taken out of a page of results after it is cut
        self.requests = []
        self.bodies_sent = []

    def _answer(self, request):
        self.requests.append(request)
        path = request.url.path.removeprefix(httpx.URL(self.url).path)
        if re.search(self.lacks, path):
            raise Refusal(404, "Not found")
        if path == "/rest/api/user/current":
            return {"type": "known" if self._admits(request) else "anonymous"}
        return super()._answer(request)

    def _admits(self, request: httpx.Request) -> bool:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            secret = base64.b64decode(secret).decode().partition(":")[2]
        return self.token in (None, secret)

    def _routes(self):
        return super()._routes() if self.cloud else self._datacenter()

    def _datacenter(self) -> dict[str, Callable[..., Any]]:
        def listing(q: Params) -> list[Content]:
            return (self._comments if q.get("type") == "comment" else self._pages)(q["spaceKey"])

        return {
            "/rest/api/space": lambda q: self._spaces(q.get_list("spaceKey")),
            "/rest/api/content(?:/scan)?": listing,
            "/rest/api/content/search": self._search,
            r"/rest/api/content/(\d+)": self._content,
            r"/rest/api/content/(\d+)/child/comment": lambda q, id: [
                c
                for c in self._comments()
                if c.page and c.page.id == id and (q.get("depth") == "all" or not c.parent)
            ],
        }

    def _search(self, params: Params) -> list[Content]:
        pattern = r'space="(.*?)" AND type=(page|comment)(?: AND lastmodified >= "(.*)")?'
        space, kind, since = re.fullmatch(pattern, params["cql"]).groups()
        found = self._pages(space) if kind == "page" else self._comments(space)
        # The server reads the date in its own zone, which is far from UTC.
        return [c for c in found if not since or c.updated >= times.parse(f"{since}-11:00")]

    def _content(self, params: Params, id: str) -> Json:
        if id not in self.wiki.contents:
            raise Refusal(404, f"No content found with id: {id}")
        return self._render(self.wiki.contents[id], params)

    def _results(self, found, request):
        found, url = found if self._admits(request) else [], request.url
        if self.sorts and url.params.get("sort") == "-modified-date":
            found = sorted(found, key=lambda content: content.updated, reverse=True)
        by_cursor = self.cloud or url.path.endswith("/scan")
        name, limit = "cursor" if by_cursor else "start", int(url.params.get("limit", 25))
        start = int(url.params.get(name, 0))
        end = start + min(limit, self.page_cap)
        reply = super()._results(found[start:end], request)
        reply["results"] = [each for each in reply["results"] if each["id"] not in self.filtered]
        reply["_links"]["base"] = self.url
        # By offset, `next` never ends, and jumps by the limit that was asked for.
        if end < len(found) or not by_cursor:
            following = url.copy_set_param(name, end if by_cursor else start + limit)
            reply["_links"]["next"] = self.next_host + following.raw_path.decode()
        return reply

    def _render(self, content, params):
        shown = super()._render(content, params)
        if "body" in shown:
            if content.id in self.broken:
                raise Refusal(500, "Error parsing xhtml")
            self.bodies_sent.append(content.id)
        return shown

    def _details(self, content, params):
        if self.cloud:
            return super()._details(content, params)
        return self._v1(content, params.get("expand", ""))

    def _v1(self, content: Content, expand: str) -> Json:
        author = {"displayName": content.author.name, "userKey": content.author.key}
        when = times.stamp(content.updated)
        parts = {
            "version": {"number": content.version, "when": when, "by": author},
            "history": {"createdDate": times.stamp(content.created), "createdBy": author},
            "space": {"key": content.space},
            "ancestors": [{"id": content.parent.id}] if content.parent else [],
            "container": {"id": content.page.id if content.page else content.space},
        }
        shown = {name: part for name, part in parts.items() if name in expand.split(",")}
        return {"type": "comment" if content.page else "page", **shown}
