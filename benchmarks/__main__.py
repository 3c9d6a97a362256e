"""Measure gadak on a generated site, or on any other, and print a Markdown table."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import backup, events, long_issue, reading, syncing
from benchmarks.bench import Bench, Line
from benchmarks.process import Cost, MeasurementError, duration, machine

LAST_RELEASE = "d17bc28"
# In the order in which they run. `changes` is last, as it edits the site.
ROWS: dict[str, Callable[[Bench, Namespace], Iterator[Line]]] = {
    "floor": syncing.floor,
    "sync": syncing.first_sync,
    "latency": syncing.slow_site,
    "jira": syncing.jira_package,
    "rederive": syncing.rederive,
    "start": reading.start,
    "everyday": reading.everyday,
    "metric": reading.metric,
    "search": reading.search,
    "long-issue": long_issue.search,
    "jql": reading.jql,
    "group-by": reading.group_by,
    "as-of": reading.as_of,
    "every": reading.every,
    "report": reading.report,
    "export": reading.export,
    "parquet": reading.parquet,
    "import": syncing.import_file,
    "backup": backup.backup_import,
    "events": events.ingest,
    "idle": syncing.idle_sync,
    "changes": syncing.changes,
}


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def read_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--issues", type=int, default=10_000, help="the generated site's size (default: 10000)")
    add("--url", help="another site; the login is JIRA_USER and JIRA_API_TOKEN")
    add("--project", type=words, action="extend", default=[], metavar="KEY", help="only these")
    add("--latency", type=float, metavar="SECONDS", help="a reply's delay (generated site: 0.25)")
    add("--file", type=lambda name: Path(name).resolve(), help="an export, for the row `import`")
    add("--runs", type=int, default=3, help="times are the best of this many (default: 3)")
    add("--only", type=words, action="extend", metavar="ROWS", help=", ".join(ROWS))
    against = f"run this commit in turns with the working tree (default: {LAST_RELEASE})"
    add("--against", default=LAST_RELEASE, metavar="COMMIT", help=against)
    add("--alone", dest="against", action="store_const", const=None, help="compare with nothing")
    add(
        "--keep", type=Path, metavar="FOLDER", help="keep the mirrors here, for a later run to read"
    )
    args = parser.parse_args()
    if unknown := set(args.only or ()) - ROWS.keys():
        parser.error(f"no row {', '.join(sorted(unknown))}; choose from {', '.join(ROWS)}")
    if min(args.issues, args.runs) < 1 or (args.latency is not None and args.latency <= 0):
        parser.error("--issues, --runs and --latency must be above zero")
    return args


def show(line: Line) -> None:
    cpu, wall, peak, _ = line.cost or Cost(0, 0, 0, "")
    memory = f"{peak / 2**20:.0f} MiB" if peak else ""
    ratios = ""
    if other := line.baseline:
        ratios = f"{cpu / other.cpu:.2f} x CPU, {wall / other.wall:.2f} x wall"
    cells = [line.work, duration(cpu), duration(wall), memory, ratios, line.notes]
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def main() -> int:
    args = read_arguments()
    site = args.url or f"A generated site of {args.issues:,} issues, over loopback HTTP"
    print(f"{site}. Whole processes, best of {args.runs}.\n{machine()}.\n")
    print(f"| Work | CPU | Wall | Peak memory | Against {args.against or 'nothing'} | Notes |")
    print("|---|--:|--:|--:|---|---|", flush=True)
    failed = False
    with Bench(args.url, args.issues, args.project, args.runs, args.against, args.keep) as bench:
        for name, row in ROWS.items():
            if args.only and name not in args.only:
                continue
            try:
                for line in row(bench, args):
                    show(line)
            except MeasurementError as failure:
                show(Line(name, None, f"**failed**: {failure}"))
                failed = True
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except MeasurementError as error:
        sys.exit(str(error))
