"""An issue's custom fields, with those that hold built-in ones such as the sprint.

Data Center logs a custom field by its name alone. The last change of a field must have set its
present value, though, so the changes can often be handed out from the newest backwards.
"""

import re
from collections.abc import Sequence
from typing import Any

from gadak.model.catalog import Catalog, Field
from gadak.model.changes import (
    KINDS_WITHOUT_IDS,
    NOT_FLAGGED,
    member_names,
    read_members,
    read_value,
    same_members,
    same_value,
    split_ids,
)
from gadak.model.fields import BY_JIRA_ID, FieldSpec, Kind, Log
from gadak.model.records import (
    UNSET,
    Change,
    Issue,
    IssueCaveat,
    Json,
    Members,
    Value,
    change_order,
)
from gadak.sources.jira.entries import looks_like_sprints
from gadak.sources.jira.fields import ROLE_NAMES, FieldMap
from gadak.sources.jira.payloads import utc
from gadak.sources.jira.values import BAD_SHAPE, ValueReader, is_adf, plain
from gadak.text.folding import fold_name

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(T)?")


def could_be_of(spec: FieldSpec, change: Change) -> bool:
    """Tell whether the change has the shape that this kind of field is logged in."""
    if spec.kind in (Kind.OTHER, Kind.USER, Kind.CASCADE):
        return True
    return bool(change.from_id or change.to_id) != (spec.kind in KINDS_WITHOUT_IDS)


def assign_changes(issue: Issue, namesakes: Sequence[FieldSpec], changes: Sequence[Change]) -> None:
    """Assign changes to fields of one name. The past before an ambiguous change is unknown."""
    held = {spec.jira_id: _present(issue, spec) for spec in namesakes}
    for change in reversed(changes):
        possible = [spec for spec in namesakes if could_be_of(spec, change)]
        owners = possible
        if len(possible) > 1:
            owners = [spec for spec in possible if _leads_to(spec, change, held[spec.jira_id])]
        if len(owners) != 1:
            for spec in possible:
                issue.unknown_until.setdefault(spec.jira_id, change.at)
                issue.caveats.add(IssueCaveat("ambiguous_field", change.field_name))
            continue
        [owner] = owners
        issue.changes.setdefault(owner.jira_id, []).insert(0, change)
        held[owner.jira_id] = _side(owner, change.from_id, change.from_value, held[owner.jira_id])
    # What was assigned from before an unclear change rests on a guess.
    for spec in namesakes:
        if until := issue.unknown_until.get(spec.jira_id):
            sure = [change for change in issue.changes.pop(spec.jira_id, ()) if change.at >= until]
            if sure:
                issue.changes[spec.jira_id] = sure


def follow_rename(issue: Issue, changes: Sequence[Change]) -> None:
    """Find the field that was logged under a name that the site no longer has.

    The field was either renamed or deleted. If it was renamed, the last of these changes set the
    value that it had next. An option's id proves that, but a number or a person may be chance.
    """
    last = changes[-1]
    if not (last.to_id or last.to_value):
        return  # every empty field would fit
    fitting = [spec for spec in issue.custom_fields.values() if _continues_from(issue, spec, last)]
    if len(fitting) == 1 and _is_select_list(fitting[0], last):
        field_id = fitting[0].jira_id
        issue.changes[field_id] = [*changes, *issue.changes.get(field_id, ())]
        return
    for spec in fitting:
        issue.unknown_until[spec.jira_id] = last.at
        issue.caveats.add(IssueCaveat("renamed_field", last.field_name))


def _continues_from(issue: Issue, spec: FieldSpec, change: Change) -> bool:
    """Tell whether the field's known history begins with the value that `change` set."""
    is_locked = spec.kind in (Kind.SPRINT, Kind.ISSUE)  # Jira lets nobody rename these
    if is_locked or not spec.has_history or spec.jira_id in issue.unknown_until:
        return False
    first_value = _present(issue, spec)
    if own := issue.changes.get(spec.jira_id):
        if own[0].at <= change.at:
            return False
        first_value = _side(spec, own[0].from_id, own[0].from_value, first_value)
    return could_be_of(spec, change) and _leads_to(spec, change, first_value)


def _is_select_list(spec: FieldSpec, change: Change) -> bool:
    """Tell whether a field has its own options, unlike one for versions, projects or groups."""
    has_option_ids = "".join(split_ids(change.to_id)).isdecimal() and not spec.catalog
    return spec.kind is Kind.CASCADE or (spec.kind is Kind.OPTION and has_option_ids)


def _present(issue: Issue, spec: FieldSpec) -> Members:
    if spec.jira_id in issue.members:
        return issue.members[spec.jira_id]
    return (issue.values.get(spec.jira_id, UNSET),)


def _side(spec: FieldSpec, side_id: str | None, text: str | None, held: Members) -> Members:
    if spec.many:
        return read_members(spec, side_id, text, member_names(spec, held, ()))
    return (read_value(spec, side_id, text),)


def _leads_to(spec: FieldSpec, change: Change, held: Members) -> bool:
    new = _side(spec, change.to_id, change.to_value, held)
    return same_members(new, held) if spec.many else same_value(spec, new[0], held[0])


