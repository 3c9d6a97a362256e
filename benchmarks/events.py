"""Eiffel events for one long line of builds, ten to a build."""

import json
import uuid
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench, Line
from benchmarks.installation import Installation
from benchmarks.process import Cost

EVENTS_A_BUILD = 10


def write_events(path: Path, count: int, *, backwards: bool) -> None:
    """Backwards, every event comes before the object that it belongs to."""
    numbers = range(count // EVENTS_A_BUILD)
    with path.open("w", encoding="utf-8") as file:
        for number in reversed(numbers) if backwards else numbers:
            events = list(build(number))
            file.writelines(json.dumps(e) + "\n" for e in (events[::-1] if backwards else events))


def build(number: int) -> Iterator[dict[str, Any]]:
    # A link's target is given by its distance back.
    steps: list[tuple[str, dict[str, Any], dict[str, int]]] = [
        ("IssueDefined", {"id": f"NMB-{number + 1}"}, {}),
        ("SourceChangeCreated", {}, {"RESOLVED_ISSUE": 1, "BASE": 9}),
        ("SourceChangeSubmitted", {}, {"CHANGE": 1, "PREVIOUS_VERSION": 10}),
        ("CompositionDefined", {"name": "shop"}, {"ELEMENT": 1, "PREVIOUS_VERSION": 10}),
        ("ArtifactCreated", {"identity": f"pkg:generic/shop@{number}"}, {"COMPOSITION": 1}),
        ("ArtifactPublished", {"locations": [{"uri": "https://example.com"}]}, {"ARTIFACT": 1}),
        ("TestCaseTriggered", {"testCase": {"id": "smoke"}}, {"IUT": 2}),
        ("TestCaseStarted", {}, {"TEST_CASE_EXECUTION": 1}),
        ("TestCaseFinished", {"outcome": {"verdict": "PASSED"}}, {"TEST_CASE_EXECUTION": 2}),
        ("ConfidenceLevelModified", {"name": "stable", "value": "SUCCESS"}, {"SUBJECT": 5}),
    ]
    for at, (kind, data, links) in enumerate(steps, number * EVENTS_A_BUILD):
        yield {
            "meta": {"id": _id(at), "type": f"Eiffel{kind}Event", "time": 1_767_225_600_000 + at},
            "data": data,
            "links": [{"type": name, "target": _id(at - back)} for name, back in links.items()],
        }


def _id(number: int) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(number)))


def cases_on_one_artifact(count: int) -> Iterator[dict[str, Any]]:
    """Yield one artifact, and three events for each of its test cases."""
    artifact, triggered, started, finished = (list(build(0))[step] for step in (4, 6, 7, 8))
    yield artifact
    for number in range(count):
        ids = [_id(-3 * number - step) for step in (1, 2, 3)]
        yield triggered | {"meta": triggered["meta"] | {"id": ids[0]}}
        links = [{"type": "TEST_CASE_EXECUTION", "target": ids[0]}]
        for event, event_id in zip((started, finished), ids[1:], strict=True):
            yield event | {"meta": event["meta"] | {"id": event_id}, "links": links}


def ingest(bench: Bench, args: Namespace) -> Iterator[Line]:
    file, count = bench.folder / "events.jsonl", bench.site.issues

    def run(version: Installation) -> Cost:
        db = version.folder / "events.db"
        db.unlink(missing_ok=True)
        return version.run("events", "ingest", str(file), "--db", str(db))

    db = bench.ours.folder / "events.db"
    for order in ("in order", "each before its object"):
        write_events(file, count, backwards=order != "in order")
        line = bench.in_turns(f"`events ingest`, {count:,} events, {order}", run)
        yield line._replace(notes=f"file of {db.stat().st_size / 1e6:.0f} MB")
    query = "SELECT count(passed) FROM issue_artifacts WHERE issue_key = 'NMB-1'"
    cost = bench.repeat(lambda: bench.ours.run("sql", "--db", str(db), query))
    yield Line("Every build of the oldest issue", cost)
    for cases in (100, 500):
        file.write_text("".join(json.dumps(e) + "\n" for e in cases_on_one_artifact(cases)))
        yield bench.in_turns(f"`events ingest`, {cases:,} test cases on one artifact", run)
