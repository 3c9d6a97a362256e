import json
import sys
from threading import Event

import anyio
import pytest
from mcp import Client, StdioServerParameters

from gadak.cli.common.hits import MAX_TOOL_HITS
from gadak.cli.mcp import make_server
from gadak.mcp import limits
from gadak.mcp.call import ToolCall
from tests.support.generated import ROOT

COUNT = "select count(*) as n from issues"
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select {} from n"
CALLS = {
    "metric": {"metrics": ["wip", "throughput"], "by": ["type"], "projects": ["nmb"], "every": ""},
    "sql": {"query": COUNT},
    "search": {"text": "nmb-12", "projects": ["nmb"], "kind": "issue"},
    "issue": {"key": "nmb-12"},
    "schema": {},
    "status": {},
    "jql": {"query": "type = Bug", "columns": ["labels"], "as_of": "2026-03-01", "board": ""},
    "recipe": {"name": "mine", "as_of": ""},
    "diff": {"since": "2026-10", "version": "2.12", "fields": ["duedate", "story_points"]},
    "similar": {"text": "nmb-12"},
    "forecast": {"items": 5, "projects": ["nmb"], "epic": ""},
}


def talk(server, conversation):
    async def run():
        async with Client(server) as client:
            return await conversation(client)

    return anyio.run(run)


def parts(result):
    """Whether it failed, the data, and the notes."""
    data, *notes = (block.text for block in result.content)
    return result.is_error, data, "".join(notes)


def ask(path, tool, **arguments):
    return parts(talk(make_server(str(path)), lambda client: client.call_tool(tool, arguments)))


def test_every_tool_over_stdio(demo):
    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == set(CALLS)
        return {name: parts(await client.call_tool(name, CALLS[name])) for name in CALLS}

    args = ["-m", "gadak", "mcp", "--db", str(demo.path)]
    got = talk(StdioServerParameters(command=sys.executable, args=args), conversation)
    assert not any(failed for failed, _, _ in got.values())
    assert got["sql"][1:] == (f"n\n{demo.value(COUNT)}\n", "")
    assert json.loads(got["search"][1].splitlines()[0])["key"] == "NMB-12"
    assert demo.issue("NMB-12")["summary"] in got["issue"][1]
    bugs = demo.run("jql", "type = Bug", "--columns=labels", "--as-of=2026-03-01")
    assert got["jql"][1] == bugs.out and len(bugs.lines) > 1
    figures = demo.run("metric", "wip,throughput", "--by=type", "--project=nmb")
    assert got["metric"][1] == figures.out and figures.err.strip() in got["metric"][2]
    diff = demo.run("diff", "--since=2026-10", "--version=2.12", "--fields=duedate,story_points")
    assert got["diff"][1:] == (diff.out, diff.err.strip())
    assert got["similar"][1] + "\n" == demo.run("similar", "nmb-12", "--json").out
    assert got["forecast"][1] + "\n" == demo.run("forecast", "--items=5", "--project=nmb").out
    assert got["schema"][1] + "\n" == demo.run("schema").out
    assert json.loads(got["status"][1]) == demo.run("status", "--json").json


def test_recipe_lists_and_runs_what_the_command_does(demo):
    assert ask(demo.path, "recipe") == (False, demo.run("recipe").out, "")
    asked = {"params": {"percent": 50}, "since": "2026-06", "jql": "project = APP"}
    flags = ["--param=percent=50", "--since=2026-06", "--jql=project = APP"]
    expected = demo.run("recipe", "cycle-time", *flags)
    assert len(expected.lines) == 4
    answer = ask(demo.path, "recipe", name="cycle-time", **asked)
    assert answer == (False, expected.out, expected.err.strip())
    failed, message, _ = ask(demo.path, "recipe", name="mine", params={"project": "APP"})
    assert failed and "no parameter project" in message


