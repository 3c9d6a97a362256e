"""A first sync stores each issue whole."""

import json

import httpx
import pytest


def answer(server, ending, status, body):
    server.before = lambda request: (
        httpx.Response(status, json=body) if request.url.path.endswith(ending) else None
    )


@pytest.mark.parametrize("page_cap", [None, 30])
def test_cut_lists_are_completed(mirror, server, site, page_cap):
    server.page_cap = page_cap
    first, second = site.create("NMB", "Busy"), site.create("NMB", "Busy too")
    for n in range(1, 106):
        first.comment(f"Note {n}").log_work(n)
        second.edit(summary=f"Take {n}")
    mirror.sync()
    notes = mirror.column("select body_text from comments order by created_at")
    assert notes == [f"Note {n}" for n in range(1, 106)]
    assert mirror.column("select seconds from worklogs order by started_at") == [*range(1, 106)]
    takes = mirror.column("select to_value from changelog where field = 'summary' order by at")
    assert takes == [f"Take {n}" for n in range(1, 106)]
    assert mirror.value("select count(*) from changelog where field = 'timespent'") == 105


def test_whole_lists_cost_no_request(mirror, server, site):
    site.create("NMB", "Quiet").comment("One").log_work(60).transition("Done")
    mirror.sync()
    assert mirror.issue("NMB-1")["comment_count"] == 1
    paths = [request.url.path for request in server.requests]
    assert not [p for p in paths if "changelog" in p or p.endswith(("/comment", "/worklog"))]


@pytest.mark.parametrize("dialect", ["cloud"])
@pytest.mark.parametrize("refused", [False, True])
def test_old_and_new_changes_read_alike_whichever_call_brings_them(mirror, server, site, refused):
    issue = site.create("NMB", "Long").edit(fix_versions="1.0", components="API", at="2026-02-01")
    for n in range(45):
        issue.edit(summary=f"Take {n}")
    if refused:
        answer(server, "/changelog/bulkfetch", 403, {})
    mirror.sync()
    assert mirror.rows("select field, to_value, at from changelog where field != 'summary'") == [
        ("fixVersions", "1.0", "2026-02-01T00:00:00.000Z"),
        ("components", "API", "2026-02-01T00:00:00.000Z"),
    ]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_inline_comments_survive_an_endpoint_that_serves_none(mirror, server, site):
    issue = site.create("NMB", "Busy")
    for n in range(25):
        issue.comment(f"Note {n}")
    answer(server, "/comment", 200, {"total": 25, "comments": []})
    mirror.sync()
    assert mirror.issue("NMB-1")["comment_count"] == 20


@pytest.mark.parametrize("dialect", ["datacenter"])
def test_a_list_that_ignores_paging_is_not_read_for_ever(mirror, server, site):
    issue = site.create("NMB", "Busy")
    for _ in range(25):
        issue.log_work(60)
    whole = [server.render.worklog(issue, worklog) for worklog in issue.worklogs]
    replies = iter([httpx.Response(200, json={"worklogs": whole}) for _ in range(2)])
    server.before = lambda request: request.url.path.endswith("/worklog") and next(replies)
    mirror.sync()
    assert mirror.value("select count(*) from worklogs") == 25


def test_short_pages_lose_no_issue(mirror, server, site):
    server.page_cap = 3
    made = [site.create(project, "Imported", at="2025-06-01") for project in ["NMB", "OPS"] * 5]
    made += [site.create("NMB", "Later", at=f"2025-07-{day:02}") for day in range(1, 6)]
    mirror.sync()
    assert mirror.keys() == {issue.key for issue in made}


def test_links_attachments_and_people(mirror, site, dialect):
    bug = site.create("NMB", "Bug", by="Ana", assignee="Bo")
    bug.link("Blocks", site.create("NMB", "Release", by="Ana"), by="Ana")
    bug.attach("trace.png", 512, by="Cy", at="2026-02-01").comment("Ours", role="Staff", by="Di")
    mirror.sync()
    query = "select key, type, direction, target_key from links join issues using (item_id)"
    assert sorted(mirror.rows(query)) == [
        ("NMB-1", "Blocks", "outward", "NMB-2"),
        ("NMB-2", "Blocks", "inward", "NMB-1"),
    ]
    assert mirror.rows("select filename, mime_type, size, author, created_at from attachments") == [
        ("trace.png", "image/png", 512, "Cy", "2026-02-01T00:00:00.000Z")
    ]
    assert mirror.rows("select visibility_type, visibility_value from comments") == [
        ("role", "Staff")
    ]
    assert mirror.rows("select id, name, login from users order by name") == [
        (user.id, user.name, None) if dialect == "cloud" else (user.key, user.name, user.login)
        for user in map(site.user, ["Ana", "Bo", "Cy", "Di"])
    ]


def test_catalogs_keep_the_order_of_the_site(mirror, site):
    site.project("NMB", "Nimbus", category="Payments")
    site.release("NMB", "1.0", at="2026-01-05")
    site.statuses["Backlog"].listed = False
    site.create("NMB", "Parked", status="Backlog")
    mirror.sync()
    for table, catalog in {
        "statuses": site.statuses,
        "priorities": site.priorities,
        "issue_types": site.types,
        "resolutions": site.resolutions,
        "link_types": site.link_types,
        "fields": site.fields,
    }.items():
        stored = mirror.rows(f"select id, name from {table} where position order by position")
        assert stored == [(entry.id, entry.name) for entry in catalog.listed()]
    assert mirror.rows("select name, category from statuses where position is null") == [
        ("Backlog", "new")
    ]
    assert mirror.rows("select key, name, category from projects") == [
        ("NMB", "Nimbus", "Payments")
    ]
    assert mirror.rows("select name, released, release_date from versions") == [
        ("1.0", 1, "2026-01-05")
    ]
    assert mirror.rows("select outward, inward from link_types where name = 'Blocks'") == [
        ("blocks", "is blocked by")
    ]


def test_raw_leaves_out_noise_and_what_has_a_table(mirror, site):
    story = site.create("NMB", "Story", assignee="Ana").comment("Hi").log_work(60).attach("a.txt")
    task = site.create("NMB", "Part", type="Sub-task", parent=story).link("Blocks", story)
    mirror.sync()
    text = mirror.issue("NMB-1")["raw"]
    fields = json.loads(text)["fields"]
    for name in ("self", "changelog", "comment", "worklog", "attachment", "issuelinks"):
        assert f'"{name}"' not in text
    assert "null" not in text
    assert (fields["timespent"], fields["assignee"]["displayName"]) == (60, "Ana")
    assert fields["subtasks"] == [{"id": task.id, "key": "NMB-2"}]
    parent = json.loads(mirror.issue("NMB-2")["raw"])["fields"]["parent"]
    assert parent == {"id": story.id, "key": "NMB-1"}


@pytest.mark.parametrize("errors", [[], None, "none"])
def test_half_an_emoji_or_a_stray_entry_in_a_reply_costs_no_issue(mirror, server, site, errors):
    site.create("NMB", "Cut HERE")
    site.create("NMB", "Whole")

    def damage(request):
        server.before = None
        reply = server(request)
        server.before = damage
        if b"Cut HERE" not in reply.content:
            return reply
        body = reply.json()
        body |= {"issues": [None, *body["issues"]], "issueErrors": errors}
        return httpx.Response(200, text=json.dumps(body).replace("HERE", r"\ud83d"))

    server.before = damage
    mirror.sync()
    assert mirror.column("select summary from issues_full order by key") == ["Cut \ufffd", "Whole"]
