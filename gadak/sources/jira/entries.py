"""Catalog rows from Jira's objects, whether they come in a list or inside an issue."""

import re
from collections.abc import Callable
from typing import Any

import orjson

from gadak.model.catalog import (
    Catalog,
    Choice,
    Component,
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
from gadak.sources.jira.payloads import NAMED, Named, Person, utc
from gadak.sources.lenient import read_leniently

_CATEGORIES = {"new": "new", "indeterminate": "inprogress", "done": "done"}

# Data Center prints a sprint as a Java object. Nothing is escaped: only a known key ends a value.
_SPRINT_KEY = re.compile(
    r"(?:^|,)(id|rapidViewId|state|name|goal|startDate|endDate|completeDate|activatedDate|sequence"
    r"|autoStartStop|synced|incompleteIssuesDestinationId|remoteLinks|sprintMarker)="
)


def note(seen: dict[str, Any], entry: Named | None, row: Callable[[Named], Any]) -> Value:
    """Add the row of an entry that is embedded in a field to `seen`, and return it as a value."""
    if not entry:
        return UNSET
    if entry["id"] not in seen:
        seen[entry["id"]] = row(entry)
    return Value(entry["id"], entry.get("name"))


def person(seen: Catalog, user: Person | None) -> Value:
    """Add a person to `seen`, and return their id and name. Some records have just a login."""
    if not user:
        return UNSET
    # On Data Center a login can be changed, while the key stays.
    login, name = user.get("name"), user.get("displayName")
    user_id = user.get("accountId") or user.get("key") or login
    known = seen.users.get(user_id or "")
    if user_id and not (known and known.name and (known.login or not login)):
        seen.users[user_id] = User(
            user_id,
            name or (known and known.name),
            login or (known and known.login),
            is_app=user.get("accountType") == "app" or None,
        )
    return Value(user_id, name or login)


def status(entry: Named) -> Status:
    key = (entry.get("statusCategory") or {}).get("key")
    category = _CATEGORIES.get(key, "unknown") if key else None
    return Status(entry["id"], entry.get("name"), site_category=category)


def choice(entry: Named) -> Choice:
    return Choice(entry["id"], entry.get("name"))


def component(entry: Named) -> Component:
    return Component(entry["id"], entry.get("name"))


def issue_type(entry: Named) -> IssueType:
    level = entry.get("hierarchyLevel", -1 if entry.get("subtask") else None)
    return IssueType(entry["id"], entry.get("name"), site_level=level)


def link_type(entry: Named) -> LinkType:
    return LinkType(entry["id"], entry.get("name"), None, entry.get("inward"), entry.get("outward"))


def field(entry: Named) -> Field:
    schema = entry.get("schema") or {}
    custom = bool(entry.get("custom")) or entry["id"].startswith("customfield_")
    kind = _text_or_none(schema.get("custom") or schema.get("type"))
    names = entry.get("clauseNames")
    jql_names = orjson.dumps(names).decode() if names else None
    return Field(
        entry["id"],
        entry.get("name"),
        custom=custom,
        type=kind,
        jql_names=jql_names,
        untranslated_name=entry.get("untranslatedName"),
    )


def project(entry: Named) -> Project:
    category = _text_or_none((entry.get("projectCategory") or {}).get("name"))
    return Project(entry["id"], entry.get("name"), key=entry.get("key"), category=category)


def _text_or_none(value: object) -> str | None:
    return value if isinstance(value, str) else None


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


def _ignore(_name: str) -> None:
    pass


def sprint(entry: Named, report: Callable[[str], None] = _ignore) -> Sprint:
    """Read a sprint. A date that cannot be read is left out, and its key passed to `report`."""

    def stamp(key: str) -> str | None:
        try:
            return utc(given) if (given := entry.get(key)) else None
        except ValueError:
            report(key)
            return None

    activated_at = stamp("activatedDate")
    return Sprint(
        entry["id"],
        entry.get("name"),
        state=(entry.get("state") or "").lower() or None,
        board_id=entry.get("originBoardId") or entry.get("boardId") or entry.get("rapidViewId"),
        goal=entry.get("goal") or None,
        # On Data Center `startDate` stays as it was planned.
        start_at=activated_at or stamp("startDate"),
        end_at=stamp("endDate"),
        completed_at=stamp("completeDate"),
        activated_at=activated_at,
    )


def sprint_in_field(value: Any, report: Callable[[str], None] = _ignore) -> Sprint:
    """Read one member of an issue's Sprint field. Raises ValueError if it is not one."""
    if isinstance(value, str):
        parts = _SPRINT_KEY.split(value[value.find("[") + 1 : value.rfind("]")])
        # Read backwards so that the first of a repeated key wins: the goal may say ",id=".
        pairs = zip(parts[-2::-2], parts[:0:-2], strict=True)
        value = {key: None if text == "<null>" else text for key, text in pairs}
    return sprint(read_leniently(NAMED, value, report), report)


def looks_like_sprints(value: Any) -> bool:
    """Tell whether a field's value is a list of sprints, in Cloud's shape or in Data Center's."""
    first = value[0] if type(value) is list and value else None
    if type(first) is dict:
        return "state" in first and not first.keys().isdisjoint(
            ("boardId", "rapidViewId", "originBoardId")
        )
    return type(first) is str and first.startswith("com.atlassian.greenhopper.service.sprint.")


# How to make a row of each catalog, by table. Versions are absent, since they need their project.
ROW_MAKERS: dict[str, Callable[[Named], Any]] = {
    "statuses": status,
    "priorities": choice,
    "resolutions": choice,
    "issue_types": issue_type,
    "link_types": link_type,
    "projects": project,
    "components": component,
    "sprints": sprint,
    "fields": field,
}
