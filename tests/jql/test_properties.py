"""Seeded random queries: right against a plain evaluator, and harmless when they are nonsense."""

import re
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from random import Random

import pytest

from gadak import GadakError
from gadak.base import times
from gadak.maintain.opening import open_reader
from gadak.query.lens import Lens
from gadak.query.matches import JqlListing, matching_keys
from tests.jql.evaluator import CHOICES, PEOPLE, WORDS, Queries, state_of

FIRST_DAY = date(2026, 3, 2)  # the clocks change on the 8th
# The fake site's name for each field that takes one value, and for each that takes several.
SINGLE = {"type": "type", "priority": "priority", "assignee": "assignee", "Severity": "severity"}
SINGLE |= {"Tester": "tester", "Story Points": "story_points"}
SEVERAL = {"labels": "labels", "component": "components", "fixVersion": "fix_versions"}
SEVERAL |= {"affectedVersion": "affects_versions", "sprint": "sprints", "Platforms": "platforms"}


def random_fields(random, count):
    fields = {"summary": " ".join(random.sample(WORDS, random.randint(1, 3)))}
    fields["duedate"] = random.choice([None, FIRST_DAY + timedelta(days=random.randint(0, 12))])
    for field, name in SINGLE.items():
        fields[name] = random.choice(CHOICES[field] + ([] if field == "type" else [None]))
    for field, name in SEVERAL.items():
        fields[name] = sorted(random.sample(CHOICES[field], random.randint(0, 2)))
    return dict(random.sample(sorted(fields.items()), count))


def live_through_twelve_days(site, random):
    """Fill the site, and return each issue as the list of its states."""
    site.add_field("Platforms", "checkboxes")
    site.add_field("Tester", "user")
    states = {}
    # On whole hours, so that many actions fall exactly on a midnight or another limit.
    for hour in sorted(random.sample(range(12 * 24), 200)):
        at = datetime(2026, 3, 2, tzinfo=UTC) + timedelta(hours=hour)
        by, pick = random.choice(PEOPLE), random.random()
        if pick < 0.15 or not states:
            fields = {"summary": "slow"} | random_fields(random, 7)
            issue = site.create(random.choice(CHOICES["project"]), at=at, by=by, **fields)
        elif pick < 0.5:
            issue = random.choice(list(states))
            status = random.choice([s for s in CHOICES["status"] if s != issue.status.name])
            issue.transition(status, resolution=random.choice(CHOICES["resolution"]), at=at, by=by)
        else:
            issue = random.choice(list(states)).edit(at=at, by=by, **random_fields(random, 3))
        states.setdefault(issue, []).append(state_of(issue, at, by))
    return list(states.values())


def reader(path, **lens):
    return closing(open_reader(str(path), Lens(**lens), lambda note: None))


@pytest.mark.parametrize("dialect", ["cloud", "datacenter"])
def test_the_compiler_agrees_with_a_plain_evaluator_today_and_in_the_past(site, mirror, dialect):
    random = Random(dialect)
    issues = live_through_twelve_days(site, random)
    mirror.sync()
    telling = 0
    for instant, count in ((None, 400), (datetime(2026, 3, 9, 7, tzinfo=UTC), 100)):
        now = instant or datetime.now(UTC)
        known = [[state for state in issue if state["at"] <= now] for issue in issues]
        known = list(filter(None, known))
        queries = Queries(random, FIRST_DAY, now)
        with reader(mirror.path, as_of=instant and times.stamp(instant)) as db:
            for _ in range(count):
                jql, holds = queries.condition()
                expected = {issue[-1]["key"] for issue in known if holds(issue, False)}
                assert matching_keys(db, jql) == expected, (jql, instant)
                telling += 0 < len(expected) < len(known)
    assert telling > 300


FIELDS = """project key summary description comment text status statusCategory priority resolution
    assignee creator labels component fixVersion sprint parent 'Epic\\ Link' created due timeSpent
    Severity cf[10028] filter issueFunction issueLinkType issueLink[blocks] worklogDate level"""
OPERATORS = "= != ~ !~ < >= in not\\ in is is\\ not was was\\ in changed\\ from changed\\ after"
OPERANDS = """EMPTY NMB NMB-1 Done High Unresolved 3 -1 99999999999999999999999 1e999 -4w 2026-02-30
    '9999-12-31' '0001/1/1' -999999999999w 'refund*' '(a' '' currentUser() now() openSprints()
    startOfYear(-99999) endOfMonth('+1') linkedIssues(NMB-1) hasLinks() subtasksOf('labels=@')
    membersOf('@') '@' '@*' '\\"@\\"' '@\\u0000' '\\ud800' 'NMB-1@' hasAttachments('@')"""
NOISE = [
    "(",
    ")",
    ",",
    "'",
    '"',
    "\\",
    "[",
    "]",
    "not",
    "by",
    "order",
    "\x00",
    "\udcff",
    "결제",
    ";",
]
MARKER = "zq\\');DROP/**/--"


def nonsense(random):
    """Return a query of valid parts that need not suit each other, at times damaged."""

    def pick(text):
        return random.choice(re.split(r"(?<!\\)\s+", text)).replace("\\ ", " ")

    def clause():
        operator, operand = pick(OPERATORS), pick(OPERANDS)
        if operator.endswith("in") and random.random() < 0.7:
            operand = f"({operand}, {pick(OPERANDS)})"
        return [pick(FIELDS), operator, "EMPTY" if operator.startswith("is") else operand]

    words = clause()
    if random.random() < 0.3:
        words += [random.choice(["and", "or", "and not"]), *clause()]
    if random.random() < 0.2:
        words += ["order by", pick(FIELDS)]
    if random.random() < 0.2:
        words[random.randrange(len(words))] = random.choice(NOISE)
    text = " ".join(words)
    if random.random() < 0.1:
        cut = random.randrange(len(text))
        text = text[:cut] + random.choice(["", *NOISE]) + text[cut + 1 :]
    return text.replace("@", MARKER)


@pytest.mark.parametrize(("lens", "count"), [({}, 2500), ({"as_of": "30d"}, 500)])
def test_nonsense_gets_a_message_and_its_text_never_reaches_the_sql(demo, lens, count):
    random, ran = Random(count), []
    with reader(demo.path, **lens) as db:
        db.seal()
        for _ in range(count):
            jql = nonsense(random)
            try:
                sql, params = JqlListing(jql)(db)
            except GadakError:
                continue
            assert "zq" not in sql.lower(), jql
            db.execute(f"EXPLAIN {sql}", params)
            if "zq" in jql:
                explained = JqlListing(jql).explain(db)
                assert db.execute(explained).fetchall() == db.execute(sql, params).fetchall(), jql
            ran.append(jql)
    assert len(ran) > count / 20 and sum("zq" in jql for jql in ran) > count / 200
