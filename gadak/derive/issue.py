"""All that is derived from one issue alone, as the rows that the store writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple, TypeVar

import orjson

from gadak.derive.flow_rules import NO_FLOW_RULES, FlowRules
from gadak.derive.history import History, replay
from gadak.derive.links import LinkInterval, Phrases, link_intervals, link_spells, linked_key
from gadak.derive.people import People
from gadak.derive.repairs import Repairs
from gadak.derive.rules import Derived, clone_links, derived_history
from gadak.derive.slas import SlaCycle, sla_cycles
from gadak.derive.sprints import SprintInterval, Stay, sprint_history, with_inherited_sprints
from gadak.derive.timelines import FIELD_VALUE_COLUMNS, FieldValue, Timelines
from gadak.derive.unlogged import fill_unlogged_changes
from gadak.model.catalog import Catalog
from gadak.model.changes import read_value
from gadak.model.fields import BUILT_IN, BY_JIRA_ID, WITH_HISTORY, FieldSpec, Kind
from gadak.model.records import (
    Attachment,
    Change,
    Comment,
    Issue,
    IssueCaveat,
    Link,
    Lists,
    Value,
    Worklog,
)

Column = str | int | float | None
_Authored = TypeVar("_Authored", Change, Comment, Worklog, Attachment)

_WITHOUT_HISTORY = [spec for spec in BUILT_IN if not spec.has_history]
_NUMBER_COLUMNS = {
    spec.column: float if spec.kind is Kind.NUMBER else int
    for spec in BUILT_IN
    if spec.kind in (Kind.NUMBER, Kind.COUNT, Kind.SECONDS, Kind.FLAG)
}
_VALID_FROM = itemgetter(FIELD_VALUE_COLUMNS.index("valid_from"))
# The other fields of `Derived` are columns of `issue_flow`.
_DERIVED_COLUMNS = [name for name in Derived._fields if name not in ("started_at", "finished_at")]

# The keys of `Derivation.columns`, less `item_id`.
ISSUE_COLUMNS = (
    *(
        name
        for spec in BUILT_IN
        for name in (spec.column, spec.id_column)
        if name and name != "summary"
    ),
    *("hierarchy_level", "status_category", "priority_rank", "parent_type_id", "sprint_state"),
    *("comment_count", "custom", "settled_at", *_DERIVED_COLUMNS),
)


class Derivation(NamedTuple):
    columns: dict[str, Column]  # the row of `issue_rows`, less `epic_key`
    field_values: list[FieldValue]
    derived_history: list[tuple[str, str | None, Derived]]
    sprint_history: list[SprintInterval]
    sla_cycles: list[SlaCycle]
    links: list[Link]
    link_history: list[LinkInterval]
    gaps: set[tuple[str, str]]  # (catalog, id) that could not be looked up
    caveats: set[IssueCaveat]


def keys_of(issue: Issue) -> list[str]:
    """Return every key that the issue is known to have had, today's last."""
    moves = issue.changes.get("key", ())
    earlier = (key for move in moves for key in (move.from_value, move.to_value) if key)
    return [*earlier, issue.item.key]


def related_keys(issue: Issue) -> set[str]:
    """Return the keys of other issues that `Deriver.derive` looks up in its `current_keys`."""
    keys: set[str | None] = {link.target_key for link in issue.lists.links}
    for change in issue.changes.get("issuelinks", ()):
        keys.add(linked_key(change.from_id, change.from_value))
        keys.add(linked_key(change.to_id, change.to_value))
    for spec in (BY_JIRA_ID["parent"], *issue.custom_fields.values()):
        if spec.kind is Kind.ISSUE:
            keys |= _keys_in(issue, spec)
    return {key for key in keys if key}


def parent_keys(issue: Issue) -> set[str]:
    """Return the keys of the parents that the issue has had."""
    return {key for key in _keys_in(issue, BY_JIRA_ID["parent"]) if key}


def _keys_in(issue: Issue, spec: FieldSpec) -> set[str | None]:
    keys = {issue.values[spec.jira_id].name}
    for change in issue.changes.get(spec.jira_id, ()):
        keys.add(read_value(spec, change.from_id, change.from_value).name)
        keys.add(read_value(spec, change.to_id, change.to_value).name)
    return keys


