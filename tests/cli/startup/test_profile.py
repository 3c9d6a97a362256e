import pytest

from gadak import connect
from tests.support.mirror import gadak

COUNT = ("sql", "select count(*) from issues", "--no-header")


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_profile_keeps_its_own_config_and_mirror(server, site, home, demo, monkeypatch):
    site.create("NMB", "One")
    monkeypatch.setenv("GADAK_DB", str(demo.path))
    assert gadak("init", "--url", server.url, "--profile", "Work").err.endswith("--profile work\n")
    assert gadak("--profile=work", "sync").code == 0
    assert {"config.toml", "mirror.db"} <= {file.name for file in home.glob("profiles/work/*")}
    assert gadak(*COUNT, "--profile", "work").out == "1\n"
    assert int(gadak(*COUNT).out) > 400
    assert "No site is set" in gadak("sync").err
    assert "The other profiles are: work." in gadak("status", "--profile", "wrok").err
    monkeypatch.delenv("GADAK_DB")
    monkeypatch.setenv("GADAK_PROFILE", "work")
    assert gadak(*COUNT).out == "1\n"
    mirror = connect()
    assert mirror.execute("select key from issues").fetchall() == [("NMB-1",)]
    mirror.close()


@pytest.mark.parametrize("name", [["../other"], [".."], ["--json"], [""], []])
def test_a_name_that_is_no_folder_name_is_refused(name):
    assert gadak(*COUNT, "--profile", *name).code == 2


def test_after_two_dashes_it_is_a_word(demo):
    result = gadak("search", "--db", demo.path, "--", "--profile")
    assert "takes a name" not in result.err and result.code != 2
