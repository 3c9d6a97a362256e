import json

import pytest

from gadak.query.search import similar

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


@pytest.fixture
def keys(site, mirror):
    trace = "ZombieLeaseError in reaper"
    site.create("NMB", "Worker hangs on shutdown", description=trace)
    site.create("NMB", "The workers were hanging").transition("Done")
    site.create("NMB", "Process never exits", description=f"Logs say {trace}")
    site.create("OPS", "Shutdown of the office")
    site.create("NMB", "간편결제가 실패함")
    site.create("NMB", "Timeout of the connection pool")
    site.create("NMB", "Timeout of the pool connection")
    for number in range(8):
        site.create("NMB", f"Put the docs on page {number}")
    mirror.sync()

    def keys(*args, stdin=""):
        result = mirror.run("similar", "--json", *args, stdin=stdin)
        assert result.code == 0, result.err
        return [json.loads(line)["key"] for line in result.lines]

    return keys


def test_an_issue_is_matched_by_any_word_of_its_title_or_description(keys, monkeypatch):
    assert keys("nmb-1") == ["NMB-2", "OPS-1", "NMB-3"]
    assert keys("NMB-1", "--open", "--project", "nmb") == ["NMB-3"]
    assert keys("NMB-1", "--jql", "key in (NMB-3, NMB-4)") == ["NMB-3"]
    assert keys("NMB-1", "--limit", 1) == ["NMB-2"]
    # In a large mirror, only the issues with the rarest words are scored.
    monkeypatch.setattr(similar, "MAX_SCORED", 3)
    assert keys("docs", "shutdown") == ["OPS-1", "NMB-1"]


def test_text_of_any_kind(keys, mirror):
    assert keys("hung", "worker")[:2] in (["NMB-1", "NMB-2"], ["NMB-2", "NMB-1"])
    assert keys("connection pool") == ["NMB-5", "NMB-6"]
    assert keys("pool connection") == ["NMB-6", "NMB-5"]
    assert keys("결제를 못함") == ["NMB-4"]
    assert set(keys("-", stdin="Stuck\r\n\r\nZombieLeaseError again")) == {"NMB-1", "NMB-3"}
    assert keys('"', "NEAR(", "title:*", "\udcff") == keys("?!") == []
    assert mirror.run("similar", " ").code == 2
    unknown = mirror.run("similar", "NMB-999")
    assert unknown.code == 1 and "no issue 'NMB-999'" in unknown.err
    assert "`gadak similar 'worker zzyzx'`" in mirror.run("search", "worker", "zzyzx").err
