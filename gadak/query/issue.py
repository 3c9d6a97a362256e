"""All that the mirror knows about one issue, or one item of another kind."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from gadak.query.keys import Item, find_item, read_key
from gadak.query.rows import records

Record = dict[str, Any]

# Limits of the compact form: characters of a text, and entries of a list.
DESCRIPTION, COMMENT, VALUE = 4000, 1200, 200
CHANGED_VALUE = 80
LIST, COMMENTS, CHANGE_ENTRIES = 25, 20, 30

_COLUMNS = (
    *("issue_type", "status", "status_category", "resolution", "priority", "assignee", "reporter"),
    *("labels", "components", "fix_versions", "affects_versions", "sprint_name", "story_points"),
    *("duedate", "created_at", "updated_at", "resolved_at", "reopen_count"),
)
_DETAILS = {
    "page": """SELECT space_key AS space, parent_id AS parent, version, status
        FROM pages WHERE item_id = ?""",
    "dashboard": """SELECT group_name AS space, iif(archived, 'archived', NULL) AS status,
            views, views_30d, last_run_at, last_run_state
        FROM dashboards WHERE item_id = ?""",
}
_ARRAYS = {"labels", "components", "fix_versions", "affects_versions"}
_BOOKKEEPING = {"worklogid", "timespent", "timeestimate", "workflow", "custom:Rank"}
_BOOKKEEPING_TYPES = ("gh-lexo-rank", "gh-global-rank", "devsummary", "devsummarycf")
_KEYS = "(SELECT value FROM json_each(:keys))"


def describe(db: sqlite3.Connection, key: str, *, full: bool = False) -> Record:
    """What `gadak issue --json` prints. It has the same keys for every kind of item.

    Unless `full`, long texts are cut, saying so in place, and `omitted` counts what lists lost.
    """
    item = find_item(db, key)
    (row,) = records(db, "SELECT * FROM items WHERE id = ?", [item.id])
    query = "SELECT key FROM issue_keys WHERE item_id = ? AND key != ?"
    old_keys = [old for (old,) in db.execute(query, [item.id, item.key])]
    keys = json.dumps([item.key, *old_keys])
    found = {
        "key": item.key,
        "kind": item.kind,
        "title": row["title"],
        "url": row["url"],
        "moved_from": read_key(key) if read_key(key) in old_keys else None,
        "old_keys": old_keys,
        "fields": {name: row[name] for name in ("author", "created_at", "updated_at")},
        "custom": {},
        "description": row["body_text"],
        "urls": json.loads(row["link_urls"]),
        "links": [],
        "children": [],
        "builds": [],
        "mentioned_by": _mentioned_by(db, item, keys),
        "mentions": _mentions(db, item),
        "attachments": _attachments(db, item),
        "timeline": sorted([*_changes(db, item, full), *_comments(db, item)], key=_when),
        "omitted": {},
    }
    if item.kind == "issue":
        found |= _issue_parts(db, item, keys)
    found["fields"] |= _details(db, item)
    for part in ("fields", "custom"):
        found[part] = {k: v for k, v in found[part].items() if v not in (None, "", [], {})}
    if not full:
        _drop_bookkeeping(db, found)
        _shorten(found)
    return found


def _details(db: sqlite3.Connection, item: Item) -> Record:
    """What a page or a dashboard has beyond the spine."""
    query = _DETAILS.get(item.kind)
    found = records(db, query, [item.id]) if query else []
    return found[0] if found else {}


def _issue_parts(db: sqlite3.Connection, item: Item, keys: str) -> Record:
    (issue,) = records(db, "SELECT * FROM issues WHERE item_id = ?", [item.id])
    fields = {
        name: json.loads(issue[name]) if name in _ARRAYS else issue[name] for name in _COLUMNS
    }
    fields["reopen_count"] = fields["reopen_count"] or None
    query = "SELECT sum(seconds) FROM worklogs WHERE item_id = ?"
    seconds = db.execute(query, [item.id]).fetchone()[0]
    fields["hours_logged"] = seconds and round(seconds / 3600, 2)
    custom = json.loads(issue["custom"])
    query = f"""SELECT key FROM issues WHERE parent_key IN {_KEYS}
        ORDER BY status_category = 'done', project_key, length(key), key"""
    return {
        "fields": fields,
        "custom": {k: v for k, v in custom.items() if k not in fields or fields[k] != v},
        "links": list(_links(db, issue)),
        "children": [_target(db, "issue", key) for (key,) in db.execute(query, {"keys": keys})],
        "builds": _builds(db, item),
    }


def _builds(db: sqlite3.Connection, item: Item) -> list[Record]:
    """The earliest first, as every later build contains the issue too."""
    query = """SELECT artifact_id, identity, built_at, confidence_levels, claim
        FROM issue_artifacts WHERE issue_key = :key ORDER BY built_at, artifact_id"""
    rows = records(db, query, {"key": item.key})
    return [row | {"confidence_levels": json.loads(row["confidence_levels"])} for row in rows]


def _target(db: sqlite3.Connection, kind: str, key: str) -> Record:
    """Another item in brief, under today's key. With no title, it is not in the mirror."""
    query = """SELECT t.key, kind, status, title
        FROM items t LEFT JOIN issues ON item_id = t.id
        WHERE t.id = coalesce(
            (SELECT item_id FROM issue_keys WHERE key = :key AND :kind = 'issue'),
            (SELECT id FROM items WHERE key = :key AND kind = :kind))"""
    found = records(db, query, {"kind": kind, "key": key})
    return found[0] if found else {"key": key, "kind": kind, "status": None, "title": None}


