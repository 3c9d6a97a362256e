"""An issue's custom fields: as `issues.custom` shows them, and as the history needs them."""

import re
from collections.abc import Sequence
from typing import Any

from gadak.model.changes import split_ids
from gadak.model.fields import FieldSpec, Kind, Log
from gadak.model.records import UNSET, Change, Issue, Json, Value
from gadak.sources.jira.fields import FieldMap
from gadak.sources.jira.namesakes import assign_changes, follow_rename
from gadak.sources.jira.plain import is_adf, plain
from gadak.sources.jira.stamps import utc
from gadak.sources.jira.values import BAD_SHAPE, ValueReader

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(T)?")


def read_custom_fields(
    issue: Issue, fields: dict[str, Any], field_map: FieldMap, reader: ValueReader
) -> None:
    """Add to the issue each custom field that has a value in `fields`, or a change."""
    shared = _file_changes(issue, field_map)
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


def _file_changes(issue: Issue, field_map: FieldMap) -> dict[tuple[str, ...], list[Change]]:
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
