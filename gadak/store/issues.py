"""Writing and removing issues, so that each transaction leaves every table consistent.

The functions at the end find the related issues that a change affects. Jira does not always move
their `updated`, so a sync has to queue them itself.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gadak.derive.flow_rules import FlowRules
from gadak.derive.sprints import Part, SprintInterval, Stay, stays_of
from gadak.model.catalog import Catalog
from gadak.model.fields import WITH_HISTORY, Kind, Log
from gadak.model.records import Value
from gadak.store import items
from gadak.store.blocking import update_blocked_history
from gadak.store.database import (
    MEMBERS,
    array,
    column,
    delete_rows,
    differing_items,
    insert_values,
    replace,
)
from gadak.store.epics import place_in_epics
from gadak.store.issue_rows import DERIVED_TABLES, FETCHED_TABLES, IssueRows, Related
from gadak.store.items import remove_items, write_item_values
from gadak.store.scrubbing import noting_removals

_HISTORIES = f"""
    SELECT key, sprint_id, valid_from, valid_to, {", ".join(Part._fields)}
    FROM issue_keys LEFT JOIN sprint_history USING (item_id) WHERE key IN {MEMBERS}
"""
_SUBTASKS = f"""
    SELECT DISTINCT item_id FROM field_values parent
    WHERE field = 'parent_key' AND value IN {MEMBERS} AND EXISTS (
        SELECT 1 FROM field_history h JOIN issue_types t ON t.id = h.value_id
        WHERE h.item_id = parent.item_id AND h.field = 'issue_type' AND t.hierarchy_level < 0)
"""
_UNDATED_SUBTASKS = f"""
    SELECT item_id FROM issue_rows CROSS JOIN issue_caveats USING (item_id)
    WHERE parent_key IN {MEMBERS} AND code = 'subtask_sprint_undated'
"""

_PARTS = (*FETCHED_TABLES, *DERIVED_TABLES, "epic_history", "outdated_issues")
# What the site can delete from an issue. A link holds the summary of its far end, in `raw`.
_DELETABLE = ("comments", "worklogs", "attachments", "links")
_POINTING_AT = f"""
    SELECT item_id FROM link_history WHERE target_key IN {MEMBERS}
    UNION
    SELECT item_id FROM field_values WHERE field = 'parent_key' AND value IN {MEMBERS}
"""
# Data Center's Epic Link gives a parent's key alone.
_FILL_PARENT_IDS = f"""
    UPDATE field_values SET value_id = (
        SELECT external_id FROM issue_keys k JOIN items ON items.id = k.item_id WHERE k.key = value)
    WHERE field = 'parent_key' AND value_id IS NULL AND value IN {MEMBERS}
"""
_CLEAR_EPICS = f"""
    UPDATE issue_rows SET epic_key = NULL WHERE item_id IN {MEMBERS} AND +epic_key IS NOT NULL
"""
# Several issues may have had one key. It leads to the one that has it today, or else had it last.
_GIVE_KEYS_TO_LAST_HOLDERS = """
    REPLACE INTO issue_keys
    SELECT wanted.value, (
        SELECT item_id FROM field_values held WHERE field = 'key' AND value = wanted.value
        AND NOT EXISTS (SELECT 1 FROM issue_rows WHERE key = held.value AND item_id != held.item_id)
        ORDER BY valid_to DESC NULLS FIRST, item_id DESC LIMIT 1) AS holder
    FROM json_each(?) wanted WHERE holder IS NOT NULL
"""
# If Jira logs an app's field for one issue, it logs it for all.
_ADD_HISTORY_FIELD = """
    REPLACE INTO history_fields SELECT ?1, ?2, ?3, ?4, ?5 OR ?6 AND EXISTS (
        SELECT 1 FROM history_fields WHERE field = ?1 AND jira_id = ?2 AND logged)
