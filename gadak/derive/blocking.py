"""When an issue was blocked, and by what. docs/DERIVE.md gives the rules."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from gadak.model.catalog import Catalog, Choice, LinkType, Status, User
from gadak.model.settings import FlowSettings
from gadak.text.folding import fold_name

OPEN_END = "9999"  # the end of a period that still lasts; it sorts after every time

# Jira's own type reads "A blocks B" outward, but some sites define "A is blocked by B" that way.
_WAITING_PHRASE = re.compile(r"blocked (by|on)|^(depends|is dependent|requires|needs|waits)", re.I)


class TimeSpan(NamedTuple):
    start: str
    end: str


class Block(NamedTuple):
    """One reason to count an issue as blocked, and a period in which it held."""

    cause: str  # `flag`, `link` or `status`
    blocker_key: str | None
    period: TimeSpan


class BlockedInterval(NamedTuple):
    """A row of `blocked_history`."""

    cause: str
    blocker_key: str | None
    valid_from: str
    valid_to: str | None
    counts_from: str | None


class FlowRules(NamedTuple):
    """`[flow]`, with its names looked up in the site's catalogs."""

    blocked_ends: Set[tuple[str, str]] = frozenset()  # link type id, direction from the blocked end
    blocked_status_ids: Set[str] = frozenset()
    discarded_resolution_ids: Set[str] = frozenset()
    discarded_status_ids: Set[str] = frozenset()
    bot_ids: Set[str] = frozenset()
    restart_in_backlog: bool = False
    unknown: Sequence[tuple[str, str]] = ()  # setting and name, of what the site does not have


NO_FLOW_RULES = FlowRules()


def flow_rules(settings: FlowSettings, catalog: Catalog) -> FlowRules:
    unknown: list[tuple[str, str]] = []

    def ids_of(
        setting: str, names: Iterable[str], entries: Mapping[str, Status | Choice | LinkType | User]
    ) -> set[str]:
        ids: set[str] = set()
        for name in names:
            found = {i for i, entry in entries.items() if _is_called(entry, name)}
            if not found:
                unknown.append((setting, name))
            ids |= found
        return ids

    link_types = catalog.link_types
    if settings.blocking_link_types is None:
        type_ids = {i for i, each in link_types.items() if "block" in (each.name or "").casefold()}
    else:
        type_ids = ids_of("blocking_link_types", settings.blocking_link_types, link_types)
    return FlowRules(
        {(type_id, _blocked_end(link_types[type_id])) for type_id in type_ids},
        ids_of("blocked_statuses", settings.blocked_statuses, catalog.statuses),
        ids_of("discarded_resolutions", settings.discarded_resolutions or (), catalog.resolutions),
        frozenset(),
        ids_of("bots", settings.bots or (), catalog.users)
        | {user.id for user in catalog.users.values() if user.is_app},
        settings.restart_in_backlog,
        unknown,
    )


def _is_called(entry: Status | Choice | LinkType | User, name: str) -> bool:
    return name == entry.id or fold_name(name) == fold_name(entry.name or "")


def _blocked_end(link_type: LinkType) -> str:
    return "outward" if _WAITING_PHRASE.search(link_type.outward or "") else "inward"


def blocked_history(
    blocks: Iterable[Block],
    unfinished: Sequence[TimeSpan],
    blockers: Mapping[str, Sequence[TimeSpan]],
) -> list[BlockedInterval]:
    """Cut each block to the time when the issue, and its blocker if it has one, was unfinished.

    `blockers` has the unfinished periods of the blocking issues that are in the mirror.
    """
    by_reason: dict[tuple[str, str | None], list[TimeSpan]] = {}
    for cause, blocker_key, period in blocks:
        periods = list(_overlaps([period], unfinished))
        if blocker_key:
            periods = list(_overlaps(periods, blockers.get(blocker_key, ())))
        by_reason.setdefault((cause, blocker_key), []).extend(periods)
    spans = [Block(*reason, p) for reason, periods in by_reason.items() for p in merged(periods)]
    spans.sort(key=lambda span: (span.period.start, span.cause, span.blocker_key or ""))

    rows, counted_until = [], ""
    for cause, blocker_key, (start, end) in spans:
        counts_from = max(start, counted_until) if end > counted_until else None
        counted_until = max(counted_until, end)
        valid_to = None if end == OPEN_END else end
        rows.append(BlockedInterval(cause, blocker_key, start, valid_to, counts_from))
    return rows


def _overlaps(periods: Iterable[TimeSpan], others: Sequence[TimeSpan]) -> Iterator[TimeSpan]:
    for period in periods:
        for other in others:
            start, end = max(period.start, other.start), min(period.end, other.end)
            if start < end:
                yield TimeSpan(start, end)


def merged(periods: Iterable[TimeSpan]) -> list[TimeSpan]:
    """Join the periods that touch or overlap, and return them in time order."""
    joined: list[TimeSpan] = []
    for period in sorted(periods):
        if joined and period.start <= joined[-1].end:
            joined[-1] = TimeSpan(joined[-1].start, max(joined[-1].end, period.end))
        else:
            joined.append(period)
    return joined
