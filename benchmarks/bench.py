"""A site and its mirror, with the measurements that several rows share. Each is taken once."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.process import ROOT, Cost, Failed, best, measure

GADAK = str(Path(sys.executable).with_name("gadak"))


class Sync(NamedTuple):
    cost: Cost
    summary: dict[str, Any]  # of `gadak sync --json`
    server_cpu: float | None = None  # these two are known for the generated site alone
    in_flight: int | None = None


class Bench(ExitStack):
    def __init__(self, url: str | None, issues: int, projects: Sequence[str], runs: int) -> None:
        super().__init__()
        self.given_url, self.issues, self.projects, self.runs = url, issues, projects, runs
        self.generated = url is None
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="gadak-bench-")))
        self.db = self.folder / "mirror.db"
        self.env = {**os.environ, "GADAK_HOME": str(self.folder), "GADAK_DB": str(self.db)}
        # An installed gadak has its bytecode, and does not compile itself at each start.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        if self.generated:
            self.env = {k: v for k, v in self.env.items() if not k.startswith("JIRA_")}
            self.env |= {"JIRA_USER": "demo", "JIRA_API_TOKEN": "demo", "no_proxy": "127.0.0.1"}

    @cached_property
    def _server(self) -> subprocess.Popen[str]:
        command = [sys.executable, "-m", "benchmarks.serve", str(self.issues)]
        pipe = subprocess.PIPE
        server = self.enter_context(
            subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True)
        )
        self.callback(server.terminate)
        return server

    def _hear(self) -> str:
        assert self._server.stdout
        if not (line := self._server.stdout.readline()):
            raise Failed("the generated site's server has stopped")
        return line.strip()

    @cached_property
    def url(self) -> str:
        return self.given_url or self._hear()

    def _control(self, **orders: float) -> Any:
        print(json.dumps(orders), file=self._server.stdin, flush=True)
        return json.loads(self._hear())

    def gadak(self, *args: str, stdin: str = "") -> Cost:
        return measure([GADAK, *args], self.env, stdin)

    def python(self, *args: str) -> Cost:
        return measure([sys.executable, *args], self.env)

    def repeat(self, run: Callable[[], Cost]) -> Cost:
        return best([run() for _ in range(self.runs)])

    def sync(self, *, fresh: bool = False, latency: float = 0, edit: int = 0) -> Sync:
        if fresh:
            for path in self.folder.glob("mirror.db*"):
                path.unlink()
        args = ["sync", "--json", "--url", self.url, *(f"--project={p}" for p in self.projects)]
        if not self.generated:
            cost = self.gadak(*args)
            return Sync(cost, json.loads(cost.out))
        before = self._control(latency=latency, edit=edit)
        cost = self.gadak(*args)
        after = self._control()
        return Sync(cost, json.loads(cost.out), after["cpu"] - before["cpu"], after["in_flight"])

    def best_sync(self, **how: Any) -> Sync:
        syncs = [self.sync(**how) for _ in range(self.runs)]
        fastest = min(syncs, key=lambda sync: sync.cost.wall)
        return fastest._replace(
            cost=best([sync.cost for sync in syncs]),
            in_flight=max(sync.in_flight or 0 for sync in syncs) or None,
        )

    def fill(self) -> None:
        """Makes the mirror if there is none, which also has the server render its replies."""
        if not self.db.exists():
            self.sync()

    @cached_property
    def first_sync(self) -> Sync:
        if self.generated:
            self.fill()
        sync = self.best_sync(fresh=True)
        if not sync.summary["total"]:
            raise Failed("the site has no issues")
        return sync

    @cached_property
    def floor(self) -> Any:
        floor = json.loads(
            self.python("-m", "benchmarks.floor", self.url, str(self.runs), *self.projects).out
        )
        if not floor["issues"]:
            raise Failed("the site has no issues")
        return floor

    def row(self, query: str) -> Any:
        self.fill()
        with closing(sqlite3.connect(self.db)) as db:
            return db.execute(query).fetchone()
