"""Turning issues into the rows of their tables. It needs no mirror, so a second process can do it.

Rows are plain lists and tuples, which pass between processes several times faster than records.
"""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from gadak.derive.issue import (
    ISSUE_COLUMNS,
    Derivation,
    Deriver,
    keys_of,
    parent_keys,
    related_keys,
)
from gadak.derive.links import LinkInterval
from gadak.derive.rules import Derived
from gadak.derive.slas import SlaCycle
from gadak.derive.sprints import Part, Stay, stays_of
from gadak.derive.timelines import FIELD_VALUE_COLUMNS
from gadak.model.fields import FieldSpec
from gadak.model.records import Attachment, Change, Issue, IssueCaveat, Link, Value, Worklog
from gadak.store.database import Values, values_of
from gadak.store.items import text_values

# The columns of each table, after `item_id`. These tables have what the site sent.
FETCHED_TABLES: dict[str, Sequence[str]] = {
    "issue_payloads": ["raw"],
    "changelog": Change._fields,
    "worklogs": Worklog._fields,
    "attachments": Attachment._fields,
}
DERIVED_TABLES: dict[str, Sequence[str]] = {
    "issue_rows": ISSUE_COLUMNS,
    "links": Link._fields,
    "link_history": LinkInterval._fields,
    "field_values": FIELD_VALUE_COLUMNS,
    "derived_history": ("valid_from", "valid_to", *Derived._fields),
    "sprint_history": ("sprint_id", "valid_from", "valid_to", *Part._fields),
    "sla_cycles": SlaCycle._fields,
    "parent_links": (),
    "issue_caveats": IssueCaveat._fields,
    "catalog_gaps": ("catalog", "id"),
}
_IN_ORDER = itemgetter(*ISSUE_COLUMNS)


class Related(NamedTuple):
    """What deriving needs to know of other issues, by any key that they have had."""

    keys: Mapping[str, Value] = {}  # the id and today's key of those that are mirrored
    stays: Mapping[str, Sequence[Stay]] = {}  # their stays in sprints

    def as_seen_by(self, related: Iterable[str], parents: Iterable[str]) -> tuple[Any, ...]:
        """Return all of this that makes a difference to an issue with these keys in it."""
        found = ((key, self.keys[key]) for key in related if key in self.keys)
        moved = {key: today for key, today in found if today.name != key}
        return moved, {key: self.stays[key] for key in parents if self.stays.get(key)}


class IssueRows(NamedTuple):
    """One issue, ready to be written."""

    id: str
    key: str
    item: tuple[Any, ...] | None  # an `Item`; None if all that was fetched is stored already
    tables: dict[str, Values]
    keys: list[str]  # all that it has had
    stays: list[Stay]
    related: set[str]  # the keys of other issues that it names
    parents: set[str]  # those of them whose sprints it may inherit
    assumed: tuple[Any, ...]  # what it was derived with; see `Related.as_seen_by`
    gaps: set[tuple[str, str]]  # (catalog, id) that could not be looked up
    versions_and_sprints: set[tuple[str, str | None]]  # (catalog, id) that it has today
    custom_fields: list[FieldSpec]

    @property
    def external_id(self) -> str:
        return self.id.partition(":")[2]

    @property
    def change_count(self) -> int:
        return len(self.tables["changelog"]) // (len(Change._fields) + 1)


class RowMaker:
    """Makes the rows of a batch of issues. `known` may lack anything; the store checks it."""

    def __init__(self, issues: Sequence[Issue], deriver: Deriver, known: Related) -> None:
        self._deriver = deriver
        today = {i.item.key: Value(i.item.external_id, i.item.key) for i in issues}
        former = {key: today[issue.item.key] for issue in issues for key in keys_of(issue)}
        self._stays = dict(known.stays)
        self._known = Related({**former, **known.keys, **today}, self._stays)
        # Sub-tasks come last, so that they see the new sprints of a parent in the same batch.
        self.issues = sorted(issues, key=self._is_subtask)

    def _is_subtask(self, issue: Issue) -> bool:
        return self._deriver.catalog.level(issue.values["issuetype"].id) < 0

    def rows(self, issue: Issue, *, is_stored: bool = False) -> IssueRows:
        """Derive an issue. If all that was fetched `is_stored`, only derived rows are made."""
        item, lists, known = issue.item, issue.lists, self._known
        related = related_keys(issue)
        may_inherit = "issuetype" in issue.changes or self._is_subtask(issue)
        parents = parent_keys(issue) if may_inherit else set()
        assumed = known.as_seen_by(related, parents)
        derived = self._deriver.derive(issue, known.keys, known.stays)
        keys, stays = keys_of(issue), stays_of(derived.sprint_history)
        self._stays.update(dict.fromkeys(keys, stays))

        parts = _derived_parts(issue, derived)
        if not is_stored:
            parts |= {
                "issue_payloads": [(issue.raw,)],
                "changelog": lists.changes,
                "worklogs": lists.worklogs,
                "attachments": lists.attachments,
                "comments": lists.comments,
            }
        tables = {table: values_of(item.id, rows) if rows else () for table, rows in parts.items()}
        versions = issue.members["fixVersions"] + issue.members["versions"]
        return IssueRows(
            id=item.id,
            key=item.key,
            item=None if is_stored else tuple(item),
            tables=tables | text_values(item, lists.comments),
            keys=keys,
            stays=stays,
            related=related,
            parents=parents,
            assumed=assumed,
            gaps=derived.gaps,
            versions_and_sprints={("versions", each.id) for each in versions}
            | {("sprints", each.id) for each in issue.members["sprint"]},
            custom_fields=list(issue.custom_fields.values()),
        )


def _derived_parts(issue: Issue, derived: Derivation) -> dict[str, Iterable[Sequence[Any]]]:
    return {
        "issue_rows": [_IN_ORDER(derived.columns)],
        "links": derived.links,
        "link_history": derived.link_history,
        "field_values": derived.field_values,
        "derived_history": [(start, end, *row) for start, end, row in derived.derived_history],
        "sprint_history": [(*row[:-1], *row.part) for row in derived.sprint_history],
        "sla_cycles": derived.sla_cycles,
        "parent_links": [()] * issue.has_parent_link,
        "issue_caveats": derived.caveats,
        "catalog_gaps": derived.gaps,
    }
