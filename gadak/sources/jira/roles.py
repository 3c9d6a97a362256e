"""The built-in fields that Jira keeps in custom ones, such as the sprint and the points."""

from collections.abc import Sequence
from typing import Any

from gadak.model.catalog import Catalog, Field
from gadak.model.changes import FLAGGED, NOT_FLAGGED
from gadak.model.fields import BY_JIRA_ID
from gadak.model.records import UNSET, Change, Issue, change_order
from gadak.sources.jira.entries import looks_like_sprints
from gadak.sources.jira.fields import ROLE_NAMES, FieldMap, fold
from gadak.sources.jira.namesakes import could_be_of
from gadak.sources.jira.values import ValueReader


def fill_roles(
    issue: Issue, fields: dict[str, Any], field_map: FieldMap, reader: ValueReader
) -> None:
    """Give each role the value and the changes of the one custom field that plays it here."""
    roles, style = field_map.roles, fields["project"].get("simplified")
    points = field_map.points_fields(
        issue.values["project"].id, style if type(style) is bool else None
    )
    for role, candidates in (("story_points", points), ("epic_name", roles["epic_name"])):
        field_id = _take_changes(issue, role, candidates, fields, field_map)
        given = fields.get(field_id)
        is_set = given or given == 0
        issue.values[role] = reader.value(BY_JIRA_ID[role], given) if is_set else UNSET
    field_id = _take_changes(issue, "flagged", roles["flagged"], fields, field_map)
    issue.values["flagged"] = FLAGGED if fields.get(field_id) else NOT_FLAGGED
    field_id = _take_changes(issue, "sprint", roles["sprint"], fields, field_map)
    issue.members["sprint"] = issue.members.get(field_id, ())
    _add_linked_parent(issue, field_map)


def _take_changes(
    issue: Issue, role: str, candidates: Sequence[str], fields: dict[str, Any], field_map: FieldMap
) -> str:
    """Choose the role's field, give the role its changes, and return its id, or "" for none."""
    issue.changes.pop(role, None)
    used = [field_id for field_id in candidates if field_id in issue.custom_fields]
    if not used:
        return ""
    filled = [field_id for field_id in used if fields.get(field_id) or fields.get(field_id) == 0]
    field_id = (filled or [each for each in used if each in issue.changes] or used)[0]
    changes = issue.changes.get(field_id)
    if until := issue.unknown_until.get(field_id):
        possible = _all_possible(issue, field_id, field_map)
        if len(filled) <= 1 and any(change.at == until for change in possible):
            # With no second value, it makes no difference to the role which namesake they are of.
            changes = possible
        else:
            issue.unknown_until[role] = until
    if changes:
        issue.changes[role] = changes
    return field_id


def _all_possible(issue: Issue, field_id: str, field_map: FieldMap) -> list[Change]:
    return [
        change
        for change in issue.lists.changes
        if field_id
        in field_map.custom_fields_meant(change.field_id, change.field_name, change.field_type)
        and could_be_of(issue.custom_fields[field_id], change)
    ]


def _add_linked_parent(issue: Issue, field_map: FieldMap) -> None:
    """On Data Center, only a sub-task has `parent`. Others have an Epic Link or a Parent Link."""
    epic_links, parent_links = field_map.roles["epic_link"], field_map.roles["parent_link"]
    for field_id in (*epic_links, *parent_links):
        if issue.values["parent"] == UNSET:
            issue.values["parent"] = issue.values.get(field_id, UNSET)
            issue.has_parent_link = field_id in parent_links and issue.values["parent"] != UNSET
    # `changelog.field` already files the Epic Link's changes under `parent`.
    if more := [change for field_id in parent_links for change in issue.changes.get(field_id, ())]:
        issue.changes["parent"] = sorted(
            [*issue.changes.get("parent", ()), *more], key=change_order
        )
    # Cloud still fills the Epic Link, but now logs only the change of parent.
    for field_id in epic_links:
        if field_id in issue.values and "parent" in issue.changes and field_id not in issue.changes:
            issue.changes[field_id] = issue.changes["parent"]


def note_field_hints(
    issue: Issue, fields: dict[str, Any], field_map: FieldMap, seen: Catalog
) -> None:
    """Add to `seen` what the issue shows about a role that the site's list of fields does not.

    The changelog has a field's English name, and a list of sprints has a shape of its own.
    """
    for field_id in issue.custom_fields.keys() - field_map.in_roles:
        logged = [
            change.field_name for change in issue.changes.get(field_id, ()) if change.field_id
        ]
        name = next((name for name in logged if fold(name) in ROLE_NAMES), None)
        holds_sprints = looks_like_sprints(fields.get(field_id))
        if (name or holds_sprints) and field_id.startswith("customfield_"):
            known = seen.fields.get(field_id) or Field(field_id, None, custom=True)
            seen.fields[field_id] = known._replace(
                untranslated_name=name or known.untranslated_name,
                holds_sprints=holds_sprints or known.holds_sprints,
            )
