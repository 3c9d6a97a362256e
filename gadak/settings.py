"""Which site to call, and as whom. A flag beats the environment, which beats the config."""

import os
import re
import subprocess
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gadak.config import Config, Mode, Site, read_text
from gadak.errors import GadakError, UsageError
from gadak.key_lists import split_keys
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource
from gadak.sources.login import Login

if TYPE_CHECKING:
    from gadak.sources.confluence.source import ConfluenceSource
    from gadak.sources.mode.source import ModeSource

# Where an address from the browser's bar stops being the site's own.
_PAGE = re.compile(
    r"/(?:browse|secure|projects|issues|rest|plugins|servicedesk|login\.jsp"
    r"|jira/(?:software|core|servicedesk|your-work|for-you|dashboards))(?:/.*)?$"
)
_WIKI_PAGE = re.compile(r"/(?:spaces|display|pages|x|rest|api/v2|home|\w+\.action)(?:/.*)?$")


def site_url(text: str, prefix: str = "JIRA") -> str:
    """The site's address, from anything that may be pasted for it."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if "@" in text.partition("://")[2].partition("/")[0] or ("://" not in text and "@" in text):
        raise UsageError(
            f"The address has a login in it. Use {prefix}_USER and {prefix}_API_TOKEN for that."
        )
    if not host or parts.scheme not in ("http", "https") or re.search(r"\s", text):
        raise UsageError(f"{text} is not a site's address, such as https://example.atlassian.net.")
    netloc = parts.netloc.lower()
    if port == {"http": 80, "https": 443}[parts.scheme]:
        netloc = netloc.rpartition(":")[0]
    path = "" if host.endswith(".atlassian.net") else _PAGE.sub("", parts.path).rstrip("/")
    return f"{parts.scheme}://{netloc}{path}"


def jira_scope(config: Config, projects: Sequence[str] = (), jql: str | None = None) -> Scope:
    """Either flag replaces the whole of the config's scope, as someone typing it expects."""
    if projects or jql:
        keys = split_keys(projects)
        excluded = [key for key in config.jira.exclude_projects if key not in keys]
        return Scope(tuple(keys), tuple(excluded), jql or None)
    jira = config.jira
    return Scope(tuple(jira.projects), tuple(jira.exclude_projects), jira.jql or None)


def jira_address(config: Config, url: str | None = None) -> str | None:
    return url or os.environ.get("JIRA_URL") or config.jira.url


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


def wiki_url(text: str) -> str:
    site = urlsplit(site_url(text, "CONFLUENCE"))
    path = "/wiki" if site.netloc.endswith(".atlassian.net") else _WIKI_PAGE.sub("", site.path)
    return site._replace(path=path).geturl()


def confluence_source(
    config: Config, spaces: Sequence[str], *, jira_url: str | None = None, user: str | None = None
) -> "ConfluenceSource":
    """`jira_url` and `user` are Jira's flags."""
    from gadak.sources.confluence.source import ConfluenceSource  # a sync of Jira does without

    wiki = config.confluence
    if not spaces:
        raise UsageError('No space is set. Add spaces = ["KEY"] under [confluence] in the config.')
    jira = site_url(address) if (address := jira_address(config, jira_url)) else ""
    address = os.environ.get("CONFLUENCE_URL") or wiki.url or (jira and f"{jira}/wiki")
    if not address:
        raise UsageError("No wiki is set. Set `url` under [confluence], or CONFLUENCE_URL.")
    site = wiki_url(address)
    login = _login(config, wiki, "CONFLUENCE", is_ours=not wiki.url or wiki_url(wiki.url) == site)
    if not login.token and urlsplit(jira)[:2] == urlsplit(site)[:2]:
        login = find_login(config, config.jira, jira, user)
    return ConfluenceSource(site, login, spaces, workers=wiki.workers, timeout=wiki.timeout)


def mode_source(mode: Mode, exclude_spaces: Sequence[str]) -> "ModeSource":
    from gadak.sources.mode.source import LOGIN_ADVICE, PACE, URL, ModeSource

    workspace = (mode.workspace or "").lower()
    if not re.fullmatch(r"[\w-]+", workspace):
        raise UsageError(
            f'Set `workspace` under [mode] to the name alone: "acme" for {URL}/acme/reports/….'
        )
    if "@" in (address := mode.url or URL):
        raise UsageError(f"The address has a login in it. {LOGIN_ADVICE}")
    url = urlsplit(site_url(address))._replace(path="").geturl()
    token, secret = (os.environ.get(f"MODE_API_{name}", "").strip() for name in ("TOKEN", "SECRET"))
    if not (token and secret):
        raise UsageError(f"Mode needs a login. {LOGIN_ADVICE}")
    login = Login(token, secret)
    return ModeSource(url, workspace, login, exclude_spaces, pace=PACE, timeout=mode.timeout)


def find_login(config: Config, section: Site, site: str, user: str | None = None) -> Login:
    is_ours = not section.url or site_url(section.url) == site
    return _login(config, section, "JIRA", user, is_ours=is_ours)


def _login(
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
