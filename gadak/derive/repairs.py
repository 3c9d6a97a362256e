"""Repairing a changelog before it is replayed: the order of changes, and the ids that they lack."""

from collections.abc import Callable, Hashable, Sequence
from itertools import groupby, pairwise
from operator import attrgetter

from gadak.derive.people import People
from gadak.model.catalog import Catalog
from gadak.model.changes import member_names, read_members, read_value
from gadak.model.fields import FieldSpec, Kind, Log
from gadak.model.records import Change, Issue, Members, Value

# Says which value a side of a change stands for, given its id and its text.
_Identify = Callable[[str | None, str | None], Hashable]


class Repairs:
    def __init__(self, catalog: Catalog, people: People) -> None:
        self._catalog, self._people = catalog, people

    def changes_of(self, issue: Issue) -> dict[str, Sequence[Change]]:
        """Return each field's changes, in the order in which they happened and with their ids."""
        repaired: dict[str, Sequence[Change]] = dict(issue.changes)
        for jira_id, changes in issue.changes.items():
            if jira_id in issue.values:
                repaired[jira_id] = self._of_value(
                    issue.spec(jira_id), changes, issue.values[jira_id]
                )
            elif jira_id in issue.members:
                spec, members = issue.spec(jira_id), issue.members[jira_id]
                repaired[jira_id] = self._of_list(spec, changes, members)
        return repaired

    def _of_value(
        self, spec: FieldSpec, changes: Sequence[Change], present: Value
    ) -> Sequence[Change]:
        if spec.kind is Kind.USER:
            changes = [self._with_matched_people(change) for change in changes]
        lacks_ids = spec.kind in (Kind.OPTION, Kind.USER) and any(
            _lacks_id(spec, change) for change in changes
        )
        if _has_ties(changes):
            by_name = lacks_ids or not present.id

            def identify(side_id: str | None, text: str | None) -> Hashable:
                value = read_value(spec, side_id, text)
                return value.name if by_name else value.id

            changes = _in_chain_order(changes, identify, present.name if by_name else present.id)
        return self._with_ids(spec, changes, present) if lacks_ids else changes

    def _of_list(
        self, spec: FieldSpec, changes: Sequence[Change], present: Members
    ) -> Sequence[Change]:
        if spec.log is Log.MEMBER or spec.kind is Kind.SPRINT:
            changes = [self._with_ids_by_name(spec, change, present) for change in changes]
        if not _has_ties(changes):
            return changes
        if spec.log is Log.MEMBER:
            return _members_in_chain_order(changes, present)
        names = member_names(spec, present, changes)

        def identify(side_id: str | None, text: str | None) -> Hashable:
            return _identities(read_members(spec, side_id, text, names))

        return _in_chain_order(changes, identify, _identities(present))

    def _with_matched_people(self, change: Change) -> Change:
        old = self._people.id_of(change.from_id, change.from_value)
        new = self._people.id_of(change.to_id, change.to_value)
        if (old, new) == (change.from_id, change.to_id):
            return change
        return change._replace(from_id=old, to_id=new)

    def _with_ids(self, spec: FieldSpec, changes: Sequence[Change], present: Value) -> list[Change]:
        """Fill in each missing id. A change starts from the value that the one before it set."""
        olds = [Value(change.from_id, change.from_value) for change in changes]
        news = [Value(change.to_id, change.to_value) for change in changes]
        before, after = [None, *news[:-1]], [*olds[1:], present]
        return [
            change._replace(
                from_id=self._recover_id(spec, olds[place], before[place]),
                to_id=self._recover_id(spec, news[place], after[place]),
            )
            for place, change in enumerate(changes)
        ]

    def _recover_id(self, spec: FieldSpec, side: Value, neighbour: Value | None) -> str | None:
        if side.id:
            return side.id
        if side.name and neighbour and neighbour.id and neighbour.name == side.name:
            return neighbour.id
        named = self._ids_named(spec, side.name)
        if len(named) == 1:
            return named[0]
        # An issue always has a status, so take the adjacent change's id unless the names differ.
        if spec.jira_id == "status" and neighbour and (not named or neighbour.id in named):
            return neighbour.id
        return None

    def _with_ids_by_name(self, spec: FieldSpec, change: Change, present: Members) -> Change:
        if (change.from_id or not change.from_value) and (change.to_id or not change.to_value):
            return change

        def id_named(name: str | None) -> str | None:
            named = [member.id for member in present if member.name == name]
            # Versions and components of other projects often have the same names.
            if not named and spec.kind is Kind.SPRINT:
                return self._sprint_ids(spec, name)
            return named[0] if len(named) == 1 else None

        return change._replace(
            from_id=change.from_id or id_named(change.from_value),
            to_id=change.to_id or id_named(change.to_value),
        )

    def _sprint_ids(self, spec: FieldSpec, text: str | None) -> str | None:
        """Return the ids of the sprints that `text` lists, if each name means one sprint."""
        for names in ([text], (text or "").split(", ")):
            found = [self._ids_named(spec, name) for name in names]
            if all(len(ids) == 1 for ids in found):
                return ", ".join(ids[0] for ids in found)
        return None

    def _ids_named(self, spec: FieldSpec, name: str | None) -> list[str]:
        if not (name and spec.catalog):
            return []
        return [row.id for row in self._catalog.table(spec.catalog).values() if row.name == name]


