"""`[flow]` and its defaults, looked up in the site's catalogs. docs/DERIVE.md gives the rules."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from gadak.derive.resolutions import means_dropped
from gadak.model.catalog import Catalog, Choice, LinkType, Status, User
from gadak.model.settings import FlowSettings
from gadak.text.folding import fold_name

# Jira's own type reads "A blocks B" outward, but some sites define "A is blocked by B" that way.
_WAITING_PHRASE = re.compile(
    r"blocked (by|on)|^(depends|is dependent|requires|needs|waits|has to be done after)", re.I
)

_Entry = Status | Choice | LinkType | User


class FlowRules(NamedTuple):
    blocked_ends: Set[tuple[str, str]] = frozenset()  # link type id, direction from the blocked end
    blocked_status_ids: Set[str] = frozenset()
    discarded_resolution_ids: Set[str] = frozenset()
    discarded_status_ids: Set[str] = frozenset()
    bot_ids: Set[str] = frozenset()
    restart_in_backlog: bool = False
    unknown: Sequence[tuple[str, str]] = ()  # setting and name, of what the site does not have


NO_FLOW_RULES = FlowRules()


def flow_rules(settings: FlowSettings, catalog: Catalog) -> FlowRules:
    link_types = catalog.link_types
    if settings.blocking_link_types is None:
        type_ids = {i for i, link_type in link_types.items() if _speaks_of_blocking(link_type)}
    else:
        type_ids = _ids_of(settings.blocking_link_types, link_types)
    done_statuses = {i: s for i, s in catalog.statuses.items() if s.category == "done"}
    dropped = settings.discarded_resolutions
    apps = {user.id for user in catalog.users.values() if user.is_app}
    candidates: dict[str, list[_Entry]] = {
        "blocking_link_types": [*link_types.values()],
        "blocked_statuses": [*catalog.statuses.values()],
        "discarded_resolutions": [*catalog.resolutions.values(), *done_statuses.values()],
        "bots": [*catalog.users.values()],
    }
    return FlowRules(
        blocked_ends={(type_id, _blocked_end(link_types[type_id])) for type_id in type_ids},
        blocked_status_ids=_ids_of(settings.blocked_statuses, catalog.statuses),
        discarded_resolution_ids=_dropped_ids(dropped, catalog.resolutions),
        # An id there is a resolution's, and a status may happen to have the same one.
        discarded_status_ids=_dropped_ids(
            dropped and [name for name in dropped if name not in catalog.resolutions], done_statuses
        ),
        bot_ids=apps | _ids_of(settings.bots or (), catalog.users),
        restart_in_backlog=settings.restart_in_backlog,
        unknown=[
            (setting, name)
            for setting, entries in candidates.items()
            for name in getattr(settings, setting) or ()
            if not any(_is_called(entry, name) for entry in entries)
        ],
    )


def speaks_of_waiting(link_type: LinkType) -> bool:
    """Tell whether one of the type's phrases is "depends on" or the like."""
    return any(_WAITING_PHRASE.search(text or "") for text in (link_type.inward, link_type.outward))


def _speaks_of_blocking(link_type: LinkType) -> bool:
    texts = link_type.name, link_type.inward, link_type.outward
    return any("block" in (text or "").casefold() for text in texts)


def _blocked_end(link_type: LinkType) -> str:
    return "outward" if _WAITING_PHRASE.search(link_type.outward or "") else "inward"


def _dropped_ids(names: Sequence[str] | None, entries: Mapping[str, _Entry]) -> set[str]:
    if names is None:
        return {i for i, entry in entries.items() if means_dropped(entry.name)}
    return _ids_of(names, entries)


def _ids_of(names: Iterable[str], entries: Mapping[str, _Entry]) -> set[str]:
    return {i for name in names for i, entry in entries.items() if _is_called(entry, name)}


def _is_called(entry: _Entry, name: str) -> bool:
    login = entry.login if isinstance(entry, User) else None
    return name == entry.id or fold_name(name) in [fold_name(n) for n in (entry.name, login) if n]
