"""The bands of the cumulative flow: status categories, or the columns of a board."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from gadak.query.selection import sql_text


class Band(NamedTuple):
    label: str
    column: str  # its column in the chart's rows
    value: str  # SQL: what `Bands.band_sql` gives for a stay in this band
    category: str  # the status category that gives it its colour


class Bands(NamedTuple):
    band_sql: str  # SQL: the band of a stay `s` in `status_spans`, or NULL if it is in none
    members: Sequence[Band]  # in the order in which work passes through them

    def counts_sql(self) -> str:
        """Write the columns of `flow.sql` that count the issues in each band."""
        return ",\n       ".join(
            f"sum(iif(band = {band.value}, change, 0)) AS {band.column}" for band in self.members
        )


CATEGORY_BANDS = Bands(
    "s.status_category",
    [
        Band("To do", "to_do", "'new'", "new"),
        Band("Status unknown", "unknown", "'unknown'", "unknown"),
        Band("In progress", "in_progress", "'inprogress'", "inprogress"),
        Band("Done", "done", "'done'", "done"),
    ],
)


def board_bands(db: sqlite3.Connection, board_id: str) -> Bands:
    """One band for each of a board's columns. An issue in another status is not on the board."""
    query = """
        SELECT c.position, c.name, coalesce(max(s.category), 'unknown')
        FROM board_columns c LEFT JOIN statuses s ON s.id = c.status_id
        WHERE board_id = ? GROUP BY c.position ORDER BY c.position"""
    columns = [
        Band(name, f"column_{position}", str(position), category)
        for position, name, category in db.execute(query, [board_id])
    ]
    if not columns:
        return CATEGORY_BANDS
    band_sql = (
        "(SELECT position FROM board_columns"
        f" WHERE board_id = {sql_text(board_id)} AND status_id = s.status_id)"
    )
    return Bands(band_sql, columns)
