"""Saved replies of Jira's REST API: issues, pages of a search, and the site's lists."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from gadak.config.addresses import is_gateway
from gadak.model.catalog import Field
from gadak.model.issue_keys import is_issue_key
from gadak.sources.files.json_values import read_values
from gadak.sources.files.records import (
    KNOWN_TYPES,
    BadFileError,
    FileFacts,
    Format,
    IssueCopy,
    Payload,
    custom_field_named,
)
from gadak.sources.files.streams import Opener, as_text
from gadak.sources.jira import entries, payloads
from gadak.sources.lenient import loads

# Each takes some time, and a small gzip file can hold millions of them.
MAX_VALUES_WITHOUT_ISSUE = 500_000
SPRINT_TYPE = KNOWN_TYPES["sprint"]

_API_ADDRESS = re.compile(r"(?P<site>https?://.+?)/rest/(?:api|agile)/[^/]+/(?P<resource>\w+)")
# The catalog of each of the site's lists, by the word in the address of their entries.
_TABLES = {
    "status": "statuses",
    "priority": "priorities",
    "resolution": "resolutions",
    "issuetype": "issue_types",
    "issueLinkType": "link_types",
    "sprint": "sprints",
}


def looks_like_json(start: str) -> bool:
    return re.match(r'[\s\ufeff]*(\{\s*["}]|\[\s*[\[\]{])', start) is not None


def read_rest(open_bytes: Opener, encoding: str | None, facts: FileFacts) -> Iterator[IssueCopy]:
    without_issue = 0
    with open_bytes() as stream, as_text(stream, encoding) as text:
        for line, value, position in read_values(text):
            without_issue += 1
            try:
                if not (position and _note_list_entry(value, position, facts)):
                    for issue in _find_issues(value, facts):
                        without_issue = 0
                        yield _copy(issue, facts)
            except (RecursionError, orjson.JSONDecodeError):
                raise BadFileError(f"line {line}: the JSON is nested too deeply") from None
            if without_issue > MAX_VALUES_WITHOUT_ISSUE:
                raise BadFileError(
                    f"line {line}: it is past the limit of {MAX_VALUES_WITHOUT_ISSUE:,} JSON values"
                    " in a row that hold no issue"
                )


def _find_issues(value: Any, facts: FileFacts) -> Iterator[Payload]:
    """Yield the issues anywhere in `value`, since a tool may wrap them in its own records."""
    if isinstance(value, list):
        for position, member in enumerate(value, 1):
            has_content = member and isinstance(member, (dict, list))
            if has_content and not _note_list_entry(member, position, facts):
                yield from _find_issues(member, facts)
    elif isinstance(value, dict):
        _note_field_names(value, facts)
        if isinstance(value.get("fields"), dict) and isinstance(value.get("key"), str):
            yield value
            return
        if isinstance(value.get("issues"), list) and _is_count(value.get("total")):
            facts.total = max(facts.total, value["total"])
        if value.get("errorMessages") and "issues" not in value:
            facts.warnings.append(f"it holds an error from Jira: {value['errorMessages']}")
        for member in value.values():
            yield from _find_issues(member, facts)


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**31


def _copy(issue: Payload, facts: FileFacts) -> IssueCopy:
    try:
        orjson.dumps(issue)
    except orjson.JSONEncodeError:
        # It has half an emoji or a huge number, which are then read as in a reply to a sync.
        issue = loads(json.dumps(issue).encode())
    key, fields = issue["key"], issue["fields"]
    if not is_issue_key(key):
        raise BadFileError(f'"{key}" is not an issue key')
    address = _API_ADDRESS.match(str(issue.get("self")))
    # Calls with a scoped token go through Atlassian's gateway, which serves no pages.
    if address and not is_gateway(address["site"]):
        facts.site_url = address["site"]
    for field_id, value in fields.items():
        if field_id.startswith("customfield_") and entries.looks_like_sprints(value):
            known = facts.catalog.fields.get(field_id) or Field(field_id, "Sprint", custom=True)
            facts.catalog.fields[field_id] = known._replace(type=SPRINT_TYPE)
    _read_agile_fields(issue, facts)
    if "subtasks" in fields:
        fields.setdefault("parent", None)  # Jira leaves it out where there is none
    payload = {"id": issue.get("id"), "key": key, "fields": fields}
    has_history = isinstance(issue.get("changelog"), dict)
    if has_history:
        payload["changelog"] = issue["changelog"]
    return IssueCopy(
        Format.REST, payload, str(fields.get("updated")), history_is_current=has_history
    )


def _read_agile_fields(issue: Payload, facts: FileFacts) -> None:
    """Move what the Agile API adds to an issue's fields into the custom fields that hold it."""
    fields, found = issue["fields"], {}
    if "epic" in fields:
        epic = fields.pop("epic")
        found["Epic Link"] = epic.get("key") or epic.get("name") if isinstance(epic, dict) else epic
    if "flagged" in fields:
        found["Flagged"] = [{"value": "Impediment"}] if fields.pop("flagged") else None
    if "sprint" in fields or "closedSprints" in fields:
        current, closed = fields.pop("sprint", None), fields.pop("closedSprints", None)
        sprints = sorted(closed if isinstance(closed, list) else [], key=_start_of_sprint)
        if not any(map(entries.looks_like_sprints, fields.values())):
            found["Sprint"] = [*sprints, current] if current and current not in sprints else sprints
    for name, value in found.items():
        field_type = KNOWN_TYPES[name.lower()]
        # Cloud's changelog has the field's real id, under which its history is looked for.
        if field_id := _logged_field_id(issue, name):
            facts.catalog.fields.setdefault(
                field_id, Field(field_id, name, custom=True, type=field_type)
            )
        else:
            field_id = custom_field_named(name, field_type, facts.catalog)
        fields[field_id] = fields.get(field_id) or value


