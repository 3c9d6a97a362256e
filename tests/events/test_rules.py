import json

import pytest

from gadak.base.errors import GadakError
from gadak.events.aggregator import deep_merge, merge_at_place
from gadak.events.objects import Document
from gadak.events.rules import RuleSet, compile_expression, matches


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ({"ExtractionRules": "{a:"}, "ExtractionRules is not valid JMESPath"),
        ({"ProcessRules": "{a: nope(b)}"}, "no such function"),
        ({"MatchIdRules": {"a": {"$gt": 1}}}, r"uses \$gt"),
        ({"MatchIdRules": {"%IdentifyRules%": 1}}, "must compare a field"),
        ({"extractionrule": "@"}, "did you mean ExtractionRules"),
    ],
)
def test_a_bad_rule_is_named(part, cause):
    good = {"Type": "T", "TypeRule": "meta.type"}
    with pytest.raises(GadakError, match=rf"r\.json, rule 2 \(T\): .*{cause}"):
        RuleSet("r.json", json.dumps([good, good | part]))


def test_an_id_stays_text_and_the_extra_functions_work():
    odd = "a'\"\\1]"
    assert compile_expression("x", "[?k == '%IdentifyRules%'].v")([{"k": odd, "v": 1}], odd) == [1]
    resolver = compile_expression("MergeResolverRules", '{"k":%IdentifyRules_objid%}')
    assert resolver({}, odd) == {"k": odd}
    functions = compile_expression("x", "[split(@, '(,)'), match(@, 'B'), diff(`3`, `1`)]")
    assert functions("a,b,,", "") == [["a", "b"], "b", 2]


def test_conditions_fan_out_but_elem_match_needs_one_element():
    document = {"a": [{"id": "1"}, {"id": ["2"], "on": None}]}
    assert matches({"a.id": "1", "a.on": {"$exists": "true"}}, document)
    assert not matches({"a": {"$elemMatch": {"id": "1", "on": {"$exists": True}}}}, document)
    assert matches({"a": {"$elemMatch": {"id": "2", "on": {"$exists": True}}}}, document)


def test_merging_finds_its_entry_and_deletes_nothing():
    document = {}
    for key, content in [("a:1", {"n": 1}), ("b", {"n": 2}), ("a:1", {"m": 3})]:
        merge_at_place(Document(document), content, [{"NONEPATH": None}, {"list": [{"id": key}]}])
    assert document == {"list": [{"n": 1, "id": "a:1", "m": 3}, {"n": 2, "id": "b"}]}
    merged = deep_merge({"a": [1, 2], "b": {"c": 1}, "d": 1}, {"a": [3], "b": None, "d": None})
    assert merged == {"a": [3, 2], "b": {"c": 1}, "d": None}
