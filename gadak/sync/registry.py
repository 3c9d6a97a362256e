"""The sources that gadak knows: setting each one up, and syncing them in turn."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, NoReturn, Protocol
from urllib.parse import urlsplit

from gadak.base.errors import GadakError, TransientError, UsageError
from gadak.base.key_lists import split_keys
from gadak.base.progress import Progress
from gadak.config.addresses import jira_address, origin, site_url, wiki_url
from gadak.config.credentials import Login
from gadak.config.file import Config, Mode
from gadak.config.logins import client_certificate, environment_value, find_login, section_login
from gadak.sources.http.errors import NoSiteError, RefusedError
from gadak.sources.jira.scope import Scope, all_of
from gadak.sources.jira.source import JiraSource
from gadak.sync.engine import Options
from gadak.sync.jira import sync_jira
from gadak.sync.outcome import Outcome

if TYPE_CHECKING:
    from gadak.sources.confluence.source import ConfluenceSource
    from gadak.sources.mode import ModeSource


def jira_source(
    config: Config,
    scope: Scope,
    *,
    url: str | None = None,
    user: str | None = None,
) -> JiraSource:
    jira = config.jira
    if not (address := jira_address(config, url)):
        raise UsageError("No site is set. Run `gadak init`, set JIRA_URL, or pass --url.")
    site = site_url(address)
    login = find_login(config, jira, site, user)
    return JiraSource(site, login, scope, workers=jira.workers, timeout=jira.timeout)


def confluence_source(
    config: Config,
    spaces: Sequence[str],
    *,
    jira_url: str | None = None,
    user: str | None = None,
    jira_login: Login | None = None,
) -> "ConfluenceSource":
    """Set up the wiki. The keyword arguments are Jira's, which a wiki on its host shares."""
    from gadak.sources.confluence.source import ConfluenceSource  # Jira alone needs none of it.

    wiki = config.confluence
    if not spaces:
        raise UsageError('No space is set. Add spaces = ["KEY"] under [confluence] in the config.')
    jira = site_url(address) if (address := jira_address(config, jira_url)) else ""
    address = os.environ.get("CONFLUENCE_URL") or wiki.url or (jira and f"{jira}/wiki")
    if not address:
        raise UsageError("No wiki is set. Set `url` under [confluence], or CONFLUENCE_URL.")
    site = wiki_url(address)
    login = section_login(
        config, wiki, "CONFLUENCE", is_configured_site=not wiki.url or wiki_url(wiki.url) == site
    )
    if jira and origin(jira) == origin(site):
        certificate = login.certificate or client_certificate(config, config.jira)
        if not login.token:
            login = jira_login or find_login(config, config.jira, jira, user)
        login = replace(login, certificate=certificate or login.certificate)
    return ConfluenceSource(site, login, spaces, workers=wiki.workers, timeout=wiki.timeout)


def mode_source(mode: Mode, exclude_spaces: Sequence[str]) -> "ModeSource":
    from gadak.sources.mode import LOGIN_ADVICE, RATE_LIMIT, URL, ModeSource

    workspace = (mode.workspace or "").lower()
    if not re.fullmatch(r"[\w-]+", workspace):
        raise UsageError(
            f'Set `workspace` under [mode] to the name alone: "acme" for {URL}/acme/reports/….'
        )
    if "@" in (address := mode.url or URL):
        raise UsageError(f"The address has a login in it. {LOGIN_ADVICE}")
    url = origin(site_url(address))
    token, secret = environment_value("MODE_API_TOKEN"), environment_value("MODE_API_SECRET")
    if not (token and secret):
        raise UsageError(f"Mode needs a login. {LOGIN_ADVICE}")
    login = Login(token, secret)
    return ModeSource(
        url, workspace, login, exclude_spaces, rate_limit=RATE_LIMIT, timeout=mode.timeout
    )