def read_custom_fields(
    issue: Issue, fields: dict[str, Any], field_map: FieldMap, reader: ValueReader
) -> None:
    """Add to the issue each custom field that has a value in `fields`, or a change."""
    shared = _group_changes_by_field(issue, field_map)
    changes = {field_id: group for namesakes, group in shared.items() for field_id in namesakes}
    changes |= issue.changes
    for field_id in {**fields, **changes}:
        if not (spec := field_map.spec(field_id)):
            continue
        given = fields.get(field_id)
        is_set = given or given == 0
        if not is_set and field_id not in changes:
            continue
        try:
            if spec.log is Log.UNSURE and field_id in changes:
                spec = _with_guessed_kind(spec, given if is_set else None, changes[field_id])
            _read_field(issue, spec, given if is_set else None, reader)
        except BAD_SHAPE:
            reader.report(field_id)
    for namesakes, group in shared.items():
        specs = (issue.custom_fields.get(field_id) for field_id in namesakes)
        assign_changes(issue, [spec for spec in specs if spec and spec.has_history], group)
    for group in _under_former_names(issue, field_map):
        follow_rename(issue, group)


def _group_changes_by_field(
    issue: Issue, field_map: FieldMap
) -> dict[tuple[str, ...], list[Change]]:
    """Put each custom field's changes under its id, and return those that several may own."""
    own: dict[str, list[Change]] = {}
    shared: dict[tuple[str, ...], list[Change]] = {}
    for change in issue.lists.changes:
        meant = field_map.custom_fields_meant(change.field_id, change.field_name, change.field_type)
        if len(meant) == 1:
            own.setdefault(meant[0], []).append(change)
        elif meant:
            shared.setdefault(tuple(meant), []).append(change)
    issue.changes.update(own)
    return shared


def _under_former_names(issue: Issue, field_map: FieldMap) -> list[list[Change]]:
    """Group the custom changes whose name no field has, with the name last in use first."""
    groups: dict[str, list[Change]] = {}
    for change in issue.lists.changes:
        if change.field_id:
            return []  # Cloud gives the id of every field that still exists
        name, kind = change.field_name, change.field_type
        if kind == "custom" and not field_map.custom_fields_meant(None, name, kind):
            groups.setdefault(name, []).append(change)
    return sorted(groups.values(), key=lambda group: group[-1].at, reverse=True)


def _read_field(issue: Issue, spec: FieldSpec, given: Any, reader: ValueReader) -> None:
    shown: Json = None
    if not spec.has_history:
        shown = given if spec.kind is Kind.SLA or type(given) is str else plain(given)
    elif spec.many:
        members = issue.members[spec.jira_id] = () if given is None else reader.members(spec, given)
        shown = [member.name or member.id for member in members]
    else:
        value = issue.values[spec.jira_id] = _single_value(spec, given, reader)
        is_number = value.name and (spec.kind is Kind.NUMBER or type(given) in (int, float, bool))
        shown = plain(given) if is_number else value.name or value.id
    if spec.alias and (shown or shown == 0):
        issue.custom[spec.alias] = shown
    issue.custom_fields[spec.jira_id] = spec


def _single_value(spec: FieldSpec, given: Any, reader: ValueReader) -> Value:
    if given is None:
        return UNSET
    if spec.kind in (Kind.DATE, Kind.DATETIME) and type(given) is str:
        # A date in a spelling that is not known still says something to a person, so it is kept.
        try:
            return Value(None, utc(given) if spec.kind is Kind.DATETIME else given)
        except BAD_SHAPE:
            return Value(None, given)
    return reader.value(spec, given)


def _with_guessed_kind(spec: FieldSpec, given: Any, changes: Sequence[Change]) -> FieldSpec:
    """Describe an app's field, or one that the site does not list, by the shape of its values.

    The changelog has entries for it, so it has a history, unless its value is a whole structure.
    """
    ids = [side for change in changes for side in (change.from_id, change.to_id) if side]
    many = type(given) is list if given is not None else any(side[0] == "[" for side in ids)
    first = given[0] if type(given) is list else given
    if is_adf(first):
        kind = Kind.RICH_TEXT
    elif type(first) is dict:
        if "displayName" in first:
            return spec._replace(kind=Kind.USER, many=many, catalog="users", log=Log.WHOLE)
        if isinstance(plain(first), dict):
            return spec
        kind = Kind.CASCADE if "child" in first else Kind.OPTION
    elif type(first) in (int, float) and not many:
        kind = Kind.NUMBER
    elif ids and (day := _ISO_DAY.match(ids[-1])):
        kind = Kind.DATETIME if day[1] else Kind.DATE
    else:
        kind = Kind.OPTION if first is None and any(map(split_ids, ids)) else Kind.TEXT
    return spec._replace(kind=kind, many=many, log=Log.WHOLE)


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
    issue.values["flagged"] = (
        reader.value(BY_JIRA_ID["flagged"], fields[field_id])
        if fields.get(field_id)
        else NOT_FLAGGED
    )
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
    """Set the parent from the Epic Link or Parent Link, as Data Center needs above sub-tasks."""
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
        name = next((name for name in logged if fold_name(name) in ROLE_NAMES), None)
        holds_sprints = looks_like_sprints(fields.get(field_id))
        if (name or holds_sprints) and field_id.startswith("customfield_"):
            known = seen.fields.get(field_id) or Field(field_id, None, custom=True)
            seen.fields[field_id] = known._replace(
                untranslated_name=name or known.untranslated_name,
                holds_sprints=holds_sprints or known.holds_sprints,
            )
