"""List the custom fields: their aliases in `issues.custom`, and how often each is filled."""

import sys

from gadak.base.commands import Option, command
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.output import print_rows
from gadak.cli.common.reading import reading
from gadak.query.status import custom_fields


@command(
    Option(
        "--all",
        name="show_all",
        type=bool,
        help="On a terminal, also list the fields that no issue fills. A pipe always gets them.",
    ),
    options.DB,
    options.JSON,
)
def run(show_all: bool, db: str | None, as_json: bool) -> None:
    with reading(db) as mirror:
        fields = custom_fields(mirror)
    hides_empty = sys.stdout.isatty() and not (show_all or as_json)
    rows = [list(field.values()) for field in fields if field["filled"] or not hides_empty]
    print_rows(["alias", "id", "name", "filled", "percent"], rows, "json" if as_json else None)
    if hidden := len(fields) - len(rows):
        say(f"--all also lists {counted(hidden, 'fields')} that no issue fills.")
