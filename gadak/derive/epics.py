"""The hierarchy: which epic an issue is under at every moment, and which types are epics."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gadak.derive.history import Step, intervals, value_at

EPIC_LEVEL = 1


class Lineage(NamedTuple):
    """An issue's place in the hierarchy over time."""

    levels: list[Step[int]]
    parents: list[Step[str | None]]  # by today's keys
    parent_level: int | None = None  # what its payload said of its present parent


class EpicInterval(NamedTuple):
    """A row of `epic_history`."""

    valid_from: str
    valid_to: str | None
    epic_key: str


class ParentLinks(NamedTuple):
    """How many issues of one type have a Parent Link to an issue of another."""

    child_type_id: str
    parent_type_id: str
    issues: int


def epic_history(key: str, family: Mapping[str, Lineage]) -> list[EpicInterval]:
    """Return the issue's epics over time. `family` holds it and its mirrored ancestors, by key."""
    own = family[key]
    parents = _parents(own, family)
    lineages = [own, *parents, *(each for parent in parents for each in _parents(parent, family))]
    moments = {step.at for each in lineages for step in each.levels}
    moments.update(step.at for each in lineages for step in each.parents)
    created = own.levels[0].at
    steps = [(at, _epic_at(own, family, at)) for at in sorted(moments) if at >= created]
    return [EpicInterval(start, end, epic) for start, end, epic in intervals(steps) if epic]


def _parents(child: Lineage, family: Mapping[str, Lineage]) -> list[Lineage]:
    return [family[step.value] for step in child.parents if step.value and step.value in family]


def _epic_at(child: Lineage, family: Mapping[str, Lineage], at: str) -> str | None:
    for _generation in ("parent", "grandparent"):
        key = value_at(child.parents, at)
        if key is None:
            return None
        if key not in family:
            return key if _level_outside(child, key, at) == EPIC_LEVEL else None
        child = family[key]
        if value_at(child.levels, at) == EPIC_LEVEL:
            return key
    return None


def _level_outside(child: Lineage, parent_key: str, at: str) -> int:
    """Return the level of a parent outside the mirror, as far as its child shows it."""
    if child.parent_level is not None and parent_key == child.parents[-1].value:
        return child.parent_level
    return value_at(child.levels, at) + 1


def epic_types(
    named: Mapping[str, int], linked_to: Mapping[str, int], under_epics: Mapping[str, int]
) -> set[str]:
    """Return the ids of the epic types, on a site that gives no levels. Counts are by type id.

    An Epic Name, or being the target of an Epic Link, is evidence for an issue's type. Having an
    Epic Link is evidence against it, so one epic that was turned into a task changes nothing.
    Links outlive such a change, so alone they count only if no issue has an Epic Name.
    """
    return {
        type_id
        for type_id in named or linked_to
        if named.get(type_id, 0) + linked_to.get(type_id, 0) > under_epics.get(type_id, 0)
    }


def type_levels(
    epic_type_ids: Iterable[str], links: Sequence[ParentLinks], under_epics: Mapping[str, int]
) -> dict[str, int]:
    """Return the level of each type from epics up, on a site that gives no levels.

    The target of a Parent Link is one level above the highest type that links to it, and always
    above epics. Fewer such links than the type has Epic Links are left-overs of a change of type.
    """
    levels = dict.fromkeys(epic_type_ids, EPIC_LEVEL)
    below: dict[str, set[str]] = {}
    for link in sorted(links, key=lambda link: (-link.issues, link)):
        child, parent = link.child_type_id, link.parent_type_id
        is_left_over = parent in levels or link.issues <= under_epics.get(parent, 0)
        # Of links that contradict each other, those that more issues have were taken first.
        if not is_left_over and parent not in _type_and_those_below(child, below):
            below.setdefault(parent, set()).add(child)

    def level(type_id: str) -> int:
        return 1 + max(map(level, below[type_id])) if type_id in below else EPIC_LEVEL

    return levels | {type_id: level(type_id) for type_id in below}


def _type_and_those_below(type_id: str, below: Mapping[str, set[str]]) -> set[str]:
    children = below.get(type_id, ())
    return {type_id}.union(*(_type_and_those_below(child, below) for child in children))
