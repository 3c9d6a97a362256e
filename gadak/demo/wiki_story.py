"""Nimbus's wiki, written around the issues of its story. All of it is invented."""

import re
import tomllib
from datetime import timedelta
from importlib.resources import files

from gadak.demo.site import URL, Site
from gadak.demo.wiki import Content, Wiki

_HOUR = timedelta(hours=1)
_JIRA_MACRO = (
    '<ac:structured-macro ac:name="jira"><ac:parameter ac:name="server">Nimbus Jira</ac:parameter>'
    r'<ac:parameter ac:name="key">\1</ac:parameter></ac:structured-macro>'
)
_PAGE_LINK = r'<ac:link><ri:page ri:space-key="\1" ri:content-title="\2"/></ac:link>'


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
