import sqlite3
import unicodedata
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gadak.base.errors import UsageError
from gadak.model.records import Comment, Item
from gadak.model.schema import schema_script
from gadak.query.search import snippets
from gadak.query.search.ranking import search
from gadak.query.search.snippets import END, START, WIDTH
from gadak.store.items import remove_items, write_items

NOW = "2026-01-01T00:00:00.000Z"


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(schema_script())
        yield db


def add(db, key, title, body="", *said, kind="page"):
    item = Item(f"x:{key}", "x", kind, key, key, title, None, None, None, NOW, NOW, "1", body)
    comments = [Comment(str(n), None, None, NOW, NOW, text) for n, text in enumerate(said)]
    write_items(db, [(item, comments)], NOW)


def keys(db, text, **options):
    return [hit["key"] for hit in search(db, text, **options)]


def snippet(db, text):
    [hit] = search(db, text, marks=True)
    return hit["snippet"].replace(START, "<").replace(END, ">")


def weigh(db, key, weight):
    db.execute("insert into item_weights select rowid, ? from items where key = ?", [weight, key])


def nfd(text):
    return unicodedata.normalize("NFD", text)


def test_title_then_body_then_comments_however_often_it_is_said(db):
    add(db, "c", "x", "", "refund " * 30)
    add(db, "t", "refund " + "and more " * 30)
    add(db, "b", "x", "refund " * 10)
    found = [(hit["key"], hit["matched"]) for hit in search(db, "refund")]
    assert found == [("t", "title"), ("b", "body"), ("c", "comments")]
    assert keys(db, "refund", limit=2) == ["t", "b"]


@pytest.mark.parametrize(
    ("text", "said", "shown"),
    [
        ("retrying", "two retries, one Retry", "two <retries>, one <Retry>"),
        ("CAFE", "a café", "a <café>"),
        ("café", nfd("é CAFÉ x"), "é <CAFÉ> x"),
        ("결제", "간편결제가 실패", "간편<결제>가 실패"),
        ("결", "간편결제가", "간편<결>제가"),
        ("가", "간편결제가", "간편결제<가>"),
        (nfd("결제"), "간편결제가", "간편<결제>가"),
        ("결제", nfd("간편결제가"), "간편<결제>가"),
        ("retry를", "그 retry를 켜다", "그 <retry를> 켜다"),
        ("retrying", "그 retries를 켜다", "그 <retries>를 켜다"),
        ("결제api", "간편결제API가", "간편<결제API>가"),
        ("結果", "検索結果が出ない", "検索<結果>が出ない"),
        ("エラー", "決済エラーが", "決済<エラー>が"),
        ("支付失败", "用户支付失败了", "用户<支付失败>了"),
        ('"card 결제"', "a card 결제가", "a <card 결제>가"),
        ("card/결제", "결제 by card", "<결제> by <card>"),
        ("c++", "plan c is C++", "plan c is <C++>"),
        ("foo-bar", "bar, foo-bar", "bar, <foo-bar>"),
        ('"foo', "a foo", "a <foo>"),
        ("AND", "this and that", "this <and> that"),
        ("NEAR(", "near it", "<near> it"),
        ("title:x", "see title:x", "see <title:x>"),
        ("foo\0bar* \udcff", "bar foo", "<bar> <foo>"),
        ("foo", "nul\0 then foo", "nul\0 then <foo>"),
    ],
)
def test_what_is_found_and_how_it_is_shown(db, text, said, shown):
    add(db, "it", "x", said)
    add(db, "other", "x", "nothing 없음")
    assert snippet(db, text) == shown


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("결제", "연결 제한"),
        ('"결제 오류"', "결제 then 오류"),
        ('"card 결제"', "결제 card"),
        ('"soft decline"', "decline, soft"),
        ("“soft decline”", "decline, soft"),
        ("soft OR hard", "soft"),
        ("ref*", "refund"),
        ("*", "a * b"),
        ('?! "" -', "what?!"),
    ],
)
def test_what_is_not_found(db, text, said):
    add(db, "it", said)
    assert keys(db, text) == []


