"""Real export files, against the counts and samples that an independent reader found in them."""

import json
import re

import pytest

from tests.recorded.conftest import SHARED
from tests.support.mirror import Mirror

EXPORTS = SHARED / "corpus/exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_bytes()) if EXPORTS.is_dir() else {}
REFUSED = {
    "csv/server-apache-no-key.csv": "line 1: the header has no `Issue key` column",
    "xml/server-6.3-truncated.xml": "line 55: the file ends in the middle",
}
COUNTS = {
    "issues": "select count(*) from issues",
    "comments": "select count(*) from comments",
    "worklogs": "select count(*) from worklogs",
    "link_ends": "select count(*) from links",
    "change_items": "select count(*) from changelog",
    "status_changes": "select count(*) from changelog where field = 'status'",
}


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - REFUSED.keys()))
def test_counts_and_samples(name, tmp_path):
    expected, mirror = EXPECTED[name]["expected"], Mirror(tmp_path / "mirror.db")
    result = mirror.run("import", EXPORTS / name, "--timezone", "UTC")
    assert result.code == 0, result.err
    for noun in COUNTS.keys() & expected.keys():
        assert (noun, mirror.value(COUNTS[noun])) == (noun, expected[noun])
    for sample in expected["samples"]:
        issue = mirror.issue(sample["key"])
        # The samples have the time as the file writes it, which `raw` keeps.
        created = json.loads(issue["raw"])["fields"]["created"][:16].replace("T", " ")
        sprints = json.loads(issue["custom"]).get("sprint", [])
        assert (created, issue["status"]) == (sample["created"], sample["status"])
        assert (issue["assignee"], len(sprints)) == (sample["assignee"], len(sample["sprints"]))
        if name != "xml/server-6.3.xml":  # its owner gave one sprint two names
            assert sprints == sample["sprints"]
        assert sorted(json.loads(issue["labels"])) == sorted(sample["labels"])
        assert issue["comment_count"] == sample["comments"]
    assert mirror.column("select code from caveats where code like 'bad%'") == []
    assert not re.search(rb"REDACTED|passwordHash", mirror.path.read_bytes())


@pytest.mark.parametrize("name", REFUSED)
def test_files_that_cannot_be_imported(name, tmp_path):
    mirror = Mirror(tmp_path / "mirror.db")
    result = mirror.run("import", EXPORTS / name)
    assert (result.code, mirror.path.exists()) == (1, False)
    assert REFUSED[name] in result.err
