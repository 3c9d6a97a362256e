from datetime import UTC, datetime

import pytest

from gadak.base.errors import UsageError
from gadak.base.zones import read_zone

NOW = datetime(2020, 3, 31, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "hours"), [("utc", 0), ("UTC-6", -6), ("-03:30", -3.5), ("asia/seoul", 9)]
)
def test_zones(text, hours):
    assert NOW.astimezone(read_zone(text)).utcoffset().total_seconds() == hours * 3600


def test_an_unknown_zone():
    with pytest.raises(UsageError, match="not a time zone"):
        read_zone("UTC+25")
