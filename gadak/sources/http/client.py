"""The one HTTP client. It sends the login, retries, and keeps all workers to the rate limit."""

import io
import logging
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, TypeVar

import brotli
import httpx
import pydantic
import socksio

from gadak.base import times
from gadak.base.version import __version__
from gadak.config.credentials import Login
from gadak.sources.http import network
from gadak.sources.http.errors import ReplyTooLargeError, RetryableError, ServerError
from gadak.sources.http.refusals import Reply
from gadak.sources.lenient import describe, loads

T = TypeVar("T")

MAX_REPLY_BYTES = 256 * 2**20
# Parsed, each value takes up to 200 bytes, however short its text is.
MAX_REPLY_VALUES = 4_000_000
MAX_BACKOFF_SECONDS = 30
MAX_CONNECT_SECONDS = 15
# The timeout catches only silence. A reply that trickles in may take this many timeouts in all.
TIMEOUTS_PER_REPLY = 10

_UNPACKED_AT_ONCE = 2**20  # bytes
_NETWORK_ERRORS = (httpx.HTTPError, httpx.InvalidURL, socksio.ProtocolError)

_log = logging.getLogger(__name__)


class Pause:
    """A wait that all workers share, so that one who is told to slow down holds up the others."""

    def __init__(self) -> None:
        self._until = 0.0
        self._lock = threading.Lock()
        self._cancelled = threading.Event()

    def extend(self, seconds: float) -> bool:
        """Hold requests for at least that long. Return True if this starts a new pause."""
        with self._lock:
            now = time.monotonic()
            is_new = self._until <= now
            self._until = max(self._until, now + seconds)
        return is_new

    def wait(self) -> None:
        """Wait until the pause is over, however often it is extended meanwhile."""
        waited_for = None
        while waited_for != self._until:
            waited_for = self._until
            if (seconds := waited_for - time.monotonic()) > 0:
                self.sleep(seconds)
        if self._cancelled.is_set():
            raise CancelledError

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(seconds)

    def cancel(self) -> None:
        """Wake every waiting worker, and let none send another request."""
        self._cancelled.set()


class RateLimit:
    """Allows at most `requests` in any span of `seconds`. Below that, no request waits."""

    def __init__(self, requests: int, seconds: float) -> None:
        self._sent_at: deque[float] = deque(maxlen=requests)
        self._seconds = seconds
        self._lock = threading.Lock()

    def wait(self, pause: Pause) -> None:
        """Wait until one more request may be sent."""
        with self._lock:
            is_full = len(self._sent_at) == self._sent_at.maxlen
            if is_full and (seconds := self._sent_at[0] + self._seconds - time.monotonic()) > 0:
                pause.sleep(seconds)
            # The pause comes first, so that the time noted is when the request really leaves.
            pause.wait()
            self._sent_at.append(time.monotonic())


