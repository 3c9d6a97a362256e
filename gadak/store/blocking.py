"""Keeping `blocked_history` right, whichever of an issue and its blockers is written first."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from gadak.derive.blocking import (
    OPEN_END,
    Block,
    BlockedInterval,
    TimeSpan,
    blocked_history,
    merged,
)
from gadak.derive.flow_rules import FlowRules
from gadak.model.records import IssueCaveat
from gadak.store.database import MEMBERS, array, insert

_OUTSIDE_CAVEAT = "blocker_outside_mirror"

_PERIOD = f"valid_from, coalesce(valid_to, '{OPEN_END}')"
_LINKS = f"SELECT item_id, type_id, direction, target_key, {_PERIOD} FROM link_history"
_STORED = f"""
    SELECT item_id, {", ".join(BlockedInterval._fields)}
    FROM blocked_history INDEXED BY blocked_history_by_item WHERE item_id IN {MEMBERS}
"""
_DELETE = "DELETE FROM blocked_history WHERE item_id = ?"
_FLAGS = f"""
    SELECT item_id, {_PERIOD} FROM field_history
    WHERE item_id IN {MEMBERS} AND field = 'flagged' AND value = '1'
"""
_STATUSES = f"""
    SELECT item_id, {_PERIOD} FROM field_history
    WHERE item_id IN {MEMBERS} AND field = 'status' AND value_id IN {MEMBERS}
"""
_UNFINISHED = f"""
    SELECT item_id, {_PERIOD} FROM field_history LEFT JOIN statuses ON statuses.id = value_id
    WHERE item_id IN {MEMBERS} AND field = 'status' AND category IS NOT 'done'
"""


def update_blocked_history(
    db: sqlite3.Connection, item_ids: Iterable[str], keys: Iterable[str], rules: FlowRules
) -> None:
    """Update the issues with these ids, and those that an issue with one of these keys blocks."""
    links = db.execute(f"{_LINKS} WHERE target_key IN {MEMBERS}", [array(keys)])
    affected = list({*item_ids, *(item_id for item_id, _ in _link_blocks(links, rules))})
    blocks = _blocks(db, affected, rules)

    blocker_keys = {block.blocker_key for each in blocks.values() for block in each}
    query = f"SELECT key, item_id FROM issue_keys WHERE key IN {MEMBERS}"
    blocker_ids = dict(db.execute(query, [array(filter(None, blocker_keys))]))
    unfinished = _unfinished_periods(db, {*blocks, *blocker_ids.values()})
    blockers = {key: unfinished[item_id] for key, item_id in blocker_ids.items()}

    histories = {
        item_id: blocked_history(each, unfinished[item_id], blockers)
        for item_id, each in blocks.items()
    }
    _save_changed(db, affected, histories)
    _note_blockers_outside(db, affected, blocks, blocker_ids)


def _save_changed(
    db: sqlite3.Connection, item_ids: list[str], histories: dict[str, list[BlockedInterval]]
) -> None:
    """Rewrite only the issues whose spans differ, since most edits of a blocker change none."""
    stored = defaultdict(set)
    for item_id, *row in db.execute(_STORED, [array(item_ids)]):
        stored[item_id].add(BlockedInterval(*row))
    changed = sorted(i for i in {*stored, *histories} if stored[i] != set(histories.get(i, ())))
    db.executemany(_DELETE, [(item_id,) for item_id in changed])
    rows = [(item_id, *row) for item_id in changed for row in histories.get(item_id, ())]
    insert(db, "blocked_history", ("item_id", *BlockedInterval._fields), rows)


def _blocks(
    db: sqlite3.Connection, item_ids: list[str], rules: FlowRules
) -> dict[str, list[Block]]:
    """Return each reason that ever held, by issue. Most issues have none."""
    ids, blocks = array(item_ids), defaultdict(list)
    for item_id, start, end in db.execute(_FLAGS, [ids]):
        blocks[item_id].append(Block("flag", None, TimeSpan(start, end)))
    if rules.blocked_status_ids:
        for item_id, start, end in db.execute(_STATUSES, [ids, array(rules.blocked_status_ids)]):
            blocks[item_id].append(Block("status", None, TimeSpan(start, end)))
    links = db.execute(f"{_LINKS} WHERE item_id IN {MEMBERS}", [ids])
    for item_id, block in _link_blocks(links, rules):
        blocks[item_id].append(block)
    return blocks


def _link_blocks(links: sqlite3.Cursor, rules: FlowRules) -> Iterator[tuple[str, Block]]:
    for item_id, type_id, direction, target_key, start, end in links:
        if (type_id, direction) in rules.blocked_ends:
            yield item_id, Block("link", target_key, TimeSpan(start, end))


def _unfinished_periods(db: sqlite3.Connection, item_ids: set[str]) -> dict[str, list[TimeSpan]]:
    periods: dict[str, list[TimeSpan]] = {item_id: [] for item_id in item_ids}
    for item_id, start, end in db.execute(_UNFINISHED, [array(item_ids)]):
        periods[item_id].append(TimeSpan(start, end))
    return {item_id: merged(each) for item_id, each in periods.items()}


def _note_blockers_outside(
    db: sqlite3.Connection,
    item_ids: list[str],
    blocks: dict[str, list[Block]],
    mirrored_keys: Collection[str],
) -> None:
    """Record a caveat for blockers outside the mirror, since their finish dates are unknown."""
    query = f"DELETE FROM issue_caveats WHERE code = ? AND item_id IN {MEMBERS}"
    db.execute(query, [_OUTSIDE_CAVEAT, array(item_ids)])
    rows = {
        (item_id, *IssueCaveat(_OUTSIDE_CAVEAT, f"blocked by {block.blocker_key}"))
        for item_id, each in blocks.items()
        for block in each
        if block.blocker_key and block.blocker_key not in mirrored_keys
    }
    insert(db, "issue_caveats", ("item_id", *IssueCaveat._fields), sorted(rows))
