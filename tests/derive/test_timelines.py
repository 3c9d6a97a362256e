"""The past of custom fields of every type, of the estimates, the flag and links."""

import json
from contextlib import closing

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import gadak
from tests.derive.payloads import (
    CREATED,
    NEW,
    UPDATED,
    at,
    change,
    custom,
    custom_change,
    derive,
    link,
    payload,
    spans,
)
from tests.support.written import BLOCKS, write


def option(id, name):
    return {"id": id, "value": name}, (id, name)


def options(*pairs, joint=","):
    ids, names = ", ".join(id for id, _ in pairs), joint.join(name for _, name in pairs)
    return [option(*pair)[0] for pair in pairs], (f"[{ids}]", names)


def users(*names):
    people = [{"key": name.lower(), "name": name.lower(), "displayName": name} for name in names]
    return people, (f"[{', '.join(names).lower()}]", ", ".join(names))


SEOUL, PARIS, ROME = ("1", "Seoul, Korea"), ("2", "Paris"), ("3", "Rome, Italy")
ADF = {
    "type": "doc",
    "content": [{"type": "paragraph", "content": [{"type": "text", "text": "Go"}]}],
}
# Values of each type: as an issue has them, and as the changelog does.
VALUES = {
    "select": [option("1", "High"), option("2", "Low")],
    "multiselect": [options(PARIS), options(SEOUL, PARIS), options(SEOUL, ROME)],
    "multicheckboxes": [options(("7", "A")), options(("7", "A"), ("8", "B"), joint=", ")],
    "cascadingselect": [
        ({"id": "10", "value": "EU"}, (None, "Parent values: EU(10)")),
        (
            {"id": "10", "value": "EU", "child": {"id": "11", "value": "Nice (FR)"}},
            (None, "Parent values: EU(10)Level 1 values: Nice (FR)(11)"),
        ),
    ],
    "userpicker": [(users(name)[0][0], (name.lower(), name)) for name in ("Ana", "Bo")],
    "multiuserpicker": [users("Ana"), users("Ana", "Bo")],
    "float": [(0.0, (None, "0")), (2.5, (None, "2.5"))],
    "datepicker": [("2026-06-23", ("2026-06-23", "22/Jun/26")), ("2026-07-01", (None, "1/Jul/26"))],
    "datetime": [
        ("2026-04-12T14:26:00.000+0200", ("2026-04-12T14:26+0200", "12/Apr/26 2:26 PM")),
        ("2026-05-01T00:00:00.000+0000", ("2026-05-01T00:00:00+0000", "01/May/26 12:00 AM")),
    ],
    "labels": [(["a"], (None, "a")), (["a", "b,c"], (None, "a b,c"))],
    "textfield": [("one, two", (None, "one, two")), ("5", (None, "5"))],
    "textarea": [("*Stop*", (None, "*Stop*")), (ADF, (None, "h1. Go"))],
    "atlassian-team": [
        ({"id": id, "name": name, "title": name}, (id, name))
        for id, name in (("a-1", "Core"), ("b-2", "Web"))
    ],
}
FIELDS = {type: custom(n, type, type) for n, type in enumerate(VALUES, 100)}
NOTHING = (None, None)


def issue_after(edits, *, cloud, id=1):
    """The payload after these edits, which are (type, choice) pairs. The first is at creation."""
    held, changes, targets = {}, [], set()
    for minute, (type, choice) in enumerate(edits, CREATED):
        if type == "link":
            key = f"OPS-{choice}"
            sides = [None, (key, f"This issue blocks {key}")]
            entry = change(minute, "issuelinks", *(sides[::-1] if key in targets else sides))
            targets ^= {key}
        else:
            value = [NOTHING, *VALUES[type]][choice % (len(VALUES[type]) + 1)]
            entry = custom_change(
                minute, FIELDS[type], held.get(type, NOTHING)[1], value[1], cloud=cloud
            )
            held[type] = value
        if minute > CREATED:
            changes.append(entry)
    fields = {FIELDS[type].id: value for type, (value, _) in held.items()}
    links = [link(BLOCKS, "outward", key) for key in targets]
    return payload(NEW, changes, id=id, issuelinks=links, **fields)


edit = st.tuples(st.sampled_from([*VALUES, "link", "link"]), st.integers(0, 3))


@settings(max_examples=4, phases=[Phase.generate])
@given(st.lists(st.lists(edit, min_size=30, max_size=30), min_size=8, max_size=8), st.booleans())
def test_any_instant_equals_a_mirror_synced_then(tmp_path_factory, stories, cloud):
    def synced_after(count):
        issues = [issue_after(edits[:count], cloud=cloud, id=n) for n, edits in enumerate(stories)]
        return write(tmp_path_factory.mktemp("past") / "m.db", issues, fields=list(FIELDS.values()))

    def state(read):
        customs = {key: json.loads(text) for key, text in read("select key, custom from issues")}
        return customs, set(
            map(tuple, read("select item_id, type, direction, target_key from links"))
        )

    today = synced_after(30)
    for count in (1, 12, 23):
        with closing(gadak.connect(today.path, as_of=at(CREATED + count - 1))) as past:
            assert state(past.execute) == state(synced_after(count).rows)


