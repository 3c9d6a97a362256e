"""Ask for the site, login and projects, try all that a sync needs, and write the config."""

import sys
from contextlib import closing

import typer

from gadak.base import mirror_file
from gadak.base.commands import Option, command
from gadak.base.errors import GadakError, UsageError
from gadak.base.key_lists import split_keys
from gadak.cli.common import options
from gadak.cli.common.messages import quoted, say
from gadak.cli.common.request_log import request_log
from gadak.config import addresses
from gadak.config.setup import LoginFlags, Setup
from gadak.sync.onboarding import Trial

MAX_PROJECTS_SHOWN = 40


@command(
    options.URL,
    options.USER,
    options.PROJECTS,
    Option("--token-command", metavar="COMMAND", help="A command that prints the token."),
    Option(
        "--save-token", type=bool, help="Keep $JIRA_API_TOKEN in a file that only you can read."
    ),
    Option(
        "--client-certificate",
        metavar="FILE",
        help="A PEM certificate, for a site that asks for one.",
    ),
    Option("--client-key", metavar="FILE", help="Its private key, if that is in another file."),
    options.VERBOSE,
    options.DB,
    options.CONFIG_FILE,
)
def run(
    url: str | None,
    user: str | None,
    projects: list[str] | None,
    token_command: str | None,
    save_token: bool,
    client_certificate: str | None,
    client_key: str | None,
    verbose: bool,
    db: str | None,
    config_file: str | None,
) -> None:
    flags = LoginFlags(user, token_command, save_token, client_certificate, client_key)
    setup = Setup(config_file, flags)
    # Someone who gives the site as a flag is a script, or knows the other flags too.
    is_interactive = sys.stdin.isatty() and not url
    url = addresses.jira_address(setup.old, url)
    if is_interactive:
        url = _ask("Jira site (any link into it will do)", url, required=True)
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
    with request_log(verbose), closing(Trial(setup.old, site, login, say)) as trial:
        visible = trial.log_in()
        if is_interactive and not projects:
            keys = _ask_for_projects(visible, keys)
        trial.try_the_rest(keys)
    setup.write(site, login, keys)
    if setup.leaves_token_unsaved:
        say("The token in JIRA_API_TOKEN was not saved: keep it set, or add --save-token.")
    say(f"Wrote {setup.path}. Next: {_sync_command(config_file, db)}")


def _ask(
    question: str, default: str | None = None, *, required: bool = False, hidden: bool = False
) -> str:
    default = default if required else default or ""  # With None, typer asks until it is answered.
    try:
        answer = typer.prompt(
            question, default, hide_input=hidden, show_default=bool(default), err=True
        )
    except typer.Abort:  # Ctrl-C, or the end of the input
        raise GadakError("Aborted!") from None
    return str(answer).strip()


def _ask_for_projects(visible: list[str], default: list[str]) -> list[str]:
    more = ", ..." if len(visible) > MAX_PROJECTS_SHOWN else ""
    say(f"Projects: {', '.join(visible[:MAX_PROJECTS_SHOWN])}{more}")
    return split_keys(_ask("Projects to mirror, or nothing for all", ", ".join(default)))


def _sync_command(config_file: str | None, db: str | None) -> str:
    flags = {"--profile": mirror_file.profile(), "--config": config_file, "--db": db}
    given = [f"{flag} {quoted(value)}" for flag, value in flags.items() if value]
    return " ".join(["gadak sync", *given])
