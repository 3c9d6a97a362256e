"""The second process changes no result, and never outlives the first."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial

import psutil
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


def test_a_job_runs_here_if_the_process_dies_within_its_result(second_process):
    half_a_result = (
        f"import os; os.getpid() == {os.getpid()} or"
        " (os.write(1, __import__('pickle').dumps(bytes(1000))[:500]), os._exit(1))"
    )
    with closing(Worker()) as each:
        each.expect(1, int)
        assert each.run(partial(exec, half_a_result, {})) is None
        assert each.run(os.getpid) == os.getpid()


def test_a_job_that_cannot_be_sent_runs_here_and_shifts_no_result(second_process):
    with closing(Worker()) as each:
        each.expect(1, int)
        jobs = [partial(pow, 2, 2), lambda: 9, partial(pow, 4, 2)]
        assert list(each.share(enumerate(jobs))) == [(0, 4), (1, 9), (2, 16)]
        assert each.run(os.getpid) != os.getpid()


def test_a_job_runs_here_while_the_process_is_behind(second_process):
    with closing(Worker()) as each:
        each.expect(1, int)
        for _ in range(worker._JOBS_SENT_AHEAD):
            each._send(partial(time.sleep, 2))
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
    print(each.run(os.getpid), flush=True)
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
        second = psutil.Process(int(first.stdout.readline()))
        first.kill() if stop == "kill" else os.killpg(first.pid, signal.SIGINT)
        _, errors = first.communicate(timeout=30)
    assert errors == b""
    with suppress(psutil.NoSuchProcess):
        while second.status() != psutil.STATUS_ZOMBIE:  # In a container, none may collect it.
            time.sleep(0.01)
