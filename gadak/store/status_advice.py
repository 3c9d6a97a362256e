"""The `[statuses]` lines that would settle a mirror's doubtful statuses."""

import sqlite3
from typing import NamedTuple

from gadak.base.wording import counted

# The advice is worked out again by every sync, so it reads only so many issues for each status.
SAMPLE_SIZE = 500

_DOUBTFUL_STATUSES = """
    SELECT detail, (SELECT name FROM statuses WHERE id = detail), count(*)
    FROM issue_caveats WHERE code = ? GROUP BY detail ORDER BY length(detail), detail
"""
_SAMPLED_MOVES = """
    (SELECT item_id FROM issue_caveats
     WHERE code = 'status_without_category' AND detail = :status LIMIT :sample) sampled
    CROSS JOIN changelog move ON move.item_id = sampled.item_id AND move.field = 'status'
"""
_RECORDED_NAME = f"""
    SELECT iif(to_id = :status, to_value, from_value) FROM {_SAMPLED_MOVES}
    WHERE :status IN (from_id, to_id) ORDER BY at DESC LIMIT 1
"""
_MOVES_INTO = f"""
    SELECT count(*), count(*) FILTER (WHERE EXISTS (
        SELECT 1 FROM changelog other
        WHERE other.item_id = move.item_id AND other.entry_id = move.entry_id
          AND other.field = 'resolution' AND coalesce(other.to_id, other.to_value) IS NOT NULL))
    FROM {_SAMPLED_MOVES} WHERE move.to_id = :status
"""
_NOW_IN = """
    SELECT count(*), count(resolution_id) FROM (
        SELECT item_id FROM issue_caveats
        WHERE code = 'status_without_category' AND detail = :status LIMIT :sample)
    CROSS JOIN issues USING (item_id) WHERE status_id = :status
"""


class _Status(NamedTuple):
    id: str
    name: str | None
    issues: int


def for_statuses_without_category(db: sqlite3.Connection) -> str:
    """Suggest `done` for a status if most moves into it also set a resolution.

    Where no move into it is logged, the resolutions of the issues that are in it now decide.
    Nothing tells `new` from `inprogress`, so the line for any other status is commented out.
    """
    lines = ["[statuses]"]
    for status in _doubtful(db, "status_without_category"):
        params = {"status": status.id, "sample": SAMPLE_SIZE}
        [(moves, resolving)] = db.execute(_MOVES_INTO, params)
        if not status.name and (recorded := db.execute(_RECORDED_NAME, params).fetchone()):
            status = status._replace(name=recorded[0])
        reason = f"{resolving:,} of {moves:,} moves into it set a resolution"
        is_done = resolving * 2 > moves
        if not moves:
            [(present, resolved)] = db.execute(_NOW_IN, params)
            reason = f"{resolved:,} of the {present:,} in it now have a resolution"
            is_done = resolved * 2 > present
        if is_done:
            lines.append(f'"{status.id}" = "done"  # {_described(status)}; {reason}')
        else:
            choice = "choose new, inprogress or done"
            lines.append(f'# "{status.id}" = "inprogress"  # {_described(status)}; {choice}')
    return "\n".join(lines)


def for_resolved_but_not_done(db: sqlite3.Connection) -> str:
    """Suggest `done` for a status if most issues in it have a resolution.

    The line for any other is commented out, since a few reopened issues do not make it a done one.
    """
    issues_in = dict(db.execute("SELECT status_id, count(*) FROM issue_rows GROUP BY status_id"))
    lines = ["[statuses]"]
    for status in _doubtful(db, "resolved_but_not_done"):
        present = issues_in.get(status.id, 0)
        reason = f"{status.issues:,} of the {present:,} in it have a resolution"
        line = f'"{status.id}" = "done"  # {_name(status)}; {reason}'
        lines.append(line if status.issues * 2 > present else f"# {line}")
    return "\n".join(lines)


def _doubtful(db: sqlite3.Connection, code: str) -> list[_Status]:
    return [_Status(*row) for row in db.execute(_DOUBTFUL_STATUSES, [code])]


def _described(status: _Status) -> str:
    return f"{_name(status)}, in {counted(status.issues, 'issues')}"


def _name(status: _Status) -> str:
    return " ".join((status.name or "unnamed").split())  # a line break would end the comment
