"""Printing what a sync did, or would do."""

from collections.abc import Sequence

from gadak.base.progress import Progress
from gadak.base.wording import counted
from gadak.cli.common.messages import say
from gadak.cli.common.output import print_rows
from gadak.query.formats import json_line
from gadak.sync.base import Outcome, Planned

MAX_FAILURES_SHOWN = 20


class HeldNotes(Progress):
    """Keeps a run's notes back, for `--quiet` to print only if the run fails."""

    def __init__(self) -> None:
        self._notes: list[str] = []

    def note(self, text: str) -> None:
        self._notes.append(text)

    def release(self) -> None:
        for text in self._notes:
            say(text)
        self._notes.clear()


def print_outcome(outcome: Outcome, as_json: bool = False) -> None:
    counts = {"added": outcome.added, "updated": outcome.updated, "removed": outcome.removed}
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
            "archived": outcome.archived,
        }
        print(json_line(summary), flush=True)
    else:
        counts["marked as archived"] = outcome.archived
        changes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        total = counted(outcome.total, outcome.noun)
        cost = f"{counted(outcome.requests, 'requests')}, {outcome.seconds:.1f} s"
        say(f"{total} in the mirror: {changes or 'no change'} ({cost}).")
    for key, cause in list(outcome.failed.items())[:MAX_FAILURES_SHOWN]:
        say(f"{key}: {cause}")
    _print_problems(outcome)


def print_failure_as_json(source: str, error: Exception) -> None:
    print(json_line({"source": source, "ok": False, "problems": [str(error)]}), flush=True)


def print_plan(outcomes: Sequence[Outcome], as_json: bool) -> None:
    steps = [step for outcome in outcomes for step in outcome.planned]
    print_rows(Planned._fields, steps, "json" if as_json else None)
    for outcome in outcomes:
        fetches = sum(step.action == "fetch" for step in outcome.planned)
        expired = sum(step.reason == "expired" for step in outcome.planned)
        removals = sum(step.action == "remove" for step in outcome.planned) - expired
        also = f", besides {counted(expired, 'expired rows')}" if expired else ""
        say(
            f"Would fetch {counted(fetches, outcome.noun)} and remove {removals:,}{also}."
            " Nothing was changed."
        )
        _print_problems(outcome)


def _print_problems(outcome: Outcome) -> None:
    for problem in outcome.problems:
        say(f"gadak: {problem}")
