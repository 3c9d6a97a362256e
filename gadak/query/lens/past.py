"""The SQL of the mirror's tables as they were at the reader's instant.

Each column is an expression of its own, so a query pays only for the columns that it names. A
column that gets no expression here is missing in the past, and a query that names it is refused.

A table or view that is not listed here, or in `tables.UNCHANGED`, is refused in the past.
"""

import re
import sqlite3
from collections.abc import Iterable, Mapping

from gadak.model.fields import WITH_HISTORY
from gadak.query.base_reader import BaseReader
from gadak.query.lens.tables import column_types, view_query
from gadak.query.tokens import Token

# The reader's instant. It is a function, so that `--every` can move it and keep the views.
THEN = "_instant()"
_RELATIVES = ("epic_key", "parent_key")


class Access:
    """How a query reads `issues` and `issues_full`."""

    def __init__(
        self,
        *,
        by_key: bool = False,
        by_relative: bool = False,
        rescanned_words: frozenset[str] = frozenset(),
    ) -> None:
        self.by_key = by_key  # it may look an issue up by its key
        self.by_relative = by_relative  # it may look issues up by their epic or parent
        # If it scans all issues at each step of `--every`, its words, among which are its columns.
        self.rescanned_words = rescanned_words


def access_of(db: BaseReader, tokens: list[Token] | None, tables: set[str]) -> Access:
    """Return the access of a query that reads these tables. Without tokens, it is any query."""
    if tokens and _may_look_up_relatives(tokens):
        return Access(by_relative=True)
    if tokens is None or db.lens.narrows or _may_look_up_keys(tokens):
        return Access(by_key=True)
    words = frozenset(token.value.lower() for token in tokens)
    if "standard_issues" in tables:
        words |= {"hierarchy_level"}
    # In the past, `item_id` is the only other column that has an index.
    only_scans = tables <= {"issues", "issues_full", "standard_issues"} and "item_id" not in words
    return Access(rescanned_words=words if only_scans and len(db.instants) > 1 else frozenset())


def _may_look_up_relatives(tokens: list[Token]) -> bool:
    """Tell whether a subquery or a join may find its rows by their epic or parent."""
    text = " ".join(token.name or token.code or "?" for token in tokens)
    # A table, and the condition that follows it up to the next table.
    uses = r"\b(?:from|join) (?:\w+ (?:as )?)?(\w+) (on|where)( .*?)(?= from | join |$)"
    for alias, clause, condition in re.findall(uses, text):
        owner = rf"{alias} \. " if clause == "on" else rf"({alias} \. )?"
        column = rf"(?<!\.) {owner}({'|'.join(_RELATIVES)})\b"
        if re.search(rf"{column} ==? \w|\w ==?{column}", condition):
            return True
    return False


def _may_look_up_keys(tokens: list[Token]) -> bool:
    """Tell whether a query might do more with the column `key` than show it or sort by it."""
    # The table's name and its dot are dropped from `i.key`.
    words = [
        token.name or token.code
        for token, following in zip(tokens, [*tokens[1:], None], strict=False)
        if token.code != "." and not (following and following.code == ".")
    ]
    if "natural" in words or ("key" in words and "with" in words):  # WITH can rename a column
        return True
    return any(
        word == "key"
        and not (before in ("select", "by", ",") and after in (",", "from", "desc", "limit", ";"))
        for before, word, after in zip(words, words[1:], [*words[2:], ";"], strict=False)
    )


def holds(row: str) -> str:
    """Return the condition that an interval includes the instant."""
    return f"{row}.valid_from <= {THEN} AND ({row}.valid_to IS NULL OR {row}.valid_to > {THEN})"


def key_then(key: str) -> str:
    """Return what another issue was called at the instant, given any key that it has had."""
    return f"""coalesce((SELECT was.value
        FROM main.issue_keys named CROSS JOIN main.field_values was USING (item_id)
        WHERE named.key = {key} AND was.field = 'key' AND {holds("was")}), {key})"""


def select_list(db: sqlite3.Connection, table: str, columns: Mapping[str, str]) -> str:
    """List the expressions in the order of the table's columns. A column with none is left out.

    Each computed one is cast to its column's type. Without that, `status_id = 3` would be false.
    """
    shown, types = [], column_types(db, table)
    for name in types:
        if expression := columns.get(name):
            declared = types[name]
            is_plain_column = expression.replace(".", "_").isidentifier()
            typed = expression if is_plain_column else f"CAST({expression} AS {declared or 'TEXT'})"
            shown.append(f"{typed} AS {name}")
    return ", ".join(shown)


