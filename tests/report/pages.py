"""Reading a report back, and a small site whose numbers can be worked out by hand."""

import html
import json
import re

MARCH = ("--since", "2024-03-01", "--until", "2024-03-29")


class Page:
    def __init__(self, mirror, *args):
        result = mirror.run("report", "--out", "-", *args)
        assert result.code == 0, result.err
        self.html, self.err = result.out, result.err
        body = self.html.split("<body>")[1].split("<script>")[0]
        self.text = text_of(body)
        self.headlines = {
            label: text_of(rest)
            for label, rest in re.findall(r"<dt>(.*?)</dt>(.*?)</div>", body, re.DOTALL)
        }
        self.cards = dict(re.findall(r'<section id="(\w+)"[^>]*>(.*?)</section>', body, re.DOTALL))
        self.cards["headlines"] = body.split('id="headlines">')[1].split("<main>")[0]
        self.period = text_of(re.search("<strong>(.*?)</strong>", body)[1])

    def says(self, card):
        return text_of(self.cards[card])

    def panel(self, card):
        """What the script draws from."""
        return json.loads(re.search(r'application/json">(.*?)</script>', self.cards[card])[1])

    def series(self, card):
        return {series["name"]: series["values"] for series in self.panel(card)["series"]}

    def table(self, card):
        rows = re.findall(r"<tr>(.*?)</tr>", self.cards[card], re.DOTALL)[1:]
        return [
            [text_of(cell) for cell in re.findall(r"<td.*?</td>", row, re.DOTALL)] for row in rows
        ]

    def keys(self, card):
        return [row[0] for row in self.table(card)]

    def checks(self, card):
        """The pairs of a command, which may be empty, and its SQL."""
        pattern = r'(?:<pre class="command">([^<]*)</pre>\s*)?<pre class="sql">([^<]*)</pre>'
        return [tuple(map(html.unescape, pair)) for pair in re.findall(pattern, self.cards[card])]


def text_of(markup):
    shown = re.sub(r"<(script|details|noscript)\b.*?</\1>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", shown)).split())


def play_march(site, summary="Work", sprint="One"):
    def create(day, *moves, project="NMB", **fields):
        issue = site.create(project, summary, at=f"2024-{day}", **fields)
        for status, at in moves:
            issue.transition(status, at=f"2024-{at}")
        return issue

    epic = create("02-01", ("In Progress", "02-02"), type="Epic")
    # NMB-2 is finished before March, after a reopen that March must not count.
    create("02-01", ("Done", "02-02"), ("Reopened", "02-03"), ("Done", "02-04"))
    planned = {"sprints": [sprint], "parent": epic}
    moves = ("In Progress", "03-02"), ("Done", "03-04"), ("Closed", "03-20")
    story = create("02-20", *moves, story_points=3, **planned)
    moves = ("In Progress", "03-05"), ("Done", "03-07"), ("Reopened", "03-13"), ("Done", "03-15")
    create("03-01", *moves, story_points=5, **planned)
    # NMB-5 is finished only after March.
    create("03-02", ("In Progress", "03-09"), ("Done", "04-02"), story_points=8, **planned)
    late = create("03-03", ("In Progress", "03-04"), ("In Review", "03-25"), story_points=2)
    late.edit(sprints=[sprint], at="2024-03-06")
    create("03-03", ("In Progress", "03-03"), ("Done", "03-04"), type="Sub-task", parent=story)
    create("03-10", ("In Progress", "03-11"), ("Done", "03-15"), project="OPS")
    create("03-10", ("Done", "03-12"), project="OPS")
    late.link("Blocks", "NMB-5", at="2024-03-26")
    site.board("NMB").estimation_field = site.fields["Story Points"].id
    site.start_sprint(sprint, at="2024-03-03")
    site.complete_sprint(sprint, at="2024-03-17")
    return epic
