"""A site and the versions of gadak that sync it, with the measurements that several rows share."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.installation import Installation
from benchmarks.process import Cost, MeasurementError, best, measure
from benchmarks.site import Site

# Above this size, an unmeasured first sync that lets the server render its replies takes too long.
MAX_ISSUES_TO_WARM_UP = 100_000


class Line(NamedTuple):
    """A line of the table."""

    work: str
    cost: Cost | None
    notes: str = ""
    baseline: Cost | None = None  # the same work, done by the commit that is compared with


class Sync(NamedTuple):
    cost: Cost
    summary: dict[str, Any]  # of `gadak sync --json`
    server_cpu: float | None = None  # these two are known for the generated site alone
    in_flight: int | None = None


class Floor(NamedTuple):
    """What `json.loads` takes for the site's issues."""

    cpu: float
    issues: int
    bytes: int


class Bench(ExitStack):
    def __init__(
        self,
        url: str | None,
        issues: int,
        projects: Sequence[str],
        runs: int,
        against: str | None,
        keep: Path | None = None,
    ) -> None:
        super().__init__()
        self.site = self.enter_context(Site(url, issues))
        self.projects, self.runs, self.against = projects, runs, against
        temporary = self.enter_context(tempfile.TemporaryDirectory(prefix="gadak-bench-"))
        self.folder = keep.resolve() if keep else Path(temporary)
        env = {name: value for name, value in os.environ.items() if not name.startswith("GADAK_")}
        if self.site.is_generated:
            env = {name: value for name, value in env.items() if not name.startswith("JIRA_")}
            env |= {"JIRA_USER": "demo", "JIRA_API_TOKEN": "demo", "no_proxy": "127.0.0.1"}
        self.ours = Installation(self.folder / "ours", env)
        self.versions = [self.ours]
        if against:
            self.versions.append(Installation(self.folder / "baseline", env, against))

    def python(self, *args: str) -> Cost:
        return measure([sys.executable, *args], self.ours.env)

    def repeat(self, run: Callable[[], Cost], times: int = 1) -> Cost:
        return best([run() for _ in range(self.runs * times)])

    def in_turns(self, work: str, run: Callable[[Installation], Cost], times: int = 1) -> Line:
        """Measure each version by turns, so that a machine's slow minutes fall on both alike."""
        rounds = [[run(version) for version in self.versions] for _ in range(self.runs * times)]
        ours, *baseline = (best(costs) for costs in zip(*rounds, strict=True))
        return Line(work, ours, baseline=next(iter(baseline), None))

    def sync(self, version: Installation, *, fresh: bool = False, latency: float = 0) -> Sync:
        if fresh:
            version.delete_mirror()
        args = ["sync", "--json", "--url", self.site.url]
        args += [f"--project={project}" for project in self.projects]
        if not self.site.is_generated:
            cost = version.run(*args)
            return Sync(cost, json.loads(cost.out))
        before = self.site.control(latency=latency)
        cost = version.run(*args)
        after = self.site.control()
        return Sync(cost, json.loads(cost.out), after.cpu - before.cpu, after.in_flight)

    def syncs_in_turns(
        self, *, fresh: bool = False, latency: float = 0, edit: int = 0
    ) -> tuple[Sync, Cost | None]:
        """Return our best sync, and the cost of the baseline's."""
        ours: list[Sync] = []

        def run(version: Installation) -> Cost:
            if edit and version is self.ours:
                self.site.control(edit=edit)
            sync = self.sync(version, fresh=fresh, latency=latency)
            if version is self.ours:
                ours.append(sync)
            return sync.cost

        line = self.in_turns("", run)
        assert line.cost
        fastest = min(ours, key=lambda sync: sync.cost.wall)
        in_flight = max(sync.in_flight or 0 for sync in ours) or None
        return fastest._replace(cost=line.cost, in_flight=in_flight), line.baseline

    def fill(self) -> None:
        """Make each mirror that is not there yet, which also has the server render its replies."""
        for version in self.versions:
            if not version.db.exists():
                self.sync(version)

    @cached_property
    def first_sync(self) -> tuple[Sync, Cost | None]:
        if self.site.is_generated and self.site.issues <= MAX_ISSUES_TO_WARM_UP:
            self.fill()
        sync, baseline = self.syncs_in_turns(fresh=True)
        if not sync.summary["total"]:
            raise MeasurementError("the site has no issues")
        return sync, baseline

    @cached_property
    def floor(self) -> Floor:
        done = self.python("-m", "benchmarks.floor", self.site.url, str(self.runs), *self.projects)
        floor = Floor(**json.loads(done.out))
        if not floor.issues:
            raise MeasurementError("the site has no issues")
        return floor
