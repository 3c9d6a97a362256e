"""Eiffel events in brief, and a mirror in memory to feed them to."""

import io
import json
import sqlite3
import weakref
from datetime import UTC, datetime, timedelta

import pytest

from gadak.events.ingest import EventRun
from gadak.events.inputs import read_events
from gadak.events.lookup import find_object
from gadak.model.schema import schema_script

START = datetime(2026, 3, 1, tzinfo=UTC)


def event(kind, event_id, *links, time=0, **data):
    """A link is written as `TYPE target`."""
    return {
        "meta": {"id": event_id, "type": f"Eiffel{kind}Event", "time": time},
        "data": data,
        "links": [dict(zip(("type", "target"), link.split(" ", 1), strict=True)) for link in links],
    }


def as_file(data):
    return io.BufferedReader(io.BytesIO(data))


class Events:
    def __init__(self):
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        weakref.finalize(self, self.db.close)
        self.db.executescript(schema_script())

    def run(self, day=0):
        return EventRun(self.db, START + timedelta(days=day), wait_days=30)

    def ingest(self, events, rules=None, day=0):
        received = read_events("here", as_file(json.dumps(events).encode()), pytest.fail)
        return self.run(day).ingest(received, rules and str(rules))

    def object(self, name):
        return find_object(self.db, name)

    def rows(self, query):
        return self.db.execute(query).fetchall()