class Deriver:
    """Derives issues with the catalogs as they are now. Make a new one after they change."""

    def __init__(
        self,
        catalog: Catalog,
        clone_type_names: Iterable[str] = (),
        flow: FlowRules = NO_FLOW_RULES,
    ) -> None:
        self.catalog = catalog
        self.flow = flow  # the store uses it too, since blocked time depends on other issues
        self._people = People(catalog.users)
        self._repairs = Repairs(catalog, self._people)
        self._phrases = Phrases(catalog.link_types.values())
        named = {name.casefold() for name in clone_type_names}
        names = {t.id: (t.name or "").casefold() for t in catalog.link_types.values()}
        self._clone_type_ids = {
            type_id
            for type_id, name in names.items()
            if "clone" in name or name in named or type_id in named
        }

    def history(self, issue: Issue) -> History:
        """Return the best account of the issue's past: repaired, replayed and completed."""
        history = replay(issue, self._repairs.changes_of(issue))
        fill_unlogged_changes(history, issue, self.catalog.category)
        return history

    def derive(
        self,
        issue: Issue,
        current_keys: Mapping[str, Value],
        sprint_stays: Mapping[str, Sequence[Stay]] = {},
    ) -> Derivation:
        """Derive one issue.

        `current_keys` has the id and today's key of the related issues that are mirrored, and
        `sprint_stays` has, by key, the stays in sprints of its parents among them.
        """
        catalog, history = self.catalog, self.history(issue)
        issue = with_inherited_sprints(issue, history, sprint_stays, catalog)
        timelines = Timelines(issue, history, catalog, self._people, current_keys)

        def key_today(key: str) -> str:
            return current_keys[key].name or key if key in current_keys else key

        links = [self._as_today(link, key_today(link.target_key)) for link in issue.lists.links]
        spells = link_spells(links, history.changes.get("issuelinks", ()), self._phrases, key_today)
        clones = clone_links(spells, self._clone_type_ids)
        derived = derived_history(
            issue,
            history,
            catalog.category,
            clones,
            restart_in_backlog=self.flow.restart_in_backlog,
        )
        columns = self._columns(issue, timelines, derived[-1][2])
        columns["settled_at"] = max([derived[-1][0], *map(_VALID_FROM, timelines.rows)])
        return Derivation(
            columns=columns,
            field_values=sorted(timelines.rows),  # the table's own order is the fastest to write
            derived_history=derived,
            sprint_history=list(sprint_history(history, catalog)),
            sla_cycles=list(sla_cycles(issue, catalog)),
            links=links,
            link_history=link_intervals(spells, issue.item, catalog.link_types, key_today),
            gaps=timelines.gaps,
            caveats={
                *issue.caveats,
                *issue.lists.caveats,
                *self._caveats(issue, history, current_keys),
            },
        )

    def match_authors(self, issue: Issue) -> None:
        """Give the full name and id to each author whom Jira named by a login or an id alone."""
        lists = issue.lists
        issue.lists = Lists(
            self._with_authors(lists.changes),
            self._with_authors(lists.comments),
            lists.links,
            self._with_authors(lists.worklogs),
            self._with_authors(lists.attachments),
            lists.caveats,
        )
        author = issue.item.author_id
        if issue.item.author in (None, author) and (user := self._people.find(author)):
            issue.item = issue.item._replace(
                author=user.name or issue.item.author, author_id=user.id
            )

    def _with_authors(self, rows: Sequence[_Authored]) -> list[_Authored]:
        return [
            row._replace(author=user.name or row.author, author_id=user.id)
            if row.author in (None, row.author_id) and (user := self._people.find(row.author_id))
            else row
            for row in rows
        ]

    def _as_today(self, link: Link, target_key: str) -> Link:
        link_type = self.catalog.link_types.get(link.type_id)
        name = link_type.name if link_type else link.type
        fetched_key = None if target_key == link.target_key else link.target_key
        return Link(link.id, name, link.type_id, link.direction, target_key, fetched_key)

    def _columns(self, issue: Issue, timelines: Timelines, derived: Derived) -> dict[str, Column]:
        catalog = self.catalog
        columns: dict[str, Column] = {"item_id": issue.item.id}
        for spec in WITH_HISTORY:
            columns[spec.column], value_id = timelines.add(spec)
            if spec.id_column:
                columns[spec.id_column] = value_id
        for spec in _WITHOUT_HISTORY:
            columns[spec.column] = issue.values[spec.jira_id].name
        for name, as_number in _NUMBER_COLUMNS.items():
            if text := columns[name]:
                columns[name] = as_number(text)
        del columns["summary"]  # `items.title` holds it
        sprint = catalog.sprints.get(str(columns["sprint_id"]))
        columns.update(
            hierarchy_level=catalog.level(issue.values["issuetype"].id),
            status_category=catalog.category(issue.values["status"].id) or "unknown",
            priority_rank=catalog.rank(issue.values["priority"].id),
            parent_type_id=issue.parent_type_id,
            sprint_state=sprint.state if sprint else None,
            comment_count=len(issue.lists.comments),
            custom=_custom_column(issue, timelines),
        )
        for name in _DERIVED_COLUMNS:
            columns[name] = getattr(derived, name)
        return columns

    def _caveats(
        self, issue: Issue, history: History, current_keys: Mapping[str, Value]
    ) -> Iterator[IssueCaveat]:
        category_of, status_id = self.catalog.category, issue.values["status"].id
        has_unknown_status = "status" in history.unknown_until
        if history.finish_is_unlogged or history.finish_is_unknown or has_unknown_status:
            yield IssueCaveat("no_history")
        for step in history.values["status"]:
            if step.value.id and not category_of(step.value.id):
                yield IssueCaveat("status_without_category", step.value.id)
        if issue.values["resolution"].id and category_of(status_id) in ("new", "inprogress"):
            yield IssueCaveat("resolved_but_not_done", status_id or "")
        if issue.members["sprint"] and "sprint" not in history.changes:
            is_subtask = self.catalog.level(issue.values["issuetype"].id) < 0
            if is_subtask and issue.values["parent"].name not in current_keys:
                yield IssueCaveat("subtask_sprint_undated")


def _custom_column(issue: Issue, timelines: Timelines) -> str:
    """Add the custom fields to `timelines`, and return `issues.custom` with today's names."""
    custom = dict(issue.custom)
    for spec in issue.custom_fields.values():
        if spec.has_history:
            value, _ = timelines.add(spec)
            if spec.alias and value and (spec.catalog or spec.kind is Kind.ISSUE):
                custom[spec.alias] = orjson.loads(value) if spec.many else value
    return orjson.dumps(custom).decode()
