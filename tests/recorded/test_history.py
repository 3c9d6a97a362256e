"""Real histories, with their broken chains and equal timestamps."""

import gzip
import json
from collections import defaultdict

import pytest

from tests.support.imhotep import parse

GOLDEN_ACTIONS = "golden/imhotep/server-redhat/actions.tsv.gz"

BY_ID = {"status": "status", "priority": "priority", "resolution": "resolution"}
BY_ID |= {"issue_type": "issuetype", "project_key": "project"}


@pytest.mark.parametrize("name", ["server-redhat", "cloud-merico"])
def test_intervals_run_from_creation_to_the_present_value(real_mirror, shared, name):
    mirror = real_mirror(name)
    timelines = defaultdict(lambda: defaultdict(list))
    for key, field, *row in mirror.rows(
        "select key, field, valid_from, valid_to, value, value_id"
        " from field_history join issues using (item_id)"
        " where field in (select field from history_fields where alias is null) order by valid_from"
    ):
        timelines[key][field].append(row)
    with gzip.open(shared / "corpus" / name / "issues.jsonl.gz") as lines:
        recording = {issue["key"]: issue["fields"] for issue in map(json.loads, lines)}
    assert timelines.keys() == recording.keys()
    for key, fields in timelines.items():
        issue = mirror.issue(key)
        assert len(fields) == 25
        for field, rows in fields.items():
            starts, ends, values, _ = zip(*rows, strict=True)
            assert (*starts, None) == (issue["created_at"], *ends), (key, field)
            assert len(set(starts)) == len(starts), (key, field)
            assert values[-1] == (None if issue[field] is None else str(issue[field])), (key, field)
        # `issues` comes from the same replay, so the recording has the last word.
        for field, source in BY_ID.items():
            assert fields[field][-1][3] == (recording[key].get(source) or {}).get("id"), (
                key,
                field,
            )
        for field in ("summary", "duedate"):
            assert fields[field][-1][2] == recording[key].get(field), (key, field)


def test_a_site_without_changelogs_has_its_true_lead_times(real_mirror):
    mirror = real_mirror("server-apache")
    figures = "select round(avg(lead_days), 1), sum(finished_at like '2015-10-%') from issue_flow"
    assert mirror.rows(figures) == [(65.2, 68)]
    unfinished = "select count(*) from issues where status_category != 'done'"
    answer = mirror.run("sql", "--no-header", "--as-of", "2016-01-01", unfinished)
    assert answer.lines == ["192"]
    assert "No status history came with 1,147 issues" in answer.err


def test_a_site_without_a_field_list_or_a_category_is_settled_by_the_advice(real_mirror, configure):
    mirror = real_mirror("cloud-merico")
    assert mirror.value("select count(sprint_id) from issues") == 30
    assert "hasEpicLink" not in mirror.value("select group_concat(custom) from issues")
    advice = mirror.value("select message from caveats where code = 'status_without_category'")
    configure(advice[advice.index("[statuses]") :])
    assert mirror.run("rederive").code == 0
    slowest = "select round(max(cycle_days), 1) from issue_flow join issues using (item_id)"
    assert mirror.value(f"{slowest} where hierarchy_level = 0") == 7.1


def test_link_history_agrees_with_the_java_builder(real_mirror, shared):
    mirror = real_mirror("server-redhat")
    today = dict(mirror.rows("select k.key, i.key from issue_keys k join issues i using (item_id)"))
    ours = defaultdict(list)
    for key, *link in mirror.rows(
        """select key, target_key, unixepoch(valid_from), coalesce(unixepoch(valid_to), 1e12),
               iif(direction = 'inward', inward, outward)
           from link_history join issues using (item_id) join link_types t on t.id = type_id"""
    ):
        ours[key].append(link)
    golden = parse(gzip.decompress((shared / GOLDEN_ACTIONS).read_bytes()))
    # Within one second, only the last action shows the state at the end of that second.
    rows = {(today[row["originalissuekey"]], int(row["time"])): row for row in golden.rows}
    theirs_alone, ours_alone, agreed = set(), set(), 0
    for (key, time), row in rows.items():
        theirs = {
            (key, header[5:-1].replace("_", " "), today.get(target, target))
            for header in row
            if header.startswith("link_")
            for target in row[header].split()
        }
        held = {
            (key, words, target) for target, start, end, words in ours[key] if start <= time < end
        }
        theirs_alone |= theirs - held
        ours_alone |= held - theirs
        agreed += len(held & theirs)
    assert agreed > 200
    # The builder never ends a link to a deleted issue, nor follows an outside issue that moved.
    assert theirs_alone == {
        ("AGPUSH-41", "is incorporated by", "MP-14"),
        ("AGPUSH-21", "is related to", "AEROGEAR-1286"),
    }
    # It has no column for the links that were logged before two types were reworded.
    reworded = {"blocks", "is blocked by", "clones", "is cloned by"}
    assert {link for link in ours_alone if link[1] not in reworded} == {
        ("AGPUSH-21", "is related to", "AGDROID-88")
    }
