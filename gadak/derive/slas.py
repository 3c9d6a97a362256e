"""The cycles of Service Management's SLAs, from the fields that hold them.

Jira logs no change of an SLA, and every key of its value is optional.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from gadak.base import times
from gadak.model.catalog import Catalog
from gadak.model.fields import Kind
from gadak.model.records import Issue, Json

_MAX_INTEGER = 2**63 - 1  # of SQLite


class SlaCycle(NamedTuple):
    """A row of `sla_cycles`."""

    field_id: str
    position: int
    name: str | None
    valid_from: str
    valid_to: str | None
    breach_at: str | None
    breached: bool | None
    goal_seconds: int | None
    elapsed_seconds: int | None
    paused: bool
    measured_at: str


def sla_cycles(issue: Issue, catalog: Catalog) -> Iterator[SlaCycle]:
    for spec in issue.custom_fields.values():
        if spec.kind is not Kind.SLA:
            continue
        sla, field = issue.custom.get(spec.alias or ""), catalog.fields.get(spec.jira_id)
        name = _member(sla, "name") or (field and field.name)
        completed = _member(sla, "completedCycles")
        cycles = [*(completed if isinstance(completed, list) else ()), _member(sla, "ongoingCycle")]
        for position, cycle in enumerate(cycles, 1):
            if not (started_at := _time(_member(cycle, "startTime"))):
                continue
            stopped_at, breached = _time(_member(cycle, "stopTime")), _member(cycle, "breached")
            if position < len(cycles):
                # A completed cycle must not pass for a running one. It had ended by `updated`.
                stopped_at = stopped_at or max(issue.item.updated_at, started_at)
            yield SlaCycle(
                field_id=spec.jira_id,
                position=position,
                name=name if isinstance(name, str) else None,
                valid_from=started_at,
                valid_to=stopped_at,
                breach_at=_time(_member(cycle, "breachTime")),
                breached=breached if isinstance(breached, bool) else None,
                goal_seconds=_seconds(_member(cycle, "goalDuration")),
                elapsed_seconds=_seconds(_member(cycle, "elapsedTime")),
                paused=_member(cycle, "paused") is True,
                measured_at=stopped_at or issue.item.updated_at,
            )


def _member(value: Json, key: str) -> Json:
    return value.get(key) if isinstance(value, dict) else None


def _time(value: Json) -> str | None:
    """Read one of the spellings that Jira sends side by side."""
    milliseconds, text = _member(value, "epochMillis"), _member(value, "jira")
    try:
        if isinstance(milliseconds, int | float):
            return times.stamp(datetime.fromtimestamp(milliseconds / 1000, UTC))
        return times.stamp(times.parse(str(text or _member(value, "iso8601"))))
    except (ValueError, OverflowError, OSError):
        return None


def _seconds(duration: Json) -> int | None:
    milliseconds = _member(duration, "millis")
    if isinstance(milliseconds, int | float) and abs(milliseconds) <= _MAX_INTEGER:
        return round(milliseconds / 1000)
    return None
