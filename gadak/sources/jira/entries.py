"""Catalog rows from Jira's objects, whether they come in a list or inside an issue."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import orjson

from gadak.base import times
from gadak.model.catalog import (
    Catalog,
    Choice,
    Field,
    IssueType,
    LinkType,
    Project,
    Sprint,
    Status,
    User,
    Version,
)
from gadak.model.records import UNSET, Value
from gadak.sources.jira.payloads import NAMED, Named, Person

_CATEGORIES = {"new": "new", "indeterminate": "inprogress", "done": "done"}

# Data Center prints a sprint as a Java object. Nothing is escaped: only a known key ends a value.
_SPRINT_KEY = re.compile(
    r"(?:^|,)(id|rapidViewId|state|name|goal|startDate|endDate|completeDate|activatedDate|sequence"
    r"|autoStartStop|synced|incompleteIssuesDestinationId|remoteLinks|sprintMarker)="
)


def utc(value: str | int) -> str:
    """A time in any of Jira's spellings: with an offset, or as epoch seconds or milliseconds."""
    if isinstance(value, str) and len(value) == 28 and value[23] in "+-":
        # The usual spelling, a dozen times an issue. Times without a zone are quicker to print.
        moment = datetime.fromisoformat(value[:23]) - _offset(value[23:])
        return moment.isoformat("T", "milliseconds") + "Z"
    if isinstance(value, int) or value.isdigit():
        number = int(value)
        milliseconds = number if number > 10**11 else number * 1000
        whole = datetime.fromtimestamp(milliseconds // 1000, UTC)
        return times.stamp(whole.replace(microsecond=milliseconds % 1000 * 1000))
    return times.stamp(times.parse(value))


@cache
def _offset(text: str) -> timedelta:
    return datetime.fromisoformat(f"2000-01-01T00:00{text}").utcoffset() or timedelta()


def note(seen: dict[str, Any], entry: Named | None, row: Callable[[Named], Any]) -> Value:
    """The value of a field that embeds `entry`, whose row is added to `seen`."""
    if not entry:
        return UNSET
    if entry["id"] not in seen:
        seen[entry["id"]] = row(entry)
    return Value(entry["id"], entry.get("name"))


def person(seen: Catalog, user: Person | None) -> Value:
    if not user:
        return UNSET
    # On Data Center a login can be changed, while the key stays.
    user_id = user.get("accountId") or user.get("key") or user.get("name")
    name = user.get("displayName") or user.get("name")
    if user_id and user_id not in seen.users:
        seen.users[user_id] = User(user_id, name, user.get("name"))
    return Value(user_id, name)


def status(entry: Named) -> Status:
    key = (entry.get("statusCategory") or {}).get("key")
    category = _CATEGORIES.get(key, "unknown") if key else None
    return Status(entry["id"], entry.get("name"), site_category=category)


def choice(entry: Named) -> Choice:
    return Choice(entry["id"], entry.get("name"))


def issue_type(entry: Named) -> IssueType:
    level = entry.get("hierarchyLevel", -1 if entry.get("subtask") else None)
    return IssueType(entry["id"], entry.get("name"), site_level=level)


def link_type(entry: Named) -> LinkType:
    return LinkType(entry["id"], entry.get("name"), None, entry.get("inward"), entry.get("outward"))


def field(entry: Named) -> Field:
    schema = entry.get("schema") or {}
    custom = bool(entry.get("custom")) or entry["id"].startswith("customfield_")
    kind = schema.get("custom") or schema.get("type")
    names = entry.get("clauseNames")
    jql_names = orjson.dumps(names).decode() if names else None
    return Field(entry["id"], entry.get("name"), custom=custom, type=kind, jql_names=jql_names)


def project(entry: Named) -> Project:
    category = (entry.get("projectCategory") or {}).get("name")
    return Project(entry["id"], entry.get("name"), key=entry.get("key"), category=category)


def version(entry: Named, project_key: str | None) -> Version:
    return Version(
        entry["id"],
        entry.get("name"),
        project_key=project_key,
        released=entry.get("released"),
        archived=entry.get("archived"),
        start_date=entry.get("startDate"),
        release_date=entry.get("releaseDate"),
    )


def sprint(entry: Named) -> Sprint:
    moments = entry.get("startDate"), entry.get("endDate"), entry.get("completeDate")
    start_at, end_at, completed_at = (utc(moment) if moment else None for moment in moments)
    return Sprint(
        entry["id"],
        entry.get("name"),
        state=(entry.get("state") or "").lower() or None,
        board_id=entry.get("originBoardId") or entry.get("boardId") or entry.get("rapidViewId"),
        goal=entry.get("goal") or None,
        start_at=start_at,
        end_at=end_at,
        completed_at=completed_at,
    )


def sprint_in_field(value: Any) -> Sprint:
    if isinstance(value, str):
        parts = _SPRINT_KEY.split(value[value.find("[") + 1 : value.rfind("]")])
        # Read backwards so that the first of a repeated key wins: the goal may say ",id=".
        pairs = zip(parts[-2::-2], parts[:0:-2], strict=True)
        value = {key: None if text == "<null>" else text for key, text in pairs}
    return sprint(NAMED.validate_python(value))
