import pytest

from gadak.base.errors import GadakError
from gadak.config.file import load_config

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
    assert load_config() == clean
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
