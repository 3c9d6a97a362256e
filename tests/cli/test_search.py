import json

import pytest

from gadak.cli.common import hits
from gadak.query.search.snippets import END, START
from tests.support.mirror import spawn


def test_a_pipe_gets_tsv_with_the_key_first(demo):
    header, *rows = demo.run("search", "soft", "declines", "--kind", "issue").lines
    assert header == "key\tkind\tstatus\ttitle\tmatched\tsnippet\turl\trestricted"
    assert {row.split("\t")[0] for row in rows} <= demo.keys() and rows
    assert demo.run("search", "--no-header", "soft declines", "--kind=issue").lines == rows


def test_filters_come_before_the_limit(demo):
    call = ("search", "the", "--json", "--open", "--project", "app,sup", "--limit", "3")
    result = demo.run(*call)
    found = [demo.issue(json.loads(line)["key"]) for line in result.lines]
    assert len(found) == 3
    assert all(i["project_key"] != "NMB" and i["status_category"] != "done" for i in found)


def test_jql_narrows_the_hits_before_the_limit(demo):
    call = ("search", "retry", "--no-header", "--limit", "2", "--jql", "project = APP")
    result = demo.run(*call)
    assert result.lines == demo.run(*call[:-2], "--project", "APP").lines != []
    assert demo.run("search", "NMB-12", "--json", "--jql", "key = APP-1").out == ""


def test_projects_are_split_as_in_other_commands(demo):
    commas = demo.run("search", "the", "--project", "app,sup", "--no-header").lines
    assert (
        commas and demo.run("search", "the", "--project", "SUP; app", "--no-header").lines == commas
    )


@pytest.mark.parametrize("text", ["zzyzx", "*"])
def test_no_results_are_no_failure(demo, text):
    code, out, err = demo.run("search", "--json", text)
    assert (code, out) == (0, "") and f"No results for {text}." in err


@pytest.mark.parametrize("args", [[], [" "], ["x", "--limit", "many"], ["x", "--limit", "-1"]])
def test_a_wrong_call_is_a_usage_error(demo, args):
    assert demo.run("search", *args).code == 2


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_snippet_from_a_restricted_comment_is_marked(mirror, site):
    issue = site.create("NMB", "Pay")
    issue.comment("Zebra salaries.", role="Staff")
    issue.comment("Zebra crossing.")
    issue.comment("Walrus note.")
    mirror.sync()
    mirror.rows("update comments set jsd_public = 0 where body_text = 'Walrus note.'")

    def quoted(*call):
        hit = json.loads(mirror.run(*call, "--json").out)
        return hit["snippet"], hit["restricted"]

    assert quoted("search", "salary") == ("Zebra salaries.", "role Staff")
    assert quoted("search", "zebra salary") == ("Zebra salaries.", "role Staff")
    assert quoted("similar", "salary") == ("Zebra salaries.", "role Staff")
    assert quoted("search", "walrus") == ("Walrus note.", "internal")
    assert quoted("search", "zebra") == ("Zebra crossing.", None)
    assert quoted("search", "pay") == ("Pay", None)


def test_a_terminal_gets_highlights_and_no_other_escape(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    hit = dict.fromkeys(("key", "kind", "status", "title", "url", "restricted"), "\x1b[2J\x9b")
    entry = hits._entry(hit | {"matched": "body", "snippet": f"\x1b[2J {START}retry{END}"})
    assert "\x1b[1;33mretry\x1b[0m" in entry and "[restricted: " in entry
    assert "\x1b[2J" not in entry and "\x9b" not in entry


def test_it_imports_nothing_heavy(demo):
    out, err = spawn("search", "retry", "--db", demo.path, python=["-Ximporttime"]).communicate()
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "retry" in out.lower() and "gadak.query.search.ranking" in imported
    assert not imported & {"typer", "rich", "gadak.text.bigrams"}
