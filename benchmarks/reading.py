"""The rows that measure reading a mirror."""

import shutil
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.bench import Bench, Line
from benchmarks.installation import Installation
from benchmarks.process import Cost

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


def everyday(bench: Bench, args: Namespace) -> Iterator[Line]:
    bench.fill()
    (key,) = bench.ours.row("SELECT key FROM issues ORDER BY comment_count DESC LIMIT 1")
    for words in (["recipe", "mine"], ["issue", key], ["status"]):
        line = _command(bench, f"`gadak {' '.join(words)}`", *words, times=STARTS_A_RUN // 2)
        yield _relative(line, _sql_start(bench), "`gadak sql`")


def metric(bench: Bench, args: Namespace) -> Iterator[Line]:
    bench.fill()
    since, until = bench.ours.row(
        "SELECT date(max(created_at), 'start of month', '-11 months'),"
        " date(max(created_at), 'start of month', '+1 month') FROM items"
    )

    def run(version: Installation) -> Cost:
        # An earlier release may lack `metric`, and its recipe is the way to the same answer.
        new = version is bench.ours
        question = ["metric", "cycle_time", "--by", "type"] if new else ["recipe", "cycle-time"]
        return version.run(*question, "--every", "month", "--since", since, "--until", until)

    yield bench.in_turns("`metric cycle_time --by type --every month`, a year", run, times=2)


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


def report(bench: Bench, args: Namespace) -> Iterator[Line]:
    def run(version: Installation) -> Cost:
        return version.run("report", "--out", str(version.folder / "report.html"))

    bench.fill()
    yield bench.in_turns("`gadak report`", run)


def parquet(bench: Bench, args: Namespace) -> Iterator[Line]:
    def run(version: Installation) -> Cost:
        shutil.rmtree(version.folder / "parquet", ignore_errors=True)
        return version.run("export", "parquet", "--out", str(version.folder / "parquet"))

    bench.fill()
    line = bench.in_turns("`export parquet`", run)
    size = sum(path.stat().st_size for path in (bench.ours.folder / "parquet").iterdir())
    yield line._replace(notes=f"{size / 1e6:,.1f} MB")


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


def _command(bench: Bench, work: str, *args: str, times: int = 1) -> Line:
    bench.fill()
    return bench.in_turns(work, lambda version: version.run(*args), times)


def _ours_alone(bench: Bench, *args: str, times: int = 1) -> Cost:
    """For work that is not compared with the baseline."""
    bench.fill()
    return bench.repeat(lambda: bench.ours.run(*args), times)


def _sql_start(bench: Bench) -> Cost:
    return _ours_alone(bench, "sql", "select 1", times=STARTS_A_RUN)


def _relative(line: Line, other: Cost, name: str) -> Line:
    assert line.cost
    return line._replace(notes=f"{line.cost.wall / other.wall:.2f} x {name}")
