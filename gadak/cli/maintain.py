"""The commands that check and repair a mirror."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from gadak.base import mirror_file
from gadak.base.errors import UsageError
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.answer import print_rows
from gadak.cli.messages import say
from gadak.cli.progress import progress
from gadak.cli.reading import reading

if TYPE_CHECKING:
    from gadak.sync.registry import Request


def verify(
    url: options.Url = None,
    user: options.User = None,
    source: options.Source = None,
    jql: Annotated[
        str | None,
        Option(metavar="QUERY", help="Only compare the issues that this JQL finds here and there."),
    ] = None,
    filters: Annotated[
        bool, Option("--filters", help="Only compare the issues that each saved filter finds.")
    ] = False,
    _verbose: options.Verbose = False,
    as_json: options.Json = False,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Compare the mirror with the site, and check the file and its search index."""
    from gadak.config.file import load_config
    from gadak.maintain.verify import Difference, verify
    from gadak.sync.registry import Request
    from gadak.sync.upgrade import dry_run_mirror

    config, path = load_config(config_file), mirror_file.locate(db)
    mirror_file.require(path)
    request = Request(config, url, user)
    if jql is not None or filters:
        if (jql is not None and filters) or (source or "jira").strip().lower() != "jira":
            raise UsageError("Give one of --jql and --filters. They are for Jira alone.")
        _verify_queries(path, request, jql, as_json)
        return
    with progress() as shown, dry_run_mirror(path, shown) as mirror:
        differences, advice = verify(mirror, request, source, shown)
    if not differences:
        say("No difference found, and the file and its search index are sound.")
        return
    print_rows(Difference._fields, differences, "json" if as_json else None)
    say(f"gadak: Found {counted(len(differences), 'differences')}. {advice}")
    raise Exit(1)


def _verify_queries(path: str, request: "Request", jql: str | None, as_json: bool) -> None:
    """Compare one query or, without `jql`, every saved filter."""
    from gadak.maintain.verify import KeyDifference, compare_filters, compare_jql

    with reading(path) as mirror, progress() as shown:
        if jql is None:
            found = compare_filters(mirror, request, shown)
        else:
            found = compare_jql(mirror, request, jql, shown)
    for reason in found.skipped:
        say(f"Not compared: {reason}")
    what = counted(found.compared, "filters") if jql is None else "the query"
    if found.differences:
        print_rows(KeyDifference._fields, found.differences, "json" if as_json else None)
        say(
            f"gadak: Found {counted(len(found.differences), 'differences')} in {what}. Run"
            " `gadak sync` and compare again. What remains is where gadak and Jira read JQL"
            " differently."
        )
        raise Exit(1)
    if not found.compared:
        say("gadak: No filter could be compared.")
        raise Exit(1)
    skipped = f" {len(found.skipped):,} more could not be compared." if found.skipped else ""
    say(f"The mirror and the site find the same issues for {what}.{skipped}")


def repair(db: options.Db = None) -> None:
    """Replace a damaged mirror with a sound one that has all that can still be read."""
    from gadak.maintain.repair import repair

    path = mirror_file.locate(db)
    mirror_file.require(path)
    done = repair(path)
    say(f"Rebuilt {path}. The old file is now {done.damaged_file}.")
    for note in done.notes:
        say(note)
    if done.left_behind:
        say(
            f"Of what you added, these could not be copied in full: {', '.join(done.left_behind)}."
            " Keep the old file, which has all that is left of them."
        )
    if not done.incomplete_tables:
        if not done.left_behind:
            say("Every row was kept. You can delete the old file.")
        return
    say(f"These tables may have lost rows: {', '.join(done.incomplete_tables)}.")
    say(f"Kept {counted(done.events, 'events')} and {counted(done.snapshots, 'snapshots')}.")
    if done.needs_sync and done.is_imported:
        say("Next, import the same files again, which brings back what was lost.")
    elif done.needs_sync:
        say("Next, run `gadak sync`, which fetches every item again.")
    if done.needs_events_rebuild:
        say("Run `gadak events rebuild` to aggregate the events again.")


def rederive(db: options.Db = None, config_file: options.ConfigFile = None) -> None:
    """Compute every derived field again from the mirror alone, as after a change of config."""
    from gadak.config.file import load_config
    from gadak.sync.issues import rederive
    from gadak.sync.upgrade import writable_mirror

    config, path = load_config(config_file), mirror_file.locate(db)
    mirror_file.require(path)
    reduce_garbage_collection()
    with progress() as shown, writable_mirror(path, shown) as mirror:
        count = rederive(mirror, config, shown)
    say(f"Derived {counted(count, 'issues')} again.")
