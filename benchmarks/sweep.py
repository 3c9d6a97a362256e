"""Time every question through the CLI and MCP, with and without each lens, on several mirrors.

It prints the slowest ten on each mirror, and whatever grows faster than the number of issues.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.bench import Bench
from benchmarks.installation import Installation
from benchmarks.process import ROOT, MeasurementError, duration, machine, measure

SLOWEST_SHOWN = 10
SECONDS_ALLOWED = 300
SIZE_FACTOR = 10  # between the two generated mirrors
# Sorting, and a cache that no longer holds the mirror, cost a little more for each issue.
GROWTH_ALLOWED = 1.5 * SIZE_FACTOR
SECONDS_THAT_MATTER = 0.5
LENSES = ("jql", "filter", "board", "as_of")
_LISTS = ("metrics", "by")  # what a tool takes as a list, and the command line with commas


class Question(NamedTuple):
    command: str
    subject: tuple[str, str] | None = None  # the argument's name in the tool, and its value
    options: dict[str, str] = {}  # noqa: RUF012
    lenses: tuple[str, ...] = LENSES

    @property
    def words(self) -> list[str]:
        options = [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
        return [*self.command.split(), *(self.subject or ())[1:], *options]

    @property
    def arguments(self) -> dict[str, Any] | None:
        """Return the arguments for the command's tool, or None if no tool can do this."""
        if "out" in self.options or self.command.startswith("export"):
            return None
        given = dict([self.subject] if self.subject else []) | self.options
        return {name: [value] if name in _LISTS else value for name, value in given.items()}


def questions(gadak: Installation, mirror: Path) -> Iterator[tuple[str, Question]]:
    """Yield each question that this mirror can be asked, with a name that is the same on all."""
    with closing(sqlite3.connect(mirror)) as db:

        def value(query: str) -> Any:
            return (db.execute(query).fetchone() or [None])[0]

        def days_ago(days: int) -> str:
            return str(value(f"SELECT date(max(created_at), '-{days} days') FROM issues"))

        year = {"since": days_ago(365), "until": days_ago(0)}
        month = {"since": days_ago(30), "until": days_ago(0)}
        epic = value("SELECT epic_key FROM issues GROUP BY 1 ORDER BY count(epic_key) DESC")
        lenses = {
            "jql": "type != Epic",
            "filter": value("SELECT id FROM filters"),
            "board": value("SELECT id FROM boards"),
            "as_of": days_ago(0),
        }

    def listed(command: str) -> list[str]:
        lines = gadak.run(command, "--json", "--db", str(mirror)).out.splitlines()
        return [json.loads(line)["name"] for line in lines]

    trend, present = year | {"every": "week", "by": "priority"}, LENSES[:3]
    asked = {
        **{f"metric {n}": Question("metric", ("metrics", n), trend) for n in listed("metric")},
        **{f"recipe {name}": Question("recipe", ("name", name)) for name in listed("recipe")},
        "diff": Question("diff", None, month, present),
        "diff of open work": Question("diff", None, month | {"jql": "statusCategory != Done"}, ()),
        "diff by the clock": Question("diff", None, month | {"jql": "updated >= -7d"}, ()),
        "forecast --items": Question("forecast", None, {"items": "20"}),
        "forecast of bugs": Question("forecast", None, {"jql": "type = Bug"}, ("as_of",)),
        "forecast --epic": Question("forecast", None, {"epic": epic}, ("as_of",)),
        **{
            f"chart as {kind}": Question("metric", ("metrics", "wip"), trend | {"out": f"a.{kind}"})
            for kind in ("png", "svg", "html")
        },
        "report": Question("report", None, {"out": "a.html"}, present),
        **{
            f"report {page.name}": Question("report", ("", str(page)), {"out": "a.html"}, present)
            for page in sorted(ROOT.glob("gadak/report/pages/*.md"))
        },
        "export parquet": Question("export parquet", None, {"out": "parquet"}),
        "export mirror": Question("export mirror", ("", "copy.db"), {}, present),
        "export tsv": Question(
            "export tsv", None, {"start": year["since"], "end": year["until"], "out": "tsv"}, ()
        ),
    }
    for name, question in asked.items():
        if all(question.options.values()):
            yield name, question
            for lens in filter(lenses.get, question.lenses):
                options = question.options | {lens: lenses[lens]}
                yield f"{name} --{lens.replace('_', '-')}", question._replace(options=options)


