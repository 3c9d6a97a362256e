"""The SQL in the docs runs as printed, in plain SQLite, and gives the right answers."""

import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from math import ceil

import pytest

from tests.support.fences import ROOT, all_fences, read_fences
from tests.support.generated import DEMO_DAY, DEMO_DB

FENCES = all_fences()
NOW = re.compile("'now'", re.IGNORECASE)
each_fence = pytest.mark.parametrize("fence", FENCES, ids=lambda f: f"{f.page}:{f.line}")


def open_copy(folder):
    return closing(sqlite3.connect(shutil.copy(DEMO_DB, folder / "demo.db")))


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with open_copy(tmp_path_factory.mktemp("docs")) as db:
        db.execute("PRAGMA query_only = ON")
        yield db


@pytest.fixture
def scratch(tmp_path):
    with open_copy(tmp_path) as db:
        yield db


@pytest.fixture(scope="module", params=[DEMO_DAY, "2046-12-01"])
def another_day(request, tmp_path_factory):
    """Runs a query with the clock moved, in the views too."""
    day = f"'{request.param}'"
    with open_copy(tmp_path_factory.mktemp("clock")) as db:
        views = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'view'").fetchall()
        for name, sql in views:
            db.executescript(f"DROP VIEW {name}; {NOW.sub(day, sql)}")
        db.execute("PRAGMA query_only = ON")
        yield lambda sql: db.execute(NOW.sub(day, sql)).fetchall()


def answer(db, heading):
    (fence,) = (fence for fence in FENCES if fence.heading.startswith(heading))
    return db.execute(fence.sql).fetchall()


@each_fence
def test_fence_gives_its_rows(db, fence):
    assert len(db.execute(fence.sql).fetchall()) >= fence.min_rows


@each_fence
def test_fence_gives_its_rows_on_another_day(another_day, fence):
    assert len(another_day(fence.sql)) >= fence.min_rows


def test_reader_takes_headings_and_options(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A\n```sh\n# no heading\n```\n```sql\nSELECT 1\n```\n"
        "## B\n```sql ignore\nSELECT 2\n```\n- item\n  ```SQL min=3\n  SELECT 3\n  ```\n"
    )
    assert read_fences(page) == [
        ("page.md", 5, "A", "SELECT 1\n", 1),
        ("page.md", 13, "B", "SELECT 3\n", 3),
    ]
    page.write_text("```sql mni=3\nSELECT 1\n```\n")
    with pytest.raises(ValueError, match=r"page\.md:1: `mni=3`"):
        read_fences(page)


def test_blocker_recipes_survive_a_diamond_and_a_cycle(scratch):
    query = "SELECT key, item_id FROM issues WHERE status_category != 'done' ORDER BY key LIMIT 4"
    ids = dict(scratch.execute(query))
    a, b, c, d = ids
    scratch.execute("DELETE FROM links")
    for number, (blocker, blocked) in enumerate([(a, b), (a, c), (b, d), (c, d), (d, b)]):
        row = (ids[blocker], number, blocked)
        scratch.execute("INSERT INTO links VALUES (?, ?, 'Blocks', '10000', 'outward', ?)", row)
    held = answer(scratch, "Which open issue holds up")
    assert [row[:2] for row in held] == [(a, 3), (c, 2), (b, 1), (d, 1)]
    assert [row[:2] for row in answer(scratch, "What must be done")] == [(b, a), (c, a), (d, a)]
    assert answer(scratch, "Which open issues block each other") == [(b,), (d,)]


def test_health_recipes_find_what_the_demo_lacks(scratch):
    scratch.execute("UPDATE statuses SET category = NULL WHERE id = '4'")
    scratch.execute("UPDATE links SET target_key = 'FAR-1' WHERE type_id = '10001'")
    assert [row[0] for row in answer(scratch, "Which statuses could hide")] == ["4"]
    assert answer(scratch, "Which projects do links lead to") == [("FAR", 1)]


def test_a_due_date_slips_only_when_it_is_put_back(scratch):
    item_id, key = scratch.execute("SELECT item_id, key FROM issues").fetchone()
    scratch.execute("DELETE FROM field_history WHERE field = 'duedate'")
    dues = [None, "2026-03-01", "2026-03-08", "2026-03-05", "2026-03-07"]
    for day, due in enumerate(dues, 1):
        row = (item_id, f"2026-01-0{day}", f"2026-01-0{day + 1}", due)
        scratch.execute("INSERT INTO field_history VALUES (?, 'duedate', ?, ?, ?, NULL)", row)
    assert [row[:3] for row in answer(scratch, "Which due dates")] == [(key, 2, 9.0)]


def test_backlog_ends_on_what_is_open_now(db):
    query = "SELECT count(*) FROM issues WHERE hierarchy_level = 0 AND status_category != 'done'"
    assert answer(db, "Is the backlog growing")[-1][-1] == db.execute(query).fetchone()[0]


def test_percentiles_are_by_nearest_rank(db):
    query = """SELECT cycle_days FROM issue_flow JOIN issues USING (item_id)
        WHERE project_key = ? AND hierarchy_level = 0 AND cycle_days IS NOT NULL ORDER BY 1"""
    for project, finished, *percentiles in answer(db, "How long does work take"):
        days = [row[0] for row in db.execute(query, [project])]
        expected = [days[ceil(len(days) * percent / 100) - 1] for percent in (50, 85)]
        assert finished == len(days)
        assert percentiles == pytest.approx(expected, abs=0.051)


def test_sprint_points_add_up(db):
    for _name, committed, added, *outcomes in answer(db, "Did each sprint deliver"):
        assert committed + added == sum(outcomes) > 0


def test_changelog_query_agrees_with_status_spans(db):
    spans = Counter(s for (s,) in db.execute("SELECT status_id FROM status_spans WHERE left_at"))
    assert {row[0]: row[2] for row in answer(db, "Time per status from the changelog")} == spans


def test_code_that_the_rules_cite_exists():
    page = (ROOT / "docs" / "DERIVE.md").read_text("utf-8")
    cited = set(re.findall(r"`([\w/]+\.(?:py|sql)):(\w+)`", page))
    assert cited
    for path, name in cited:
        code = (ROOT / "gadak" / path).read_text("utf-8")
        assert re.search(rf"(def|VIEW) {name}\b", code), f"{path} has no {name}"
