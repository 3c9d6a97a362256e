"""`gadak issue`: gathering all that the mirror knows about one issue or other item."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NotRequired, TypedDict

from gadak.model.fields import BUILT_IN
from gadak.model.item_kinds import kind_named
from gadak.model.restrictions import COMMENT_RESTRICTION
from gadak.query.connection import records
from gadak.query.keys import FoundItem, find_item, read_key

# A field as the changelog shows it. `from` is a keyword, so this cannot be written as a class.
FieldChange = TypedDict("FieldChange", {"field": str, "from": str | None, "to": str | None})


class TimelineEvent(TypedDict):
    """Either the changes that were saved together, or one comment."""

    at: str
    author: str | None
    changes: list[FieldChange]
    comment: str | None
    urls: list[str]  # link targets that the comment's text does not show
    restricted: str | None  # who may see the comment; None if everyone may


class RelatedItem(TypedDict):
    relation: NotRequired[str]  # only in `links`: `parent`, `epic`, or a phrase such as `blocks`
    key: str
    kind: str
    status: str | None
    title: str | None  # None if the item is not in the mirror


class Build(TypedDict):
    artifact_id: str
    identity: str | None
    built_at: str
    confidence_levels: dict[str, str]
    claim: str


class AttachedFile(TypedDict):
    filename: str | None
    size: int | None


class Description(TypedDict):
    key: str
    kind: str
    title: str
    url: str | None
    moved_from: str | None  # the key that was asked for, if it is an old one
    old_keys: list[str]
    fields: dict[str, Any]  # by column name; an empty field is left out
    custom: dict[str, Any]  # by alias
    description: str
    urls: list[str]  # link targets that the description does not show
    links: list[RelatedItem]
    children: list[RelatedItem]
    builds: list[Build]
    mentioned_by: list[RelatedItem]
    mentions: list[RelatedItem]
    attachments: list[AttachedFile]
    timeline: list[TimelineEvent]
    omitted: dict[str, int]  # how many entries of each kind only `--full` shows


MAX_DESCRIPTION_CHARACTERS = 4000
MAX_COMMENT_CHARACTERS = 1200
MAX_VALUE_CHARACTERS = 200
MAX_CHANGED_VALUE_CHARACTERS = 80
MAX_LIST_ENTRIES = 25
MAX_COMMENTS = 20
MAX_CHANGELOG_ENTRIES = 30


def shorten(found: Description) -> None:
    """Cut long texts, saying so in place, and long lists, counting the rest in `omitted`."""
    found["description"] = _cut_text(found["description"], MAX_DESCRIPTION_CHARACTERS)
    found["urls"] = _cut_value(found["urls"])
    found["fields"] = _cut_value(found["fields"])
    found["custom"] = _cut_value(found["custom"])
    for part in ("links", "children", "mentioned_by", "mentions", "builds", "attachments"):
        _count_omitted(found, part, len(found[part][MAX_LIST_ENTRIES:]))
        del found[part][MAX_LIST_ENTRIES:]
    found["timeline"] = _short_timeline(found)


def _short_timeline(found: Description) -> list[TimelineEvent]:
    # Each kind has its own limit, so that a run of edits does not push out the discussion.
    comments = [event for event in found["timeline"] if not event["changes"]]
    entries = [event for event in found["timeline"] if event["changes"]]
    _count_omitted(found, "comments", len(comments[:-MAX_COMMENTS]))
    earlier_entries = entries[:-MAX_CHANGELOG_ENTRIES]
    _count_omitted(found, "changes", sum(len(event["changes"]) for event in earlier_entries))
    kept = entries[-MAX_CHANGELOG_ENTRIES:] + comments[-MAX_COMMENTS:]
    for event in kept:
        event["comment"] = event["comment"] and _cut_text(event["comment"], MAX_COMMENT_CHARACTERS)
        event["urls"] = _cut_value(event["urls"])
        for change in event["changes"]:
            for side in ("from", "to"):
                if text := change[side]:
                    change[side] = _cut_text(text, MAX_CHANGED_VALUE_CHARACTERS)
    return sorted(kept, key=lambda event: event["at"])


def _count_omitted(found: Description, what: str, count: int) -> None:
    if count:
        found["omitted"][what] = count


def _cut_text(text: str, limit: int) -> str:
    short = f"{text[:limit]}… [{len(text) - limit:,} more characters: --full]"
    return short if len(short) < len(text) else text


def _cut_value(value: Any) -> Any:
    """Cut the texts and lists anywhere in a JSON value."""
    if isinstance(value, dict):
        return {name: _cut_value(each) for name, each in value.items()}
    if isinstance(value, list):
        kept = [_cut_value(each) for each in value[:MAX_LIST_ENTRIES]]
        if len(value) > len(kept):
            kept.append(f"[{len(value) - len(kept):,} more: --full]")
        return kept
    return _cut_text(value, MAX_VALUE_CHARACTERS) if isinstance(value, str) else value


# The columns of an issue that are shown, in this order.
_SHOWN_COLUMNS = (
    *("issue_type", "status", "status_category", "resolution", "priority", "assignee", "reporter"),
    *("labels", "components", "fix_versions", "affects_versions", "sprint_name", "story_points"),
    *("duedate", "created_at", "updated_at", "finished_at", "resolved_at", "resolution_date"),
    *("reopen_count", "flagged", "environment", "security_level"),
)
_SHOWN_UNLESS_ZERO = ("reopen_count", "flagged")
_LIST_COLUMNS = {field.column for field in BUILT_IN if field.many}
# Ranks, work-log counters and the like, which say nothing about the work.
_BOOKKEEPING_FIELDS = {"worklogid", "timespent", "timeestimate", "workflow", "custom:Rank"}
_BOOKKEEPING_TYPES = ("gh-lexo-rank", "gh-global-rank", "devsummary", "devsummarycf")
_ANY_OF_ITS_KEYS = "(SELECT value FROM json_each(:keys))"


def describe(db: sqlite3.Connection, key: str, *, full: bool = False) -> Description:
    """Describe the item that a key names.

    Unless `full`, bookkeeping is left out and long texts and lists are cut. `omitted` counts both.
    """
    item = find_item(db, key)
    [row] = records(db, "SELECT * FROM items WHERE id = ?", [item.id])
    query = "SELECT key FROM issue_keys WHERE item_id = ? AND key != ?"
    old_keys = [old for (old,) in db.execute(query, [item.id, item.key])]
    all_keys = json.dumps([item.key, *old_keys])
    changes, changes_left_out = _changes(db, item, full=full)
    found = Description(
        key=item.key,
        kind=item.kind,
        title=row["title"],
        url=row["url"],
        moved_from=read_key(key) if read_key(key) in old_keys else None,
        old_keys=old_keys,
        fields={name: row[name] for name in ("author", "created_at", "updated_at")},
        custom={},
        description=row["body_text"],
        urls=json.loads(row["link_urls"]),
        links=[],
        children=[],
        builds=[],
        mentioned_by=_mentioned_by(db, item, all_keys),
        mentions=_mentions(db, item),
        attachments=_attachments(db, item),
        timeline=sorted([*changes, *_comments(db, item)], key=lambda event: event["at"]),
        omitted={},
    )
    if item.kind == "issue":
        _add_issue_parts(db, item, all_keys, found)
    elif (kind := kind_named(item.kind)) and kind.details:
        query = f"SELECT {kind.details} FROM {kind.tables[0]} WHERE item_id = ?"
        for details in records(db, query, [item.id]):
            found["fields"] |= details
    found["fields"], found["custom"] = _filled(found["fields"]), _filled(found["custom"])
    if not full:
        if left_out := changes_left_out + _drop_bookkeeping_fields(db, found["custom"]):
            found["omitted"]["bookkeeping"] = left_out
        _summarize_slas(db, item, found["custom"])
        shorten(found)
    return found


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "", [], {})}


def _add_issue_parts(
    db: sqlite3.Connection, item: FoundItem, all_keys: str, found: Description
) -> None:
    query = """SELECT i.*, (SELECT finished_at FROM issue_flow WHERE item_id = :id) AS finished_at,
            (SELECT sum(seconds) FROM worklogs WHERE item_id = :id) AS seconds_logged
        FROM issue_rows i WHERE item_id = :id"""
    [issue] = records(db, query, {"id": item.id})
    fields = {
        name: json.loads(issue[name]) if name in _LIST_COLUMNS else issue[name]
        for name in _SHOWN_COLUMNS
        if issue[name] or name not in _SHOWN_UNLESS_ZERO
    }
    durations = {
        "hours_estimated": issue["original_estimate"],
        "hours_remaining": issue["remaining_estimate"] or None,
        "hours_logged": issue["seconds_logged"],
    }
    fields |= {name: seconds and round(seconds / 3600, 2) for name, seconds in durations.items()}
    found["fields"] = fields
    # Story points, for one, are both a column and a custom field.
    custom = json.loads(issue["custom"]).items()
    found["custom"] = {alias: value for alias, value in custom if fields.get(alias) != value}
    found["links"] = list(_links(db, item, issue["parent_key"], issue["epic_key"]))
    query = f"""SELECT key FROM issues WHERE parent_key IN {_ANY_OF_ITS_KEYS}
        ORDER BY status_category = 'done', project_key, length(key), key"""
    children = db.execute(query, {"keys": all_keys})
    found["children"] = [_related(db, "issue", key) for (key,) in children]
    found["builds"] = _builds(db, item)


def _builds(db: sqlite3.Connection, item: FoundItem) -> list[Build]:
    """List the builds that contain an issue. The earliest matters most, so it comes first."""
    query = """SELECT artifact_id, identity, built_at, confidence_levels, claim
        FROM issue_artifacts WHERE issue_key = :key ORDER BY built_at, artifact_id"""
    return [
        Build(
            artifact_id=row["artifact_id"],
            identity=row["identity"],
            built_at=row["built_at"],
            confidence_levels=json.loads(row["confidence_levels"]),
            claim=row["claim"],
        )
        for row in records(db, query, {"key": item.key})
    ]


def _related(db: sqlite3.Connection, kind: str, key: str) -> RelatedItem:
    """Describe another item in brief, under today's key."""
    query = """SELECT t.key, status, title FROM items t LEFT JOIN issues ON item_id = t.id
        WHERE t.id = coalesce(
            (SELECT item_id FROM issue_keys WHERE key = :key AND :kind = 'issue'),
            (SELECT id FROM items WHERE key = :key AND kind = :kind))"""
    row = db.execute(query, {"kind": kind, "key": key}).fetchone()
    key, status, title = row or (key, None, None)
    return RelatedItem(key=key, kind=kind, status=status, title=title)


