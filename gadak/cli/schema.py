import os
from typing import Annotated

from typer import Argument

from gadak.base import mirror_file
from gadak.cli import options
from gadak.cli.messages import warn
from gadak.cli.reading import reading
from gadak.query.formats import harmless, json_line


def schema(
    table: Annotated[str | None, Argument(help="Explain each column of this table.")] = None,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Explain the tables, and list this mirror's custom fields, statuses and projects."""
    from gadak.query import guide

    if table:
        found = guide.one_table(table)
    elif os.path.exists(path := mirror_file.locate(db)):
        with reading(db) as mirror:
            found = guide.overview(mirror)
    else:
        warn(str(mirror_file.no_mirror(path)))
        found = guide.overview(None)
    as_text = guide.table_text if table else guide.overview_text
    print(json_line(found) if as_json else harmless(as_text(found)))
