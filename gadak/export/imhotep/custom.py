"""Custom columns: the file that defines them, their formats, and their values over time.

`of_field` writes the present value, from Jira's JSON. `of_change` writes one side of a change.

The history is the mirror's own replay of the field. Two rules are the builder's, so that the cells
stay what it wrote: a definition chooses its changes by name as well as by id, and a past value is
shown as the changelog recorded it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import pydantic
from dateutil.parser import isoparse
from pydantic import BeforeValidator, Field, StringConstraints

from gadak.base.errors import GadakError
from gadak.base.files import read_text
from gadak.config.file import Names, Section, first_fault
from gadak.derive.history import logged_steps
from gadak.export.imhotep.cells import (
    CREATION,
    Cells,
    Edits,
    PersonLookup,
    escape,
    time_cells,
    truncate_list,
    truncate_text,
)
from gadak.model.catalog import Catalog
from gadak.model.changes import split_cascade, split_ids, split_names
from gadak.model.fields import FieldSpec, Kind, custom_field
from gadak.model.records import Change, Json, Value
from gadak.sources.jira.entries import looks_like_sprints, sprint_in_field
from gadak.sources.jira.values import NAME_KEYS, plain

# A header that Imhotep accepts: a type, a name, and a suffix that splits cells into words.
HEADER = re.compile(r"(int |string |)([A-Za-z_][A-Za-z_0-9]*)(\*\||\*\*|\*|\+|)")
_CUSTOM_ID_PREFIX = re.compile(r"^(customfield_)?(?=\d+$)", re.IGNORECASE)

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)

_AS_RECORDED = custom_field("", None, None)  # of no known kind, so ids and texts stay as they are
_CLOUD_PARENT_LABEL = "issueparentassociation"


def _lower_case(value: Any) -> Any:
    """Let an option be written in any case, and take a blank one for `none`."""
    if not isinstance(value, str):
        return value
    return value.strip().lower() or "none"


_AnyCase = BeforeValidator(_lower_case)


class SplitConfig(Section):
    removeemptystrings: bool = False


class Definition(Section):
    """One custom column. The keys are the builder's, and docs/IMHOTEP.md explains them."""

    name: str = Field(min_length=1)
    customfieldid: Names = Field(min_length=1)
    imhotepfieldname: str
    alternatenames: Names = Field(default_factory=list)
    separator: Annotated[str, StringConstraints(strip_whitespace=False)] = ""
    split: Annotated[Literal["none", "non_number"], _AnyCase] = "none"
    splitconfig: SplitConfig = SplitConfig()
    transformation: Annotated[Literal["none", "multiply_by_thousand", "first_number"], _AnyCase] = (
        "none"
    )
    multivaluefieldconfiguration: Annotated[
        Literal["none", "separate", "expanded", "username", "datetime"], _AnyCase
    ] = "none"

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if not HEADER.fullmatch(self.imhotepfieldname):
            raise ValueError(
                f'Imhotep would reject the header "{self.imhotepfieldname}"; use ASCII letters,'
                " digits and _"
            )
        if self.split != "none" and not self.separator:
            raise ValueError("`split` needs a `separator`")
        return self

    @property
    def field_ids(self) -> list[str]:
        """The ids as Jira writes them, so that `10020` becomes `customfield_10020`."""
        return [_CUSTOM_ID_PREFIX.sub("customfield_", given) for given in self.customfieldid]


def load_definitions(file: Path) -> list[Definition]:
    try:
        entries = json.loads(read_text(file), object_hook=_without_nulls)
    except json.JSONDecodeError as error:
        raise GadakError(f"{file} is not valid JSON: {error}.") from error
    if not isinstance(entries, list):
        raise GadakError(f"{file} must hold a JSON array of definitions.")
    definitions = []
    for number, entry in enumerate(entries, 1):
        try:
            definitions.append(Definition.model_validate(entry))
        except pydantic.ValidationError as error:
            raise GadakError(f"{file}, definition {number}: {first_fault(error)}") from error
    return definitions


def _without_nulls(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value is not None}


class TextFormat:
    """One cell with the value's text. The other formats build on it."""

    def __init__(
        self, definition: Definition, limit: int | None, *, is_number: bool = False
    ) -> None:
        self._definition = definition
        self._limit = limit
        self._is_number = is_number

    def headers(self) -> list[str]:
        return [self._definition.imhotepfieldname]

    def of_field(self, value: Json) -> list[str]:
        return [self._cell(_texts(value))]

    def of_change(self, value: Value, present: Json) -> list[str]:
        text = value.name or ""
        if (self._is_number or type(present) in (int, float)) and _NUMBER.fullmatch(text):
            return [self._cell([_number(text)])]
        if not self._definition.separator or self._definition.split != "none":
            return [self._cell([text])]
        return [self._cell(_member_names(value, present))]

    def _header_parts(self) -> tuple[str, str, str]:
        """Return the type, the name and the suffix of the header that the definition gives."""
        parts: tuple[str, str, str] = HEADER.findall(self._definition.imhotepfieldname)[0]
        return parts

    def _header_ending_in(self, ending: str) -> str:
        column_type, name, suffix = self._header_parts()
        return f"{column_type}{name}{ending}{suffix}"

    def _cell(self, members: list[str]) -> str:
        """Split, transform, join and truncate, as the definition says."""
        definition, separator = self._definition, self._definition.separator
        if definition.split == "non_number":
            members = re.split("[^0-9]+", " ".join(members))
            if definition.splitconfig.removeemptystrings:
                members = list(filter(None, members))
        if definition.transformation != "none":
            members = [_transform((separator or " ").join(members), definition.transformation)]
        if separator:
            return truncate_list(members, separator, self._limit)
        return truncate_text(" ".join(members), self._limit)


