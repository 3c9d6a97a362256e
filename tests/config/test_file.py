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


CLEAN = """stale_days = 7
[jira]
url = "https://example.atlassian.net"
projects = ["NMB", "OPS"]
[statuses]
"10042" = "inprogress"
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("[jira]", "[Jira]").replace("url", "URL").replace("_days", "-days"),
        CLEAN.replace('["NMB", "OPS"]', '"ops, nmb"'),
        CLEAN.replace('["NMB", "OPS"]', '["nmb,ops", " NMB "]'),
        CLEAN.replace('"10042" = "inprogress"', '10042 = "In Progress"'),
    ],
)
def test_a_config_as_people_type_it(configure, text):
    configure(CLEAN)
    clean = load_config()
    configure(text)
    assert load_config().model_dump() == clean.model_dump()
    assert (clean.jira.projects, clean.stale_days) == (["NMB", "OPS"], 7)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[jira]\nprojcts = []", "did you mean `projects`"),
        ("[jria]", "did you mean `jira`"),
        ("[jira]\nurl = https://x", "line 2"),
        ("[jira]\ntoken = 'a-secret'", "token_file"),
        ("[statuses]\n1 = 'done'\n[statuses]\n2 = 'new'", "Keep one heading"),
        ("[jira]\nworkers = 0", "jira.workers"),
        ("[jira]\nstale_days = 3", "before any [section]"),
        ("[statuses]\nDone = 'done'", "not a status id"),
        ("[statuses]\n1 = 'closed'", "'new', 'inprogress' or 'done'"),
    ],
)
def test_a_fault_is_named_with_its_file(configure, text, words):
    configure(text)
    with pytest.raises(GadakError, match=r"config\.toml") as raised:
        load_config()
    assert words in str(raised.value)
    assert "a-secret" not in str(raised.value)


def test_only_the_default_file_is_optional():
    assert load_config().stale_days == 14
    with pytest.raises(GadakError, match="Cannot read"):
        load_config("missing.toml")


def test_another_encoding_is_named(home):
    (home / "config.toml").write_text(CLEAN, "utf-16")
    with pytest.raises(GadakError, match="Save it as UTF-8"):
        load_config()
