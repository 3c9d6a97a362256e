"""The options and results of the file readers, and invented ids for things that have only names."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from enum import IntEnum
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.model.catalog import Catalog, Field
from gadak.model.fields import FieldSpec, Kind
from gadak.model.issue_keys import split_issue_key
from gadak.model.records import Value, number_text
from gadak.text.folding import fold_accents_and_case

Payload = dict[str, Any]  # an issue, or a part of one, in the shape of Jira's REST API
DateOrder = Literal["dmy", "mdy"]

CSV_ID_PREFIX = "csv-"  # of the ids that comments, worklogs and attachments get in a CSV file

# Jira's ids have far fewer digits. These are digits too, so that `[statuses]` can name them.
_INVENTED = re.compile(r"(customfield_)?9\d{14}")
_ACCOUNT_ID = re.compile(r"[0-9a-f]{24}|(\w+:)*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_AGILE = "com.pyxis.greenhopper.jira:"
STANDARD_TYPE = "com.atlassian.jira.plugin.system.customfieldtypes:"
# The types of the fields that Jira Software brings, by their names.
KNOWN_TYPES = {
    "sprint": _AGILE + "gh-sprint",
    "epic link": _AGILE + "gh-epic-link",
    "epic name": _AGILE + "gh-epic-label",
    "rank": _AGILE + "gh-lexo-rank",
    "story point estimate": _AGILE + "jsw-story-points",
    "story points": STANDARD_TYPE + "float",
    "flagged": STANDARD_TYPE + "multicheckboxes",
    "parent link": "com.atlassian.jpo:jpo-custom-field-parent",
}

# CSV and XML give no hierarchy levels. These are the names that Jira ships its own types with.
_EPIC_TYPES = {"epic", "epica", "epico", "epopee", "epik", "에픽", "エピック"}
_SUBTASK_TYPES = {
    *("sub-task", "subtask", "subtarea", "sub-tarea", "sous-tache", "subtarefa", "sub-tarefa"),
    *("unteraufgabe", "podzadanie", "하위 작업", "부작업", "サブタスク"),
}


class Format(IntEnum):
    """The kinds of export, from the poorest to the richest."""

    CSV = 1
    XML = 2
    REST = 3
    BACKUP = 4


class BadFileError(GadakError):
    """A file cannot be read. The message names the place in it, and the caller adds the file."""


@dataclass(slots=True)
class IssueCopy:
    """What one kind of export says about an issue.

    A field that the file does not have is absent from the payload, and one that is unset is None.
    """

    format: Format
    payload: Payload
    # This tells that a file is being read again, even if a flag now changes what its times mean.
    updated_as_written: str | None = None
    zone_is_assumed: bool = False
    has_all_fields: bool = False  # whether it was exported with all fields, and not a selection
    # Jira leaves a list out of an export where it is empty. So that is what its absence means,
    # unless someone chose the fields or gadak did not know them all.
    absent_lists_are_empty: bool = False
    history_is_current: bool = False  # whether it has a changelog that reaches its `updated`
    # A CSV file has a column only for some kinds of link, each given as `outward blocks`.
    link_columns: list[str] = field(default_factory=list)
    file_stamp: str = ""  # as `formats.file_stamp` gives it; empty from an earlier release

    @property
    def key(self) -> str:
        return str(self.payload["key"])

    @property
    def project_key(self) -> str:
        return split_issue_key(self.key)[0]

    @property
    def fields(self) -> Payload:
        fields: Payload = self.payload["fields"]
        return fields


@dataclass
class FileFacts:
    """What a file says besides its issues. It is complete once the issues have been read."""

    catalog: Catalog = field(default_factory=Catalog)
    site_url: str | None = None
    exported_at: str | None = None
    account_zone: str | None = None  # of whoever exported it, in which JQL reads its dates
    total: int = 0  # how many issues the search found, of which the file may hold just a part
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # these call for no action


class Spool(Protocol):
    """Temporary storage on disk, which takes lines in any order and gives them back by group."""

    def fill(self, lines: Iterable[tuple[str, str, str]]) -> None: ...
    def lines(self, group: str) -> Iterator[str]: ...
    def close(self) -> None: ...


class ReadOptions(NamedTuple):
    """The flags of `gadak import`, and what reading a large backup needs."""

    make_spool: Callable[[], Spool]
    progress: Progress
    zone: tzinfo | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    language: str | None = None  # of the words in dates
    renames: Mapping[str, str] = MappingProxyType({})  # from `--column`


@lru_cache(maxsize=4096)
def invent_id(table: str, name: str, project_key: str | None = None) -> str:
    """Make the id of a named thing, the same in every file. Only versions need a project."""
    # Fields and link types are named in headers, whose letter case an editor may change.
    spelling = (
        fold_accents_and_case(name) if table in ("fields", "link_types") else " ".join(name.split())
    )
    text = "\n".join([table, spelling, project_key or ""])
    digest = hashlib.sha256(unicodedata.normalize("NFC", text).encode()).digest()
    number = f"9{int.from_bytes(digest[:8]) % 10**14:014}"
    return f"customfield_{number}" if table == "fields" else number


def custom_field_named(name: str, field_type: str | None, catalog: Catalog) -> str:
    """Add a custom field that a file knows only by name to the file's catalog. Return its id."""
    field_id = invent_id("fields", name)
    catalog.fields[field_id] = Field(field_id, name, custom=True, type=field_type)
    return field_id


def is_invented(entry_id: str) -> bool:
    return _INVENTED.fullmatch(entry_id) is not None


def named(table: str, name: str, project_key: str | None = None) -> Payload:
    """Make a catalog entry, such as a status, from its name."""
    return {"id": invent_id(table, name, project_key), "name": name}


def with_level(issue_type: Payload) -> Payload:
    """Mark an issue type as an epic or a sub-task if it has one of Jira's own names for those."""
    name = fold_accents_and_case(issue_type["name"])
    if name in _EPIC_TYPES:
        return {**issue_type, "hierarchyLevel": 1}
    return {**issue_type, "subtask": True} if name in _SUBTASK_TYPES else issue_type


def user(identity: str | None) -> Payload | None:
    """Make a person from the one word that an export has: an account id or a login."""
    if not identity:
        return None
    return {"accountId": identity} if _ACCOUNT_ID.fullmatch(identity) else {"name": identity}


def shape_custom_value(spec: FieldSpec, values: Sequence[Value], project_key: str) -> Any:
    """Shape the values that an export lists for one field. Dates must be in ISO 8601 by now."""
    shaped = [_shape(spec, value, project_key) for value in values]
    if not shaped:
        return None
    if spec.kind is Kind.CASCADE and len(shaped) > 1:
        return {**shaped[0], "child": shaped[1]}
    if spec.many or (spec.kind is Kind.OTHER and len(shaped) > 1):
        return shaped
    return shaped[0]


def _shape(spec: FieldSpec, value: Value, project_key: str) -> Any:
    text = value.name or ""
    match spec.kind:
        case Kind.NUMBER:
            number = number_text(text)
            return text if number is None else float(number)
        case Kind.DATE:
            return text[:10]
        case Kind.USER:
            return _user(value)
        case Kind.SPRINT | Kind.OPTION if spec.catalog:
            if value.id:
                return {"id": value.id, "name": value.name}
            scope = project_key if spec.catalog == "versions" else None
            return named(spec.catalog, text, scope)
        case Kind.OPTION | Kind.CASCADE:
            return {"id": value.id, "value": text} if value.id else {"value": text}
    return text


def _user(value: Value) -> Payload | None:
    if value.id:
        return {**(user(value.id) or {}), "displayName": value.name}
    return user(value.name)
