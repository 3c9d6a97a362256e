"""A site's address, from anything that may be pasted for it."""

import os
import re
from urllib.parse import urlsplit

from gadak.base.errors import UsageError
from gadak.config.file import Config

# Where an address from the browser's bar stops being the site's own.
_PAGE = re.compile(
    r"/(?:browse|secure|projects|issues|rest|plugins|servicedesk|login\.jsp"
    r"|jira/(?:software|core|servicedesk|your-work|for-you|dashboards))(?:/.*)?$"
)
_WIKI_PAGE = re.compile(r"/(?:spaces|display|pages|x|rest|api/v2|home|\w+\.action)(?:/.*)?$")


def site_url(text: str, prefix: str = "JIRA") -> str:
    """The site's address, from anything that may be pasted for it."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if "@" in text.partition("://")[2].partition("/")[0] or ("://" not in text and "@" in text):
        raise UsageError(
            f"The address has a login in it. Use {prefix}_USER and {prefix}_API_TOKEN for that."
        )
    if not host or parts.scheme not in ("http", "https") or re.search(r"\s", text):
        raise UsageError(f"{text} is not a site's address, such as https://example.atlassian.net.")
    netloc = parts.netloc.lower()
    if port == {"http": 80, "https": 443}[parts.scheme]:
        netloc = netloc.rpartition(":")[0]
    path = "" if host.endswith(".atlassian.net") else _PAGE.sub("", parts.path).rstrip("/")
    return f"{parts.scheme}://{netloc}{path}"


def wiki_url(text: str) -> str:
    site = urlsplit(site_url(text, "CONFLUENCE"))
    path = "/wiki" if site.netloc.endswith(".atlassian.net") else _WIKI_PAGE.sub("", site.path)
    return site._replace(path=path).geturl()


def jira_address(config: Config, url: str | None = None) -> str | None:
    return url or os.environ.get("JIRA_URL") or config.jira.url