class ScopeFlags(NamedTuple):
    """As they were typed. Each of the last three may be a pasted link."""

    projects: Sequence[str] = ()
    jql: str | None = None
    filter: str | None = None
    board: str | None = None

    def links(self) -> list[str]:
        texts = (text.strip().strip("<>") for text in (self.jql, self.filter, self.board) if text)
        return [text for text in texts if text.lower().startswith(("http://", "https://"))]


def choose_scope(config: Config, flags: ScopeFlags) -> Scope:
    """Any flag replaces the whole of the config's scope, as someone who types it expects."""
    jira = config.jira
    for name in ("filter", "board"):
        if (given := getattr(flags, name)) is not None and not given.strip():
            raise UsageError(f"--{name} is empty. Give the {name}'s name, id or link.")
    excluded = jira.exclude_projects
    if any(flags):
        excluded = [key for key in excluded if key not in split_keys(flags.projects)]
    else:
        flags = ScopeFlags(jira.projects, jira.jql, jira.filter, jira.board)
    if flags.links():
        flags = _follow_links(flags)
    saved_filter, board = ((text or "").strip() or None for text in (flags.filter, flags.board))
    keys = split_keys(flags.projects)
    return Scope(tuple(keys), tuple(excluded), flags.jql or None, saved_filter, board)


def check_links(flags: ScopeFlags, address: str) -> None:
    """Refuse a link into another site, where the same id means another filter or board."""
    site = site_url(address)
    for link in flags.links():
        if urlsplit(site_url(link)).hostname != urlsplit(site).hostname:
            raise UsageError(
                f"The link leads to {site_url(link)}, but the site is {site}."
                " To mirror that other site, give it with --url, and a file of its own with --db."
            )


def unused_selection(address: str) -> str | None:
    """Return a warning if the site's address is a link to a search, filter or board."""
    from gadak.jql.links import read_link

    if "?" not in address and "/board" not in address:
        return None
    with suppress(GadakError):
        if link := read_link(address if "://" in address else f"https://{address}"):
            what, flag = "a search", "--jql"
            if link.board or link.filter:
                noun = "board" if link.board else "filter"
                what, flag = f"{noun} {link.board or link.filter}", f"--{noun}"
            return (
                f"The address is a link to {what}, but only its site is used, so that is not the"
                f" scope. To mirror just those issues, give the link to {flag}."
            )
    return None


def _follow_links(flags: ScopeFlags) -> ScopeFlags:
    """Put what each link selects in its place, whichever flag it was given to."""
    from gadak.jql.links import PastedLink, read_link

    plain = (
        PastedLink(jql=flags.jql),
        PastedLink(filter=flags.filter),
        PastedLink(board=flags.board),
    )
    typed = flags.jql, flags.filter, flags.board
    parts = [read_link(text or "") or part for text, part in zip(typed, plain, strict=True)]
    filters = [part.filter for part in parts if part.filter]
    boards = [part.board for part in parts if part.board]
    if len(filters) > 1 or len(boards) > 1:
        raise UsageError("A scope can have one filter and one board, and the links name more.")
    jql = all_of(part.jql for part in parts)
    return ScopeFlags(flags.projects, jql, next(iter(filters), None), next(iter(boards), None))


Run = Callable[[sqlite3.Connection, Options, Progress], Outcome]


class Request(NamedTuple):
    """The config, and the flags that are Jira's."""

    config: Config
    url: str | None = None
    user: str | None = None
    scope: ScopeFlags = ScopeFlags()


class SourceKind(NamedTuple):
    name: str  # `items.source_id`
    is_configured: Callable[[Request], bool]
    # Checks the settings, and gives one run. A scope from `sync_state` replaces the configured one.
    prepare: Callable[[Request, str | None], Run]


def _has_jira(request: Request) -> bool:
    return bool(jira_address(request.config, request.url) or any(request.scope))


