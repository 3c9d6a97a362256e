"""Reading the tables of a backup that gadak needs, and no others.

A backup has one XML element for each row of Jira's database, table after table. Rows that belong
to an issue go to disk, to be fetched by issue afterwards. The small tables stay in memory.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from xml.etree.ElementTree import Element

import orjson

from gadak.sources.files.records import BadFileError, Spool
from gadak.sources.files.streams import Opener
from gadak.sources.files.xml_records import read_records

TableRow = dict[str, str]  # by column; a NULL is absent
_Line = tuple[str, str, str]  # as a spool takes it: its group, no sort key, and its text

# Tables whose rows belong to an issue, and the columns that hold the issue's id.
_ISSUE_COLUMNS = {
    "Issue": ("id",),
    "Action": ("issue",),
    "ChangeGroup": ("issue",),
    "CustomFieldValue": ("issue",),
    "FileAttachment": ("issue",),
    "IssueLink": ("source", "destination"),
    "IssueParentAssociation": ("issueId",),
    "Label": ("issue",),
    "NodeAssociation": ("sourceNodeId",),
    "Worklog": ("issue",),
}
_SMALL_TABLES = {
    *("Component", "CustomField", "CustomFieldOption", "IssueLinkType", "IssueType", "Priority"),
    *("Project", "ProjectCategory", "ProjectRole", "Resolution", "Status", "Version"),
    "SchemeIssueSecurityLevels",
}
_WANTED = {*_ISSUE_COLUMNS, *_SMALL_TABLES, "ChangeItem"}
_STUB_COLUMNS = ("id", "key", "projectKey", "project", "number", "type")
_SPRINT_TABLE = "AO_60DB71_SPRINT"
_RANK_TABLE = "AO_60DB71_LEXORANK"
_ALL_ISSUES = "issues"

# Since Jira 6, a character that XML forbids is written as a snowman and its code.
_ESCAPE = re.compile("\N{SNOWMAN}([0-9A-Fa-f]{4})")


class BackupTables:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self.small: dict[str, dict[str, TableRow]] = {table: {} for table in _SMALL_TABLES}
        self.sprints: list[TableRow] = []
        self.login_by_key: dict[str, str] = {}
        self.name_by_login: dict[str, str] = {}
        self.category_by_project: dict[str, str] = {}
        self.issue_count = 0
        self.site_url: str | None = None
        self._site_url_property: str | None = None

    def load(
        self, open_entities: Opener, open_active_objects: Opener | None, encoding: str | None
    ) -> None:
        """Read each of the two files once, from start to end."""
        agile_rows = self._agile_rows(open_active_objects, encoding) if open_active_objects else ()
        self._spool.fill(chain(agile_rows, self._entity_rows(open_entities, encoding)))

    def issue_ids(self) -> Iterator[str]:
        return self._spool.lines(_ALL_ISSUES)

    def rows_of(self, issue_id: str) -> defaultdict[str, list[TableRow]]:
        """Return all the rows that belong to an issue, by table."""
        tables = defaultdict(list)
        for line in self._spool.lines(f"issue {issue_id}"):
            table, row = orjson.loads(line)
            tables[table].append(row)
        return tables

    def change_items(self, group_id: str) -> list[TableRow]:
        return [orjson.loads(line) for line in self._spool.lines(f"change {group_id}")]

    def issue_stub(self, issue_id: str) -> TableRow | None:
        """Return the columns that name an issue and its type, if the backup has that issue."""
        stubs: list[TableRow] = [
            orjson.loads(line) for line in self._spool.lines(f"stub {issue_id}")
        ]
        return stubs[0] if stubs else None

    def _agile_rows(self, open_active_objects: Opener, encoding: str | None) -> Iterator[_Line]:
        """Keep the sprints, and file each rank as a value of its custom field."""
        try:
            for table, row in _read_active_objects(open_active_objects, encoding):
                if table == _SPRINT_TABLE:
                    self.sprints.append(row)
                else:
                    value = {"customfield": row.get("FIELD_ID"), "stringvalue": row.get("RANK")}
                    yield f"issue {row.get('ISSUE_ID')}", "", _json(["CustomFieldValue", value])
        except BadFileError as error:
            raise BadFileError(f"activeobjects.xml, {error}") from error

    def _entity_rows(self, open_entities: Opener, encoding: str | None) -> Iterator[_Line]:
        for element, _ in read_records(open_entities, encoding, self._is_wanted):
            table, row = element.tag, _read_row(element)
            if table in _SMALL_TABLES:
                if row.get("id"):
                    self.small[table][row["id"]] = row
            elif table == "OSPropertyString":
                self.site_url = row.get("value")
            elif table == "ChangeItem":
                yield f"change {row.get('group')}", "", _json(row)
            else:
                line = _json([table, row])
                for issue_id in dict.fromkeys([row.get(name) for name in _ISSUE_COLUMNS[table]]):
                    yield f"issue {issue_id}", "", line
                if table == "Issue" and "id" in row:
                    stub = {name: row[name] for name in _STUB_COLUMNS if name in row}
                    yield f"stub {row['id']}", "", _json(stub)
                    self.issue_count += 1
                    yield _ALL_ISSUES, "", row["id"]

    def _is_wanted(self, depth: int, table: str, row: TableRow) -> bool:
        """Choose the rows to read whole. From a few others, just one or two columns are noted."""
        if depth != 2:
            return False
        if table == "NodeAssociation" and row.get("sourceNodeEntity") != "Issue":
            if row.get("associationType") == "ProjectCategory":
                self.category_by_project[row.get("sourceNodeId", "")] = row.get("sinkNodeId", "")
            return False
        if table in _WANTED:
            return True
        # `User` also holds password hashes, and the properties hold licence keys.
        if table == "User" and "displayName" in row:
            self.name_by_login[row.get("lowerUserName", "")] = row["displayName"]
        elif table == "ApplicationUser" and "lowerUserName" in row:
            self.login_by_key[row.get("userKey", "")] = row["lowerUserName"]
        elif table == "OSPropertyEntry" and row.get("propertyKey") == "jira.baseurl":
            self._site_url_property = row.get("id")
        return table == "OSPropertyString" and row.get("id", "") == self._site_url_property


def _read_active_objects(
    open_active_objects: Opener, encoding: str | None
) -> Iterator[tuple[str, TableRow]]:
    """Yield the rows of sprints and ranks, each with its table. A table first lists its columns."""
    table = ""

    def is_wanted(depth: int, tag: str, attributes: dict[str, str]) -> bool:
        nonlocal table
        if depth == 2:
            table = attributes.get("tableName", "") if tag == "data" else ""
        if depth != 3 or table not in (_SPRINT_TABLE, _RANK_TABLE):
            return False
        # Records are yielded a chunk later, when the parser may be in another table.
        attributes["table"] = table
        return True

    columns = defaultdict(list)
    for element, _ in read_records(open_active_objects, encoding, is_wanted):
        its_table = element.attrib["table"]
        if element.tag == "column":
            columns[its_table].append(element.get("name", ""))
        else:
            cells = zip(columns[its_table], element, strict=False)
            yield its_table, {column: _unescape(cell.text) for column, cell in cells if cell.text}


def _read_row(element: Element) -> TableRow:
    """Read a row's values: attributes, or child elements for values of several lines."""
    row = element.attrib
    for child in element:
        row[child.tag] = child.text or ""
    if "\N{SNOWMAN}" in "".join(row.values()):
        return {column: _unescape(value) for column, value in row.items()}
    return row


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = int(escape[1], 16)
        return "" if code == 0 or 0xD800 <= code <= 0xDFFF else chr(code)

    return _ESCAPE.sub(character, text)


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
