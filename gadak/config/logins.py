"""Finding the login for a site. A flag beats the environment, which beats the config."""

import os
import subprocess

from gadak.base.errors import GadakError
from gadak.base.files import read_text
from gadak.config.addresses import site_url
from gadak.config.credentials import ClientCertificate, Login
from gadak.config.file import Config, SiteSection


def find_login(config: Config, section: SiteSection, site: str, user: str | None = None) -> Login:
    """Return the login for the Jira site at `site`."""
    is_configured_site = not section.url or site_url(section.url) == site
    return section_login(config, section, "JIRA", user, is_configured_site=is_configured_site)


def section_login(
    config: Config,
    section: SiteSection,
    prefix: str,
    user: str | None = None,
    *,
    is_configured_site: bool,
) -> Login:
    """Return the login from the variables that begin with `prefix`, or else from `section`."""
    if not is_configured_site:
        section = SiteSection()  # the config's login is for the config's site, and no other sees it
    user = user or environment_value(f"{prefix}_USER") or section.user
    token = environment_value(f"{prefix}_API_TOKEN") or stored_token(config, section)
    if user and not token:
        other = "run `gadak init`" if prefix == "JIRA" else "token_file in the config"
        raise GadakError(f"There is no token for {user}. Set {prefix}_API_TOKEN, or {other}.")
    return Login(user, token or None, client_certificate(config, section))


def environment_value(name: str) -> str:
    return os.environ.get(name, "").strip()


def client_certificate(config: Config, section: SiteSection) -> ClientCertificate | None:
    if not section.client_certificate:
        return None
    key_file = config.path_to(section.client_key) if section.client_key else None
    return ClientCertificate(config.path_to(section.client_certificate), key_file)


def stored_token(config: Config, section: SiteSection) -> str:
    """Return the token that the config points to, or an empty text if it points to none."""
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
    """Run a command in the shell, and return the first line that it prints."""
    # Its stderr stays open, so that a password manager can ask for its passphrase.
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode or not done.stdout.strip():
        raise GadakError(f"token_command gave no token (exit status {done.returncode}).")
    return done.stdout.strip().splitlines()[0]