def _start_of_sprint(sprint: Any) -> str:
    return str(sprint.get("startDate") or "") if isinstance(sprint, dict) else ""


def _logged_field_id(issue: Payload, name: str) -> str | None:
    # A changelog of another shape is reported when the issue is converted.
    with suppress(KeyError, TypeError, AttributeError):
        for entry in issue["changelog"]["histories"]:
            for item in entry["items"]:
                if item.get("field") == name and item.get("fieldId"):
                    return str(item["fieldId"])
    return None


def _note_field_names(reply: Payload, facts: FileFacts) -> None:
    """Take the names and types of fields that `expand=names,schema` adds to a reply."""
    names, schemas = reply.get("names"), reply.get("schema")
    if isinstance(names, dict):
        for field_id, name in names.items():
            schema = schemas.get(field_id) if isinstance(schemas, dict) else None
            known = facts.catalog.fields.get(field_id)
            if not schema and known and known.type == SPRINT_TYPE:
                schema = {"custom": SPRINT_TYPE}  # as the issues above the names have shown
            entry = {"id": field_id, "name": name, "schema": schema}
            _note("fields", entry, None, facts)


def _note_list_entry(entry: Any, position: int, facts: FileFacts) -> bool:
    """Take an entry of a saved list, such as that of `/field`. Tell whether it was one."""
    if not (isinstance(entry, dict) and entry.keys() >= {"id", "name"}):
        return False
    address = _API_ADDRESS.match(str(entry.get("self")))
    if address and address["resource"] in _TABLES:
        table = _TABLES[address["resource"]]
    elif "statusCategory" in entry:
        table = "statuses"
    elif "custom" in entry:
        table = "fields"
    else:
        return False
    _note(table, entry, None if table == "sprints" else position, facts)
    return True


def _note(table: str, entry: Payload, position: int | None, facts: FileFacts) -> None:
    try:
        row = entries.ROW_MAKERS[table](payloads.NAMED.validate_python(entry))
    except (ValueError, OverflowError):
        facts.warnings.append(f"entry {entry['id']} of its {table} cannot be read, and is left out")
        return
    facts.catalog.table(table)[row.id] = row._replace(position=position) if position else row
