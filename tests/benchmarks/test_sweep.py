import subprocess
import sys

from benchmarks.sweep import too_steep
from tests.support.fences import ROOT


def test_a_question_is_timed_on_both_surfaces():
    command = [sys.executable, "-m", "benchmarks.sweep", "--issues=0", "--only=^metric wip --b"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    timed = {line.split("`")[1] for line in done.stdout.splitlines() if line.startswith("| `")}
    assert timed == {"metric wip --board", "metric wip --board, by MCP"}


def test_only_growth_that_is_steep_and_felt_is_named():
    small = {"linear": 1.0, "square": 0.5, "brief": 0.001}
    large = {"linear": 11.0, "square": 50.0, "brief": 0.1, "new": 9.0}
    assert too_steep(small, large) == {"square": 100.0}
