"""Saved filters and boards. A tuple's fields are its table's columns."""

from collections.abc import Sequence
from typing import NamedTuple


class Filter(NamedTuple):
    id: str
    name: str | None
    jql: str | None
    owner: str | None
    favourite: bool


class Board(NamedTuple):
    id: str
    name: str | None
    type: str | None


class BoardColumn(NamedTuple):
    position: int
    name: str | None
    status_id: str | None


class BoardConfiguration(NamedTuple):
    """The other columns of a row of `boards`, and the board's rows of `board_columns`."""

    filter_id: str | None = None
    sub_query: str | None = None
    estimation_field: str | None = None
    columns: Sequence[BoardColumn] = ()
