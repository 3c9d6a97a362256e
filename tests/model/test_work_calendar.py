"""Working time, against a count that looks at the clock once a minute."""

from datetime import UTC, datetime, timedelta
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gadak.base import times
from gadak.base.times import read_zone
from gadak.derive.calendar import holiday_names, zone_offsets
from gadak.model.settings import CalendarSettings
from gadak.model.work_calendar import WEEKDAYS, WorkCalendar

# Among them: clocks that change at midnight, by half an hour, and by a whole day.
CLOCK_CHANGES = [
    ("UTC", "2026-03-01"),
    ("UTC-06:00", "2026-03-01"),
    ("Asia/Kathmandu", "2026-03-01"),
    ("America/New_York", "2026-03-08"),
    ("America/New_York", "2026-11-01"),
    ("Europe/Berlin", "2025-10-26"),
    ("America/Sao_Paulo", "2018-02-18"),
    ("America/Sao_Paulo", "2018-11-04"),
    ("America/Havana", "2025-11-02"),
    ("America/Nuuk", "2025-03-30"),
    ("Australia/Lord_Howe", "2026-04-05"),
    ("Pacific/Apia", "2011-12-30"),
]
HOURS = [["09:00-17:00"], ["00:00-24:00"], ["01:30-02:30", "13:00-23:30"], ["00:00-00:45"]]

zone_named = cache(read_zone)


@cache
def offsets_of(zone):
    return zone_offsets(CalendarSettings(timezone=zone))


def calendar(**given):
    chosen = CalendarSettings(**given)
    return WorkCalendar(chosen, offsets_of(chosen.timezone), holiday_names(chosen))


def count_minutes(start, end, timezone, days, hours, holidays):
    zone, minutes = zone_named(timezone), 0
    while start < end:
        local = start.astimezone(zone)
        if WEEKDAYS[local.weekday()] in days and str(local.date()) not in holidays:
            clock = f"{local.hour:02}:{local.minute:02}"
            minutes += any(shift[:5] <= clock < shift[6:] for shift in hours)
        start += timedelta(minutes=1)
    return minutes


@settings(max_examples=120)
@given(
    change=st.sampled_from(CLOCK_CHANGES),
    days=st.just(WEEKDAYS) | st.sets(st.sampled_from(WEEKDAYS), min_size=1),
    hours=st.sampled_from(HOURS),
    holidays=st.sets(st.integers(-3, 3), max_size=2),
    minutes_before=st.integers(-600, 3000),
    length=st.integers(0, 5000),
)
def test_work_hours_equal_a_count_of_minutes(change, days, hours, holidays, minutes_before, length):
    zone, day = change[0], times.parse(change[1])
    holidays = [str(day.date() + timedelta(days=number)) for number in holidays]
    chosen = {"timezone": zone, "days": days, "hours": hours, "holidays": holidays}
    start = day - timedelta(minutes=minutes_before)
    end = start + timedelta(minutes=length)
    found = calendar(**chosen).work_hours(times.stamp(start), times.stamp(end))
    assert found * 60 == pytest.approx(count_minutes(start, end, **chosen))


@pytest.mark.parametrize(("zone", "day"), CLOCK_CHANGES)
def test_a_bare_day_begins_when_the_zone_first_shows_it(zone, day):
    always = calendar(timezone=zone, days=WEEKDAYS, hours=["00:00-24:00"])
    for days_later in (-1, 0, 1):
        wanted = times.parse(day) + timedelta(days=days_later)
        moment = wanted - timedelta(days=1)
        while moment.astimezone(zone_named(zone)).date() < wanted.date():
            moment += timedelta(minutes=15)
        assert always.work_hours(str(wanted.date()), times.stamp(moment)) == 0
        assert always.day_of(times.stamp(moment)) == str(moment.astimezone(zone_named(zone)).date())


def test_ten_years_hold_their_weekdays_less_the_holidays():
    berlin = calendar(timezone="Europe/Berlin", holidays=["2020-01-01", "2020-01-04"])
    days = (datetime(2016, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in range(3653))
    weekdays = sum(day.weekday() < 5 for day in days)
    # The second holiday is a Saturday.
    assert berlin.work_hours("2016-01-01", "2026-01-01") == (weekdays - 1) * 8


def test_null_gives_null_and_a_reversed_span_is_negative():
    office = calendar()
    assert office.work_hours(None, "2026-03-02") is None
    assert office.work_hours("2026-03-02", None) is None
    assert office.work_hours("2026-03-02 10:30:00", "2026-02-28T10:00+09:00") == -1.5


@pytest.mark.parametrize("bad", ["soon", "", "2026-13-01", 20260302, 2461101.5, b"2026-03-02"])
def test_what_is_not_a_time_is_refused(bad):
    with pytest.raises(ValueError, match="is not a time"):
        calendar().work_hours("2026-03-02", bad)


def test_the_previous_working_day_skips_weekends_and_a_countrys_holidays():
    seoul = calendar(timezone="Asia/Seoul", country="KR")
    # It is Tuesday in Seoul already, and Monday the 2nd stood in for a holiday on Sunday.
    assert seoul.previous_working_day("2026-03-02T16:00Z") == "2026-02-27"
    assert seoul.previous_working_day("2026-03-04T01:00Z") == "2026-03-03"
