"""`--every`, and the times that a lens takes."""

from contextlib import closing
from datetime import date

import pytest

import gadak
from gadak.base.times import read_zone
from gadak.cli.common import progress
from gadak.query.lens import Lens
from gadak.query.lens.instants import instants_of

OPEN = "select priority, count(*) from issues where status_category != 'done' group by 1"
AGES = "select count(*), round(avg(age_days), 3), :as_of from issue_flow where key > 'B'"


def steps(demo, *options):
    result = demo.run("sql", "--no-header", *options, "select 1")
    assert result.code == 0, result.err
    return [line.split("\t")[0] for line in result.lines]


@pytest.mark.parametrize("query", [OPEN, AGES])
def test_every_equals_repeated_as_of(demo, query):
    period = ("--every", "month", "--since", "2026-06-15", "--until", "2026-10-15")
    header, *rows = demo.run("sql", *period, query).lines
    expected = []
    for month in range(6, 11):
        instant = f"2026-{month:02}-15T00:00:00.000Z"
        names, *answer = demo.run("sql", "--as-of", instant, query).lines
        expected += [f"{instant}\t{row}" for row in answer]
    assert (header, rows) == (f"as_of\t{names}", expected)
    assert len({row.partition("\t")[2] for row in rows}) >= 5


def test_the_steps_include_both_ends(demo):
    days = steps(demo, "--every", "Day", "--since", "2026-03-01", "--until", "2026-03-03")
    assert days == [f"2026-03-0{day}T00:00:00.000Z" for day in (1, 2, 3)]
    assert len(steps(demo, "--every", "week", "--since", "13w")) == 14
    assert len(steps(demo, "--every", "week", "--since", "2026-03", "--as-of", "2026-03-14")) == 2


def test_a_short_month_does_not_shift_the_later_ones(demo):
    months = steps(demo, "--every", "month", "--since", "2026-01-31", "--until", "2026-04-01")
    assert [month[:10] for month in months] == ["2026-01-31", "2026-02-28", "2026-03-31"]


@pytest.mark.parametrize(
    ("zone", "period", "expected"),
    [
        ("America/Los_Angeles", "day 2024-11-02 2024-11-04", "11-02T07 11-03T07 11-04T08"),
        ("America/Los_Angeles", "week 2024-03-04T09:00 2024-03-12", "03-04T17 03-11T16"),
        ("Asia/Seoul", "month 2024-03 2024-05", "02-29T15 03-31T15 04-30T15"),
        ("Europe/Berlin", "quarter 2024-Q1 2024-Q3", "12-31T23 03-31T22 06-30T22"),
        ("UTC", "year 2024-02-29 2026", "02-29T00 02-28T00"),
        ("America/Santiago", "day 2024-09-08 2024-09-09", "09-08T04 09-09T03"),  # no 00:00 on 8th
        ("Pacific/Apia", "day 2011-12-29 2012-01-01", "12-29T10 12-30T10 12-31T10"),  # no 30th
    ],
)
def test_the_steps_follow_the_zones_clocks(zone, period, expected):
    every, since, until = period.split()
    instants = instants_of(Lens(every=every, since=since, until=until), read_zone(zone))
    assert [instant[5:13] for instant in instants] == expected.split()


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_day_begins_in_the_calendars_zone(site, mirror, configure):
    site.create("NMB", "On the evening of 31 March", at="2026-04-01T03:00")
    site.create("NMB", "On the morning of 1 April", at="2026-04-01T16:00")
    configure('[calendar]\ntimezone = "America/Los_Angeles"')
    mirror.sync()
    query = "select count(*), local_day(:as_of) from issues"
    assert mirror.run("sql", "--as-of", "2026-04-01", query).lines[1:] == ["1\t2026-04-01"]
    assert mirror.run("sql", "--as-of", "2026-04-01 UTC", query).lines[1:] == ["0\t2026-03-31"]
    days = steps(mirror, "--every", "day", "--since", "2026-03-08", "--until", "2026-03-09")
    assert days == ["2026-03-08T08:00:00.000Z", "2026-03-09T07:00:00.000Z"]
    with closing(gadak.connect(mirror.path, as_of=date(2026, 4, 1))) as db:
        assert db.execute("select count(*) from issues").fetchone()[0] == 1


def test_the_last_step_may_be_at_the_end_of_time(demo):
    assert (
        len(steps(demo, "--every", "month", "--since", "9999-12-01", "--until", "9999-12-31")) == 1
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--every week", "needs a start"),
        ("--since 2w", "need --every"),
        ("--every hour --since 2w", "quarter or year, not hour"),
        ("--every day --since 1w --until 2w", "is after the end"),
        ("--every day --since 1900", "10,000 steps"),
        ("--every day --since 3w --until 1w --as-of 2w", "Choose one"),
    ],
)
def test_a_period_that_makes_no_sense(demo, options, cause):
    result = demo.run("sql", *options.split(), "select 1")
    assert (result.code, result.out) == (2, "") and cause in result.err


def test_progress_shows_only_when_it_takes_long(demo, monkeypatch):
    call = ("sql", "--every", "week", "--since", "2026-03-01", "--until", "2026-03-31", "select 1")
    monkeypatch.setattr(progress, "SECONDS_BEFORE_LATE_PROGRESS", 1_000)
    quick = demo.run(*call)
    monkeypatch.setattr(progress, "SECONDS_BEFORE_LATE_PROGRESS", 0)
    slow = demo.run(*call)
    assert (quick.err, slow.err, slow.out) == ("", "Steps: 5\n", quick.out)
