"""The second step of an import: making one payload of an issue's copies, and noting its gaps."""

from typing import NamedTuple

from gadak.model.catalog import Catalog
from gadak.model.caveats import MISSING_FIELDS, OPTIONAL_FIELDS
from gadak.model.issue_keys import is_issue_key
from gadak.sources.exports import invented
from gadak.sources.exports.merging import merge_formats
from gadak.sources.exports.real_ids import RealIds
from gadak.sources.exports.records import Format, IssueCopy, Payload
from gadak.store.imports import CopyStore

UNKNOWN_PARENT = "import_unknown_parent"


class Assembled(NamedTuple):
    payload: Payload
    doubts: list[str]  # codes of caveats, and the ids of the fields that no file has


class Assembler:
    def __init__(self, store: CopyStore, catalog: Catalog) -> None:
        self._store = store
        self._real_ids = RealIds(catalog)
        self._epic_links = [
            field.id
            for field in catalog.fields.values()
            if (field.type or "").endswith(":gh-epic-link")
        ]

    def assemble(self, issue_id: str) -> Assembled | None:
        """Merge an issue's copies. Return None if damage to the mirror has left it none."""
        if not (copies := self._store.copies(issue_id)):
            return None
        for copy in copies:
            self._real_ids.apply(copy)
            if copy.format <= Format.XML:
                self._complete_parent(copy)
                self._complete_epic_link(copy)
        merged = merge_formats(copies)
        doubts = _lacks(merged) + _missing_fields(merged) + _fill_required_fields(merged)
        if self._drop_unknown_parents(merged):
            doubts.append(UNKNOWN_PARENT)
        return Assembled({**merged.payload, "id": issue_id}, doubts)

    def _complete_parent(self, copy: IssueCopy) -> None:
        """CSV may name a parent by its id alone, and neither it nor XML says what a sub-task is."""
        if not (parent := copy.fields.get("parent")):
            return
        parent_id = parent.get("id") or self._store.id_with_key(parent["key"])
        parent["id"] = parent_id or invented.invent_id("issues", parent["key"])
        if not (parent_copies := self._store.copies(parent["id"])):
            return
        for each in parent_copies:
            self._real_ids.apply(each)
        known = merge_formats(parent_copies)
        parent["key"] = known.key
        if copy.format is Format.CSV:
            # Without its type, any parent would be taken for an epic.
            parent["fields"] = {"issuetype": known.fields.get("issuetype")}
        if copy.fields.get("issuetype") and _lists_subtask(known, copy.key):
            copy.fields["issuetype"]["subtask"] = True

    def _complete_epic_link(self, copy: IssueCopy) -> None:
        """Old XML exports have the epic's name where its key belongs."""
        for field_id in self._epic_links:
            name = copy.fields.get(field_id)
            if not isinstance(name, str) or self._store.id_with_key(name):
                continue
            if len(keys := self._store.keys_with_epic_name(name)) == 1:
                copy.fields[field_id] = keys[0]

    def _drop_unknown_parents(self, merged: IssueCopy) -> bool:
        """Clear a parent or an epic whose key no file gives. Tell whether there was one."""
        fields = merged.fields
        unknown = [
            field_id
            for field_id in self._epic_links
            if isinstance(fields.get(field_id), str) and not is_issue_key(fields[field_id])
        ]
        if isinstance(fields.get("parent"), dict) and "key" not in fields["parent"]:
            unknown.append("parent")
        fields.update(dict.fromkeys(unknown))
        return bool(unknown)


def _lists_subtask(parent: IssueCopy, key: str) -> bool:
    subtasks = parent.fields.get("subtasks")
    return isinstance(subtasks, list) and any(
        isinstance(subtask, dict) and subtask.get("key") == key for subtask in subtasks
    )


def _lacks(merged: IssueCopy) -> list[str]:
    fields = merged.fields
    found = {
        "import_no_history": not merged.history_is_current,
        "import_assumed_zone": merged.zone_is_assumed,
        "import_no_comments": "comment" not in fields and not merged.has_all_fields,
        "import_no_worklogs": "worklog" not in fields and bool(fields.get("timespent")),
    }
    return [code for code, is_lacking in found.items() if is_lacking]


def _missing_fields(merged: IssueCopy) -> list[str]:
    """Return the doubts about an issue that was exported with only a selection of its fields."""
    # A REST reply of all fields lacks those that the site hides. It is known by `workratio`, which
    # Jira always sends and nobody asks for by name.
    if merged.has_all_fields or "workratio" in merged.fields:
        return []
    missing = [field_id for field_id in OPTIONAL_FIELDS if field_id not in merged.fields]
    return [MISSING_FIELDS, *missing] if missing else []


def _fill_required_fields(merged: IssueCopy) -> list[str]:
    """Every issue needs a project and two dates. Return the doubts that filling them in causes."""
    fields = merged.fields
    if not fields.get("project"):
        fields["project"] = {
            **invented.named("projects", merged.project_key),
            "key": merged.project_key,
        }
    created, resolved, updated = map(fields.get, ("created", "resolutiondate", "updated"))
    fields["created"] = created or resolved or updated
    fields["updated"] = updated or resolved or created
    doubts = {"import_no_created": created, "import_no_updated": updated}
    return [code for code, time in doubts.items() if not time]