class CascadeFormat(TextFormat):
    """A cascading select: parent and child in two cells, or together in one."""

    def headers(self) -> list[str]:
        if self._is_separate():
            return [self._header_ending_in("1"), self._header_ending_in("2")]
        return super().headers()

    def of_field(self, value: Json) -> list[str]:
        child = value.get("child") if isinstance(value, dict) else None
        return self._cells(" ".join(_texts(value)), " ".join(_texts(child)))

    def of_change(self, value: Value, present: Json) -> list[str]:
        parent, child = split_cascade(value.name)
        return self._cells(parent.name or "", child.name or "")

    def _is_separate(self) -> bool:
        return self._definition.multivaluefieldconfiguration == "separate"

    def _cells(self, parent: str, child: str) -> list[str]:
        if self._is_separate():
            return [self._cell([parent]), self._cell([child])]
        return [self._cell([" - ".join(filter(None, (parent, child)))])]


class UserFormat(TextFormat):
    """One or several people: their names in one cell, and their logins in another."""

    def __init__(self, definition: Definition, limit: int | None, people: PersonLookup) -> None:
        super().__init__(definition, limit)
        self._people = people

    def headers(self) -> list[str]:
        return [*super().headers(), self._header_ending_in("username")]

    def of_field(self, value: Json) -> list[str]:
        users = [user for user in _as_list(value) if isinstance(user, dict)]
        logins = [str(user.get("name") or user.get("accountId") or "") for user in users]
        return [self._cell([_text(user) for user in users]), self._cell(logins)]

    def of_change(self, value: Value, present: Json) -> list[str]:
        ids, recorded = split_ids(value.id), _member_names(value, present)
        names = recorded if len(recorded) == len(ids) else [""] * len(ids)
        people = [self._people.look_up(person) for person in map(Value, ids, names)]
        shown = [person.name for person in people] or recorded
        return [self._cell(shown), self._cell([person.login for person in people])]


class TimeFormat(TextFormat):
    """A date or a time, in three cells as for the creation."""

    def __init__(self, definition: Definition, zone: tzinfo) -> None:
        super().__init__(definition, limit=None)
        self._zone = zone

    def headers(self) -> list[str]:
        _, name, _ = self._header_parts()
        return [f"int {name}date", f"string {name}datetime", f"int {name}timestamp"]

    def of_field(self, value: Json) -> list[str]:
        try:
            moment = isoparse(str(value))
            at = moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()
        except (ValueError, OverflowError):
            return ["", "", ""]
        cells = time_cells(round(at * 1000), self._zone)
        return list(cells) if cells.local_time else ["", "", ""]

    def of_change(self, value: Value, present: Json) -> list[str]:
        # The text is in the site's date format, and the id in ISO 8601.
        return self.of_field(value.id or value.name)


def _as_list(value: Json) -> list[Json]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _texts(value: Json) -> list[str]:
    return [_text(member) for member in _as_list(value)]


def _text(value: Json) -> str:
    """Return the text of one member. An object gives its name, however much else it holds."""
    if isinstance(value, dict):
        value = next((value[key] for key in NAME_KEYS if key in value), None) or plain(value)
    if isinstance(value, str):
        return _sprint_name(value) if looks_like_sprints([value]) else value
    if isinstance(value, bool):
        return str(value).lower()
    return _number(str(value)) if isinstance(value, int | float) else ""


def _sprint_name(text: str) -> str:
    try:
        return sprint_in_field(text).name or ""
    except ValueError:
        return ""  # the mirror's caveats name the issue


def _number(text: str) -> str:
    """Write `5` and never `5.0`, which Imhotep would not take for an integer."""
    return f"{Decimal(text).normalize():f}"


def _member_names(value: Value, present: Json) -> list[str]:
    """Split one side of a change at its commas, except those inside a present value."""
    if not value.name:
        return []
    if len(split_ids(value.id)) == 1:
        return [value.name]
    return split_names(value.name, _texts(present))


def _transform(text: str, transformation: str) -> str:
    if transformation == "first_number":
        return digits[0] if (digits := re.search("[0-9]+", text)) else ""
    if not _NUMBER.fullmatch(text.strip()):
        return ""
    return str(int((Decimal(text) * 1000).to_integral_value(ROUND_HALF_UP)))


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
