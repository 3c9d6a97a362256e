"""Serves a wiki over httpx, as Cloud or as Data Center, with the faults that they are known for."""

import base64
import re
from collections.abc import Callable
from email.utils import format_datetime
from typing import Any

import httpx

from gadak.base import times
from gadak.demo.adf import Json
from gadak.demo.server import Refusal
from gadak.demo.site import URL
from gadak.demo.wiki import Content, Wiki

Params = httpx.QueryParams


class WikiServer:
    """A handler for `httpx.MockTransport` or respx. Without a `token` the wiki is public."""

    def __init__(self, wiki: Wiki, *, cloud: bool, token: str | None = None) -> None:
        self.wiki, self.cloud, self.token = wiki, cloud, token
        self.url = f"{URL}/wiki" if cloud else "https://wiki.nimbus.example/confluence"
        self.page_cap = 100
        self.lacks = "^$"  # paths that match answer 404
        self.broken: set[str] = set()  # ids whose body fails any reply that includes it
        self.next_host = ""  # where `_links.next` claims to lead
        self.requests: list[httpx.Request] = []
        self.bodies_sent: list[str] = []

    def __call__(self, request: httpx.Request) -> httpx.Response:
        self.requests.append(request)
        headers = {"Date": format_datetime(self.wiki.site.now, usegmt=True)}
        try:
            return httpx.Response(200, headers=headers, json=self._answer(request))
        except Refusal as refusal:
            return httpx.Response(refusal.status, headers=headers, json={"message": str(refusal)})

    def _answer(self, request: httpx.Request) -> Json:
        path = request.url.path.removeprefix(httpx.URL(self.url).path)
        if re.search(self.lacks, path):
            raise Refusal(404, "Not found")
        if path == "/rest/api/user/current":
            return {"type": "known" if self._admits(request) else "anonymous"}
        for pattern, handler in (self._cloud() if self.cloud else self._datacenter()).items():
            if match := re.fullmatch(pattern, path):
                found = handler(request.url.params, *match.groups())
                if isinstance(found, Content):
                    return self._render(found, request.url.params)
                return self._results(found if self._admits(request) else [], request.url)
        raise Refusal(404, "Not found")

    def _admits(self, request: httpx.Request) -> bool:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            secret = base64.b64decode(secret).decode().partition(":")[2]
        return self.token in (None, secret)

    def _cloud(self) -> dict[str, Callable[..., Any]]:
        kind = "(footer|inline)-comments"

        def comments(_: Params, name: str) -> list[Content]:
            return [c for c in self._comments() if c.inline == (name == "inline")]

        return {
            "/api/v2/spaces": lambda q: self._spaces(q["keys"].split(",") if "keys" in q else []),
            r"/api/v2/spaces/(\d+)/pages": lambda q, n: self._pages(self.wiki.spaces[int(n) - 1]),
            "/api/v2/pages": lambda q: [p for p in self._pages() if p.id in q["id"].split(",")],
            f"/api/v2/{kind}": comments,
            rf"/api/v2/pages/(\d+)/{kind}": lambda q, id, name: [
                c for c in comments(q, name) if c.page and c.page.id == id and not c.parent
            ],
            rf"/api/v2/{kind}/(\d+)/children": lambda q, name, id: [
                c for c in comments(q, name) if c.parent and c.parent.id == id
            ],
        }

    def _datacenter(self) -> dict[str, Callable[..., Any]]:
        def listing(q: Params) -> list[Content]:
            return (self._comments if q.get("type") == "comment" else self._pages)(q["spaceKey"])

        return {
            "/rest/api/space": lambda q: self._spaces(q.get_list("spaceKey")),
            "/rest/api/content(?:/scan)?": listing,
            "/rest/api/content/search": lambda q: self._comments(q["cql"].split('"')[1]),
            r"/rest/api/content/(\d+)": self._content,
            r"/rest/api/content/(\d+)/child/comment": lambda q, id: [
                c
                for c in self._comments()
                if c.page and c.page.id == id and (q.get("depth") == "all" or not c.parent)
            ],
        }

    def _spaces(self, keys: list[str]) -> list[Json]:
        spaces = enumerate(self.wiki.spaces, 1)
        return [{"id": number, "key": key} for number, key in spaces if not keys or key in keys]

    def _pages(self, space: str | None = None) -> list[Content]:
        pages = [c for c in self.wiki.contents.values() if not c.page and c.status != "trashed"]
        return [page for page in pages if space in (None, page.space)]

    def _comments(self, space: str | None = None) -> list[Content]:
        pages = set(self._pages(space))
        return [each for each in self.wiki.contents.values() if each.page in pages]

    def _content(self, _: Params, id: str) -> Content:
        if id not in self.wiki.contents:
            raise Refusal(404, f"No content found with id: {id}")
        return self.wiki.contents[id]

    def _results(self, found: list[Any], url: httpx.URL) -> Json:
        by_cursor = self.cloud or url.path.endswith("/scan")
        name, limit = "cursor" if by_cursor else "start", int(url.params.get("limit", 25))
        start = int(url.params.get(name, 0))
        end = start + min(limit, self.page_cap)
        links = {}
        # By offset, `next` never ends, and jumps by the limit that was asked for.
        if end < len(found) or not by_cursor:
            following = url.copy_set_param(name, end if by_cursor else start + limit)
            links["next"] = self.next_host + following.raw_path.decode()
        results = [
            self._render(each, url.params) if isinstance(each, Content) else each
            for each in found[start:end]
        ]
        return {"results": results, "_links": links}

    def _render(self, content: Content, params: Params) -> Json:
        shown = self._v2(content) if self.cloud else self._v1(content, params.get("expand", ""))
        shown |= {"id": content.id, "status": content.status, "title": content.title}
        shown["_links"] = {"webui": f"/spaces/{content.space}/pages/{content.id}"}
        if "body-format" in params or "body.storage" in params.get("expand", ""):
            if content.id in self.broken:
                raise Refusal(500, "Error parsing xhtml")
            self.bodies_sent.append(content.id)
            shown["body"] = {"storage": {"value": content.body, "representation": "storage"}}
        return shown

    def _v2(self, content: Content) -> Json:
        author, parent = content.author.id, content.parent and content.parent.id
        when = times.stamp(content.updated)
        shown: Json = {
            "version": {"number": content.version, "createdAt": when, "authorId": author}
        }
        if content.page:
            return shown | ({"parentCommentId": parent} if parent else {"pageId": content.page.id})
        return shown | {
            "spaceId": str(self.wiki.spaces.index(content.space) + 1),
            "parentId": parent,
            "authorId": author,
            "createdAt": times.stamp(content.created),
        }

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
