"""Rich text as plain text: Cloud's ADF documents and Data Center's wiki markup."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gadak.model.issue_keys import is_issue_key, is_likely_issue_key

MAX_ADF_DEPTH = 100
TOO_DEEP = f"its rich text is nested deeper than the limit of {MAX_ADF_DEPTH} levels"


class Text(NamedTuple):
    plain: str
    urls: list[str]  # link targets that `plain` does not show


def flatten(value: Any) -> Text:
    """Raises ValueError for a document nested beyond MAX_ADF_DEPTH."""
    if not value:
        return Text("", [])
    if not isinstance(value, dict):
        return _flatten_wiki(str(value))
    parts: list[str] = []
    urls: list[str] = []
    _walk(value, parts, urls, 0)
    return Text("".join(parts).strip(), urls)


# Any other node is a block, so that one we have never met cannot glue two words together.
_INLINE_NODES = {"mention", "emoji", "date", "status", "placeholder", "inlineCard", "mediaInline"}


def _walk(node: dict[str, Any], parts: list[str], urls: list[str], depth: int) -> None:
    if depth > MAX_ADF_DEPTH:
        raise ValueError(TOO_DEEP)
    for mark in node.get("marks") or ():
        if href := (mark.get("attrs") or {}).get("href"):
            urls.append(str(href))
    kind = node.get("type")
    if kind == "text":
        parts.append(str(node.get("text") or ""))
        return
    label = _label(kind, node["attrs"]) if node.get("attrs") else ""
    if kind in _INLINE_NODES:
        # A card's address has no space of its own to keep it from the next word.
        parts.append(f" {label} " if kind == "inlineCard" else label)
        return
    _end_line(parts)
    if label:
        parts += (label, "\n")
    for child in node.get("content") or ():
        _walk(child, parts, urls, depth + 1)
    _end_line(parts)


def _end_line(parts: list[str]) -> None:
    if parts and parts[-1] != "\n":
        parts.append("\n")


def _label(kind: str | None, attrs: dict[str, Any]) -> str:
    """The text of a node that keeps it in its attributes."""
    if kind == "date":
        return _day(attrs.get("timestamp"))
    if kind == "mention":
        return str(attrs.get("text") or f"@{attrs.get('id', '')}")
    card = attrs["data"] if isinstance(attrs.get("data"), dict) else {}
    shown = attrs.get("text") or attrs.get("shortName") or attrs.get("title") or attrs.get("alt")
    found = (shown, card.get("name"), attrs.get("url"), card.get("url"))
    return " ".join(str(part) for part in found if part)


def _day(milliseconds: Any) -> str:
    try:
        return datetime.fromtimestamp(int(milliseconds) / 1000, UTC).date().isoformat()
    except (TypeError, ValueError, OverflowError, OSError):
        return str(milliseconds or "")


# Every repetition is bounded or stops at its own opener: a pasted log can be megabytes long.
_FENCE = re.compile(r"\{(code|noformat)(?::[^{}\n]{0,200})?\}")
_ESCAPE = re.compile(r"\\(?P<escaped>[][{}*_|!+^~?#-])")
_MARKUP = re.compile(
    _ESCAPE.pattern
    + r"""
    | (?P<url>https?://[^\s][^\s|\]}*]*)
    | \[(?P<link>[^][\n]{1,2000})\]
    | \{\{(?P<mono>[^\n]{1,500}?)\}\}(?!\})
    | \{(?:[*_+^~-]|color(?::[^{}\n]{0,40})?|anchor:[^{}\n]{0,200})\}
    | !(?P<image>[^\s!|][^!|\n]{0,500}\.[A-Za-z]{3,4})(?:\|[^!\n]{0,200})?!
    | \*(?<![\w*]\*)(?P<bold>[^\s*](?:[^*\n]{0,300}[^\s*])?)\*(?![\w*])
    | _(?<!\w_)(?P<italic>[^\s_](?:[^_\n]{0,300}[^\s_])?)_(?!\w)
    """,
    re.VERBOSE,
)
_BOX_EDGE = re.compile(
    r"\{(?<![{\\]\{)(?:quote|panel(?::(?:[^{}\n]{0,200}?title=([^|{}\n]{0,200}))?[^{}\n]{0,200})?)\}"
)
_LINE_MARKUP = re.compile(r"^[ \t]*(?:h[1-6]\.[ \t]*|bq\.[ \t]*|[*#]+[ \t]+|-{4,}[ \t]*$)", re.M)
_TABLE_ROW = re.compile(r"^[ \t]*\|.*", re.M)
_TARGET = re.compile(r"(?:https?|ftp|mailto|file):|[/#^]")


def _flatten_wiki(markup: str) -> Text:
    markup = markup.replace("\r\n", "\n")
    parts: list[str] = []
    urls: list[str] = []
    start = 0
    while fence := _FENCE.search(markup, start):
        closer = "{" + fence[1] + "}"
        end = markup.find(closer, fence.end())
        end = len(markup) if end < 0 else end
        parts += (_prose(markup[start : fence.start()], urls), markup[fence.end() : end])
        start = end + len(closer)
    parts.append(_prose(markup[start:], urls))
    return Text("\n".join(filter(None, (part.strip("\n") for part in parts))).strip(), urls)


def _prose(markup: str, urls: list[str]) -> str:
    """Quotes and panels are blocks even where they begin or end in the middle of a line."""
    pieces = (_lines(piece, urls).strip("\n") for piece in _BOX_EDGE.split(markup) if piece)
    return "\n".join(filter(None, pieces))


def _lines(markup: str, urls: list[str]) -> str:
    text = _inline(_LINE_MARKUP.sub("", markup), urls)
    if "|" not in text:
        return text
    return _TABLE_ROW.sub(lambda row: " ".join(row[0].replace("|", " ").split()), text)


def _inline(markup: str, urls: list[str]) -> str:
    def plain(match: re.Match[str]) -> str:
        kind = match.lastgroup
        if kind == "link":
            return _link(match[kind], urls)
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


def _link(inside: str, urls: list[str]) -> str:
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
