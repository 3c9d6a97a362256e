from datetime import date, timedelta

import pytest

from gadak.derive.usage import recent_usage, weight
from gadak.text.mentions import find_mentions

TODAY = date(2026, 12, 1)


@pytest.mark.parametrize(
    ("totals", "expected"),
    [
        ({4: 100, 3: 104, 2: 110, 1: 3, 0: 5}, (12, 4)),
        ({0: 9000}, (None, 0)),
        ({31: 0, 30: 5, 29: 7, 0: 8}, (3, 30)),
        ({100: 10, 0: 50}, (40, 100)),
        ({50: 10, 40: 50}, (None, 0)),
    ],
)
def test_recent_usage_from_totals_by_days_ago(totals, expected):
    snapshots = [(TODAY - timedelta(days=ago), total) for ago, total in totals.items()]
    assert recent_usage(snapshots, TODAY, 30) == expected


def test_weights():
    assert [round(weight(views), 2) for views in (None, 0, 8, 98)] == [0.3, 0.3, 1, 2]


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("acme/reports/9d2da37fa91e.", True),
        ("editor/acme/reports/9d2da37fa91e/queries/6e26a9f3d4e2", True),
        ("acme/reports/9d2da37fa91e00", False),
        ("acme/reports/burndown", False),
    ],
)
def test_links_to_dashboards(path, counts):
    found = find_mentions(f"See https://app.mode.com/{path}")
    assert found == ({("dashboard", "9d2da37fa91e"): "url"} if counts else {})
