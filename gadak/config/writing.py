"""Writing the config for `gadak init`."""

from collections.abc import Sequence
from pathlib import Path

import tomlkit

from gadak.base.atomic_write import atomic_write
from gadak.config.credentials import Login
from gadak.config.file import read_text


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
    with atomic_write(path.resolve()) as draft:
        draft.touch(mode=0o600, exist_ok=False)
        draft.write_text(text, "utf-8")
