"""What is measured. Each function yields lines of the table, and `ROWS` lists them in order."""

import shutil
from argparse import Namespace
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from statistics import median
from typing import NamedTuple

from benchmarks.bench import Bench, Sync
from benchmarks.events import write_events
from benchmarks.process import Cost, Failed, best

SLOW_SITE_ISSUES = 2992
SLOW_SITE_LATENCY = 0.25
CHANGES = 10
SLOWEST_SHOWN = 5
SEARCHES = ("older", "payment", "retry --open", "the")  # from rare to very common
STARTS_A_RUN = 10  # a start is so short that it takes many to find a quiet one


class Line(NamedTuple):
    work: str
    cost: Cost | None
    notes: str = ""


Lines = Iterator[Line]


def floor(bench: Bench, args: Namespace) -> Lines:
    cpu, issues, size = (bench.floor[name] for name in ("cpu", "issues", "bytes"))
    notes = f"{cpu / issues * 1000:.3f} ms and {size / issues / 1000:.1f} KB an issue"
    yield Line(f"Floor: `json.loads`, {issues:,} issues", Cost(cpu, 0, 0, ""), notes)


def first_sync(bench: Bench, args: Namespace) -> Lines:
    sync = bench.first_sync
    issues = sync.summary["total"]
    size = f"file of {bench.db.stat().st_size / issues / 1000:.1f} KB an issue"
    notes = f"{_against_floor(bench, sync.cost)}; {size}; {_traffic(sync)}"
    yield Line(f"First sync, {issues:,} issues", sync.cost, notes)


def slow_site(bench: Bench, args: Namespace) -> Lines:
    latency = args.latency or SLOW_SITE_LATENCY
    if bench.generated:
        with Bench(None, min(bench.issues, SLOW_SITE_ISSUES), bench.projects, bench.runs) as slow:
            slow.fill()
            sync = slow.best_sync(fresh=True, latency=latency)
    elif args.latency:
        sync = bench.first_sync
    else:
        yield Line("First sync in round trips", None, "skipped: give the site's `--latency`")
        return
    work = f"First sync, {sync.summary['total']:,} issues, {latency * 1000:g} ms a reply"
    yield Line(work, sync.cost, f"{sync.cost.wall / latency:.1f} round trips; {_traffic(sync)}")


def idle_sync(bench: Bench, args: Namespace) -> Lines:
    bench.fill()
    sync = bench.best_sync()
    notes = f"{sync.summary['fetched']} fetched; {_traffic(sync)}"
    yield Line("Sync with nothing to do", sync.cost, notes)


def changes(bench: Bench, args: Namespace) -> Lines:
    work = f"Sync of {CHANGES} changes"
    if not bench.generated:
        yield Line(work, None, "skipped: only the generated site can be edited")
        return
    bench.fill()
    sync = bench.best_sync(edit=CHANGES)
    yield Line(work, sync.cost, f"{sync.summary['updated']} updated; {_traffic(sync)}")


def start(bench: Bench, args: Namespace) -> Lines:
    bench.fill()
    pairs = [
        (bench.gadak("sql", "select 1"), bench.python("-c", "import sqlite3"))
        for _ in range(bench.runs * STARTS_A_RUN)
    ]
    ours, bare = (best(costs)._replace(peak=0) for costs in zip(*pairs, strict=True))
    yield Line('`python -c "import sqlite3"`', bare)
    yield Line('`gadak sql "select 1"`', ours, f"{ours.wall / bare.wall:.2f} x that wall time")


def search(bench: Bench, args: Namespace) -> Lines:
    bench.fill()
    calls = [("sql", "select 1"), *(("search", *call.split()) for call in SEARCHES)]
    rounds = [[bench.gadak(*call) for call in calls] for _ in range(bench.runs * STARTS_A_RUN)]
    bare, *costs = (best(each)._replace(peak=0) for each in zip(*rounds, strict=True))
    for call, cost in zip(SEARCHES, costs, strict=True):
        yield Line(f"`gadak search {call}`", cost, f"{cost.wall / bare.wall:.2f} x `gadak sql`")


