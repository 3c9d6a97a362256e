import random
import statistics
from contextlib import closing

import pytest

import gadak


def ask(demo, aggregate, values):
    return demo.run("sql", "--json", f"select {aggregate} as x from json_each('{values}')")


def test_percentiles_agree_with_the_standard_library(demo):
    generator = random.Random(1)
    with closing(gadak.connect(demo.path)) as db:
        for count in (2, 3, 10, 101):
            values = [round(generator.uniform(-50, 50), 3) for _ in range(count)]
            query = "select median(value), percentile(value, ?) from json_each(?)"
            expected = statistics.quantiles(values, n=100, method="inclusive")
            for percent, value in enumerate([min(values), *expected, max(values)]):
                got = db.execute(query, [percent, str(values)]).fetchone()
                assert got == pytest.approx((statistics.median(values), value))


@pytest.mark.parametrize(
    ("percent", "value"), [(0, 1), (25, 1), (25.1, 2), (50, 2), (75, 10), (85, 50), (100, 50)]
)
def test_the_nearest_rank_is_the_least_value_that_covers_the_share(demo, percent, value):
    assert ask(demo, f"nearest_rank(value, {percent})", "[50, 1, null, 10, 2]").json == {"x": value}


@pytest.mark.parametrize(
    ("values", "median"), [("[]", None), ("[null]", None), ("[7]", 7), ("[4, null, 1]", 2.5)]
)
def test_nulls_are_skipped(demo, values, median):
    assert ask(demo, "median(value)", values).json == {"x": median}


@pytest.mark.parametrize(
    ("aggregate", "cause"),
    [
        ("median('a' || value)", "takes numbers, not 'a1'"),
        ("median(1e999)", "takes numbers"),
        ("percentile(value, 101)", "from 0 to 100, not 101"),
        ("percentile(value, null)", "from 0 to 100"),
        ("percentile(value, value)", "the same for every row"),
        ("work_hours('soon', '2026-03-02')", "soon"),
    ],
)
def test_a_bad_argument_is_named(demo, aggregate, cause):
    result = ask(demo, aggregate, "[1, 2]")
    assert result.code == 1 and cause in result.err


def test_a_fraction_gets_a_hint(demo):
    assert "write 85, not 0.85" in ask(demo, "percentile(value, 0.85)", "[1, 2]").err


def test_work_hours_is_on_the_connection_whatever_its_row_factory(demo):
    with closing(gadak.connect(demo.path)) as db:
        db.row_factory = lambda _, row: {"hours": row[0]}
        query = "select work_hours('2026-03-06T16:00Z', '2026-03-09T10:30Z') from issues"
        assert db.execute(query).fetchone() == {"hours": 2.5}