SPRINT_STATE = f"""CASE
    WHEN state = 'closed' AND coalesce(completed_at, end_at, '') <= {THEN} THEN 'closed'
    WHEN state IN ('active', 'closed') AND coalesce(start_at, '') <= {THEN} THEN 'active'
    WHEN state IS NOT NULL THEN 'future' END"""

# Jira keeps no history of `updated`, so it is the last thing that is known to have happened.
_UPDATED = f"""CASE WHEN i.updated_at <= {THEN} THEN i.updated_at ELSE (
    SELECT max(at) FROM (
        SELECT i.created_at AS at
        UNION ALL SELECT at FROM main.changelog WHERE item_id = i.item_id
        UNION ALL SELECT created_at FROM main.comments WHERE item_id = i.item_id
        UNION ALL SELECT updated_at FROM main.comments WHERE item_id = i.item_id
        UNION ALL SELECT created_at FROM main.attachments WHERE item_id = i.item_id
    ) WHERE at <= {THEN}) END"""

_ENDED_SINCE = f"h.valid_from <= {THEN} AND h.valid_to > {THEN}"

# Today's object is patched with three kinds of field: those that have changed since, those that
# hold the key of an issue, which may have moved since, and those such as Rank, which may have
# changed without a record. A null takes a field out.
_CUSTOM = f"""json_patch(i.custom, (
    SELECT json_group_object(alias, json(value)) FROM (
        SELECT f.alias, iif(h.is_json, h.value, json_quote(h.value)) AS value
        FROM main.field_values h CROSS JOIN main.history_fields f ON f.field = h.field
        WHERE i.settled_at > {THEN} AND h.item_id = i.item_id AND {_ENDED_SINCE}
            AND f.alias IS NOT NULL AND f.catalog IS NOT 'issue_keys'
        UNION ALL
        SELECT f.alias, json_quote({key_then("h.value")})
        FROM _key_fields f CROSS JOIN main.field_history h ON h.field = f.field
        WHERE h.item_id = i.item_id AND {holds("h")}
        UNION ALL
        SELECT f.alias, NULL FROM _unlogged_fields f
        WHERE i.updated_at > {THEN} AND NOT EXISTS (
            SELECT 1 FROM main.field_values WHERE item_id = i.item_id AND field = f.field))))"""


def list_special_fields(db: sqlite3.Connection) -> None:
    """Note the few fields that `custom` treats apart, so that no issue has to go through all."""
    custom = "SELECT field, alias FROM main.history_fields WHERE alias IS NOT NULL"
    db.execute(f"CREATE TEMP TABLE _key_fields AS {custom} AND catalog = 'issue_keys'")
    db.execute(f"CREATE TEMP TABLE _unlogged_fields AS {custom} AND NOT logged")


def past_issues(db: sqlite3.Connection, table: str, access: Access) -> str:
    """Return the query for the past of `issues` or `issues_full`, in the form that suits `access`.

    Each form reads from one table, since SQLite would copy all of a join for each LEFT JOIN to it.
    """
    columns = _columns(db)
    if access.by_relative:
        copied = {name: f"k.{name}" for name in ("item_id", "key", *_RELATIVES)}
        shown = select_list(db, table, _looked_up(columns, "i.item_id = k.item_id") | copied)
        return f"SELECT {shown} FROM _relatives k"
    if access.by_key:
        # An issue can be looked up by its key of the time, but a scan is slower.
        by_key = _looked_up(columns, "i.item_id = k.item_id")
        shown = select_list(db, table, by_key | {"item_id": "k.item_id", "key": "k.value"})
        return f"SELECT {shown} FROM main.field_values k WHERE k.field = 'key' AND {holds('k')}"
    source = "main.issue_rows"
    if access.rescanned_words:
        # The rows are wide, so a copy of the few columns in use is much faster to scan.
        named = {name: columns[name] for name in columns.keys() & access.rescanned_words}
        source = f"_narrow_{table}"
        _copy_columns(db, source, named.values())
        columns = _looked_up(columns, "i.rowid = source_rowid") | named
    return f"SELECT {select_list(db, table, columns)} FROM {source} i WHERE i.created_at <= {THEN}"


