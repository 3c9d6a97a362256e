"""Saved replies of Jira's REST API: issues, pages of a search, and the site's lists."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

import orjson

from gadak.config.addresses import is_gateway
from gadak.model.catalog import Field
from gadak.model.issue_keys import is_issue_key
from gadak.sources.exports.records import BadFileError, FileFacts, Format, IssueCopy, Payload
from gadak.sources.exports.streams import MIB, Opener, as_text
from gadak.sources.http import loads
from gadak.sources.jira import entries, payloads

# One JSON value is read whole. A file of JSON lines may have any size.
MAX_VALUE_CHARACTERS = 256 * MIB
SPRINT_TYPE = "com.pyxis.greenhopper.jira:gh-sprint"

_TOO_LARGE = (
    f"one JSON value is over the limit of {MAX_VALUE_CHARACTERS // MIB} MiB. Save it as JSON lines,"
    " with one issue or one page on each line"
)
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_API_ADDRESS = re.compile(r"(?P<site>https?://.+?)/rest/(?:api|agile)/[^/]+/(?P<resource>\w+)")
# The site's lists, by the word in the address of their entries.
_LISTS: dict[str, tuple[str, Callable[[payloads.Named], Any]]] = {
    "status": ("statuses", entries.status),
    "priority": ("priorities", entries.choice),
    "resolution": ("resolutions", entries.choice),
    "issuetype": ("issue_types", entries.issue_type),
    "issueLinkType": ("link_types", entries.link_type),
    "sprint": ("sprints", entries.sprint),
}


def looks_like_json(start: str) -> bool:
    return re.match(r'[\s\ufeff]*(\{\s*["}]|\[\s*[\[\]{])', start) is not None


def read_rest(open_bytes: Opener, encoding: str | None, facts: FileFacts) -> Iterator[IssueCopy]:
    with open_bytes() as stream, as_text(stream, encoding) as text:
        for line, value in _values(text):
            try:
                for issue in _find_issues(value, facts):
                    yield _copy(issue, facts)
            except (RecursionError, orjson.JSONDecodeError):
                raise BadFileError(f"line {line}: the JSON is nested too deeply") from None


def _values(text: IO[str]) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value with the line that it starts on.

    If the first line is a whole value, the file is read line by line, and otherwise at once.
    """
    number = 0
    is_json_lines = False
    while line := text.readline(MAX_VALUE_CHARACTERS + 1):
        number += 1
        try:
            values = list(_parse(line, number))
        except BadFileError:
            if is_json_lines:
                raise
            yield from _parse(line + text.read(MAX_VALUE_CHARACTERS + 1 - len(line)), number)
            return
        is_json_lines = is_json_lines or bool(values)
        yield from values


def _parse(text: str, first_line: int) -> Iterator[tuple[int, Any]]:
    if len(text) > MAX_VALUE_CHARACTERS:
        raise BadFileError(f"line {first_line}: {_TOO_LARGE}")
    # NaN and Infinity are not JSON, but Python's own tools write them for a missing number.
    decoder = json.JSONDecoder(parse_constant=lambda _: None)
    position, line = 0, first_line
    while start := _NOT_SPACE.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            place = f"line {first_line + error.lineno - 1}, column {error.colno}"
            if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
                raise BadFileError(
                    f"{place}: the JSON ends in the middle. Save it again"
                ) from error
            raise BadFileError(f"{place}: the JSON is damaged ({error.msg})") from error
        except (RecursionError, ValueError) as error:
            raise BadFileError(f"line {line}: the JSON cannot be read ({error})") from error
        yield line, value
        line += text.count("\n", start.start(), position)


def _find_issues(value: Any, facts: FileFacts) -> Iterator[Payload]:
    """Yield the issues anywhere in `value`, since a tool may wrap them in its own records."""
    if isinstance(value, list):
        for position, member in enumerate(value, 1):
            if not _note_list_entry(member, position, facts):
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
    if "subtasks" in fields:
        fields.setdefault("parent", None)  # Jira leaves it out where there is none
    payload = {"id": issue.get("id"), "key": key, "fields": fields}
    has_history = isinstance(issue.get("changelog"), dict)
    if has_history:
        payload["changelog"] = issue["changelog"]
    return IssueCopy(
        Format.REST, payload, str(fields.get("updated")), history_is_current=has_history
    )


def _note_field_names(reply: Payload, facts: FileFacts) -> None:
    """Take the names and types of fields that `expand=names,schema` adds to a reply."""
    names, schemas = reply.get("names"), reply.get("schema")
    if isinstance(names, dict):
        for field_id, name in names.items():
            schema = schemas.get(field_id) if isinstance(schemas, dict) else None
            entry = {"id": field_id, "name": name, "schema": schema}
            _note("fields", entries.field, entry, None, facts)


def _note_list_entry(entry: Any, position: int, facts: FileFacts) -> bool:
    """Take an entry of a saved list, such as that of `/field`. Tell whether it was one."""
    if not (isinstance(entry, dict) and entry.keys() >= {"id", "name"}):
        return False
    address = _API_ADDRESS.match(str(entry.get("self")))
    if address and address["resource"] in _LISTS:
        table, make_row = _LISTS[address["resource"]]
    elif "statusCategory" in entry:
        table, make_row = _LISTS["status"]
    elif "custom" in entry:
        table, make_row = "fields", entries.field
    else:
        return False
    _note(table, make_row, entry, None if table == "sprints" else position, facts)
    return True


def _note(
    table: str,
    make_row: Callable[[payloads.Named], Any],
    entry: Payload,
    position: int | None,
    facts: FileFacts,
) -> None:
    try:
        row = make_row(payloads.NAMED.validate_python(entry))
    except (ValueError, OverflowError):
        facts.warnings.append(f"entry {entry['id']} of its {table} cannot be read, and is left out")
        return
    facts.catalog.table(table)[row.id] = row._replace(position=position) if position else row
