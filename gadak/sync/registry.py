"""The sources that gadak knows. `sync` and `verify` go through this list, in its order."""

import json
import sqlite3
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from gadak.base.errors import UsageError
from gadak.base.progress import Progress
from gadak.config.addresses import jira_address
from gadak.config.file import Config
from gadak.sources.jira.scope import Scope
from gadak.sync import sites
from gadak.sync.jira import sync_jira
from gadak.sync.outcome import Outcome
from gadak.sync.steps import Options

Run = Callable[[sqlite3.Connection, Options, Progress], Outcome]


class Request(NamedTuple):
    """The config, and the flags that are Jira's."""

    config: Config
    url: str | None = None
    user: str | None = None
    projects: Sequence[str] = ()
    jql: str | None = None


class SourceKind(NamedTuple):
    name: str  # `items.source_id`
    is_configured: Callable[[Request], bool]
    # Checks the settings, and gives one run. A scope from `sync_state` replaces the configured one.
    prepare: Callable[[Request, str | None], Run]


def _has_jira(request: Request) -> bool:
    return bool(jira_address(request.config, request.url) or _narrows_jira(request))


def _narrows_jira(request: Request) -> bool:
    return bool(request.projects or request.jql)


def _jira(request: Request, stored: str | None) -> Run:
    config, url, user, projects, jql = request
    scope = Scope.from_json(stored) if stored else sites.jira_scope(config, projects, jql)
    source = sites.jira_source(config, scope, url=url, user=user)
    return lambda db, options, progress: sync_jira(db, source, config, options, progress)


def _has_confluence(request: Request) -> bool:
    return bool(request.config.confluence.spaces or request.config.confluence.url)


def _confluence(request: Request, stored: str | None) -> Run:
    from gadak.sync.confluence import sync_confluence

    config = request.config
    spaces = json.loads(stored)["spaces"] if stored else config.confluence.spaces
    source = sites.confluence_source(config, spaces, jira_url=request.url, user=request.user)
    return lambda db, options, progress: sync_confluence(db, source, options, progress)


def _has_mode(request: Request) -> bool:
    return bool(request.config.mode.workspace or request.config.mode.url)


def _mode(request: Request, stored: str | None) -> Run:
    from gadak.sync.mode import sync_mode

    mode = request.config.mode
    excluded = json.loads(stored)["exclude_spaces"] if stored else mode.exclude_spaces
    source = sites.mode_source(mode, excluded)
    return lambda db, options, progress: sync_mode(db, source, options, progress)


SOURCES = (
    SourceKind("jira", _has_jira, _jira),
    SourceKind("confluence", _has_confluence, _confluence),
    SourceKind("mode", _has_mode, _mode),
)


def choose(request: Request, name: str | None, mirrored: Collection[str] = ()) -> list[SourceKind]:
    """The source of that name, else all that are configured or `mirrored`."""
    if name is None:
        chosen = [s for s in SOURCES if s.name in mirrored or s.is_configured(request)]
        return chosen or [SOURCES[0]]  # which says how to set it up
    known = {source.name: source for source in SOURCES}
    if not (source := known.get(name.strip().lower())):
        raise UsageError(f"There is no source {name}. Choose from: {', '.join(known)}.")
    if source.name != "jira" and _narrows_jira(request):
        raise UsageError(f"--project and --jql are for Jira, not for {source.name}.")
    return [source]
