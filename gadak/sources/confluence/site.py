"""Logging in to Confluence, telling Cloud from Data Center, and finding the spaces."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from gadak.base.errors import GadakError
from gadak.config.addresses import is_gateway
from gadak.sources.confluence import cloud
from gadak.sources.confluence.datacenter import DataCenterWiki
from gadak.sources.confluence.dialect import WikiDialect
from gadak.sources.confluence.payloads import Space
from gadak.sources.errors import (
    LoginError,
    LoginPageError,
    MissingScopeError,
    RefusedError,
    unless_refused,
)
from gadak.sources.http import Client

LOGIN_ADVICE = (
    "Cloud needs CONFLUENCE_USER (your e-mail) and CONFLUENCE_API_TOKEN;"
    " Data Center needs the token alone."
)
_OBJECT = TypeAdapter(dict[str, Any])


class FoundSpaces(NamedTuple):
    spaces: list[Space]
    lost: dict[str, str]  # what to tell the user, by each key that the site does not show


def check_login(client: Client) -> None:
    """Raise unless the site knows the account. It often takes a wrong token for none at all."""
    if not client.login.token:
        return
    try:
        user = unless_refused(lambda: client.get("/rest/api/user/current", _OBJECT))
    except MissingScopeError:
        if is_gateway(client.base):
            return  # Only a valid token gets this answer, and nothing else needs that scope.
        raise
    except RefusedError as refusal:
        evidence = f"HTTP {refusal.status}: {refusal.detail}"
        message = f"The login to {client.base} failed ({evidence}). {LOGIN_ADVICE}"
        raise LoginError(message, refusal.status) from refusal
    if user is not None and user.get("type", "known") != "known":
        raise LoginError(
            f"The login to {client.base} failed (HTTP 200, as an anonymous user): the token is"
            f" wrong or has expired. {LOGIN_ADVICE}"
        )


def log_in(client: Client) -> WikiDialect:
    """Check the login, and return the dialect that the site speaks."""
    check_login(client)
    if is_gateway(client.base):
        _find_api_at_gateway(client)
        return cloud.CloudWiki(client)
    # Data Center may answer an unknown path with a web page.
    with suppress(RefusedError, LoginPageError):
        if _has_cloud_api(client):
            return cloud.CloudWiki(client)
    return DataCenterWiki(client)


def _has_cloud_api(client: Client) -> bool:
    return "results" in client.get(f"{cloud.API}/spaces", _OBJECT, limit=1)


def _find_api_at_gateway(client: Client) -> None:
    """Atlassian's documents give the gateway's paths both with /wiki and without."""
    try:
        _has_cloud_api(client)
    except (RefusedError, MissingScopeError) as refusal:
        client.move_to(client.base.removesuffix("/wiki"))
        try:
            _has_cloud_api(client)
        except RefusedError:
            raise refusal from None


def find_spaces(
    client: Client, dialect: WikiDialect, site: str, keys: Sequence[str]
) -> FoundSpaces:
    """Look up the configured spaces. Raise if there is none of them."""
    listed = unless_refused(lambda: dialect.spaces(keys))
    if listed is None and isinstance(dialect, DataCenterWiki):
        return FoundSpaces([Space(key=key) for key in keys], {})  # Listing their pages will tell.
    matches = {key: _space_called(key, listed or ()) for key in keys}
    spaces = {space.key: space for space in matches.values() if space}
    lost = {}
    if missing := [key for key, space in matches.items() if space is None]:
        visible = [space.alias or space.key for space in unless_refused(dialect.spaces) or ()]
        who = "this account" if client.login.token else "anonymous users"
        if not (visible or spaces):
            raise LoginError(f"{site} shows no space to {who}, so it needs a login. {LOGIN_ADVICE}")
        lost = {
            key: f"{site} shows no space {key} to {who}. {_advice(key, visible)}" for key in missing
        }
    if not spaces:
        raise GadakError(" ".join(lost.values()))
    return FoundSpaces(list(spaces.values()), lost)


def _space_called(key: str, spaces: Sequence[Space]) -> Space | None:
    """Find the space that the site answered with, though under an alias or in another case."""
    for spell in (str, str.casefold):
        for space in spaces:
            for name in filter(None, (space.key, space.alias)):
                if spell(name) == spell(key):
                    return space.model_copy(update={"key": name})
    return None


def _advice(key: str, visible: Sequence[str]) -> str:
    spellings = {name.casefold(): name for name in visible}
    if close := difflib.get_close_matches(key.casefold(), spellings, 1):
        return f"Did you mean {spellings[close[0]]}? Correct `spaces` under [confluence]."
    return "Check its key and your permissions, or take it out of `spaces` under [confluence]."
