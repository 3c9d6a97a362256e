"""`gadak sync`, and printing what a sync did or would do."""

import time
from collections.abc import Callable
from typing import Annotated, NoReturn

from typer import Exit, Option

from gadak.base import mirror_file
from gadak.base.errors import GadakError, UsageError
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.answer import print_rows
from gadak.cli.messages import say, warn
from gadak.cli.progress import progress
from gadak.query.formats import json_line
from gadak.sources.errors import LoginError, LoginPageError
from gadak.sync.outcome import Outcome, Planned

Once = Callable[[str, bool], Outcome]  # given a source, and whether this is its first run


def sync(
    url: options.Url = None,
    user: options.User = None,
    projects: options.Projects = None,
    jql: Annotated[str | None, Option(metavar="QUERY", help="Only issues that match.")] = None,
    source: options.Source = None,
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
    from gadak.config.file import load_config
    from gadak.sync.registry import Request, choose
    from gadak.sync.steps import Options
    from gadak.sync.upgrade import dry_run_mirror, writable_mirror

    if watch and (dry_run or allow_removal):
        raise UsageError("--dry-run and --allow-removal are for one run, not for --watch.")
    reduce_garbage_collection()
    config = load_config(config_file)
    if props:
        from gadak.export.imhotep.props import PropertiesFile

        config = PropertiesFile(props, warn).for_sync(config)
    if _start or _end:
        say("A sync has no window; --start and --end are for `gadak export tsv`.")
    request = Request(config, url, user, projects or (), jql)
    sources = {entry.name: entry for entry in choose(request, source)}

    def once(name: str, first: bool) -> Outcome:
        how = Options(full=full and first, allow_removal=allow_removal, dry_run=dry_run)
        try:
            run = sources[name].prepare(request, None)
            with (
                progress() as shown,
                (dry_run_mirror if dry_run else writable_mirror)(
                    mirror_file.locate(db), shown
                ) as mirror,
            ):
                outcome = run(mirror, how, shown)
        except GadakError as error:
            if as_json:
                failure = {"source": name, "ok": False, "problems": [str(error)]}
                print(json_line(failure), flush=True)
            raise
        if not dry_run:
            print_outcome(outcome, as_json)
        return outcome

    try:
        if watch:
            _watch(once, list(sources), interval)
        outcomes = _each(once, list(sources))
    except KeyboardInterrupt:
        say("Stopped. The next sync goes on from here.")
        raise
    if dry_run:
        print_plan(outcomes, as_json)
    if len(outcomes) < len(sources) or any(outcome.problems for outcome in outcomes):
        raise Exit(1)


def _each(once: Once, names: list[str]) -> list[Outcome]:
    """The outcomes of the sources that ran to their end."""
    outcomes = []
    for name in names:
        try:
            outcomes.append(once(name, True))
        except GadakError as error:
            if len(names) == 1:
                raise
            say(f"gadak: {name}: {error}")
    return outcomes


def _watch(once: Once, names: list[str], interval: float) -> NoReturn:
    is_first = dict.fromkeys(names, True)
    while True:
        for name in list(is_first):
            try:
                once(name, is_first[name])
                is_first[name] = False
            except GadakError as error:
                said = f"gadak: {name}: {error}" if len(names) > 1 else f"gadak: {error}"
                if _may_pass(error):
                    say(f"{said} Trying again in {interval:g} s.")
                    continue
                del is_first[name]
                if not is_first:
                    raise
                say(f"{said} Going on without {name}.")
        time.sleep(interval)


def _may_pass(error: GadakError) -> bool:
    # Waiting mends neither, and repeating a bad login can lock the account.
    return isinstance(error, LoginPageError) or not isinstance(error, UsageError | LoginError)


MAX_FAILURES_SHOWN = 20


def print_outcome(outcome: Outcome, as_json: bool = False) -> None:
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
            "seconds": round(outcome.seconds, 3),
        }
        print(json_line(summary), flush=True)
    else:
        changes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        total = counted(outcome.total, outcome.noun)
        cost = f"{counted(outcome.requests, 'requests')}, {outcome.seconds:.1f} s"
        say(f"{total} in the mirror: {changes or 'no change'} ({cost}).")
    for key, cause in list(outcome.failed.items())[:MAX_FAILURES_SHOWN]:
        say(f"{key}: {cause}")
    _print_problems(outcome)


def print_plan(outcomes: list[Outcome], as_json: bool) -> None:
    steps = [step for outcome in outcomes for step in outcome.planned]
    print_rows(Planned._fields, steps, "json" if as_json else None)
    for outcome in outcomes:
        fetches = sum(step.action == "fetch" for step in outcome.planned)
        expired = sum(step.reason == "expired" for step in outcome.planned)
        removals = len(outcome.planned) - fetches - expired
        also = f", besides {counted(expired, 'expired rows')}" if expired else ""
        say(
            f"Would fetch {counted(fetches, outcome.noun)} and remove {removals:,}{also}."
            " Nothing was changed."
        )
        _print_problems(outcome)


def _print_problems(outcome: Outcome) -> None:
    for problem in outcome.problems:
        say(f"gadak: {problem}")