def test_as_of(demo):
    then = demo.value(f"{COUNT} where created_at <= '2026-09-01'")
    assert 0 < then < demo.value(COUNT)
    assert ask(demo.path, "sql", query=COUNT, as_of="2026-09-01") == (False, f"n\n{then}\n", "")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("sql", {"query": "delete from issues"}, "read-only"),
        ("sql", {"query": "vacuum into 'copy.db'"}, "read-only"),
        ("sql", {"query": "select sumary from issues_full"}, "Did you mean summary?"),
        ("jql", {"query": "status = Dnoe"}, 'Did you mean "Done"'),
        ("sql", {"query": "-- nothing"}, "empty"),
        ("sql", {"query": "select :who"}, "no parameters"),
        ("sql", {"query": COUNT, "as_of": "soonish"}, "soonish"),
        ("sql", {"query": "select randomblob(900000000)"}, "over 2,000,000 bytes"),
        ("sql", {"query": "select zeroblob(900000000)"}, "over 2,000,000 bytes"),
        ("sql", {"query": "select 1" + ", 1" * limits.COLUMNS}, "150 columns"),
        ("sql", {"query": ENDLESS.format("zeroblob(1e6) || i") + " order by 1"}, "256 MiB"),
        ("sql", {"query": "attach 'demo.db' as other"}, "read-only"),
        ("sql", {"query": COUNT, "attach": "other=demo.db"}, "no argument attach"),
        ("sql", {"query": COUNT, "asOf": "30d"}, "no argument asOf. Did you mean as_of?"),
        ("sql", {"sql": COUNT}, "Did you mean query?"),
        ("sql", {"query": COUNT, "every": "week"}, "needs a start"),
        ("search", {"text": "retry", "project": "NMB"}, "Did you mean projects?"),
        ("status", {"verbose": True}, "It takes no arguments."),
        ("issue", {}, "needs the argument key: Such as NMB-12"),
        ("issue", {"key": "NMB-99999"}, "NMB-99999"),
        ("issue", {"key": [f"NMB-{n}" for n in range(1, 13)]}, "Ask for up to 10"),
        ("schema", {"table": "coments"}, "Did you mean comments?"),
    ],
)
def test_a_failure_is_a_tool_error_with_its_cause(demo, tool, arguments, cause):
    before = demo.path.read_bytes()
    failed, text, _ = ask(demo.path, tool, **arguments)
    assert failed and cause in text
    assert demo.path.read_bytes() == before


@pytest.mark.parametrize(
    ("query", "lines", "note"),
    [
        (ENDLESS.format("i"), 201, "first 200 rows"),
        (ENDLESS.format("printf('%.1000c', '결') as wide"), 14, "first 13 rows"),
        ("select zeroblob(1000000)", 2, "Cells end at 4,000"),
        ("select " + ", ".join(["zeroblob(2000)"] * 20), 2, "first 40,000 of"),
    ],
)
def test_a_cut_result_says_so(demo, query, lines, note):
    failed, text, notes = ask(demo.path, "sql", query=query)
    assert not failed and note in notes
    assert len(text.splitlines()) == lines and len(text.encode()) <= limits.BYTES


def test_a_damaged_mirror_is_named(demo):
    demo.rows("drop table worklogs")
    failed, text, _ = ask(demo.path, "status")
    assert failed and "no such table: worklogs" in text


def test_a_result_that_just_fits_is_not_called_cut(demo):
    assert ask(demo.path, "sql", query=ENDLESS.format("i") + " limit 200")[2] == ""


def test_the_other_tools_are_capped_too(demo):
    _, text, notes = ask(demo.path, "search", text="the", limit=1000)
    assert len(text.splitlines()) == MAX_TOOL_HITS and "best 50" in notes
    demo.rows("update items set body_text = ? where key = 'NMB-12'", "결제 " * 20_000)
    _, text, notes = ask(demo.path, "issue", key="NMB-12", full=True)
    assert len(text.encode()) <= limits.BYTES and "first 40,000 of" in notes


def test_several_issues_come_in_one_answer(demo):
    failed, text, notes = ask(demo.path, "issue", key="fix/nmb-7 and NMB-3, not NMB-99999")
    assert not failed and text + "\n" == demo.run("issue", "NMB-7", "NMB-3").out
    assert "NMB-99999" in notes


def test_hints_and_warnings_reach_the_model(demo):
    demo.rows("update sync_state set site = 'https://x.example', last_sync_at = '2020-01-01'")
    notes = ask(demo.path, "sql", query="select key from issues where status = 'Finished'")[2]
    assert "hint: No rows. `status` is a display name" in notes
    for tool, arguments in CALLS.items():
        assert "warning: The mirror is stale" in ask(demo.path, tool, **arguments)[2]


