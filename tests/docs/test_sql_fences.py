"""The SQL in the docs runs as printed: in plain SQLite, unless it needs what only gadak has."""

import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from tests.support.fences import ROOT, all_fences, read_fences
from tests.support.generated import DEMO_DAY, DEMO_DB
from tests.support.mirror import gadak

FENCES = all_fences()
NEEDS_GADAK = re.compile(
    r"\b(median|percentile|nearest_rank|work_hours|local_day)\(|[ (]:[a-z]|\ball_|gadak metric"
)
PLAIN_FENCES = [fence for fence in FENCES if not NEEDS_GADAK.search(fence.sql)]
NOW = re.compile("'now'", re.IGNORECASE)


def each(fences):
    return pytest.mark.parametrize("fence", fences, ids=lambda f: f"{f.page}:{f.line}")


def open_copy(folder):
    return closing(sqlite3.connect(shutil.copy(DEMO_DB, folder / "demo.db")))


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with open_copy(tmp_path_factory.mktemp("docs")) as db:
        db.execute("PRAGMA query_only = ON")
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


@each(PLAIN_FENCES)
def test_fence_gives_its_rows(db, fence):
    assert len(db.execute(fence.sql).fetchall()) >= fence.min_rows


@each(PLAIN_FENCES)
def test_fence_gives_its_rows_on_another_day(another_day, fence):
    assert len(another_day(fence.sql)) >= fence.min_rows


@each(FENCES)
def test_fence_gives_its_rows_in_gadak_with_no_doubt_raised(db, fence):
    [(path,)] = db.execute("SELECT file FROM pragma_database_list WHERE name = 'main'")
    today = f"as_of={DEMO_DAY}T00:00:00.000Z"
    result = gadak("sql", "--db", path, "--json", "--param", today, "-", stdin=fence.sql)
    assert result.code == 0, result.err
    assert len(result.lines) >= fence.min_rows
    assert result.err == "" or not fence.min_rows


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


def test_changelog_query_agrees_with_status_spans(db):
    spans = Counter(s for (s,) in db.execute("SELECT status_id FROM status_spans WHERE left_at"))
    assert {row[0]: row[2] for row in answer(db, "Time per status from the changelog")} == spans


@pytest.mark.parametrize("page_name", ["DERIVE.md", "HISTORY.md"])
def test_code_that_the_rules_cite_exists(page_name):
    page = (ROOT / "docs" / page_name).read_text("utf-8")
    cited = set(re.findall(r"`([\w/]+\.(?:py|sql)):(\w+)`", page))
    assert cited
    for path, name in cited:
        code = (ROOT / "gadak" / path).read_text("utf-8")
        assert re.search(rf"(def|VIEW) {name}\b", code), f"{path} has no {name}"
