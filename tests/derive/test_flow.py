import pytest

from tests.derive.payloads import CLOSED, DOING, NEW, RESOLVED, at, change, derive


@pytest.mark.parametrize(
    ("statuses", "started", "finished"),
    [
        ([NEW], None, None),
        ([DOING], 10, None),
        ([CLOSED], None, None),
        ([NEW, CLOSED], None, 11),
        ([NEW, DOING, NEW, DOING], 11, None),
        ([NEW, DOING, RESOLVED, CLOSED], 11, 12),
        ([NEW, DOING, RESOLVED, NEW], 11, None),
        ([NEW, DOING, RESOLVED, DOING, CLOSED], 11, 14),
    ],
)
def test_start_and_finish(statuses, started, finished):
    moves = [change(10 + n, "status", *statuses[n - 1 : n + 1]) for n in range(1, len(statuses))]
    now = derive(statuses[-1], moves).derived_history[-1][2]
    assert (now.started_at, now.finished_at) == (started and at(started), finished and at(finished))
