"""Choosing the scope of a Jira sync from the config, the flags and pasted links."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from gadak.base.errors import GadakError, UsageError
from gadak.base.key_lists import split_keys
from gadak.config.addresses import site_url
from gadak.config.file import Config
from gadak.jql.links import PastedLink, read_link
from gadak.sources.jira.scope import Scope, all_of


class ScopeFlags(NamedTuple):
    """The scope flags as they were typed. Each of the last three may be a pasted link."""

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
