import csv
import gzip
import json

import pytest

from gadak.sources.files import csv_rows
from tests.support.exports import caveats, content, csv_issue, csv_text, imported, refusal, write
from tests.support.mirror import Mirror

HEADER = [
    *("Summary", "Issue key", "Issue id", "Issue Type", "Status", "Status Category", "Assignee"),
    *("Assignee Id", "Created", "Updated", "Resolved", "Labels", "Labels", "Sprint", "Sprint"),
    *("Comment", "Outward issue link (Blocks )", "Custom field (Story Points)", "Parent"),
]
ROWS = [
    [
        *('Café; "quoted",\nover two lines', "PAY-2", "102", "Story", "Shipped", "Done", "Ana Lee"),
        *("5b10ac8d82e05b22cc7d4ef5", "02/Mar/26 9:00 AM", "14/Mar/26 5:30 PM"),
        *("13/Mar/26 9:00 PM", "api", "urgent", "Sprint 1", "Sprint 2"),
        *("03/Mar/26 10:00 AM;5b10ac8d82e05b22cc7d4ef5;Yes; *today*", "PAY-1", "2.5", "101"),
    ],
    [
        "Refunds",
        "PAY-1",
        "101",
        "Epic",
        "Open",
        "To Do",
        "",
        "",
        *["01/Mar/26 9:00 AM"] * 2,
        *[""] * 9,
    ],
]
CLEAN = csv_text(HEADER, *ROWS)


def replaced(text, changes):
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def test_an_export_of_cloud():
    mirror = imported(write("a.csv", CLEAN), "--timezone", "Asia/Seoul")
    issue = mirror.issue("PAY-2")
    assert (issue["created_at"], issue["status_category"]) == ("2026-03-02T00:00:00.000Z", "done")
    assert (issue["labels"], issue["story_points"]) == ('["api","urgent"]', 2.5)
    assert (issue["parent_key"], issue["epic_key"], issue["url"]) == ("PAY-1", "PAY-1", None)
    assert json.loads(issue["custom"])["sprint"] == ["Sprint 1", "Sprint 2"]
    assert mirror.rows("select author, body_text from comments") == [("Ana Lee", "Yes; today")]
    assert mirror.rows("select type, direction, target_key from links") == [
        ("Blocks", "outward", "PAY-1")
    ]
    assert mirror.value("select lead_days from issue_flow where key = 'PAY-2'") == 11.5
    assert mirror.search("today") == ["PAY-2"]
    assert caveats(mirror)["import_no_history"] == 2
    assert caveats(mirror)["import_undated_sprints"] == 1
    assert "import_assumed_zone" not in caveats(mirror)


SPANISH = {
    "Summary": "Resumen",
    "Issue key": "Clave de incidencia",
    "Status Category": "Categoría de estado",
    "Created": "Creada",
    "Outward issue link": "Enlace de incidencia saliente",
    "Custom field": "Campo personalizado",
    ",Done,": ",Listo,",
    "/Mar/": "/mar./",
}
AMERICAN = {"02/Mar/26 9:00 AM": "3/2/2026 9:00", "14/Mar/26 5:30 PM": "3/14/2026 17:30"}
SAVED_AS = {
    "semicolons": csv_text(HEADER, *ROWS, delimiter=";").replace("2.5", "2,5"),
    "tabs, all quoted": csv_text(HEADER, *ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title and empty rows": csv_text(
        ["Status report"], [], HEADER, [""] * 19, *ROWS, [], ["Total", "2"]
    ),
    "parts joined": csv_text(HEADER, ROWS[0], HEADER[::-1], ROWS[1][::-1]),
    "headers in capitals": csv_text(
        [f" {h.upper()} " if "(" not in h else h for h in HEADER], *ROWS
    ),
    "pandas": replaced(CLEAN, {"Labels,Labels": "Labels,Labels.1", ",101\n": ",101.0\n"}),
    "Spanish": replaced(CLEAN, SPANISH),
    "American dates": replaced(CLEAN, AMERICAN),
    "wide brackets": replaced(CLEAN, {" (Story Points)": "\uff08Story Points\uff09"}),
    "wide digits": replaced(CLEAN, {"2.5": "\uff12\uff0e\uff15"}),
    "gzip": gzip.compress(CLEAN.encode()),
}


