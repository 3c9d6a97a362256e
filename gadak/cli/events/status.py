"""Show the rules in force, what waits and what expired."""

from collections.abc import Iterator
from typing import Any

from gadak.base.commands import command
from gadak.cli.common import options
from gadak.cli.common.reading import reading
from gadak.events.lookup import events_status
from gadak.query.formats import escape_controls, json_line

MAX_SHOWN = 20


@command(options.JSON, options.DB)
def run(as_json: bool, db: str | None) -> None:
    with reading(db) as mirror:
        found = events_status(mirror)
    print(json_line(found) if as_json else escape_controls("\n".join(_status_lines(found))))


def _status_lines(found: dict[str, Any]) -> Iterator[str]:
    yield f"Rules:   {found['rules'] or 'none yet'}"
    yield f"Events:  {found['events']:,}"
    if found["not_aggregated"]:
        yield f"  {found['not_aggregated']:,} are not aggregated yet. Run `gadak events rebuild`."
    yield f"Objects: {found['objects']:,}"
    for part in ("waiting", "expired"):
        yield f"{part.title()}: {len(found[part]):,}"
        for each in found[part][:MAX_SHOWN]:
            yield "  {type} {event_id}, for {target}, since {since}".format_map(each)
        if more := len(found[part][MAX_SHOWN:]):
            yield f"  [{more:,} more: --json]"
    if found["expired"]:
        yield "Expired events are kept. `gadak events rebuild` places those whose object has come."
