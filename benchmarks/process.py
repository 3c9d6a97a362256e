"""Running a command, and asking the kernel what it cost."""

import math
import os
import platform
import re
import resource
import shlex
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[1]
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
MAX_OUTPUT_KEPT = 2**20
SECONDS_BETWEEN_LOOKS = 0.2


class MeasurementError(Exception):
    """There is no figure, and the message says why."""


class Cost(NamedTuple):
    cpu: float  # seconds, user and system
    wall: float
    # Bytes in all of its processes, or 0 if it is not known. Linux starts a child at its parent's
    # peak, so a short run shows only a higher one, and this process must stay small.
    peak: int
    out: str


class _Watch(threading.Thread):
    """Looks now and then at the memory of a process and its children, and ends it if it is late."""

    def __init__(self, pid: int, seconds: float) -> None:
        super().__init__(daemon=True)
        self._pid, self._deadline = pid, time.monotonic() + seconds
        self.done = threading.Event()
        self.peak, self.was_late = 0, False

    def run(self) -> None:
        while not self.done.wait(SECONDS_BETWEEN_LOOKS):
            with suppress(psutil.Error):
                first = psutil.Process(self._pid)
                family = [first, *first.children()]
                self.peak = max(self.peak, sum(each.memory_info().rss for each in family))
                if time.monotonic() > self._deadline:
                    self.was_late = True
                    first.terminate()


def measure(
    command: Sequence[str],
    env: Mapping[str, str],
    stdin: str = "",
    *,
    limit: float = math.inf,
    cwd: str | Path = ROOT,
) -> Cost:
    """Run a command to its end, or for `limit` seconds, which then count as its time."""
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(stdin.encode())
        given.seek(0)
        started = time.perf_counter()
        child = subprocess.Popen(command, env=env, cwd=cwd, stdin=given, stdout=out, stderr=err)
        watch = _Watch(child.pid, limit)
        watch.start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        watch.done.set()
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        printed = out.read(MAX_OUTPUT_KEPT).decode(errors="replace")
        if child.returncode and not watch.was_late:
            said = (err.read().decode(errors="replace") or printed).strip().splitlines()
            raise MeasurementError(
                said[-1] if said else f"{shlex.join(command)}: exit {child.returncode}"
            )
    is_known = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak = max(watch.peak, usage.ru_maxrss * RSS_UNIT if is_known else 0)
    return Cost(usage.ru_utime + usage.ru_stime, wall, peak, printed)


def best(costs: Sequence[Cost]) -> Cost:
    """The least times, since noise only adds to them, and the highest peak."""
    cpus, walls, peaks, outs = zip(*costs, strict=True)
    return Cost(min(cpus), min(walls), max(peaks), outs[-1])


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return (
        f"{model[1] if model else platform.machine()}, {cores} cores,"
        f" {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()};"
        f" Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )


def duration(seconds: float) -> str:
    if not seconds:
        return ""
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"
