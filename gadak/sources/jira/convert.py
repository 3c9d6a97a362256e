"""From Jira's JSON to an `Issue` with its changelog, comments, worklogs, attachments and links.

A record that cannot be read costs only itself, and a bad value in a record only that value.

An issue's fields are read from its raw payload as the mirror keeps it, so `gadak rederive` takes
the same path as a sync. A value that cannot be read is left out and named in the caveats.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter

from gadak.model.catalog import Catalog
from gadak.model.fields import BUILT_IN, BY_JIRA_ID
from gadak.model.issue_keys import project_of
from gadak.model.records import (
    UNKNOWN_VISIBILITY,
    UNSET,
    Attachment,
    Change,
    Comment,
    Issue,
    IssueCaveat,
    Item,
    Link,
    Lists,
    StoredIssue,
    Value,
    Worklog,
    change_order,
    changes_by_field,
    comment_order,
)
from gadak.sources.jira import entries, payloads
from gadak.sources.jira.custom import fill_roles, note_field_hints, read_custom_fields
from gadak.sources.jira.entries import note, person
from gadak.sources.jira.fields import FieldMap
from gadak.sources.jira.values import BAD_SHAPE, CREATOR, ValueReader, is_adf, plain, prune
from gadak.sources.lenient import read_leniently
from gadak.text.markup import Text, flatten

T = TypeVar("T")

SOURCE_ID = "jira"

# `fill_roles` reads the roles, and the others come with the issue's identity.
_READ_APART = ("sprint", "story_points", "flagged", "epic_name", "key", "created", "updated")
_FIELDS = [spec for spec in BUILT_IN if spec.jira_id not in _READ_APART]
_CATEGORY_CHANGED = BY_JIRA_ID["updated"]._replace(jira_id="statuscategorychangedate")
# An earlier time is a placeholder or a slip, and would ruin any average of lead times.
_EARLIEST_LIKELY_TIME = "1971"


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
                good.append(read_leniently(shape, record, lost.append))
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


def revision(key: str, updated: str) -> str:
    # Renaming a project changes its issues' keys without moving `updated`.
    return f"{updated} {key}"


class Converter:
    """Reads issues, and collects in `seen` the catalog entries that are embedded in them."""

    def __init__(self, field_map: FieldMap, browse_url: str) -> None:
        self._map, self._browse_url = field_map, browse_url
        self.seen = Catalog()

    def convert(self, payload: dict[str, Any]) -> Issue:
        """Convert a payload to an issue. Raises ValueError if it cannot be read as one."""
        try:
            return self._convert(payload)
        except (AttributeError, KeyError, TypeError, OverflowError) as error:
            raise ValueError(f"unexpected shape ({type(error).__name__}: {error})") from error

    def reread(self, stored: StoredIssue) -> Issue:
        """Read a stored issue again, with today's settings."""
        changes = [self._refiled(change) for change in stored.lists.changes]
        lists = stored.lists._replace(changes=changes)
        issue = self._read(orjson.loads(stored.raw), stored.raw, lists)
        issue.parent_type_id = stored.parent_type_id
        # The stored author follows renames, while the payload has the name of its day.
        issue.item = issue.item._replace(url=stored.item.url, author=stored.item.author)
        return issue

    def _refiled(self, change: Change) -> Change:
        field = self._map.logged_field(change.field_id, change.field_name, change.field_type)
        return change if field == change.field else change._replace(field=field)

    def _convert(self, payload: dict[str, Any]) -> Issue:
        fields = payload["fields"]
        lists = take_lists(payload, self._map, self.seen)
        parent_type_id = self._parent_type_id(fields.get("parent"))
        # The copies of related issues go stale without notice, so only their identity is kept.
        if "parent" in fields:
            fields["parent"] = _identity(fields["parent"])
        if subtasks := fields.get("subtasks"):
            identities = map(_identity, subtasks if type(subtasks) is list else ())
            fields["subtasks"] = [task for task in identities if type(task) is dict]
        payload.pop("expand", None)
        try:
            raw = prune(payload)
        except ValueError:
            raw, lists = _without_deep_fields(payload, lists)
        issue = self._read(raw, orjson.dumps(raw).decode(), lists)
        issue.parent_type_id = parent_type_id
        return issue

    def _parent_type_id(self, parent: Any) -> str | None:
        match parent:
            case {"fields": {"issuetype": dict(issue_type)}}:
                # It only hints at the level of a parent outside the mirror, so it can be spared.
                reader = ValueReader(self.seen, None, report=lambda _: None)
                return reader.value(BY_JIRA_ID["issuetype"], issue_type).id
        return None

    def _read(self, raw: dict[str, Any], raw_text: str, lists: Lists) -> Issue:
        checked, fields = payloads.ISSUE.validate_python(raw), raw["fields"]
        caveats: set[IssueCaveat] = set()

        def report(field_id: str) -> None:
            caveats.add(IssueCaveat("bad_value", field_id))

        reader = ValueReader(self.seen, project_of(checked["key"]), report)
        values, members = _built_in_values(checked, fields, reader)
        if values["created"].name and values["created"].name < _EARLIEST_LIKELY_TIME:
            report("created")
        author = reader.value(CREATOR, fields["creator"]) if "creator" in fields else UNSET
        text = self._body(fields, report)
        item = self._item(checked, values, values["reporter"] if author == UNSET else author, text)
        issue = Issue(item, values, members, changes_by_field(lists.changes), raw_text, lists)
        issue.caveats = caveats
        if changed := fields.get(_CATEGORY_CHANGED.jira_id):
            issue.category_changed_at = reader.value(_CATEGORY_CHANGED, changed).name
        read_custom_fields(issue, fields, self._map, reader)
        note_field_hints(issue, fields, self._map, self.seen)
        fill_roles(issue, fields, self._map, reader)
        return issue

    def _item(
        self, checked: payloads.IssuePayload, values: dict[str, Value], author: Value, text: Text
    ) -> Item:
        key, updated = checked["key"], checked["fields"]["updated"]
        return Item(
            id=f"{SOURCE_ID}:{checked['id']}",
            source_id=SOURCE_ID,
            kind="issue",
            external_id=checked["id"],
            key=key,
            title=values["summary"].name or "",
            author=author.name,
            author_id=author.id,
            url=f"{self._browse_url}/browse/{key}" if self._browse_url else None,
            created_at=checked["fields"]["created"],
            updated_at=updated,
            revision=revision(key, updated),
            body_text=text.plain,
            link_urls=orjson.dumps(text.urls).decode(),
        )

    def _body(self, fields: dict[str, Any], report: Callable[[str], None]) -> Text:
        """Return the description, followed by the fields that `body_fields` names."""
        parts, urls = [], []
        for field_id in ("description", *self._map.body):
            given = fields.get(field_id)
            try:
                text = flatten(given if is_adf(given) else _as_text(plain(given)))
            except BAD_SHAPE:
                report(field_id)
            else:
                parts.append(text.plain)
                urls += text.urls
        return Text("\n\n".join(filter(None, parts)), urls)


