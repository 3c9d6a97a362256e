from datetime import UTC, datetime

import pytest

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.times import TimeLength, add_months, read_length, read_zone


@pytest.mark.parametrize(
    ("spellings", "period"),
    [
        (["2h", " 2 Hours "], TimeLength(hours=2)),
        (["30m", "30min", "30 minutes"], TimeLength(minutes=30)),
        (["6mo", "6 months ago", "-6MO"], TimeLength(months=6)),
        (["week", "1w"], TimeLength(weeks=1)),
        (["1y, 2d", "1 year 2 days"], TimeLength(years=1, days=2)),
        (["1h30m5s"], TimeLength(hours=1, minutes=30, seconds=5)),
    ],
)
def test_a_period_as_people_type_it(spellings, period):
    assert {read_length(text) for text in spellings} == {period}


@pytest.mark.parametrize("text", ["", "30", "ago", "1 2d", "2d 1y", "1.5h", "9" * 5000 + "d"])
def test_what_is_no_period_is_refused(text):
    with pytest.raises(UsageError, match="not a period"):
        read_length(text)


def test_a_period_that_reaches_past_the_calendar_is_refused():
    with pytest.raises(UsageError, match="too long"):
        read_length("99999y")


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


END_OF_MARCH_2020 = datetime(2020, 3, 31, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "hours"), [("utc", 0), ("UTC-6", -6), ("-03:30", -3.5), ("asia/seoul", 9)]
)
def test_zones(text, hours):
    assert END_OF_MARCH_2020.astimezone(read_zone(text)).utcoffset().total_seconds() == hours * 3600


def test_an_unknown_zone():
    with pytest.raises(UsageError, match="not a time zone"):
        read_zone("UTC+25")


NOW = times.parse("2026-03-31T10:30Z")


@pytest.mark.parametrize(
    ("spellings", "instant"),
    [
        (["2026-03-01", " 2026/3/1 ", "20260301", "2026.03.01 UTC"], "2026-03-01T00:00"),
        (["2026-03-01 09:00", "2026-03-01t09:00z", "2026-03-01T18:00+09:00"], "2026-03-01T09:00"),
        (["30d", "30D", "30ds", "-30d", "30 days ago", "720h"], "2026-03-01T10:30"),
        (["Yesterday", "2026-089", "2026-W14-1", "2026-03-29T24:00"], "2026-03-30T00:00"),
        (["1mo", "1 month ago", "4w 3d"], "2026-02-28T10:30"),
        (["2026", "2026-01", "2026/1"], "2026-01-01T00:00"),
        (["2026-Q3", "2026q3", "2026 Q3", "2026/q3"], "2026-07-01T00:00"),
        (["90min", "1h30m"], "2026-03-31T09:00"),
        (["3y", "1095d"], "2023-04-01T10:30"),
    ],
)
def test_a_time_as_people_type_it(spellings, instant):
    assert {times.read_instant(text, NOW) for text in spellings} == {times.parse(instant)}


@pytest.mark.parametrize(
    "text", ["", "01/03/2026", "2026-02-30", "3m", "2026-Q5", "30", "999999y", "x'; --"]
)
def test_what_is_unclear_is_refused(text):
    with pytest.raises(UsageError, match="year first"):
        times.read_instant(text, NOW)


def test_an_hour_may_have_one_digit_and_an_offset_is_never_taken_for_the_hour():
    def read(text):
        return times.stamp(times.read_instant(text, times.now()))

    assert read("2026-03-01 9:00") == read("2026-03-01T18:00+09:00") == "2026-03-01T09:00:00.000Z"
    for text in ("2026-03-01+09:00", "2026/3/1-05", ""):
        with pytest.raises(UsageError, match=r"\S is not a time"):
            read(text)


def test_a_lone_m_could_be_minutes_or_months():
    with pytest.raises(UsageError, match="3mo for months or 3min for minutes"):
        times.read_instant("3M", NOW)


def test_a_day_begins_in_the_given_zone_unless_it_names_its_own():
    def read(text):
        return times.stamp(times.read_instant(text, NOW, read_zone("Asia/Seoul")))[:16]

    assert read("2026-03-31") == read("today") == "2026-03-30T15:00"
    assert read("2026-03-31 UTC") == "2026-03-31T00:00"


@pytest.mark.parametrize(
    ("text", "now", "instant"),
    [
        ("1d", "2024-11-03T20:00", "2024-11-02T19:00"),  # noon on both days
        ("24h", "2024-11-03T20:00", "2024-11-02T20:00"),
        ("10min", "2024-11-03T09:30", "2024-11-03T09:20"),  # in the hour that is repeated
        ("1mo", "2024-08-01T03:00", "2024-07-01T03:00"),  # from 31 July to 30 June
    ],
)
def test_days_ago_follow_the_zones_clocks_and_hours_do_not(text, now, instant):
    zone = read_zone("America/Los_Angeles")
    assert times.read_instant(text, times.parse(now), zone) == times.parse(instant)


def test_a_zone_in_its_usual_spelling_is_found_without_listing_all(monkeypatch):
    assert str(read_zone("america/LOS_angeles")) == "America/Los_Angeles"
    with pytest.raises(UsageError, match="not a time zone"):
        read_zone("America/Argentina")  # a folder of zones
    monkeypatch.setattr("zoneinfo.available_timezones", set)
    assert str(read_zone("America/Los_Angeles")) == "America/Los_Angeles"
