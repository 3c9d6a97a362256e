import pytest

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.periods import Period, add_months, read_period


@pytest.mark.parametrize(
    ("spellings", "period"),
    [
        (["2h", " 2 Hours "], Period(hours=2)),
        (["30m", "30min", "30 minutes"], Period(minutes=30)),
        (["6mo", "6 months ago", "-6MO"], Period(months=6)),
        (["week", "1w"], Period(weeks=1)),
        (["1y, 2d", "1 year 2 days"], Period(years=1, days=2)),
        (["1h30m5s"], Period(hours=1, minutes=30, seconds=5)),
    ],
)
def test_a_period_as_people_type_it(spellings, period):
    assert {read_period(text) for text in spellings} == {period}


@pytest.mark.parametrize("text", ["", "30", "ago", "1 2d", "2d 1y", "1.5h", "9" * 5000 + "d"])
def test_what_is_no_period_is_refused(text):
    with pytest.raises(UsageError, match="not a period"):
        read_period(text)


def test_a_period_that_reaches_past_the_calendar_is_refused():
    with pytest.raises(UsageError, match="too long"):
        read_period("99999y")


@pytest.mark.parametrize(
    ("start", "months", "end"),
    [
        ("2024-03-31", -1, "2024-02-29"),
        ("2025-12-31", 2, "2026-02-28"),
        ("2026-01-15", -13, "2024-12-15"),
    ],
)
def test_months_follow_the_calendar(start, months, end):
    assert add_months(times.parse(start), months) == times.parse(end)
