"""`gadak events`."""

import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Exit, Option, Typer

from gadak.base import mirror_file, times
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.messages import say, warn
from gadak.cli.progress import progress
from gadak.cli.reading import reading
from gadak.query.formats import escape_controls, json_line

if TYPE_CHECKING:
    from io import BufferedIOBase

    from gadak.events.ingest import IngestSummary

app = Typer(no_args_is_help=True, rich_markup_mode=None, help="Follow builds by Eiffel events.")

MAX_SHOWN = 20
Rules = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="An Eiffel Intelligence rule file, or `default` for gadak's own."
        " Default: the rules in force.",
    ),
]


@app.command()
def ingest(
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="One event, an array or JSON Lines; - reads stdin."),
    ],
    rules: Rules = None,
    as_json: options.Json = False,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Store events, and fold them into objects. Needs no Jira.

    A repeated event changes nothing. A bad one is named, the others are kept, and the exit code
    is 1.
    """
    from gadak.config.file import load_config
    from gadak.events.ingest import EventRun
    from gadak.events.inputs import EventInputs

    wait_days = load_config(config_file).events.wait_days
    reduce_garbage_collection()
    with EventInputs(say) as inputs:
        inputs.add(files, lambda: cast("BufferedIOBase", sys.stdin.buffer))
        with _writing(mirror_file.locate(db)) as mirror:
            summary = EventRun(mirror, times.now(), wait_days).ingest(inputs.events(), rules)
    summary.problems[:0] = inputs.faults
    _report(
        f"{counted(summary.new, 'new events')}, {summary.repeated:,} repeated", summary, as_json
    )


@app.command()
def show(
    name: Annotated[str, Argument(metavar="ID", help="An object's id, or an artifact's identity.")],
    db: options.Db = None,
) -> None:
    """Print one aggregated object as JSON."""
    from gadak.events.lookup import find_object

    with reading(db, quiet=True) as mirror:
        print(json.dumps(find_object(mirror, name), indent=2))


@app.command()
def status(as_json: options.Json = False, db: options.Db = None) -> None:
    """Show the rules in force, what waits and what expired."""
    from gadak.events.lookup import events_status

    with reading(db, quiet=True) as mirror:
        found = events_status(mirror)
    print(json_line(found) if as_json else escape_controls("\n".join(_status_lines(found))))


@app.command()
def rebuild(
    rules: Rules = None,
    keep_going: Annotated[
        bool, Option("--keep-going", help="Pass over the events that a rule fails on.")
    ] = False,
    as_json: options.Json = False,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Make every object again from the stored events. If a rule fails, nothing changes."""
    from gadak.config.file import load_config
    from gadak.events.ingest import EventRun

    wait_days, path = load_config(config_file).events.wait_days, mirror_file.locate(db)
    mirror_file.require(path)
    reduce_garbage_collection()
    with _writing(path) as mirror:
        summary = EventRun(mirror, times.now(), wait_days).rebuild(rules, keep_going=keep_going)
    done = f"Rebuilt by {rules}" if rules else "Rebuilt by the stored rules (--rules reads others)"
    _report(done, summary, as_json)


def _report(done: str, summary: "IngestSummary", as_json: bool) -> None:
    for line in summary.warnings:
        warn(line)
    for line in summary.problems:
        say(f"gadak: {line}")
    if summary.expired:
        warn(f"{summary.expired:,} waited too long and expired. `gadak events status` lists them.")
    if as_json:
        print(json_line(vars(summary)))
    else:
        say(f"{done}; {counted(summary.objects, 'objects')} written, {summary.waiting:,} waiting.")
    if summary.problems:
        raise Exit(1)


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


@contextmanager
def _writing(path: str) -> Iterator[sqlite3.Connection]:
    """Open the mirror for writing. Progress shows only while an older one is upgraded."""
    from gadak.sync.upgrade import writable_mirror

    with ExitStack() as opened:
        with progress() as shown:
            mirror = opened.enter_context(writable_mirror(path, shown))
        yield mirror
