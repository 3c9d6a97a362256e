"""Small export files of an invented site, and importing them."""

import csv
import io
import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

from tests.support.mirror import BOOKKEEPING, Mirror

AGILE = "com.pyxis.greenhopper.jira:"
STANDARD = "com.atlassian.jira.plugin.system.customfieldtypes:"
SITE = "https://jira.example.com"


def write(name, content, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def imported(*args, db="mirror.db"):
    """Run an import that must succeed, and return the mirror."""
    mirror = Mirror(Path(db))
    result = mirror.run("import", *args)
    assert result.code == 0, result.err
    return mirror


def refusal(*args):
    """Run a first import that must fail and leave no mirror. Return its message."""
    mirror = Mirror(Path("refused.db"))
    result = mirror.run("import", *args)
    assert (result.code, mirror.path.exists()) == (1, False), result.err
    return result.err.splitlines()[-1]


def caveats(mirror):
    return dict(mirror.rows("select code, issues from caveats"))


def content(mirror):
    """Every table, less those that record how the mirror got there."""
    return mirror.dump(
        skip=BOOKKEEPING | {"imported_copies", "imported_issues", "imported_entries"}
    )


def csv_text(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def csv_issue(name="issue.csv", **columns):
    """A CSV file of the issue PAY-1. A list repeats its header, and None leaves a column out."""
    defaults = {
        "Issue key": "PAY-1",
        "Issue id": "101",
        "Summary": "Refund fails",
        "Status": "Open",
        "Created": "02/Mar/26 9:00 AM",
        "Updated": "04/Mar/26 9:00 AM",
    }
    pairs = [
        (header, cell)
        for header, cells in (defaults | columns).items()
        if cells is not None
        for cell in (cells if isinstance(cells, list) else [cells])
    ]
    return write(name, csv_text(*zip(*pairs, strict=True)))


def rest_issue(key="PAY-1", issue_id="101", histories=None, **fields):
    defaults = {
        "summary": "Refund fails",
        "project": {"id": "10", "key": "PAY", "name": "Payments"},
        "status": {"id": "1", "name": "Open", "statusCategory": {"key": "new"}},
        "created": "2026-03-02T09:00:30.500+0000",
        "updated": "2026-03-04T09:00:30.500+0000",
    }
    issue = {"id": issue_id, "key": key, "fields": defaults | fields}
    issue["self"] = f"{SITE}/rest/api/2/issue/{issue_id}"
    return issue if histories is None else issue | {"changelog": {"histories": histories}}


def json_file(value, name="issues.json"):
    return write(name, json.dumps(value, indent=1))


def rss_item(more="", key="PAY-1", issue_id="101", issue_type="Story"):
    return f"""<item><link>{SITE}/browse/{key}</link><key id="{issue_id}">{key}</key>
        <summary>Refund fails</summary><description/><due/><votes>0</votes>
        <type id="{len(issue_type)}">{issue_type}</type>
        <status id="1">Open</status><statusCategory key="new"/>
        <created>Mon, 2 Mar 2026 18:00:30 +0900</created>
        <updated>Wed, 4 Mar 2026 18:00:30 +0900 (KST)</updated>{more}</item>"""


def rss_text(*items, total=0):
    count = f'<issue start="0" end="{len(items)}" total="{total or len(items)}"/>'
    return f'<!-- RSS -->\n<rss version="0.92"><channel>{count}\n{"".join(items)}</channel></rss>\n'


def row(table, **columns):
    """One row of a backup."""
    attributes = "".join(f" {name}={quoteattr(str(value))}" for name, value in columns.items())
    return f"<{table}{attributes}/>"


def issue_row(number=1, **columns):
    defaults = {"id": 100 + number, "number": number, "project": 10, "type": 1, "status": 1}
    defaults |= {"summary": "Refund fails", "created": "2026-03-02 09:00:30.5"}
    return row("Issue", **defaults | {"updated": "2026-03-04 09:00:30.5"} | columns)


def entities_text(*rows, comment="jvm.system.timezone : UTC", root=""):
    """The rows, with a small site's lists, in the alphabetical order of a real backup."""
    lists = [
        row("Project", id=10, key="PAY", name="Payments"),
        row("IssueType", id=1, name="Story"),
        row("IssueType", id=2, name="Step", style="jira_subtask"),
        row("IssueType", id=3, name="Saga"),
        row("Status", id=1, name="Open", statuscategory=2),
        row("Status", id=3, name="Doing", statuscategory=4),
        row("Status", id=6, name="Shipped", statuscategory=3),
    ]
    body = "\n".join(sorted([*lists, *rows], key=lambda text: text.split()[0]))
    return f"<!-- {comment} -->\n<entity-engine-xml{root}>\n{body}\n</entity-engine-xml>\n"


def zip_file(name="backup.zip", **members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, text in members.items():
            archive.writestr(f"export/{member}.xml", text)
    return Path(name)
