"""Leaving out what a lens still shows of other issues: catalog entries, keys and records."""

import re

import orjson

from gadak.export.sharing.rules import (
    ISSUE_TABLES,
    FieldKinds,
    Rules,
    add_functions,
    make_set,
    sql_list,
)
from gadak.jql.links import read_link
from gadak.jql.names import one_entry
from gadak.jql.selection import as_value
from gadak.metrics.selection import sql_text
from gadak.model.caveats import CAVEAT_KINDS, MISSING_FIELDS
from gadak.model.fields import Kind
from gadak.model.issue_keys import project_of
from gadak.model.records import Json
from gadak.query.matches import find_board, jql_context
from gadak.query.reader import Reader
from gadak.store.database import column

_IDS_IN_HISTORY = """
    CREATE TEMP TABLE _used_ids AS
    SELECT DISTINCT catalog, id.value AS id
    FROM (SELECT DISTINCT f.catalog, h.value_id
          FROM history_fields f CROSS JOIN field_history h ON h.field = f.field
          WHERE f.catalog != 'issue_keys' AND h.value_id IS NOT NULL),
        json_each(iif(value_id GLOB '[[]*', value_id, json_array(value_id))) id
"""
# What uses a catalog's entries, besides the values of fields. Each may read the sets before it.
_OTHER_USES = {
    "sprints": "SELECT sprint_id FROM sprint_issues",
    "boards": "SELECT board_id FROM main.sprints WHERE id IN _used_sprints",
    "filters": "SELECT filter_id FROM main.boards WHERE id IN _used_boards",
    "statuses": "SELECT status_id FROM board_columns WHERE board_id IN _used_boards",
    "priorities": "SELECT priority_id FROM issues",
    "resolutions": "SELECT resolution_id FROM issues",
    "issue_types": "SELECT parent_type_id FROM main.issue_rows WHERE item_id IN _matches",
    "link_types": "SELECT type_id FROM link_history",
    "projects": "SELECT id FROM projects WHERE key IN (SELECT project_key FROM issues)",
    "components": "SELECT NULL",
    "versions": "SELECT NULL",
    "fields": """SELECT id FROM fields WHERE id NOT GLOB 'customfield_*'
            OR alias IN (SELECT field.key FROM issues, json_each(custom) field)
        UNION SELECT field FROM changelog UNION SELECT field_id FROM changelog
        UNION SELECT jira_id FROM history_fields WHERE field IN (SELECT field FROM field_history)
        UNION SELECT estimation_field FROM boards WHERE id IN _used_boards""",
    "users": """SELECT author_id FROM items UNION SELECT author_id FROM comments
        UNION SELECT author_id FROM changelog UNION SELECT author_id FROM worklogs
        UNION SELECT author_id FROM attachments UNION SELECT account_id FROM sync_state""",
}
_KNOWN_KEYS = """
    SELECT key FROM main.issue_keys UNION SELECT key FROM main.deleted_items
    UNION SELECT target_key FROM link_history UNION SELECT target_key FROM links
    UNION SELECT fetched_key FROM main.links WHERE fetched_key IS NOT NULL
    UNION SELECT target_key FROM main.item_refs WHERE target_kind = 'issue' AND item_id IN _matches
"""
_OWN_KEYS = "SELECT key FROM main.issue_keys WHERE item_id IN (SELECT id FROM items)"
_KEYS_ABOVE = """
    SELECT value FROM field_history WHERE field = 'parent_key' AND value IS NOT NULL
    UNION SELECT epic_key FROM main.epic_history WHERE item_id IN (SELECT id FROM items)
"""
# A goal speaks of all the work in its sprint.
_SHARED_SPRINTS = """
    SELECT h.sprint_id FROM main.sprint_history h JOIN main.issue_rows USING (item_id)
    WHERE project_key NOT IN (SELECT project_key FROM issues)
"""
_CAVEAT_APPLIES = """t.code IN (
    SELECT code FROM main.issue_caveats WHERE item_id IN (SELECT id FROM items)
    UNION SELECT code FROM main.source_caveats WHERE source_id = 'jira'
    UNION SELECT 'unread_issues')"""
_CAVEAT_REMEDY = "The mirror that this was exported from has the details."
# Data Center sends a sprint as one text, such as `Sprint@1a[id=1,goal=Ship it,state=ACTIVE]`.
_GOAL_IN_TEXT = re.compile(r"(?<=[\[,]goal=).*?(?=(?:,\w+=[^,]*)*\]$)", re.DOTALL)


def outside_keys(db: Reader) -> set[str]:
    """Return the keys of the issues that the lens hides.

    A parent or an epic in an exported project keeps its key, since figures are grouped by it.
    """
    projects = set(column(db, "SELECT DISTINCT project_key FROM issues"))
    above = column(db, _KEYS_ABOVE)
    kept = {*column(db, _OWN_KEYS), *(key for key in above if project_of(key) in projects)}
    return {*column(db, _KNOWN_KEYS), *above} - kept


