import os
import sys
from typing import Annotated

import typer
from typer import Option

from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys
from gadak.cli import options
from gadak.cli.messages import quoted, say


def init(
    url: options.Url = None,
    user: options.User = None,
    projects: options.Projects = None,
    token_command: Annotated[
        str | None, Option(metavar="COMMAND", help="A command that prints the token.")
    ] = None,
    save_token: Annotated[
        bool, Option("--save-token", help="Keep $JIRA_API_TOKEN in a file that only you can read.")
    ] = False,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Ask for the site, login and projects, check them, and write the config."""
    from gadak.config import addresses, logins
    from gadak.config.credentials import Login
    from gadak.config.file import Config, config_path, load_config
    from gadak.config.writing import write_config
    from gadak.sources.jira.source import check_keys
    from gadak.sync import onboarding

    path = config_path(config_file)
    old = load_config(str(path)) if path.exists() else Config()
    # Someone who gives the site as a flag is a script, or knows the other flags too.
    asking = sys.stdin.isatty() and not url
    url = addresses.jira_address(old, url)
    if asking:
        url = typer.prompt("Jira site (any link into it will do)", url, err=True)
    if not url:
        raise UsageError("No site is given. Pass --url, or run `gadak init` in a terminal.")
    site = addresses.site_url(url)
    same_site = bool(old.jira.url) and addresses.site_url(old.jira.url or "") == site
    user = user or os.environ.get("JIRA_USER") or (old.jira.user if same_site else None)
    if asking:
        user = _ask("E-mail (Cloud), or nothing for a Data Center token or no login", user)
    token = logins.run_token_command(token_command) if token_command else None
    token = token or os.environ.get("JIRA_API_TOKEN", "").strip()
    if not token and sys.stdin.isatty() and (asking or user):
        token = _ask("API token, or nothing to keep the present one or go without", hidden=True)
        save_token = bool(token)
    token = token or (logins.stored_token(old, old.jira) if same_site else "")
    if user and not token:
        raise UsageError(f"There is no token for {user}. Set JIRA_API_TOKEN or --token-command.")
    login = Login(user or None, token or None)
    visible = onboarding.visible_projects(site, login, say)
    keys = split_keys(projects or (old.jira.projects if same_site else []))
    if asking and not projects:
        say(f"Projects: {', '.join(visible[:40])}{', ...' * (len(visible) > 40)}")
        keys = split_keys(_ask("Projects to mirror, or nothing for all", ", ".join(keys)))
    check_keys(site, login, keys, visible)
    write_config(path, site, login, keys, token_command, save_token=save_token)
    flags = "".join(
        f" --{n} {quoted(value)}" for n, value in (("config", config_file), ("db", db)) if value
    )
    if os.environ.get("JIRA_API_TOKEN", "").strip() and not (save_token or token_command):
        say("The token in JIRA_API_TOKEN was not saved: keep it set, or add --save-token.")
    say(f"Wrote {path}. Next: gadak sync{flags}")


def _ask(question: str, default: str | None = None, *, hidden: bool = False) -> str:
    answer = typer.prompt(
        question, default or "", hide_input=hidden, show_default=bool(default), err=True
    )
    return str(answer).strip()
