"""The work behind `gadak init`: trying a login, and writing the config."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import tomlkit

from gadak.config import read_text
from gadak.drafts import draft_of
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource
from gadak.sources.login import Login


def visible_projects(site: str, login: Login, notify: Callable[[str], None]) -> list[str]:
    """Raises unless the site answers and takes the login."""
    with closing(JiraSource(site, login, Scope())) as source:
        source.connect(notify)
        who = f"as {source.account or login.user}" if login.token else "without a login"
        notify(f"Reached {site} ({source.dialect.name}) {who}.")
        return sorted(project.key for project in source.catalogs.projects() if project.key)


def write_config(
    path: Path,
    site: str,
    login: Login,
    projects: Sequence[str],
    token_command: str | None,
    *,
    save_token: bool,
) -> None:
    """Other settings and comments in the file stay as they are."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    document = tomlkit.parse(read_text(path) if path.exists() else "")
    jira = document.setdefault("jira", tomlkit.table())
    # A token that was kept for another site, or that is replaced now, must not linger.
    if token_command or save_token or jira.get("url") != site:
        jira.pop("token_file", None)
        jira.pop("token_command", None)
    jira["url"], jira["projects"] = site, list(projects)
    if login.user:
        jira["user"] = login.user
    else:
        jira.pop("user", None)
    if token_command:
        jira["token_command"] = token_command
    elif save_token and login.token:
        token_file = path.with_suffix(".token")
        _write_private(token_file, login.token + "\n")
        jira["token_file"] = token_file.name
    _write_private(path, tomlkit.dumps(document))


def _write_private(path: Path, text: str) -> None:
    with draft_of(path.resolve()) as draft:
        draft.touch(mode=0o600, exist_ok=False)
        draft.write_text(text, "utf-8")
