"""Printing what a sync did, or would do."""

from gadak.base.wording import counted
from gadak.cli.answer import print_rows
from gadak.cli.messages import say
from gadak.query.formats import json_line
from gadak.sync.outcome import Outcome, Planned

MOST_FAILURES_SHOWN = 20


def print_outcome(outcome: Outcome, as_json: bool = False) -> None:
    counts = {name: getattr(outcome, name) for name in ("added", "updated", "removed")}
    if as_json:
        summary = {
            "source": outcome.source,
            "ok": not outcome.problems,
            "fetched": outcome.fetched,
            **counts,
            "total": outcome.total,
            "failed": [{"key": key, "error": cause} for key, cause in outcome.failed.items()],
            "problems": outcome.problems,
            "requests": outcome.requests,
            "seconds": round(outcome.seconds, 3),
        }
        print(json_line(summary), flush=True)
    else:
        changes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        total = counted(outcome.total, outcome.noun)
        cost = f"{counted(outcome.requests, 'requests')}, {outcome.seconds:.1f} s"
        say(f"{total} in the mirror: {changes or 'no change'} ({cost}).")
    for key, cause in list(outcome.failed.items())[:MOST_FAILURES_SHOWN]:
        say(f"{key}: {cause}")
    _print_problems(outcome)


def print_plan(outcomes: list[Outcome], as_json: bool) -> None:
    steps = [step for outcome in outcomes for step in outcome.planned]
    print_rows(Planned._fields, steps, "json" if as_json else None)
    for outcome in outcomes:
        fetches = sum(step.action == "fetch" for step in outcome.planned)
        expired = sum(step.reason == "expired" for step in outcome.planned)
        removals = len(outcome.planned) - fetches - expired
        also = f", besides {counted(expired, 'expired rows')}" if expired else ""
        say(
            f"Would fetch {counted(fetches, outcome.noun)} and remove {removals:,}{also}."
            " Nothing was changed."
        )
        _print_problems(outcome)


def _print_problems(outcome: Outcome) -> None:
    for problem in outcome.problems:
        say(f"gadak: {problem}")
