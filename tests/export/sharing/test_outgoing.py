"""A marker is planted in each text, and the exports are searched for those that must be gone."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow.parquet
import pytest

from gadak.export.sharing import anonymous
from gadak.export.sharing.masking import Masks
from gadak.model.schema import documented_tables
from tests.support.exports import (
    entities_text,
    imported,
    issue_row,
    row,
    rss_item,
    rss_text,
    write,
)
from tests.support.mirror import Mirror

# The letters after `zq` say what a marker is in, so that one search finds all of a kind.
MARKER = re.compile(r"zq(?:open|closed|other|mail|person)[a-z]*|비밀", re.IGNORECASE)


def plant(site, project, kind, **fields):
    """Create an issue with a different marker in each text, and in each text that it once had."""
    texts = {"summary": "summary", "description": "body", "line": "line", "story": "story"}
    old = {name: f"zq{kind}old{word}" for name, word in texts.items()}
    issue = site.create(project, old.pop("summary"), labels=[f"zq{kind}oldlabel"], **old, **fields)
    issue.edit(labels=[f"zq{kind}label"], **{n: f"zq{kind}{word}" for n, word in texts.items()})
    issue.attach(f"zq{kind}file.png").transition("Done").transition("To Do")
    return issue.comment(f"zq{kind}reason https://example.com/zq{kind}link")


@pytest.fixture
def planted(mirror, site):
    for name, kind in {"Line": "text", "Story": "textarea", "Reviewer": "user"}.items():
        site.add_field(name, kind)
    app_field = site.add_field("Related", "text").id
    for name in ("author", "assignee", "former", "reviewer"):
        site.user(f"Zqperson{name}", login=f"zqmail{name}@example.com")
    shown = plant(site, "APP", "open", by="Zqpersonauthor", assignee="Zqpersonformer")
    shown.edit(assignee="Zqpersonassignee", reviewer="Zqpersonreviewer")
    shown.comment("Write to\nzqmailtext@example.com about APP-2 and OPS-1.")
    shown.log_work(60, by="Zqpersonassignee")
    shown.transition("Done").transition("To Do")
    shown.comment("zqclosedrole 비밀 https://example.com/browse/ZQCLOSED-1", role="Staff")
    shown.transition("Done").transition("To Do").comment("zqclosednote", internal=True)
    secured = plant(site, "APP", "closed", security="Staff only")
    plant(site, "APP", "closedsub", type="Sub-task", parent=secured)
    sprint = site.add_sprint(site.board("OPS"), "zqothersprint", goal="zqothergoal")
    outside = plant(site, "OPS", "other", sprints=[sprint], components=["zqothercomponent"])
    outside.edit(fix_versions=["zqotherversion"], assignee="Zqotherperson").link("Blocks", shown)
    site.add_filter("zqotherfilter", "labels = zqotherjql", favourite=True)
    mirror.sync()
    # The rest is what the fake site cannot send.
    mirror.rows("update comments set jsd_public = 0 where body_text = 'zqclosednote'")
    quoted = [{"key": each.key, "fields": {"summary": each.summary}} for each in (secured, outside)]
    item_id = f"jira:{shown.id}"
    mirror.rows("update fields set type = 'app:related' where id = ?", app_field)
    query = "update issue_payloads set raw = json_set(raw, ?, json(?)) where item_id = ?"
    mirror.rows(query, f"$.fields.{app_field}", json.dumps(quoted[:1]), item_id)
    logged = {
        "comment": "zqcloseddeleted",
        "parent": "APP-2 zqclosedparent",
        "custom:Parent Link": "APP-2 zqclosedunlisted",
    }
    for field, text in logged.items():
        query = """insert into changelog (item_id, id, entry_id, position, at, field, field_name,
            from_value) select item_id, ?1, ?1, 0, updated_at, ?1, ?1, ?2 from issues
            where item_id = ?3"""
        mirror.rows(query, field, text, item_id)
    for owner, text in ((item_id, "zqopenplace"), (f"jira:{secured.id}", "zqclosedplace")):
        query = """update issue_payloads set raw = json_set(raw, '$.fields.environment', ?)
            where item_id = ?"""
        mirror.rows(query, text, owner)
    mirror.rows(
        """insert into comments (item_id, id, created_at, updated_at, visibility_type, body_text,
        link_urls) select item_id, 'csv-1', created_at, created_at, 'unknown', 'zqclosedcsv', '[]'
        from issues where item_id = ?""",
        item_id,
    )
    assert mirror.run("rederive").code == 0
    query = "update issue_payloads set raw = json_set(raw, '$.fields.near', json(?))"
    mirror.rows(f"{query} where item_id = ?", json.dumps(quoted[1]), item_id)
    query = "update changelog set to_value = 'APP-9 zqopenquoted' where id = 'parent'"
    mirror.rows(query)
    mirror.rows("insert into imported_copies values ('1', 1, 'APP-2', 'zqclosedcopy', x'00')")
    mirror.rows(
        """insert into deleted_items
        values ('jira:1', 'jira', 'ZQOTHER-9', '2026-01-01T00:00:00.000Z', 'gone')"""
    )
    return mirror


def contents(path):
    """The bytes and all rows of a mirror or a folder, with the words of the search index."""
    if Path(path).is_dir():
        tables = map(pyarrow.parquet.read_table, Path(path).iterdir())
        return str([table.to_pydict() for table in tables])
    with closing(sqlite3.connect(path)) as db:
        db.execute("create virtual table temp.words using fts5vocab(main, items_fts, row)")
        names = ["words", *(table.name for table in documented_tables())]
        rows = [db.execute(f"select * from {name}").fetchall() for name in names]
    return str(rows) + Path(path).read_bytes().decode(errors="ignore")


def export(mirror, kind, *flags):
    target = ["out.db"] if kind == "mirror" else ["--out", "out"]
    result = mirror.run("export", kind, *target, *flags)
    assert result.code == 0, result.err
    return contents(target[-1]), result.err


def markers(text, *kinds):
    found = {marker.lower().replace("비밀", "zqclosedkorean") for marker in MARKER.findall(text)}
    return {marker for marker in found if marker[2:].startswith(kinds)}


@pytest.mark.parametrize("kind", ["mirror", "parquet"])
def test_restricted_text_addresses_and_other_projects_stay_behind(planted, kind):
    before = contents(planted.path)
    assert len(markers(before, "closed")) > 30 and markers(before, "mail")

    text, said = export(planted, kind)
    assert markers(text, "closed", "mail") == set()
    assert {"zqopenoldsummary", "zqopenreason", "zqopenstory", "zqothergoal"} <= markers(text, "o")
    assert "2 issues with a security level; 2 comments with a restriction" in said
    assert "1 comment whose source does not say" in said

    text, _ = export(planted, kind, "--jql", "project = APP")
    assert markers(text, "closed", "mail", "other") == set()
    assert "OPS" not in text and "about APP-2 and OUTSIDE-1" in text

    text, _ = export(planted, kind, "--jql", "project = APP", "--include-restricted")
    assert {"zqclosedrole", "zqclosedsubsummary", "zqmailtext"} <= markers(text, "c", "m")
    assert markers(text, "other") == set()


@pytest.mark.parametrize("dialect", ["cloud"])
def test_the_past_is_withheld_too(planted):
    text, _ = export(planted, "parquet", "--as-of", "2026-06-01", "--jql", "project = APP")
    assert markers(text, "closed", "mail", "other") == set()
    assert "zqopensummary" in text


def test_an_anonymized_mirror_has_its_rows_but_no_text_and_no_person(planted, monkeypatch):
    # A column that nobody has put on the list.
    monkeypatch.setitem(anonymous._UNCHANGED, "components", "id")
    text, said = export(planted, "mirror", "--anonymize")
    assert markers(text, "") == markers(text, "othersprint", "othercomponent", "otherversion")
    assert "zqotherversion" in text
    assert "What remains" in said
    copy = Mirror("out.db")
    assert copy.column("select name from components") == [None]
    for table in ("issues", "comments", "changelog", "worklogs", "attachments", "users"):
        query = f"select count(*) from {table}"
        assert copy.value(query) == planted.value(query)
    assert not [each for each in planted.column("select id from users") if f"'{each}'" in text]
    query = """select count(*) from issues join users u on u.id = assignee_id and name = assignee
        join worklogs w using (item_id) where w.author_id = assignee_id"""
    assert copy.value(query) == 1


@pytest.mark.parametrize(
    ("field_type", "is_withheld"), [("vp-origin", True), ("sd-customer-organizations", False)]
)
def test_a_comment_in_xml_may_be_a_service_desks_internal_note(field_type, is_withheld):
    item = rss_item(f"""<comments><comment id="7" created="Tue, 3 Mar 2026 09:00:00 +0000">
        zqclosednote</comment></comments><customfields>
        <customfield id="customfield_1" key="com.atlassian.servicedesk:{field_type}"/>
        </customfields>""")
    text, said = export(imported(write("a.xml", rss_text(item))), "mirror")
    assert ("zqclosednote" not in text) is is_withheld
    assert ("1 comment whose source does not say" in said) is is_withheld


@pytest.mark.parametrize(("kind", "is_withheld"), [("service_desk", True), ("software", False)])
def test_so_may_a_comment_in_a_backup(kind, is_withheld):
    entities = entities_text(
        issue_row(1, project=11),
        row("Project", id=11, key="HELP", name="Help", projecttype=kind),
        row("CustomField", id=1, name="Request", customfieldtypekey="desk:vp-origin"),
        row("Action", id=5, issue=101, type="comment", created="2026-03-03", body="zqclosednote"),
    )
    text, _ = export(imported(write("entities.xml", entities)), "parquet")
    assert ("zqclosednote" not in text) is is_withheld


@pytest.mark.parametrize("kind", ["mirror", "parquet"])
def test_any_wiki_page_may_have_restrictions(demo, kind):
    pages = "(select item_id from pages)"
    demo.rows(f"""update items set title = 'zqclosedtitle', body_text = 'zqclosedbody',
        url = url || '/zqclosedurl', link_urls = '["zqclosedlink"]' where id in {pages}""")
    demo.rows(f"update comments set body_text = 'zqclosedcomment' where item_id in {pages}")
    demo.rows("update page_names set name = name || '/zqclosedname'")
    text, said = export(demo, kind)
    assert markers(text, "closed") == set()
    assert f"the text of {demo.value('select count(*) from pages')} wiki pages" in said
    text, _ = export(demo, kind, "--include-restricted")
    assert {"zqclosedtitle", "zqclosedcomment"} <= markers(text, "closed")


def test_every_text_of_the_other_sources_loses_its_addresses_or_stays_behind(demo):
    sources = ("pages", "dashboards", "dashboard_queries", "dashboard_charts", "events")
    with closing(sqlite3.connect(demo.path)) as db, db:
        for table in documented_tables():
            texts = [c.name for c in table.columns if c.type == "TEXT"]
            if table.name in (*sources, "aggregates", "items"):
                for name in texts:
                    if not re.search(r"id$|_at$|^at$|kind|link_urls", name):
                        marker = f"{table.name}{name}".replace("_", "")
                        only = " where kind != 'issue'" if table.name == "items" else ""
                        text = f"zqother{marker} zqmail{marker}@example.com"
                        db.execute(f"update {table.name} set {name} = ?{only}", [text])
    text, _ = export(demo, "mirror")
    assert len(markers(text, "other")) > 20 and markers(text, "mail") == set()
    assert "@nimbus" not in text
    assert markers(export(demo, "mirror", "--anonymize")[0], "") == set()


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("a.b+c@x.co.kr, ø@x.de; a.b+c@x.co.kr.", "#1, #2; #1."),
        (r'{"a":"hi\nkim@x.com"}', r'{"a":"hi\n#1"}'),
        (r"?to=kim%40x.com or kim\u0040x.com", "?to=#1 or #1"),
        ("'kim@x.com'입니다", "'#1'입니다"),
        ("@kim shop@1.1.Final logo@2x.png", "@kim shop@1.1.Final logo@2x.png"),
        ("OPS-1 OPS-12 XOPS-1 /browse/ops-1", "OUTSIDE-1 OPS-12 XOPS-1 /browse/OUTSIDE-1"),
    ],
)
def test_addresses_and_outside_keys_get_stand_ins(text, masked):
    expected = masked.replace("#", "withheld-address-")
    assert Masks({"OPS-1"}, hides_addresses=True).text(text) == expected