def _links(db: sqlite3.Connection, issue: Record) -> Iterator[Record]:
    parent, epic = issue["parent_key"], issue["epic_key"]
    if parent and parent != epic:
        yield {"relation": "parent", **_target(db, "issue", parent)}
    if epic:
        yield {"relation": "epic", **_target(db, "issue", epic)}
    query = """SELECT coalesce(iif(direction = 'inward', inward, outward),
            coalesce(type, 'link') || ' (' || direction || ')'), target_key
        FROM links LEFT JOIN link_types t ON t.id = type_id
        WHERE item_id = ? ORDER BY 1, length(target_key), target_key"""
    for phrase, key in db.execute(query, [issue["item_id"]]):
        yield {"relation": phrase, **_target(db, "issue", key)}


def _mentioned_by(db: sqlite3.Connection, item: Item, keys: str) -> list[Record]:
    # Other kinds come first, so that a crowd of issues does not push out the one page.
    query = f"""SELECT t.key, kind, status, title FROM items t LEFT JOIN issues ON item_id = t.id
        WHERE t.id IN (
            SELECT item_id FROM item_refs WHERE target_key IN {_KEYS} AND target_kind = :kind)
        ORDER BY kind = 'issue', t.updated_at DESC, t.key"""
    return records(db, query, {"keys": keys, "kind": item.kind})


def _mentions(db: sqlite3.Connection, item: Item) -> list[Record]:
    query = """SELECT target_kind, target_key FROM item_refs WHERE item_id = ?
        ORDER BY target_kind = 'issue', length(target_key), target_key"""
    return [_target(db, *row) for row in db.execute(query, [item.id])]


def _attachments(db: sqlite3.Connection, item: Item) -> list[Record]:
    query = "SELECT filename, size FROM attachments WHERE item_id = ? ORDER BY created_at DESC"
    return records(db, query, [item.id])


def _event(row: Record, **parts: Any) -> Record:
    blank: Record = {"changes": [], "comment": None, "urls": [], "restricted": None}
    return {"at": row["at"], "author": row["author"], **blank, **parts}


def _when(event: Record) -> str:
    return str(event["at"])


