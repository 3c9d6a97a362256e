"""Finding what the defaults of `[flow]` may get wrong on this site, and the line that settles it.

A setting that the user has given, even as an empty list, gets no advice.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gadak.derive.flow_rules import FlowRules, flow_rules, speaks_of_waiting
from gadak.derive.resolutions import means_delivered, means_dropped
from gadak.model.catalog import Catalog
from gadak.model.settings import FlowSettings
from gadak.store.database import MEMBERS, array, column

ADVICE_CODES = ("unplaced_resolution", "dependency_links", "likely_bot")

# An account is likely a bot if it wrote this many of the sampled comments, and this share of
# them, and yet neither reported nor holds any issue. Every sync looks again, hence the sample.
_BOT_COMMENTS, _BOT_SHARE, _SAMPLED_COMMENTS = 30, 0.1, 10_000

_RESOLUTIONS_IN_USE = f"""
    SELECT resolution_id, count(*) FROM issue_rows
    WHERE status_category = 'done' AND resolution_id IN {MEMBERS} AND status_id NOT IN {MEMBERS}
    GROUP BY resolution_id ORDER BY 2 DESC, 1
"""
_LINK_TYPES_IN_USE = f"SELECT DISTINCT type_id FROM links WHERE type_id IN {MEMBERS} ORDER BY 1"
_COMMENTS_BY_AUTHOR = """
    SELECT author_id, count(*) FROM (
        SELECT item_id, author_id FROM comments ORDER BY rowid DESC LIMIT ?)
    WHERE item_id GLOB 'jira:*' GROUP BY author_id ORDER BY 2 DESC, 1
"""
_HAS_ISSUES = "SELECT 1 FROM issue_rows WHERE ? IN (assignee_id, reporter_id)"


class Advice(NamedTuple):
    code: str  # one of `ADVICE_CODES`
    names: str  # of the resolutions, link types or accounts in doubt
    lines: str  # to paste into the config
    issues: int | None = None


def flow_advice(db: sqlite3.Connection, catalog: Catalog, flow: FlowSettings) -> Iterator[Advice]:
    rules = flow_rules(flow, catalog)
    if flow.discarded_resolutions is None:
        yield from _unplaced_resolutions(db, catalog, rules)
    if flow.blocking_link_types is None:
        yield from _dependency_links(db, catalog, rules)
    if flow.bots is None:
        yield from _likely_bots(db, catalog, rules)


def _unplaced_resolutions(
    db: sqlite3.Connection, catalog: Catalog, rules: FlowRules
) -> Iterator[Advice]:
    names = {i: resolution.name or i for i, resolution in catalog.resolutions.items()}
    unplaced = [i for i, n in names.items() if not (means_dropped(n) or means_delivered(n))]
    params = [array(unplaced), array(rules.discarded_status_ids)]
    if unplaced and (counts := dict(db.execute(_RESOLUTIONS_IN_USE, params))):
        doubtful = [names[i] for i in counts]
        known = [names[i] for i in rules.discarded_resolution_ids]
        known += [catalog.statuses[i].name or i for i in rules.discarded_status_ids]
        lines = _lines("discarded_resolutions", [*sorted(known), *doubtful])
        yield Advice("unplaced_resolution", ", ".join(doubtful), lines, sum(counts.values()))


def _dependency_links(
    db: sqlite3.Connection, catalog: Catalog, rules: FlowRules
) -> Iterator[Advice]:
    types, blocking = catalog.link_types, sorted(type_id for type_id, _ in rules.blocked_ends)
    waiting = [i for i, each in types.items() if speaks_of_waiting(each) and i not in blocking]
    if waiting and (used := column(db, _LINK_TYPES_IN_USE, array(waiting))):
        names = {i: types[i].name or i for i in (*blocking, *used)}
        lines = _lines("blocking_link_types", names.values())
        yield Advice("dependency_links", ", ".join(names[i] for i in used), lines)


def _likely_bots(db: sqlite3.Connection, catalog: Catalog, rules: FlowRules) -> Iterator[Advice]:
    counts = dict(db.execute(_COMMENTS_BY_AUTHOR, [_SAMPLED_COMMENTS]))
    least = max(_BOT_COMMENTS, _BOT_SHARE * sum(counts.values()))
    names = [
        catalog.users[user_id].name or user_id
        for user_id, count in counts.items()
        if count >= least
        and user_id in catalog.users
        and user_id not in rules.bot_ids
        and not db.execute(_HAS_ISSUES, [user_id]).fetchone()
    ]
    if names:
        yield Advice("likely_bot", ", ".join(names), _lines("bots", names))


def _lines(setting: str, names: Iterable[str]) -> str:
    # A JSON list of texts is valid TOML too.
    return f"[flow]\n{setting} = {json.dumps(list(dict.fromkeys(names)), ensure_ascii=False)}"
