"""Finding what a text refers to."""

import re

_REST = r"[A-Z0-9_]+-[1-9][0-9]*"
_KEY = f"[A-Z]{_REST}"

# The boundaries are ASCII, because Korean attaches its particles straight to a key.
# What goes on as "-1.2" is a release, not an issue.
# Looking behind only after the first letter lets the search skip ahead to capitals.
_BARE_KEY = re.compile(rf"[A-Z](?<![A-Za-z0-9].){_REST}(?![A-Za-z0-9]|\.[0-9])")

# Each pattern runs only on text that has its literal, which spares most texts most scans.
_URLS = [
    ("issue", "/browse/", re.compile(rf"/browse/((?i:{_KEY}))(?![A-Za-z0-9])")),
    ("page", "/pages/", re.compile(r"/spaces/[^/\s]+/pages/(?:edit-v2/)?([0-9]+)")),
    ("page", "pageId=", re.compile(r"(?<![A-Za-z])pageId=([0-9]+)")),
]


def find_mentions(text: str) -> dict[tuple[str, str], str]:
    """`via` for each (kind, key). Only the mirror can tell `NMB-8` from `UTF-8`, so both come."""
    found = {("issue", key): "text" for key in _BARE_KEY.findall(text)} if "-" in text else {}
    for kind, literal, pattern in _URLS:
        if literal in text:
            for key in pattern.findall(text):
                found[kind, key.upper() if kind == "issue" else key] = "url"
    return found
