"""The built-in columns of both tables, and their values over time."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from typing import TypeVar

from gadak.derive.history import History, Step
from gadak.derive.links import LinkSpell, Phrases, Role, link_spells
from gadak.export.imhotep.cells import (
    CREATION,
    Cells,
    Edits,
    PersonLookup,
    TimeCells,
    end_of_day,
    escape,
    milliseconds,
    time_cells,
    truncate_list,
)
from gadak.model.catalog import Catalog, LinkType, Status
from gadak.model.records import UNSET, Link, Value, id_order

Row = TypeVar("Row", Status, LinkType)

_KEYS = ("issuekey", "originalissuekey", "allissuekeys*")
_ACTOR = ("actor", "actorusername", "actorgroups*|")
_ASSIGNEE = ("assignee", "assigneeusername", "assigneegroups*|")
_REPORTER = ("reporter", "reporterusername", "reportergroups*|")
_CREATED = ("createdate", "createdatetime", "createtimestamp")
_RESOLVED = ("resolutiondate", "resolutiondatetime", "resolutiontimestamp")
_DUE = ("duedate", "int duedate_time")
_PROJECT = ("project", "originalproject", "allprojects*")
_PROJECT_KEY = ("projectkey", "originalprojectkey", "allprojectkeys*")
_TIME_TRACKING = ("originalestimate", "remainingestimate", "timespent")

# The order is the builder's.
ACTIONS = (
    *(*_KEYS, "action", *_ACTOR, *_ASSIGNEE, "category", "components*|", *_CREATED, *_DUE),
    *("fieldschanged*", "fixversion*|", "issueage", "issuetype", "labels*", "priority"),
    *(*_PROJECT, *_PROJECT_KEY, "prevstatus", *_REPORTER, "resolution", *_RESOLVED),
    *("status", "summary", "timeinstate", "timesinceaction", "time", *_TIME_TRACKING),
)
ISSUES = (
    *(*_KEYS, *_ACTOR, *_ASSIGNEE, "category", "components*|", *_CREATED, *_DUE),
    *("fixversion*|", "issueage", "issuetype", "labels*", "priority"),
    *(*_PROJECT, *_PROJECT_KEY, *_REPORTER, "resolution", "status", "summary", "time"),
    *("comments", "closedate", *_TIME_TRACKING, *_RESOLVED, "lastupdated", "deliveryleadtime"),
)

_ILLEGAL = re.compile(r"[^A-Za-z0-9_]+")
_STATUS_SPELLING = str.maketrans({" ": "_", "-": "_", "/": "_", "&": "and", "(": "", ")": ""})


def status_suffixes(catalog: Catalog) -> dict[str, str]:
    """Return the ending of each status's columns, by status id and in column order.

    Statuses of one name share their columns.
    """
    statuses = _oldest_first(catalog.statuses.values())
    names = [status.name or "" for status in statuses]
    suffixes = _legal_names({name: name.lower().translate(_STATUS_SPELLING) for name in names})
    return {status.id: suffixes[status.name or ""] for status in _in_site_order(statuses)}


def link_headers(catalog: Catalog) -> dict[Role, str]:
    """Return the header for each end of each link type, in column order.

    Link types that have the same phrase share its column.
    """
    link_types = _oldest_first(catalog.link_types.values())
    phrases: dict[Role, str] = {}
    for link_type in link_types:
        inward = link_type.inward or link_type.name or ""
        outward = link_type.outward or link_type.name or ""
        phrases[link_type.id, "inward"] = inward
        phrases[link_type.id, "outward"] = inward if inward.lower() == outward.lower() else outward
    names = _legal_names({phrase: phrase.replace(" ", "_") for phrase in phrases.values()})
    return {
        (link_type.id, direction): f"link_{names[phrases[link_type.id, direction]]}*"
        for link_type in _in_site_order(link_types)
        for direction in ("inward", "outward")
    }


def _oldest_first(rows: Iterable[Row]) -> list[Row]:
    """Sort by id, and leave out the rows that have no name."""
    return sorted((row for row in rows if row.name), key=lambda row: id_order(row.id))


def _in_site_order(rows: Iterable[Row]) -> list[Row]:
    """Sort as the site lists them. Those that it no longer lists come last."""
    return sorted(rows, key=lambda row: (row.position is None, row.position))


def _legal_names(spellings: Mapping[str, str]) -> dict[str, str]:
    """Keep the builder's spelling of each name if Imhotep accepts it and no older name has it.

    Any other ends in a checksum of the name, so that a new status or link type renames no column.
    """
    names: dict[str, str] = {}
    for name, spelling in spellings.items():
        if _ILLEGAL.search(spelling) or spelling in names.values():
            letters = unicodedata.normalize("NFKD", spelling).encode("ascii", "ignore").decode()
            checksum = zlib.crc32(unicodedata.normalize("NFC", name).encode())
            spelling = f"{_ILLEGAL.sub('', letters).strip('_')}_{checksum:08x}".lstrip("_")
        names[name] = spelling
    return names


# Jira's fields, and the builder's columns for them.
_TIME_FIELDS = {
    "timeoriginalestimate": "originalestimate",
    "timeestimate": "remainingestimate",
    "timespent": "timespent",
}
# Likewise for lists, with the text that joins their members.
_LISTS = {
    "components": ("components*|", "|"),
    "fixVersions": ("fixversion*|", "|"),
    "labels": ("labels*", " "),
}
_NAMED_FIELDS = ("issuetype", "priority", "status", "summary")  # their columns have their names
_PEOPLE = ("assignee", "reporter")
# All the fields of the registry that have columns, besides the key.
EXPORTED_FIELDS = (
    *(*_NAMED_FIELDS, *_PEOPLE, *_TIME_FIELDS, *_LISTS),
    *("project", "resolution", "duedate"),
)
_UNRESOLVED = TimeCells("0", "", "0")


def steps_by_entry(steps: Sequence[Step[Value]]) -> list[tuple[str, Step[Value]]]:
    """Pair each step with its changelog entry. A later step that has none makes no action.

    If one entry changes a field twice, the builder counts the first change.
    """
    if len(steps) == 1:
        return [(CREATION, steps[0])]
    by_entry = {CREATION: steps[0]}
    for step in steps:
        if step.change:
            by_entry.setdefault(step.change.entry_id, step)
    return list(by_entry.items())


class FieldColumns:
    def __init__(self, people: PersonLookup, zone: tzinfo, limit: int | None) -> None:
        self._people = people
        self._zone = zone
        self._limit = limit

    def add_edits(self, history: History, edits: Edits) -> None:
        values = history.values
        for field in _NAMED_FIELDS:
            for entry_id, step in steps_by_entry(values[field]):
                edits[entry_id][field] = escape(step.value.name)
        for field in _PEOPLE:
            for entry_id, step in steps_by_entry(values[field]):
                edits[entry_id].update(self._people.cells(field, step.value))
        for field, column in _TIME_FIELDS.items():
            for entry_id, step in steps_by_entry(values[field]):
                edits[entry_id][column] = escape(step.value.name or "0")
        for entry_id, step in steps_by_entry(values["resolution"]):
            edits[entry_id].update(self._resolution_cells(step))
        for entry_id, step in steps_by_entry(values["duedate"]):
            day = step.value.name
            edits[entry_id]["duedate"] = escape(day)
            edits[entry_id]["int duedate_time"] = end_of_day(day, self._zone) if day else ""
        keys = _names_by_entry(values["key"])
        project_keys = {entry_id: key.partition("-")[0] for entry_id, key in keys.items()}
        self._add_with_former_values("issuekey", keys, edits)
        self._add_with_former_values("projectkey", project_keys, edits)
        self._add_with_former_values("project", _names_by_entry(values["project"]), edits)
        _add_list_edits(history, edits)

    def _resolution_cells(self, step: Step[Value]) -> Cells:
        if step.value == UNSET:
            resolved = _UNRESOLVED
        else:
            resolved = time_cells(milliseconds(step.at), self._zone)
        return {
            "resolution": escape(step.value.name),
            "resolutiondate": resolved.day,
            "resolutiondatetime": resolved.local_time,
            "resolutiontimestamp": resolved.timestamp,
        }

    def _add_with_former_values(self, column: str, names: dict[str, str], edits: Edits) -> None:
        """Fill three columns: the value at the time, the first value, and all values so far."""
        so_far: list[str] = []
        for entry_id, name in names.items():
            if name not in so_far:
                so_far.append(name)
            cells = edits[entry_id]
            cells[column] = escape(name)
            cells[f"original{column}"] = escape(so_far[0])
            cells[f"all{column}s*"] = escape(truncate_list(so_far, " ", self._limit))


def _names_by_entry(steps: Sequence[Step[Value]]) -> dict[str, str]:
    return {entry_id: step.value.name or "" for entry_id, step in steps_by_entry(steps)}


def _add_list_edits(history: History, edits: Edits) -> None:
    for field, (column, separator) in _LISTS.items():
        for position, step in enumerate(history.members[field]):
            if step.change or (position == 0 and step.value):
                names = dict.fromkeys([member.name or "" for member in step.value])
                entry_id = step.change.entry_id if step.change else CREATION
                edits[entry_id][column] = escape(separator.join(names))


ALL_LINKS = "links*"


def links_held_at(spells: Sequence[LinkSpell], instant: str) -> list[LinkSpell]:
    """Return the links that an issue had just before `instant`.

    A link that vanished without a changelog entry, as when the other issue is deleted, is left out.
    """
    return [
        spell
        for spell in spells
        if (not spell.added or spell.added.at < instant)
        and (spell.removed.at >= instant if spell.removed else spell.present_key)
    ]


class LinkColumns:
    def __init__(self, catalog: Catalog, limit: int | None) -> None:
        self._columns = link_headers(catalog)
        self._limit = limit
        self._phrases = Phrases(catalog.link_types.values())
        self.headers = [*dict.fromkeys(self._columns.values()), ALL_LINKS]

    def spells(
        self, links: Sequence[Link], history: History, current_keys: Mapping[str, str]
    ) -> list[LinkSpell]:
        changes = history.changes.get("issuelinks", ())
        return link_spells(links, changes, self._phrases, lambda key: current_keys.get(key, key))

    def add_edits(self, spells: Sequence[LinkSpell], history: History, edits: Edits) -> None:
        if not spells:
            return
        held = [spell for spell in spells if not spell.added]
        edits[CREATION].update(self.cells(held, spells))
        for change in history.changes.get("issuelinks", ()):
            held = [spell for spell in held if spell.removed is not change]
            held += [spell for spell in spells if spell.added is change]
            edits[change.entry_id].update(self.cells(held, spells))

    def cells(self, held: Sequence[LinkSpell], spells: Sequence[LinkSpell]) -> Cells:
        """List the keys of the `held` links, and empty the other columns that `spells` are in."""
        keys: dict[str, list[str]] = {ALL_LINKS: []}
        keys |= {self._columns[spell.role]: [] for spell in spells if spell.role in self._columns}
        for phrase, key in dict.fromkeys((self._phrase(spell), spell.key) for spell in held):
            keys[ALL_LINKS].append(key)
            if phrase in keys:
                keys[phrase].append(key)
        return {
            column: escape(truncate_list(linked, " ", self._limit))
            for column, linked in keys.items()
        }

    def _phrase(self, spell: LinkSpell) -> str:
        """Return the link's column or, if no link type has its phrase, the changelog's words.

        Two links to one issue count as one only if this is equal. The space keeps the words from
        being taken for a column.
        """
        return (spell.role and self._columns.get(spell.role)) or f" {spell.words}"
