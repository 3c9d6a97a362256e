"""Running a command, and asking the kernel what it cost."""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
MAX_OUTPUT_KEPT = 2**20


class MeasurementError(Exception):
    """There is no figure, and the message says why."""


class Cost(NamedTuple):
    cpu: float  # seconds, user and system
    wall: float
    # Bytes, or 0 if it is not known. Linux starts a child at its parent's peak, so only a higher
    # one tells anything, and this process must stay small.
    peak: int
    out: str


def measure(command: Sequence[str], env: Mapping[str, str], stdin: str = "") -> Cost:
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(stdin.encode())
        given.seek(0)
        started = time.perf_counter()
        child = subprocess.Popen(command, env=env, cwd=ROOT, stdin=given, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        printed = out.read(MAX_OUTPUT_KEPT).decode(errors="replace")
        if child.returncode:
            said = (err.read().decode(errors="replace") or printed).strip().splitlines()
            raise MeasurementError(
                said[-1] if said else f"{shlex.join(command)}: exit {child.returncode}"
            )
    is_known = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak = usage.ru_maxrss * RSS_UNIT if is_known else 0
    return Cost(usage.ru_utime + usage.ru_stime, wall, peak, printed)


def best(costs: Sequence[Cost]) -> Cost:
    """The least times, since noise only adds to them, and the highest peak."""
    cpus, walls, peaks, outs = zip(*costs, strict=True)
    return Cost(min(cpus), min(walls), max(peaks), outs[-1])