def _comments(db: sqlite3.Connection, item: Item) -> Iterator[Record]:
    query = """SELECT *, created_at AS at FROM comments WHERE item_id = ?
        ORDER BY created_at, length(id), id"""
    for row in records(db, query, [item.id]):
        audience = " ".join(filter(None, [row["visibility_type"], row["visibility_value"]]))
        restricted = audience or ("internal" if row["jsd_public"] == 0 else None)
        urls = json.loads(row["link_urls"])
        yield _event(row, comment=row["body_text"], urls=urls, restricted=restricted)


def _changes(db: sqlite3.Connection, item: Item, full: bool) -> Iterator[Record]:
    query = """SELECT entry_id, at, author, field, field_name, type,
            coalesce(from_value, from_id) AS old, coalesce(to_value, to_id) AS new
        FROM changelog LEFT JOIN fields ON fields.id = field
        WHERE item_id = ? ORDER BY at, length(entry_id), entry_id, changelog.position"""
    for _, group in groupby(records(db, query, [item.id]), lambda row: row["entry_id"]):
        rows = list(group)
        changes = [
            {"field": row["field_name"], "from": row["old"], "to": row["new"]}
            | ({} if full else {"noise": row["field"] in _BOOKKEEPING or _is_noise(row["type"])})
            for row in rows
        ]
        yield _event(rows[0], changes=changes)


def _is_noise(field_type: str | None) -> bool:
    return (field_type or "").endswith(_BOOKKEEPING_TYPES)


def _drop_bookkeeping(db: sqlite3.Connection, found: Record) -> None:
    """Ranks, work-log counters and the like, which say nothing about the work."""
    dropped = 0
    for alias, field_type in db.execute("SELECT alias, type FROM fields WHERE alias IS NOT NULL"):
        if _is_noise(field_type) and found["custom"].pop(alias, None) is not None:
            dropped += 1
    for event in found["timeline"]:
        kept = [change for change in event["changes"] if not change.pop("noise")]
        dropped += len(event["changes"]) - len(kept)
        event["changes"] = kept
    found["timeline"] = [e for e in found["timeline"] if e["changes"] or e["comment"] is not None]
    _omit(found, "bookkeeping", dropped)


def _shorten(found: Record) -> None:
    found["description"] = _cut(found["description"], DESCRIPTION)
    found["urls"] = _cut_value(found["urls"])
    for part in ("fields", "custom"):
        found[part] = {name: _cut_value(value) for name, value in found[part].items()}
    for part in ("links", "children", "mentioned_by", "mentions", "builds", "attachments"):
        _omit(found, part, len(found[part][LIST:]))
        del found[part][LIST:]
    # Each sort has its own limit, so that a run of edits does not push out the discussion.
    comments = [event for event in found["timeline"] if not event["changes"]]
    entries = [event for event in found["timeline"] if event["changes"]]
    _omit(found, "comments", len(comments[:-COMMENTS]))
    _omit(found, "changes", sum(len(event["changes"]) for event in entries[:-CHANGE_ENTRIES]))
    for event in comments[-COMMENTS:]:
        event["comment"] = _cut(event["comment"], COMMENT)
        event["urls"] = _cut_value(event["urls"])
    for event in entries[-CHANGE_ENTRIES:]:
        for change in event["changes"]:
            for end in ("from", "to"):
                change[end] = change[end] and _cut(change[end], CHANGED_VALUE)
    found["timeline"] = sorted(entries[-CHANGE_ENTRIES:] + comments[-COMMENTS:], key=_when)


def _omit(found: Record, what: str, count: int) -> None:
    if count:
        found["omitted"][what] = count


def _cut(text: str, limit: int) -> str:
    short = f"{text[:limit]}… [{len(text) - limit:,} more characters: --full]"
    return short if len(short) < len(text) else text


def _cut_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _cut_value(each) for name, each in value.items()}
    if isinstance(value, list):
        rest = [f"[{len(value) - LIST:,} more: --full]"] if len(value) > LIST else []
        return [*map(_cut_value, value[:LIST]), *rest]
    return _cut(value, VALUE) if isinstance(value, str) else value