def copy_relatives(db: sqlite3.Connection) -> None:
    """Store each issue's key, epic and parent of the instant, in a table with an index on each."""
    names = ("key", *_RELATIVES)
    typed = ", ".join(f"{name} TEXT" for name in names)
    db.execute(f"CREATE TEMP TABLE IF NOT EXISTS _relatives (item_id TEXT PRIMARY KEY, {typed})")
    for name in names:
        db.execute(f"CREATE INDEX IF NOT EXISTS temp._relatives_by_{name} ON _relatives ({name})")
    db.execute("DELETE FROM _relatives")
    columns = _columns(db)
    db.execute(
        f"""INSERT INTO _relatives SELECT i.item_id, {", ".join(columns[name] for name in names)}
        FROM main.issue_rows i WHERE i.created_at <= {THEN}"""
    )


def _looked_up(columns: Mapping[str, str], condition: str) -> dict[str, str]:
    """Make each expression find its own row `i`, the one that meets the condition."""
    return {
        name: f"(SELECT {expression} FROM main.issue_rows i WHERE {condition})"
        for name, expression in columns.items()
    }


def _copy_columns(db: sqlite3.Connection, copy: str, expressions: Iterable[str]) -> None:
    """Copy into a temporary table the columns of `issue_rows` that these expressions read."""
    read = sorted({"created_at", *re.findall(r"\bi\.(\w+)", " ".join(expressions))})
    columns = ", ".join(["rowid AS source_rowid", *read])
    db.execute(f"CREATE TEMP TABLE {copy} AS SELECT {columns} FROM main.issue_rows")


def _columns(db: sqlite3.Connection) -> dict[str, str]:
    """Return an expression for each column, in terms of `i`, the issue's row of today."""
    columns = {}
    for field in WITH_HISTORY:
        columns[field.column] = _logged(field.column, "h.value", f"i.{field.column}")
        if field.id_column:
            columns[field.id_column] = _logged(field.column, "h.value_id", f"i.{field.id_column}")
    for name in column_types(db, "derived_history").keys() & column_types(db, "issue_rows").keys():
        columns[name] = _derived(name)
    cloned_from = _derived("cloned_from", key_then("h.cloned_from"))
    return columns | {
        "item_id": "i.item_id",
        "created_at": "i.created_at",
        "updated_at": _UPDATED,
        "custom": _CUSTOM,
        "summary": _logged(
            "summary", "h.value", "(SELECT title FROM main.items WHERE id = i.item_id)"
        ),
        "hierarchy_level": _from_catalog(
            "hierarchy_level", "issue_type", "issue_types.hierarchy_level", "0"
        ),
        "status_category": _from_catalog(
            "status_category", "status", "statuses.category", "'unknown'"
        ),
        "priority_rank": _from_catalog("priority_rank", "priority", "priorities.position", "0"),
        "sprint_state": f"""(SELECT {SPRINT_STATE} FROM main.sprints
            WHERE id = {columns["sprint_id"]})""",
        "parent_key": f"""(SELECT {key_then("h.value")} FROM main.field_values h
            WHERE h.item_id = i.item_id AND h.field = 'parent_key' AND {holds("h")})""",
        "epic_key": f"""(SELECT {key_then("h.epic_key")} FROM main.epic_history h
            WHERE h.item_id = i.item_id AND {holds("h")})""",
        "comment_count": f"""(SELECT count(*) FROM main.comments
            WHERE item_id = i.item_id AND created_at <= {THEN})""",
        "cloned_from": cloned_from,
        "source_project": f"substr({cloned_from}, 1, instr({cloned_from}, '-') - 1)",
        "url": f"""(SELECT replace(url, '/browse/' || i.key, '/browse/' || {columns["key"]})
            FROM main.items WHERE id = i.item_id)""",
    }


def _logged(field: str, then: str, today: str) -> str:
    """Return `then`, about the field's row `h`, if the field has changed since. Else `today`."""
    return f"""CASE WHEN i.settled_at <= {THEN} THEN {today} ELSE (
        SELECT iif(count(*), {then}, {today}) FROM main.field_values h
        WHERE h.item_id = i.item_id AND h.field = '{field}' AND {_ENDED_SINCE}) END"""