class Client:
    """Sends requests to one site, from any number of threads."""

    def __init__(
        self,
        base: str,
        login: Login,
        *,
        login_advice: str,
        accept: str = "application/json",
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
        rate_limit: RateLimit | None = None,
    ) -> None:
        self.base = base
        self.login = login
        self.requests = 0  # how many have been sent
        self.pause = Pause()
        self.notify: Callable[[str], None] = lambda _text: None  # hears of each wait
        self._login_advice = login_advice
        self._accept = accept
        self._timeout = timeout
        self._transport = transport
        self._rate_limit = rate_limit
        self._last_date_header: str | None = None
        self._count_lock = threading.Lock()
        self._slots: AbstractContextManager[object] = nullcontext()
        self._open()

    def _open(self) -> None:
        headers = {"Accept": self._accept, "User-Agent": f"gadak/{__version__}"}
        headers["Accept-Encoding"] = "br, gzip"
        headers |= self.login.headers(self.base)
        self._proxy = None if self._transport else network.choose_proxy(self.base, self.login)
        if self._proxy:
            _log.info("Reaching %s through the proxy %s", self.base, self._proxy.url)
        # Loading certificates takes longer than a small sync, so it is done only for TLS.
        uses_tls = self.base.startswith("https://") and not self._transport
        # Redirects are not followed, so the token cannot be led to another host.
        self._http = httpx.Client(
            headers=headers,
            # Data Center prefers a session cookie to the token, and refuses once the session ends.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=httpx.Timeout(self._timeout, connect=min(self._timeout, MAX_CONNECT_SECONDS)),
            verify=network.tls_context(self.login.certificate) if uses_tls else network.no_trust(),
            proxy=self._proxy,
            transport=self._transport,
            trust_env=False,
        )

    def move_to(self, base: str) -> None:
        """Send all later requests to another address, which may need another proxy."""
        self._http.close()
        self.base = base
        self._open()

    def limit_in_flight(self, requests: int) -> None:
        """Keep to so many requests at once, however many threads send them."""
        self._slots = threading.Semaphore(requests)

    def close(self) -> None:
        self.pause.cancel()
        self._http.close()

    def clock(self) -> datetime:
        """Return the site's time at its last reply, or ours if it gave none that can be read."""
        with suppress(ValueError, OverflowError):
            stated = parsedate_to_datetime(self._last_date_header or "")
            return stated if stated.tzinfo else stated.replace(tzinfo=UTC)
        return times.now()

    def get(self, path: str, shape: pydantic.TypeAdapter[T], /, **params: Any) -> T:
        return self.request(path, lambda body: shape.validate_python(loads(body)), params=params)

    def post(self, path: str, shape: pydantic.TypeAdapter[T], json: Mapping[str, Any]) -> T:
        return self.request(path, lambda body: shape.validate_python(loads(body)), json=json)

    def get_anonymously(self, url: str) -> Any:
        """Make one attempt without the token. Return the reply's JSON, or None if it fails."""
        request = self._http.build_request("GET", url)
        request.headers.pop("Authorization", None)
        with suppress(*_NETWORK_ERRORS, ServerError, ValueError):
            response, body = self._send(request)
            return loads(body) if response.is_success else None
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
        no_content: bytes = b"",
    ) -> T:
        """Send a GET, or a POST if there is a body, and return what `read` makes of the reply.

        `attempts` replaces the usual number of tries after a `ServerError`. `no_content` is the
        body that a 204 reply stands for.
        """
        method = "GET" if json is None and files is None else "POST"

        def attempt() -> T:
            try:
                request = self._http.build_request(
                    method, self.base + path, params=params or None, json=json, files=files
                )
                with self._slots:
                    self._wait_for_turn()
                    response, body = self._send(request)
            except _NETWORK_ERRORS as error:
                raise network.explain_failure(error, self.base, self.login, self._proxy) from error
            Reply(response, body, self.base, path, self.login, self._login_advice).raise_if_failed()
            try:
                return read(no_content if response.status_code == 204 else body)
            except ValueError as error:
                message = f"{self.base} sent a broken reply to {path} ({describe(error)})."
                raise ServerError(message) from error

        number = 1
        while True:
            try:
                return attempt()
            except RetryableError as error:
                limit = attempts if attempts and type(error) is ServerError else error.attempts
                if number >= limit:
                    raise
                self.back_off(error, number)  # The next attempt waits, as every worker does.
            number += 1

    def back_off(self, error: RetryableError, attempt: int = 1) -> None:
        """Hold up every request of this client, for longer after each failed attempt."""
        backoff = min(2 ** (attempt - 1) * random.uniform(1, 1.25), MAX_BACKOFF_SECONDS)
        seconds = max(error.retry_after, backoff)
        _log.info("Retry %d in %.1f s, because: %s", attempt, seconds, error)
        if self.pause.extend(seconds):
            self.notify(f"{error} Waiting {seconds:.0f} s to retry.")

    def _wait_for_turn(self) -> None:
        if self._rate_limit:
            self._rate_limit.wait(self.pause)
        else:
            self.pause.wait()

    def _send(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        """Send one request, read the whole reply, and log how it went."""
        with self._count_lock:
            self.requests += 1
        started = time.perf_counter()
        result = "no reply"
        try:
            response = self._http.send(request, stream=True)
            result = f"HTTP {response.status_code}, cut short"
            try:
                body = self._download(response)
            finally:
                response.close()
            result = f"HTTP {response.status_code}, {len(body):,} bytes"
        finally:
            milliseconds = (time.perf_counter() - started) * 1000
            _log.info("%s %s: %s, %.0f ms", request.method, request.url, result, milliseconds)
        self._last_date_header = response.headers.get("Date")
        return response, body

    def _download(self, response: httpx.Response) -> bytes:
        stated_size = response.headers.get("Content-Length", "")
        if stated_size.isdecimal() and int(stated_size) > MAX_REPLY_BYTES:
            raise self._too_large(response)
        max_seconds = self._timeout * TIMEOUTS_PER_REPLY
        deadline = time.monotonic() + max_seconds
        received = io.BytesIO()  # joining a list of pieces would hold the body twice
        for chunk in _unpacked(response):
            received.write(chunk)
            if received.tell() > MAX_REPLY_BYTES:
                raise self._too_large(response)
            if time.monotonic() > deadline:
                raise ServerError(f"{self.base} took over {max_seconds:g} s for one reply.")
        body = received.getvalue()
        if len(body) > MAX_REPLY_VALUES and sum(map(body.count, b",[{")) > MAX_REPLY_VALUES:
            raise self._too_large(response, f"{MAX_REPLY_VALUES:,} JSON values")
        return body

    def _too_large(self, response: httpx.Response, limit: str = "") -> ReplyTooLargeError:
        limit = limit or f"{MAX_REPLY_BYTES // 2**20} MiB"
        return ReplyTooLargeError(
            f"The reply of {self.base} to {response.url.path} is larger than the limit of {limit}."
        )


def _unpacked(response: httpx.Response) -> Iterator[bytes]:
    """Yield a reply's body in pieces that are small enough to check the limits in time.

    httpx unpacks all that arrives at once. That is safe for one layer of gzip, which swells a
    thousand times at most, but a kilobyte of Brotli can stand for a gigabyte.
    """
    named = response.headers.get_list("Content-Encoding", split_commas=True)
    encodings = [name.lower() for name in named if name.lower() != "identity"]
    if len(encodings) > 1 or encodings == ["zstd"]:
        raise httpx.DecodingError(f"it is packed as {', '.join(named)}, which was not asked for")
    if encodings != ["br"]:
        yield from response.iter_bytes()
        return
    decompressor = brotli.Decompressor()
    try:
        for packed in response.iter_raw():
            yield decompressor.process(packed, output_buffer_limit=_UNPACKED_AT_ONCE)
            while more := decompressor.process(b"", output_buffer_limit=_UNPACKED_AT_ONCE):
                yield more
    except brotli.error as error:
        raise httpx.DecodingError("its Brotli data is damaged") from error
    if response.num_bytes_downloaded and not decompressor.is_finished():
        raise httpx.DecodingError("its Brotli data is cut off")
