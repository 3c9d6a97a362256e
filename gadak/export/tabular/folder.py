"""`gadak export parquet`: a folder with one file for each public table and view."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from gadak.base.atomic_write import atomic_write
from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.export.tabular.column_types import expected_type
from gadak.export.tabular.parquet import write_parquet
from gadak.export.tabular.typed_rows import typed_rows
from gadak.export.tabular.wide import TableToExport, issues_wide
from gadak.query.reader import Reader
from gadak.query.rows import column_names
from gadak.query.tabular import public_tables, whole_table

WIDE = "issues_wide"


class ExportedFolder(NamedTuple):
    rows: dict[str, int]  # by table
    left_out: list[str]  # the tables that the lens does not show


def export_folder(mirror: Reader, folder: Path, progress: Progress) -> ExportedFolder:
    """Write the files. None replaces an earlier one until all are written, so that they agree."""
    tables = [name for name in public_tables() if mirror.shows(name)]
    result = ExportedFolder({}, [name for name in public_tables() if name not in tables])
    mirror.show_caveats(" ".join([*tables, "custom status_category"]))
    progress.start("Writing tables", len(tables) + 1)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as drafts:
            for name in [WIDE, *tables]:
                draft = drafts.enter_context(atomic_write(folder / f"{name}.parquet"))
                table = issues_wide(mirror) if name == WIDE else _read(mirror, name)
                with typed_rows(table.names, table.expected_types, table.rows, folder) as rows:
                    write_parquet(draft, rows)
                result.rows[name] = rows.count
                progress.advance(1)
        for name in result.left_out:  # An earlier export's file would pass for a part of this one.
            (folder / f"{name}.parquet").unlink(missing_ok=True)
    except OSError as error:
        raise GadakError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return result


def _read(mirror: Reader, table: str) -> TableToExport:
    cursor = whole_table(mirror, table)
    names = column_names(cursor)
    return TableToExport(names, [expected_type(name, table) for name in names], cursor)
