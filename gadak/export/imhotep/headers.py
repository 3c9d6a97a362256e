"""The columns of both files. Those for statuses and links are named after the site's own."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from gadak.derive.links import Role
from gadak.model.catalog import Catalog
from gadak.model.records import id_order

_IDENTITY = ("issuekey", "originalissuekey", "allissuekeys*")
_PEOPLE = (
    *("actor", "actorusername", "actorgroups*|"),
    *("assignee", "assigneeusername", "assigneegroups*|"),
)
_FILING = ("category", "components*|", "createdate", "createdatetime", "createtimestamp")
_DUE = ("duedate", "int duedate_time")
_KIND = ("fixversion*|", "issueage", "issuetype", "labels*", "priority")
_PROJECT = (
    *("project", "originalproject", "allprojects*"),
    *("projectkey", "originalprojectkey", "allprojectkeys*"),
)
_REPORTER = ("reporter", "reporterusername", "reportergroups*|")
_TRACKING = ("originalestimate", "remainingestimate", "timespent")
RESOLVED = ("resolutiondate", "resolutiondatetime", "resolutiontimestamp")

ACTIONS = (
    *(*_IDENTITY, "action", *_PEOPLE, *_FILING, *_DUE, "fieldschanged*", *_KIND, *_PROJECT),
    *("prevstatus", *_REPORTER, "resolution", *RESOLVED, "status", "summary"),
    *("timeinstate", "timesinceaction", "time", *_TRACKING),
)
ISSUES = (
    *(*_IDENTITY, *_PEOPLE, *_FILING, *_DUE, *_KIND, *_PROJECT, *_REPORTER),
    *("resolution", "status", "summary", "time", "comments", "closedate", *_TRACKING, *RESOLVED),
    *("lastupdated", "deliveryleadtime"),
)

_ILLEGAL = re.compile(r"[^A-Za-z0-9_]+")
_STATUS_SPELLING = str.maketrans({" ": "_", "-": "_", "/": "_", "&": "and", "(": "", ")": ""})


def status_suffixes(catalog: Catalog) -> dict[str, str]:
    """By status id, in column order. Statuses of one name share their columns."""
    statuses = _by_age(catalog.statuses.values())
    names = _legal({s.name: s.name.lower().translate(_STATUS_SPELLING) for s in statuses})
    return {status.id: names[status.name] for status in _as_listed(statuses)}


def link_headers(catalog: Catalog) -> dict[Role, str]:
    """In column order. Link types that have the same phrase share its column."""
    types = _by_age(catalog.link_types.values())
    phrases: dict[Role, str] = {}
    for link_type in types:
        inward, outward = link_type.inward or link_type.name, link_type.outward or link_type.name
        phrases[link_type.id, "inward"] = inward
        phrases[link_type.id, "outward"] = inward if inward.lower() == outward.lower() else outward
    names = _legal({phrase: phrase.replace(" ", "_") for phrase in phrases.values()})
    roles = [(t.id, direction) for t in _as_listed(types) for direction in ("inward", "outward")]
    return {role: f"link_{names[phrases[role]]}*" for role in roles}


def _by_age(rows: Iterable[Any]) -> list[Any]:
    return sorted((row for row in rows if row.name), key=lambda row: id_order(row.id))


def _as_listed(rows: Iterable[Any]) -> list[Any]:
    return sorted(rows, key=lambda row: (row.position is None, row.position))


def _legal(spellings: Mapping[str, str]) -> dict[str, str]:
    """The builder's spelling of each name if Imhotep takes it and no earlier name has it.

    The others end in a checksum of the name, so a new status or link type renames no column.
    """
    names: dict[str, str] = {}
    for name, spelling in spellings.items():
        if _ILLEGAL.search(spelling) or spelling in names.values():
            letters = unicodedata.normalize("NFKD", spelling).encode("ascii", "ignore").decode()
            checksum = zlib.crc32(unicodedata.normalize("NFC", name).encode())
            spelling = f"{_ILLEGAL.sub('', letters).strip('_')}_{checksum:08x}".lstrip("_")
        names[name] = spelling
    return names
