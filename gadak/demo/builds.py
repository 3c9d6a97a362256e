"""Invented Eiffel events: a few builds of the work that the demo finished last."""

import sqlite3
import uuid
from datetime import datetime, timedelta
from typing import Any

import orjson

from gadak.base import times
from gadak.events.ingest import EventRun
from gadak.events.reading import Received
from gadak.query.demo import last_finished_issues

_VERDICTS = ("SUCCESS", "FAILURE", "SUCCESS", "FAILURE")  # so the newest fixes are in no good build
_ISSUES_PER_BUILD = 2


def add_builds(db: sqlite3.Connection, now: datetime) -> None:
    issues = last_finished_issues(db, len(_VERDICTS) * _ISSUES_PER_BUILD)
    received: list[Received] = []

    def emit(kind: str, data: dict[str, Any], *links: tuple[str, str]) -> str:
        event_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"nimbus {len(received)}"))
        time = int(moment.timestamp() * 1000) + len(received)
        meta = {"id": event_id, "type": f"Eiffel{kind}Event", "version": "3.0.0", "time": time}
        event = {"meta": meta, "data": data, "links": [{"type": t, "target": i} for t, i in links]}
        received.append(Received("the demo", event, orjson.dumps(event).decode()))
        return event_id

    previous: list[tuple[str, str]] = []
    for number, verdict in enumerate(_VERDICTS):
        fixed = [issues.pop() for _ in range(_ISSUES_PER_BUILD)]
        moment = min(times.parse(fixed[-1][2]) + timedelta(minutes=20), now)
        defined = [emit("IssueDefined", {"id": key, "uri": url}) for key, url, _ in fixed]
        change = emit("SourceChangeCreated", {}, *(("RESOLVED_ISSUE", each) for each in defined))
        commit = emit("SourceChangeSubmitted", {}, ("CHANGE", change), *previous)
        previous = [("PREVIOUS_VERSION", commit)]
        parts = emit("CompositionDefined", {"name": "nimbus"}, ("ELEMENT", commit))
        identity = f"pkg:generic/nimbus@build-{101 + number}"
        artifact = emit("ArtifactCreated", {"identity": identity}, ("COMPOSITION", parts))
        emit("ConfidenceLevelModified", {"name": "stable", "value": verdict}, ("SUBJECT", artifact))
    EventRun(db, now, wait_days=0).ingest(received)
