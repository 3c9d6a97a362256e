from datetime import UTC, date, datetime

import pytest

from gadak.base.errors import UsageError
from gadak.base.times import read_zone
from gadak.export.imhotep.window import IMHOTEP_ZONE, Window, read_window

NOW = datetime(2020, 3, 31, 16, 39, tzinfo=UTC)  # 10:39 in UTC-6
SPELLINGS = {
    "2020-01-10": [
        *("2020-01-10", "20200110", "2020/1/10", " 2020.01.10 "),
        *("2020-01-10 00:00", "2020-01-10t06:00z"),
    ],
    "2020-01-01": ["2020", "2020-01"],
    "2020-03-31": ["today", "now", "2h", "1m"],
    "2020-03-30": ["Yesterday", "1d", "day", "11h"],
    "2020-03-17": ["2w", "2 Weeks ago"],
    "2020-02-29": ["1mo"],
    "2019-03-29": ["1y, 2d"],
    "2020-04-01": ["tomorrow"],
}


def window(start=None, end=None, now=NOW):
    return read_window(start, end, IMHOTEP_ZONE, now)


@pytest.mark.parametrize("day", SPELLINGS)
def test_spellings_of_a_day(day):
    assert {str(window(text).start) for text in SPELLINGS[day]} == {day}


@pytest.mark.parametrize(
    "text", ["", "ago", "01/10/2020", "2020-02-30", "2020011", "1 2d", "2d 1y", "99999y", "0001"]
)
def test_text_that_is_not_a_date_is_refused(text):
    with pytest.raises(UsageError, match=r"--start: .* is not a date"):
        window(text)


@pytest.mark.parametrize("text", ["2020-01-10 05:00", "2020-01-10T00:00Z"])
def test_a_time_must_be_a_midnight(text):
    with pytest.raises(UsageError, match="not a midnight in UTC-06:00"):
        window(end=text)


def test_defaults():
    assert str(window()) == "2020-03-30 (UTC-06:00)"
    assert str(window(now=NOW.replace(hour=5))) == "2020-03-29 (UTC-06:00)"
    assert str(window(end="2020-01-10")) == "2020-01-09 (UTC-06:00)"
    assert str(window("2w")) == "2020-03-17 to 2020-03-30 (UTC-06:00)"


def test_an_empty_window_is_refused():
    with pytest.raises(UsageError, match="must be before --end"):
        window("today", "now")


def test_days_follow_daylight_saving_and_the_lookback_counts_from_the_start():
    days = Window(date(2020, 3, 8), date(2020, 3, 10), read_zone("America/Chicago"))
    assert [days.stamp(day)[:13] for day in days.days()] == ["2020-03-08T06", "2020-03-09T05"]
    assert days.cutoff(1).startswith("2020-02-08T06")
