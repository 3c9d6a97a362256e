"""Jira's XML export of a search, which is an RSS feed with one item for each issue."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any
from xml.etree.ElementTree import Element

from gadak.model.catalog import Field
from gadak.model.fields import Kind, custom_field
from gadak.model.issue_keys import is_issue_key, split_issue_key
from gadak.model.records import Value
from gadak.sources.files import records
from gadak.sources.files.csv_columns import ENGLISH
from gadak.sources.files.date_names import DateNames, UnclearDateError, find_language
from gadak.sources.files.dates import read_date
from gadak.sources.files.records import (
    BadFileError,
    FileFacts,
    Format,
    IssueCopy,
    Payload,
    ReadOptions,
    shape_custom_value,
)
from gadak.sources.files.streams import Opener
from gadak.sources.files.xml_records import read_records
from gadak.text.confluence import flatten_storage

_NOBODY = "-1"  # the id of "Unassigned" and "Unresolved"
_WEEKDAY_AND_ZONE_NAME = re.compile(r"^[^\d,][^,]*, *| \([^()]*\)$")
# Elements, and the fields that they fill.
_TIMES = {"created": "created", "updated": "updated", "resolved": "resolutiondate"}
_CHOICES = {
    "type": "issuetype",
    "status": "status",
    "priority": "priority",
    "resolution": "resolution",
}
_NAME_LISTS = {"component": "components", "fixVersion": "fixVersions", "version": "versions"}
_DURATIONS = ("timeoriginalestimate", "timeestimate", "timespent")
_TABLES = {
    "issuetype": "issue_types",
    "status": "statuses",
    "priority": "priorities",
    "resolution": "resolutions",
}
# An export of all fields leaves these out where they are unset.
_OMITTED_IF_UNSET = (
    *("resolutiondate", "parent", "issuelinks", "priority", "security"),
    *_NAME_LISTS.values(),
    *_DURATIONS,
)


def read_rss(open_bytes: Opener, options: ReadOptions, facts: FileFacts) -> Iterator[IssueCopy]:
    def is_wanted(depth: int, tag: str, _attributes: dict[str, str]) -> bool:
        return depth == 3 and tag in ("item", "issue", "language")

    names = DateNames(options.language or ENGLISH)
    for element, line in read_records(open_bytes, options.encoding, is_wanted):
        try:
            if element.tag == "issue":
                facts.total = _count(element.get("total"))
            elif element.tag == "language":
                names = DateNames(options.language or find_language(_name(element)) or ENGLISH)
            else:
                yield _read_item(element, facts, names)
        except (ValueError, UnclearDateError) as error:
            raise BadFileError(f"line {line}: {error}") from error


def _read_item(item: Element, facts: FileFacts, names: DateNames) -> IssueCopy:
    key_element = item.find("key")
    if key_element is None or not is_issue_key(key := _name(key_element)):
        raise ValueError("the item has no issue key, so this is not an export of issues")
    site, found, _ = _name(item.find("link")).rpartition("/browse/")
    if found:
        facts.site_url = site
    project_key, _ = split_issue_key(key)
    has_all_fields = all(item.find(tag) is not None for tag in ("description", "due", "votes"))
    fields: Payload = dict.fromkeys(_OMITTED_IF_UNSET) if has_all_fields else {}
    fields["project"] = {**records.named("projects", project_key), "key": project_key}
    for element in item:
        _read_element(element, fields, project_key, facts, names)
    category = item.find("statusCategory")
    if category is not None and fields.get("status"):
        fields["status"]["statusCategory"] = {"key": category.get("key")}
    payload = {"id": key_element.get("id"), "key": key, "fields": fields}
    return IssueCopy(
        Format.XML,
        payload,
        fields.get("updated"),
        has_all_fields=has_all_fields,
        absent_lists_are_empty=has_all_fields,
    )


def _read_element(
    element: Element, fields: Payload, project_key: str, facts: FileFacts, names: DateNames
) -> None:
    """Put what one child of an item says into `fields`."""
    match tag := element.tag:
        case "summary":
            fields[tag] = _name(element)
        case "description" | "environment":
            fields[tag] = _rich_text(element)
        case "project":
            fields[tag] |= {"id": element.get("id", fields[tag]["id"]), "name": _name(element)}
        case "assignee" | "reporter":
            fields[tag] = _person(element)
        case "due":
            fields["duedate"] = (_time(_name(element), names) or "")[:10] or None
        case "votes":
            fields[tag] = {"votes": _count(_name(element))}
        case "watches":
            fields[tag] = {"watchCount": _count(_name(element))}
        case "security":
            fields[tag] = {"id": element.get("id"), "name": _name(element)}
        case "labels":
            fields[tag] = [_name(label) for label in element]
        case "parent":
            fields[tag] = _issue_stub(element)
        case "subtasks":
            fields[tag] = [_issue_stub(subtask) for subtask in element]
        case "comments":
            fields["comment"] = {"comments": [_comment(comment, names) for comment in element]}
        case "attachments":
            fields["attachment"] = [_attachment(attachment, names) for attachment in element]
        case "issuelinks":
            fields[tag] = [link for link_type in element for link in _links(link_type)]
        case "customfields":
            fields.update(_custom_field(field, project_key, facts, names) for field in element)
        case _ if tag in _TIMES:
            fields[_TIMES[tag]] = _time(_name(element), names)
        case _ if tag in _CHOICES:
            fields[_CHOICES[tag]] = _choice(element, _TABLES[_CHOICES[tag]])
        case _ if tag in _DURATIONS:
            fields[tag] = _count(element.get("seconds"))
        case _ if tag in _NAME_LISTS:
            if tag == "component":
                entry = records.named("components", _name(element))
            else:
                entry = records.named("versions", _name(element), project_key)
            fields[_NAME_LISTS[tag]] = [*(fields.get(_NAME_LISTS[tag]) or ()), entry]


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext())


def _name(element: Element | None) -> str:
    """Return one line of text, without the padding and line breaks that Jira or an editor adds."""
    text = _text(element).strip()
    return " ".join(text.split()) if "\n" in text else text


def _count(text: str | None) -> int:
    if text and not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise ValueError(f'"{text[:40]}" is not a whole number')
    return int(text or 0)


def _time(text: str | None, names: DateNames) -> str | None:
    """Rewrite `Tue, 11 Feb 2025 17:02:43 -0500` in ISO 8601, with the same day and offset."""
    if not text:
        return None
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        # Some sites translate the weekday and the month.
        if not (translated := read_date(_WEEKDAY_AND_ZONE_NAME.sub("", text), "dmy", names)):
            raise ValueError(f'"{text}" is not a time as Jira writes it in XML') from None
        moment = translated
    return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()


def _rich_text(element: Element) -> Payload | None:
    """Turn HTML into a document in Atlassian's format, so that it is not read as wiki markup."""
    text = flatten_storage(_text(element), space="")
    if not text.plain:
        return None
    marks = [{"type": "link", "attrs": {"href": url}} for url in text.urls]
    paragraph = {
        "type": "paragraph",
        "content": [{"type": "text", "text": text.plain, "marks": marks}],
    }
    return {"type": "doc", "version": 1, "content": [paragraph]}


