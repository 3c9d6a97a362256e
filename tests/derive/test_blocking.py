"""Blocked time against a count that looks at each day in turn."""

from hypothesis import given
from hypothesis import strategies as st

from gadak.derive.blocking import Block, TimeSpan, blocked_history, merged

DAYS = [f"{day:02}" for day in range(20)]

periods = st.sets(st.sampled_from(DAYS), min_size=2, max_size=2).map(
    lambda two: TimeSpan(*sorted(two))
)
open_periods = st.lists(periods, max_size=3).map(merged)
reasons = st.sampled_from([("flag", None), ("status", None), ("link", "A-1"), ("link", "FAR-1")])
blocks = st.builds(lambda reason, period: Block(*reason, period), reasons, periods)


def within(day, some_periods):
    return any(start <= day < end for start, end in some_periods)


@given(st.lists(blocks, max_size=6), open_periods, open_periods)
def test_each_blocked_day_counts_exactly_once(blocks, unfinished, blocker_unfinished):
    rows = blocked_history(blocks, unfinished, {"A-1": blocker_unfinished})
    for day in DAYS:
        expected = {
            (cause, key)
            for cause, key, period in blocks
            if within(day, [period]) and within(day, unfinished)
            if key is None or (key == "A-1" and within(day, blocker_unfinished))
        }
        spans = [row for row in rows if row.valid_from <= day < row.valid_to]
        assert sorted(row[:2] for row in spans) == sorted(expected)
        counted = [row for row in spans if row.counts_from and row.counts_from <= day]
        assert len(counted) == min(len(expected), 1)
