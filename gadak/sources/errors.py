"""How a request can fail. The kind decides what is tried next."""

from collections.abc import Callable
from typing import TypeVar

from gadak.base.errors import GadakError

T = TypeVar("T")


class LoginError(GadakError):
    """The site does not accept the credential. Never retried: that can lock an account."""

    def __init__(self, message: str, status: int = 401) -> None:
        super().__init__(message)
        self.status = status


class LoginPageError(LoginError):
    """Something in front of the site answered in its place."""


class RefusedError(GadakError):
    """A 4xx answer, which asking again will not change."""

    def __init__(self, message: str, status: int, detail: str) -> None:
        super().__init__(message)
        self.status, self.detail = status, detail


class TransientError(GadakError):
    """A fault that may pass."""

    attempts = 1

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnreachableError(TransientError):
    attempts = 4


class BusyError(TransientError):
    """The site is limiting requests, or is down for now."""

    attempts = 7


class ServerError(TransientError):
    """A timeout, a server error or a broken reply. Asking for less often helps."""

    attempts = 5


def unless_refused(ask: Callable[[], T], *statuses: int) -> T | None:
    """None if the site answers with one of these, by default 404."""
    try:
        return ask()
    except RefusedError as refusal:
        if refusal.status not in (statuses or (404,)):
            raise
        return None
