"""Writing saved filters and boards. Unlike the catalogs, they go when the site drops them."""

import sqlite3
from collections.abc import Iterable, Mapping

from gadak.model.boards import Board, BoardColumn, BoardConfiguration, Filter
from gadak.store.database import MEMBERS, array, column, insert, replace


def write_boards(db: sqlite3.Connection, boards: Iterable[Board]) -> None:
    """Add or rename boards. One that is there already keeps its configuration."""
    query = """
        INSERT INTO boards (id, name, type) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET name = excluded.name, type = excluded.type
    """
    db.executemany(query, boards)


def configure_boards(db: sqlite3.Connection, by_board: Mapping[str, BoardConfiguration]) -> None:
    db.executemany(
        "UPDATE boards SET filter_id = ?, sub_query = ?, estimation_field = ? WHERE id = ?",
        [(c.filter_id, c.sub_query, c.estimation_field, i) for i, c in by_board.items()],
    )
    db.execute(f"DELETE FROM board_columns WHERE board_id IN {MEMBERS}", [array(by_board)])
    rows = [(board_id, *each) for board_id, found in by_board.items() for each in found.columns]
    insert(db, "board_columns", ("board_id", *BoardColumn._fields), rows)


def keep_only_boards(db: sqlite3.Connection, board_ids: Iterable[str]) -> None:
    db.execute(f"DELETE FROM boards WHERE id NOT IN {MEMBERS}", [array(board_ids)])
    db.execute("DELETE FROM board_columns WHERE board_id NOT IN (SELECT id FROM boards)")


def board_ids(db: sqlite3.Connection) -> set[str]:
    return set(column(db, "SELECT id FROM boards"))


def shared_estimation_field(db: sqlite3.Connection, board_ids: Iterable[str]) -> str | None:
    """Return the field that these boards estimate in, or None if they name none or disagree."""
    query = f"""
        SELECT DISTINCT estimation_field FROM boards
        WHERE id IN {MEMBERS} AND estimation_field IS NOT NULL
    """
    fields: list[str] = column(db, query, array(board_ids))
    return fields[0] if len(fields) == 1 else None


def load_filters(db: sqlite3.Connection) -> list[Filter]:
    query = f"SELECT {', '.join(Filter._fields)} FROM filters ORDER BY length(id), id"
    return list(map(Filter._make, db.execute(query)))


def write_filters(db: sqlite3.Connection, filters: Iterable[Filter]) -> None:
    replace(db, "filters", Filter._fields, filters)


def keep_only_filters(db: sqlite3.Connection, filter_ids: Iterable[str]) -> None:
    db.execute(f"DELETE FROM filters WHERE id NOT IN {MEMBERS}", [array(filter_ids)])
