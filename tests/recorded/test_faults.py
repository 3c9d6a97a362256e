"""Faults that need real sockets and real processes."""

import itertools
import os
import signal
import socket
import threading

import pytest

from tests.support.mirror import spawn

SITE = "server-apache-2025"


def is_download(request):
    return request.args.get("fields") == ["*all"]


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(("cloud", "name", "code"), [(False, "SIGKILL", -9), (True, "SIGINT", 130)])
def test_a_stopped_sync_resumes(recorded, configure, cloud, name, code):
    site, mirror = recorded("server-redhat", cloud=cloud)
    configure("[jira]\nworkers = 1")
    held, release, downloads = threading.Event(), threading.Event(), itertools.count(1)

    def before(request):
        if is_download(request) and next(downloads) == 2:
            held.set()
            release.wait(60)

    site.before = before
    # A background job ignores SIGINT, and would pass that on.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = spawn("sync", "--url", mirror.url, "--db", mirror.path)
    signal.signal(signal.SIGINT, inherited)
    with process:
        try:
            assert held.wait(60)
            while not mirror.keys() and process.poll() is None:
                release.wait(0.05)
            assert "Another sync is running" in mirror.try_sync().err
            assert mirror.run("sql", "--no-header", "select count(*) from issues").lines == ["100"]
        finally:
            process.send_signal(getattr(signal, name))
            _, err = process.communicate()
            release.set()
    assert process.returncode == code and "Traceback" not in err
    resumed = mirror.sync()
    assert resumed["fetched"] == resumed["total"] - 100 > 0
    assert mirror.run("verify", "--url", mirror.url).code == 0


@pytest.mark.parametrize("cloud", [False, True])
def test_cut_replies_and_a_wrong_token(recorded, replay, waits, monkeypatch, cloud):
    site, mirror = recorded(SITE, cloud=cloud, token="t")
    monkeypatch.setenv("JIRA_USER", "me@example.com")
    monkeypatch.setenv("JIRA_API_TOKEN", "t")
    faults = [
        replay.Reply(200, b'{"issues": []}', cut_at=5),
        replay.Reply(429, headers={"Retry-After": "0"}),
    ]
    site.before = lambda request: is_download(request) and faults and faults.pop()
    total = mirror.sync()["total"]
    assert total and not faults and waits
    monkeypatch.setenv("JIRA_API_TOKEN", "wrong")
    assert "wrong or has expired" in mirror.try_sync("--allow-removal").err
    assert len(mirror.keys()) == total


def test_a_proxy_is_used_but_never_shown_a_token_in_the_clear(recorded, waits, monkeypatch):
    _, mirror = recorded(SITE, token="t")
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{dead.getsockname()[1]}")
        assert "through the proxy" in mirror.try_sync().err
        monkeypatch.setenv("JIRA_API_TOKEN", "t")
        assert mirror.try_sync("--dry-run").code == 0
