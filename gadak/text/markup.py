"""Jira's rich text as plain text: Cloud's Atlassian Document Format (ADF), and wiki markup."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gadak.model.issue_keys import is_issue_key, is_likely_issue_key

# A macro's parameters are mostly settings, but the reader of the page sees these.
SHOWN_PARAMETERS = ("title", "subtitle", "heading", "caption", "label", "text", "alt")


class Text(NamedTuple):
    plain: str
    urls: list[str]  # link targets that `plain` does not show


MAX_ADF_DEPTH = 100
TOO_DEEP = f"its rich text is nested deeper than the limit of {MAX_ADF_DEPTH} levels"

# Any other node is a block, so that an unknown one cannot glue two words together.
_INLINE_NODES = {"mention", "emoji", "date", "placeholder"}
# These stand in a line too, but are drawn as boxes, so they need no space beside them.
_INLINE_BOXES = {"status", "mediaInline", "inlineExtension"}
_ADF_BOX_EDGE = ""  # a part that marks where such a box begins or ends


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
        parts.append(_ADF_BOX_EDGE)
        _append_word(parts, label)
        parts.append(_ADF_BOX_EDGE)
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
    if parts and parts[-1] == _ADF_BOX_EDGE and text[0].isalnum():
        while parts and parts[-1] == _ADF_BOX_EDGE:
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


# Every repetition is bounded or stops at its own opener: a pasted log can be megabytes long.
_FENCE = re.compile(r"\{(code|noformat)(?::([^{}\n]{0,200}))?\}")
_ESCAPE = re.compile(r"\\(?P<escaped>[][{}*_|!+^~?#-])")
_MARKUP = re.compile(
    _ESCAPE.pattern
    + r"""
    | (?P<url>https?://[^\s][^\s|\]}*]*)
    | \[(?P<link>[^][\n]{1,2000})\]
    | \{\{(?P<mono>[^\n]{1,500}?)\}\}(?!\})
    | \{(?:[*_+^~-]|color(?::[^{}\n]{0,40})?|anchor:[^{}\n]{0,200})\}
    | !(?P<image>[^\s!|][^!|\n]{0,500}\.[A-Za-z]{3,4}(?:\|[^!\n]{0,200})?)!
    | \*(?<![\w*]\*)(?P<bold>[^\s*](?:[^*\n]{0,300}[^\s*])?)\*(?![\w*])
    | _(?<!\w_)(?P<italic>[^\s_](?:[^_\n]{0,300}[^\s_])?)_(?!\w)
    """,
    re.VERBOSE,
)
_WIKI_BOX_EDGE = re.compile(
    r"\{(?<![{\\]\{)(?:quote|panel(?::(?:[^{}\n]{0,200}?title=([^|{}\n]{0,200}))?[^{}\n]{0,200})?)\}"
)
_LINE_MARKUP = re.compile(r"^[ \t]*(?:h[1-6]\.[ \t]*|bq\.[ \t]*|[*#]+[ \t]+|-{4,}[ \t]*$)", re.M)
_TABLE_ROW = re.compile(r"^[ \t]*\|.*", re.M)
_TARGET = re.compile(r"(?:https?|ftp|mailto|file):|[/#^]")


def flatten_wiki(markup: str) -> Text:
    """Return the text that the markup shows. Code blocks are kept as they are."""
    markup = markup.replace("\r\n", "\n")
    parts: list[str] = []
    urls: list[str] = []
    start = 0
    while fence := _FENCE.search(markup, start):
        closer = "{" + fence[1] + "}"
        end = markup.find(closer, fence.end())
        end = len(markup) if end < 0 else end
        before, code = markup[start : fence.start()], markup[fence.end() : end]
        parts += (_prose(before, urls), _shown_parameters(fence[2] or "", "|"), code)
        start = end + len(closer)
    parts.append(_prose(markup[start:], urls))
    return Text("\n".join(filter(None, (part.strip("\n") for part in parts))).strip(), urls)


def _prose(markup: str, urls: list[str]) -> str:
    """Flatten what is not code. A quote or panel is a block, even in the middle of a line."""
    pieces = (_lines(piece, urls).strip("\n") for piece in _WIKI_BOX_EDGE.split(markup) if piece)
    return "\n".join(filter(None, pieces))


def _lines(markup: str, urls: list[str]) -> str:
    """Flatten headings, lists and tables, and the markup within their lines."""
    text = _inline(_LINE_MARKUP.sub("", markup), urls)
    if "|" not in text:
        return text
    return _TABLE_ROW.sub(lambda row: " ".join(row[0].replace("|", " ").split()), text)


def _inline(markup: str, urls: list[str]) -> str:
    """Flatten the markup within lines, such as links, images and bold text."""

    def plain(match: re.Match[str]) -> str:
        kind = match.lastgroup
        if kind == "link":
            return _link(match[kind], urls)
        if kind == "image":
            name, _, parameters = match[kind].partition("|")
            return f"{name} {_shown_parameters(parameters, ',')}".rstrip()
        if kind in ("bold", "italic"):
            return _inline(match[kind], urls)
        if kind == "mono":
            # The visual editor pads it with empty braces, as in `{{{}retry(){}}}`.
            code = match[kind]
            if code.startswith("{}") and code.endswith("{}") and len(code) > 4:
                code = code[2:-2]
            return _ESCAPE.sub(r"\g<escaped>", code)
        return match[kind] if kind else ""

    return _MARKUP.sub(plain, markup)


def _shown_parameters(parameters: str, separator: str) -> str:
    """Return what a reader sees of parameters such as `title=Retry.java|borderStyle=solid`."""
    # A separator within a value, as in `alt="Before, after"`, has no `name=` after it.
    pairs = (pair.partition("=") for pair in re.split(rf"[{separator}] *(?=\w+=)", parameters))
    return " ".join(value.strip(' "') for name, _, value in pairs if name in SHOWN_PARAMETERS)


def _link(inside: str, urls: list[str]) -> str:
    """Return the text shown for what stands between square brackets."""
    if inside.startswith("~"):
        return "@" + inside[1:].removeprefix("accountid:")
    label, _, rest = inside.partition("|")
    target = rest.partition("|")[0].strip()
    if _is_target(target):
        urls.append(target)
        return _inline(label, urls)
    # Anything else in brackets, such as "[ERROR]" or "a[0]", is what the author typed.
    return inside.removeprefix("^") if _is_target(inside) else f"[{inside}]"


def _is_target(text: str) -> bool:
    return bool(_TARGET.match(text)) or (is_issue_key(text) and is_likely_issue_key(text))


__all__ = ["MAX_ADF_DEPTH", "TOO_DEEP", "flatten"]


def flatten(value: object) -> Text:
    """Turn a Cloud document or Data Center's wiki markup into plain text.

    Raises ValueError for a document that is nested too deeply.
    """
    if not value:
        return Text("", [])
    return flatten_adf(value) if isinstance(value, dict) else flatten_wiki(str(value))
