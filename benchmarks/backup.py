"""Importing a site backup, at two sizes, to show that time grows in step and memory does not."""

import io
import random
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Line
from benchmarks.process import Cost

PEOPLE = 200
ISSUES_A_SPRINT = 40
ISSUES_AN_EPIC = 25
COMMENTS_AN_ISSUE = 3
_START = datetime.fromisoformat("2015-01-05 09:00")
_STATUSES = (("1", "Open", 2), ("3", "In Progress", 4), ("4", "In Review", 4), ("6", "Done", 3))
_WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("al", "en", "or", "ui") for c in "kmtz"]
_AGILE = "com.pyxis.greenhopper.jira:"
_LISTS = f"""
    <CustomField id="1" name="Sprint" customfieldtypekey="{_AGILE}gh-sprint"/>
    <CustomField id="2" name="Story Points" customfieldtypekey="{_AGILE}jsw-story-points"/>
    <CustomField id="3" name="Epic Link" customfieldtypekey="{_AGILE}gh-epic-link"/>
    <IssueLinkType id="1" linkname="Blocks" inward="is blocked by" outward="blocks"/>
    <IssueLinkType id="2" linkname="Epic-Story Link" style="jira_gh_epic_story"/>
    <IssueType id="1" name="Story"/><IssueType id="2" name="Epic"/>
    <Priority id="3" name="Medium" sequence="1"/><Resolution id="1" name="Done" sequence="1"/>
    <Project id="1" key="NMB" name="Nimbus"/>
"""


def backup_import(bench: Bench, args: Namespace) -> Iterator[Line]:
    def run(backup: Path) -> Cost:
        for file in bench.folder.glob("imported.db*"):
            file.unlink()
        return bench.ours.run("import", str(backup), "--db", str(bench.folder / "imported.db"))

    smaller = None
    for issues in (max(args.issues // 10, 1), args.issues):
        backup = bench.folder / "backup.zip"
        size = write_backup(backup, issues)
        cost = bench.repeat(partial(run, backup))
        notes = f"{size / 1e6:,.0f} MB of XML"
        if smaller:
            notes += f"; {cost.cpu / smaller.cpu:.1f} x the CPU of a tenth"
        yield Line(f"`gadak import`, a backup of {issues:,} issues", cost, notes)
        smaller = cost


def write_backup(path: Path, issues: int) -> int:
    """Write a backup of an invented site, and return its unpacked size in bytes."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, lines in (("entities.xml", _entities), ("activeobjects.xml", _active_objects)):
            with io.TextIOWrapper(archive.open(name, "w", force_zip64=True), "utf-8") as file:
                file.writelines(f"{line}\n" for line in lines(issues))
        return sum(member.file_size for member in archive.infolist())


def _entities(issues: int) -> Iterator[str]:
    """Yield table after table, as Jira does, so that an issue's rows lie far apart."""
    dice, numbers = random.Random(1), range(1, issues + 1)

    def text(words: int) -> str:
        return " ".join(dice.choices(_WORDS, k=words))

    def by(number: int, hours: int) -> str:
        return f'author="u{dice.randrange(PEOPLE)}" created="{_time(number, hours)}"'

    yield "<!-- jvm.system.timezone : UTC -->\n<entity-engine-xml>"
    for n in numbers:
        for k in range(COMMENTS_AN_ISSUE):
            yield f'<Action id="{n}{k}" issue="{n}" type="comment" {by(n, k)} body="{text(30)}"/>'
    for n in numbers:
        for k in range(1, len(_STATUSES)):
            yield f'<ChangeGroup id="{n}{k}" issue="{n}" {by(n, 10 * k)}/>'
    for n in numbers:
        yield from _change_items(n)
    for n in numbers:
        sprint = n // ISSUES_A_SPRINT + 1
        yield f'<CustomFieldValue id="{n}1" issue="{n}" customfield="1" stringvalue="{sprint}"/>'
        yield f'<CustomFieldValue id="{n}2" issue="{n}" customfield="2" numbervalue="{n % 8}.0"/>'
    for n in numbers:
        yield (
            f'<Issue id="{n}" number="{n}" project="1" type="{2 if n == _epic(n) else 1}"'
            f' status="6" resolution="1" priority="3" reporter="u0" assignee="u{n % PEOPLE}"'
            f' created="{_time(n, 0)}" updated="{_time(n, 30)}" resolutiondate="{_time(n, 30)}"'
            f' summary="{text(7)}"><description><![CDATA[{text(80)}]]></description></Issue>'
        )
    for n in numbers:
        if n != _epic(n):
            yield f'<IssueLink id="{n}1" linktype="2" source="{_epic(n)}" destination="{n}"/>'
        if n % 5 == 0:
            yield f'<IssueLink id="{n}2" linktype="1" source="{n - 1}" destination="{n}"/>'
    for n in numbers:
        yield f'<Label id="{n}" issue="{n}" label="{text(1)}"/>'
    yield _LISTS
    for status_id, name, category in _STATUSES:
        yield f'<Status id="{status_id}" name="{name}" statuscategory="{category}"/>'
    for n in range(PEOPLE):
        yield f'<User id="{n}" lowerUserName="u{n}" displayName="Person {n}"/>'
    for n in numbers:
        yield f'<Worklog id="{n}" issue="{n}" startdate="{_time(n, 12)}" timeworked="3600"/>'
    yield "</entity-engine-xml>"


def _change_items(number: int) -> Iterator[str]:
    for k in range(1, len(_STATUSES)):
        (old_id, old, _), (new_id, new, _) = _STATUSES[k - 1 : k + 1]
        yield (
            f'<ChangeItem id="{number}{k}" group="{number}{k}" fieldtype="jira" field="status"'
            f' oldvalue="{old_id}" oldstring="{old}" newvalue="{new_id}" newstring="{new}"/>'
        )
    yield (
        f'<ChangeItem id="{number}9" group="{number}3" fieldtype="jira" field="resolution"'
        ' newvalue="1" newstring="Done"/>'
    )


def _active_objects(issues: int) -> Iterator[str]:
    yield '<backup><data tableName="AO_60DB71_SPRINT">'
    for column in ("ID", "NAME", "CLOSED", "START_DATE", "COMPLETE_DATE"):
        yield f'<column name="{column}"/>'
    for sprint in range(issues // ISSUES_A_SPRINT + 1):
        start = 1_420_448_400_000 + sprint * ISSUES_A_SPRINT * 300_000
        cells = sprint + 1, f"Sprint {sprint + 1}", "true", start, start + 14 * 86_400_000
        yield f"<row>{''.join(f'<string>{cell}</string>' for cell in cells)}</row>"
    yield "</data></backup>"


def _time(number: int, hours: int) -> datetime:
    """An issue is created every five minutes."""
    return _START + timedelta(minutes=5 * number, hours=hours)


def _epic(number: int) -> int:
    return number - (number - 1) % ISSUES_AN_EPIC
