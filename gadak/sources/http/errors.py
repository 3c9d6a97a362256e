"""The ways in which a request can fail. The kind decides what is tried next."""

from collections.abc import Callable
from typing import TypeVar

from gadak.base.errors import GadakError, TransientError

T = TypeVar("T")


class LoginError(GadakError):
    """The site does not accept the login. It is never retried, since that can lock an account."""

    def __init__(self, message: str, status: int = 401, evidence: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.evidence = evidence or f"HTTP {status}"  # the status, and the server's own words


class MissingScopeError(LoginError):
    """The token is valid, but lacks the scope for this request. Other requests may work."""


class LoginPageError(LoginError, TransientError):
    """Something in front of the site, such as single sign-on or a proxy, answered in its place.

    The site has not seen the login, and the page often goes away when a VPN comes back.
    """


class RefusedError(GadakError):
    """The site answered with a 4xx status, which asking again will not change."""

    def __init__(self, message: str, status: int, detail: str) -> None:
        super().__init__(message)
        self.status = status
        self.detail = detail  # the server's own words


class NoSiteError(GadakError):
    """Something answers at the address, but not the product. It may be down for maintenance."""


class RetryableError(TransientError):
    """A failure after which the client sends the request again, up to `attempts` times in all."""

    attempts = 1

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # the seconds that the site asked us to wait


class UnreachableError(RetryableError):
    """No connection could be made."""

    attempts = 4


class BusyError(RetryableError):
    """The site is limiting requests, or is down for now."""

    attempts = 7


class ServerError(RetryableError):
    """A timeout, a server error or a broken reply. Asking for less at once often helps."""

    attempts = 5


class ReplyTooLargeError(ServerError):
    """The reply is past the size limit. Asking for less may help, but asking again will not."""

    attempts = 1


def unless_refused(ask: Callable[[], T], *statuses: int) -> T | None:
    """Call `ask`, and return None if the site answers with one of `statuses`, by default 404."""
    try:
        return ask()
    except RefusedError as refusal:
        if refusal.status not in (statuses or (404,)):
            raise
        return None