def test_a_value_that_never_changed_has_its_row_but_no_second_copy(tmp_path):
    issue = payload(customfield_106=2.5, customfield_109=["a"], timeoriginalestimate=60)
    mirror = write(tmp_path / "m.db", issue, fields=list(FIELDS.values()))
    query = (
        "select field, valid_from, valid_to, value from field_history where field in (?, ?, ?, ?)"
    )
    assert sorted(
        mirror.rows(query, "float", "customfield_109", "original_estimate", "select")
    ) == [
        ("customfield_109", at(CREATED), None, '["a"]'),  # its alias is a built-in's name
        ("float", at(CREATED), None, "2.5"),
        ("original_estimate", at(CREATED), None, "60"),
    ]
    assert mirror.column("select field from field_values") == ["key", "status"]
    assert mirror.value("select count(*) from field_history where value = 2.5") == 1


def test_names_that_cannot_be_told_apart_are_not_guessed():
    field = FIELDS["multiselect"]
    cleared = custom_change(20, field, options(SEOUL, ROME, joint=", ")[1], None)
    first, _ = spans(derive(NEW, [cleared], site_fields=[field]), "multiselect")
    assert first[2:] == ("[null,null]", '["1","3"]')


def test_a_name_from_a_short_list_helps_to_split_a_longer_one():
    field = FIELDS["multiselect"]
    one, both = options(SEOUL)[1], options(SEOUL, ROME, joint=", ")[1]
    changes = [custom_change(20, field, one, both), custom_change(30, field, both, None)]
    history = spans(derive(NEW, changes, site_fields=[field]), "multiselect")
    assert history[1][2] == '["Seoul, Korea","Rome, Italy"]'


def test_a_renamed_option_has_todays_name():
    field = FIELDS["select"]
    changes = [custom_change(20, field, None, ("1", "Hihg"))]
    derived = derive(NEW, changes, site_fields=[field], customfield_100=option("1", "High")[0])
    assert spans(derived, "select")[1:] == [(at(20), None, "High", "1")]


def test_seconds_that_the_changelog_leaves_out_are_no_change():
    field = FIELDS["datetime"]
    changes = [custom_change(20, field, None, ("2026-04-12T14:26+0200", "12/Apr/26 2:26 PM"))]
    derived = derive(
        NEW, changes, site_fields=[field], customfield_108="2026-04-12T14:26:31.000+0200"
    )
    assert spans(derived, "datetime")[1:] == [(at(20), None, "2026-04-12T12:26:31.000Z", None)]


def test_the_flag_and_the_estimates():
    flag = custom(7, "Flagged", "multicheckboxes")
    changes = [
        custom_change(20, flag, None, ("[10019]", "Impediment")),
        custom_change(30, flag, ("[10019]", "Impediment"), ("", "")),
        change(30, "timeestimate", ("7200", "2h"), ("3600", "1h")),
    ]
    derived = derive(NEW, changes, site_fields=[flag], timeestimate=3600, votes={"votes": 4})
    assert [row[2] for row in spans(derived, "flagged")] == ["0", "1", "0"]
    assert [row[2] for row in spans(derived, "remaining_estimate")] == ["7200", "3600"]
    columns = [
        derived.columns[name] for name in ("flagged", "remaining_estimate", "votes", "watchers")
    ]
    assert columns == [0, 3600, 4, None]


@pytest.mark.parametrize("type", ["gh-lexo-rank", "scripted-field"])
def test_a_field_that_is_not_logged_has_no_past(tmp_path, type):
    field = custom(1, "Order", type)
    mirror = write(tmp_path / "m.db", payload(customfield_1="0|hzz:"), fields=[field])
    assert mirror.issue("NMB-1")["custom"] == '{"order":"0|hzz:"}'
    assert mirror.rows("select * from field_history where field = 'order'") == []
    assert "hzz" not in mirror.run("sql", "--as-of", at(20), "select custom from issues").out


def test_an_apps_field_has_a_past_once_any_issue_logs_it(tmp_path):
    field = custom(1, "Reviews", "multiurl")
    changed = payload(
        NEW, [custom_change(20, field, (None, "a"), (None, "a, b"))], customfield_1=["a", "b"]
    )
    mirror = write(tmp_path / "m.db", changed, payload(id=2, customfield_1=["c"]), fields=[field])
    query = "select value from field_history where field = 'reviews' order by item_id, valid_from"
    assert mirror.column(query) == ['["a"]', '["a","b"]', '["c"]']


def test_links_are_dated_and_one_that_vanished_ends_at_the_last_update():
    def sentence(key):
        return key, f"This issue is blocked by {key}"

    changes = [
        change(20, "issuelinks", None, sentence("OPS-1")),
        change(25, "issuelinks", None, sentence("OPS-2")),
        change(30, "issuelinks", sentence("OPS-1"), None),
    ]
    derived = derive(
        NEW, changes, link_types=[BLOCKS], issuelinks=[link(BLOCKS, "outward", "OPS-3")]
    )
    assert [row[1:6] for row in derived.link_history] == [
        ("Blocks", "inward", "OPS-1", at(20), at(30)),
        ("Blocks", "inward", "OPS-2", at(25), at(UPDATED)),
        ("Blocks", "outward", "OPS-3", at(CREATED), None),
    ]
