"""Finding a site's address in any link that may be pasted for it."""

import os
import re
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from gadak.base.errors import UsageError
from gadak.config.file import Config

GATEWAY = "https://api.atlassian.com/ex"


class PagePaths(NamedTuple):
    """How to tell where a product's own pages begin in the path of a link."""

    start: re.Pattern[str]
    # These also serve as a context path, under which Data Center is installed.
    ambiguous: tuple[str, ...]


_JIRA_PAGES = PagePaths(
    re.compile(
        r"/(?:browse|secure|projects|issues|rest|plugins|servicedesk|login\.jsp"
        r"|jira/(?:software|core|servicedesk(?=/projects)|your-work|for-you|dashboards))(?=/|$)"
    ),
    ambiguous=("/issues", "/projects", "/servicedesk"),
)
_WIKI_PAGES = PagePaths(
    re.compile(r"/(?:spaces|display|pages|x|rest|plugins|api/v2|home|\w+\.action)(?=/|$)"),
    ambiguous=("/spaces", "/pages", "/home"),
)


def site_url(text: str, prefix: str = "JIRA") -> str:
    """Return the address of the Jira site that a link leads into.

    `prefix` begins the names of the environment variables that an error points to.
    """
    link = _parse(text, prefix)
    path = "" if _is_cloud_host(link) else _context_path(link, _JIRA_PAGES)
    return f"{link.scheme}://{link.netloc}{path}"


def wiki_url(text: str) -> str:
    """Return the address of the Confluence site that a link leads into."""
    link = _parse(text, "CONFLUENCE")
    if gateway := re.match(rf"{re.escape(GATEWAY)}/(?:jira|confluence)/([^/?#]+)", link.geturl()):
        # Atlassian publishes the gateway's address without /wiki.
        return f"{GATEWAY}/confluence/{gateway[1]}/wiki"
    path = "/wiki" if _is_cloud_host(link) else _context_path(link, _WIKI_PAGES)
    return f"{link.scheme}://{link.netloc}{path}"


def origin(url: str) -> str:
    """Return the scheme, host and port of an address."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def jira_address(config: Config, url: str | None = None) -> str | None:
    return url or os.environ.get("JIRA_URL") or config.jira.url


def _parse(text: str, prefix: str) -> SplitResult:
    """Split a link, with its host in small letters and without a default port."""
    text = text.strip()
    has_scheme = "://" in text
    authority = text.partition("://")[2].partition("/")[0] if has_scheme else text
    if "@" in authority:
        raise UsageError(
            f"The address has a login in it. Use {prefix}_USER and {prefix}_API_TOKEN for that."
        )
    try:
        link = urlsplit(text if has_scheme else f"https://{text}")
        host, port = link.hostname, link.port
    except ValueError:
        host = None
    if not host or link.scheme not in ("http", "https") or re.search(r"\s", text):
        raise UsageError(f"{text} is not a site's address, such as https://example.atlassian.net.")
    netloc = link.netloc.lower()
    if port == {"http": 80, "https": 443}[link.scheme]:
        netloc = netloc.rpartition(":")[0]
    return link._replace(netloc=netloc)


def _is_cloud_host(link: SplitResult) -> bool:
    return (link.hostname or "").endswith(".atlassian.net")


def _context_path(link: SplitResult, pages: PagePaths) -> str:
    """Return the part of the link's path that comes before the product's own pages."""
    path = link.path.rstrip("/")
    page = pages.start.search(path)
    if page is None:
        return path
    before, after = path[: page.start()], path[page.end() :]
    if page[0] in pages.ambiguous and before not in ("/jira", "/wiki", "/confluence"):
        # /issues is a page in /issues/?jql=..., but not alone or in /issues/browse/ABC-1.
        stands_alone = not after and not link.query
        next_page = pages.start.match(after)
        if stands_alone or (next_page and not next_page[0].endswith(".action")):
            return before + page[0]
    return before
