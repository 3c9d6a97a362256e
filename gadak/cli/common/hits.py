"""The options and the output that `gadak search` and `gadak similar` share."""

from __future__ import annotations

import os
import sys

from gadak.base.commands import Option
from gadak.query import formats
from gadak.query.search.ranking import FIELDS
from gadak.query.search.snippets import END, START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gadak.query.search.ranking import Hit

MAX_TOOL_HITS = 50

OPEN_ONLY = Option(
    "--open",
    name="open_only",
    type=bool,
    help="Leave out issues that are done.",
    tool_help="Only issues that are not done.",
)
LIMIT = Option(
    "--limit",
    type=int,
    default=10,
    metavar="N",
    help="The most results to show.",
    tool_help=f"At most {MAX_TOOL_HITS}.",
    in_tool={"default": 10, "min": 1},
)

_BOLD, _DIM, _KEY, _MATCH, _PLAIN = "\x1b[1m", "\x1b[2m", "\x1b[1;36m", "\x1b[1;33m", "\x1b[0m"


def is_for_screen(as_json: bool) -> bool:
    return sys.stdout.isatty() and not as_json


def print_hits(hits: Sequence[Hit], *, as_json: bool, no_header: bool) -> None:
    rows = [list(hit.values()) for hit in hits]
    if as_json:
        formats.write_json(sys.stdout, FIELDS, rows)
    elif not is_for_screen(as_json):
        formats.write_tsv(sys.stdout, None if no_header else FIELDS, rows)
    elif hits:
        print("\n\n".join(map(_entry, hits)))


def _entry(hit: Hit) -> str:
    """Format one hit for a terminal, without rich, whose import takes longer than a search."""
    state = f"[{hit['status'] or hit['kind']}]"
    lines = [f"{_paint(hit['key'], _KEY)}  {_paint(hit['title'], _BOLD)}  {_paint(state, _DIM)}"]
    if hit["matched"] != "title" and hit["snippet"] != hit["title"]:
        label = "" if hit["matched"] == "key" else _paint(f"{hit['matched']}:", _DIM) + " "
        if hit["restricted"]:
            label += _paint(f"[restricted: {hit['restricted']}]", _BOLD) + " "
        lines.append(label + _paint(hit["snippet"], ""))
    if hit["url"]:
        lines.append(_paint(hit["url"], _DIM))
    return "\n    ".join(lines)


def _paint(text: str, style: str) -> str:
    text = formats.escape_controls(" ".join(text.split()))
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text.replace(START, "«").replace(END, "»")
    return style + text.replace(START, _MATCH).replace(END, _PLAIN + style) + _PLAIN