def test_no_text_is_an_error(db):
    add(db, "it", "a 결제 c++", "a결", "NEAR")

    @settings(max_examples=100)
    @given(st.text("a결제\"'*^:(){}+-_ \0\u0301ー²\ufdd0", max_size=8))
    def ask(text):
        assert keys(db, text) in ([], ["it"])

    ask()


def test_a_symbol_prefers_items_that_have_it(db):
    add(db, "real", "x", "", "built in C++17")
    add(db, "plain", "Plan C", "abc++")
    assert keys(db, "c++") == ["real", "plain"]
    assert keys(db, "c++", limit=1) == ["real"]


def test_the_snippet_is_where_the_words_meet(db):
    add(db, "it", "x", "soft " + "filler " * 99 + "soft\ndecline " + "filler " * 99)
    shown = snippet(db, "soft decline")
    assert shown.startswith("…filler ") and shown.endswith(" filler…")
    assert "<soft> <decline>" in shown and len(shown) <= WIDTH + 6


def test_a_match_is_marked_anywhere_in_a_long_text(db, monkeypatch):
    monkeypatch.setattr(snippets, "_PASSAGE_LENGTH", 297)
    for filler in range(40, 46):  # The phrase moves across the end of the first passage.
        add(db, "it", "x", "filler " * filler + "soft declines " + "filler " * 99)
        assert "filler <soft declines> filler" in snippet(db, '"soft decline"')
    add(db, "it", "x", "", *["build failed"] * 200, "zeta: the agent was retried", "build failed")
    assert "the <agent> was <retried>" in snippet(db, "agents retry")


def test_a_weight_decides_within_a_tier_whatever_the_limit(db):
    add(db, "used", "revenue by region and month", kind="dashboard")
    add(db, "body", "x", "revenue")
    for n in range(30):
        add(db, f"d{n}", "revenue", kind="dashboard")
    assert keys(db, "revenue", limit=99)[-2:] == ["used", "body"]
    weigh(db, "used", 5)
    weigh(db, "body", 1000)
    assert keys(db, "revenue", limit=1) == ["used"]
    assert keys(db, "revenue", kind="Page") == ["body"]


def test_a_weight_outlives_an_edit_but_not_its_item(db):
    add(db, "it", "x")
    weigh(db, "it", 2)
    add(db, "it", "y")
    assert db.execute("select weight from item_weights").fetchall() == [(2,)]
    remove_items(db, {"x:it": "gone"}, NOW)
    assert db.execute("select weight from item_weights").fetchall() == []


def test_projects_and_open(db):
    add(db, "NMB-1", "refund", kind="issue")
    add(db, "NMB2-1", "refund", kind="issue")
    add(db, "77", "refund")
    assert keys(db, "refund", projects=["nmb"]) == ["NMB-1"]
    assert keys(db, "77", projects=["nmb"]) == []
    assert keys(db, "77", open_only=True) == ["77"]


@pytest.mark.parametrize("options", [{"kind": "pages"}, {"limit": 0}])
def test_a_bad_option_is_refused(db, options):
    with pytest.raises(UsageError):
        search(db, "x", **options)


@pytest.mark.parametrize("dialect", ["cloud"])
def test_any_key_finds_its_issue_and_then_mentions(site, mirror):
    site.create("NMB", "Moved").move("SUP")
    site.create("NMB", "Like NMB-1")
    site.create("NMB", "Later").comment("See SUP-1")
    site.create("NMB", "Particle", description="SUP-1을 보세요")
    site.create("NMB", "Not SUP-11")
    mirror.sync()
    with closing(sqlite3.connect(mirror.path)) as db:
        for key in ("nmb-1", "Sup-1", "SUP-1,"):
            assert keys(db, key) == ["SUP-1", "NMB-2", "NMB-3", "NMB-4"]
