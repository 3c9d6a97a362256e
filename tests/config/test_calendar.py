import pytest

from gadak.base.errors import GadakError
from gadak.config.file import load_config


@pytest.fixture
def stored(configure):
    def read(lines):
        configure(f"[calendar]\n{lines}")
        return load_config().mirror_settings().values["calendar"]

    return read


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ('timezone = " asia/seoul "', "Asia/Seoul"),
        ('timezone = "utc+9"', "UTC+09:00"),
        ('timezone = "gmt"', "UTC"),
        ('days = ["Friday", "MON", "mon"]', ["mon", "fri"]),
        ('days = "Sun - Tue, thurs"', ["mon", "tue", "thu", "sun"]),
        ('hours = "9:00 \N{EN DASH} 17:30"', ["09:00-17:30"]),
        ('hours = "9am to 5pm"', ["09:00-17:00"]),
        ('hours = "13:00-00:00, 9-12"', ["09:00-12:00", "13:00-24:00"]),
        ('holidays = [2026-03-02, "2026/3/1"]', ["2026-03-01", "2026-03-02"]),
        ('holidays = "2026-03-02"', ["2026-03-02"]),
        ('country = "de-by"', "DE-BY"),
    ],
)
def test_each_spelling_is_stored_as_one(stored, line, value):
    assert stored(line) == {line.split()[0]: value}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('timezone = "Seoul"', "is not a time zone"),
        ("days = []", "at least one working day"),
        ('days = ["t"]', "is not a day of the week"),
        ("days = [1]", "is not a day of the week"),
        ('hours = "22:00-06:00"', "night shift as two ranges"),
        ('hours = "9-5"', "24-hour clock"),
        ('hours = "09:00-25:00"', "is not a range of hours"),
        ("hours = 8", "is not a range of hours"),
        ('hours = "9-13, 12-17"', "overlap"),
        ('holidays = ["02/03/2026"]', "year first"),
        ('holidays = ["2026-02-30"]', "year first"),
        ('country = "Atlantis"', "no holidays are known"),
        ('country = "DE-XX"', "its regions are: BB"),
        ('zone = "UTC"', "did you mean `timezone`"),
    ],
)
def test_a_bad_value_is_named(stored, line, cause):
    with pytest.raises(GadakError, match=f"calendar.*{cause}"):
        stored(line)
