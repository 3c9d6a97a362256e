"""Finding a site's address in any link that may be pasted for it."""

import os
import re
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from gadak.base.errors import UsageError
from gadak.config.file import Config

_COMMERCIAL_GATEWAY = "https://api.atlassian.com/ex"
# Atlassian runs separate clouds, and a token must not leave its own. These are by a site's domain.
_GATEWAYS = {
    "atlassian.net": _COMMERCIAL_GATEWAY,
    "jira.com": _COMMERCIAL_GATEWAY,
    "atlassian-us-gov-mod.net": "https://api.atlassian-us-gov-mod.com/ex",
}
_OTHER_CLOUD_DOMAIN = re.compile(r"atlassian-[\w-]+\.(?:net|com)")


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
    product = re.match(r"/ex/(?:jira|confluence)/([^/]+)", link.path)
    if product and is_gateway(link.geturl()):
        # Atlassian publishes the gateway's address without /wiki.
        return f"{link.scheme}://{link.netloc}/ex/confluence/{product[1]}/wiki"
    path = "/wiki" if _is_cloud_host(link) else _context_path(link, _WIKI_PAGES)
    return f"{link.scheme}://{link.netloc}{path}"


def origin(url: str) -> str:
    """Return the scheme, host and port of an address."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def is_gateway(url: str) -> bool:
    """Tell whether an address leads into the API gateway of one of Atlassian's clouds."""
    return url.startswith(tuple(f"{gateway}/" for gateway in _GATEWAYS.values()))


def gateway_of(site: str) -> str | None:
    """Return the gateway of the cloud that a site is in, or None if that gateway is not known.

    A site under its owner's domain is taken to be in the commercial cloud.
    """
    domain = _domain(urlsplit(site))
    if domain in _GATEWAYS:
        return _GATEWAYS[domain]
    return None if _OTHER_CLOUD_DOMAIN.fullmatch(domain) else _COMMERCIAL_GATEWAY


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
    return _domain(link) in _GATEWAYS


def _domain(link: SplitResult) -> str:
    """Return the last two parts of a link's host name, such as `atlassian.net`."""
    return ".".join((link.hostname or "").rstrip(".").split(".")[-2:])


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
