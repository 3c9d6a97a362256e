"""The site that is synced: the generated one, served by a process of its own, or any other."""

import json
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple

from benchmarks.process import ROOT, MeasurementError


class ServerCounters(NamedTuple):
    cpu: float  # seconds since the server started
    in_flight: int  # the most requests at once since the counters were last read


class Site(ExitStack):
    def __init__(self, url: str | None, issues: int) -> None:
        super().__init__()
        self._given_url, self.issues = url, issues
        self.is_generated = url is None

    @cached_property
    def url(self) -> str:
        return self._given_url or self._read_line()

    def control(self, *, latency: float = 0, edit: int = 0) -> ServerCounters:
        """Set the generated site's delay, edit so many of its issues, and read its counters."""
        assert self.url  # the server prints its address first
        print(json.dumps({"latency": latency, "edit": edit}), file=self._server.stdin, flush=True)
        return ServerCounters(**json.loads(self._read_line()))

    @cached_property
    def _server(self) -> subprocess.Popen[str]:
        command = [sys.executable, "-m", "benchmarks.serve", str(self.issues)]
        pipe = subprocess.PIPE
        server = self.enter_context(
            subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True)
        )
        self.callback(server.terminate)
        return server

    def _read_line(self) -> str:
        assert self._server.stdout
        if not (line := self._server.stdout.readline()):
            raise MeasurementError("the generated site's server has stopped")
        return line.strip()
