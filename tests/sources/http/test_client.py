import gzip
import itertools
import tracemalloc
from concurrent.futures import CancelledError, ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import brotli
import httpx
import pytest

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.config.credentials import Login
from gadak.sources.http import client as http
from gadak.sources.http.client import Pause
from gadak.sources.jira.payloads import OBJECT
from gadak.sources.lenient import loads


def test_one_worker_holds_up_another_for_the_longest_wait(waits):
    pause = Pause()
    assert [pause.extend(90), pause.extend(5)] == [True, False]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(pause.wait).result()
    assert waits == [pytest.approx(90, abs=5)]


def test_cancelling_ends_a_wait():
    pause = Pause()
    pause.extend(60)
    pause.cancel()
    with pytest.raises(CancelledError):
        pause.wait()


SITE = "https://nimbus.example"
DATE = "Thu, 01 Jan 2015 00:00:00 GMT"


@pytest.fixture
def client(router):
    client = http.Client(SITE, Login(token="secret-token"), login_advice="Make a new one.")
    yield client
    client.close()


def failure(client):
    with pytest.raises(GadakError) as caught:
        client.get("/x", OBJECT)
    return str(caught.value)


@pytest.mark.parametrize("status", [408, 429, 500, 503])
@pytest.mark.parametrize(
    ("value", "least", "most"),
    [
        ("17", 17, 17),
        ("Thu, 01 Jan 2015 00:00:40 GMT", 40, 40),
        *((value, 1, 1.25) for value in ("0", "", "-5", "soon", "nan", "inf", DATE)),
    ],
)
def test_retry_after_is_a_minimum(client, router, waits, status, value, least, most):
    busy = httpx.Response(status, headers={"Retry-After": value, "Date": DATE})
    router.route().mock(side_effect=[busy, httpx.Response(200, json={"a": 1})])
    said = []
    client.notify = said.append
    assert client.get("/x", OBJECT) == {"a": 1}
    [wait], [note] = waits, said
    assert least - 0.5 < wait <= most
    assert f"HTTP {status}" in note and "Waiting" in note


@pytest.mark.parametrize(
    ("fault", "requests", "cause"),
    [
        (httpx.Response(429), 7, "rate limiting"),
        (httpx.Response(503), 7, "HTTP 503"),
        (httpx.Response(500, json={"errorMessages": ["No index."]}), 5, "HTTP 500: No index."),
        (httpx.Response(200, text='{"a": '), 5, "broken reply"),
        (httpx.Response(200, text="[]"), 5, "broken reply"),
        (httpx.ReadTimeout(""), 5, "timed out"),
        (httpx.RemoteProtocolError("peer closed"), 5, "broke (peer closed)"),
        (httpx.ConnectError("refused"), 4, "Check the address and network"),
        (httpx.Response(429, headers={"Retry-After": "3600"}), 1, "60 minutes"),
        (httpx.Response(401), 1, "wrong or has expired. Make a new one."),
        (httpx.Response(403, headers={"X-Authentication-Denied-Reason": "CAPTCHA"}), 1, "locked"),
        (httpx.Response(200, text="\ufeff\n<html>Log in"), 1, "web page in place of JSON"),
        (httpx.Response(403, text="<html>Log in"), 1, "single sign-on"),
        (httpx.Response(302, headers={"Location": "https://sso.example/?a"}), 1, "sso.example/."),
        (httpx.Response(407), 1, "proxy"),
        (httpx.ProxyError("403 Forbidden"), 1, "HTTPS_PROXY"),
        (httpx.ConnectError("[SSL: CERTIFICATE_VERIFY_FAILED]"), 1, "SSL_CERT_FILE"),
        (httpx.Response(400, json={"message": "Bearer secret-token"}), 1, "Bearer [token]"),
    ],
)
def test_it_gives_up_in_bounded_time_with_the_cause(client, router, waits, fault, requests, cause):
    router.route().mock(side_effect=itertools.repeat(fault))
    assert cause in failure(client)
    assert [call.request.url.host for call in router.calls] == ["nimbus.example"] * requests
    assert len(waits) == requests - 1 and sum(waits) < 70


