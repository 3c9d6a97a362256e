"""The sources that gadak can sync, and choosing among them."""

import json
import sqlite3
from collections.abc import Callable, Collection
from typing import NamedTuple

from gadak.base.errors import UsageError
from gadak.base.progress import Progress
from gadak.config.addresses import jira_address
from gadak.config.file import Config
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource
from gadak.sync.base import Options, Outcome
from gadak.sync.jira import jira_source, sync_jira
from gadak.sync.mode import mode_source, sync_mode
from gadak.sync.scope import ScopeFlags, check_links, choose_scope, unused_selection

Run = Callable[[sqlite3.Connection, Options, Progress], Outcome]


class SyncRequest(NamedTuple):
    """The config, and the flags that are Jira's."""

    config: Config
    url: str | None = None
    user: str | None = None
    scope: ScopeFlags = ScopeFlags()


class SourceKind(NamedTuple):
    """An entry of `SOURCES`."""

    name: str  # `items.source_id`
    is_configured: Callable[[SyncRequest], bool]
    # Checks the settings, and gives one run. A scope from `sync_state` replaces the configured one.
    prepare: Callable[[SyncRequest, str | None], Run]


def _has_jira(request: SyncRequest) -> bool:
    return bool(jira_address(request.config, request.url) or any(request.scope))


def open_jira(request: SyncRequest, stored_scope: str | None) -> JiraSource:
    """Set up the Jira source, in the scope from `sync_state` if one is given."""
    config, flags = request.config, request.scope
    scope = Scope.from_json(stored_scope) if stored_scope else choose_scope(config, flags)
    # If no site is set, a pasted link says which it is.
    address = jira_address(config, request.url) or next(iter(flags.links()), None)
    if address:
        check_links(flags, address)
    return jira_source(config, scope, url=address, user=request.user)


def _prepare_jira(request: SyncRequest, stored: str | None) -> Run:
    source, address = open_jira(request, stored), jira_address(request.config, request.url)
    is_chosen = stored or request.scope.jql or request.scope.filter or request.scope.board
    warning = unused_selection(address) if address and not is_chosen else None

    def run(db: sqlite3.Connection, options: Options, progress: Progress) -> Outcome:
        if warning:
            progress.note(f"warning: {warning}")
        return sync_jira(db, source, request.config, options, progress)

    return run


def _has_confluence(request: SyncRequest) -> bool:
    return bool(request.config.confluence.spaces or request.config.confluence.url)


def _prepare_confluence(request: SyncRequest, stored: str | None) -> Run:
    # This import takes a tenth of an idle sync of Jira, and most mirrors have no wiki.
    from gadak.sync.confluence import confluence_source, sync_confluence

    config = request.config
    spaces = json.loads(stored)["spaces"] if stored else config.confluence.spaces
    source = confluence_source(config, spaces, jira_url=request.url, user=request.user)
    return lambda db, options, progress: sync_confluence(db, source, options, progress)


def _has_mode(request: SyncRequest) -> bool:
    return bool(request.config.mode.workspace or request.config.mode.url)


def _prepare_mode(request: SyncRequest, stored: str | None) -> Run:
    mode = request.config.mode
    excluded = json.loads(stored)["exclude_spaces"] if stored else mode.exclude_spaces
    source = mode_source(mode, excluded)
    return lambda db, options, progress: sync_mode(db, source, options, progress)


SOURCES = (
    SourceKind("jira", _has_jira, _prepare_jira),
    SourceKind("confluence", _has_confluence, _prepare_confluence),
    SourceKind("mode", _has_mode, _prepare_mode),
)


def choose(
    request: SyncRequest, name: str | None, mirrored: Collection[str] = ()
) -> list[SourceKind]:
    """Return the source of that name or, without one, all that are configured or `mirrored`."""
    if name is None:
        chosen = [s for s in SOURCES if s.name in mirrored or s.is_configured(request)]
        return chosen or [SOURCES[0]]  # Jira's error then says how to set it up.
    source = source_named(name)
    if source.name != "jira" and any(request.scope):
        raise UsageError(
            f"--project, --jql, --filter and --board are for Jira, not for {source.name}."
        )
    return [source]


def source_named(name: str) -> SourceKind:
    known = {source.name: source for source in SOURCES}
    if not (source := known.get(name.strip().lower())):
        raise UsageError(f"There is no source {name}. Choose from: {', '.join(known)}.")
    return source
