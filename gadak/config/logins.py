"""Finding the login for a site. A flag beats the environment, which beats the config."""

import os
import subprocess

from gadak.base.errors import GadakError
from gadak.config.addresses import site_url
from gadak.config.credentials import Login
from gadak.config.file import Config, Site, read_text


def find_login(config: Config, section: Site, site: str, user: str | None = None) -> Login:
    is_ours = not section.url or site_url(section.url) == site
    return section_login(config, section, "JIRA", user, is_ours=is_ours)


def section_login(
    config: Config, section: Site, prefix: str, user: str | None = None, *, is_ours: bool
) -> Login:
    # The config's login is for the config's site, and is not offered to another.
    user = user or os.environ.get(f"{prefix}_USER", "").strip()
    user = user or (section.user if is_ours else None)
    token = os.environ.get(f"{prefix}_API_TOKEN", "").strip()
    token = token or (stored_token(config, section) if is_ours else "")
    if user and not token:
        other = "run `gadak init`" if prefix == "JIRA" else "token_file in the config"
        raise GadakError(f"There is no token for {user}. Set {prefix}_API_TOKEN, or {other}.")
    return Login(user, token or None)


def stored_token(config: Config, section: Site) -> str:
    if section.password:
        return section.password
    if section.token_command:
        return run_token_command(section.token_command)
    if not section.token_file:
        return ""
    file = config.path_to(section.token_file)
    if not (token := read_text(file).strip()):
        raise GadakError(f"{file} is empty. Put the token in it, or run `gadak init`.")
    return token


def run_token_command(command: str) -> str:
    # Through the shell, as git runs its helpers; stderr stays open for a password prompt.
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode or not done.stdout.strip():
        raise GadakError(f"token_command gave no token (exit status {done.returncode}).")
    return done.stdout.strip().splitlines()[0]
