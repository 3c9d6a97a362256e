"""The rows and the totals of a diff. docs/DIFF.md defines them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.base.wording import counted, did_you_mean
from gadak.diff.events import IssueEvent, ValueRow, author_of, change_event, field_changes
from gadak.diff.membership import Membership, Move, follow, just_before
from gadak.jql.context import json_array
from gadak.jql.errors import JqlError
from gadak.jql.fields import custom_field_names, find_fields
from gadak.jql.tree import FieldName
from gadak.metrics.past import rewound
from gadak.metrics.periods import Period, choose_period
from gadak.metrics.question import Question, split_names
from gadak.metrics.registry import METRICS, NO_HISTORY
from gadak.metrics.selection import ALL_LEVELS, Selection
from gadak.metrics.terms import terms_of
from gadak.model.fields import BY_COLUMN
from gadak.query.matches import jql_context
from gadak.query.reader import Reader

COLUMNS = ("key", "change", "field", "before", "after", "at", "author", "summary")
CHANGES = ("added", "removed", "came_and_went", "finished", "discarded", "reopened", "changed")
# The metric that defines each of these changes.
_METRICS = {"finished": "throughput", "discarded": "discarded", "reopened": "reopened"}
_EMPTY = (None, "[]")


class DiffTotals(NamedTuple):
    """Counts of issues. `start + added - removed` is `end`."""

    start: int
    end: int
    added: int
    removed: int
    came_and_went: int
    finished: int
    discarded: int
    reopened: int
    changed: int

    def __str__(self) -> str:
        return (
            f"{self.start} at the start + {self.added} added - {self.removed} removed"
            f" = {self.end} at the end; {self.came_and_went} came and went, {self.finished}"
            f" finished, {self.discarded} discarded, {self.reopened} reopened,"
            f" {self.changed} changed."
        )


class Diff(NamedTuple):
    names: list[str]
    rows: list[tuple[Any, ...]]
    totals: DiffTotals
    period: Period

    @property
    def notes(self) -> list[str]:
        """The lines to show after the rows. The totals come last."""
        return [f"The period is {self.period}.", str(self.totals)]


def compare(
    db: Reader,
    selection: Selection,
    since: str | None,
    until: str | None = None,
    fields: Sequence[str] = (),
) -> Diff:
    """Say what changed in a selection between two times, which are given as they were typed.

    The reader may be rewound, but JQL belongs in the selection. Without `fields`, the estimates
    are compared.
    """
    assert not db.lens.narrows, "A narrowed reader would hide the issues that came or left."
    if since is None:
        raise UsageError("Give the time to compare with, such as --since 2w or --since 2026-03-01.")
    selection = selection._replace(level=selection.level or ALL_LEVELS)
    period = choose_period(db, selection, since, until)
    compared = _find_fields(db, split_names(fields)) or _estimates(db)
    start = times.stamp(period.since)
    with rewound(db, start) as limit:
        end = min(times.stamp(period.until), limit)
        membership = follow(db, selection, start, end)
        db.move_to(end)
        horizons = _horizons(membership, end)
        found = [
            *_moves(db, membership, end),
            *_status_changes(db, horizons, period),
            *_net_changes(db, horizons, compared, start, end),
        ]
        _say_what_is_unknown(db, selection, horizons, period, compared)
    counts = Counter(change for change, _ in {(each.change, each.item_id) for each in found})
    totals = DiffTotals(
        len(membership.at_start), len(membership.at_end), *map(counts.__getitem__, CHANGES)
    )
    return Diff(list(COLUMNS), _rows(db, found), totals, period)


class _Finding(NamedTuple):
    change: str
    item_id: str
    event: IssueEvent  # another issue's, if this one came or left through a relative


def _horizons(membership: Membership, end: str) -> dict[str, str]:
    """Return each issue that was ever selected, with the instant at which it last was."""
    left = {issue: moves[-1].at for issue, moves in membership.moves.items()}
    return left | dict.fromkeys(membership.at_end, end)


def _moves(db: Reader, membership: Membership, end: str) -> Iterator[_Finding]:
    for issue, (*_, move) in membership.moves.items():
        was_in = issue in membership.at_start
        if issue not in membership.at_end:
            event = _with_destination(db, _cause(issue, move), end)
            yield _Finding("removed" if was_in else "came_and_went", issue, event)
        elif not was_in:
            yield _Finding("added", issue, _cause(issue, move))


def _cause(issue: str, move: Move) -> IssueEvent:
    return move.cause or IssueEvent(move.at, issue)


def _with_destination(db: Reader, event: IssueEvent, end: str) -> IssueEvent:
    """If a field was emptied and got its next value only later, give that as where it went."""
    if event.after not in _EMPTY:
        return event
    query = """SELECT value FROM main.field_values
        WHERE item_id = ? AND field = ? AND valid_from <= ? ORDER BY valid_from DESC LIMIT 1"""
    last = db.execute(query, [event.item_id, event.field, end]).fetchone()
    return event._replace(after=last[0]) if last and last[0] != event.before else event


def _status_changes(db: Reader, horizons: dict[str, str], period: Period) -> Iterator[_Finding]:
    """Find each issue's last finish, discarding and reopening, as the metrics define them."""
    since, until = times.stamp(period.since), times.stamp(period.until)
    moves = {
        (new.item_id, new.valid_from): change_event(old, new)
        for old, new in field_changes(db, ["status"], just_before(since), until)
        if new.item_id in horizons
    }
    query = "SELECT item_id FROM main.issue_rows WHERE (settled_at < ?) IS NOT TRUE"
    unsettled = [issue for (issue,) in db.execute(query, [since]) if issue in horizons]
    context = jql_context(db)
    terms = terms_of(db, context, Question(()), None)
    for change, metric in _METRICS.items():
        facts = METRICS[metric].facts(terms)
        query = f"""SELECT i.item_id, {facts.at} FROM issues_full i {facts.join}
            WHERE {context.is_among("i.item_id", unsettled)} AND {facts.where}
                AND {facts.at} >= {context.bind(since)} AND {facts.at} < {context.bind(until)}"""
        db.show_caveats(query)
        rows = sorted(db.execute(query, context.params))
        for issue, at in {issue: at for issue, at in rows if at <= horizons[issue]}.items():
            yield _Finding(change, issue, moves.get((issue, at)) or _status_at(db, issue, at))


