"""Turning `--filter` and `--board` into the JQL that they stand for on the site today."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from gadak.base.errors import GadakError, UsageError
from gadak.base.wording import did_you_mean
from gadak.model.boards import Board, Filter
from gadak.sources.jira.agile import Agile
from gadak.sources.jira.filters import Filters
from gadak.sources.jira.scope import Scope, all_of

Saved = TypeVar("Saved", Filter, Board)

_SHARE_ADVICE = "Check its id, and that it is shared with this account."


def resolve_saved(scope: Scope, filters: Filters, agile: Agile) -> Scope:
    """Return the scope with the JQL of its filter and board in place of their names.

    Were the site sent `filter = 123`, an edit to the filter would change the scope unnoticed.
    """
    if not (scope.filter or scope.board):
        return scope
    conditions, saved = [scope.jql], []
    if scope.filter:
        found = _find_filter(scope.filter, filters)
        conditions.append(found.jql)
        saved.append(f'filter {found.id} "{found.name}"')
        scope = replace(scope, filter=None, filter_id=found.id)
    if scope.board:
        board = _find_board(scope.board, agile)
        conditions += _board_conditions(board, filters, agile)
        saved.append(f'board {board.id} "{board.name}"')
        scope = replace(scope, board=None, board_id=board.id)
    return replace(scope, jql=all_of(conditions), saved=tuple(saved))


def _find_filter(wanted: str, filters: Filters) -> Filter:
    if not wanted.isdecimal():
        advice = "Give its id or link; Data Center finds only favourites by name."
        found: Filter | None = _named("filter", wanted, filters.search(wanted), advice)
    else:
        found = filters.one(wanted)
    if not found or found.jql is None:
        raise GadakError(f"The site shows no filter {wanted}. {_SHARE_ADVICE}")
    return found


def _find_board(wanted: str, agile: Agile) -> Board:
    if not wanted.isdecimal():
        return _named("board", wanted, agile.search_boards(wanted), "Give its id or link.")
    if not (board := agile.board(wanted)):
        raise GadakError(f"The site shows no board {wanted}. {_SHARE_ADVICE}")
    return board


def _named(noun: str, name: str, candidates: Sequence[Saved], advice: str) -> Saved:
    matches = [each for each in candidates if (each.name or "").casefold() == name.casefold()]
    if len(matches) > 1:
        ids = ", ".join(each.id for each in matches)
        raise UsageError(f'More than one {noun} is named "{name}". Give one of their ids: {ids}.')
    if not matches:
        advice = did_you_mean(name, [each.name for each in candidates if each.name], advice)
        raise GadakError(f'The site shows no {noun} named "{name}". {advice}')
    return matches[0]


def _board_conditions(board: Board, filters: Filters, agile: Agile) -> list[str | None]:
    configuration = agile.configuration(board.id)
    saved = filters.one(configuration.filter_id) if configuration.filter_id else None
    if not saved or saved.jql is None:
        raise GadakError(
            f'The filter of board {board.id} "{board.name}" is not shared with this account.'
            " Ask the board's owner to share it, or use --project or --jql."
        )
    status_ids = sorted({column.status_id for column in configuration.columns if column.status_id})
    on_the_board = f"status IN ({', '.join(status_ids)})" if status_ids else None
    return [saved.jql, configuration.sub_query, on_the_board]
