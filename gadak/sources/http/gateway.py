"""Atlassian's gateway, the only place where scoped and service-account tokens are accepted."""

import logging
from collections.abc import Callable
from typing import Literal, TypeVar

from gadak.base.errors import TransientError
from gadak.config.addresses import gateway_of, is_gateway, origin
from gadak.config.credentials import is_loopback
from gadak.sources.http.client import Client
from gadak.sources.http.errors import LoginError, MissingScopeError, RefusedError, RetryableError

T = TypeVar("T")
Product = Literal["jira", "confluence"]

_log = logging.getLogger(__name__)


def ask_site_or_gateway(client: Client, product: Product, ask: Callable[[], T]) -> T:
    """Call `ask`. If a Cloud site refuses the token, move to the gateway and call it again."""
    try:
        return ask()
    except LoginError as refusal:
        if not (gateway := _gateway_address(client, product)):
            raise
        _log.info("%s refused the token, so trying Atlassian's gateway", client.base)
        client.move_to(gateway)
        try:
            return ask()
        except MissingScopeError:
            raise
        except (LoginError, RefusedError):
            raise refusal from None  # it names the address that the user knows
        except RetryableError as outage:
            message = f"{refusal} A scoped token needs Atlassian's gateway, which failed: {outage}"
            raise TransientError(message) from outage


def _gateway_address(client: Client, product: Product) -> str | None:
    """Return the site's address at its cloud's gateway, or None if it has no known one."""
    if not client.login.token or is_loopback(client.base) or is_gateway(client.base):
        return None
    if not (gateway := gateway_of(client.base)):
        return None
    match client.get_anonymously(f"{origin(client.base)}/_edge/tenant_info"):
        case {"cloudId": str(cloud_id)} if cloud_id.replace("-", "").isalnum():
            address = f"{gateway}/{product}/{cloud_id}"
            return f"{address}/wiki" if product == "confluence" else address
    return None
