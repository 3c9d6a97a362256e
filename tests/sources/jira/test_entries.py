import pytest

from gadak.sources.jira import entries
from gadak.sources.jira.payloads import utc

JAVA = "com.atlassian.greenhopper.service.sprint.Sprint@1f2e"


@pytest.mark.parametrize(
    "given",
    [
        "2026-01-01T00:15:00.250+0000",
        "2026-01-01T00:15:00.250Z",
        "2026-01-01T09:15:00.250+0900",
        "2026-01-01T06:00:00.250+05:45",
        "2025-12-31T20:45:00.250-0330",
        1767226500250,
        "1767226500250",
    ],
)
def test_any_spelling_of_a_time_is_stored_as_utc(given):
    assert utc(given) == "2026-01-01T00:15:00.250Z"


def test_epoch_seconds():
    assert utc(1767226500) == "2026-01-01T00:15:00.000Z"


@pytest.mark.parametrize(
    "inside",
    [
        "id=24,rapidViewId=5,state=CLOSED,name=[Web] S3, b=c,goal=a, [b],"
        "startDate=2026-01-05T09:00:00.000+09:00,endDate=<null>,sequence=24",
        "activatedDate=<null>,autoStartStop=false,endDate=<null>,goal=a, [b],id=24,"
        "name=[Web] S3, b=c,rapidViewId=5,startDate=2026-01-05T00:00:00.000Z,state=CLOSED",
    ],
)
def test_a_sprint_string_in_either_order_of_keys(inside):
    sprint = entries.sprint_in_field(f"{JAVA}[{inside}]")
    assert (sprint.id, sprint.board_id, sprint.state) == ("24", "5", "closed")
    assert (sprint.name, sprint.goal) == ("[Web] S3, b=c", "a, [b]")
    assert (sprint.start_at, sprint.end_at) == ("2026-01-05T00:00:00.000Z", None)


def test_a_goal_cannot_replace_the_id():
    assert entries.sprint_in_field(f"{JAVA}[id=24,name=S3,goal=drop a,id=7]").id == "24"


@pytest.mark.parametrize(
    ("key", "category"),
    [("indeterminate", "inprogress"), ("undefined", "unknown"), ("completed", "unknown")],
)
def test_a_category_comes_from_its_key_alone(key, category):
    status = {"id": "1", "name": "Done", "statusCategory": {"key": key, "name": "Done"}}
    assert entries.status(status).site_category == category


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("2026-01-01T00:00:00.000+0900", "2025-12-31T15:00:00.000Z"),
        ("2026-01-01T00:00:00.100-0330", "2026-01-01T03:30:00.100Z"),
        ("0099-01-01T00:00:00.007+0000", "0099-01-01T00:00:00.007Z"),
    ],
)
def test_a_stamp_has_one_length_whatever_its_year_and_milliseconds(given, expected):
    assert utc(given) == expected