def _from_catalog(column: str, field: str, source: str, otherwise: str) -> str:
    """Return a column that a catalog gives for a field's id. `source` is TABLE.COLUMN there."""
    catalog = source.partition(".")[0]
    found = f"(SELECT {source} FROM main.{catalog} WHERE id = h.value_id)"
    return _logged(field, f"coalesce({found}, {otherwise})", f"i.{column}")


def _derived(column: str, shown: str | None = None) -> str:
    return f"""(SELECT {shown or f"h.{column}"} FROM main.derived_history h
        WHERE h.item_id = i.item_id AND h.valid_from <= {THEN}
        ORDER BY h.valid_from DESC LIMIT 1)"""


# Each row of these is an interval. In the past, the later ones are absent and the last is open.
_INTERVAL_TABLES = (
    *("field_history", "field_values", "derived_history", "link_history", "epic_history"),
    *("sprint_history", "blocked_history", "sla_cycles"),
)
# Their columns that hold another issue's key, as that issue is called today.
_KEY_COLUMNS = ("cloned_from", "target_key", "epic_key", "blocker_key")
# These stored views read only rewound tables and catalogs, so their own SQL gives their past.
_VIEWS = (
    *("status_spans", "issue_flow", "sprint_issues", "sprint_days", "blocked_spans", "slas"),
    *("activity", "ancestors", "standard_issues", "sprint_work"),
)
_HOLDS_A_KEY = "field IN (SELECT field FROM main.history_fields WHERE catalog = 'issue_keys')"
# An issue has no rows for a custom field until that field first has a value.
_NOT_YET_USED = f"""field IN (SELECT field FROM main.history_fields WHERE alias IS NOT NULL)
    AND value IS NULL AND known AND {holds("t")}
    AND valid_from = (SELECT created_at FROM main.issue_rows WHERE item_id = t.item_id)"""
# Work can be logged for an earlier day. The changelog says when it was entered.
_WORK_LOGGED = """coalesce((SELECT min(at) FROM main.changelog
    WHERE item_id = t.item_id AND field = 'worklogid' AND t.id IN (from_id, to_id)), started_at)"""
_KEY_GIVEN = """(SELECT coalesce(min(valid_from), '') FROM main.field_values
    WHERE item_id = t.item_id AND field = 'key' AND value = t.key)"""
# Where the site gives no time, an issue was archived no earlier than it was last updated.
_ARCHIVED = "coalesce(archived_at, (SELECT updated_at FROM main.items WHERE id = t.item_id))"


class _Rule:
    """How to rewind a table of records. A column that the rule does not name is refused."""

    def __init__(self, source: str, where: str, same: str, **changed: str) -> None:
        self.source = source  # where the rows come from; the SQL calls it `t`
        self.where = where  # which of them existed
        self.columns = {name: name for name in same.split()} | changed


def _existed(time: str) -> str:
    """Return the condition that a record made at `time`, and its issue, existed at the instant."""
    item_created = "(SELECT created_at FROM main.items WHERE id = t.item_id)"
    return f"{time} <= {THEN} AND {item_created} <= {THEN}"


_RULES = {
    "items": _Rule(
        "_past_issues_full",
        "true",
        "key url created_at updated_at",
        id="item_id",
        title="summary",
        **{
            name: f"(SELECT {name} FROM main.items WHERE id = t.item_id)"
            for name in (
                "rowid",
                "source_id",
                "kind",
                "external_id",
                "author",
                "author_id",
                "synced_at",
            )
        },
    ),
    "changelog": _Rule(
        "main.changelog",
        _existed("at"),
        "item_id id entry_id position at author author_id field field_id field_name field_type"
        " from_id from_value to_id to_value",
    ),
    "comments": _Rule(
        "main.comments",
        _existed("created_at"),
        "item_id id author author_id created_at visibility_type visibility_value jsd_public",
        # The mirror has only a comment's latest text.
        **{
            name: f"iif(updated_at <= {THEN}, {name}, NULL)"
            for name in ("updated_at", "body_text", "link_urls")
        },
    ),
    "links": _Rule(
        "main.link_history",
        holds("t"),
        "item_id type type_id direction",
        id="link_id",
        target_key=key_then("t.target_key"),
    ),
    "worklogs": _Rule(
        "main.worklogs",
        _existed(_WORK_LOGGED),
        "item_id id author author_id started_at seconds visibility_type visibility_value",
    ),
    "attachments": _Rule(
        "main.attachments",
        _existed("coalesce(created_at, '')"),
        "item_id id author author_id created_at filename mime_type size url",
    ),
    "issue_keys": _Rule("main.issue_keys", _existed(_KEY_GIVEN), "key item_id"),
    "archived_items": _Rule("main.archived_items", _existed(_ARCHIVED), "item_id archived_at"),
    "sprints": _Rule(
        "main.sprints",
        "true",
        "id name board_id goal",
        state=SPRINT_STATE,
        completed_at=f"iif(completed_at <= {THEN}, completed_at, NULL)",
        activated_at=f"iif(activated_at <= {THEN}, activated_at, NULL)",
        # Starting a sprint overwrites the dates that were planned for it.
        start_at=f"iif(state != 'future' AND start_at > {THEN}, NULL, start_at)",
        end_at=f"iif(state != 'future' AND start_at > {THEN}, NULL, end_at)",
    ),
}
REWOUND = ("issues", "issues_full", *_RULES, *_INTERVAL_TABLES, *_VIEWS)


