"""The generated site over loopback HTTP: `python -m benchmarks.serve ISSUES`.

It prints its address, then answers each JSON line on stdin with its counters, until stdin ends.
"""

import gc
import json
import os
import sys
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import IO

import httpx

from gadak.demo.story import build_site
from tests.support.cloud import CloudServer


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 64  # the default of 5 would stall some of the first connections

    def __init__(self, issues: int, spool: IO[bytes]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.jira = CloudServer(build_site(datetime.now(UTC).date(), issues=issues))
        self.latency = 0.0
        self._in_flight = self._most_in_flight = 0
        self._lock = threading.Lock()
        # Rendering issues costs more than syncing them, so replies are kept, on disk.
        self._spool = spool
        self._kept: dict[object, tuple[int, httpx.Headers, int, int]] = {}

    def answer(self, request: httpx.Request) -> tuple[int, httpx.Headers, bytes]:
        due = time.monotonic() + self.latency
        with self._lock:
            self._in_flight += 1
            self._most_in_flight = max(self._most_in_flight, self._in_flight)
        try:
            reply = self._reply(request)
            time.sleep(max(due - time.monotonic(), 0))
            return reply
        finally:
            with self._lock:
                self._in_flight -= 1

    def _reply(self, request: httpx.Request) -> tuple[int, httpx.Headers, bytes]:
        key = (self.jira.site.revision, request.method, str(request.url), request.content)
        if key not in self._kept:
            reply = self.jira(request)
            self.jira.requests.clear()
            with self._lock:
                place = self._spool.tell()
                self._spool.write(reply.content)
                self._spool.flush()
                self._kept[key] = (reply.status_code, reply.headers, len(reply.content), place)
        status, headers, size, place = self._kept[key]
        return status, headers, os.pread(self._spool.fileno(), size, place)

    def control(self, latency: float = 0, edit: int = 0) -> dict[str, float]:
        """Sets the delay, edits issues spread over the site, and starts a new count."""
        self.latency = latency
        if edit:
            site = self.jira.site
            site.now += timedelta(minutes=5)
            issues = [issue for issue in site.issues.values() if issue.visible]
            for issue in issues[:: max(len(issues) // edit, 1)][:edit]:
                issue.edit(summary=f"{issue.summary} again").comment("Seen once more.")
        most, self._most_in_flight = self._most_in_flight, 0
        return {"cpu": time.process_time(), "in_flight": most}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each small reply waits 40 ms for an acknowledgement
    server: SiteServer

    def do_GET(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = self.server.jira.url + self.path
        request = httpx.Request(self.command, url, headers=self.headers.items(), content=sent)
        status, headers, body = self.server.answer(request)
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


def main(issues: int) -> None:
    gc.disable()  # building a large site makes millions of objects, and no garbage
    with tempfile.TemporaryFile() as spool, SiteServer(issues, spool) as server:
        gc.freeze()  # a pass over a large site would stall a reply for seconds
        gc.enable()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        for line in sys.stdin:
            print(json.dumps(server.control(**json.loads(line))), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
