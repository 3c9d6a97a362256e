"""Writing and removing issues, so that each transaction leaves every table in step."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gadak.derive.issue import Derivation, Deriver, keys_of, related_keys
from gadak.derive.rules import Derived
from gadak.derive.sprints import SprintIssue
from gadak.model.records import Attachment, Change, Issue, Link, Value, Worklog
from gadak.store import refs
from gadak.store.database import MEMBERS, array, column, delete_rows, insert, replace
from gadak.store.epics import place_in_epics
from gadak.store.items import remove_items, write_items

_PARTS = (
    *("issues", "changelog", "links", "worklogs", "attachments", "sprint_issues"),
    *("field_history", "derived_history", "epic_history", "catalog_gaps", "outdated_issues"),
)
_POINTING_AT = f"""
    SELECT item_id FROM links WHERE target_key IN {MEMBERS}
    UNION
    SELECT item_id FROM field_history WHERE field = 'parent_key' AND value IN {MEMBERS}
"""
_TIES = f"""
    SELECT near.item_id, far.item_id, near.tie FROM (
        SELECT item_id, target_key AS key, id AS tie FROM links WHERE item_id IN {MEMBERS}
        UNION ALL
        SELECT item_id, parent_key, 'sub-task' FROM issues
        WHERE item_id IN {MEMBERS} AND hierarchy_level < 0
        UNION ALL
        SELECT item_id, child.value ->> 'key', 'sub-task'
        FROM issues, json_each(raw, '$.fields.subtasks') child
        WHERE item_id IN {MEMBERS} AND instr(raw, '"subtasks":[{{')  -- spares parsing the rest
    ) near CROSS JOIN issue_keys far USING (key)
"""


class Tie(NamedTuple):
    """A link or a sub-task, as the payload of the issue at its `near` end has it."""

    near: str
    far: str
    name: str


def write_issues(
    db: sqlite3.Connection, issues: Sequence[Issue], deriver: Deriver, synced_at: str | None
) -> list[Derivation]:
    ids, keys = [issue.item.id for issue in issues], [issue.item.key for issue in issues]
    with _keeping_refs(db, ids, keys):
        known_keys = [(key, issue.item.id) for issue in issues for key in keys_of(issue)]
        replace(db, "issue_keys", ("key", "item_id"), known_keys)
        existing = write_items(db, [(i.item, i.lists.comments) for i in issues], synced_at)
        delete_rows(db, _PARTS, existing)
        current = current_keys(db, {key for issue in issues for key in related_keys(issue)})
        derived = [deriver.derive(issue, current) for issue in issues]
        _insert(db, issues, derived)
    place_in_epics(db, keys, deriver.catalog)
    # Others may know these issues by a former key, or as a parent whose id they could not tell.
    former = set(_all_keys(db, ids)).difference(keys)
    outdate(db, pointing_at(db, former))
    query = "SELECT item_id FROM field_history WHERE field = 'parent_key' AND value_id IS NULL"
    outdate(db, column(db, f"{query} AND value IN {MEMBERS}", array(keys)))
    return derived


def remove_issues(
    db: sqlite3.Connection, reasons: Mapping[str, str], deriver: Deriver, deleted_at: str
) -> None:
    ids = list(reasons)
    keys = _all_keys(db, ids)
    with _keeping_refs(db, ids, []):
        remove_items(db, reasons, deleted_at)
        delete_rows(db, (*_PARTS, "issue_keys"), ids)
    place_in_epics(db, keys, deriver.catalog)


def neighbours(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[str]:
    """External ids of the issues whose payloads name these: parents, children and linked ones."""
    query = f"""
        SELECT k.item_id FROM issues JOIN issue_keys k ON k.key = parent_key
        WHERE issues.item_id IN {MEMBERS}
    """
    found = {*pointing_at(db, _all_keys(db, item_ids)), *column(db, query, array(item_ids))}
    return _external_ids(db, found.difference(item_ids))


def ties(db: sqlite3.Connection, item_ids: Iterable[str]) -> set[Tie]:
    """What ties these issues to others in the mirror."""
    return set(map(Tie._make, db.execute(_TIES, [array(item_ids)] * 3)))


def left_behind(db: sqlite3.Connection, before: set[Tie], after: set[Tie]) -> list[str]:
    """External ids of the far ends that do not show a tie's coming or going."""
    changed = before ^ after
    theirs = {Tie(far, near, name) for near, far, name in ties(db, {tie.far for tie in changed})}
    return _external_ids(db, {tie.far for tie in changed if (tie in theirs) != (tie in after)})


