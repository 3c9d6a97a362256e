import subprocess
import sys

from tests.support.fences import ROOT


def test_the_table_has_the_rows_asked_for():
    command = [sys.executable, "-m", "benchmarks", "--issues=50", "--runs=1", "--alone"]
    command.append("--only=changes")
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    _header, row = (line for line in done.stdout.splitlines() if line.startswith("| "))
    work, cpu, wall, *_, notes = row.strip("| ").split(" | ")
    assert work == "Sync of 10 changes"
    assert all(float(cell.split()[0]) > 0 for cell in (cpu, wall))
    assert notes.startswith("10 updated;")
