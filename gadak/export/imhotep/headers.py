"""The columns of both tables. Those for statuses and links are named after the site's own."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from typing import TypeVar

from gadak.derive.links import Role
from gadak.model.catalog import Catalog, LinkType, Status
from gadak.model.records import id_order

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
