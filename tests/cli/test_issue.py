import pytest

pytestmark = pytest.mark.parametrize("dialect", ["cloud"])


def test_an_issue_under_any_of_its_keys(mirror, site):
    one = site.create("OLD", "Retry payments").comment("Use \x1b[2Jback-off").move("NMB")
    one.link("Blocks", site.create("NMB", "Ship it")).transition("Done").log_work(5400)
    site.create("NMB", "Follow-up").comment("As in OLD-1")
    mirror.sync()
    shown = mirror.run("issue", "nmb-1").out
    assert "Links\n  blocks NMB-2 [" in shown and "] Ship it\n" in shown
    assert "Mentioned by\n  NMB-3" in shown and "hours logged: 1.5" in shown
    assert "\x1b" not in shown and "Use \\x1b[2Jback-off" in shown
    assert any(
        "status" in line and "; " in line and "resolution" in line for line in shown.split("\n")
    )
    assert "timespent" not in shown and "--full: ranks and other bookkeeping" in shown
    assert "timespent" in mirror.run("issue", "NMB-1", "--full").out
    assert "is blocked by NMB-1 [Done] Retry payments" in mirror.run("issue", "NMB-2").out
    assert "Mentions\n  NMB-1 [Done]" in mirror.run("issue", "NMB-3").out
    assert mirror.run("issue", "https://jira.example.com/browse/nmb-1?x=1").out == shown
    assert "OLD-1 is an old key of NMB-1." in mirror.run("issue", "old-1").out
    found = mirror.run("issue", "old-1", "--json").json
    assert (found["key"], found["moved_from"]) == ("NMB-1", "OLD-1")
    times = [event["at"] for event in found["timeline"]]
    assert times == sorted(times) and None not in found["fields"].values()


def test_cuts_are_counted_and_restricted_comments_marked(mirror, site):
    one = site.create("NMB", "Long")
    for number in range(22):
        one.comment(f"Note {number}.")
    one.comment("x" * 5000)
    for number in range(27):
        one.attach(f"{number}.log")
    mirror.sync()
    mirror.rows("update comments set jsd_public = 0 where body_text = 'Note 20.'")
    mirror.rows(
        "update comments set visibility_type = 'role', visibility_value = 'Staff'"
        " where body_text = 'Note 21.'"
    )
    mirror.rows("update comments set link_urls = json_array('https://example.com/pull/1')")
    shown = mirror.run("issue", "NMB-1").out
    assert "Note 3.\n    (links to https://example.com/pull/1)" in shown
    for part in ("[3,800 more characters: --full]", "earlier comments (3)", "[2 more: --full]"):
        assert part in shown
    assert "Note 2." not in shown and "Note 3." in shown
    assert "[restricted: internal]:\n    Note 20." in shown
    assert "[restricted: role Staff]:\n    Note 21." in shown
    whole = mirror.run("issue", "NMB-1", "--full").out
    assert "x" * 5000 in whole and "Note 0." in whole and "--full" not in whole


def test_children_and_an_item_of_another_kind(demo, dialect):
    children = {each["key"] for each in demo.run("issue", "NMB-11", "--json").json["children"]}
    assert children == set(demo.column("select key from issues where parent_key = 'NMB-11'"))
    add = """insert into items (id, source_id, kind, external_id, key, title, created_at,
        updated_at, synced_at, revision, body_text, link_urls)
        values (?, 'x', ?, '77', '77', 'Uptime', '2026', '2026', '2026', '', 'Nines', '[]')"""
    demo.rows(add, "x:77", "dashboard")
    demo.rows("insert into item_refs values ('x:77', 'issue', 'NMB-11', 'text')")
    assert "  dashboard 77 Uptime" in demo.run("issue", "NMB-11").out
    found = demo.run("issue", "77", "--json").json
    assert (found["description"], found["mentions"][0]["key"]) == ("Nines", "NMB-11")
    assert list(found) == list(demo.run("issue", "NMB-11", "--json").json)
    demo.rows(add, "y:77", "aggregate")
    assert "x:77 (dashboard) or y:77 (aggregate)" in demo.run("issue", "77").err
    assert demo.run("issue", "y:77", "--json").json["kind"] == "aggregate"


def test_a_page_and_a_dashboard_show_what_their_own_tables_have(demo, dialect):
    page = demo.run("issue", "393217", "--json").json["fields"]
    assert (page["space"], page["version"], page["status"]) == ("ENG", 1, "current")
    [(views,)] = demo.rows("select views from dashboards where item_id = 'mode:3fa91c07be52'")
    shown = demo.run("issue", "3fa91c07be52").out
    assert f"space: Payments platform | views: {views} | views 30d: " in shown


def test_an_unknown_key_names_the_cause(demo, dialect):
    demo.rows("insert into deleted_items values ('j:1', 'jira', 'NMB-9000', '2026-01-02', 'gone')")
    for key, cause in {
        "nmb-9000": "removed from the mirror on 2026-01-02: it was deleted",
        "ZZZ-1": "Project ZZZ is not mirrored",
        "NBM-11": "Did you mean NMB-11?",
        "nmb11": "Did you mean NMB-11?",
        "NMB-9999": "highest key",
        "what\udcff": "gadak search",
    }.items():
        result = demo.run("issue", key)
        assert (result.code, result.out) == (1, "") and cause in result.err


def test_the_three_dates_of_an_ending_say_what_they_mean(mirror, site):
    issue = site.create("NMB", "One", at="2026-03-01").transition("Done", at="2026-03-03")
    issue.transition("Closed", at="2026-03-09")
    mirror.sync()
    assert (
        "finished: 2026-03-03 (became done) | resolved: 2026-03-09 (last move into a done status)"
        " | resolution date: 2026-03-03 (Jira's Resolved field)"
    ) in mirror.run("issue", "NMB-1").out


def test_an_sla_is_put_in_a_few_words(demo, dialect):
    query = """select key, elapsed_seconds / 3600.0 from slas where name = 'Time to first response'
        and breached and goal_seconds = 14400 order by key limit 1"""
    [(key, hours)] = demo.rows(query)
    shown = demo.run("issue", key).out
    assert f"time_to_first_response: breached, {hours:.1f} of 4 hours used" in shown
    assert "epochMillis" not in shown and "epochMillis" in demo.run("issue", key, "--full").out


def test_several_keys_and_keys_in_text(demo, dialect):
    one, other = (demo.run("issue", key).out for key in ("NMB-7", "NMB-3"))
    both = f"{one}\n---\n\n{other}"
    assert demo.run("issue", "NMB-7", "nmb-3", "NMB-7").out == both
    assert demo.run("issue", "feature/nmb-7-retry").out == one
    log = "1a2b3c4 NMB-7: read UTF-8\n5d6e7f8 fix(NMB-3): step-2\n"
    piped = demo.run("issue", stdin=log)
    assert (piped.code, piped.out) == (0, both) and "mirrored: UTF-8." in piped.err
    assert len(demo.run("issue", "393217,NMB-3", "-", "--json", stdin=log).lines) == 3
    partly = demo.run("issue", "NMB-99999", "NMB-7")
    assert (partly.code, partly.out) == (1, one) and "NMB-99999" in partly.err
    assert demo.run("issue", stdin="Fix a typo\n").code == 1


def test_no_key_and_no_input_is_a_usage_error(demo, dialect):
    assert demo.run("issue").code == 2
    assert demo.run("issue", stdin="Nothing here").code == 1