@pytest.mark.parametrize("is_announced", [True, False])
def test_a_reply_past_the_limit_is_refused_once(client, router, monkeypatch, is_announced):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 2**20)
    chunks = iter([b" " * 2**19] * 10)
    headers = {"Content-Length": str(5 * 2**20)} if is_announced else {}
    router.route().mock(side_effect=lambda _: httpx.Response(200, headers=headers, content=chunks))
    with pytest.raises(GadakError, match="larger than the limit of 1 MiB"):
        client.request("/x", bytes, attempts=3)
    assert router.calls.call_count == 1
    assert len(list(chunks)) == (10 if is_announced else 7)


def packed_reply(router, encoding, packed):
    pieces = [packed[start : start + 1000] for start in range(0, len(packed), 1000)]
    headers = {"Content-Encoding": encoding}
    router.route().mock(
        side_effect=lambda _: httpx.Response(200, headers=headers, content=iter(pieces))
    )


def small_brotli(body):
    return brotli.compress(body, quality=4)


@pytest.mark.parametrize(("encoding", "pack"), [("br", small_brotli), ("gzip", gzip.compress)])
def test_a_packed_reply_is_asked_for_and_read(client, router, encoding, pack):
    body = str(list(range(20_000))).encode() + b" " * 5 * 2**20
    packed_reply(router, encoding, pack(body))
    assert client.request("/x", bytes) == body
    assert router.calls.last.request.headers["Accept-Encoding"] == "br, gzip"


def test_brotli_is_not_unpacked_far_past_the_limit(client, router, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 2**20)
    packed_reply(router, "br", small_brotli(bytes(40 * 2**20)))
    tracemalloc.start()
    try:
        assert "larger than the limit of 1 MiB" in failure(client)
        assert tracemalloc.get_traced_memory()[1] < 15 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("encoding", "packed", "cause"),
    [
        ("br", small_brotli(b'{"a": 1}' + b" " * 99)[:-1], "cut off"),
        ("br", b"\xff" * 20, "damaged"),
        ("br, gzip", gzip.compress(small_brotli(b"{}")), "not asked for"),
    ],
    ids=range(3),
)
def test_a_badly_packed_reply_is_an_error(client, router, encoding, packed, cause):
    packed_reply(router, encoding, packed)
    assert cause in failure(client)


def test_a_reply_of_too_many_values_is_refused_before_it_is_parsed(client, router, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_VALUES", 100)
    router.route().respond(json={"a": [[]] * 50})
    assert "limit of 100 JSON values" in failure(client)


@pytest.mark.parametrize("date", ["soon", "Thu, 01 Jan 20245 00:00:00 GMT"])
def test_an_odd_date_header_gives_our_own_time(client, router, date):
    router.route().respond(headers={"Date": date}, json={})
    client.get("/x", OBJECT)
    assert abs(client.clock() - times.now()) < timedelta(minutes=1)


def test_a_reply_that_trickles_is_not_read_for_ever(client, router, monkeypatch):
    clock = SimpleNamespace(monotonic=itertools.count(0, 50).__next__, perf_counter=lambda: 0)
    monkeypatch.setattr(http, "time", clock)
    router.route().mock(side_effect=lambda _: httpx.Response(200, content=itertools.repeat(b" ")))
    assert "took over 600 s" in failure(client)


def test_half_an_emoji_does_not_spoil_a_reply():
    assert loads(rb'["\ud83d", "\ud83d\ude00", "\\ud83d"]') == ["\ufffd", "😀", r"\ud83d"]


def test_a_token_is_not_sent_in_the_clear():
    with pytest.raises(GadakError, match="not HTTPS"):
        http.Client("http://nimbus.example", Login(token="t"), login_advice="")
