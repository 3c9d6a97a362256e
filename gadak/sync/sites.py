"""Setting up each source. A flag beats the environment, which beats the config."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gadak.base.errors import UsageError
from gadak.config.addresses import jira_address, origin, site_url, wiki_url
from gadak.config.credentials import Login
from gadak.config.file import Config, Mode
from gadak.config.logins import client_certificate, environment_value, find_login, section_login
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource

if TYPE_CHECKING:
    from gadak.sources.confluence.source import ConfluenceSource
    from gadak.sources.mode.source import ModeSource


def jira_source(
    config: Config,
    scope: Scope,
    *,
    url: str | None = None,
    user: str | None = None,
) -> JiraSource:
    jira = config.jira
    if not (address := jira_address(config, url)):
        raise UsageError("No site is set. Run `gadak init`, set JIRA_URL, or pass --url.")
    site = site_url(address)
    login = find_login(config, jira, site, user)
    return JiraSource(site, login, scope, workers=jira.workers, timeout=jira.timeout)


def confluence_source(
    config: Config,
    spaces: Sequence[str],
    *,
    jira_url: str | None = None,
    user: str | None = None,
    jira_login: Login | None = None,
) -> "ConfluenceSource":
    """Set up the wiki. The keyword arguments are Jira's, which a wiki on its host shares."""
    from gadak.sources.confluence.source import ConfluenceSource  # Jira alone needs none of it.

    wiki = config.confluence
    if not spaces:
        raise UsageError('No space is set. Add spaces = ["KEY"] under [confluence] in the config.')
    jira = site_url(address) if (address := jira_address(config, jira_url)) else ""
    address = os.environ.get("CONFLUENCE_URL") or wiki.url or (jira and f"{jira}/wiki")
    if not address:
        raise UsageError("No wiki is set. Set `url` under [confluence], or CONFLUENCE_URL.")
    site = wiki_url(address)
    login = section_login(
        config, wiki, "CONFLUENCE", is_configured_site=not wiki.url or wiki_url(wiki.url) == site
    )
    if jira and origin(jira) == origin(site):
        certificate = login.certificate or client_certificate(config, config.jira)
        if not login.token:
            login = jira_login or find_login(config, config.jira, jira, user)
        login = replace(login, certificate=certificate or login.certificate)
    return ConfluenceSource(site, login, spaces, workers=wiki.workers, timeout=wiki.timeout)


def mode_source(mode: Mode, exclude_spaces: Sequence[str]) -> "ModeSource":
    from gadak.sources.mode.source import LOGIN_ADVICE, RATE_LIMIT, URL, ModeSource

    workspace = (mode.workspace or "").lower()
    if not re.fullmatch(r"[\w-]+", workspace):
        raise UsageError(
            f'Set `workspace` under [mode] to the name alone: "acme" for {URL}/acme/reports/….'
        )
    if "@" in (address := mode.url or URL):
        raise UsageError(f"The address has a login in it. {LOGIN_ADVICE}")
    url = origin(site_url(address))
    token, secret = environment_value("MODE_API_TOKEN"), environment_value("MODE_API_SECRET")
    if not (token and secret):
        raise UsageError(f"Mode needs a login. {LOGIN_ADVICE}")
    login = Login(token, secret)
    return ModeSource(
        url, workspace, login, exclude_spaces, rate_limit=RATE_LIMIT, timeout=mode.timeout
    )