class Client:
    """Calls the tools of one `gadak mcp`."""

    def __init__(self, server: subprocess.Popen[str]) -> None:
        self._server = server
        me = {"name": "sweep", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
        self._send(method="notifications/initialized")

    def time(self, tool: str, arguments: dict[str, Any]) -> float:
        started = time.perf_counter()
        result = self._ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise MeasurementError(result["content"][0]["text"])
        return time.perf_counter() - started

    def _ask(self, method: str, **params: Any) -> Any:
        self._send(id=1, method=method, params=params)
        assert self._server.stdout
        return json.loads(self._server.stdout.readline())["result"]

    def _send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._server.stdin, flush=True)


@contextmanager
def mcp_client(command: list[str], env: dict[str, str]) -> Iterator[Client]:
    pipe = subprocess.PIPE
    with subprocess.Popen([*command, "mcp"], env=env, stdin=pipe, stdout=pipe, text=True) as server:
        yield Client(server)


def sweep(gadak: Installation, mirror: Path, args: Namespace) -> dict[str, float]:
    """Print the slowest questions on a mirror and the refused ones. Return the seconds of all."""
    env = gadak.env | {"GADAK_DB": str(mirror)}
    seconds: dict[str, float] = {}
    refused: dict[str, list[str]] = defaultdict(list)  # the questions, by the message

    with mcp_client(gadak.command, env) as client:
        for name, question in questions(gadak, mirror):
            if not re.search(args.only, name):
                continue
            try:
                with tempfile.TemporaryDirectory(dir=gadak.folder) as folder:
                    command = [*gadak.command, *question.words]
                    seconds[name] = measure(command, env, limit=SECONDS_ALLOWED, cwd=folder).wall
                if (arguments := question.arguments) is not None:
                    name += ", by MCP"
                    seconds[name] = client.time(question.command, arguments)
            except MeasurementError as error:
                refused[str(error).splitlines()[0]].append(name)
    if not seconds:
        raise MeasurementError(f"Nothing was answered on {mirror}. {' '.join(refused)}")

    print(f"\n## {mirror.name}\n")
    print(f"{len(seconds)} answers, with a median of {duration(median(seconds.values()))}.\n")
    print("| Question | Wall |\n|---|--:|")
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[: args.slowest]:
        print(f"| `{name}` | {duration(seconds[name])} |")
    for message, names in refused.items():
        print(f"\n{len(names)} refused, such as `{names[0]}`: {message}", flush=True)
    return seconds


def too_steep(small: dict[str, float], large: dict[str, float]) -> dict[str, float]:
    """Return how many times longer each question took, if that is far more than the issues grew."""
    growth = {name: large[name] / small[name] for name in large if name in small}
    return {
        name: times
        for name, times in growth.items()
        if times > GROWTH_ALLOWED and large[name] > SECONDS_THAT_MATTER
    }


def generated(issues: int, folder: Path) -> Path:
    """Return a mirror of the generated site, which is synced unless an earlier run left it."""
    if not (mirror := folder / f"{issues}.db").exists():
        with Bench(None, issues, [], runs=1, against=None) as bench:
            bench.fill()
            shutil.move(bench.ours.db, mirror)
    return mirror


def read_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    add = parser.add_argument
    add("mirrors", nargs="*", type=Path, metavar="MIRROR", help="others, beside the demo")
    add("--issues", type=int, default=100_000, help="of the larger generated mirror; 0 for none")
    add("--only", default="", metavar="REGEX", help="only the questions whose name matches")
    add("--slowest", type=int, default=SLOWEST_SHOWN, metavar="N", help="how many to print")
    add("--keep", type=Path, metavar="FOLDER", help="keep the generated mirrors here")
    return parser.parse_args()


def main() -> int:
    args = read_arguments()
    print(f"Each question once, in wall time. {machine()}.")
    with Bench(None, 0, [], runs=1, against=None, keep=args.keep) as bench:
        gadak, demo = bench.ours, bench.folder / "demo.db"
        gadak.run("demo", "--db", str(demo))
        for mirror in (demo, *args.mirrors):
            sweep(gadak, mirror.resolve(), args)
        if not args.issues:
            return 0
        sizes = max(args.issues // SIZE_FACTOR, 1), args.issues
        small, large = (sweep(gadak, generated(size, bench.folder), args) for size in sizes)
    steep = too_steep(small, large)
    print(f"\n## Over {GROWTH_ALLOWED:g} times as slow for {SIZE_FACTOR} times the issues\n")
    for name, times in sorted(steep.items(), key=lambda each: -each[1]):
        print(f"- `{name}`: {times:.0f} x, to {duration(large[name])}")
    if not steep:
        print("Nothing.")
    return int(bool(steep))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except MeasurementError as error:
        sys.exit(str(error))
