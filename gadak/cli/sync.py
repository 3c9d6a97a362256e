"""Bring the mirror up to date. Unless a scope is set, it holds all that the account sees."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from gadak.base import mirror_file
from gadak.base.commands import Option, command
from gadak.base.errors import GadakError, UsageError
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say, warn
from gadak.cli.common.progress import progress
from gadak.cli.common.request_log import request_log
from gadak.cli.common.sync_output import HeldNotes, print_failure_as_json, print_outcome, print_plan
from gadak.config.file import load_config
from gadak.export.imhotep.job import PropertiesFile
from gadak.query.formats import json_line
from gadak.store.sync_state import await_sources
from gadak.sync import runs
from gadak.sync.base import Options, Outcome
from gadak.sync.forget import forget
from gadak.sync.registry import SyncRequest, choose, source_named
from gadak.sync.scope import ScopeFlags
from gadak.sync.upgrade import check_syncable, dry_run_mirror, writable_mirror


@command(
    options.URL,
    options.USER,
    options.PROJECTS,
    options.JQL,
    options.FILTER,
    options.BOARD,
    options.SOURCE,
    Option("--full", type=bool, help="Fetch everything again."),
    Option(
        "--allow-removal",
        type=bool,
        help="Remove what is gone, however much it is, even if no site can send it again.",
    ),
    Option("--dry-run", type=bool, help="List what would be fetched and removed."),
    Option("--watch", type=bool, help="Keep syncing, through outages."),
    Option(
        "--interval",
        type=float,
        default=60,
        min=0.1,
        metavar="SECONDS",
        help="The wait between syncs under --watch.",
    ),
    Option(
        "--forget",
        name="to_forget",
        metavar="SOURCE",
        help="Drop this source and its items, and sync nothing.",
    ),
    Option("--quiet", type=bool, help="Print nothing unless the sync fails."),
    options.VERBOSE,
    options.JSON,
    options.PROPS,
    options.BUILDER_BATCH_SIZE,
    Option("--start", "-s", hidden=True),
    Option("--end", "-e", hidden=True),
    options.DB,
    options.CONFIG_FILE,
)
def run(
    url: str | None,
    user: str | None,
    projects: list[str] | None,
    jql: str | None,
    filter: str | None,
    board: str | None,
    source: str | None,
    full: bool,
    allow_removal: bool,
    dry_run: bool,
    watch: bool,
    interval: float,
    to_forget: str | None,
    quiet: bool,
    verbose: bool,
    as_json: bool,
    props: str | None,
    _batch_size: int | None,
    start: str | None,
    end: str | None,
    db: str | None,
    config_file: str | None,
) -> int:
    scope = ScopeFlags(projects or (), jql, filter, board)
    if watch and (dry_run or allow_removal):
        raise UsageError("--dry-run and --allow-removal are for one run, not for --watch.")
    if quiet and verbose:
        raise UsageError("--quiet and --verbose ask for opposite things. Give one of them.")
    if to_forget is not None and (any(scope) or source or full or watch):
        raise UsageError(
            "--forget syncs nothing, so leave out the scope, --source, --full and --watch."
        )
    reduce_garbage_collection()
    config = load_config(config_file)
    if props:
        config = PropertiesFile(props, (lambda _text: None) if quiet else warn).for_sync(config)
    if (start or end) and not quiet:
        say("A sync has no window; --start and --end are for `gadak export tsv`.")
    request = SyncRequest(config, url, user, scope)
    how = Options(full=full, allow_removal=allow_removal, dry_run=dry_run)
    syncer = _Syncer(request, how, mirror_file.locate(db), quiet=quiet, as_json=as_json)
    check_syncable(syncer.path)
    if to_forget is not None:
        syncer.forget(to_forget)
        return 0
    names = syncer.sources = [each.name for each in choose(request, source)]
    try:
        with request_log(verbose):
            if watch:
                runs.watch(syncer.sync_one, names, say, interval)
            outcomes = runs.run_each(syncer.sync_one, names, say)
    except KeyboardInterrupt:
        say("Stopped. The next sync goes on from here.")
        raise
    if dry_run:
        print_plan(outcomes, as_json)
    if len(outcomes) < len(names) or any(outcome.problems for outcome in outcomes):
        return 1
    return 0


@dataclass
class _Syncer:
    """Syncs or forgets one source at a time, and prints the outcome."""

    request: SyncRequest
    how: Options
    path: str
    quiet: bool
    as_json: bool
    sources: Sequence[str] = ()  # all that this command syncs

    def sync_one(self, source: str, *, is_first: bool) -> Outcome:
        how = replace(self.how, full=self.how.full and is_first)
        open_mirror = dry_run_mirror if how.dry_run else writable_mirror
        held = HeldNotes()
        try:
            run = source_named(source).prepare(self.request, None)
            with (
                nullcontext(held) if self.quiet else progress() as shown,
                open_mirror(self.path, shown) as mirror,
            ):
                await_sources(mirror, [each for each in self.sources if each != source])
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
