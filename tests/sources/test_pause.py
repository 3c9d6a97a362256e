from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

from gadak.sources.pause import Pause


def test_one_worker_holds_up_another_for_the_longest_wait(waits):
    pause = Pause()
    assert [pause.extend(90), pause.extend(5)] == [True, False]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(pause.wait).result()
    assert waits == [pytest.approx(90, abs=5)]


def test_cancelling_ends_a_wait():
    pause = Pause()
    pause.extend(60)
    pause.cancel()
    with pytest.raises(CancelledError):
        pause.wait()
