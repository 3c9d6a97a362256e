"""Running a search and printing its hits. `gadak search` calls this once it has its options."""

from __future__ import annotations

import os
import sys

from gadak.base.errors import UsageError
from gadak.cli.messages import quoted, say
from gadak.cli.reading import reading
from gadak.query import formats
from gadak.query.lens import WHOLE_MIRROR, Lens
from gadak.query.search.ranking import FIELDS, search
from gadak.query.search.snippets import END, START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gadak.query.search.ranking import Hit

_BOLD, _DIM, _KEY, _MATCH, _PLAIN = "\x1b[1m", "\x1b[2m", "\x1b[1;36m", "\x1b[1;33m", "\x1b[0m"


def show_hits(
    words: Sequence[str],
    *,
    db: str | None = None,
    lens: Lens = WHOLE_MIRROR,
    kind: str | None = None,
    projects: Sequence[str] = (),
    open_only: bool = False,
    limit: int = 20,
    as_json: bool = False,
    no_header: bool = False,
) -> None:
    if not (text := " ".join(words).strip()):
        raise UsageError("Give some words to search for.")
    with reading(db, lens) as mirror:
        hits = search(
            mirror,
            text,
            kind=kind,
            projects=projects,
            open_only=open_only,
            limit=limit,
            marks=is_for_screen(as_json),
        )
    print_hits(hits, as_json=as_json, no_header=no_header)
    if hits:
        return
    filtered = " with these filters" if kind or projects or open_only or lens.narrows else ""
    advice = "Punctuation alone is not indexed."
    if any(map(str.isalnum, text)):
        advice = f"`gadak similar {quoted(text)}` finds issues that have only some of the words."
    say(f"No results for {text}{filtered}. {advice}")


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
