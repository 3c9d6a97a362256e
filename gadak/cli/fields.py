from gadak.cli import options
from gadak.cli.answer import print_rows
from gadak.cli.reading import reading
from gadak.query.status import custom_fields


def fields(db: options.Db = None, as_json: options.Json = False) -> None:
    """List the custom fields: their aliases in `issues.custom`, and how often each is filled."""
    with reading(db) as mirror:
        rows = [list(field.values()) for field in custom_fields(mirror)]
    print_rows(["alias", "id", "name", "filled", "percent"], rows, "json" if as_json else None)
