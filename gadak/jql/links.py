"""What a pasted link to Jira selects: a search, a saved filter, a board, a project or an issue."""

import re
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from gadak.base.errors import UsageError
from gadak.base.wording import jql_string
from gadak.jql.parser import parse
from gadak.model.issue_keys import is_issue_key

# Parameters by which a board's page shows only some of the board's issues.
_NARROWING = (
    *("quickFilter", "customFilter", "assignee", "label", "text", "search", "issueParent"),
    *("issueType", "sprint", "sprints", "selectedEpic", "selectedVersion"),
)


class PastedLink(NamedTuple):
    """What a link selects: at least one of JQL, a filter and a board."""

    jql: str | None = None
    filter: str | None = None  # its id
    board: str | None = None  # its id
    host: str = ""


def read_link(text: str) -> PastedLink | None:
    """Read a link, or return None if the text is not one.

    Raises UsageError for a link that does not say exactly which issues it shows.
    """
    address = text.strip().removeprefix("<").removesuffix(">")
    if not address.lower().startswith(("http://", "https://")):
        return None
    try:
        parts = urlsplit(address)
    except ValueError as error:
        raise UsageError(f"The link cannot be read: {error}.") from None
    host, path = parts.hostname or "", unquote(parts.path)
    given = {name: values[-1] for name, values in parse_qs(parts.query).items()}
    jql = given.get("jql") or given.get("jqlQuery")
    project = _find(r"/projects/([^/]+)", path)

    if board := given.get("rapidView") or _find(r"/boards?/(\d+)", path):
        if narrowing := [name for name in _NARROWING if name in given]:
            raise UsageError(
                f"The link shows only a part of board {board}, by {narrowing[0]}=, which gadak"
                " cannot follow. Take that out of the link, or say it in JQL."
            )
        return PastedLink(jql=jql, board=board, host=host)
    if jql:  # beside a filter, it is that filter as edited on the page
        return PastedLink(jql=_within(project, jql) if project else jql, host=host)
    if saved := given.get("filter") or given.get("requestId") or _find(r"/filter/(\d+)", path):
        if not saved.isdecimal():
            raise UsageError(
                f"The link names one of Jira's built-in filters ({saved}), whose JQL Jira does not"
                " give out. Copy the JQL from that page."
            )
        return PastedLink(filter=saved, host=host)
    if key := _find(r"/browse/([^/]+)", path) or _find(r"/issues/([^/]+-\d+)", path) or project:
        field = "key" if is_issue_key(key.upper()) else "project"
        return PastedLink(jql=f"{field} = {jql_string(key)}", host=host)
    raise UsageError(
        "The link names no search, filter, board, project or issue. Open one of those in Jira,"
        " and copy the address from the browser."
    )


def _find(pattern: str, path: str) -> str | None:
    found = re.search(pattern, path)
    return found[1] if found else None


def _within(project: str, jql: str) -> str:
    """Keep a search on a project's own page to that project, as the page does."""
    query = parse(jql)
    condition = f" AND ({jql[: query.order_start].strip()})" if query.condition else ""
    return f"project = {jql_string(project)}{condition} {jql[query.order_start :]}".rstrip()
