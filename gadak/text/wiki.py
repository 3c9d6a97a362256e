"""Wiki markup, which is Data Center's rich text, as plain text."""

import re

from gadak.model.issue_keys import is_issue_key, is_likely_issue_key
from gadak.text.plain_text import SHOWN_PARAMETERS, Text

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
_BOX_EDGE = re.compile(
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
    pieces = (_lines(piece, urls).strip("\n") for piece in _BOX_EDGE.split(markup) if piece)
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