def _links(
    db: sqlite3.Connection, item: FoundItem, parent: str | None, epic: str | None
) -> Iterator[RelatedItem]:
    query = """SELECT coalesce(iif(direction = 'inward', inward, outward),
            coalesce(type, 'link') || ' (' || direction || ')'), target_key
        FROM links LEFT JOIN link_types t ON t.id = type_id
        WHERE item_id = ? ORDER BY 1, length(target_key), target_key"""
    above = [("parent", None if parent == epic else parent), ("epic", epic)]
    for relation, key in [*above, *db.execute(query, [item.id])]:
        if key:
            yield {"relation": relation, **_related(db, "issue", key)}


def _mentioned_by(db: sqlite3.Connection, item: FoundItem, all_keys: str) -> list[RelatedItem]:
    # Other kinds come first, so that a crowd of issues does not push out the one page.
    query = f"""SELECT kind, key FROM items WHERE id IN (
            SELECT item_id FROM item_refs
            WHERE target_key IN {_ANY_OF_ITS_KEYS} AND target_kind = :kind)
        ORDER BY kind = 'issue', updated_at DESC, key"""
    rows = db.execute(query, {"keys": all_keys, "kind": item.kind})
    return [_related(db, kind, key) for kind, key in rows]


def _mentions(db: sqlite3.Connection, item: FoundItem) -> list[RelatedItem]:
    query = """SELECT target_kind, target_key FROM item_refs WHERE item_id = ?
        ORDER BY target_kind = 'issue', length(target_key), target_key"""
    return [_related(db, kind, key) for kind, key in db.execute(query, [item.id])]