def open_jira(request: Request, stored_scope: str | None) -> JiraSource:
    """Set up the Jira source, in the scope from `sync_state` if one is given."""
    config, flags = request.config, request.scope
    scope = Scope.from_json(stored_scope) if stored_scope else choose_scope(config, flags)
    # If no site is set, a pasted link says which it is.
    address = jira_address(config, request.url) or next(iter(flags.links()), None)
    if address:
        check_links(flags, address)
    return jira_source(config, scope, url=address, user=request.user)


def _jira(request: Request, stored: str | None) -> Run:
    source, address = open_jira(request, stored), jira_address(request.config, request.url)
    is_chosen = stored or request.scope.jql or request.scope.filter or request.scope.board
    warning = unused_selection(address) if address and not is_chosen else None

    def run(db: sqlite3.Connection, options: Options, progress: Progress) -> Outcome:
        if warning:
            progress.note(f"warning: {warning}")
        return sync_jira(db, source, request.config, options, progress)

    return run


def _has_confluence(request: Request) -> bool:
    return bool(request.config.confluence.spaces or request.config.confluence.url)


def _confluence(request: Request, stored: str | None) -> Run:
    from gadak.sync.confluence import sync_confluence

    config = request.config
    spaces = json.loads(stored)["spaces"] if stored else config.confluence.spaces
    source = confluence_source(config, spaces, jira_url=request.url, user=request.user)
    return lambda db, options, progress: sync_confluence(db, source, options, progress)


def _has_mode(request: Request) -> bool:
    return bool(request.config.mode.workspace or request.config.mode.url)


def _mode(request: Request, stored: str | None) -> Run:
    from gadak.sync.mode import sync_mode

    mode = request.config.mode
    excluded = json.loads(stored)["exclude_spaces"] if stored else mode.exclude_spaces
    source = mode_source(mode, excluded)
    return lambda db, options, progress: sync_mode(db, source, options, progress)


SOURCES = (
    SourceKind("jira", _has_jira, _jira),
    SourceKind("confluence", _has_confluence, _confluence),
    SourceKind("mode", _has_mode, _mode),
)


def choose(request: Request, name: str | None, mirrored: Collection[str] = ()) -> list[SourceKind]:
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


class SyncOne(Protocol):
    def __call__(self, source: str, *, is_first: bool) -> Outcome:
        """Sync one source. `is_first` is true until a run of it has reached its end."""


def run_each(
    sync_one: SyncOne, sources: Sequence[str], say: Callable[[str], None]
) -> list[Outcome]:
    """Return the outcomes of the sources that ran to their end."""
    outcomes = []
    for source in sources:
        try:
            outcomes.append(sync_one(source, is_first=True))
        except GadakError as error:
            if len(sources) == 1:
                raise
            say(f"gadak: {source}: {error}")
    return outcomes


def watch(
    sync_one: SyncOne, sources: Sequence[str], say: Callable[[str], None], interval: float
) -> NoReturn:
    """Keep syncing through faults that may pass. Raise when every source has a lasting one.

    Waiting cannot mend a lasting fault, and repeating a refused login can lock the account.
    """
    watched, finished_once = list(sources), set()
    while True:
        for source in list(watched):
            prefix = f"gadak: {source}:" if len(sources) > 1 else "gadak:"
            try:
                sync_one(source, is_first=source not in finished_once)
                finished_once.add(source)
            except GadakError as error:
                if _may_pass(error, has_worked=source in finished_once):
                    say(f"{prefix} {error} Trying again in {interval:g} s.")
                    continue
                watched.remove(source)
                if not watched:
                    raise
                say(f"{prefix} {error} Going on without {source}.")
        time.sleep(interval)


def _may_pass(error: GadakError, *, has_worked: bool) -> bool:
    """A site that is not found has a wrong address or, if it has worked, is being restarted."""
    is_not_found = isinstance(error, NoSiteError) or (
        isinstance(error, RefusedError) and error.status == 404
    )
    return isinstance(error, TransientError) or (is_not_found and has_worked)
