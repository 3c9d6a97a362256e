from typing import Annotated

from typer import Option

from gadak.base import mirror_file, times
from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys
from gadak.cli import options
from gadak.cli.reading import reading


def report(
    out: Annotated[
        str, Option(metavar="FILE", help="The file to write, or - for stdout.")
    ] = "gadak-report.html",
    projects: options.Projects = None,
    epic: Annotated[str | None, Option(metavar="KEY", help="Only this epic's issues.")] = None,
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="As in 2026-03-01 or 12w. Default: 26 weeks before the end."),
    ] = None,
    until: Annotated[
        str | None,
        Option(metavar="TIME", help="The end; a date is 00:00 UTC. Default: the last sync."),
    ] = None,
    db: options.Db = None,
    config: options.ConfigFile = None,
) -> None:
    """Write flow charts to one HTML file that needs no network."""
    from pathlib import Path

    from gadak.config.file import load_config
    from gadak.report.document import render, save
    from gadak.report.scope import choose_scope

    now, path = times.now(), Path(out).expanduser()
    start, end = (None if t is None else times.read_instant(t, now) for t in (since, until))
    stale_days = load_config(config).stale_days
    if path.resolve() == Path(mirror_file.locate(db)).resolve():
        raise UsageError(f"{path} is the mirror. Give --out a name such as report.html.")
    with reading(db) as mirror:
        keys = split_keys(projects or [])
        scope = choose_scope(mirror, projects=keys, epic=epic, since=start, until=end, now=now)
        page = render(mirror, scope, stale_days)
    if out == "-":
        print(page)
    else:
        save(path, page)
        print(path)