def _lacks_id(spec: FieldSpec, change: Change) -> bool:
    if spec.jira_id == "status":
        return not (change.from_id and change.to_id)
    return bool(change.from_value and not change.from_id) or bool(
        change.to_value and not change.to_id
    )


def _has_ties(changes: Sequence[Change]) -> bool:
    return len(changes) > 1 and len({change.at for change in changes}) < len(changes)


def _identities(members: Members) -> frozenset[str | None]:
    return frozenset(member.id or member.name for member in members)


def _members_in_chain_order(changes: Sequence[Change], present: Members) -> Sequence[Change]:
    """Order the changes of a list. Only those that add and remove one member form a chain."""
    places_by_member: dict[str | None, list[int]] = {}
    for place, change in enumerate(changes):
        member = change.to_id or change.from_id or change.to_value or change.from_value
        places_by_member.setdefault(member, []).append(place)
    ordered, held = list(changes), _identities(present)
    for member, places in places_by_member.items():
        own = [changes[place] for place in places]
        if _has_ties(own):
            chain = _in_chain_order(
                own, lambda side_id, text: bool(side_id or text), member in held
            )
            for place, change in zip(places, chain, strict=True):
                ordered[place] = change
    return ordered


def _in_chain_order(
    changes: Sequence[Change], identify: _Identify, present: Hashable
) -> list[Change]:
    """Order the changes of each instant so that each starts from the value that the last one set.

    Their ids do not tell the order: a rule that a move sets off can be saved before the move.
    """
    instants = [list(group) for _, group in groupby(changes, attrgetter("at"))]
    ordered: list[Change] = []
    for place, group in enumerate(instants):
        # Where the changes go round in a circle, only the values around them tell where it starts.
        around = [identify(ordered[-1].to_id, ordered[-1].to_value)] if ordered else []
        if place + 1 < len(instants):
            around += [identify(later.from_id, later.from_value) for later in instants[place + 1]]
        else:
            around.append(present)
        ordered += _chain(group, identify, around) if len(group) > 1 else group
    return ordered


def _chain(group: list[Change], identify: _Identify, around: Sequence[Hashable]) -> list[Change]:
    """Return the group as one unbroken chain, or as it is if it forms none."""
    olds = [identify(change.from_id, change.from_value) for change in group]
    news = [identify(change.to_id, change.to_value) for change in group]
    leaving: dict[Hashable, list[int]] = {}
    for place in reversed(range(len(group))):
        leaving.setdefault(olds[place], []).append(place)
    left_for_good = [value for value in leaving if len(leaving[value]) > news.count(value)]
    start = next(value for value in (*left_for_good, *around, olds[0]) if value in leaving)
    # Hierholzer's algorithm: follow changes until stuck, and back up to take in the side loops.
    path: list[int] = []
    chain: list[int] = []
    while (unused := leaving.get(news[path[-1]] if path else start)) or path:
        if unused:
            path.append(unused.pop())
        else:
            chain.append(path.pop())
    chain.reverse()
    unbroken = all(news[one] == olds[other] for one, other in pairwise(chain))
    return [group[place] for place in chain] if unbroken and len(chain) == len(group) else group
