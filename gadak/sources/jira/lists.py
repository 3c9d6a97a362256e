"""An issue's changelog, comments, worklogs, attachments and links, as rows."""

from collections.abc import Iterable
from typing import Any

import orjson

from gadak.model.catalog import Catalog
from gadak.model.records import (
    Attachment,
    Change,
    Comment,
    Link,
    Lists,
    Worklog,
    change_order,
    comment_order,
)
from gadak.sources.jira import entries, payloads
from gadak.sources.jira.entries import note, person, utc
from gadak.sources.jira.fields import FieldMap
from gadak.text.markup import flatten


def take_lists(payload: dict[str, Any], field_map: FieldMap, seen: Catalog) -> Lists:
    """Removes them from `payload`."""
    fields = payload["fields"]
    lists = payloads.LISTS.validate_python(
        {
            "histories": (payload.pop("changelog", None) or {}).get("histories") or [],
            "comments": (fields.pop("comment", None) or {}).get("comments") or [],
            "worklogs": (fields.pop("worklog", None) or {}).get("worklogs") or [],
            "attachment": fields.pop("attachment", None) or [],
            "issuelinks": fields.pop("issuelinks", None) or [],
        }
    )
    # Going through a dictionary drops what paging sent twice.
    histories = {entry["id"]: entry for entry in lists["histories"]}
    changes = _changes(seen, histories.values(), field_map)
    comments = {comment["id"]: _comment(seen, comment) for comment in lists["comments"]}
    worklogs = {worklog["id"]: _worklog(seen, worklog) for worklog in lists["worklogs"]}
    attachments = {file["id"]: _attachment(seen, file) for file in lists["attachment"]}
    found = (_link(seen, link) for link in lists["issuelinks"])
    links = {(link.id, link.direction): link for link in found if link}
    return Lists(
        changes=sorted(changes, key=change_order),
        comments=sorted(comments.values(), key=comment_order),
        links=[links[key] for key in sorted(links)],
        worklogs=list(worklogs.values()),
        attachments=list(attachments.values()),
    )


def _changes(
    seen: Catalog, history: Iterable[payloads.HistoryEntry], field_map: FieldMap
) -> list[Change]:
    changes, logged_field = [], field_map.logged_field
    for entry in history:
        entry_id, at = entry["id"], utc(entry["created"])
        author_id, author = person(seen, entry.get("author"))
        for position, item in enumerate(entry["items"]):
            field_id, name, kind = item.get("fieldId"), item["field"], item.get("fieldtype")
            # Jira says "nothing" with null, with "" or by leaving the key out.
            change = Change(
                f"{entry_id}:{position}",
                entry_id,
                position,
                at,
                author,
                author_id,
                logged_field(field_id, name, kind),
                field_id,
                name,
                kind,
                item.get("from") or None,
                item.get("fromString") or None,
                item.get("to") or None,
                item.get("toString") or None,
            )
            changes.append(change)
    return changes


def _comment(seen: Catalog, comment: payloads.CommentPayload) -> Comment:
    author, text = person(seen, comment.get("author")), flatten(comment.get("body"))
    visibility = comment.get("visibility") or {}
    return Comment(
        id=comment["id"],
        author=author.name,
        author_id=author.id,
        created_at=utc(comment["created"]),
        updated_at=utc(comment.get("updated") or comment["created"]),
        body_text=text.plain,
        link_urls=orjson.dumps(text.urls).decode(),
        visibility_type=visibility.get("type"),
        visibility_value=visibility.get("value"),
        jsd_public=comment.get("jsdPublic"),
    )


def _worklog(seen: Catalog, worklog: payloads.WorklogPayload) -> Worklog:
    author, seconds = person(seen, worklog.get("author")), worklog.get("timeSpentSeconds") or 0
    return Worklog(worklog["id"], author.name, author.id, utc(worklog["started"]), seconds)


def _attachment(seen: Catalog, file: payloads.AttachmentPayload) -> Attachment:
    author, created = person(seen, file.get("author")), file.get("created")
    details = file.get("filename"), file.get("mimeType"), file.get("size"), file.get("content")
    return Attachment(file["id"], author.name, author.id, created and utc(created), *details)


def _link(seen: Catalog, link: payloads.LinkPayload) -> Link | None:
    outward = link.get("outwardIssue")
    if not (target := outward or link.get("inwardIssue")):
        return None
    name = note(seen.link_types, link["type"], entries.link_type).name
    type_id, direction = link["type"]["id"], "outward" if outward else "inward"
    link_id = link.get("id") or f"{type_id}:{target['key']}"
    return Link(link_id, name, type_id, direction, target["key"])
