"""An issue's changelog, comments, worklogs, attachments and links, as rows.

A record that cannot be read costs only itself, and a bad value in a record only that value.
"""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter

from gadak.model.catalog import Catalog
from gadak.model.records import (
    UNKNOWN_VISIBILITY,
    Attachment,
    Change,
    Comment,
    IssueCaveat,
    Link,
    Lists,
    Worklog,
    change_order,
    comment_order,
)
from gadak.sources.jira import entries, payloads
from gadak.sources.jira.entries import note, person
from gadak.sources.jira.fields import FieldMap
from gadak.sources.jira.values import BAD_SHAPE
from gadak.text.markup import flatten
from gadak.text.plain_text import Text

T = TypeVar("T")


def take_lists(payload: dict[str, Any], field_map: FieldMap, seen: Catalog) -> Lists:
    """Read the lists, and remove them from `payload`."""
    fields, reader = payload["fields"], _ListReader(field_map, seen)
    history = reader.counted(
        "history entry", payloads.HISTORY_ENTRY, payload.pop("changelog", None), "histories"
    )
    comments = reader.counted("comment", payloads.COMMENT, fields.pop("comment", None), "comments")
    worklogs = reader.counted("worklog", payloads.WORKLOG, fields.pop("worklog", None), "worklogs")
    files = reader.checked("attachment", payloads.ATTACHMENT, fields.pop("attachment", None))
    found = map(reader.link, reader.checked("link", payloads.LINK, fields.pop("issuelinks", None)))
    # Going through a dictionary drops what paging sent twice.
    links = {(link.id, link.direction): link for link in found if link}
    changes = [c for entry in {e["id"]: e for e in history}.values() for c in reader.changes(entry)]
    return Lists(
        changes=sorted(changes, key=change_order),
        comments=sorted({c["id"]: reader.comment(c) for c in comments}.values(), key=comment_order),
        links=[links[key] for key in sorted(links)],
        worklogs=list({log["id"]: reader.worklog(log) for log in worklogs}.values()),
        attachments=list({file["id"]: reader.attachment(file) for file in files}.values()),
        caveats=sorted(reader.caveats),
    )


class _ListReader:
    def __init__(self, field_map: FieldMap, seen: Catalog) -> None:
        self._logged_field, self._seen = field_map.logged_field, seen
        self.caveats: set[IssueCaveat] = set()

    def counted(self, noun: str, shape: TypeAdapter[T], page: Any, key: str) -> list[T]:
        """Check a list that comes under `key`, beside Jira's count of its records."""
        if type(page) is not dict:
            return self.checked(noun, shape, page)
        records, total = page.get(key) or [], page.get("total")
        if type(total) is int and type(records) is list and total > 0:
            sent = len(
                {
                    str(record.get("id")) if type(record) is dict else id(record)
                    for record in records
                }
            )
            if sent < total:
                self.caveats.add(IssueCaveat("short_list", f"{sent:,} of {total:,} {key}"))
        return self.checked(noun, shape, records)

    def checked(self, noun: str, shape: TypeAdapter[T], records: Any) -> list[T]:
        """Return the records that can be read, and name the others in the caveats."""
        if type(records) is not list:
            if records:
                self.caveats.add(IssueCaveat("bad_record", f"the {noun} list"))
            return []
        good = []
        for record in records:
            lost: list[str] = []
            try:
                good.append(payloads.salvage(shape, record, lost.append))
            except BAD_SHAPE:
                self._report(noun, record)
            for part in lost:
                self._report(f"{part} of {noun}", record)
        return good

    def _report(self, what: str, record: Any) -> None:
        record_id = record.get("id") if type(record) is dict else None
        named = f"{what} {record_id}" if type(record_id) in (str, int) else f"{what} without an id"
        self.caveats.add(IssueCaveat("bad_record", named[:100]))

    def changes(self, entry: payloads.HistoryEntry) -> Iterator[Change]:
        entry_id, at = entry["id"], entry["created"]
        author_id, author = person(self._seen, entry.get("author"))
        for position, item in enumerate(entry["items"]):
            field_id, name, kind = item.get("fieldId"), item["field"], item.get("fieldtype")
            # Jira says "nothing" with null, with "" or by leaving the key out. History that Cloud
            # took over from a Server has logins as ids, and the account ids under other keys.
            yield Change(
                f"{entry_id}:{position}",
                entry_id,
                position,
                at,
                author,
                author_id,
                self._logged_field(field_id, name, kind),
                field_id,
                name,
                kind,
                item.get("tmpFromAccountId") or item.get("from") or None,
                item.get("fromString") or None,
                item.get("tmpToAccountId") or item.get("to") or None,
                item.get("toString") or None,
            )

    def comment(self, comment: payloads.CommentPayload) -> Comment:
        author = person(self._seen, comment.get("author"))
        visibility_type, visibility_value = self._visibility("comment", comment)
        try:
            text = flatten(comment.get("body"))
        except BAD_SHAPE:
            text = Text("", [])
            self._report("body of comment", comment)
        return Comment(
            id=comment["id"],
            author=author.name,
            author_id=author.id,
            created_at=comment["created"],
            updated_at=comment.get("updated") or comment["created"],
            body_text=text.plain,
            link_urls=orjson.dumps(text.urls).decode(),
            visibility_type=visibility_type,
            visibility_value=visibility_value,
            jsd_public=_is_public(comment),
        )

    def worklog(self, worklog: payloads.WorklogPayload) -> Worklog:
        author, seconds = person(self._seen, worklog.get("author")), worklog.get("timeSpentSeconds")
        visibility = self._visibility("worklog", worklog)
        return Worklog(
            worklog["id"], author.name, author.id, worklog["started"], seconds or 0, *visibility
        )

    def _visibility(self, noun: str, record: Mapping[str, Any]) -> tuple[str | None, str | None]:
        """Return the type and the name of the role or group that a record is restricted to."""
        match record.get("visibility") or None:
            case None:
                return None, None
            case {"type": str(kind), "value": str(name)}:
                return kind, name
            case {"type": str(kind)}:
                return kind, None
        # A restriction that cannot be read must not pass for no restriction.
        self._report(f"visibility of {noun}", record)
        return UNKNOWN_VISIBILITY, None

    def attachment(self, file: payloads.AttachmentPayload) -> Attachment:
        author = person(self._seen, file.get("author"))
        return Attachment(
            id=file["id"],
            author=author.name,
            author_id=author.id,
            created_at=file.get("created"),
            filename=file.get("filename"),
            mime_type=file.get("mimeType"),
            size=file.get("size"),
            url=file.get("content"),
        )

    def link(self, link: payloads.LinkPayload) -> Link | None:
        outward = link.get("outwardIssue")
        if not (target := outward or link.get("inwardIssue")):
            self._report("link", link)
            return None
        name = note(self._seen.link_types, link["type"], entries.link_type).name
        type_id, direction = link["type"]["id"], "outward" if outward else "inward"
        link_id = link.get("id") or f"{type_id}:{target['key']}"
        return Link(link_id, name, type_id, direction, target["key"])


def _is_public(comment: payloads.CommentPayload) -> bool | None:
    """Tell a service desk's reply from an internal note. Data Center says so only in a property."""
    for each in comment.get("properties") or ():
        match each:
            case {"key": "sd.public.comment", "value": {"internal": internal}}:
                return str(internal).lower() != "true"
    return comment.get("jsdPublic")
