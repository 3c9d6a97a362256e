import json
import re
import sqlite3
from contextlib import closing

import pytest

from gadak.jql.context import Context
from gadak.jql.errors import JqlError, JqlSyntaxError
from gadak.jql.parser import parse
from gadak.jql.selection import JqlSearch
from gadak.jql.tree import FunctionCall, clauses
from gadak.query.functions import add_functions
from tests.support.generated import ROOT


@pytest.fixture
def corpus(shared):
    lines = (shared / "corpus/jql/queries.jsonl").read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in lines if line]


def is_valid(jql):
    try:
        parse(jql)
    except JqlSyntaxError:
        return False
    return True


def test_the_parser_agrees_with_atlassians(corpus):
    assert len(corpus) == 1125
    assert [query["jql"] for query in corpus if is_valid(query["jql"]) != query["valid"]] == []


CATALOGS = {"status": "statuses", "priority": "priorities", "issue type": "issue_types"}
CATALOGS |= {noun: f"{noun}s" for noun in ("resolution", "component", "version", "sprint")}


def custom_type(jql, name):
    """The type that a site's own field must have, to judge by how the query uses it."""
    for clause in clauses(parse(jql).condition):
        if clause.field.name == name:
            if clause.operator in ("~", "!~"):
                return "textfield"
            if clause.operator[0] in "<>":
                return "float"
            if any(isinstance(operand, FunctionCall) for operand in clause.operands):
                return "userpicker"
    return "select"


def add_name(db, jql, noun, name):
    """Give the mirror a name that the query's own site has."""
    new_id = name if name.isdecimal() else str(900_000 + db.total_changes)
    if noun == "field":
        number = re.fullmatch(r"cf\[(\d+)\]", name)
        row = (f"customfield_{number[1] if number else new_id}", name, custom_type(jql, name))
        db.execute("insert into fields (id, name, type, alias) values (?, ?, ?, ?1)", row)
    elif noun == "project":
        db.execute("insert into projects (id, key) values (?, ?)", (new_id, name))
    elif noun == "filter":
        db.execute("insert into filters (id, name, jql) values (?, ?, '')", (new_id, name))
    elif noun == "link type":
        db.execute("insert into link_types (id, outward) values (?, ?)", (new_id, name))
    else:
        db.execute(f"insert into {CATALOGS[noun]} (id, name) values (?, ?)", (new_id, name))
        if noun in ("priority", "resolution", "version"):
            db.execute(f"update {CATALOGS[noun]} set position = 1 where id = ?", [new_id])


def why_refused(db, jql):
    """Compile and run a query, adding the names that it needs. Return None if that works."""
    for _ in range(200):
        context = Context(db, as_of=None, who_am_i=lambda: "me", warn=lambda text: None)
        try:
            db.execute(JqlSearch(context, jql, None, None).rows(), context.params).fetchall()
        except JqlError as error:
            unknown = re.match(r'The mirror knows no ([a-z ]+) "(.*?)"\. ', error.problem)
            if not unknown:
                return error.problem
            add_name(db, jql, *unknown.groups())
        else:
            return None
    raise AssertionError(f"adding names does not help: {jql}")


def test_nearly_all_queries_in_real_use_need_nothing_unsupported(corpus, demo):
    used = [query["jql"] for query in corpus if query["valid"] and query["kind"] == "used"]
    refused = {}
    with closing(sqlite3.connect(demo.path)) as db:
        add_functions(db)
        db.execute("update users set groups = '[]'")
        db.commit()
        for jql in used:
            if cause := why_refused(db, jql):
                refused[jql] = cause
            db.rollback()
    supported = len(used) - len(refused)
    assert supported >= 0.95 * len(used), refused
    stated = f"{supported} of the {len(used)} ({supported / len(used):.1%})"
    assert stated in (ROOT / "docs/JQL.md").read_text(encoding="utf-8"), refused
