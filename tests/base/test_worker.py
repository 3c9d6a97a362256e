"""The second process changes no result, and never outlives the first."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest

from gadak.base import worker
from gadak.base.worker import Worker

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It sends signals.")


def test_small_work_stays_in_this_process():
    with closing(Worker()) as each:
        each.expect(worker.MIN_ITEMS_FOR_A_PROCESS - 1, int)
        assert each.run(os.getpid) == os.getpid()


def test_results_keep_their_order_and_outlive_a_dead_process(second_process):
    with closing(Worker()) as each:
        each.expect(1, int)
        other = each.run(os.getpid)
        assert other != os.getpid()
        with pytest.raises(ValueError, match="invalid literal"):
            each.run(partial(int, "x"))
        squares = []
        for number, square in each.share((n, partial(pow, n, 2)) for n in range(40)):
            squares.append((number, square))
            if number == 10:
                os.kill(other, signal.SIGKILL)
        assert squares == [(n, n * n) for n in range(40)]
        assert each.run(os.getpid) == os.getpid()


SCRIPT = """
import os, time
from gadak.base import worker
worker._cores = lambda: 2
each = worker.Worker()
try:
    each.expect(10**6, int)
    while each.run(os.getpid) == os.getpid():
        time.sleep(0.01)
    print("ready", flush=True)
    time.sleep(100)
except KeyboardInterrupt:
    each.close()
"""


@pytest.mark.parametrize("stop", ["kill", "Ctrl-C"])
def test_no_process_is_left_behind(stop, tmp_path):
    script = tmp_path / "unguarded.py"  # A second process would run it again, and never be ready.
    script.write_text(SCRIPT)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # an ignored one would be inherited
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, script], **pipes, start_new_session=True) as first:
        assert first.stdout.readline() == b"ready\n"
        first.kill() if stop == "kill" else os.killpg(first.pid, signal.SIGINT)
        # The pipes end only when every process that shares them has.
        _, errors = first.communicate(timeout=30)
    assert b"Traceback" not in errors
