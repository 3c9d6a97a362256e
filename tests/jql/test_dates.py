import sqlite3
from contextlib import closing
from zoneinfo import ZoneInfo

import pytest

from gadak.base import times
from gadak.jql import dates
from gadak.jql.context import Context
from gadak.jql.parser import parse

ZONE = ZoneInfo("America/Los_Angeles")
NOW = times.parse("2026-03-31T10:30:15-07:00")  # a Tuesday; the clocks changed on the 8th


def local_span(read, text):
    with closing(sqlite3.connect(":memory:")) as db:
        context = Context(db, as_of=NOW, who_am_i=None, warn=None)
        context.zone = ZONE
        span = read(context, parse(f"created = {text}").condition.operands[0])
    return [times.parse(edge).astimezone(ZONE).strftime("%Y-%m-%d %H:%M:%S") for edge in span]


@pytest.mark.parametrize(
    ("text", "local"),
    [
        ("now()", "2026-03-31 10:30:15"),
        ("'-4w 2d'", "2026-03-01 09:30:15"),  # days of 24 hours
        ("'-1weeks, 2 days'", "2026-03-22 10:30:15"),
        ("2h", "2026-03-31 12:30:15"),
        ("'-90'", "2026-03-31 09:00:15"),
        ("startOfDay()", "2026-03-31 00:00:00"),
        ("startOfDay(-30)", "2026-03-01 00:00:00"),
        ("startOfDay('+9h')", "2026-03-31 09:00:00"),
        ("startOfDay(-1M)", "2026-02-28 00:00:00"),
        ("endOfDay(-1m)", "2026-03-31 23:58:59"),
        ("startOfWeek()", "2026-03-29 00:00:00"),
        ("startOfWeek('+1d')", "2026-03-30 00:00:00"),
        ("endOfWeek(-1)", "2026-03-28 23:59:59"),
        ("startOfMonth(-1y)", "2025-03-01 00:00:00"),
        ("endOfMonth(-1)", "2026-02-28 23:59:59"),
        ("endOfMonth('+15d')", "2026-04-15 23:59:59"),
        ("startOfYear(1)", "2027-01-01 00:00:00"),
        ("endOfYear('+3M')", "2027-03-31 23:59:59"),
    ],
)
def test_a_date_in_the_accounts_zone(text, local):
    assert local_span(dates.second_of, text)[0] == local


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2026-03-08", "2026-03-08 00:00:00", "2026-03-09 00:00:00"),
        ("'2026-03-08 9:05'", "2026-03-08 09:05:00", "2026-03-08 09:06:00"),
        ("-1w", "2026-03-24 00:00:00", "2026-03-25 00:00:00"),
        ("'-1d 2h'", "2026-03-30 08:00:00", "2026-03-30 09:00:00"),
        ("now()", "2026-03-31 10:30:15", "2026-03-31 10:30:15"),
    ],
)
def test_in_a_predicate_a_date_lasts_as_long_as_its_finest_unit(text, start, end):
    assert local_span(dates.period_of, text) == [start, end]
