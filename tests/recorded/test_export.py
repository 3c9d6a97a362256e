"""Compares every cell with the Java builder's. Where that is wrong, the recorded JSON decides."""

import gzip
import json
import re
from datetime import datetime

import pytest

from tests.support.imhotep import export, parse

START = datetime.fromisoformat("2013-05-06T00:00-06:00").timestamp()
LISTS = {
    "fixversion*|": ("fixVersions", "Fix Version"),
    "components*|": ("components", "Component"),
}


def epoch(text):
    return datetime.fromisoformat(text).timestamp()


def items(entries, field):
    return [item for entry in entries for item in entry["items"] if item["field"] == field]


def members(issue, past, future, field, logged_as):
    """Undo all changes to today's list, then apply those in `past`. Members are matched by id."""
    held = {member["id"]: member["name"] for member in issue["fields"][field]}
    for item in reversed(items(past + future, logged_as)):
        held.pop(item["to"], None)
        held |= {item["from"]: item["fromString"]} if item["from"] else {}
    for item in items(past, logged_as):
        held.pop(item["from"], None)
        held |= {item["to"]: item["toString"]} if item["to"] else {}
    return "|".join(held.values())


def links(issue, past, future, today):
    """List each link held after `past`: its key, its phrase, and whether its end is known."""
    present = [
        (link[f"{end}Issue"]["key"], link["type"][end])
        for link in issue["fields"]["issuelinks"]
        for end in ("inward", "outward")
        if f"{end}Issue" in link
    ]
    so_far, lives = len(items(past, "Link")), []

    def take(key, phrase):
        same = [s for s in lives if "until" not in s and today(s["key"]) == today(key)]
        if not same:
            lives.append({"key": key, "phrase": phrase, "since": -1})
        return min(same, key=lambda life: life["phrase"] != phrase, default=lives[-1])

    for place, item in enumerate(items(past + future, "Link")):
        phrase = re.fullmatch(r"This issue (.*) \S+", item["toString"] or item["fromString"])[1]
        if item["to"]:
            lives.append({"key": item["to"], "phrase": phrase, "since": place})
        else:
            take(item["from"], phrase)["until"] = place
    # A target that moved out of the recording is known by being the one left over.
    named = {today(life["key"]) for life in lives}
    for key, phrase in sorted(present, key=lambda link: link[0] not in named):
        left = [life for life in lives if "until" not in life]
        if key not in named and left:
            key = min(left, key=lambda life: life["phrase"] != phrase)["key"]
        take(key, phrase).update(phrase=phrase, until=1e9)
    return [
        (life["key"], life["phrase"], "until" in life)
        for life in lives
        if life["since"] < so_far <= life.get("until", 1e9)
    ]


def corrected(row, issue, updates, today):
    """The builder's row with its defects put right. `updates` is None in a snapshot."""
    entries = sorted(issue["changelog"]["histories"], key=lambda entry: epoch(entry["created"]))
    now, right = int(row["time"]), dict(row)
    count = sum(epoch(e["created"]) < now for e in entries) if updates is None else updates
    past, future = entries[:count], entries[count:]
    for header, names in LISTS.items():
        right[header] = members(issue, past, future, *names)
    settled = updates is None and epoch(issue["fields"]["updated"]) < now
    held = {(k, p) for k, p, lasts in links(issue, past, future, today) if lasts or not settled}
    for header in row:
        if header.startswith("link_"):
            phrase = header[5:-1].replace("_", " ")
            right[header] = " ".join(key for key, words in held if words == phrase)
    right["links*"] = " ".join(key for key, _ in held)
    if updates is None:  # the builder counts only the comments since the last update
        comments = issue["fields"]["comment"]["comments"]
        right["comments"] = str(sum(epoch(comment["created"]) < now for comment in comments))
    elif row["action"] == "comment":  # the builder can restart this clock at a comment
        moves = [e for e in past if any(i["from"] != i["to"] for i in items([e], "status"))]
        right["timeinstate"] = str(now - int(epoch([issue["fields"], *moves][-1]["created"])))
    return right


def differences(ours, golden, issues, today, cloud):
    assert len(ours.rows) == len(golden.rows)
    assert ours.headers == list(dict.fromkeys(golden.headers))  # the builder repeats columns
    for key in set(golden.column("originalissuekey")):
        entries = issues[today(key)]["changelog"]["histories"]
        earlier = sum(epoch(entry["created"]) < START for entry in entries)
        updates = earlier if "action" in golden.headers else None
        for row, theirs in zip(ours.of(key).rows, golden.of(key).rows, strict=True):
            if theirs.get("action") == "update":
                updates += 1
            for header, right in corrected(theirs, issues[today(key)], updates, today).items():
                if (cell := row[header]) == right:
                    continue
                if header.startswith(("link", "fieldschanged")):  # the builder's order is by hash
                    if sorted(cell.split()) == sorted(right.split()):
                        continue
                elif cloud and header.endswith("username") and cell and right:
                    continue
                yield key, header, cell, right


@pytest.mark.parametrize("cloud", [False, True])
def test_every_cell_is_the_builders_or_a_defect_put_right(recorded, shared, monkeypatch, cloud):
    folder = shared / "golden/imhotep/server-redhat"
    with gzip.open(shared / "corpus/server-redhat/issues.jsonl.gz") as lines:
        issues = {issue["key"]: issue for issue in map(json.loads, lines)}
    # One link type was reworded after the issues were recorded, and the columns are the list's.
    listed = json.loads((folder / "issueLinkType.json").read_bytes())["issueLinkTypes"]
    types = {link_type["id"]: link_type for link_type in listed}
    for issue in issues.values():
        for link in issue["fields"]["issuelinks"]:
            link["type"] = types.get(link["type"]["id"], link["type"])
    moved = {
        item["fromString"]: key
        for key, issue in issues.items()
        for item in items(issue["changelog"]["histories"], "Key")
    }
    monkeypatch.setenv("JIRA_API_TOKEN", "t")
    if cloud:
        monkeypatch.setenv("JIRA_USER", "me@example.com")
    _, mirror = recorded("server-redhat", cloud=cloud, token="t")
    mirror.sync()
    props = "--props", folder / "imhotep-jira.properties"
    actions, snapshot = export(mirror, "2013-05-06", "2013-08-04", *props)
    _, later = export(mirror, "2013-09-01", "2013-09-02", *props)
    assert [len(table.rows) for table in (actions, snapshot, later)] == [1173, 176, 45]
    for name, ours in {"actions": actions, "issues": snapshot, "issues-lookback": later}.items():
        golden = parse(gzip.decompress((folder / f"{name}.tsv.gz").read_bytes()))
        found = set(differences(ours, golden, issues, lambda key: moved.get(key, key), cloud))
        assert not found, "\n".join(map(str, sorted(found)))