"""
_RELATIONS = f"""
    SELECT near.item_id, far.item_id, near.relation FROM (
        SELECT item_id, target_key AS key, id AS relation FROM links WHERE item_id IN {MEMBERS}
        UNION ALL
        SELECT item_id, parent_key, 'sub-task' FROM issues
        WHERE item_id IN {MEMBERS} AND hierarchy_level < 0
        UNION ALL
        SELECT item_id, child.value ->> 'key', 'sub-task'
        FROM issue_payloads, json_each(raw, '$.fields.subtasks') child
        WHERE item_id IN {MEMBERS} AND instr(raw, '"subtasks":[{{')  -- spares parsing the rest
    ) near CROSS JOIN issue_keys far USING (key)
"""


class RelatedPair(NamedTuple):
    """A link or a sub-task, as the payload of the issue at its `near` end has it."""

    near: str
    far: str
    name: str


def write_issues(
    db: sqlite3.Connection,
    issues: Sequence[IssueRows],
    catalog: Catalog,
    flow: FlowRules,
    synced_at: str | None,
) -> list[str]:
    """Add or replace these issues. Without `synced_at`, they keep the time of their last fetch.

    Return the ids of those that were derived with a wrong idea of the issues related to them.
    """
    ids, keys = [issue.id for issue in issues], [issue.key for issue in issues]
    old_stays = load_stays(db, keys)
    # Deriving again changes nothing that the site sent, so only a fetch can remove a part.
    with _keeping_refs(db, ids, keys), noting_removals(db, _DELETABLE, ids if synced_at else []):
        _write_keys(db, issues)
        _write_whole(db, [issue for issue in issues if issue.item], synced_at)
        _write_changed_rows(db, [issue for issue in issues if not issue.item])
        _settle_former_keys(db, {key for issue in issues for key in issue.keys}.difference(keys))
        _list_history_fields(db, issues)
    related = look_up_related(db, {key for issue in issues for key in issue.related})
    db.execute(_FILL_PARENT_IDS, [array({*keys, *related.keys})])
    place_in_epics(db, keys, catalog)
    update_blocked_history(db, ids, keys, flow)

    # Sub-tasks inherit their parents' sprints, and others may know an issue by a former key.
    replanned = [issue.key for issue in issues if issue.stays != old_stays.get(issue.key, [])]
    former = set(all_keys(db, ids)).difference(keys)
    undated = set(undated_subtasks_of(db, {*keys, *related.keys}))
    outdate(db, {*subtasks_of(db, replanned), *pointing_at(db, former), *undated}.difference(ids))
    return [
        issue.id
        for issue in issues
        if issue.id in undated or issue.assumed != related.as_seen_by(issue.related, issue.parents)
    ]


def look_up_related(db: sqlite3.Connection, keys: Collection[str]) -> Related:
    return Related(current_keys(db, keys), load_stays(db, keys))


def _write_whole(
    db: sqlite3.Connection, issues: Sequence[IssueRows], synced_at: str | None
) -> None:
    if not issues:
        return
    existing = write_item_values(db, [(i.item or (), i.tables) for i in issues], synced_at)
    delete_rows(db, _PARTS, existing)
    for table, columns in (FETCHED_TABLES | DERIVED_TABLES).items():
        insert_values(db, table, columns, (issue.tables[table] for issue in issues))


def _write_changed_rows(db: sqlite3.Connection, issues: Sequence[IssueRows]) -> None:
    """Write only the derived rows that differ. Most of an issue comes out the same again."""
    if not issues:
        return
    ids = [issue.id for issue in issues]
    items.update_text_values(db, {issue.id: issue.tables for issue in issues})
    for table, columns in DERIVED_TABLES.items():
        values = {issue.id: issue.tables[table] for issue in issues}
        changed = differing_items(db, table, columns, values)
        delete_rows(db, [table], changed)
        insert_values(db, table, columns, map(values.__getitem__, changed))
    delete_rows(db, ["epic_history", "outdated_issues"], ids)
    db.execute(_CLEAR_EPICS, [array(ids)])


def _write_keys(db: sqlite3.Connection, issues: Sequence[IssueRows]) -> None:
    """Record each issue's present and former keys in `issue_keys`."""
    present = {issue.key: issue.id for issue in issues}
    former = [(key, issue.id) for issue in issues for key in issue.keys if key not in present]
    db.executemany("INSERT OR IGNORE INTO issue_keys VALUES (?, ?)", former)
    holders = current_keys(db, present)
    # A key may pass to another issue. Derive again those that refer to its previous owner.
    taken_over = {
        key: holder.name
        for key, holder in holders.items()
        if holder.name and holder.id != present[key].partition(":")[2]
    }
    new = [(key, present[key]) for key in present if key not in holders or key in taken_over]
    replace(db, "issue_keys", ("key", "item_id"), new)
    if taken_over:
        outdate(db, pointing_at(db, taken_over.values()))


