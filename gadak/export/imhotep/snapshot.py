"""An issue's row in the snapshot at the window's end."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from gadak.config.file import Export
from gadak.derive.history import History
from gadak.export.imhotep import headers
from gadak.export.imhotep.actions import Walk
from gadak.export.imhotep.cells import Cells, cut_list, escape, milliseconds, moment_cells, seconds
from gadak.export.imhotep.fields import logged
from gadak.export.imhotep.window import Window
from gadak.model.catalog import Catalog
from gadak.model.records import Value

_STATUS_TIMES = ("totaltime_", "timetofirst_", "timetolast_")
_JIRAS_CLOSED = ("6", "Closed")  # the id that Jira ships it with, and the name the builder knew


class Choices:
    """Statuses, types or resolutions that a setting lists, by id or by name."""

    def __init__(self, listed: Sequence[str], rows: Mapping[str, Any]) -> None:
        wanted = {word.casefold() for word in listed}
        ids = {row.id for row in rows.values() if (row.name or "").casefold() in wanted}
        self._ids, self._names = wanted | ids, wanted
        known = {word for row in rows.values() for word in (row.id, (row.name or "").casefold())}
        self.unknown = [word for word in listed if word.casefold() not in known]

    def __contains__(self, value: Value) -> bool:
        return value.id in self._ids or (value.name or "").casefold() in self._names


class Snapshot:
    def __init__(
        self,
        catalog: Catalog,
        settings: Export,
        window: Window,
        last_headers: Mapping[str, str],
        warn: Callable[[str], None],
    ) -> None:
        self._zone, self._limit = window.zone, settings.max_length
        self._end_stamp = window.stamp(window.end)
        self._end = milliseconds(self._end_stamp)
        self._suffixes = headers.status_suffixes(catalog)
        # Imported history can name a status without an id that the site knows.
        self._by_name = {catalog.statuses[i].name: name for i, name in self._suffixes.items()}
        names = dict.fromkeys(self._suffixes.values())
        self._zeros = {time + name: "0" for name in names for time in _STATUS_TIMES}
        first = [*headers.ISSUES, *self._zeros, "statushistory*|"]
        self.headers = [*first, *last_headers.values()]
        self._in_order = itemgetter(*first, *last_headers)

        def choices(noun: str, listed: Sequence[str], table: str) -> Choices:
            found = Choices(listed, catalog.table(table))
            for word in found.unknown if listed is not _JIRAS_CLOSED else ():
                warn(f'The settings name the {noun} "{word}", which the site does not have.')
            return found

        self._closed = choices("status", settings.closed_statuses or _JIRAS_CLOSED, "statuses")
        self._lead_statuses = choices("status", settings.lead_time_statuses, "statuses")
        self._lead_types = choices("issue type", settings.lead_time_types, "issue_types")
        self._lead_resolutions = choices(
            "resolution", settings.lead_time_resolutions, "resolutions"
        )

    def row(self, walk: Walk, history: History) -> str:
        statuses, entries = zip(*walk.stays, strict=True)
        lengths = [
            left - entered for entered, left in zip(entries, (*entries[1:], self._end), strict=True)
        ]
        lead_time = 0
        if self._is_delivered(history):
            lead_time = sum(
                n for s, n in zip(statuses, lengths, strict=True) if s in self._lead_statuses
            )
        visited = cut_list([status.name or "" for status in statuses], "|", self._limit)
        cells = {
            **walk.state,
            **self._zeros,
            **self._status_times(walk.stays, lengths),
            "time": seconds(self._end),
            "issueage": seconds(self._end - entries[0]),
            "comments": str(walk.comments),
            "closedate": self._day(entries[-1]) if statuses[-1] in self._closed else "0",
            "lastupdated": self._day(milliseconds(walk.last_at)),
            "deliveryleadtime": seconds(lead_time),
            "statushistory*|": escape(visited),
        }
        return "\t".join(self._in_order(cells)) + "\n"

    def _is_delivered(self, history: History) -> bool:
        def at_end(field: str) -> Value:
            steps = logged(history.values[field])
            return [step.value for _, step in steps if step.at < self._end_stamp][-1]

        return (
            at_end("issuetype") in self._lead_types
            and at_end("resolution") in self._lead_resolutions
        )

    def _status_times(self, stays: Sequence[tuple[Value, int]], lengths: Sequence[int]) -> Cells:
        cells: Cells = {}
        totals: dict[str, int] = {}
        for (status, entered), length in zip(stays, lengths, strict=True):
            if name := self._suffixes.get(status.id or "") or self._by_name.get(status.name):
                totals[name] = totals.get(name, 0) + length
                cells["totaltime_" + name] = seconds(totals[name])
                cells["timetolast_" + name] = age = seconds(entered - stays[0][1])
                cells.setdefault("timetofirst_" + name, age)
        return cells

    def _day(self, at: int) -> str:
        return moment_cells(at, self._zone)[0]