def _status_at(db: Reader, issue: str, at: str) -> IssueEvent:
    """Describe a finish or a reopening that began no new status, as when an issue is made done."""
    query = """SELECT value FROM main.field_values
        WHERE item_id = ? AND field = 'status' AND valid_from <= ?
        ORDER BY valid_from DESC LIMIT 1"""
    [(status,)] = db.execute(query, [issue, at]).fetchall() or [(None,)]
    return IssueEvent(at, issue, "status", None, status)


def _net_changes(
    db: Reader, horizons: dict[str, str], fields: Sequence[str], start: str, end: str
) -> Iterator[_Finding]:
    """Find the fields that ended with another value than they began with."""
    changes = (
        (old, new)
        for old, new in field_changes(db, fields, start, end)
        if new.valid_from <= horizons.get(new.item_id, "")
    )
    for _, group in groupby(changes, key=lambda pair: (pair[1].item_id, pair[1].field)):
        pairs = list(group)
        first, last = pairs[0][0], pairs[-1][1]
        if first.known and last.known and _identity(first) != _identity(last):
            yield _Finding("changed", last.item_id, change_event(first, last))


def _identity(value: ValueRow) -> object:
    """Return what tells values apart: the id if there is one, and for a list not its order."""
    text = value.value_id or value.value
    is_list = value.value_id or (value.field in BY_COLUMN and BY_COLUMN[value.field].many)
    return Counter(json.loads(text)) if is_list and text and text.startswith("[") else text


def _rows(db: Reader, found: Sequence[_Finding]) -> list[tuple[Any, ...]]:
    query = """SELECT item_id, key, summary FROM main.issues_full
        WHERE item_id IN (SELECT value FROM json_each(?))"""
    named = {issue for each in found for issue in (each.item_id, each.event.item_id)}
    issues = {row[0]: row[1:] for row in db.execute(query, [json_array(sorted(named))])}
    rows = []
    for change, issue, event in found:
        key, summary = issues[issue]
        field = event.field
        if event.item_id != issue:
            field = f"{field} of {issues[event.item_id][0]}"
        author = author_of(db, event)
        rows.append((key, change, field, event.before, event.after, event.at, author, summary))
    return sorted(rows, key=lambda row: (CHANGES.index(row[1]), row[5], row[0], row[2] or ""))


def _estimates(db: Reader) -> list[str]:
    """Return the fields that hold estimates: Jira's two, and any other that a board uses."""
    query = """SELECT DISTINCT field FROM main.sprint_units
        WHERE field IS NOT NULL AND unit NOT IN ('points', 'hours')"""
    return ["story_points", "original_estimate", *(field for (field,) in db.execute(query))]


def _find_fields(db: Reader, typed: Sequence[str]) -> list[str]:
    """Return the name in `field_history` of each field, given its column, alias or name in JQL."""
    context = jql_context(db)
    logged = dict(context.rows("SELECT field, logged FROM main.history_fields"))
    fields = []
    for name in typed:
        column = {"epic": "parent_key", "epic_key": "parent_key"}.get(name.lower(), name.lower())
        if logged.get(column):
            fields.append(column)
            continue
        try:
            specs = [field.history for field in find_fields(context, FieldName(name, 0))]
        except JqlError:
            if column not in logged and column not in BY_COLUMN:
                known = filter(None, [*logged, *custom_field_names(context)])
                advice = did_you_mean(name, known, "`gadak fields` lists the custom fields.")
                raise UsageError(f"--fields: there is no field named {name}. {advice}") from None
            specs = []
        if not any(specs):
            raise UsageError(f"--fields: the mirror has no history of {name} to compare.")
        fields += [spec.column for spec in specs if spec]
    return fields


def _say_what_is_unknown(
    db: Reader, selection: Selection, horizons: dict[str, str], period: Period, fields: list[str]
) -> None:
    db.show_caveats(" ".join(["field_history", *fields]))
    if not horizons and (names := selection.names()):
        db.hint(f"No issue matched {' with '.join(names)} at any time in the period.")
    context = jql_context(db)
    codes = context.is_among("code", NO_HISTORY.caveats)
    is_concerned = (
        context.is_among("project_key", selection.projects) if selection.projects else "1"
    )
    # Such an issue may have left the selection unseen, so it need not be among those found.
    query = f"""SELECT count(DISTINCT item_id)
        FROM main.issue_caveats CROSS JOIN main.issue_rows USING (item_id)
        WHERE {codes} AND {is_concerned}
            AND updated_at >= {context.bind(times.stamp(period.since))}
            AND created_at < {context.bind(times.stamp(period.until))}"""
    [(count,)] = db.execute(query, context.params)
    if count:
        db.warn(
            f"The mirror lacks some or all history of {counted(count, 'issues')} that may have"
            " changed in the period. Their creation and any dated finish are known. What else came,"
            " left, was reopened or changed among them may be missing from the rows and totals."
        )