def test_a_file_as_people_save_it_gives_the_clean_files_mirror():
    clean = content(imported(write("clean.csv", CLEAN)))
    for number, (how, saved) in enumerate(SAVED_AS.items()):
        assert content(imported(write("saved.csv", saved), db=f"{number}.db")) == clean, how


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_the_flag(encoding):
    file = write("a.csv", CLEAN, encoding)
    assert "its text is not UTF-8. Name its encoding with --encoding" in refusal(file)
    assert imported(file, "--encoding", encoding).issue("PAY-2")["summary"].startswith("Café")


def test_dates_with_two_readings_need_the_flag():
    file = csv_issue(Created="03/04/2026 09:00", Updated="05/06/2026 09:00")
    assert 'line 2: "03/04/2026 09:00" may have the day or the month first' in refusal(file)
    assert imported(file, "--date-order", "dmy").issue("PAY-1")["created_at"][:10] == "2026-04-03"
    assert imported(file, "--date-order", "mdy").issue("PAY-1")["created_at"][:10] == "2026-03-04"


@pytest.mark.parametrize(
    ("columns", "day"),
    [
        ({"Comment": "20/Mar/26 9:00 AM;ana;Hello"}, "2026-03-04"),
        ({"Comment": "01/Jun/26 9:00 AM;ana;Hello"}, "2026-04-03"),
        ({"Due date": "25/12/2026"}, "2026-04-03"),
    ],
)
def test_other_dates_in_the_file_settle_the_order(columns, day):
    file = csv_issue(Created="03/04/2026 09:00", Updated="05/06/2026 09:00", **columns)
    assert imported(file).issue("PAY-1")["created_at"][:10] == day


def test_an_export_of_server():
    columns = {
        "Assignee": "ana",
        "Issue Type": "Step",
        "Parent id": "999",
        "Fix Version/s": ["1.0", "1.10"],
        "Due Date": "09/Mar/26 12:00 AM",
        "Time Spent": "5,400",
        "Votes": "1.2E+01",
        "Log Work": ["a;b;03/Mar/26 10:00;ana;3600", ";04/Mar/26 08:00;bo;1800"],
        "Attachment": "03/Mar/26 10:00;ana;a;b.png;https://jira.example.com/a",
        "Comment": "typed by hand",
        "Custom field (Cost)": "3.0",
        "Custom field (Build)": "1.10",
        "Custom field (Start)": "05/Mar/26 12:00 AM",
        "Custom field (Regions)": ["EU", "US"],
    }
    mirror = imported(csv_issue(**columns))
    issue = mirror.issue("PAY-1")
    assert (issue["assignee"], issue["duedate"], issue["time_spent"]) == ("ana", "2026-03-09", 5400)
    assert (issue["fix_versions"], issue["hierarchy_level"]) == ('["1.0","1.10"]', -1)
    assert issue["votes"] == 12
    custom = {"cost": 3, "build": "1.10", "start": "2026-03-05", "regions": ["EU", "US"]}
    assert json.loads(issue["custom"]) == custom
    assert mirror.rows("select author_id, seconds from worklogs") == [("ana", 3600), ("bo", 1800)]
    assert mirror.column("select filename from attachments") == ["a;b.png"]
    assert mirror.column("select body_text from comments") == ["typed by hand"]
    lacks = {"status_without_category", "import_assumed_zone", "import_unknown_parent"}
    assert caveats(mirror).keys() >= lacks


@pytest.mark.parametrize("sprints", [["One", "Two"], ["Two", "One"]])
def test_the_current_sprint_is_the_last_one_listed(sprints):
    assert imported(csv_issue(Sprint=sprints)).issue("PAY-1")["sprint_name"] == sprints[-1]


def test_a_status_whose_issues_are_resolved_is_suggested_as_done():
    other = {"Issue key": "PAY-2", "Issue id": "102", "Resolution": ""}
    mirror = imported(csv_issue(Status="Closed", Resolution="Fixed"), csv_issue("b.csv", **other))
    advice = mirror.value("select message from caveats where code = 'status_without_category'")
    assert f'\n"{mirror.issue("PAY-1")["status_id"]}" = "done"' in advice
    assert f'\n# "{mirror.issue("PAY-2")["status_id"]}" = "inprogress"' in advice


