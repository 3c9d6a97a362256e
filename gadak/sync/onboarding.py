"""Trying a login for `gadak init`."""

from collections.abc import Callable
from contextlib import closing

from gadak.config.credentials import Login
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource


def visible_projects(site: str, login: Login, notify: Callable[[str], None]) -> list[str]:
    """Raises unless the site answers and takes the login."""
    with closing(JiraSource(site, login, Scope())) as source:
        source.connect(notify)
        who = f"as {source.account.name or login.user}" if login.token else "without a login"
        notify(f"Reached {site} ({source.dialect.name}) {who}.")
        return sorted(project.key for project in source.catalogs.projects() if project.key)
