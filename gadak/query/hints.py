"""What to try next when a query fails or finds nothing. Imported only then."""

import difflib
import re
import sqlite3

from gadak.base.wording import did_you_mean

_NAME_FILTER = re.compile(
    r"\b(status|priority|issue_type)\b[\"`\])\s]*(?:==?|in\b|like\b|glob\b|is\s+')", re.I
)
_CATEGORY_FILTER = re.compile(
    r"\bstatus_category\b[\"`\]\s]*(?:==?\s*('[^']*')|in\s*\(\s*('[^)]*)\))", re.I
)
_CATEGORIES = {"new", "inprogress", "done", "unknown"}
_INSTEAD = {
    "status": "`status_category` ('new', 'inprogress', 'done') or `status_id`",
    "priority": "`priority_rank` (1 is the most urgent) or `priority_id`",
    "issue_type": "`hierarchy_level` (1 is an epic) or `issue_type_id`",
}
_CATALOGS = {"status": "statuses", "priority": "priorities", "issue_type": "issue_types"}
# What other tools and JQL call our columns.
_ALSO_KNOWN_AS = {
    "created": "created_at",
    "updated": "updated_at",
    "resolved": "resolved_at",
    "resolutiondate": "resolved_at",
    "description": "description_text",
    "project": "project_key",
    "type": "issue_type",
    "title": "summary",
    "id": "item_id",
    "issue_id": "item_id",
}


def explain_error(db: sqlite3.Connection, query: str, error: Exception) -> str:
    message = str(error).rstrip(".")
    if re.search(r"(column:|near) \"?\S*[“”‘’]", message):  # noqa: RUF001
        return f"{message}. Those are curly quotes; SQL puts text in straight ones: 'text'."
    if "fts5" in message or _is_search_word(message, query):
        return f"{message}. In MATCH, put words that have punctuation in double quotes."
    if re.match(r"\s*(\.[a-z]|\\d|show\b|desc(ribe)?\b)", query, re.I):
        return f"{message}. `gadak schema` lists the tables, and `gadak schema TABLE` the columns."
    if "syntax error" in message and re.match(r"[\s(]*\w+\s*(!?[=~]|[<>]|in\s*\()", query, re.I):
        return f"{message}. This takes SQL, not JQL: select key from issues where project_key = 'X'"
    if match := re.match(r"no such (table|column): \"?(?:\w+\.)?([^\"]+)", message):
        suggest = _suggest_table if match[1] == "table" else _suggest_column
        return f"{message}. {suggest(db, match[2].lower(), query)}"
    if re.search("readonly|authoriz|cannot modify|may not be|VACUUM|within a transaction", message):
        return f"{message}. The mirror is read-only here: no writes, ATTACH, VACUUM or settings."
    if "one statement at a time" in message:
        return "Give one statement at a time."
    if "binding" in message:
        return f"{message}. Write :NAME in the query, and pass --param NAME=VALUE."
    return f"{message}."


def _is_search_word(message: str, query: str) -> bool:
    """FTS5 reads the 12 of MATCH 'NMB-12' as the name of a column."""
    word = re.escape(message.removeprefix("no such column: "))
    return bool(re.search(rf"\bmatch\s*'[^']*-{word}\b", query, re.I))


def explain_no_rows(db: sqlite3.Connection, query: str) -> str | None:
    for one, several in _CATEGORY_FILTER.findall(query):
        if wrong := set(re.findall("'([^']*)'", one or several)) - _CATEGORIES:
            return (
                f"No rows. `status_category` is 'new', 'inprogress' or 'done', not {min(wrong)!r}."
            )
    if not (match := _NAME_FILTER.search(query)):
        return None
    column = match[1].lower()
    names = (
        f"SELECT DISTINCT name FROM main.{_CATALOGS[column]} WHERE id IN"
        f" (SELECT {column}_id FROM main.issues) ORDER BY position LIMIT 12"
    )
    in_use = ", ".join(repr(name) for (name,) in db.execute(names))
    return (
        f"No rows. `{column}` is a display name, which sites translate and rename;"
        f" filter on {_INSTEAD[column]}. Names in use: {in_use or 'none'}."
    )


def _tables(db: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type != 'shadow'"
    names = (name for (name,) in db.execute(query) if not name.startswith(("sqlite_", "_")))
    return sorted(names, key=lambda name: (name != "issues_full", name != "issues", name))


def _suggest_table(db: sqlite3.Connection, name: str, _query: str) -> str:
    return did_you_mean(name, _tables(db), "`gadak schema` lists the tables.")


def _suggest_column(db: sqlite3.Connection, name: str, query: str) -> str:
    if db.execute("SELECT 1 FROM main.fields WHERE alias = ?", [name]).fetchone():
        return f"It is a custom field: write custom ->> '{name}'."
    words = set(re.findall(r"\w+", query.lower()))
    columns = {
        table: [row[1] for row in db.execute(f'PRAGMA main.table_info("{table}")')]
        for table in _tables(db)
        if table.isidentifier()
    }
    used = [column for table in columns.keys() & words for column in columns[table]]
    if name in used:
        return "Check the table or alias in front of it."
    if (usual := _ALSO_KNOWN_AS.get(name, name)) in used:
        return f"Did you mean {usual}?"
    if usual in columns["issues_full"] and "issues" in words:
        return f"Did you mean {usual}, in issues_full?"
    if close := difflib.get_close_matches(name, used, 1, 0.75):
        return f"Did you mean {close[0]}?"
    for cutoff in (1, 0.6):
        for table in sorted(columns, key=lambda table: table not in words):
            if close := difflib.get_close_matches(name, columns[table], 1, cutoff):
                return f"Did you mean {close[0]}, in {table}?"
    return "`gadak schema TABLE` lists a table's columns."
