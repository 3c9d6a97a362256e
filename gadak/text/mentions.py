"""Finding what a text refers to."""

import base64
import re
from urllib.parse import unquote_plus

from gadak.model.issue_keys import ISSUE_KEY, is_likely_issue_key

# The boundaries are ASCII, because Korean attaches its particles straight to a key.
# A key that goes on as "-1.2" is a release, not an issue.
# Looking behind only after the first letter lets the search skip ahead to capitals.
_KEY_AT_WORD_START = ISSUE_KEY.replace("[A-Z]", "[A-Z](?<![A-Za-z0-9].)", 1)
_BARE_KEY = re.compile(rf"{_KEY_AT_WORD_START}(?![A-Za-z0-9]|\.[0-9])")

# Each pattern runs only on text that has its literal in it, which is far quicker to check.
_URLS = [
    ("issue", "/browse/", re.compile(rf"/browse/((?i:{ISSUE_KEY}))(?![A-Za-z0-9])")),
    ("page", "/pages/", re.compile(r"/spaces/[^/\s]+/pages/(?:edit-v2/)?([0-9]+)")),
    ("page", "pageId=", re.compile(r"(?<![A-Za-z])pageId=([0-9]+)")),
    ("dashboard", "/reports/", re.compile(r"/[\w-]+/reports/([0-9a-f]{12})(?![A-Za-z0-9-])")),
]
_TINY_LINK = re.compile(r"(/wiki)?/x/([A-Za-z0-9_-]{1,11})(?![A-Za-z0-9_/-])")
_TITLE_LINK = re.compile(r'/display/([^/\s"]+)/([^/\s"?#|<>\]\\]+)')


def find_mentions(text: str) -> dict[tuple[str, str], str]:
    """Return the kind and key of each item mentioned, and whether by a `url` or in the `text`.

    `UTF-8` is returned like `NMB-8`, since only the mirror knows which projects exist.
    """
    keys = _BARE_KEY.findall(text) if "-" in text else []
    found = {("issue", key): "text" for key in keys if is_likely_issue_key(key)}
    if "/" not in text and "=" not in text:  # one character is far quicker to find than a literal
        return found
    for kind, literal, pattern in _URLS:
        if literal in text:
            for key in pattern.findall(text):
                found[kind, key.upper() if kind == "issue" else key] = "url"
    if "/x/" in text:
        # Confluence's short links have /x/, but so do other addresses. Without /wiki before it,
        # the link counts only if the mirror has such a page.
        for wiki, code in _TINY_LINK.findall(text):
            page_id = _tiny_id(code)
            found["page", page_id if wiki else _tiny_name(page_id)] = "url"
    if "/display/" in text:
        for space, title in _TITLE_LINK.findall(text):
            found["page", _title_name(unquote_plus(space), unquote_plus(title))] = "url"
    return found


def page_names(page_id: str, space: str, title: str) -> list[str]:
    """Return the keys, other than its id, that `find_mentions` gives for links to a page."""
    return [_tiny_name(page_id), _title_name(space, title)]


def _tiny_name(page_id: str) -> str:
    return f"/x/{page_id}"


def _title_name(space: str, title: str) -> str:
    # A link in prose runs into the punctuation after it.
    return f"{space}/{title}".casefold().rstrip(".,;:!)")


def _tiny_id(code: str) -> str:
    """Decode a short link: the page's id in base64, with the lowest byte first."""
    return str(int.from_bytes(base64.b64decode(code.ljust(12, "A"), altchars=b"_-"), "little"))
