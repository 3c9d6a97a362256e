"""From Jira's JSON to an `Issue`, the same for Cloud and Data Center.

An issue's fields are read from its raw payload as the mirror keeps it, so `gadak rederive` takes
the same path as a sync.
"""

from contextlib import suppress
from typing import Any

import orjson

from gadak.model.catalog import Catalog, Component
from gadak.model.records import UNSET, Issue, Item, Lists, Members, StoredIssue, Value, number_text
from gadak.sources.jira import entries, payloads
from gadak.sources.jira.entries import note, person, utc
from gadak.sources.jira.fields import FieldMap
from gadak.sources.jira.lists import take_lists
from gadak.sources.jira.plain import is_adf, plain, prune
from gadak.text.markup import flatten

SOURCE_ID = "jira"


def revision(key: str, updated: str) -> str:
    # Renaming a project changes its issues' keys without moving `updated`.
    return f"{updated} {key}"


class Converter:
    """Reads issues, and collects in `seen` the catalog entries that are embedded in them."""

    def __init__(self, field_map: FieldMap, browse_url: str) -> None:
        self._map, self._browse_url = field_map, browse_url
        self.seen = Catalog()

    def convert(self, payload: dict[str, Any]) -> Issue:
        """Takes `payload` apart. Raises ValueError if it is not an issue that can be read."""
        try:
            return self._convert(payload)
        except (AttributeError, KeyError, TypeError, OverflowError) as error:
            raise ValueError(f"unexpected shape ({type(error).__name__}: {error})") from error

    def reread(self, stored: StoredIssue) -> Issue:
        """The issue as today's settings read it."""
        logged = self._map.logged_field
        changes = [
            change._replace(field=logged(change.field_id, change.field_name, change.field_type))
            for change in stored.lists.changes
        ]
        lists = stored.lists._replace(changes=changes)
        issue = self._read(orjson.loads(stored.raw), stored.raw, lists, stored.parent_type_id)
        # The stored author follows renames, while the payload has the name of its day.
        issue.item = issue.item._replace(url=stored.item.url, author=stored.item.author)
        return issue

    def _convert(self, payload: dict[str, Any]) -> Issue:
        fields = payload["fields"]
        lists = take_lists(payload, self._map, self.seen)
        parent_type_id = None
        # The copies of related issues go stale without notice, so only their identity is kept.
        if parent := fields.get("parent"):
            if parent_type := (parent.get("fields") or {}).get("issuetype"):
                named = payloads.NAMED.validate_python(parent_type)
                parent_type_id = note(self.seen.issue_types, named, entries.issue_type).id
            fields["parent"] = {"id": parent["id"], "key": parent["key"]}
        if subtasks := fields.get("subtasks"):
            fields["subtasks"] = [{"id": task["id"], "key": task["key"]} for task in subtasks]
        payload.pop("expand", None)
        raw = prune(payload)
        return self._read(raw, orjson.dumps(raw).decode(), lists, parent_type_id)

    def _read(
        self, raw: dict[str, Any], raw_text: str, lists: Lists, parent_type_id: str | None
    ) -> Issue:
        checked = payloads.ISSUE.validate_python(raw)
        fields, all_fields = checked["fields"], raw["fields"]
        epic_name = _first(all_fields, self._map.epic_name)
        return Issue(
            item=self._item(checked, all_fields),
            values=self._values(checked["key"], fields, all_fields),
            members=self._members(fields, all_fields),
            parent_type_id=parent_type_id,
            epic_name=str(epic_name) if epic_name else None,
            custom=self._custom(all_fields),
            raw=raw_text,
            lists=lists,
        )

    def _item(self, issue: payloads.IssuePayload, all_fields: dict[str, Any]) -> Item:
        fields, key = issue["fields"], issue["key"]
        body, urls = flatten(fields.get("description"))
        for field_id in self._map.body:
            value = all_fields.get(field_id)
            more = flatten(value if is_adf(value) else _as_text(plain(value)))
            body, urls = f"{body}\n\n{more.plain}".strip(), urls + more.urls
        author = person(self.seen, fields.get("creator") or fields.get("reporter"))
        updated = utc(fields["updated"])
        return Item(
            id=f"{SOURCE_ID}:{issue['id']}",
            source_id=SOURCE_ID,
            kind="issue",
            external_id=issue["id"],
            key=key,
            title=fields.get("summary", ""),
            author=author.name,
            author_id=author.id,
            url=f"{self._browse_url}/browse/{key}",
            created_at=utc(fields["created"]),
            updated_at=updated,
            revision=revision(key, updated),
            body_text=body,
            link_urls=orjson.dumps(urls).decode(),
        )

    def _values(
        self, key: str, fields: payloads.Fields, all_fields: dict[str, Any]
    ) -> dict[str, Value]:
        seen, parent = self.seen, fields.get("parent")
        epic = _first(all_fields, self._map.epic_link)
        epic_link = Value(None, epic) if isinstance(epic, str) and epic else UNSET
        points = _first(all_fields, self._map.story_points)
        return {
            "key": Value(None, key),
            "summary": Value(None, fields.get("summary", "")),
            "project": note(seen.projects, fields["project"], entries.project),
            "status": note(seen.statuses, fields["status"], entries.status),
            "issuetype": note(seen.issue_types, fields.get("issuetype"), entries.issue_type),
            "priority": note(seen.priorities, fields.get("priority"), entries.choice),
            "resolution": note(seen.resolutions, fields.get("resolution"), entries.choice),
            "assignee": person(self.seen, fields.get("assignee")),
            "reporter": person(self.seen, fields.get("reporter")),
            "parent": Value(parent["id"], parent["key"]) if parent else epic_link,
            "duedate": Value(None, fields.get("duedate", "")[:10] or None),
            "story_points": UNSET if points is None else Value(None, number_text(plain(points))),
        }

    def _members(self, fields: payloads.Fields, all_fields: dict[str, Any]) -> dict[str, Members]:
        def version(entry: payloads.Named) -> Value:
            project_key = fields["project"].get("key")
            return note(self.seen.versions, entry, lambda e: entries.version(e, project_key))

        def component(entry: payloads.Named) -> Value:
            return note(self.seen.components, entry, lambda e: Component(e["id"], e.get("name")))

        sprints = [entries.sprint_in_field(s) for s in _first(all_fields, self._map.sprint) or ()]
        for sprint in sprints:
            self.seen.sprints[sprint.id] = sprint
        return {
            "labels": tuple(Value(None, label) for label in fields.get("labels", ())),
            "components": tuple(map(component, fields.get("components", ()))),
            "fixVersions": tuple(map(version, fields.get("fixVersions", ()))),
            "versions": tuple(map(version, fields.get("versions", ()))),
            "sprint": tuple(Value(sprint.id, sprint.name) for sprint in sprints),
        }

    def _custom(self, all_fields: dict[str, Any]) -> dict[str, Any]:
        custom, describe = {}, self._map.custom_field
        for field_id, value in all_fields.items():
            if found := describe(field_id):
                value = self._custom_value(found[1], value)
                if value or value == 0:
                    custom[found[0]] = value
        return custom

    def _custom_value(self, kind: str, value: Any) -> Any:
        if kind == "sprint":
            return [entries.sprint_in_field(sprint).name for sprint in value]
        if not isinstance(value, str):
            return plain(value)
        if kind == "textarea":
            return flatten(value).plain
        if kind == "datetime":
            with suppress(ValueError):  # an odd spelling is kept, rather than lose the issue
                return utc(value)
        return value


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _first(all_fields: dict[str, Any], field_ids: list[str]) -> Any:
    for field_id in field_ids:
        if field_id in all_fields:
            return all_fields[field_id]
    return None
