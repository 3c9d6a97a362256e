import json

import pytest

from gadak.base import text_window
from gadak.events import inputs
from gadak.events.inputs import read_events
from tests.support.eiffel import as_file, event

EVENTS = [event("ArtifactCreated", name, "CAUSE x", identity="é") for name in "abc"]
LAYOUTS = {
    "lines": "\n".join(map(json.dumps, EVENTS)),
    "pretty events": "\n\n".join(json.dumps(each, indent=2) for each in EVENTS),
    "array": json.dumps(EVENTS, ensure_ascii=False),
    "pretty array": json.dumps(EVENTS, indent=2),
}


def read(data):
    faults = []
    return [each.event for each in read_events("f", as_file(data), faults.append)], faults


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_a_fault_costs_one_event(layout):
    text = LAYOUTS[layout]
    assert read(text.replace("\n", "\r\n").encode("utf-8-sig")) == (EVENTS, [])
    line = text[: text.index('"b"')].count("\n") + 1 - 2 * ("pretty" in layout)
    for broken in (b"b", b'"b', b'"\xff"', b"7"):
        events, [fault] = read(text.encode().replace(b'"b"', broken))
        assert events == EVENTS[::2] and fault.startswith(f"f, line {line}")


def test_each_bad_line_is_named():
    events, faults = read(b'oops\n{"meta": {"id": "x", "type": "y"}}\n{"meta": {\n[' + b"1")
    assert not events and [fault[:9] for fault in faults[:3]] == [f"f, line {n}" for n in "123"]
    assert "meta.time" in faults[1]
    events, [fault] = read(LAYOUTS["array"][:-1].encode())
    assert events == EVENTS and "cut short" in fault


def test_a_line_of_a_log_is_one_fault():
    events, faults = read(f"2026-01-01 12:00 up\n12:01 got {json.dumps(EVENTS[0])}".encode())
    assert events == EVENTS[:1] and [fault[:9] for fault in faults] == ["f, line 1", "f, line 2"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_where_the_window_ends_makes_no_difference(layout, monkeypatch):
    good = LAYOUTS[layout].encode()
    inputs = [good, good.replace(b'"b"', b'"b'), good.replace(b'"time": 0', b'"time": tru', 1)]
    whole = list(map(read, inputs))
    for size in range(24, 60):
        monkeypatch.setattr(text_window, "CHUNK", size)
        assert list(map(read, inputs)) == whole


def test_an_event_past_the_limit_costs_only_itself(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_EVENT_CHARACTERS", 1000)
    for size in (1000, 200_000):
        huge = event("ArtifactCreated", "huge", identity="x" * size)
        events, [fault] = read(json.dumps([EVENTS[0], huge, EVENTS[1]]).encode())
        assert events == EVENTS[:2]
        assert "event 2: longer than the limit of 1,000 characters" in fault


def test_input_is_not_read_whole():
    file = as_file((LAYOUTS["lines"] + "\n").encode() * 5000)
    events = read_events("f", file, pytest.fail)
    next(events)
    assert file.tell() < 200_000
