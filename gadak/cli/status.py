"""Show how fresh and how complete the mirror is, and all its caveats."""

from __future__ import annotations

from collections.abc import Iterator

from gadak.base import times
from gadak.base.commands import Option, command
from gadak.base.mirror_file import IMPORTED_SITE, locate
from gadak.base.times import read_length
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import quoted, say
from gadak.cli.common.reading import reading
from gadak.query.formats import escape_controls, json_line
from gadak.query.status import MirrorStatus, SourceStatus, health_problems, mirror_status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.mcp.call import ToolCall


@command(
    Option(
        "--max-age",
        metavar="PERIOD",
        help="Exit 1 if the mirror is older, or its last sync failed.",
    ),
    options.DB,
    options.JSON,
)
def run(max_age: str | None, db: str | None, as_json: bool) -> int:
    oldest_allowed = None if max_age is None else read_length(max_age).before(times.now())
    path = locate(db)
    with reading(path, quiet=True) as mirror:
        found = mirror_status(mirror, path)
    print(json_line(found) if as_json else escape_controls("\n".join(_lines(found, path))))
    if oldest_allowed and (problems := health_problems(found, oldest_allowed)):
        for problem in problems:
            say(f"gadak: {problem}")
        return 1
    return 0


@run.tool
def tool(call: ToolCall) -> str:
    """How fresh and complete the mirror is, as JSON: each source's scope and last sync, row
    counts, and what could not be read. Check it before you say that something is absent."""
    with call.mirror() as mirror:
        return json_line(mirror_status(mirror, call.path))


def _lines(found: MirrorStatus, path: str) -> Iterator[str]:
    if found["warning"]:
        yield found["warning"]
    for source in found["sources"]:
        yield from _source_lines(source)
    counts = (f"{n:,} {table.replace('_', ' ')}" for table, n in found["counts"].items())
    yield f"Rows: {', '.join(counts)}"
    if found["failed"]:
        yield "Could not be read, and will be tried again:"
        yield from (f"  {each['key'] or each['id']}: {each['error']}" for each in found["failed"])
    if found["unread_lists"]:
        yield "Lists that could not be read, and will be tried again:"
        yield from (f"  {each['list']}: {each['error']}" for each in found["unread_lists"])
    for caveat in found["caveats"]:
        count = f", {counted(caveat['issues'], 'issues')}" if caveat["issues"] else ""
        yield f"Caveat ({caveat['code']}{count}): {caveat['message']}"
    if mode := found["readable_by_others"]:
        yield (
            f"Others can read this mirror (mode {mode}) if they can open its folder. To keep it"
            f" to yourself, run: chmod go= {quoted(path)}"
        )


def _source_lines(source: SourceStatus) -> Iterator[str]:
    synced = source["last_sync_at"]
    when = f"{times.age(synced)} ({synced})" if synced else "none has finished"
    yield f"{source['source_id']}: {source['site']}"
    if source["site"] == IMPORTED_SITE:
        yield f"  Imported:   {when}"
        yield f"  Reaches to: {source['watermark']}"
    else:
        yield f"  Scope:      {source['scope_text']}"
        yield f"  Last sync:  {when}"
    notes = {
        "archived": source["archived"],
        "no longer listed by the site": source["held"],
        "still to fetch": source["waiting"],
    }
    said = ", ".join(f"{count:,} {words}" for words, count in notes.items() if count)
    yield f"  Items:      {source['items']:,}" + (f" ({said})" if said else "")
    if source["last_error"]:
        yield f"  Last error: {source['last_error']}"
