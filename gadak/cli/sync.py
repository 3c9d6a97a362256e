import time
from collections.abc import Callable
from typing import Annotated, NoReturn

from typer import Exit, Option

from gadak import mirror_file
from gadak.cli import options
from gadak.cli.answer import print_rows
from gadak.cli.collector import collect_seldom
from gadak.cli.messages import say, warn
from gadak.cli.progress import progress
from gadak.errors import GadakError, UsageError
from gadak.query.formats import json_line
from gadak.sources.errors import LoginError, LoginPage
from gadak.sync.outcome import Outcome, Planned

MOST_FAILURES_SHOWN = 20


def sync(
    url: options.Url = None,
    user: options.User = None,
    projects: options.Projects = None,
    jql: Annotated[str | None, Option(metavar="QUERY", help="Only issues that match.")] = None,
    full: Annotated[bool, Option("--full", help="Fetch everything again.")] = False,
    allow_removal: Annotated[
        bool, Option("--allow-removal", help="Remove what is gone, however much it is.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List what would be fetched and removed.")
    ] = False,
    watch: Annotated[bool, Option("--watch", help="Keep syncing, through outages.")] = False,
    interval: Annotated[
        float, Option(min=0.1, metavar="SECONDS", help="The wait between syncs under --watch.")
    ] = 60,
    as_json: options.Json = False,
    props: options.Props = None,
    _batch_size: options.BuilderBatchSize = None,
    _start: Annotated[str | None, Option("--start", "-s", hidden=True)] = None,
    _end: Annotated[str | None, Option("--end", "-e", hidden=True)] = None,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Bring the mirror up to date. With no project and no JQL: all that the account sees."""
    from gadak import settings
    from gadak.config import load_config
    from gadak.store.database import open_mirror, rehearse
    from gadak.sync.jira import sync_jira
    from gadak.sync.steps import Options

    if watch and (dry_run or allow_removal):
        raise UsageError("--dry-run and --allow-removal are for one run, not for --watch.")
    collect_seldom()
    config = load_config(config_file)
    if props:
        from gadak.export.props import Props

        config = Props(props, warn).for_sync(config)
    if _start or _end:
        say("A sync has no window; --start and --end are for `gadak export tsv`.")
    scope = settings.jira_scope(config, projects or (), jql)

    def once(first: bool) -> bool:
        started = time.monotonic()
        how = Options(full=full and first, allow_removal=allow_removal, dry_run=dry_run)
        source = settings.jira_source(config, scope, url=url, user=user)
        with (
            (rehearse if dry_run else open_mirror)(mirror_file.locate(db)) as mirror,
            progress() as shown,
        ):
            outcome = sync_jira(mirror, source, config, how, shown)
        if dry_run:
            _print_plan(outcome, as_json)
        else:
            print_outcome(outcome, time.monotonic() - started, as_json)
        return not outcome.problems

    try:
        if watch:
            _watch(once, interval)
        if not once(True):
            raise Exit(1)
    except KeyboardInterrupt:
        say("Stopped. The next sync goes on from here.")
        raise


def _watch(once: Callable[[bool], bool], interval: float) -> NoReturn:
    first = True
    while True:
        try:
            once(first)
            first = False
        except GadakError as error:
            # Waiting mends neither, and repeating a bad login can lock the account.
            if isinstance(error, UsageError | LoginError) and not isinstance(error, LoginPage):
                raise
            say(f"gadak: {error} Trying again in {interval:g} s.")
        time.sleep(interval)


def print_outcome(outcome: Outcome, seconds: float, as_json: bool = False) -> None:
    counts = {name: getattr(outcome, name) for name in ("added", "updated", "removed")}
    if as_json:
        summary = {
            "source": outcome.source,
            "ok": not outcome.problems,
            "fetched": outcome.fetched,
            **counts,
            "total": outcome.total,
            "failed": [{"key": key, "error": cause} for key, cause in outcome.failed.items()],
            "problems": outcome.problems,
            "requests": outcome.requests,
            "seconds": round(seconds, 3),
        }
        print(json_line(summary), flush=True)
    else:
        changes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        cost = f"{outcome.requests:,} requests, {seconds:.1f} s"
        say(f"{outcome.total:,} {outcome.noun} in the mirror: {changes or 'no change'} ({cost}).")
    for key, cause in list(outcome.failed.items())[:MOST_FAILURES_SHOWN]:
        say(f"{key}: {cause}")
    for problem in outcome.problems:
        say(f"gadak: {problem}")


def _print_plan(outcome: Outcome, as_json: bool) -> None:
    print_rows(Planned._fields, outcome.planned, "json" if as_json else None)
    removals = sum(step.action == "remove" for step in outcome.planned)
    fetches = len(outcome.planned) - removals
    say(f"Would fetch {fetches:,} {outcome.noun} and remove {removals:,}. Nothing was changed.")
    for problem in outcome.problems:
        say(f"gadak: {problem}")
