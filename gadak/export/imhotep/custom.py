"""The custom columns of an issue over time."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import Any

from gadak.derive.history import logged_steps
from gadak.export.imhotep.cells import CREATION, Cells, Edit, escape
from gadak.export.imhotep.custom_kinds import Cascade, Moment, Plain, Users
from gadak.export.imhotep.definitions import Definition
from gadak.export.imhotep.people import People
from gadak.model.catalog import Catalog
from gadak.model.fields import custom_field
from gadak.model.records import Change

_AS_RECORDED = custom_field("", None, None)  # of no known kind, so ids and texts stay as they are


@cache
def builder_label(field_name: str) -> str:
    """What the builder calls a changelog item's field."""
    return "fixversions" if field_name == "Fix Version" else re.sub(r"\s", "-", field_name.lower())


class CustomColumns:
    def __init__(
        self,
        definitions: Sequence[Definition],
        catalog: Catalog,
        people: People,
        zone: tzinfo,
        limit: int | None,
    ) -> None:
        self._kinds = [_kind(each, catalog, people, zone, limit) for each in definitions]
        self._ids = [definition.field_ids for definition in definitions]
        # A header may repeat any other, so these columns go by their place.
        self._keys = [
            [f"{place} {header}" for header in kind.headers()]
            for place, kind in enumerate(self._kinds)
        ]
        self.headers = {key: key.partition(" ")[2] for keys in self._keys for key in keys}
        self._epic_links = [
            place for place, each in enumerate(definitions) if is_epic_link(each, catalog)
        ]
        self._matching = cache(self._places_matching)

    def edits(self, fields: dict[str, Any], changes: Sequence[Change]) -> Iterator[Edit]:
        logged: dict[int, list[Change]] = {}
        # On Cloud the Epic Link has become the parent of an issue on the level below epics.
        below_epics = fields.get("issuetype", {}).get("hierarchyLevel") == 0
        for change in changes if self._kinds else ():
            for place in self._matching(change.field_name, change.field_id, below_epics):
                logged.setdefault(place, []).append(change)
        for place, kind in enumerate(self._kinds):
            present = next((fields[i] for i in self._ids[place] if i in fields), None)
            if present is None and below_epics and place in self._epic_links:
                present = fields.get("parent", {}).get("key")
            if place in logged:
                for _, value, cause in logged_steps(_AS_RECORDED, _one_an_entry(logged[place]), ""):
                    texts = kind.of_change(value, present)
                    yield cause.entry_id if cause else CREATION, self._cells(place, texts)
            elif present is not None:
                yield CREATION, self._cells(place, kind.of_field(present))

    def _cells(self, place: int, texts: list[str]) -> Cells:
        cells = (escape(text.replace("\t", "<tab>")) for text in texts)
        return dict(zip(self._keys[place], cells, strict=True))

    def _places_matching(
        self, field_name: str, field_id: str | None, below_epics: bool
    ) -> list[int]:
        if (
            below_epics
            and builder_label(field_name) == "issueparentassociation"
            and self._epic_links
        ):
            return sorted({*self._epic_links, *self._places_matching(field_name, field_id, False)})
        return [
            place
            for place, kind in enumerate(self._kinds)
            if field_id in self._ids[place]
            or builder_label(field_name)
            in map(builder_label, [kind.definition.name, *kind.definition.alternatenames])
        ]


def _types(definition: Definition, catalog: Catalog) -> list[str]:
    return [catalog.fields[i].type or "" for i in definition.field_ids if i in catalog.fields]


def is_epic_link(definition: Definition, catalog: Catalog) -> bool:
    """By name too, as Cloud may no longer list the field."""
    types = _types(definition, catalog)
    return builder_label(definition.name) == "epic-link" or any(
        t.endswith(":gh-epic-link") for t in types
    )


def _kind(
    definition: Definition, catalog: Catalog, people: People, zone: tzinfo, limit: int | None
) -> Plain:
    match definition.multivaluefieldconfiguration:
        case "separate" | "expanded":
            return Cascade(definition, limit)
        case "username":
            return Users(definition, limit, people)
        case "datetime":
            return Moment(definition, zone)
    types = _types(definition, catalog)
    return Plain(definition, limit, numeric=any(t.endswith((":float", "-points")) for t in types))


def _one_an_entry(changes: Sequence[Change]) -> list[Change]:
    """Where a value passes from a field to its alternate, each side is the first that is set."""
    merged = []
    for _, group in groupby(changes, attrgetter("entry_id")):
        items = list(group)
        old = next((item for item in items if item.from_value), items[0])
        new = next((item for item in items if item.to_value), items[0])
        merged.append(
            new if old is new else new._replace(from_id=old.from_id, from_value=old.from_value)
        )
    return merged
