"""The rows of the issues table, which is a snapshot of every issue at the end of the window."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter

from gadak.config.file import Export
from gadak.derive.history import History
from gadak.export.imhotep import columns
from gadak.export.imhotep.actions import StatusVisit, Timeline
from gadak.export.imhotep.cells import (
    Cells,
    escape,
    milliseconds,
    seconds,
    time_cells,
    truncate_list,
)
from gadak.export.imhotep.columns import steps_by_entry
from gadak.export.imhotep.window import Window
from gadak.model.catalog import Catalog, Choice, IssueType, Status
from gadak.model.records import Value

_STATUS_TIMES = ("totaltime_", "timetofirst_", "timetolast_")
_DEFAULT_CLOSED = ("6", "Closed")  # the id that Jira ships it with, and the name the builder knew

CatalogRows = Mapping[str, Status | IssueType | Choice]


class ListedEntries:
    """The statuses, issue types or resolutions that a setting lists, by id or by name."""

    def __init__(self, listed: Sequence[str], rows: CatalogRows) -> None:
        names = {row.id: (row.name or "").casefold() for row in rows.values()}
        self._words = {word.casefold() for word in listed}
        self._ids = self._words | {row_id for row_id, name in names.items() if name in self._words}
        known = {*names, *names.values()}
        self.unknown = [word for word in listed if word.casefold() not in known]

    def __contains__(self, value: Value) -> bool:
        return value.id in self._ids or (value.name or "").casefold() in self._words


class SnapshotTable:
    def __init__(
        self,
        catalog: Catalog,
        settings: Export,
        window: Window,
        last_headers: Mapping[str, str],
        warn: Callable[[str], None],
    ) -> None:
        self._zone = window.zone
        self._limit = settings.max_length
        self._end_stamp = window.stamp(window.end)
        self._end = milliseconds(self._end_stamp)
        self._suffix_by_id = columns.status_suffixes(catalog)
        # Imported history can name a status without an id that the site knows.
        self._suffix_by_name = {
            catalog.statuses[status_id].name: suffix
            for status_id, suffix in self._suffix_by_id.items()
        }
        self._zero_times = {
            prefix + suffix: "0"
            for suffix in self._suffix_by_id.values()
            for prefix in _STATUS_TIMES
        }
        first_headers = [*columns.ISSUES, *self._zero_times, "statushistory*|"]
        self.headers = [*first_headers, *last_headers.values()]
        self._in_column_order = itemgetter(*first_headers, *last_headers)

        def select(noun: str, listed: Sequence[str], rows: CatalogRows) -> ListedEntries:
            selection = ListedEntries(listed, rows)
            for word in selection.unknown:
                warn(f'The settings name the {noun} "{word}", which the site does not have.')
            return selection

        if settings.closed_statuses:
            self._closed = select("status", settings.closed_statuses, catalog.statuses)
        else:
            self._closed = ListedEntries(_DEFAULT_CLOSED, catalog.statuses)
        self._lead_statuses = select("status", settings.lead_time_statuses, catalog.statuses)
        self._lead_types = select("issue type", settings.lead_time_types, catalog.issue_types)
        self._lead_resolutions = select(
            "resolution", settings.lead_time_resolutions, catalog.resolutions
        )

    def row(self, timeline: Timeline, history: History) -> str:
        visits = timeline.visits
        ends = [*(visit.entered for visit in visits[1:]), self._end]
        lengths = [end - visit.entered for visit, end in zip(visits, ends, strict=True)]
        is_closed = visits[-1].status in self._closed
        visited = [visit.status.name or "" for visit in visits]
        cells = {
            **timeline.cells,
            **self._zero_times,
            **self._status_times(visits, lengths),
            "time": seconds(self._end),
            "issueage": seconds(self._end - visits[0].entered),
            "comments": str(timeline.comment_count),
            "closedate": self._day(visits[-1].entered) if is_closed else "0",
            "lastupdated": self._day(milliseconds(timeline.last_action_at)),
            "deliveryleadtime": seconds(self._lead_time(history, visits, lengths)),
            "statushistory*|": escape(truncate_list(visited, "|", self._limit)),
        }
        return "\t".join(self._in_column_order(cells)) + "\n"

    def _lead_time(
        self, history: History, visits: Sequence[StatusVisit], lengths: Sequence[int]
    ) -> int:
        """Add up the time in the listed statuses, if the type and the resolution are listed too."""
        if self._value_at_end(history, "issuetype") not in self._lead_types:
            return 0
        if self._value_at_end(history, "resolution") not in self._lead_resolutions:
            return 0
        return sum(
            length
            for visit, length in zip(visits, lengths, strict=True)
            if visit.status in self._lead_statuses
        )

    def _value_at_end(self, history: History, field: str) -> Value:
        steps = steps_by_entry(history.values[field])
        return [step.value for _, step in steps if step.at < self._end_stamp][-1]

    def _status_times(self, visits: Sequence[StatusVisit], lengths: Sequence[int]) -> Cells:
        cells: Cells = {}
        totals: dict[str, int] = {}
        for (status, entered), length in zip(visits, lengths, strict=True):
            suffix = self._suffix_by_id.get(status.id or "") or self._suffix_by_name.get(
                status.name
            )
            if suffix:
                totals[suffix] = totals.get(suffix, 0) + length
                age = seconds(entered - visits[0].entered)
                cells["totaltime_" + suffix] = seconds(totals[suffix])
                cells["timetolast_" + suffix] = age
                cells.setdefault("timetofirst_" + suffix, age)
        return cells

    def _day(self, at: int) -> str:
        return time_cells(at, self._zone).day
