"""`gadak schema`: what to know before writing a query, in few tokens."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.query.rows import records
from gadak.query.schema import Table, documented_tables

START = "issues_full"
MAX_LISTED = 30
SAMPLE = 5_000  # reading every issue of a large mirror would take seconds

RULES = [
    "Filter on status_category, priority_rank, hierarchy_level and ids. Names are for display:"
    " sites translate and rename them.",
    "Read a custom field as custom ->> 'alias', never from raw.",
]
TIPS = [
    "Times are UTC text, 2026-08-04T09:15:00.000Z. Compare with julianday(), not datetime():"
    " julianday('now') - julianday(created_at) < 30",
    "Ids are text. Tables join on item_id, which is items.id; a key can change.",
    "Lists are JSON arrays: SELECT i.key FROM issues i, json_each(i.labels) l WHERE l.value = 'x'",
    "Full text: SELECT key, items.title FROM items_fts('retry OR \"time out\"') f"
    " JOIN items ON items.rowid = f.rowid ORDER BY rank LIMIT 10",
    "The past: --as-of 2026-03-01 (or 30d) runs the same query as at that time; write :as_of for"
    " 'now'. Not for descriptions, raw, full text or other sources.",
]

_SAMPLED = "(SELECT * FROM issue_rows WHERE rowid % ? = 0)"
_ALIASES = f"""
    SELECT each.key AS alias, max(each.type) AS type FROM {_SAMPLED}, json_each(custom) each
    GROUP BY 1 ORDER BY count(*) DESC, 1
"""
_STATUSES = f"""
    SELECT status_id AS id, max(status) AS name, max(status_category) AS category FROM {_SAMPLED}
    GROUP BY 1 ORDER BY count(*) DESC, 1
"""
# The project is read off the key, because keys have an index.
_PROJECTS = """
    SELECT key, (SELECT name FROM projects p WHERE p.key = used.key) AS name, issues
    FROM (SELECT substr(key, 1, instr(key, '-') - 1) AS key, count(*) AS issues
          FROM issues GROUP BY 1) used
    ORDER BY issues DESC, key
"""
# A heading, the form of an entry, and where to find the rest.
_LISTS = {
    "custom_aliases": ("Custom aliases in use", "{alias} ({type})", "fields"),
    "statuses": ("Statuses in use, as id name (category)", "{id} {name} ({category})", "statuses"),
    "projects": ("Projects, as key name (issues)", "{key} {name} ({issues})", "projects"),
}


def overview(db: sqlite3.Connection | None) -> dict[str, Any]:
    tables = [table for table in documented_tables() if not table.is_internal]
    return {
        "rules": RULES,
        "tips": TIPS,
        "tables": [_described(table) for table in tables],
        "mirror": _contents(db) if db else None,
    }


def one_table(name: str) -> dict[str, Any]:
    tables = {table.name: table for table in documented_tables()}
    wanted = name.strip().lower()
    if wanted in tables:
        return _described(tables[wanted])
    public = ", ".join(table.name for table in tables.values() if not table.is_internal)
    advice = did_you_mean(wanted, tables, f"The tables are {public}.")
    raise GadakError(f"There is no table {name}. {advice}")


def _described(table: Table) -> dict[str, Any]:
    columns = [column._asdict() for column in table.columns]
    if table.name == START:
        columns[:0] = one_table("issues")["columns"]
    return {"name": table.name, "view": table.is_view, "meaning": table.meaning, "columns": columns}


def _contents(db: sqlite3.Connection) -> dict[str, Any]:
    projects = records(db, _PROJECTS)
    issues = sum(project["issues"] for project in projects)
    step = max(1, issues // SAMPLE)
    lists = {
        "custom_aliases": records(db, _ALIASES, [step]),
        "statuses": records(db, _STATUSES, [step]),
        "projects": projects,
    }
    return {
        "issues": issues,
        "sampled_one_in": step,
        **{name: rows[:MAX_LISTED] for name, rows in lists.items()},
        "left_out": {name: len(rows[MAX_LISTED:]) for name, rows in lists.items()},
    }


def table_text(table: dict[str, Any]) -> str:
    lines = [f"{c['name']} {c['type']}".strip() + f": {c['meaning']}" for c in table["columns"]]
    return "\n".join([f"{table['name']}{' (view)' * table['view']}: {table['meaning']}", *lines])


def overview_text(found: dict[str, Any]) -> str:
    # Back quotes cost a token each.
    general = "\n".join(_general_lines(found)).replace("`", "")
    return "\n".join([general, *_mirror_lines(found["mirror"])])


def _general_lines(found: dict[str, Any]) -> Iterator[str]:
    yield "# Rules (SQLite, read-only)"
    yield from (f"{number}. {rule}" for number, rule in enumerate(found["rules"], 1))
    yield from (f"- {tip}" for tip in found["tips"])
    tables = {table["name"]: table for table in found["tables"]}
    columns = tables.pop(START)["columns"]
    yield f"\n# {START}: start here"
    yield from (f"{column['name']}: {column['meaning']}" for column in columns)
    yield "\n# Other tables (gadak schema TABLE explains the columns)"
    for name, table in tables.items():
        names = [column["name"] for column in table["columns"]]
        if name == "issues":
            names = [f"as {START}, up to {names[-1]}"]
        yield f"{name}({' '.join(names)}) {table['meaning']}"


def _mirror_lines(mirror: dict[str, Any] | None) -> Iterator[str]:
    if not mirror:
        return
    yield f"\n# This mirror: {mirror['issues']:,} issues"
    for name, (heading, form, table) in _LISTS.items():
        entries = [form.format_map({k: v or "?" for k, v in row.items()}) for row in mirror[name]]
        if more := mirror["left_out"][name]:
            entries.append(f"cut: {more:,} more are in the table {table}")
        yield f"{heading}: {'; '.join(entries) or 'none'}"
    if (step := mirror["sampled_one_in"]) > 1:
        yield (
            f"Aliases and statuses are from one issue in {step}, so rare ones may be missing."
            " The tables fields and statuses have them all."
        )
