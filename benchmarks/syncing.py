"""The rows that measure writing a mirror."""

from argparse import Namespace
from collections.abc import Iterator
from importlib.util import find_spec

from benchmarks.bench import Bench, Line, Sync
from benchmarks.installation import Installation
from benchmarks.process import Cost, MeasurementError

SLOW_SITE_ISSUES = 2992
SLOW_SITE_LATENCY = 0.25
CHANGES = 10


def floor(bench: Bench, args: Namespace) -> Iterator[Line]:
    cpu, issues, size = bench.floor
    notes = f"{cpu / issues * 1000:.3f} ms and {size / issues / 1000:.1f} kB an issue"
    yield Line(f"Floor: `json.loads`, {issues:,} issues", Cost(cpu, 0, 0, ""), notes)


def first_sync(bench: Bench, args: Namespace) -> Iterator[Line]:
    sync, baseline = bench.first_sync
    issues = sync.summary["total"]
    sizes = [f"{each.db.stat().st_size / issues / 1000:.1f} kB" for each in bench.versions]
    notes = [f"file of {' against '.join(sizes)} an issue", _traffic(sync)]
    if not args.only or "floor" in args.only:
        notes.insert(0, f"{sync.cost.cpu / bench.floor.cpu:.1f} x floor")
    yield Line(f"First sync, {issues:,} issues", sync.cost, "; ".join(notes), baseline)


def slow_site(bench: Bench, args: Namespace) -> Iterator[Line]:
    latency = args.latency or SLOW_SITE_LATENCY
    if bench.site.is_generated:
        issues = min(bench.site.issues, SLOW_SITE_ISSUES)
        with Bench(None, issues, bench.projects, bench.runs, bench.against) as slow:
            slow.fill()
            sync, baseline = slow.syncs_in_turns(fresh=True, latency=latency)
    elif args.latency:
        sync, baseline = bench.first_sync
    else:
        yield Line("First sync in round trips", None, "skipped: give the site's `--latency`")
        return
    work = f"First sync, {sync.summary['total']:,} issues, {latency * 1000:g} ms a reply"
    trips = " against ".join(f"{c.wall / latency:.1f}" for c in (sync.cost, baseline) if c)
    yield Line(work, sync.cost, f"{trips} round trips; {_traffic(sync)}", baseline)


def rederive(bench: Bench, args: Namespace) -> Iterator[Line]:
    bench.fill()
    yield bench.in_turns("`gadak rederive`", lambda version: version.run("rederive"))


def import_file(bench: Bench, args: Namespace) -> Iterator[Line]:
    def run(version: Installation) -> Cost:
        for file in version.folder.glob("imported.db*"):
            file.unlink()
        return version.run("import", str(args.file), "--db", str(version.folder / "imported.db"))

    if args.file:
        yield bench.in_turns(f"`gadak import {args.file.name}`", run)
    else:
        yield Line("`gadak import`", None, "skipped: give a `--file`")


def idle_sync(bench: Bench, args: Namespace) -> Iterator[Line]:
    bench.fill()
    sync, baseline = bench.syncs_in_turns()
    notes = f"{sync.summary['fetched']} fetched; {_traffic(sync)}"
    yield Line("Sync with nothing to do", sync.cost, notes, baseline)


def changes(bench: Bench, args: Namespace) -> Iterator[Line]:
    work = f"Sync of {CHANGES} changes"
    if not bench.site.is_generated:
        yield Line(work, None, "skipped: only the generated site can be edited")
        return
    bench.fill()
    sync, baseline = bench.syncs_in_turns(edit=CHANGES)
    yield Line(work, sync.cost, f"{sync.summary['updated']} updated; {_traffic(sync)}", baseline)


def jira_package(bench: Bench, args: Namespace) -> Iterator[Line]:
    work = "`jira` package, download only"
    if not find_spec("jira"):
        yield Line(work, None, "skipped: not installed; `make bench` installs it")
        return

    def run() -> Cost:
        return bench.python("-m", "benchmarks.peer", bench.site.url, *bench.projects)

    if bench.site.is_generated:
        run()  # it too gets replies that are already rendered
    cost = bench.repeat(run)
    if int(cost.out) != bench.floor.issues:
        raise MeasurementError(f"it got {int(cost.out):,} of {bench.floor.issues:,} issues")
    yield Line(work, cost, f"{cost.cpu / bench.floor.cpu:.1f} x floor; long changelogs stay cut")


def _traffic(sync: Sync) -> str:
    notes = f"{sync.summary['requests']:,} requests"
    if sync.server_cpu is None:
        return notes
    notes += f", at most {sync.in_flight} in flight; server CPU {sync.server_cpu:.2f} s"
    if sync.server_cpu > sync.cost.wall / 2:
        notes += " (**the server limits this wall time**)"
    return notes