def test_a_runaway_query_is_stopped_and_the_server_lives_on(demo, monkeypatch):
    ended, sql = Event(), ToolCall.rows

    def watched(*args, **options):
        try:
            return sql(*args, **options)
        finally:
            ended.set()

    async def conversation(client):
        with monkeypatch.context() as patch:
            patch.setattr(limits, "SECONDS", 0.2)
            patch.setattr(ToolCall, "rows", watched)
            failed, text, _ = parts(await client.call_tool("sql", {"query": runaway}))
        assert failed and "Stopped after 0.2 seconds" in text and ended.wait(30)
        return parts(await client.call_tool("sql", {"query": "select 7 as n"}))

    runaway = ENDLESS.format("count(*)")
    assert talk(make_server(str(demo.path)), conversation) == (False, "n\n7\n", "")


@pytest.mark.parametrize("dialect", ["cloud"])
def test_it_starts_with_no_mirror_and_sees_each_sync(mirror, site):
    async def conversation(client):
        for tool, arguments in CALLS.items():
            failed, text, notes = parts(await client.call_tool(tool, arguments))
            assert "`gadak init`" in text + notes and failed == (tool != "schema")
        for count in (1, 2):
            site.create("NMB", "Another")
            mirror.sync()
            assert parts(await client.call_tool("sql", {"query": COUNT}))[1] == f"n\n{count}\n"

    talk(make_server(str(mirror.path)), conversation)


def test_the_docs_give_the_caps():
    page = (ROOT / "docs" / "AGENTS.md").read_text("utf-8")
    for name, value in vars(limits).items():
        assert not isinstance(value, int | float) or f" {value:,.0f} " in page, name


def test_a_star_does_not_spend_the_reply_on_raw(demo):
    _, text, notes = ask(demo.path, "sql", query="select * from issues_full where key = 'NMB-12'")
    header, row = (line.split("\t") for line in text.splitlines())
    assert dict(zip(header, row, strict=True))["summary"] == demo.issue("NMB-12")["summary"]
    assert "raw" not in header and "leaves out the column raw" in notes
    _, text, notes = ask(demo.path, "sql", query="select key, RAW from issues limit 1")
    assert text.startswith("key\traw\n") and not notes


def test_the_caveats_that_bear_on_a_query_reach_the_model(demo):
    demo.rows("insert into caveat_summary values ('a', 1, 'No flow.', '', 'issue_flow')")
    assert "warning: No flow." in ask(demo.path, "sql", query="select 1 from issue_flow limit 1")[2]
    assert ask(demo.path, "sql", query=COUNT)[2] == ""


def test_the_lenses_answer_as_on_the_command_line(demo):
    lens = {"every": "month", "since": "2026-08", "until": "2026-10", "jql": "type = Bug"}
    options = [word for name, value in lens.items() for word in (f"--{name}", value)]
    shown = demo.run("sql", *options, COUNT)
    assert len(shown.lines) == 4
    assert ask(demo.path, "sql", query=COUNT, board="", **lens) == (False, shown.out, "")


def test_ordinary_questions_take_one_call_each(demo):
    """The SQL uses only what the description of the tool `sql` names."""
    epic = demo.value("select max(epic_key) from issues where status_category != 'done'")
    flow = "from issues_full join issue_flow using (item_id, key)"
    unfinished = "from issues_full where status_category != 'done'"
    questions = [
        ("sql", {"query": f"select key, summary {unfinished} and assignee_id = :me"}),
        ("sql", {"query": f"select issue_type, percentile(cycle_days, 85) {flow} group by 1"}),
        ("sql", {"query": f"select key, summary {flow} order by cycle_days desc limit 3"}),
        ("sql", {"query": f"select count(*) {unfinished}", "every": "week", "since": "2w"}),
        ("sql", {"query": f"select key, assignee {unfinished} and sprint_state = 'active'"}),
        ("jql", {"query": "assignee = currentUser() ORDER BY priority"}),
        ("recipe", {"name": "blocked"}),
        ("forecast", {"epic": epic}),
        ("similar", {"text": "a customer was charged twice"}),
        ("search", {"text": "retry", "projects": "NMB"}),
    ]

    async def conversation(client):
        return [parts(await client.call_tool(*question)) for question in questions]

    for failed, text, notes in talk(make_server(str(demo.path)), conversation):
        assert not failed and len(text.splitlines()) > 1 and "hint" not in notes, text


def test_the_cap_on_a_value_spares_the_issues_that_a_recipe_lists_for_itself(demo, monkeypatch):
    monkeypatch.setattr(limits, "VALUE_BYTES", 8_000)
    failed, data, _ = ask(demo.path, "recipe", name="backlog-growth", jql="type != Epic")
    assert not failed and data == demo.run("recipe", "backlog-growth", "--jql", "type != Epic").out
