"""List the custom fields: their aliases in `issues.custom`, and how often each is filled."""

from gadak.base.commands import command
from gadak.cli.common import options
from gadak.cli.common.output import print_rows
from gadak.cli.common.reading import reading
from gadak.query.status import custom_fields


@command(options.DB, options.JSON)
def run(db: str | None, as_json: bool) -> None:
    with reading(db) as mirror:
        rows = [list(field.values()) for field in custom_fields(mirror)]
    print_rows(["alias", "id", "name", "filled", "percent"], rows, "json" if as_json else None)
