"""`--every`, and the times that a lens takes."""

import pytest

from gadak.cli.common import progress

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


def test_the_last_step_may_be_at_the_end_of_time(demo):
    assert (
        len(steps(demo, "--every", "month", "--since", "9999-12-01", "--until", "9999-12-31")) == 1
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--every week", "needs a start"),
        ("--since 2w", "need --every"),
        ("--every hour --since 2w", "day, week or month, not hour"),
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
