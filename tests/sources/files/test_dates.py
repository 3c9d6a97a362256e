import pytest

from gadak.sources.files.dates import read_date, read_day_number


@pytest.mark.parametrize(
    "text",
    [
        *("04/Aug/26 9:05 PM", "04/ago/26 9:05 PM", "4/août/26 21:05", "04/8월/26 9:05 오후"),
        *("04-AUG-2026 21:05:00", "Tue, Aug 4, 2026 9:05 p.m.", "2026-08-04T21:05", "4.8.26 21:05"),
        *("2026/8/4 21:05", "2026. 8. 4. 오후 9:05", "8/4/26 21:05", "08/04/2026 09:05 PM"),
    ],
)
def test_spellings_of_one_time(text):
    assert read_date(text, "mdy").isoformat() == "2026-08-04T21:05:00"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("19/févr./26 12:00 AM", "2026-02-19T00:00:00"),
        ("13/juin/16 12:30 PM", "2016-06-13T12:30:00"),
        ("13/juil./99", "1999-07-13T00:00:00"),
        ("8/4/26", "2026-04-08T00:00:00"),
        ("2016-10-18 16:42:26.506", "2016-10-18T16:42:26.506000"),
        ("2026-08-04T21:05:00.000+0900", "2026-08-04T21:05:00+09:00"),
    ],
)
def test_other_dates(text, expected):
    assert read_date(text, "dmy").isoformat() == expected


@pytest.mark.parametrize(
    "text", ["", "45:17.7", "31/Feb/26", "1/jui/26", "4/Aug/26 13:00 PM", "12"]
)
def test_text_that_is_not_a_date(text):
    assert read_date(text, "dmy") is None


def test_a_spreadsheets_number_for_a_date():
    assert read_day_number("46238.75").isoformat() == "2026-08-04T18:00:00"
    assert read_day_number("12") is None