def create_past_views(db: BaseReader, tables: Iterable[str], access: Access) -> None:
    """Create a temporary view `_past_TABLE` for each of these tables, and for what they read."""
    db.create_function("_instant", 0, lambda: db.instant, deterministic=True)
    list_special_fields(db)
    waiting, created = set(tables), set()
    while waiting:
        table = waiting.pop()
        query = _past_query(db, table, access)
        db.execute(f"CREATE TEMP VIEW _past_{table} AS {query}")
        created.add(table)
        waiting |= {other for other in REWOUND if f"_past_{other}" in query} - created


def _past_query(db: BaseReader, table: str, access: Access) -> str:
    if table in _VIEWS:
        return _over_the_past(db, table)
    if table in _INTERVAL_TABLES:
        return _intervals(db, table)
    if rule := _RULES.get(table):
        shown = select_list(db, table, rule.columns)
        return f"SELECT {shown} FROM {rule.source} t WHERE {rule.where}"
    return past_issues(db, table, access)


def _intervals(db: BaseReader, table: str) -> str:
    columns = {name: name for name in column_types(db, table)}
    columns["valid_to"] = f"CASE WHEN valid_to <= {THEN} THEN valid_to END"
    columns |= {name: key_then(f"t.{name}") for name in _KEY_COLUMNS}
    # The plus keeps the limit out of the index search. After an IN on an earlier column of the
    # index, SQLite 3.40 can let a row through that lies beyond the limit.
    where = f"+valid_from <= {THEN}"
    columns["value"] = f"iif({_HOLDS_A_KEY}, {key_then('t.value')}, value)"
    if table == "field_history":
        where += f" AND NOT ({_NOT_YET_USED})"
    return f"SELECT {select_list(db, table, columns)} FROM main.{table} t WHERE {where}"


def _over_the_past(db: BaseReader, view: str) -> str:
    """Return a stored view's query, with each table that it reads replaced by that table's past.

    The tables' plain names would not do, because JQL narrows those.
    """
    query = view_query(db, view)
    read = sorted(set(re.findall(r"\w+", query)) & set(REWOUND) - {view})
    tables = ", ".join(f"{name} AS NOT MATERIALIZED (SELECT * FROM _past_{name})" for name in read)
    return f"WITH {tables} SELECT * FROM ({query}\n)"


_ONLY_TODAYS_TEXT = "the mirror keeps only today's text; changelog has the edits"
_REASONS = {
    "description_text": _ONLY_TODAYS_TEXT,
    "body_text": _ONLY_TODAYS_TEXT,
    "link_urls": _ONLY_TODAYS_TEXT,
    "raw": "it is today's payload",
    "parent_type_id": "it is known only for today's parent",
}


def lost_columns(db: sqlite3.Connection, table: str) -> set[str]:
    """Return the columns that a rewound table lacks."""
    shown = {row[1] for row in db.execute(f"PRAGMA temp.table_info({table})")}
    return column_types(db, table).keys() - shown


def why_lost(db: sqlite3.Connection, rewound: Iterable[str], column: str) -> str | None:
    """Say why a column is missing in the past. Return None if no rewound table has lost it."""
    if not any(column in lost_columns(db, table) for table in rewound):
        return None
    reason = _REASONS.get(column, "the mirror has only today's value")
    return f"{column} cannot be rewound: {reason}."