def _built_in_values(
    checked: payloads.IssuePayload, fields: dict[str, Any], reader: ValueReader
) -> tuple[dict[str, Value], dict[str, tuple[Value, ...]]]:
    values, members = reader.read_fields(_FIELDS, fields)
    values["key"] = Value(None, checked["key"])
    values["created"] = Value(None, checked["fields"]["created"])
    values["updated"] = Value(None, checked["fields"]["updated"])
    for required in ("status", "project"):
        if values[required].id is None:
            raise ValueError(f"fields.{required}: it has no id")
    values["summary"] = Value(None, values["summary"].name or "")
    return values, members


def _identity(related: Any) -> Any:
    if type(related) is not dict:
        return related
    return {name: related[name] for name in ("id", "key") if name in related}


def _without_deep_fields(payload: dict[str, Any], lists: Lists) -> tuple[dict[str, Any], Lists]:
    """Prune a payload, dropping the fields that are nested too deeply and noting a caveat."""
    caveats = list(lists.caveats)
    for field_id, given in list(payload["fields"].items()):
        try:
            prune({"fields": {field_id: given}})
        except ValueError:
            del payload["fields"][field_id]
            caveats.append(IssueCaveat("bad_record", f"{field_id}, which is nested too deep"))
    return prune(payload), lists._replace(caveats=caveats)


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)
