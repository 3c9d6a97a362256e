"""`gadak sync`."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from gadak.base import mirror_file
from gadak.base.errors import GadakError, UsageError
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.messages import say, warn
from gadak.cli.progress import progress
from gadak.cli.sync_output import HeldNotes, print_failure_as_json, print_outcome, print_plan
from gadak.query.formats import json_line
from gadak.sync.base import Outcome

if TYPE_CHECKING:
    from gadak.sync.base import Options
    from gadak.sync.registry import Request


def sync(
    url: options.Url = None,
    user: options.User = None,
    projects: options.Projects = None,
    jql: options.Jql = None,
    saved_filter: options.Filter = None,
    board: options.Board = None,
    source: options.Source = None,
    full: Annotated[bool, Option("--full", help="Fetch everything again.")] = False,
    allow_removal: Annotated[
        bool,
        Option(
            "--allow-removal",
            help="Remove what is gone, however much it is, even if no site can send it again.",
        ),
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List what would be fetched and removed.")
    ] = False,
    watch: Annotated[bool, Option("--watch", help="Keep syncing, through outages.")] = False,
    interval: Annotated[
        float, Option(min=0.1, metavar="SECONDS", help="The wait between syncs under --watch.")
    ] = 60,
    forget: Annotated[
        str | None,
        Option(metavar="SOURCE", help="Drop this source and its items, and sync nothing."),
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Print nothing unless the sync fails.")] = False,
    verbose: options.Verbose = False,
    as_json: options.Json = False,
    props: options.Props = None,
    _batch_size: options.BuilderBatchSize = None,
    _start: Annotated[str | None, Option("--start", "-s", hidden=True)] = None,
    _end: Annotated[str | None, Option("--end", "-e", hidden=True)] = None,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Bring the mirror up to date. Unless a scope is set, it holds all that the account sees."""
    from gadak.config.file import load_config
    from gadak.sync import runs
    from gadak.sync.base import Options
    from gadak.sync.registry import Request, choose
    from gadak.sync.scope import ScopeFlags

    scope = ScopeFlags(projects or (), jql, saved_filter, board)
    if watch and (dry_run or allow_removal):
        raise UsageError("--dry-run and --allow-removal are for one run, not for --watch.")
    if quiet and verbose:
        raise UsageError("--quiet and --verbose ask for opposite things. Give one of them.")
    if forget is not None and (any(scope) or source or full or watch):
        raise UsageError(
            "--forget syncs nothing, so leave out the scope, --source, --full and --watch."
        )
    reduce_garbage_collection()
    config = load_config(config_file)
    if props:
        from gadak.export.imhotep.job import PropertiesFile

        config = PropertiesFile(props, (lambda _text: None) if quiet else warn).for_sync(config)
    if (_start or _end) and not quiet:
        say("A sync has no window; --start and --end are for `gadak export tsv`.")
    request = Request(config, url, user, scope)
    how = Options(full=full, allow_removal=allow_removal, dry_run=dry_run)
    command = _Command(request, how, mirror_file.locate(db), quiet=quiet, as_json=as_json)
    if forget is not None:
        command.forget(forget)
        return
    names = [each.name for each in choose(request, source)]
    try:
        if watch:
            runs.watch(command.sync_one, names, say, interval)
        outcomes = runs.run_each(command.sync_one, names, say)
    except KeyboardInterrupt:
        say("Stopped. The next sync goes on from here.")
        raise
    if dry_run:
        print_plan(outcomes, as_json)
    if len(outcomes) < len(names) or any(outcome.problems for outcome in outcomes):
        raise Exit(1)


@dataclass
class _Command:
    request: "Request"
    how: "Options"
    path: str
    quiet: bool
    as_json: bool

    def sync_one(self, source: str, *, is_first: bool) -> Outcome:
        from gadak.sync.registry import source_named
        from gadak.sync.upgrade import dry_run_mirror, writable_mirror

        how = replace(self.how, full=self.how.full and is_first)
        open_mirror = dry_run_mirror if how.dry_run else writable_mirror
        held = HeldNotes()
        try:
            run = source_named(source).prepare(self.request, None)
            with (
                nullcontext(held) if self.quiet else progress() as shown,
                open_mirror(self.path, shown) as mirror,
            ):
                outcome = run(mirror, how, shown)
        except GadakError as error:
            held.release()
            if self.as_json:
                print_failure_as_json(source, error)
            raise
        if outcome.problems:
            held.release()
        if not how.dry_run and (outcome.problems or self.as_json or not self.quiet):
            print_outcome(outcome, self.as_json)
        return outcome

    def forget(self, name: str) -> None:
        from gadak.sync.forget import forget
        from gadak.sync.registry import source_named
        from gadak.sync.upgrade import dry_run_mirror, writable_mirror

        source = source_named(name)
        mirror_file.require(self.path)
        open_mirror = dry_run_mirror if self.how.dry_run else writable_mirror
        with (
            nullcontext(HeldNotes()) if self.quiet else progress() as shown,
            open_mirror(self.path, shown) as mirror,
        ):
            removed = forget(mirror, source.name, shown)
        items = counted(removed, "items")
        if self.as_json:
            print(json_line({"source": source.name, "ok": True, "removed": removed}))
        elif self.how.dry_run:
            say(f"Would forget {source.name} and remove {items}. Nothing was changed.")
        elif not self.quiet:
            say(f"Forgot {source.name} and removed {items}.")
            if source.is_configured(self.request):
                say(f"The next sync fetches {source.name} again, unless you take out its settings.")
