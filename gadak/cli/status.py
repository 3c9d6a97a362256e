from collections.abc import Iterator
from typing import Any

from gadak.base import times
from gadak.cli import options
from gadak.cli.reading import reading
from gadak.query.formats import harmless, json_line
from gadak.query.status import mirror_status


def status(db: options.Db = None, as_json: options.Json = False) -> None:
    """Show how fresh and how complete the mirror is."""
    with reading(db, quiet=True) as mirror:
        found = mirror_status(mirror)
    print(json_line(found) if as_json else harmless("\n".join(_lines(found))))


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
