"""Compare the mirror with the site, and check the file and its search index."""

from gadak.base import mirror_file
from gadak.base.commands import Option, command
from gadak.base.errors import UsageError
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.output import print_rows
from gadak.cli.common.progress import progress
from gadak.cli.common.reading import reading
from gadak.cli.common.request_log import request_log
from gadak.config.file import load_config
from gadak.maintain.verify import Difference, KeyDifference, compare_filters, compare_jql, verify
from gadak.sync.registry import SyncRequest
from gadak.sync.upgrade import dry_run_mirror


@command(
    options.URL,
    options.USER,
    options.SOURCE,
    Option(
        "--jql", metavar="QUERY", help="Only compare the issues that this JQL finds here and there."
    ),
    Option("--filters", type=bool, help="Only compare the issues that each saved filter finds."),
    options.VERBOSE,
    options.JSON,
    options.DB,
    options.CONFIG_FILE,
)
def run(
    url: str | None,
    user: str | None,
    source: str | None,
    jql: str | None,
    filters: bool,
    verbose: bool,
    as_json: bool,
    db: str | None,
    config_file: str | None,
) -> int:
    config, path = load_config(config_file), mirror_file.locate(db)
    mirror_file.require(path)
    request = SyncRequest(config, url, user)
    if jql is not None or filters:
        if (jql is not None and filters) or (source or "jira").strip().lower() != "jira":
            raise UsageError("Give one of --jql and --filters. They are for Jira alone.")
        with request_log(verbose):
            return _verify_queries(path, request, jql, as_json)
    with request_log(verbose), progress() as shown, dry_run_mirror(path, shown) as mirror:
        differences, advice = verify(mirror, request, source, shown)
    if not differences:
        say("No difference found, and the file and its search index are sound.")
        return 0
    print_rows(Difference._fields, differences, "json" if as_json else None)
    say(f"gadak: Found {counted(len(differences), 'differences')}. {advice}")
    return 1


def _verify_queries(path: str, request: SyncRequest, jql: str | None, as_json: bool) -> int:
    """Compare one query or, without `jql`, every saved filter. Return the exit code."""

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
        return 1
    if not found.compared:
        say("gadak: No filter could be compared.")
        return 1
    skipped = f" {len(found.skipped):,} more could not be compared." if found.skipped else ""
    say(f"The mirror and the site find the same issues for {what}.{skipped}")
    return 0
