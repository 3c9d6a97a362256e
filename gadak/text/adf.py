"""The Atlassian Document Format (ADF), which is Cloud's rich text, as plain text."""

from datetime import UTC, datetime
from typing import Any

from gadak.text.plain_text import SHOWN_PARAMETERS, Text

MAX_ADF_DEPTH = 100
TOO_DEEP = f"its rich text is nested deeper than the limit of {MAX_ADF_DEPTH} levels"

# Any other node is a block, so that an unknown one cannot glue two words together.
_INLINE_NODES = {"mention", "emoji", "date", "placeholder"}
# These stand in a line too, but are drawn as boxes, so they need no space beside them.
_INLINE_BOXES = {"status", "mediaInline", "inlineExtension"}
_BOX_EDGE = ""  # a part that marks where such a box begins or ends


def flatten_adf(document: dict[str, Any]) -> Text:
    """Return the text that a document shows. Raises ValueError beyond MAX_ADF_DEPTH."""
    parts: list[str] = []
    urls: list[str] = []
    _walk(document, parts, urls, 0)
    return Text("".join(parts).strip(), urls)


def _walk(node: dict[str, Any], parts: list[str], urls: list[str], depth: int) -> None:
    """Append the text of a node and its children to `parts`, and their links to `urls`."""
    if depth > MAX_ADF_DEPTH:
        raise ValueError(TOO_DEEP)
    for mark in node.get("marks") or ():
        if href := (mark.get("attrs") or {}).get("href"):
            urls.append(str(href))
    kind = node.get("type")
    if kind == "text":
        _append_word(parts, str(node.get("text") or ""))
        return
    label = _label(kind, node["attrs"]) if node.get("attrs") else ""
    if kind in _INLINE_NODES:
        _append_word(parts, label)
        return
    if kind == "inlineCard":
        parts.append(f" {label} ")  # any character beside an address would become part of it
        return
    if kind in _INLINE_BOXES:
        parts.append(_BOX_EDGE)
        _append_word(parts, label)
        parts.append(_BOX_EDGE)
        return
    _end_line(parts)
    if label:
        parts += (label, "\n")
    for child in node.get("content") or ():
        _walk(child, parts, urls, depth + 1)
    _end_line(parts)


def _append_word(parts: list[str], text: str) -> None:
    """Append text, with a space if it would run into a word across the edge of a box."""
    if not text:
        return
    if parts and parts[-1] == _BOX_EDGE and text[0].isalnum():
        while parts and parts[-1] == _BOX_EDGE:
            parts.pop()
        if parts and parts[-1][-1].isalnum():
            parts.append(" ")
    parts.append(text)


def _end_line(parts: list[str]) -> None:
    if parts and parts[-1] != "\n":
        parts.append("\n")


def _label(kind: str | None, attrs: dict[str, Any]) -> str:
    """Return the text that a node keeps in its attributes."""
    if kind == "date":
        return _day(attrs.get("timestamp"))
    if kind == "mention":
        return str(attrs.get("text") or f"@{attrs.get('id', '')}")
    card = _object(attrs, "data")
    shown = attrs.get("text") or attrs.get("shortName") or attrs.get("title") or attrs.get("alt")
    found = (shown, *_macro_texts(attrs), card.get("name"), attrs.get("url"), card.get("url"))
    return " ".join(dict.fromkeys(str(part) for part in found if part))


def _macro_texts(attrs: dict[str, Any]) -> list[Any]:
    """Return the shown parameters of a macro, which ADF calls an extension."""
    parameters = _object(_object(attrs, "parameters"), "macroParams")
    if not parameters:
        return []
    names = ("key",) if attrs.get("extensionKey") == "jira" else SHOWN_PARAMETERS
    return [_object(parameters, name).get("value") for name in names]


def _object(parent: dict[str, Any], name: str) -> dict[str, Any]:
    child = parent.get(name)
    return child if isinstance(child, dict) else {}


def _day(milliseconds: Any) -> str:
    try:
        return datetime.fromtimestamp(int(milliseconds) / 1000, UTC).date().isoformat()
    except (TypeError, ValueError, OverflowError, OSError):
        return str(milliseconds or "")
