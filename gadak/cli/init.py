"""`gadak init`."""

import sys
from contextlib import closing
from typing import Annotated

import typer
from typer import Option

from gadak.base import mirror_file
from gadak.base.errors import UsageError
from gadak.base.key_lists import split_keys
from gadak.cli import options
from gadak.cli.messages import quoted, say

MAX_PROJECTS_SHOWN = 40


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
    client_certificate: Annotated[
        str | None, Option(metavar="FILE", help="A PEM certificate, for a site that asks for one.")
    ] = None,
    client_key: Annotated[
        str | None, Option(metavar="FILE", help="Its private key, if that is in another file.")
    ] = None,
    _verbose: options.Verbose = False,
    db: options.Db = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Ask for the site, login and projects, try all that a sync needs, and write the config."""
    from gadak.config import addresses
    from gadak.config.setup import LoginFlags, Setup
    from gadak.sync.onboarding import Trial

    flags = LoginFlags(user, token_command, save_token, client_certificate, client_key)
    setup = Setup(config_file, flags)
    # Someone who gives the site as a flag is a script, or knows the other flags too.
    is_interactive = sys.stdin.isatty() and not url
    url = addresses.jira_address(setup.old, url)
    if is_interactive:
        url = typer.prompt("Jira site (any link into it will do)", url, err=True)
    if not url:
        raise UsageError("No site is given. Pass --url, or run `gadak init` in a terminal.")
    site = addresses.site_url(url)
    user = setup.default_user(site)
    if is_interactive:
        user = _ask("E-mail (Cloud), or nothing for a token that goes alone or no login", user)

    def ask_for_token() -> str:
        if not (is_interactive or (user and sys.stdin.isatty())):
            return ""
        return _ask("API token, or nothing to keep the present one or go without", hidden=True)

    login = setup.login(site, user, ask_for_token)
    keys = split_keys(projects or setup.kept_settings(site).projects)
    with closing(Trial(setup.old, site, login, say)) as trial:
        visible = trial.log_in()
        if is_interactive and not projects:
            keys = _ask_for_projects(visible, keys)
        trial.try_the_rest(keys)
    setup.write(site, login, keys)
    if setup.leaves_token_unsaved:
        say("The token in JIRA_API_TOKEN was not saved: keep it set, or add --save-token.")
    say(f"Wrote {setup.path}. Next: {_sync_command(config_file, db)}")


def _ask(question: str, default: str | None = None, *, hidden: bool = False) -> str:
    answer = typer.prompt(
        question, default or "", hide_input=hidden, show_default=bool(default), err=True
    )
    return str(answer).strip()


def _ask_for_projects(visible: list[str], default: list[str]) -> list[str]:
    more = ", ..." if len(visible) > MAX_PROJECTS_SHOWN else ""
    say(f"Projects: {', '.join(visible[:MAX_PROJECTS_SHOWN])}{more}")
    return split_keys(_ask("Projects to mirror, or nothing for all", ", ".join(default)))


def _sync_command(config_file: str | None, db: str | None) -> str:
    flags = {"--profile": mirror_file.profile(), "--config": config_file, "--db": db}
    given = [f"{flag} {quoted(value)}" for flag, value in flags.items() if value]
    return " ".join(["gadak sync", *given])