def _settle_former_keys(db: sqlite3.Connection, keys: Collection[str]) -> None:
    """Give each key to its last holder, and outdate the issues that took it to mean another."""
    before = current_keys(db, keys)
    db.execute(_GIVE_KEYS_TO_LAST_HOLDERS, [array(keys)])
    replaced = set(before.items()).difference(current_keys(db, keys).items())
    outdate(db, pointing_at(db, {holder.name for _, holder in replaced if holder.name}))


def _list_history_fields(db: sqlite3.Connection, issues: Sequence[IssueRows]) -> None:
    """Add the fields that these issues use to `history_fields`, which `field_history` reads."""
    specs = {*WITH_HISTORY, *(spec for issue in issues for spec in issue.custom_fields)}
    rows = [
        (
            spec.column,
            spec.jira_id,
            spec.alias,
            "issue_keys" if spec.kind is Kind.ISSUE and spec.jira_id != "key" else spec.catalog,
            spec.has_history,
            spec.log is Log.UNSURE,
        )
        for spec in sorted(specs, key=lambda spec: (spec.has_history, spec.catalog or ""))
    ]
    db.executemany(_ADD_HISTORY_FIELD, rows)


def remove_issues(
    db: sqlite3.Connection,
    reasons: Mapping[str, str],
    catalog: Catalog,
    flow: FlowRules,
    deleted_at: str,
) -> None:
    """Remove issues from every table. `reasons` is by item id."""
    ids = list(reasons)
    keys = all_keys(db, ids)
    with _keeping_refs(db, ids, []):
        remove_items(db, reasons, deleted_at)
        delete_rows(db, (*_PARTS, "issue_keys"), ids)
        db.execute(_GIVE_KEYS_TO_LAST_HOLDERS, [array(keys)])
    outdate(db, pointing_at(db, current_keys(db, keys)))
    place_in_epics(db, keys, catalog)
    update_blocked_history(db, ids, keys, flow)
    outdate(db, subtasks_of(db, keys))


def load_stays(db: sqlite3.Connection, keys: Iterable[str]) -> dict[str, list[Stay]]:
    """Return the stays in sprints for each of these keys that a mirrored issue has or had."""
    histories: dict[str, list[SprintInterval]] = defaultdict(list)
    for key, sprint_id, valid_from, valid_to, *part in db.execute(_HISTORIES, [array(keys)]):
        rows = histories[key]
        if sprint_id is not None:
            rows.append(SprintInterval(sprint_id, valid_from, valid_to, Part(*part)))
    return {key: stays_of(rows) for key, rows in histories.items()}


