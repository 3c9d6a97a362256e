"""`gadak schema`: what to know before writing a query, in few tokens."""

import sqlite3
from collections.abc import Iterator
from typing import TypedDict

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.query.schema.contents import Contents, contents_lines, mirror_contents, unused_tables
from gadak.query.schema.tables import Table, documented_tables

FIRST_TABLE = "issues_full"

RULES = [
    "Filter on status_category, priority_rank, hierarchy_level and ids. Names are for display:"
    " sites translate and rename them.",
    "Read a custom field as custom ->> 'alias', never from raw.",
]
TIPS = [
    "Times are UTC text, 2026-08-04T09:15:00.000Z. Compare with julianday(), not datetime():"
    " julianday('now') - julianday(created_at) < 30",
    "Ids are text. Tables join on item_id, which is items.id; a key can change. Many tables have"
    " key, so write i.key.",
    "Lists are JSON arrays: SELECT i.key FROM issues i, json_each(i.labels) l WHERE l.value = 'x'",
    "Full text: SELECT key, items.title FROM items_fts('retry OR \"time out\"') f"
    " JOIN items ON items.rowid = f.rowid ORDER BY rank LIMIT 10",
    "Count finished work by issue_flow.finished_at. resolution_date is Jira's Resolved date.",
    "The user is :me, as in assignee_id = :me. Extra functions: median(x), percentile(x, 85),"
    " work_hours(from, to), local_day(time).",
    "The past: --as-of 2026-03-01 (or 30d) runs the same query as at that time; write :as_of for"
    " 'now'. Not for descriptions, raw, full text or other sources. A trend: --every week"
    " --since 13w.",
    "--jql, --filter and --board leave only their issues in the tables.",
]
# Tables whose names and columns say enough, so that the overview leaves their comments out.
_PLAIN_TABLES = (
    *("statuses", "priorities", "issue_types", "resolutions", "link_types", "fields", "users"),
    *("components", "versions", "sprints", "filters", "boards", "board_columns", "worklogs"),
    *("attachments", "calendar_holidays", "sync_state", "sync_runs", "deleted_items"),
)


class TableGuide(TypedDict):
    name: str
    view: bool
    meaning: str
    columns: list[dict[str, str]]  # each has `name`, `type` and `meaning`


class Overview(TypedDict):
    rules: list[str]
    tips: list[str]
    tables: list[TableGuide]
    mirror: Contents | None  # None if there is no mirror yet


def overview(db: sqlite3.Connection | None) -> Overview:
    """Describe the public tables of the sources that are in use, and what the mirror holds."""
    unused = unused_tables(db) if db else ()
    tables = documented_tables()
    return Overview(
        rules=RULES,
        tips=TIPS,
        tables=[_guide(t) for t in tables if not t.is_internal and not t.name.startswith(unused)],
        mirror=mirror_contents(db) if db else None,
    )


def one_table(name: str) -> TableGuide:
    tables = {table.name: table for table in documented_tables()}
    wanted = name.strip().lower()
    if wanted in tables:
        return _guide(tables[wanted])
    public = ", ".join(table.name for table in tables.values() if not table.is_internal)
    advice = did_you_mean(wanted, tables, f"The tables are {public}.")
    raise GadakError(f"There is no table {name}. {advice}")


def _guide(table: Table) -> TableGuide:
    columns = [column._asdict() for column in table.columns]
    if table.name == FIRST_TABLE:
        # The schema describes only the columns that it adds. They follow `raw`.
        inherited = one_table("issues")["columns"]
        place = [column["name"] for column in inherited].index("raw") + 1
        columns = inherited[:place] + columns + inherited[place:]
    return TableGuide(name=table.name, view=table.is_view, meaning=table.meaning, columns=columns)


def table_text(table: TableGuide) -> str:
    title = f"{table['name']} (view)" if table["view"] else table["name"]
    lines = [f"{title}: {table['meaning']}"]
    for column in table["columns"]:
        typed_name = f"{column['name']} {column['type']}".strip()
        lines.append(f"{typed_name}: {column['meaning']}")
    return "\n".join(lines)


def overview_text(found: Overview) -> str:
    # Back quotes cost a token each.
    general = "\n".join(_general_lines(found)).replace("`", "")
    return "\n".join([general, *(contents_lines(found["mirror"]) if found["mirror"] else ())])


def _general_lines(found: Overview) -> Iterator[str]:
    yield "# Rules (SQLite, read-only)"
    yield from (f"{number}. {rule}" for number, rule in enumerate(found["rules"], 1))
    yield from (f"- {tip}" for tip in found["tips"])
    tables = {table["name"]: table for table in found["tables"]}
    yield f"\n# {FIRST_TABLE}: start here"
    yield from (f"{each['name']}: {each['meaning']}" for each in tables.pop(FIRST_TABLE)["columns"])
    yield "\n# Other tables (gadak schema TABLE explains the columns)"
    for name, table in tables.items():
        columns = " ".join(column["name"] for column in table["columns"])
        if name == "issues":
            columns = f"as {FIRST_TABLE}, less summary description_text url source_project"
        meaning = "" if name in _PLAIN_TABLES else f" {table['meaning']}"
        yield f"{name}({columns}){meaning}"
