"""The commands that check and repair a mirror."""

from collections.abc import Iterator
from typing import Any

from typer import Exit

from gadak.base import mirror_file, times
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.answer import print_rows
from gadak.cli.messages import say
from gadak.cli.progress import progress
from gadak.cli.reading import reading
from gadak.query.formats import escape_controls, json_line
from gadak.query.status import mirror_status


def status(db: options.Db = None, as_json: options.Json = False) -> None:
    """Show how fresh and how complete the mirror is."""
    with reading(db, quiet=True) as mirror:
        found = mirror_status(mirror)
    print(json_line(found) if as_json else escape_controls("\n".join(_lines(found))))


def _lines(found: dict[str, Any]) -> Iterator[str]:
    if found["warning"]:
        yield found["warning"]
    for source in found["sources"]:
        yield from _source_lines(source)
    counts = (f"{n:,} {table.replace('_', ' ')}" for table, n in found["counts"].items())
    yield f"Rows: {', '.join(counts)}"
    if found["failed"]:
        yield "Could not be read, and will be tried again:"
        yield from (f"  {each['key'] or each['id']}: {each['error']}" for each in found["failed"])
    if unknown := found["statuses_without_category"]:
        yield "Statuses with no category count as not done. Settle them in the config:"
        yield "  [statuses]"
        for each in unknown:
            used = f"{each['name']}, in {each['issues']:,} issues"
            yield f'  "{each["id"]}" = "new" | "inprogress" | "done"  # {used}'


def _source_lines(source: dict[str, Any]) -> Iterator[str]:
    synced = source["last_sync_at"]
    scope = (
        f"{name.replace('_', ' ')} {', '.join(value) if isinstance(value, list) else value}"
        for name, value in (source["scope"] or {}).items()
        if value
    )
    yield f"{source['source_id']}: {source['site']}"
    unlimited = "not known yet" if source["scope"] is None else "all that the account sees"
    yield f"  Scope:      {'; '.join(scope) or unlimited}"
    yield f"  Last sync:  {f'{times.age(synced)} ({synced})' if synced else 'none has finished'}"
    waiting = f", and {source['waiting']:,} still to fetch" if source["waiting"] else ""
    yield f"  Items:      {source['items']:,}{waiting}"
    if source["last_error"]:
        yield f"  Last error: {source['last_error']}"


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
    from gadak.sync.registry import Request
    from gadak.sync.upgrade import dry_run_mirror
    from gadak.sync.verify import Difference, find_differences

    config, path = load_config(config_file), mirror_file.locate(db)
    mirror_file.require(path)
    with progress() as shown, dry_run_mirror(path, shown) as mirror:
        differences = find_differences(mirror, Request(config, url, user), source, shown)
    if not differences:
        say("No difference found, and the file and its search index are sound.")
        return
    print_rows(Difference._fields, differences, "json" if as_json else None)
    say(f"gadak: {len(differences):,} found. `gadak sync --full` mends those with the site.")
    raise Exit(1)


def rederive(db: options.Db = None, config_file: options.ConfigFile = None) -> None:
    """Compute every derived field again from the mirror alone, as after a change of config."""
    from gadak.config.file import load_config
    from gadak.sync.rederive import rederive
    from gadak.sync.upgrade import writable_mirror

    config, path = load_config(config_file), mirror_file.locate(db)
    mirror_file.require(path)
    reduce_garbage_collection()
    with progress() as shown, writable_mirror(path, shown) as mirror:
        count = rederive(mirror, config, shown)
    say(f"Derived {counted(count, 'issues')} again.")