def subtasks_of(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    """Return the ids of the issues that may have been sub-tasks of these, now or earlier."""
    return column(db, _SUBTASKS, array(keys))


def undated_subtasks_of(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    """Return the ids of the sub-tasks whose sprints were in doubt for want of these parents."""
    return column(db, _UNDATED_SUBTASKS, array(keys))


def pointing_at(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    """Return the ids of the issues that ever had one of these keys as a parent or in a link."""
    wanted = array(keys)
    return column(db, _POINTING_AT, wanted, wanted)


def outdate(db: sqlite3.Connection, item_ids: Iterable[str]) -> None:
    """Mark these issues to be derived again at the end of the sync."""
    replace(db, "outdated_issues", ["item_id"], [(item_id,) for item_id in item_ids])


def outdate_all(db: sqlite3.Connection) -> None:
    db.execute("REPLACE INTO outdated_issues SELECT item_id FROM issues")


def count_outdated(db: sqlite3.Connection) -> int:
    return int(column(db, "SELECT count(*) FROM outdated_issues")[0])


def outdated_batches(db: sqlite3.Connection, size: int) -> Iterator[list[str]]:
    """Yield the outdated issues' ids in order. One that is marked behind them is not yielded."""
    query, ids = "SELECT item_id FROM outdated_issues WHERE item_id > ? ORDER BY 1 LIMIT ?", [""]
    while ids := column(db, query, ids[-1], size):
        yield ids


def current_keys(db: sqlite3.Connection, keys: Iterable[str]) -> dict[str, Value]:
    """Return Jira's id and today's key for each of `keys` that a mirrored issue has or had."""
    query = f"""
        SELECT k.key, items.external_id, items.key
        FROM issue_keys k JOIN items ON items.id = k.item_id WHERE k.key IN {MEMBERS}
    """
    return {key: Value(issue_id, now) for key, issue_id, now in db.execute(query, [array(keys)])}


def stored_summaries(db: sqlite3.Connection, item_ids: Sequence[str]) -> dict[str, tuple[str, int]]:
    """Return the key and the number of changelog rows for each that is in the mirror."""
    query = f"""
        SELECT item_id, key, (SELECT count(*) FROM changelog c WHERE c.item_id = issues.item_id)
        FROM issues WHERE item_id IN {MEMBERS}
    """
    return {item_id: (key, count) for item_id, key, count in db.execute(query, [array(item_ids)])}


def all_keys(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[str]:
    """Return every key that these issues have or had."""
    return column(db, f"SELECT key FROM issue_keys WHERE item_id IN {MEMBERS}", array(item_ids))


@contextmanager
def _keeping_refs(db: sqlite3.Connection, ids: list[str], new_keys: list[str]) -> Iterator[None]:
    """Update other items' references afterwards. They depend on projects and on former keys."""
    old_keys = all_keys(db, ids)
    others_keys = current_keys(db, new_keys).keys() - old_keys
    before = items.mirrored_projects(db, old_keys + new_keys)
    yield
    after = items.mirrored_projects(db, old_keys + new_keys)
    former = {*old_keys, *all_keys(db, ids)}.difference(new_keys)
    items.refresh_refs_to(db, former | others_keys, before ^ after)


def related_to(db: sqlite3.Connection, item_ids: Sequence[str]) -> list[str]:
    """Return the external ids of these issues' parents, children and linked issues."""
    query = f"""
        SELECT k.item_id FROM issues JOIN issue_keys k ON k.key = parent_key
        WHERE issues.item_id IN {MEMBERS}
    """
    found = {*pointing_at(db, all_keys(db, item_ids)), *column(db, query, array(item_ids))}
    return _external_ids(db, found.difference(item_ids))


def relations(db: sqlite3.Connection, item_ids: Iterable[str]) -> set[RelatedPair]:
    """Return the links and sub-tasks between these issues and others in the mirror."""
    return set(map(RelatedPair._make, db.execute(_RELATIONS, [array(item_ids)] * 3)))


def stale_related_issues(
    db: sqlite3.Connection, before: set[RelatedPair], after: set[RelatedPair]
) -> list[str]:
    """Return the external ids of the issues that do not yet show a new or removed relation."""
    changed = before ^ after
    at_far_ends = relations(db, {each.far for each in changed})
    theirs = {RelatedPair(far, near, name) for near, far, name in at_far_ends}
    return _external_ids(db, {each.far for each in changed if (each in theirs) != (each in after)})


def issues_referring_to(db: sqlite3.Connection, keys: Iterable[str]) -> list[str]:
    """Return the external ids of the issues with one of these keys as a parent or in a link."""
    query = f"""
        SELECT item_id FROM links WHERE target_key IN {MEMBERS}
        UNION SELECT item_id FROM issues WHERE parent_key IN {MEMBERS}
    """
    return _external_ids(db, column(db, query, *[array(keys)] * 2))


def _external_ids(db: sqlite3.Connection, item_ids: Iterable[str]) -> list[str]:
    return column(db, f"SELECT external_id FROM items WHERE id IN {MEMBERS}", array(item_ids))
