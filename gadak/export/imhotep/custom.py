"""The custom columns of an issue over time.

The history is the mirror's own replay of the field. Two rules are the builder's, so that the cells
stay what it wrote: a definition chooses its changes by name as well as by id, and a past value is
shown as the changelog recorded it.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from gadak.derive.history import logged_steps
from gadak.export.imhotep.cells import CREATION, Cells, Edits, escape
from gadak.export.imhotep.custom_formats import CascadeFormat, TextFormat, TimeFormat, UserFormat
from gadak.export.imhotep.definitions import Definition
from gadak.export.imhotep.people import PersonLookup
from gadak.model.catalog import Catalog
from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.records import Change, Json

_AS_RECORDED = custom_field("", None, None)  # of no known kind, so ids and texts stay as they are
_CLOUD_PARENT_LABEL = "issueparentassociation"


class _Column(NamedTuple):
    """One definition, which may fill several cells."""

    field_ids: list[str]
    labels: set[str]  # what the changelog may call the field
    is_epic_link: bool
    format: TextFormat
    cell_keys: list[str]


@cache
def builder_label(field_name: str) -> str:
    """Return what the builder calls the field of a change, such as `story-points`."""
    return "fixversions" if field_name == "Fix Version" else re.sub(r"\s", "-", field_name.lower())


def is_epic_link(definition: Definition, catalog: Catalog) -> bool:
    """Tell the Epic Link by its type or else by its name, since Cloud may no longer list it."""
    types = [catalog.fields[each].type or "" for each in _listed_ids(definition, catalog)]
    has_type = any(name.endswith(":gh-epic-link") for name in types)
    return has_type or builder_label(definition.name) == "epic-link"


class CustomColumns:
    def __init__(
        self,
        definitions: Sequence[Definition],
        catalog: Catalog,
        people: PersonLookup,
        zone: tzinfo,
        limit: int | None,
    ) -> None:
        self._columns: list[_Column] = []
        self.headers: dict[str, str] = {}  # by the key of the cell
        for position, definition in enumerate(definitions):
            cell_format = _choose_format(definition, catalog, people, zone, limit)
            # A header may repeat any other, so the key of a cell also has the position.
            headers = {f"{position} {header}": header for header in cell_format.headers()}
            self.headers.update(headers)
            labels = set(map(builder_label, [definition.name, *definition.alternatenames]))
            is_epic = is_epic_link(definition, catalog)
            self._columns.append(
                _Column(definition.field_ids, labels, is_epic, cell_format, list(headers))
            )
        self._positions_for = cache(self._find_positions)

    def add_edits(
        self, fields: Mapping[str, Json], changes: Sequence[Change], edits: Edits
    ) -> None:
        if not self._columns:
            return
        # On Cloud the Epic Link has become the parent of an issue on the level below epics.
        parent_is_epic = _part(fields.get("issuetype"), "hierarchyLevel") == 0
        changes_by_position = defaultdict(list)
        for change in changes:
            for position in self._positions_for(change.field_name, change.field_id, parent_is_epic):
                changes_by_position[position].append(change)
        for position, column in enumerate(self._columns):
            present = next((fields[each] for each in column.field_ids if each in fields), None)
            if present is None and parent_is_epic and column.is_epic_link:
                present = _part(fields.get("parent"), "key")
            if logged := changes_by_position.get(position):
                for step in logged_steps(_AS_RECORDED, _one_for_each_entry(logged), created=""):
                    entry_id = step.change.entry_id if step.change else CREATION
                    texts = column.format.of_change(step.value, present)
                    edits[entry_id].update(_cells(column, texts))
            elif present is not None:
                edits[CREATION].update(_cells(column, column.format.of_field(present)))

    def _find_positions(
        self, field_name: str, field_id: str | None, parent_is_epic: bool
    ) -> list[int]:
        """Return the positions of the columns that a change of this field belongs to."""
        label = builder_label(field_name)
        changes_epic = parent_is_epic and label == _CLOUD_PARENT_LABEL
        return [
            position
            for position, column in enumerate(self._columns)
            if field_id in column.field_ids
            or label in column.labels
            or (changes_epic and column.is_epic_link)
        ]


def _cells(column: _Column, texts: list[str]) -> Cells:
    escaped = [escape(text.replace("\t", "<tab>")) for text in texts]
    return dict(zip(column.cell_keys, escaped, strict=True))


def _part(value: Json, key: str) -> Json:
    return value.get(key) if isinstance(value, dict) else None


def _listed_ids(definition: Definition, catalog: Catalog) -> list[str]:
    return [field_id for field_id in definition.field_ids if field_id in catalog.fields]


def _specs(definition: Definition, catalog: Catalog) -> list[FieldSpec]:
    listed = (catalog.fields[field_id] for field_id in _listed_ids(definition, catalog))
    return [custom_field(field.id, field.type, field.alias) for field in listed]


def _choose_format(
    definition: Definition, catalog: Catalog, people: PersonLookup, zone: tzinfo, limit: int | None
) -> TextFormat:
    match definition.multivaluefieldconfiguration:
        case "separate" | "expanded":
            return CascadeFormat(definition, limit)
        case "username":
            return UserFormat(definition, limit, people)
        case "datetime":
            return TimeFormat(definition, zone)
    is_number = any(spec.kind is Kind.NUMBER for spec in _specs(definition, catalog))
    return TextFormat(definition, limit, is_number=is_number)


def _one_for_each_entry(changes: Sequence[Change]) -> list[Change]:
    """Join the changes that one entry makes to a field and to its alternates.

    Where a value passes from one to another, each side is the first that is set.
    """
    joined = []
    for _, group in groupby(changes, attrgetter("entry_id")):
        same_entry = list(group)
        old = next((change for change in same_entry if change.from_value), same_entry[0])
        new = next((change for change in same_entry if change.to_value), same_entry[0])
        joined.append(new._replace(from_id=old.from_id, from_value=old.from_value))
    return joined
