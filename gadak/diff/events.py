"""What happened to issues between two instants, read from the stored history."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from gadak.jql.context import json_array
from gadak.model.fields import BY_COLUMN
from gadak.query.reader import Reader


class IssueEvent(NamedTuple):
    """Something that happened to one issue. For a field, it has the old and the new value."""

    at: str
    item_id: str
    field: str | None = None
    before: str | None = None
    after: str | None = None
    author: str | None = None  # None if `author_of` has to look in the changelog


class ValueRow(NamedTuple):
    """A row of `field_values`."""

    item_id: str
    field: str
    valid_from: str
    value: str | None
    value_id: str | None
    known: bool


def field_changes(
    db: Reader, fields: Collection[str], start: str, end: str
) -> Iterator[tuple[ValueRow, ValueRow]]:
    """Yield the old and the new value of each change after `start` and up to `end`.

    The changes of one field of one issue come together, the earliest first.
    """
    query = """SELECT h.item_id, h.field, h.valid_from, h.value, h.value_id, h.known
        FROM main.issue_rows i CROSS JOIN main.field_values h USING (item_id)
        WHERE (i.settled_at <= :start) IS NOT TRUE AND i.created_at <= :end
            AND h.field IN (SELECT value FROM json_each(:fields))
            AND +h.valid_from <= :end AND (h.valid_to <= :start) IS NOT TRUE
        ORDER BY 1, 2, 3"""
    rows = db.execute(query, {"fields": json_array(fields), "start": start, "end": end})
    for old, new in pairwise(map(ValueRow._make, rows)):
        if (old.item_id, old.field) == (new.item_id, new.field):
            yield old, new


def change_event(old: ValueRow, new: ValueRow) -> IssueEvent:
    return IssueEvent(new.valid_from, new.item_id, new.field, old.value, new.value)


_CREATIONS = """SELECT i.created_at AS at, item_id, 'created', NULL, NULL,
        (SELECT author FROM main.items WHERE id = item_id)
    FROM main.issue_rows i"""
_EPICS = """SELECT valid_from AS at, item_id, 'epic_key',
        (SELECT epic_key FROM main.epic_history WHERE item_id = h.item_id
            AND valid_to = h.valid_from), epic_key
    FROM main.epic_history h
    UNION ALL SELECT valid_to, item_id, 'epic_key', epic_key, NULL FROM main.epic_history"""
_LINK = "coalesce(type || ' ', '') || target_key"
_LINKS = f"""SELECT valid_from AS at, item_id, 'links', NULL, {_LINK} FROM main.link_history
    UNION ALL SELECT valid_to, item_id, 'links', {_LINK}, NULL FROM main.link_history"""
_COMMENTS = """SELECT created_at AS at, item_id, 'comments', NULL, NULL, author FROM main.comments
    UNION ALL SELECT updated_at, item_id, 'comments', NULL, NULL, NULL FROM main.comments"""
_ATTACHMENTS = """SELECT created_at AS at, item_id, 'attachments', NULL, filename, author
    FROM main.attachments"""
_WORKLOGS = "SELECT started_at AS at, item_id, 'worklogs', NULL, NULL, author FROM main.worklogs"
_ARCHIVING = """SELECT coalesce(archived_at, updated_at) AS at, item_id, 'archived'
    FROM main.archived_items JOIN main.issue_rows USING (item_id)"""
# What a condition can read beside the fields, by the words in its SQL that show that it does.
_OTHER_EVENTS = {
    _EPICS: ("epic_key",),
    _LINKS: ("links",),
    _COMMENTS: ("comment", "activity", "updated_at"),
    _ATTACHMENTS: ("attachments", "updated_at"),
    _WORKLOGS: ("worklogs",),
    _ARCHIVING: ("archived_items",),
    "SELECT valid_from AS at, item_id FROM main.sprint_history": ("sprint_issues",),
    "SELECT at, item_id FROM main.changelog": ("changelog", "activity", "updated_at", "worklogs"),
    # A custom field that Jira does not log is unknown before the issue's last update.
    "SELECT updated_at AS at, item_id FROM main.issue_rows": ("updated_at", "custom"),
}


def events_read_by(db: Reader, sql: str, start: str, end: str) -> list[IssueEvent]:
    """Return each event after `start` and up to `end` that can change what this SQL reads.

    Of the events at one instant, the one that best explains a change of membership comes first.
    """

    def events_of(query: str) -> Iterator[IssueEvent]:
        rows = db.execute(f"SELECT * FROM ({query}) WHERE at > ? AND at <= ?", [start, end])
        return (IssueEvent(*row) for row in rows)

    places = _fields_in(db, sql)
    changes = [change_event(old, new) for old, new in field_changes(db, places, start, end)]
    events = [*events_of(_CREATIONS), *sorted(changes, key=lambda e: places[str(e.field)])]
    for query, words in _OTHER_EVENTS.items():
        if any(word in sql for word in words):
            events += events_of(query)
    return events


def _fields_in(db: Reader, sql: str) -> dict[str, int]:
    """Return each field that the SQL may read, with the place where it first does.

    Part of a word counts too, so `status_category` finds `status`. A false find only costs time.
    """
    places = {}
    for field, alias in db.execute("SELECT field, alias FROM main.history_fields"):
        spec = BY_COLUMN.get(field)
        names = [field, alias, spec and spec.id_column, field == "issue_type" and "hierarchy_level"]
        if found := [sql.find(name) for name in names if name and name in sql]:
            # Nearly all SQL has the word `key`, and nearly none depends on it.
            places[field] = len(sql) if field == "key" else min(found)
    return places


def sprint_events(db: Reader, start: str, end: str) -> list[IssueEvent]:
    """Return each start and close of a sprint, once for each issue that was ever in the sprint."""
    query = """SELECT DISTINCT at, item_id, 'sprint_state', name || ': ' || old, name || ': ' || new
        FROM (
            SELECT id, coalesce(name, id) AS name, start_at AS at, 'future' AS old, 'active' AS new
            FROM main.sprints WHERE state IN ('active', 'closed')
            UNION ALL
            SELECT id, coalesce(name, id), coalesce(completed_at, end_at), 'active', 'closed'
            FROM main.sprints WHERE state = 'closed'
        ) CROSS JOIN main.sprint_history ON sprint_id = id
        WHERE at > ? AND at <= ?"""
    return [IssueEvent(*row) for row in sorted(db.execute(query, [start, end]), key=itemgetter(0))]


# The changelog has these under other names than the mirror's, as it has some custom fields.
_LOGGED_OTHERWISE = ("flagged", "epic_name", "resolution_date", "epic_key", "links", None)


def author_of(db: Reader, event: IssueEvent) -> str | None:
    """Return who made the event happen, or None if Jira did not log that."""
    if event.author:
        return event.author
    query = """SELECT c.author
        FROM main.changelog c LEFT JOIN main.history_fields f ON f.field = :field
        WHERE c.item_id = :issue AND c.at = :at
            AND (c.field = f.jira_id OR f.alias IS NOT NULL OR :any_entry)
        ORDER BY c.field = f.jira_id DESC LIMIT 1"""
    params = {"issue": event.item_id, "at": event.at, "field": event.field}
    found = db.execute(query, params | {"any_entry": event.field in _LOGGED_OTHERWISE}).fetchone()
    return found[0] if found else None