def narrowing_rules(db: Reader, kinds: FieldKinds) -> Rules:
    """Return the rules that keep only the catalog entries which the matching issues use."""
    db.execute(_IDS_IN_HISTORY)
    named = _named_by_lens(db)
    for table, other_uses in _OTHER_USES.items():
        by_lens = f"SELECT id FROM {table} WHERE id IN {sql_list(named.get(table, ()))}"
        in_history = f"SELECT id FROM _used_ids WHERE catalog = '{table}'"
        make_set(db, f"_used_{table}", f"{in_history} UNION {by_lens} UNION {other_uses}")
    make_set(db, "_shared_sprints", _SHARED_SPRINTS)
    make_set(db, "_own_keys", _OWN_KEYS)

    def without_goals(raw: str | None) -> str | None:
        if not raw or "goal" not in raw:
            return raw
        payload = orjson.loads(raw)
        for field_id, value in payload["fields"].items():
            if kinds.by_id.get(field_id) is Kind.SPRINT:
                payload["fields"][field_id] = without_goal(value)
        return orjson.dumps(payload).decode()

    add_functions(db, without_goals=without_goals)
    blocker = {"blocker_key": "iif(t.blocker_key IN _own_keys, {}, NULL)"}
    columns = {
        **{table: {"raw": "_without_goals({})"} for table in (*ISSUE_TABLES, "issue_payloads")},
        **dict.fromkeys(("blocked_history", "blocked_spans"), blocker),
        "sprints": {"goal": "iif(t.id IN _shared_sprints, NULL, {})"},
    }
    rows = {
        **{table: f"t.id IN _used_{table}" for table in _OTHER_USES},
        "board_columns": "t.board_id IN _used_boards",
        "sprint_units": "t.sprint_id IN _used_sprints",
        "history_fields": "t.alias IS NULL OR t.jira_id IN _used_fields",
        "discarded_resolutions": "t.id IN _used_resolutions",
        "discarded_statuses": "t.id IN _used_statuses",
        "bot_users": "t.id IN _used_users",
        "outdated_issues": "t.item_id IN _matches",
    }
    return Rules(columns, rows)


def _named_by_lens(db: Reader) -> dict[str, list[str]]:
    """Return the ids of the board and the filter that the export is of."""
    named: dict[str, list[str]] = {}
    if db.lens.board is not None and (board := find_board(db, db.lens.board)):
        named["boards"] = [board.id]
    if db.lens.filter is not None:
        link = read_link(db.lens.filter)
        if typed := link.filter if link else db.lens.filter:
            named["filters"] = [one_entry(jql_context(db), "filters", as_value(typed)).id]
    return named


def without_goal(sprint: Json) -> Json:
    """Take the goal out of a sprint, or a list of them, as Jira sends it."""
    if isinstance(sprint, list):
        return list(map(without_goal, sprint))
    if isinstance(sprint, dict):
        return {name: value for name, value in sprint.items() if name != "goal"}
    return _GOAL_IN_TEXT.sub("", sprint) if isinstance(sprint, str) else sprint


def record_rules(db: Reader) -> Rules:
    """Return the rules for the mirror's records of itself, and for saved JQL.

    These can name any project or person, so a narrowed or anonymized export has only their gist.
    """

    def effect(code: str) -> str:
        words = {"issues": "some issues", "names": "(withheld)", "details": "(withheld)"}
        return CAVEAT_KINDS[code].effect.format_map(words)

    add_functions(db, effect=effect)
    scope = orjson.dumps({"saved": ["a part of another mirror"]}).decode()
    of_caveat = {
        "issues": "NULL",
        "effect": "_effect(t.code)",
        "remedy": sql_text(_CAVEAT_REMEDY),
        "message": f"_effect(t.code) || ' ' || {sql_text(_CAVEAT_REMEDY)}",
    }
    columns = {
        **dict.fromkeys(("caveats", "caveat_summary"), of_caveat),
        "source_caveats": {"detail": "''", "issues": "NULL"},
        "sync_state": {
            "scope": sql_text(scope),
            "last_error": f"iif(t.last_error IS NULL, NULL, {sql_text(_CAVEAT_REMEDY)})",
            "search_total": "NULL",
        },
        "filters": {"jql": "NULL", "owner": "NULL"},
        "boards": {"sub_query": "NULL"},
    }
    rows = {
        **dict.fromkeys(("caveats", "caveat_summary"), _CAVEAT_APPLIES),
        **dict.fromkeys(("deleted_items", "sync_runs"), "false"),
        "source_caveats": f"t.source_id = 'jira' AND (subject = '' OR code = '{MISSING_FIELDS}')",
        "sync_state": "t.source_id = 'jira'",
    }
    return Rules(columns, rows)
