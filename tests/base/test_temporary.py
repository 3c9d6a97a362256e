import os
import signal
import subprocess
import sys

import pytest

from tests.support.modes import mode, posix_only
from tests.support.releases import format_1_mirror

# It holds a copy of an older mirror, a temporary folder and a draft, and waits.
PROGRAM = """
import pathlib, sys
from gadak.base.temporary import atomic_write
from gadak.base.progress import Progress
from gadak.base.temporary import temporary_folder
from gadak.sync.upgrade import readable_mirror

copy = readable_mirror(sys.argv[1], Progress())
with temporary_folder(), atomic_write(pathlib.Path(sys.argv[2], "a.csv")):
    print(copy, flush=True)
    sys.stdin.read()
"""


@posix_only
@pytest.mark.parametrize("ending", [None, "SIGTERM", "SIGKILL"])
def test_nothing_temporary_outlives_the_process(tmp_path, usual_umask, ending):
    format_1_mirror(old := tmp_path / "old.db")
    old.chmod(0o444)
    (folder := tmp_path / "temporary").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM, old, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(folder)},
        text=True,
    ) as program:
        copy = program.stdout.readline().strip()
        assert (mode(copy), mode(os.path.dirname(copy))) == (0o600, 0o700)
        assert len(os.listdir(folder)) == 3
        if ending:
            program.send_signal(signal.Signals[ending])
            assert program.wait() == -signal.Signals[ending]
            assert ending == "SIGKILL" or not os.listdir(folder)
        # The cleaner shares stderr, so this waits for it too.
        assert program.communicate()[1] == ""
    assert os.listdir(folder) == ([] if ending else ["a.csv"])
