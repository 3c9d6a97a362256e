"""Telling which field a change belongs to, when its name fits several fields or none.

Data Center logs a custom field by its name alone. The last change of a field must have set its
present value, though, so the changes can often be handed out from the newest backwards.
"""

from collections.abc import Sequence

from gadak.model.changes import (
    KINDS_WITHOUT_IDS,
    member_names,
    read_members,
    read_value,
    same_members,
    same_value,
    split_ids,
)
from gadak.model.fields import FieldSpec, Kind
from gadak.model.records import UNSET, Change, Issue, IssueCaveat, Members


def could_be_of(spec: FieldSpec, change: Change) -> bool:
    """Tell whether the change has the shape that this kind of field is logged in."""
    if spec.kind in (Kind.OTHER, Kind.USER, Kind.CASCADE):
        return True
    return bool(change.from_id or change.to_id) != (spec.kind in KINDS_WITHOUT_IDS)


def assign_changes(issue: Issue, namesakes: Sequence[FieldSpec], changes: Sequence[Change]) -> None:
    """Give each change to its field, until one fits several or none. The rest is then unknown."""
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
    fitting = [spec for spec in issue.custom_fields.values() if _goes_on_from(issue, spec, last)]
    if len(fitting) == 1 and _is_select_list(fitting[0], last):
        field_id = fitting[0].jira_id
        issue.changes[field_id] = [*changes, *issue.changes.get(field_id, ())]
        return
    for spec in fitting:
        issue.unknown_until[spec.jira_id] = last.at
        issue.caveats.add(IssueCaveat("renamed_field", last.field_name))


def _goes_on_from(issue: Issue, spec: FieldSpec, change: Change) -> bool:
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
    """Versions, projects and groups are options too, but many fields can hold the same one."""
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
