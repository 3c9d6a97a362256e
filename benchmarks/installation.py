"""One version of gadak, in a folder of its own with its own mirror."""

import compileall
import io
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.process import ROOT, Cost, MeasurementError, measure

_LAUNCHER = "from gadak.cli import main\nmain()\n"


class Installation:
    def __init__(self, folder: Path, env: Mapping[str, str], commit: str | None = None) -> None:
        """Take the code of `commit` or, without one, that of the working tree."""
        self.folder, self.db = folder, folder / "mirror.db"
        self.env = {**env, "GADAK_HOME": str(folder), "GADAK_DB": str(self.db)}
        shutil.rmtree(folder / "gadak", ignore_errors=True)  # left by an earlier run
        if commit:
            _extract(commit, folder)
        else:
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / "gadak", folder / "gadak", ignore=ignored)
        # An installed gadak has its bytecode, and does not compile itself at each start.
        compileall.compile_dir(folder, quiet=1)
        # Python looks for packages beside the script first.
        launcher = folder / "launch.py"
        launcher.write_text(_LAUNCHER)
        self.command = [sys.executable, str(launcher)]

    def run(self, *args: str, stdin: str = "") -> Cost:
        return measure([*self.command, *args], self.env, stdin)

    def row(self, query: str) -> Any:
        with closing(sqlite3.connect(self.db)) as db:
            return db.execute(query).fetchone()

    def delete_mirror(self) -> None:
        for path in self.folder.glob(f"{self.db.name}*"):
            path.unlink()


def _extract(commit: str, folder: Path) -> None:
    command = ["git", "archive", commit, "gadak"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if done.returncode:
        raise MeasurementError(f"This clone has no commit {commit}. Use --alone.")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