def naming(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    """External ids of the issues that have one of these keys as their parent or in a link."""
    query = f"""
        SELECT item_id FROM links WHERE target_key IN {MEMBERS}
        UNION SELECT item_id FROM issues WHERE parent_key IN {MEMBERS}
    """
    return _external_ids(db, column(db, query, *[array(keys)] * 2))


def pointing_at(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    wanted = array(keys)
    return column(db, _POINTING_AT, wanted, wanted)


def outdate(db: sqlite3.Connection, item_ids: Iterable[str]) -> None:
    replace(db, "outdated_issues", ["item_id"], [(item_id,) for item_id in item_ids])


def outdate_all(db: sqlite3.Connection) -> None:
    db.execute("REPLACE INTO outdated_issues SELECT item_id FROM issues")


def current_keys(db: sqlite3.Connection, keys: Iterable[str]) -> dict[str, Value]:
    """Jira's id and today's key, for those of `keys` that a mirrored issue has or had."""
    query = f"""
        SELECT k.key, items.external_id, items.key
        FROM issue_keys k JOIN items ON items.id = k.item_id WHERE k.key IN {MEMBERS}
    """
    return {key: Value(issue_id, now) for key, issue_id, now in db.execute(query, [array(keys)])}


def stored_summaries(db: sqlite3.Connection, item_ids: Sequence[str]) -> dict[str, tuple[str, int]]:
    """The key and the number of changelog rows of those that are in the mirror."""
    query = f"""
        SELECT item_id, key, (SELECT count(*) FROM changelog c WHERE c.item_id = issues.item_id)
        FROM issues WHERE item_id IN {MEMBERS}
    """
    return {item_id: (key, count) for item_id, key, count in db.execute(query, [array(item_ids)])}


def _external_ids(db: sqlite3.Connection, item_ids: Iterable[str]) -> list[str]:
    return column(db, f"SELECT external_id FROM items WHERE id IN {MEMBERS}", array(item_ids))


def _all_keys(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[str]:
    return column(db, f"SELECT key FROM issue_keys WHERE item_id IN {MEMBERS}", array(item_ids))


@contextmanager
def _keeping_refs(db: sqlite3.Connection, ids: list[str], new_keys: list[str]) -> Iterator[None]:
    """Other items' references depend on which projects are mirrored, and on former keys."""
    old_keys = _all_keys(db, ids)
    before = refs.mirrored_projects(db, old_keys + new_keys)
    yield
    after = refs.mirrored_projects(db, old_keys + new_keys)
    former = {*old_keys, *_all_keys(db, ids)}.difference(new_keys)
    refs.refresh_refs_to(db, former, before ^ after)


def _insert(db: sqlite3.Connection, issues: Sequence[Issue], derived: Sequence[Derivation]) -> None:
    if not issues:
        return
    pairs = [
        (issue.item.id, issue.lists, more) for issue, more in zip(issues, derived, strict=True)
    ]
    insert(db, "issues", list(derived[0].columns), [tuple(d.columns.values()) for d in derived])
    for table, columns, rows in (
        ("changelog", Change._fields, [(i, *r) for i, lists, _ in pairs for r in lists.changes]),
        ("worklogs", Worklog._fields, [(i, *r) for i, lists, _ in pairs for r in lists.worklogs]),
        (
            "attachments",
            Attachment._fields,
            [(i, *row) for i, lists, _ in pairs for row in lists.attachments],
        ),
        ("links", Link._fields, [(i, *row) for i, _, d in pairs for row in d.links]),
        ("catalog_gaps", ("catalog", "id"), [(i, *gap) for i, _, d in pairs for gap in d.gaps]),
        (
            "sprint_issues",
            SprintIssue._fields,
            [(i, *row) for i, _, d in pairs for row in d.sprint_issues],
        ),
        (
            "field_history",
            ("field", "valid_from", "valid_to", "value", "value_id"),
            [row for d in derived for row in d.field_history],
        ),
        (
            "derived_history",
            ("valid_from", "valid_to", *Derived._fields),
            [(i, start, end, *row) for i, _, d in pairs for start, end, row in d.derived_history],
        ),
    ):
        insert(db, table, ("item_id", *columns), rows)