def _attachments(db: sqlite3.Connection, item: FoundItem) -> list[AttachedFile]:
    query = "SELECT filename, size FROM attachments WHERE item_id = ? ORDER BY created_at DESC"
    return [AttachedFile(filename=name, size=size) for name, size in db.execute(query, [item.id])]


def _comments(db: sqlite3.Connection, item: FoundItem) -> Iterator[TimelineEvent]:
    query = f"""SELECT *, {COMMENT_RESTRICTION} AS restricted FROM comments
        WHERE item_id = ? ORDER BY created_at, length(id), id"""
    for row in records(db, query, [item.id]):
        yield TimelineEvent(
            at=row["created_at"],
            author=row["author"],
            changes=[],
            comment=row["body_text"],
            urls=json.loads(row["link_urls"]),
            restricted=row["restricted"],
        )


def _changes(
    db: sqlite3.Connection, item: FoundItem, *, full: bool
) -> tuple[list[TimelineEvent], int]:
    """Return an event for each changelog entry, and how many changes were left out."""
    query = """SELECT entry_id, at, author, field, field_name, type,
            coalesce(from_value, from_id) AS old, coalesce(to_value, to_id) AS new
        FROM changelog LEFT JOIN fields ON fields.id = field
        WHERE item_id = ? ORDER BY at, length(entry_id), entry_id, changelog.position"""
    rows = records(db, query, [item.id])
    shown = [row for row in rows if full or not _is_bookkeeping(row["field"], row["type"])]
    events = []
    entries = groupby(shown, lambda row: (row["entry_id"], row["at"], row["author"]))
    for (_, at, author), entry in entries:
        changes: list[FieldChange] = [
            {"field": row["field_name"], "from": row["old"], "to": row["new"]} for row in entry
        ]
        events.append(
            TimelineEvent(
                at=at, author=author, changes=changes, comment=None, urls=[], restricted=None
            )
        )
    return events, len(rows) - len(shown)


