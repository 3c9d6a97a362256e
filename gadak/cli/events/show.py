"""Print one aggregated object as JSON."""

import json

from gadak.base.commands import Argument, command
from gadak.cli.common import options
from gadak.cli.common.reading import reading
from gadak.events.lookup import find_object


@command(
    Argument(
        "name", required=True, metavar="ID", help="An object's id, or an artifact's identity."
    ),
    options.DB,
)
def run(name: str, db: str | None) -> None:
    with reading(db) as mirror:
        print(json.dumps(find_object(mirror, name), indent=2))