def test_an_export_of_default_fields_says_what_it_lacks():
    file = csv_issue(Created=None, Mood="fine")
    result = imported(file).run("import", file)
    assert "these columns are not known, and are left out: Mood" in result.err
    assert caveats(imported(file)).keys() >= {"import_no_created", "import_no_comments"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN[: CLEAN.index("over two")], "line 2: a quote in this row is never closed"),
        (CLEAN[:-30], "line 4: the file ends in the middle of this row"),
        (
            CLEAN.replace("14/Mar/26 5:30 PM", "45:17.7"),
            'line 2: "45:17.7" under Updated is not a date',
        ),
        (CLEAN.replace(",2.5,", ",2,5,"), "line 2: the row has more cells than the header"),
        (CLEAN.replace("Refunds", "Refunds, all"), 'line 4: "all" is not an issue key'),
        (CLEAN.replace(",102,", ",1.02E+02,"), "under Issue id is not a whole number"),
        (CLEAN.replace("\nRefunds", "\nstray\nRefunds"), "line 4: the row has no issue key"),
        (CLEAN.replace("Refunds", "\0\0"), "line 4: it has a zero byte"),
        (CLEAN.replace("Issue key", "Ticket"), "line 1: the header has no `Issue key` column"),
        (CLEAN.replace("Status,", "Stage,"), "PAY-1: no file gives its Status"),
        (csv_text(HEADER), "The files hold no issues"),
        ("name,age\nAna,3\n", "it is not one of Jira's exports"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_with_the_place(text, cause):
    assert cause in refusal(write("a.csv", text))


def matches(mirror, jql):
    result = mirror.run("jql", jql, "--columns=key", "--no-header")
    assert result.code == 0, result.err
    return result


def test_a_query_on_a_field_that_was_not_exported_gets_a_warning():
    mirror = imported(csv_issue(Labels="api"))
    for jql in ("fixVersion IS EMPTY", "resolution = Unresolved", "attachments IS EMPTY"):
        assert "leave out fields of 1 issue, which look empty here" in matches(mirror, jql).err
    assert "leave out fields" not in matches(mirror, "labels = api").err
    assert "look empty" in mirror.run("sql", "select count(assignee) from issues").err

    imported(csv_issue(Description="Text", Creator="ana", Votes="0"))  # an export of all fields
    assert "import_missing_fields" not in caveats(mirror)


def test_jql_reads_its_dates_in_the_zone_of_the_export():
    mirror = imported(csv_issue(Created="02/Mar/26 1:00 AM"), "--timezone", "Asia/Seoul")
    result = matches(mirror, "created >= 2026-03-02")
    assert result.lines == ["PAY-1"] and "time zone" not in result.err


def test_jql_finds_the_security_level_and_the_change_of_category():
    columns = {"Security Level": "Staff", "Status Category Changed": "03/Mar/26 9:00 AM"}
    mirror = imported(csv_issue(**columns))
    assert matches(mirror, "level = staff").lines == ["PAY-1"]
    assert matches(mirror, 'statusCategoryChangedDate = "2026-03-03 09:00"').lines == ["PAY-1"]


@pytest.mark.parametrize("cell", ["1,234", "1,234.5", "1.234,5", "$12.50"])
def test_a_number_that_a_spreadsheet_formatted_stays_text_with_a_warning(cell):
    file = csv_issue(**{"Custom field (Cost)": cell, "Custom field (Build)": "1.10"})
    mirror = imported(file)
    assert json.loads(mirror.issue("PAY-1")["custom"]) == {"cost": cell, "build": "1.10"}
    warnings = mirror.run("import", file).err
    assert f'Cost is read as text, because of "{cell}" on line 2' in warnings
    assert "Build" not in warnings


def test_points_that_could_be_misread_are_refused(tmp_path):
    file = csv_issue(**{"Custom field (Story Points)": "1,234"})
    result = Mirror(tmp_path / "points.db").run("import", file)
    assert result.code == 1
    assert 'Story Points has "1,234" on line 2, which is not a plain number' in result.err


@pytest.mark.parametrize("filler", ["\n" * 30, ",,\n" * 30, '"' + "\n" * 30 + '"\n'], ids=range(3))
def test_an_endless_run_of_empty_lines_is_refused(monkeypatch, filler):
    monkeypatch.setattr(csv_rows, "MAX_LINES_BETWEEN_ROWS", 20)
    rows = "".join(f"PAY-{n},Open,2026-03-02" + "\n" * 15 for n in (1, 2, 3))
    text = "Issue key,Status,Created\n" + rows
    assert imported(write("a.csv", text)).value("select count(*) from issues") == 3
    cause = "line 33: no row ends within the limit of 20 lines"
    assert cause in refusal(write("b.csv", text + filler))
