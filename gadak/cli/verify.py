from typer import Exit

from gadak.base import mirror_file
from gadak.cli import options
from gadak.cli.answer import print_rows
from gadak.cli.messages import say
from gadak.cli.progress import progress


def verify(
    url: options.Url = None,
    user: options.User = None,
    source: options.Source = None,
    as_json: options.Json = False,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Compare the mirror with the site, and check the file and its search index."""
    from gadak.config.file import load_config
    from gadak.store.database import rehearse
    from gadak.sync.registry import Request
    from gadak.sync.verify import Difference, find_differences

    config, path = load_config(config_file), mirror_file.locate(db)
    mirror_file.require(path)
    with rehearse(path) as mirror, progress() as shown:
        differences = find_differences(mirror, Request(config, url, user), source, shown)
    if not differences:
        say("No difference found, and the file and its search index are sound.")
        return
    print_rows(Difference._fields, differences, "json" if as_json else None)
    say(f"gadak: {len(differences):,} found. `gadak sync --full` mends those with the site.")
    raise Exit(1)