def export(bench: Bench, args: Namespace) -> Lines:
    first, last = bench.row(
        "SELECT date(min(created_at), '-1 day'), date(max(updated_at), '+1 day') FROM items"
    )
    out = bench.folder / "export"

    def run() -> Cost:
        shutil.rmtree(out, ignore_errors=True)
        return bench.gadak("export", "tsv", "--start", first, "--end", last, "--out", str(out))

    cost = bench.repeat(run)
    sizes = [path.stat().st_size for path in out.rglob("*.tsv")]
    notes = f"{_against_floor(bench, cost)}; {len(sizes):,} files, {sum(sizes) / 1e6:,.1f} MB"
    yield Line("`export tsv`, whole history", cost, notes)


def as_of(bench: Bench, args: Namespace) -> Lines:
    (day,) = bench.row("SELECT date(max(created_at), '-30 days') FROM items")
    query = "SELECT status, count(*) FROM issues GROUP BY status_id"
    yield Line("`--as-of`, GROUP BY status", _query(bench, query, "--as-of", day), f"as of {day}")


def recipes(bench: Bench, args: Namespace) -> Lines:
    from tests.support.fences import all_fences

    bench.fill()
    timed = []
    for fence in all_fences():  # type: ignore[no-untyped-call]
        work, place = f"Recipe: {fence.heading}", f"{fence.page}:{fence.line}"
        timed.append((_query(bench, fence.sql), work, place))
    timed.sort(key=lambda each: -each[0].wall)
    for cost, work, place in timed[:SLOWEST_SHOWN]:
        yield Line(work, cost, place)
    cpu, wall = median(c.cpu for c, *_ in timed), median(c.wall for c, *_ in timed)
    yield Line(f"Median of {len(timed)} recipes", Cost(cpu, wall, 0, ""))


def events(bench: Bench, args: Namespace) -> Lines:
    file, db = bench.folder / "events.jsonl", bench.folder / "events.db"

    def run() -> Cost:
        db.unlink(missing_ok=True)
        return bench.gadak("events", "ingest", str(file), "--db", str(db))

    for order in ("in order", "each before its object"):
        write_events(file, bench.issues, backwards=order != "in order")
        cost = bench.repeat(run)
        size = f"file of {db.stat().st_size / 1e6:.0f} MB"
        yield Line(f"`events ingest`, {bench.issues:,} events, {order}", cost, size)
    query = "SELECT count(passed) FROM issue_artifacts WHERE issue_key = 'NMB-1'"
    yield Line("Every build of the oldest issue", _query(bench, query, "--db", str(db)))


def jira_package(bench: Bench, args: Namespace) -> Lines:
    work = "`jira` package, download only"
    if not find_spec("jira"):
        yield Line(work, None, "skipped: not installed; `make bench` installs it")
        return

    def run() -> Cost:
        return bench.python("-m", "benchmarks.peer", bench.url, *bench.projects)

    if bench.generated:
        run()  # it too gets replies that are already rendered
    cost = bench.repeat(run)
    if int(cost.out) != bench.floor["issues"]:
        raise Failed(f"it got {int(cost.out):,} of {bench.floor['issues']:,} issues")
    yield Line(work, cost, f"{_against_floor(bench, cost)}; long changelogs stay cut short")


def _query(bench: Bench, query: str, *options: str) -> Cost:
    # No peak: it may be below this process's own, which is all that the kernel would report.
    return bench.repeat(lambda: bench.gadak("sql", *options, "-", stdin=query))._replace(peak=0)


def _against_floor(bench: Bench, cost: Cost) -> str:
    return f"{cost.cpu / bench.floor['cpu']:.1f} x floor"


def _traffic(sync: Sync) -> str:
    notes = f"{sync.summary['requests']:,} requests"
    if sync.server_cpu is None:
        return notes
    notes += f", at most {sync.in_flight} in flight; server CPU {sync.server_cpu:.2f} s"
    if sync.server_cpu > sync.cost.wall / 2:
        notes += " (**the server limits this wall time**)"
    return notes


# `changes` is last, as it edits the site.
ROWS: dict[str, Callable[[Bench, Namespace], Lines]] = {
    "floor": floor,
    "sync": first_sync,
    "latency": slow_site,
    "jira": jira_package,
    "start": start,
    "search": search,
    "export": export,
    "as-of": as_of,
    "recipes": recipes,
    "events": events,
    "idle": idle_sync,
    "changes": changes,
}
