from pathlib import Path

import pytest

from gadak.base.errors import GadakError
from gadak.config.file import Config
from gadak.export.imhotep.job import PropertiesFile


def read(text, warn=pytest.fail):
    Path("etc").mkdir(exist_ok=True)
    Path("etc/a.properties").write_bytes(text.encode("latin-1"))
    return PropertiesFile("etc/a.properties", warn)


def export(text, **config):
    return read(text).for_export(Config(export=config)).export


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\xef\xbb\xbf", "\r\n")])
def test_the_builders_syntax(mark, newline):
    lines = [
        "prefix = jira",
        "indexname=${prefix}log",
        "jira.project=ab, \\",
        "   cd",
        "jira.project: EF",
        "index.maxStringTermLength=20",
        "snapshot.build=FALSE",
        r"snapshot.deliveryleadtime..statuses=Prüfung,\uc644\ub8cc,Yes\, but",
        "customfieldsfile=fields.json",
    ]
    settings = export(mark + newline.join(lines))
    assert settings.actions_dataset == "jiralog"
    assert settings.projects == ["AB", "CD", "EF"]
    assert (settings.max_length, settings.snapshot) == (20, False)
    assert settings.lead_time_statuses == ["Prüfung", "완료", "Yes, but"]
    assert Path(settings.custom_fields) == Path("etc/fields.json").absolute()


@pytest.mark.parametrize("value", ["", "${jira.password}", r"pass\uword", "ht tp://a:b@["])
def test_an_export_ignores_the_jira_login(value):
    text = f"indexname=x\njira.baseurl={value}\njira.username={value}\njira.password={value}"
    assert export(text).actions_dataset == "x"


def test_a_broken_password_is_not_quoted():
    with pytest.raises(GadakError, match=r"jira\.password: write a backslash as two\.$"):
        read(r"jira.password=pass\uword").for_sync(Config())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("snapshot.lookbackmonths=six", "snapshot.lookbackmonths: .*integer"),
        ("indexname=../x", "indexname: ../x cannot name a dataset"),
        ("indexname=${indexname}", "refers to itself"),
        ("[export]", "none of the builder's settings"),
    ],
)
def test_faults_name_the_key(text, cause):
    with pytest.raises(GadakError, match=cause):
        export(text)


def test_unknown_keys_are_warned_of_without_showing_a_stray_password():
    said = []
    read("jira.projects=A\njira.password=\nsecret", said.append)
    assert "Did you mean jira.project?" in said[0]
    assert "sets nothing" in said[1]
    assert "secret" not in said[1]


def test_the_config_fills_in_what_the_file_leaves_out():
    assert export("indexname=x\nsnapshot.lookbackmonths=", lookback_months=3).lookback_months == 3
    assert not export("indexname=x").keep_files
    assert export("indexname=x", keep_files=True).keep_files
    assert not export("retain.tsv=false", keep_files=True).keep_files


def test_the_configs_token_is_not_offered_to_the_files_site():
    config = Config(jira={"url": "https://a.example", "token_file": "token"})
    assert read("jira.baseurl=https://a.example/").for_sync(config).jira.token_file == "token"
    assert read("jira.baseurl=https://b.example").for_sync(config).jira.token_file is None
