"""The rows that measure reading a mirror."""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from statistics import median

from benchmarks.bench import Bench, Line
from benchmarks.installation import Installation
from benchmarks.process import Cost

SLOWEST_SHOWN = 5
SEARCHES = ("older", "payment", "retry --open", "the")  # from rare to very common
JQL_FILTERS = (
    "project = {project} AND status = {status}",
    "project = {project} AND priority = High AND resolution = Unresolved ORDER BY updated",
    "project = {project} AND sprint IN openSprints()",
)
STARTS_A_RUN = 10  # a start is so short that it takes many to find a quiet one
BY_STATUS = "SELECT status, count(*) FROM issues GROUP BY status_id"


def start(bench: Bench, args: Namespace) -> Iterator[Line]:
    bare = bench.repeat(lambda: bench.python("-c", "import sqlite3"), STARTS_A_RUN)
    line = _command(bench, '`gadak sql "select 1"`', "sql", "select 1", times=STARTS_A_RUN)
    yield Line('`python -c "import sqlite3"`', bare)
    yield _relative(line, bare, "that wall time")


def search(bench: Bench, args: Namespace) -> Iterator[Line]:
    for call in SEARCHES:
        line = _command(bench, f"`gadak search {call}`", "search", *call.split(), times=3)
        yield _relative(line, _sql_start(bench), "`gadak sql`")


def jql(bench: Bench, args: Namespace) -> Iterator[Line]:
    bench.fill()
    project, status = bench.ours.row(
        "SELECT project_key, status_id FROM issues GROUP BY 1, 2 ORDER BY count(*) LIMIT 1"
    )
    for query in JQL_FILTERS:
        query = query.format(project=f'"{project}"', status=status)
        line = Line(f"`gadak jql '{query}'`", _ours_alone(bench, "jql", query, times=STARTS_A_RUN))
        yield _relative(line, _sql_start(bench), "`gadak sql`")


def group_by(bench: Bench, args: Namespace) -> Iterator[Line]:
    yield _command(bench, "GROUP BY status", "sql", BY_STATUS, times=3)


def as_of(bench: Bench, args: Namespace) -> Iterator[Line]:
    bench.fill()
    (day,) = bench.ours.row("SELECT date(max(created_at), '-30 days') FROM items")
    yield _command(bench, "GROUP BY status, `--as-of`", "sql", "--as-of", day, BY_STATUS, times=3)


def every(bench: Bench, args: Namespace) -> Iterator[Line]:
    once = _ours_alone(bench, "sql", "--as-of", "26w", BY_STATUS, times=3)
    year = _ours_alone(bench, "sql", "--every", "week", "--since", "52w", BY_STATUS)
    yield _relative(Line("GROUP BY status, a year of `--every week`", year), once, "one `--as-of`")


def diff(bench: Bench, args: Namespace) -> Iterator[Line]:
    bench.fill()
    (day,) = bench.ours.row("SELECT date(max(created_at), '-30 days') FROM items")
    for jql in ("statusCategory != Done", "sprint in openSprints()"):
        cost = _ours_alone(bench, "diff", "--since", day, "--jql", jql)
        yield Line(f"`gadak diff` of 30 days, `{jql}`", cost)


def report(bench: Bench, args: Namespace) -> Iterator[Line]:
    def run(version: Installation) -> Cost:
        return version.run("report", "--out", str(version.folder / "report.html"))

    bench.fill()
    yield bench.in_turns("`gadak report`", run)


def parquet(bench: Bench, args: Namespace) -> Iterator[Line]:
    out = bench.ours.folder / "parquet"
    cost = _ours_alone(bench, "export", "parquet", "--out", str(out))
    size = sum(path.stat().st_size for path in out.iterdir())
    yield Line("`export parquet`", cost, f"{size / 1e6:,.1f} MB")


def export(bench: Bench, args: Namespace) -> Iterator[Line]:
    bench.fill()
    first, last = bench.ours.row(
        "SELECT date(min(created_at), '-1 day'), date(max(updated_at), '+1 day') FROM items"
    )

    def run(version: Installation) -> Cost:
        out = version.folder / "export"
        shutil.rmtree(out, ignore_errors=True)
        return version.run("export", "tsv", "--start", first, "--end", last, "--out", str(out))

    line = bench.in_turns("`export tsv`, whole history", run)
    sizes = [path.stat().st_size for path in (bench.ours.folder / "export").rglob("*.tsv")]
    notes = f"{len(sizes):,} files, {sum(sizes) / 1e6:,.1f} MB"
    if line.cost and (not args.only or "floor" in args.only):
        notes = f"{line.cost.cpu / bench.floor.cpu:.1f} x floor; {notes}"
    yield line._replace(notes=notes)


def recipes(bench: Bench, args: Namespace) -> Iterator[Line]:
    from tests.support.fences import all_fences

    timed = []
    for fence in all_fences():  # type: ignore[no-untyped-call]
        timed.append((_ours_alone(bench, "sql", fence.sql), fence.heading))
    timed.sort(key=lambda each: -each[0].wall)
    for cost, name in timed[:SLOWEST_SHOWN]:
        yield Line(f"Recipe: {name}", cost)
    cpu, wall = median(c.cpu for c, _ in timed), median(c.wall for c, _ in timed)
    yield Line(f"Median of {len(timed)} recipes", Cost(cpu, wall, 0, ""))


def _command(bench: Bench, work: str, *args: str, times: int = 1) -> Line:
    bench.fill()
    return bench.in_turns(work, lambda version: version.run(*args), times)


def _ours_alone(bench: Bench, *args: str, times: int = 1) -> Cost:
    """For a command that the baseline does not have."""
    bench.fill()
    return bench.repeat(lambda: bench.ours.run(*args), times)


def _sql_start(bench: Bench) -> Cost:
    return _ours_alone(bench, "sql", "select 1", times=STARTS_A_RUN)


def _relative(line: Line, other: Cost, name: str) -> Line:
    assert line.cost
    return line._replace(notes=f"{line.cost.wall / other.wall:.2f} x {name}")
