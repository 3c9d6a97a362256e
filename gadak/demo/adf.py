"""Converting between the site's plain text and Atlassian Document Format (ADF)."""

import re
from typing import Any

Json = dict[str, Any]
Text = str | Json  # plain text with blank lines between paragraphs, or ready ADF

_URL_OR_BREAK = re.compile(r"(https?://\S*[^\s.,;:!?)]|\n)")


def document(text: Text | None) -> Json | None:
    if not isinstance(text, str):
        return text
    paragraphs = [
        {"type": "paragraph", "content": [_inline(p) for p in _URL_OR_BREAK.split(block) if p]}
        for block in text.split("\n\n")
        if block
    ]
    return {"type": "doc", "version": 1, "content": paragraphs}


def _inline(part: str) -> Json:
    if part == "\n":
        return {"type": "hardBreak"}
    if not _URL_OR_BREAK.fullmatch(part):
        return {"type": "text", "text": part}
    # Jira's editor makes a card of a pasted issue or page, and a plain link of the rest.
    if "/browse/" in part or "/wiki/" in part:
        return {"type": "inlineCard", "attrs": {"url": part}}
    return {"type": "text", "text": part, "marks": [{"type": "link", "attrs": {"href": part}}]}


def plain_text(text: Text) -> str:
    if isinstance(text, str):
        return text
    own: str = text.get("text") or text.get("attrs", {}).get("url", "")
    between = "\n\n" if text.get("type") == "doc" else ""
    return own + between.join(plain_text(child) for child in text.get("content", ()))
