"""What to try next when a query fails. This is imported only then."""

import re
import sqlite3

from gadak.base.wording import close_matches, did_you_mean
from gadak.model.schema import documented_tables
from gadak.query.lens import stored_name
from gadak.query.lens.tables import column_types
from gadak.query.tokens import tokenize

# What other tools and JQL call our columns.
_ALSO_KNOWN_AS = {
    "created": "created_at",
    "updated": "updated_at",
    "description": "description_text",
    "project": "project_key",
    "type": "issue_type",
    "issuetype": "issue_type",
    "title": "summary",
    "id": "item_id",
    "issue_id": "item_id",
    "issue_key": "key",
    "issuekey": "key",
    "due_date": "duedate",
    "due": "duedate",
    "points": "story_points",
    "story points": "story_points",
    "sprint": "sprint_name",
    "epic": "epic_key",
    "parent": "parent_key",
    "fixversion": "fix_versions",
    "body": "body_text",
}
_ENDING_DATE = re.compile(r"(resolved|resolution|closed|done|completed|finish(ed)?)_?(at|date|on)?")
_THREE_DATES = (
    "Three dates say when work ended: issue_flow.finished_at (when it became done; use it to count"
    " finished work), issues.resolution_date (Jira's own Resolved date) and issues.resolved_at (the"
    " last logged move into a done status)."
)
_JSON_EACH_COLUMNS = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")
# A field, then one of JQL's operators. No SQL statement starts like that.
_JQL_START = re.compile(
    r"""[\s(]*(not[\s(]+)?("[^"]+"|cf\[\d+\]|\w+)\s*
        (!?[=~]|[<>]|(?<=\s)(not\s+)?in\b|(?<=\s)(is|was|changed)\b)
    |\s*order\s+by\b|\s*https?://""",
    re.I | re.X,
)
_SQL_START = re.compile(r"[\s(]*(select|with|values|explain|pragma)\b", re.I)


def explain_error(db: sqlite3.Connection, query: str, error: Exception) -> str:
    """Return SQLite's message, and advice if the cause is a usual one."""
    message = str(error).rstrip(".")
    if "one statement at a time" in message:
        return "Give one statement at a time."
    return f"{message}. {_advice(db, query, message)}".strip()


def _advice(db: sqlite3.Connection, query: str, message: str) -> str:
    if message == "datatype mismatch":
        return "LIMIT and OFFSET take whole numbers, and so do their parameters."
    if _JQL_START.match(query) and not _SQL_START.match(query):
        return (
            "This takes SQL, not JQL. Run JQL with `gadak jql`, or give it to --jql to narrow the"
            " tables of an SQL query."
        )
    if re.fullmatch(r"\S+\.sql", query.strip(), re.I):
        return "To run a file, write -f in front of its name."
    if re.search(r"(column:|near) \"?\S*[“”‘’]", message):  # noqa: RUF001
        return "Those are curly quotes; SQL puts text in straight ones: 'text'."
    if "fts5" in message or _is_search_word(message, query):
        return "In MATCH, put words that have punctuation in double quotes."
    if re.match(r"\s*(\.[a-z]|\\d|show\b|desc(ribe)?\b)", query, re.I):
        return "`gadak schema` lists the tables, and `gadak schema TABLE` the columns."
    if match := re.match(r"no such table: \"?(?:\w+\.)?([^\"]+)", message):
        return did_you_mean(match[1], _tables(), "`gadak schema` lists the tables.")
    if match := re.match(r"no such column: \"?(?:\w+\.)?([^\"]+)", message):
        return suggest_column(db, match[1].lower(), query)
    if match := re.match(r"ambiguous column name: (\w+)$", message):
        return _resolve_ambiguity(match[1].lower(), query)
    if match := re.match(r"no such function: (\w+)", message):
        return _suggest_function(match[1].lower())
    if re.match(r"(median|percentile|nearest_rank)\(\) may not be used as a window", message):
        return "Use it with GROUP BY, or in a subquery."
    if re.search("readonly|authoriz|cannot modify|may not be|VACUUM|within a transaction", message):
        return "The mirror is read-only here: no writes, ATTACH, VACUUM or settings."
    if "binding" in message:
        return "Write :NAME in the query, and pass --param NAME=VALUE."
    return ""


def _is_search_word(message: str, query: str) -> bool:
    """Tell whether FTS5 took the 12 of MATCH 'NMB-12' for the name of a column."""
    word = re.escape(message.removeprefix("no such column: "))
    return bool(re.search(rf"\bmatch\s*'[^']*-{word}\b", query, re.I))


def _resolve_ambiguity(column: str, query: str) -> str:
    if column in _JSON_EACH_COLUMNS and re.search(r"\bjson_(each|tree)\b", query, re.I):
        return (
            f"json_each has a column `{column}` too. Name the table, as in"
            " SELECT i.key, l.value FROM issues i, json_each(i.labels) l."
        )
    return f"Several of the tables have it. Put a table's name or alias in front: i.{column}."


def _suggest_function(name: str) -> str:
    if name in ("currentuser", "current_user"):
        return "Write assignee_id = :me."
    if name.startswith(("percentile", "quantile")):
        return "Write percentile(x, 85) or median(x)."
    if name in ("now", "getdate", "datediff", "date_diff", "date_trunc", "dateadd", "date_sub"):
        return "SQLite has julianday(b) - julianday(a), date('now', '-7 days') and strftime()."
    return ""


def _tables() -> list[str]:
    """List the public tables, with the likeliest first."""
    names = [table.name for table in documented_tables() if not table.is_internal]
    return sorted(names, key=lambda name: (name != "issues_full", name != "issues", name))


def suggest_column(db: sqlite3.Connection, name: str, query: str) -> str:
    """Suggest what a query may have meant by a column that does not exist."""
    words = {stored_name(token.name or "") for token in tokenize(query)}
    columns = {table: list(column_types(db, table)) for table in _tables()}
    used = [column for table in columns if table in words for column in columns[table]]
    usual = _ALSO_KNOWN_AS.get(name, name)
    if name in used:
        return "Check the table or alias in front of it."
    if usual in used:
        return f"Did you mean {usual}?"
    if _ENDING_DATE.fullmatch(name) and name != "resolution":
        return _THREE_DATES
    if usual in columns["issues_full"] and "issues" in words:
        return f"Did you mean {usual}, in issues_full?"
    custom = "SELECT alias FROM main.fields WHERE ? IN (alias, id, lower(name)) AND alias NOT NULL"
    if field := db.execute(custom, [name]).fetchone():
        return f"It is a custom field: write custom ->> '{field[0]}'."
    if close := close_matches(name, used, cutoff=0.75):
        return f"Did you mean {close[0]}?"
    for cutoff in (1, 0.6):
        for table in sorted(columns, key=lambda table: table not in words):
            if close := close_matches(usual, columns[table], cutoff=cutoff):
                return f"Did you mean {close[0]}, in {table}?"
    return "`gadak schema TABLE` lists a table's columns."
