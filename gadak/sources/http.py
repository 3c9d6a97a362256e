"""The one HTTP client: retries, rate limits, login checks and plain words for what went wrong."""

import math
import os
import random
import re
import ssl
import threading
import time
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx
import orjson
import pydantic
import tenacity

from gadak.base import times
from gadak.base.errors import GadakError, TransientError
from gadak.base.version import __version__
from gadak.config.credentials import Login
from gadak.sources.errors import (
    BusyError,
    LoginError,
    LoginPageError,
    RefusedError,
    RetryableError,
    ServerError,
    UnreachableError,
)
from gadak.sources.pause import Pace, Pause

T = TypeVar("T")

MAX_REPLY_BYTES = 256 * 2**20
MAX_BACKOFF_SECONDS = 30
MAX_RETRY_AFTER_SECONDS = 600
TIMEOUTS_PER_REPLY = 10  # the timeout is for silence, and a reply that trickles is never silent

# Jira cuts long text in the middle of an emoji, and JSON parsers refuse the half that is left.
_ESCAPE = re.compile(rb"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.")


def loads(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return orjson.loads(_ESCAPE.sub(lambda m: rb"\ufffd" if m[1] else m[0], body))


def describe(error: Exception) -> str:
    """One line on why a payload could not be read."""
    if not isinstance(error, pydantic.ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the reply'}: {first['msg']}"


class Client:
    def __init__(
        self,
        base: str,
        login: Login,
        *,
        login_advice: str,
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
        pace: Pace | None = None,
    ) -> None:
        self.base, self.login, self.requests = base, login, 0
        self._date: str | None = None  # the Date header of the last reply
        self.pause, self._pace = Pause(), pace
        self.notify: Callable[[str], None] = lambda _text: None
        self._login_advice = login_advice
        self._longest_reply = timeout * TIMEOUTS_PER_REPLY
        self._counting = threading.Lock()
        headers = {"Accept": "application/json", "User-Agent": f"gadak/{__version__}"}
        try:
            # Redirects are not followed, so the token cannot be led to another host.
            self._http = httpx.Client(
                headers=headers | login.headers(base),
                timeout=httpx.Timeout(timeout, connect=min(timeout, 15)),
                verify=_certificates(),
                transport=transport,
                # Over plain HTTP, which is for loopback only, a proxy would read the token.
                trust_env=not (login.token and base.startswith("http://")),
            )
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            advice = "Check SSL_CERT_FILE, REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE and HTTPS_PROXY."
            raise GadakError(f"Cannot set up the connection: {error}. {advice}") from error

    def close(self) -> None:
        self.pause.cancel()
        self._http.close()

    def clock(self) -> datetime:
        """The site's time at its last reply, or ours if it did not say."""
        return parsedate_to_datetime(self._date) if self._date else times.now()

    def get(self, path: str, shape: pydantic.TypeAdapter[T], /, **params: Any) -> T:
        return self.request(path, lambda body: shape.validate_python(loads(body)), params=params)

    def post(self, path: str, shape: pydantic.TypeAdapter[T], json: Mapping[str, Any]) -> T:
        return self.request(path, lambda body: shape.validate_python(loads(body)), json=json)

    def get_anonymously(self, path: str) -> Any:
        """One attempt, without the credential. None if it brings no JSON."""
        request = self._http.build_request("GET", self.base + path)
        request.headers.pop("Authorization", None)
        self.requests += 1
        with suppress(httpx.HTTPError, ValueError):
            return self._http.send(request).raise_for_status().json()
        return None

    def request(
        self,
        path: str,
        read: Callable[[bytes], T],
        *,
        params: Mapping[str, Any] | None = None,
        json: Mapping[str, Any] | None = None,
        files: Mapping[str, Any] | None = None,
        attempts: int | None = None,
    ) -> T:
        """GET, or POST if there is a body. `attempts` limits the retries of a `ServerError`."""

        def give_up(state: tenacity.RetryCallState) -> bool:
            fault = _fault(state)
            limit = attempts if attempts and isinstance(fault, ServerError) else fault.attempts
            return state.attempt_number >= limit

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(RetryableError),
            stop=give_up,
            before_sleep=lambda state: self.back_off(_fault(state), state.attempt_number),
            sleep=lambda _seconds: None,  # the next attempt waits, along with every other worker
            reraise=True,
        )
        result: T = retrying(
            self._attempt, path, read, params=params or None, json=json, files=files
        )
        return result

    def back_off(self, fault: RetryableError, attempt: int = 1) -> None:
        backoff = min(2 ** (attempt - 1) * random.uniform(1, 1.25), MAX_BACKOFF_SECONDS)
        seconds = max(fault.retry_after, backoff)
        if self.pause.extend(seconds):
            self.notify(f"{fault} Waiting {seconds:.0f} s to retry.")

    def _attempt(self, path: str, read: Callable[[bytes], T], **sent: Any) -> T:
        if self._pace:
            self._pace.wait(self.pause)
        else:
            self.pause.wait()
        with self._counting:
            self.requests += 1
        method = "GET" if sent["json"] is None and sent["files"] is None else "POST"
        try:
            with self._http.stream(method, self.base + path, **sent) as reply:
                body = self._download(reply)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._network_error(error) from error
        self._date = reply.headers.get("Date")
        self._check_login(reply)
        self._check_status(reply, body, path)
        try:
            return read(body)
        except ValueError as error:
            cause = describe(error)
            raise ServerError(f"{self.base} sent a broken reply to {path} ({cause}).") from error

    def _download(self, reply: httpx.Response) -> bytes:
        chunks, size, deadline = [], 0, time.monotonic() + self._longest_reply
        for chunk in reply.iter_bytes():
            chunks.append(chunk)
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                limit = f"{MAX_REPLY_BYTES // 2**20} MiB"
                raise ServerError(f"{self.base} sent a reply larger than the limit of {limit}.")
            if time.monotonic() > deadline:
                raise ServerError(f"{self.base} took over {self._longest_reply:g} s for one reply.")
        return b"".join(chunks)

    def _network_error(self, error: Exception) -> GadakError:
        cause = self.login.redact(str(error)).rstrip(".") or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            advice = "If your company signs its own, point SSL_CERT_FILE at its CA bundle."
            return GadakError(f"The certificate of {self.base} is not trusted ({cause}). {advice}")
        if isinstance(error, httpx.ProxyError):
            return GadakError(
                f"The proxy would not reach {self.base} ({cause}). Check HTTPS_PROXY."
            )
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.InvalidURL):
            proxied = urllib.request.getproxies().keys() & {"all", self.base.partition(":")[0]}
            suspects = (
                "the address and the proxy settings" if proxied else "the address and network"
            )
            return UnreachableError(f"Cannot connect to {self.base} ({cause}). Check {suspects}.")
        if isinstance(error, httpx.TimeoutException):
            return ServerError(f"{self.base} timed out.")
        return ServerError(f"The connection to {self.base} broke ({cause}).")

    def _check_login(self, reply: httpx.Response) -> None:
        status, headers = reply.status_code, reply.headers
        if "CAPTCHA" in headers.get("X-Authentication-Denied-Reason", ""):
            advice = "Log in with a browser to clear the CAPTCHA."
            raise LoginError(
                f"{self.base} locked the account after failed logins. {advice}", status
            )
        if not self.login.token:
            if status == 401:
                raise LoginError(f"{self.base} needs a login. {self._login_advice}")
            return
        # A bad token is mostly answered with 200, as if nobody had tried to log in.
        denied = headers.get("X-Seraph-LoginReason", "").endswith(("_FAILED", "_DENIED"))
        anonymous = headers.get("X-AUSERNAME") == "anonymous" and status in (200, 400, 404)
        if status == 401 or denied or anonymous:
            cause = "the token is wrong or has expired"
            raise LoginError(
                f"The login to {self.base} failed: {cause}. {self._login_advice}", status
            )

    def _check_status(self, reply: httpx.Response, body: bytes, path: str) -> None:
        status = reply.status_code
        if status in (408, 429) or status >= 500:
            raise self._server_fault(status, _retry_after(reply.headers), body)
        if status == 407:
            raise GadakError(f"The proxy to {self.base} needs a login. Check HTTP_PROXY.")
        if 300 <= status < 400:
            target = reply.headers.get("Location", "").partition("?")[0]
            advice = "That is a login page (single sign-on or a proxy), or the site has moved."
            raise LoginPageError(f"{self.base} redirects to {target}. {advice}", status)
        if status in (200, 403) and body[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            advice = "That is usually the login page of single sign-on or a proxy, or a wrong URL."
            raise LoginPageError(f"{self.base} sent a web page in place of JSON. {advice}", status)
        if status >= 400:
            detail = self._detail(body) or reply.reason_phrase
            raise RefusedError(
                f"{self.base} refused {path} (HTTP {status}): {detail}.", status, detail
            )

    def _server_fault(self, status: int, wait: float, body: bytes) -> GadakError:
        if status == 429:
            cause = f"{self.base} is rate limiting requests (HTTP 429)."
        else:
            said = f": {detail}" if (detail := self._detail(body)) else ""
            cause = f"{self.base} failed with HTTP {status}{said}."
        if wait > MAX_RETRY_AFTER_SECONDS:
            return TransientError(
                f"{cause} It asks for {wait / 60:.0f} minutes of rest; sync then."
            )
        return (BusyError if status in (429, 503) else ServerError)(cause, wait)

    def _detail(self, body: bytes) -> str:
        """The server's own words for an error, if it sent any."""
        with suppress(ValueError, AttributeError, LookupError, TypeError):
            error = orjson.loads(body)
            said = " ".join(error.get("errorMessages") or ()) or error.get("message")
            said = said or error["errors"]["message"]
            return self.login.redact(said)[:300].rstrip(".")
        return ""


def _fault(state: tenacity.RetryCallState) -> RetryableError:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, RetryableError)
    return fault


def _retry_after(headers: httpx.Headers) -> float:
    value = headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        return seconds if math.isfinite(seconds := float(value)) else 0
    with suppress(ValueError, TypeError):
        # A date is by the server's clock, which need not agree with ours.
        now = parsedate_to_datetime(headers["Date"]) if "Date" in headers else times.now()
        return float((parsedate_to_datetime(value) - now).total_seconds())
    return 0


def _certificates() -> ssl.SSLContext | bool:
    # httpx reads SSL_CERT_FILE and SSL_CERT_DIR itself, but not these.
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    if bundle and not os.environ.get("SSL_CERT_FILE"):
        return ssl.create_default_context(cafile=bundle)
    return True
