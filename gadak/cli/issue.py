"""Show issues or pages, each with its links and timeline.

Prints the fields, text, links, children, what mentions it and what it mentions, then the
changes and comments in time order. Long texts and lists are cut, and each cut is marked.
An unknown key exits with 1 and the cause, after the others are shown. Keys are also found in text:

\b
gadak issue "$(git branch --show-current)"
git log v2.12..HEAD | gadak issue
"""

from __future__ import annotations

import sys

from gadak.base.commands import Argument, Commas, Option, command
from gadak.base.errors import GadakError, UsageError
from gadak.cli.common import options
from gadak.cli.common.reading import reading
from gadak.query.formats import json_line
from gadak.query.issue import describe
from gadak.query.issue_text import as_text
from gadak.query.key_reading import find_keys
from gadak.query.keys import MAX_EXPLAINED, find_item, items_named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.mcp.call import ToolCall
    from gadak.query.reader import Reader

MAX_ITEMS_FOR_TOOL = 10  # more would fill a model's context
_DIVIDER = "\n---\n"


@command(
    Argument(
        "key",
        type=list,
        metavar="KEY...",
        help="An issue's key in any case, an old key, a pasted link, a branch's name, or any other"
        " key that `gadak search` shows, such as a page's id. With - or none, keys are found in"
        " the rows or text on stdin.",
        tool_help="Such as NMB-12, an old key, or any from `search`. Or several, or a branch name.",
        in_tool={"type": Commas, "required": True},
    ),
    Option(
        "--full",
        type=bool,
        help="Cut no text or list, and keep bookkeeping such as Rank.",
        tool_help="Shorten nothing.",
    ),
    options.JSON.but(help="Print one JSON object for each, on a line of its own."),
    options.DB,
)
def run(key: list[str] | None, full: bool, as_json: bool, db: str | None) -> None:
    reads_stdin = "-" in key if key else not sys.stdin.isatty()
    piped = sys.stdin.read() if reads_stdin else ""
    if not (key or piped):
        raise UsageError("Give a key, as in `gadak issue NMB-12`, or pipe in text that has some.")
    with reading(db) as mirror:
        asked = []
        for text in key or ["-"]:
            asked += find_keys(mirror, piped) if text == "-" else _keys_in(mirror, text)
        if not asked:
            raise GadakError("No keys were found on stdin. Give one, as in `gadak issue NMB-12`.")
        known, failure = _look_up(mirror, asked)
        for position, each in enumerate(known):
            if position and not as_json:
                print(_DIVIDER)
            found = describe(mirror, each, full=full)
            print(json_line(found) if as_json else as_text(found))
    if failure:
        raise GadakError(failure)


@run.tool
def tool(call: ToolCall, key: str, full: bool) -> str:
    """Read up to 10 issues or pages: the fields, text, links, children and builds, what mentions
    each, and one timeline of changes and comments. For more issues, use `sql`."""
    with call.mirror() as mirror:
        known, failure = _look_up(mirror, _keys_in(mirror, key))
        if not known:
            raise GadakError(failure)
        if len(known) > MAX_ITEMS_FOR_TOOL:
            raise UsageError(
                f"That is {len(known)} keys. Ask for up to {MAX_ITEMS_FOR_TOOL}, or use `sql`."
            )
        if failure:
            mirror.warn(failure)
        return f"\n{_DIVIDER}\n".join(as_text(describe(mirror, each, full=full)) for each in known)


def _keys_in(mirror: Reader, typed: str) -> list[str]:
    """Return the keys in an argument. One without any is taken as a key, and so gets advice."""
    return [typed] if items_named(mirror, typed) else find_keys(mirror, typed) or [typed]


def _look_up(mirror: Reader, keys: list[str]) -> tuple[list[str], str]:
    """Return one key for each item that the keys name, and the reasons why others name none."""
    known: dict[str, str] = {}
    reasons: list[str] = []
    unexplained = []
    for key in dict.fromkeys(keys):
        if len(reasons) >= MAX_EXPLAINED and not items_named(mirror, key):
            unexplained.append(key)
            continue
        try:
            known.setdefault(find_item(mirror, key).id, key)
        except GadakError as error:
            reasons.append(str(error))
    if unexplained:
        reasons.append(f"Also unknown: {', '.join(unexplained)}.")
    return list(known.values()), "\n".join(reasons)
