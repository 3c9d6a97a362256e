"""Which epic an issue is under, at every moment. It depends on the issue's ancestors."""

from collections.abc import Mapping
from typing import NamedTuple

from gadak.derive.history import Step, intervals, value_at

EPIC_LEVEL = 1


class Lineage(NamedTuple):
    """An issue's place in the hierarchy over time."""

    levels: list[Step[int]]
    parents: list[Step[str | None]]  # by today's keys
    parent_level: int | None = None  # what its payload said of its present parent


def epic_history(key: str, family: Mapping[str, Lineage]) -> list[tuple[str, str | None, str]]:
    """(from, to, epic key). `family` holds the issue and those of its ancestors that are known."""
    own = family[key]
    parents = _parents(own, family)
    lineages = [own, *parents, *(each for parent in parents for each in _parents(parent, family))]
    moments = {step.at for each in lineages for step in each.levels}
    moments.update(step.at for each in lineages for step in each.parents)
    created = own.levels[0].at
    steps = [(at, _epic_at(own, family, at)) for at in sorted(moments) if at >= created]
    return [(start, end, epic) for start, end, epic in intervals(steps) if epic]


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
    if child.parent_level is not None and parent_key == child.parents[-1].value:
        return child.parent_level
    return value_at(child.levels, at) + 1


def epic_types(
    named: Mapping[str, int], linked_to: Mapping[str, int], under_epics: Mapping[str, int]
) -> set[str]:
    """The type ids that are epics on a site that does not give levels. Counts are by type id.

    Issues with an Epic Name, and targets of an Epic Link, speak for their type. Issues that have
    an Epic Link speak against theirs, so one epic that was turned into a task changes nothing.
    Links outlive such a change, so alone they count only if no issue has an Epic Name.
    """
    return {
        type_id
        for type_id in named or linked_to
        if named.get(type_id, 0) + linked_to.get(type_id, 0) > under_epics.get(type_id, 0)
    }