def _is_bookkeeping(field_id: str, field_type: str | None) -> bool:
    return field_id in _BOOKKEEPING_FIELDS or (field_type or "").endswith(_BOOKKEEPING_TYPES)


def _drop_bookkeeping_fields(db: sqlite3.Connection, custom: dict[str, Any]) -> int:
    """Take bookkeeping out of an issue's custom fields, and return how many fields that was."""
    before = len(custom)
    for alias, field_id, field_type in db.execute("SELECT alias, id, type FROM fields"):
        if _is_bookkeeping(field_id, field_type):
            custom.pop(alias, None)
    return before - len(custom)


def _summarize_slas(db: sqlite3.Connection, item: FoundItem, custom: dict[str, Any]) -> None:
    """Replace each SLA's large object with a few words about its latest cycle."""
    query = """SELECT name, printf('%s, %.1f of %g hours used',
            CASE WHEN breached THEN 'breached' WHEN stopped_at IS NOT NULL THEN 'met'
                WHEN paused THEN 'paused' ELSE 'running' END,
            elapsed_seconds / 3600.0, goal_seconds / 3600.0)
        FROM slas WHERE item_id = :id AND breached + elapsed_seconds + goal_seconds IS NOT NULL
        AND (name, started_at) IN (
            SELECT name, max(started_at) FROM slas WHERE item_id = :id GROUP BY name)"""
    summaries = dict(db.execute(query, {"id": item.id}).fetchall())
    for alias, value in custom.items():
        if isinstance(value, dict) and isinstance(value.get("name"), str):
            custom[alias] = summaries.get(value["name"], value)