def _choice(element: Element, table: str) -> Payload | None:
    name = _name(element)
    if element.get("id") == _NOBODY or not name:
        return None
    entry = {"id": element.get("id") or records.invent_id(table, name), "name": name}
    return records.with_level(entry) if table == "issue_types" else entry


def _person(element: Element) -> Payload | None:
    account_id, login = element.get("accountid"), element.get("username")
    if (account_id or login or _NOBODY) == _NOBODY:
        return None
    identity = {"accountId": account_id} if account_id else {"name": login}
    return {**identity, "displayName": _name(element)}


def _issue_stub(element: Element) -> Payload:
    key = _name(element)
    return {"id": element.get("id") or records.invent_id("issues", key), "key": key}


def _comment(comment: Element, names: DateNames) -> Payload:
    payload: Payload = {
        "id": comment.get("id"),
        "author": records.user(comment.get("author")),
        "created": _time(comment.get("created"), names),
        "body": _rich_text(comment),
    }
    for attribute, kind in (("rolelevel", "role"), ("grouplevel", "group"), ("level", "group")):
        if audience := comment.get(attribute):
            payload["visibility"] = {"type": kind, "value": audience}
    return payload


def _attachment(attachment: Element, names: DateNames) -> Payload:
    return {
        "id": attachment.get("id"),
        "filename": attachment.get("name"),
        "size": _count(size) if (size := attachment.get("size")) else None,
        "author": records.user(attachment.get("author")),
        "created": _time(attachment.get("created"), names),
    }


def _links(link_type: Element) -> Iterator[Payload]:
    name = _name(link_type.find("name"))
    type_id = link_type.get("id") or records.invent_id("link_types", name)
    for direction in ("outward", "inward"):
        for group in link_type.findall(f"{direction}links"):
            phrase = " ".join(group.get("description", "").split()) or None
            for target in group.iter("issuekey"):
                entry = {"id": type_id, "name": name, direction: phrase}
                yield {"type": entry, f"{direction}Issue": {"key": _name(target)}}


def _custom_field(
    element: Element, project_key: str, facts: FileFacts, names: DateNames
) -> tuple[str, Any]:
    name = _name(element.find("customfieldname"))
    field_id = element.get("id") or records.invent_id("fields", name)
    facts.catalog.fields[field_id] = Field(field_id, name, custom=True, type=element.get("key"))
    spec = custom_field(field_id, element.get("key"), None)
    listed = [each for each in element.iterfind("customfieldvalues/*") if _name(each)]
    if spec.kind is Kind.RICH_TEXT:
        return field_id, _rich_text(listed[0]) if listed else None
    values = []
    for each in listed:
        text = _name(each)
        if spec.kind in (Kind.DATE, Kind.DATETIME):
            with suppress(ValueError):  # an app may write its dates in its own way
                text = _time(text, names) or text
        value_id = (
            each.get("id") or each.get("key") or each.get("accountid") or each.get("username")
        )
        if display_name := each.get("displayname"):
            value_id, text = value_id or text, display_name
        values.append(Value(value_id, text))
    return field_id, shape_custom_value(spec, values, project_key)
