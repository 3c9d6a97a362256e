"""What a forecast reads from the mirror: the work that is left, and the finishes of each day."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from typing import NamedTuple

from gadak.base import times
from gadak.query.lens import Lens
from gadak.query.reader import Reader
from gadak.query.selection import Selection

TABLES_READ = "issue_flow status_category"  # for the caveats that bear on a forecast


class Work(NamedTuple):
    """How many issues a selection has, and how far they have come."""

    issues: int
    open: int
    projects: list[str]
    first_created_at: datetime | None  # None if there are no issues


def count_work(db: sqlite3.Connection, selection: Selection) -> Work:
    query = f"""
        SELECT count(*), count(*) FILTER (WHERE status_category != 'done'),
            json_group_array(DISTINCT project_key), min(created_at)
        FROM issues i WHERE {selection.condition()}"""
    issues, still_open, projects, first_created_at = db.execute(query).fetchone()
    return Work(
        issues=issues,
        open=still_open,
        projects=sorted(json.loads(projects)),
        first_created_at=times.parse(first_created_at) if first_created_at else None,
    )


def finishes_by_day(
    db: sqlite3.Connection, selection: Selection, first_day: date, now: datetime
) -> Counter[date]:
    """Count the finishes of each whole day from `first_day` to `now`, in the zone of `now`.

    Discarded issues are left out, since closing them was no work.
    """
    start, end = (datetime.combine(day, time.min, now.tzinfo) for day in (first_day, now.date()))
    query = f"""
        SELECT f.finished_at FROM issue_flow f CROSS JOIN issues i USING (item_id)
        WHERE f.finished_at >= ? AND f.finished_at < ? AND NOT f.discarded
            AND {selection.condition()}"""
    rows = db.execute(query, [times.stamp(start), times.stamp(end)])
    return Counter(times.parse(at).astimezone(now.tzinfo).date() for (at,) in rows)


@contextmanager
def without_jql(db: Reader) -> Iterator[Reader]:
    """Read every issue at the same instant as `db`, which may show only the matches of some JQL."""
    if not db.lens.narrows:
        yield db
        return
    # Its warnings would repeat those of `db`.
    with closing(Reader(db.path, notify=lambda _line: None)) as whole_mirror:
        whole_mirror.look_through(Lens(as_of=db.instant))
        yield whole_mirror
