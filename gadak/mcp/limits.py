"""Limiting how much a call may take and give."""

import sqlite3
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any, NamedTuple

from gadak.query.formats import cell_text, write_tsv

SECONDS = 10.0
ROWS = 200
BYTES = 40_000
CELL_CHARACTERS = 4_000
# SQLite builds a whole row before anything can be cut, so these two bound its memory.
VALUE_BYTES = 2_000_000
COLUMNS = 150
MEMORY_MIB = 256  # for all of SQLite's work in the server, sorting included


class CappedTable(NamedTuple):
    text: str  # TSV
    notes: list[str]  # what was cut


def limit_memory(db: sqlite3.Connection) -> None:
    # SQLite cannot cap its temporary files, but it can keep them in memory and cap that.
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute(f"PRAGMA hard_heap_limit = {MEMORY_MIB * 2**20}")


def limit_values(db: sqlite3.Connection) -> None:
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, VALUE_BYTES)
    db.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, COLUMNS)


def table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> CappedTable:
    """Write as many of the rows as fit."""
    text, shown, notes = _line(names), 0, []
    any_long = False
    for row in rows:
        cells = [cell_text(value) for value in row]
        line = _line([_shortened(cell) for cell in cells])
        # A first row that is too wide stays, for `clipped` to show its start.
        if shown == ROWS or (shown and len((text + line).encode()) > BYTES):
            notes.append(
                f"cut: Only the first {shown} rows are shown, and there are more. Aggregate,"
                " select fewer columns, or page with ORDER BY, LIMIT and OFFSET."
            )
            break
        text, shown = text + line, shown + 1
        any_long |= any(len(cell) > CELL_CHARACTERS for cell in cells)
    if any_long:
        notes.append(f"cut: Cells end at {CELL_CHARACTERS:,} characters. substr() reads the rest.")
    return CappedTable(text, notes)


def clipped(text: str) -> tuple[str, list[str]]:
    """Return the start of the text, and a note if that is not all of it."""
    data = text.encode(errors="replace")
    note = f"cut: Only the first {BYTES:,} of {len(data):,} bytes are shown. Ask `sql` for a part."
    return data[:BYTES].decode(errors="ignore"), [note] if len(data) > BYTES else []


def _shortened(cell: str) -> str:
    over = len(cell) - CELL_CHARACTERS
    return f"{cell[:CELL_CHARACTERS]}[cut: {over:,} more]" if over > 0 else cell


def _line(cells: Sequence[str]) -> str:
    out = StringIO()
    write_tsv(out, None, [cells])
    return out.getvalue()
