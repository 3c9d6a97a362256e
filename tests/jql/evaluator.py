"""Random JQL, each query with a plain Python reading of it. Nothing here comes from the compiler.

A query is a pair: its text, and `holds(issue, negated)`. An issue is the list of its states, the
oldest first. A state is a dict that gives each field's values as a set.
"""

import operator
from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("America/Los_Angeles")  # the account's
PEOPLE = ["Ana", "Bo", "Émile"]
PRIORITIES = ["Lowest", "Low", "Medium", "High", "Highest"]
CHOICES = {
    "project": ["NMB", "OPS"],
    "status": ["To Do", "In Progress", "Done", "Reopened"],
    "type": ["Task", "Bug"],
    "priority": PRIORITIES,
    "resolution": ["Done", "Duplicate"],
    "assignee": PEOPLE,
    "labels": ["api", "Ärger", "it's"],
    "component": ["API", "Web, mobile"],
    "fixVersion": ["1.0", "2.0"],
    "affectedVersion": ["1.0", "2.0"],
    "sprint": ["One", "Two"],
    "Severity": ["Major", "Minor"],
    "Platforms": ["iOS", "Web, mobile"],
    "Tester": PEOPLE,
    "Story Points": [0, 2, 5.5],
}
WORDS = ["refund", "slow", "login"]
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPPOSITE = {"<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def state_of(issue, at, by):
    """Copy what JQL can see of an issue of the fake site."""

    def names(*values):
        return {getattr(value, "name", value) for value in values if value is not None}

    def custom(name):
        value = issue.custom.get(issue.site.fields[name].id)
        return names(*value) if isinstance(value, list) else names(value)

    return {
        "at": at,
        "by": by,
        "key": issue.key,
        "project": {issue.project.key},
        "status": names(issue.status),
        "type": names(issue.type),
        "priority": names(issue.priority),
        "resolution": names(issue.resolution),
        "assignee": names(issue.assignee),
        "labels": names(*issue.labels),
        "component": names(*issue.components),
        "fixVersion": names(*issue.fix_versions),
        "affectedVersion": names(*issue.affects_versions),
        "sprint": names(*issue.sprints),
        "Story Points": names(issue.story_points),
        "due": names(issue.duedate),
        "created": {issue.created},
        "updated": {issue.updated},
        "resolved": names(issue.resolved),
        "summary": set(issue.summary.split()),
        **{name: custom(name) for name in ("Severity", "Platforms", "Tester")},
    }


class Queries:
    def __init__(self, random, first_day, now):
        self.random, self.first_day, self.now = random, first_day, now

    def condition(self, depth=0):
        pick = self.random.random()
        if depth == 3 or pick < 0.5:
            kinds = [self.equality] * 3 + [self.order, self.date, self.text, self.was, self.changed]
            return self.random.choice(kinds)()
        if pick < 0.65:
            text, holds = self.condition(depth + 1)
            return f"NOT {text}", lambda issue, negated: holds(issue, not negated)
        parts = [self.condition(depth + 1) for _ in range(self.random.randint(2, 3))]
        joiner = self.random.choice(["AND", "OR"])

        def holds(issue, negated):
            combine = all if (joiner == "AND") != negated else any
            return combine(part(issue, negated) for _, part in parts)

        return "(" + f" {joiner} ".join(text for text, _ in parts) + ")", holds

    def values(self, field):
        """Some values of a field, in which None is EMPTY, as JQL and as a test of a set."""
        chosen = self.random.sample([*CHOICES[field], None], self.random.randint(1, 2))
        spell = self.random.choice([str, str.upper, str.lower])
        texts = ["EMPTY" if value is None else f'"{spell(str(value))}"' for value in chosen]

        def among(held):
            return bool(held & set(chosen)) or (not held and None in chosen)

        return ", ".join(texts), among

    def equality(self):
        field = self.random.choice(list(CHOICES))
        texts, among = self.values(field)
        is_not = self.random.random() < 0.4
        text = f"{'NOT IN' if is_not else 'IN'} ({texts})"
        if ", " not in texts:
            text = f"{'!=' if is_not else '='} {texts}"

        def holds(issue, negated):
            held = issue[-1][field]
            return among(held) if is_not == negated else bool(held) and not among(held)

        return f'"{field}" {text}', holds

    def comparison(self, field, text, limit, measure):
        symbol = self.random.choice(list(COMPARISONS))

        def holds(issue, negated):
            compare = COMPARISONS[OPPOSITE[symbol] if negated else symbol]
            return any(compare(measure(value), limit) for value in issue[-1][field])

        return f'"{field}" {symbol} "{text}"', holds

    def order(self):
        field = self.random.choice(["priority", "Story Points"])
        value = self.random.choice(CHOICES[field])
        measure = PRIORITIES.index if field == "priority" else float
        return self.comparison(field, value, measure(value), measure)

    def day(self):
        day = self.first_day + timedelta(days=self.random.randint(0, 12))
        start = datetime(day.year, day.month, day.day, tzinfo=ZONE)
        return day.strftime(self.random.choice(["%Y-%m-%d", "%Y/%m/%d"])), start

    def date(self):
        field = self.random.choice(["created", "updated", "resolved", "due"])
        text, limit = self.day()
        if self.random.random() < 0.3:
            days, hours = self.random.randint(0, 9), self.random.randint(0, 23)
            text, limit = f"-{days}d {hours}h", self.now - timedelta(days=days, hours=hours)
        limit = limit.astimezone(ZONE).date() if field == "due" else limit
        return self.comparison(field, text, limit, lambda value: value)

    def text(self):
        words = set(self.random.sample(WORDS, self.random.randint(1, 2)))
        is_not = self.random.random() < 0.4

        def holds(issue, negated):
            return (words <= issue[-1]["summary"]) == (is_not == negated)

        return f'summary {"!~" if is_not else "~"} "{" ".join(sorted(words))}"', holds

    def predicates(self):
        """Some predicates, as JQL and as a test of a stay's start, end and author."""
        texts, tests = [], []
        for word in self.random.sample(["BEFORE", "AFTER", "ON", "DURING", "BY"], 2):
            if self.random.random() < 0.5:
                continue
            (text, low), (last_text, last) = sorted([self.day(), self.day()], key=lambda d: d[1])
            high = (last if word == "DURING" else low) + timedelta(days=1)
            person = self.random.choice(PEOPLE)
            given = {"BY": f'"{person}"', "DURING": f'("{text}", "{last_text}")'}
            texts.append(f"{word} {given.get(word) or repr(text)}")
            tests.append((word, low, high, person))

        def meets(start, last_instant, author):
            return all(
                {
                    "BEFORE": start < low,
                    "AFTER": last_instant >= high,
                    "BY": author == person,
                }.get(word, start < high and last_instant >= low)
                for word, low, high, person in tests
            )

        return " ".join(texts), meets

    def was(self):
        field = self.random.choice(list(CHOICES))
        (texts, among), (predicates, meets) = self.values(field), self.predicates()
        is_not = self.random.random() < 0.3

        def holds(issue, negated):
            starts = [issue[0], *(new for _, new in changes(issue, field))]
            ends = [state["at"] - timedelta(milliseconds=1) for state in starts[1:]]
            ends.append(datetime.max.replace(year=9000, tzinfo=ZONE))
            found = any(
                among(state[field]) and meets(state["at"], end, state["by"])
                for state, end in zip(starts, ends, strict=True)
            )
            return found == (is_not == negated)

        return f'"{field}" WAS {"NOT IN" if is_not else "IN"} ({texts}) {predicates}', holds

    def changed(self):
        field = self.random.choice(list(CHOICES))
        text, meets = self.predicates()
        sides = [lambda held: True] * 2
        for side, word in enumerate(["FROM", "TO"]):
            if self.random.random() < 0.4:
                texts, sides[side] = self.values(field)
                text += f" {word} ({texts})"

        def holds(issue, negated):
            return negated != any(
                sides[0](old[field])
                and sides[1](new[field])
                and meets(new["at"], new["at"], new["by"])
                for old, new in changes(issue, field)
            )

        return f'"{field}" CHANGED {text}', holds


def changes(issue, field):
    return [(old, new) for old, new in pairwise(issue) if old[field] != new[field]]
