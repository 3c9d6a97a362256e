"""Serves a wiki over httpx, as Confluence Cloud does. Every list fits on one page."""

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
    """A handler for `httpx.MockTransport`."""

    url = f"{URL}/wiki"

    def __init__(self, wiki: Wiki) -> None:
        self.wiki = wiki

    def __call__(self, request: httpx.Request) -> httpx.Response:
        headers = {"Date": format_datetime(self.wiki.site.now, usegmt=True)}
        try:
            return httpx.Response(200, headers=headers, json=self._answer(request))
        except Refusal as refusal:
            return httpx.Response(refusal.status, headers=headers, json={"message": str(refusal)})

    def _answer(self, request: httpx.Request) -> Json:
        path = request.url.path.removeprefix(httpx.URL(self.url).path)
        for pattern, handler in self._routes().items():
            if match := re.fullmatch(pattern, path):
                found = handler(request.url.params, *match.groups())
                return self._results(found, request) if isinstance(found, list) else found
        raise Refusal(404, "Not found")

    def _routes(self) -> dict[str, Callable[..., Any]]:
        kind = "(footer|inline)-comments"

        def comments(_: Params, name: str) -> list[Content]:
            return [c for c in self._comments() if c.inline == (name == "inline")]

        return {
            "/rest/api/user/current": lambda q: {"type": "known"},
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

    def _spaces(self, keys: list[str]) -> list[Json]:
        spaces = enumerate(self.wiki.spaces, 1)
        return [{"id": number, "key": key} for number, key in spaces if not keys or key in keys]

    def _pages(self, space: str | None = None) -> list[Content]:
        pages = [c for c in self.wiki.contents.values() if not c.page and c.status != "trashed"]
        return [page for page in pages if space in (None, page.space)]

    def _comments(self, space: str | None = None) -> list[Content]:
        pages = set(self._pages(space))
        return [each for each in self.wiki.contents.values() if each.page in pages]

    def _results(self, found: list[Content | Json], request: httpx.Request) -> Json:
        results = [
            self._render(each, request.url.params) if isinstance(each, Content) else each
            for each in found
        ]
        return {"results": results, "_links": {}}

    def _render(self, content: Content, params: Params) -> Json:
        shown = self._details(content, params)
        shown |= {"id": content.id, "status": content.status, "title": content.title}
        shown["_links"] = {"webui": f"/spaces/{content.space}/pages/{content.id}"}
        if "body-format" in params or "body.storage" in params.get("expand", ""):
            shown["body"] = {"storage": {"value": content.body, "representation": "storage"}}
        return shown

    def _details(self, content: Content, params: Params) -> Json:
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
