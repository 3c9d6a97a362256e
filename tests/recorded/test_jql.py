import json

import pytest

from gadak.jql.errors import JqlSyntaxError
from gadak.jql.parser import parse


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
