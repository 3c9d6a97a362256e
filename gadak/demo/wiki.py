"""A fake Confluence, served over httpx, and the invented pages in it."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.utils import format_datetime
from importlib.resources import files
from typing import Any

import httpx

from gadak.base import times
from gadak.demo.adf import Json
from gadak.demo.catalog import FakeUser
from gadak.demo.server import Refusal
from gadak.demo.site import URL, Site, When, Who

Params = httpx.QueryParams

_HOUR = timedelta(hours=1)
_JIRA_MACRO = (
    '<ac:structured-macro ac:name="jira"><ac:parameter ac:name="server">Nimbus Jira</ac:parameter>'
    r'<ac:parameter ac:name="key">\1</ac:parameter></ac:structured-macro>'
)
_PAGE_LINK = r'<ac:link><ri:page ri:space-key="\1" ri:content-title="\2"/></ac:link>'


@dataclass(eq=False)
class Content:
    """A page, or a comment on `page`."""

    id: str
    space: str
    title: str
    body: str
    author: FakeUser
    created: datetime
    updated: datetime
    parent: "Content | None" = None
    page: "Content | None" = None
    inline: bool = False
    version: int = 1
    status: str = "current"


class Wiki:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.spaces: list[str] = []
        self.contents: dict[str, Content] = {}

    def page(
        self,
        space: str,
        title: str,
        body: str = "",
        *,
        parent: Content | None = None,
        at: When = None,
        by: Who = None,
    ) -> Content:
        if space not in self.spaces:
            self.spaces.append(space)
        id, at = self.site.next_id("content", 393217), self.site.stamp(at)
        self.contents[id] = Content(id, space, title, body, self.site.user(by), at, at, parent)
        return self.contents[id]

    def comment(
        self, on: Content, body: str, *, inline: bool = False, at: When = None, by: Who = None
    ) -> Content:
        """Add a comment to a page, or a reply to a comment."""
        comment = self.page(on.space, f"Re: {on.title}", body, at=at, by=by)
        comment.page, comment.parent = (on.page, on) if on.page else (on, None)
        comment.inline = inline or on.inline
        return comment


class WikiServer:
    """Serves Confluence's API as a handler for `httpx.MockTransport`."""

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


def build_wiki(site: Site) -> Wiki:
    """Write the wiki, and link to some of its pages from comments on the site's issues."""
    wiki = Wiki(site)
    pages: dict[str, Content] = {}
    text = files("gadak.demo").joinpath("wiki.toml").read_text(encoding="utf-8")
    for entry in tomllib.loads(text)["pages"]:
        at, author = site.issue(entry["after"]).created + _HOUR, entry["by"]
        parent = pages.get(entry.get("parent"))
        page = wiki.page(
            entry["space"], entry["title"], _storage(entry["body"]), parent=parent, at=at, by=author
        )
        page.status = entry.get("status", "current")
        pages[page.title] = last = page
        for name, said in entry.get("comments", ()):
            last = wiki.comment(last, _storage(said), at=last.created + _HOUR / 4, by=name)
        if "linked_from" in entry:
            issue = site.issue(entry["linked_from"])
            link = f"Written up in {URL}/wiki/spaces/{page.space}/pages/{page.id}"
            issue.comment(link, at=max(issue.updated, at), by=author)
    return wiki


def _storage(text: str) -> str:
    text = re.sub(r"\{([A-Z]+-\d+)\}", _JIRA_MACRO, text)
    text = re.sub(r"\[\[(\w+)/(.+?)\]\]", _PAGE_LINK, text)
    return "".join(f"<p>{line}</p>" for line in text.strip().splitlines())
