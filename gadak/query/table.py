"""Rows as a table for a person at a terminal."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from gadak.query.formats import cell_text, escape_controls

ROWS_PER_TABLE = 500  # a long result comes as several tables, so that it starts at once
MAX_UNWRAPPED_WIDTH = 24  # the length of a time, so that times never wrap


def write_table(
    out: TextIO, names: Sequence[str], rows: Iterable[Sequence[Any]], *, header: bool = True
) -> None:
    console, rest = Console(file=out), iter(rows)
    page = list(islice(rest, ROWS_PER_TABLE))
    while True:
        console.print(_layout(names, page, console.width, header))
        if not (page := list(islice(rest, ROWS_PER_TABLE))):
            return


def _layout(names: Sequence[str], rows: list[Sequence[Any]], width: int, header: bool) -> Table:
    # `Text` is never read as markup.
    titles = [Text(escape_controls(name)) for name in names]
    cells = [[Text(escape_controls(cell_text(value))) for value in row] for row in rows]
    widths = [
        max(cell_len(cell.plain) for cell in column) for column in zip(titles, *cells, strict=True)
    ]
    if cells and sum(min(each, MAX_UNWRAPPED_WIDTH) + 3 for each in widths) - 3 > width:
        return _records(titles, cells)
    columns = [
        Column(
            title,
            justify="right" if _is_numeric(row[index] for row in rows) else "left",
            overflow="fold",
            no_wrap=widths[index] <= MAX_UNWRAPPED_WIDTH,
        )
        for index, title in enumerate(titles)
    ]
    table = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=header
    )
    for row in cells:
        table.add_row(*row)
    return table


def _records(titles: list[Text], cells: list[list[Text]]) -> Table:
    """Give each column a line of its own, for rows that are too wide to stand side by side."""
    columns = Column(style="bold", overflow="fold"), Column(overflow="fold")
    table = Table(*columns, box=box.HORIZONTALS, show_header=False, show_edge=False, pad_edge=False)
    for row in cells:
        for title, cell in zip(titles, row, strict=True):
            table.add_row(title, cell)
        table.add_section()
    return table


def _is_numeric(values: Iterable[object]) -> bool:
    kinds = {type(value) for value in values if value is not None}
    return bool(kinds) and kinds <= {int, float}
