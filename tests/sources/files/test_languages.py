"""Exports in other languages, and the columns that gadak does not know."""

import json
import subprocess
import sys

import pytest

from gadak.sources.files.csv_columns import languages, read_layout
from gadak.sources.files.dates import read_date
from gadak.text.folding import fold_accents_and_case
from tests.support.exports import (
    csv_issue,
    csv_text,
    imported,
    refusal,
    rss_item,
    rss_text,
    write,
)
from tests.support.mirror import Mirror

CROATIAN = ["Sažetak", "Ključ", "Status", "Opis", "Stvoreno", "Polje (Tim)"]


def created(mirror):
    return mirror.value("select min(created_at) from issues")[:16]


@pytest.mark.parametrize("part", ["headers", "values"])
def test_no_word_has_two_meanings(part):
    meanings = {}
    for table in languages().values():
        assert table[part].keys() <= languages()["en"][part].keys()
        for meaning, words in table[part].items():
            for word in words:
                assert meanings.setdefault(fold_accents_and_case(word), meaning) == meaning, word


def test_headers_of_several_languages():
    headers = [
        "Categoría de estado cambiada",
        "ID de rapporteur",
        "스프린트",
        "내부 이슈 링크(Blocks)",
    ]
    layout = read_layout(headers, {})
    assert layout.columns == {"statuscategorychangedate": [0], "reporter_id": [1]}
    assert (layout.custom, layout.links) == ({"Sprint": [2]}, {("inward", "Blocks"): [3]})


@pytest.mark.parametrize(
    "text",
    [
        *("04/sie/26 9:05 PM", "04/авг./26 21:05", "04/Ağu/26 ÖS 9:05", "04/八月/26 9:05 下午"),
        *("04/thg 8/26 9:05 CH", "04/elo/26 9:05 ip.", "04/VIII/26 9:05 odp.", "04/ส.ค./26 21:05"),
        *("2026年8月4日 午後9:05", "4. August 2026 21:05", "04/ago/26 9:05 p. m."),
    ],
)
def test_months_and_halves_of_the_day_in_any_language(text):
    assert read_date(text, "mdy").isoformat() == "2026-08-04T21:05:00"


def test_the_language_of_the_headers_decides_a_month():
    header = ["Klucz zgłoszenia", "Status", "Kategoria statusu", "Utworzono"]
    file = write("a.csv", csv_text(header, ["PAY-1", "Zrobione", "Gotowe", "03/lip/25 9:00 AM"]))
    mirror = imported(file)
    assert created(mirror) == "2025-07-03T09:00"
    assert mirror.issue("PAY-1")["status_category"] == "done"


def test_a_month_on_which_languages_disagree_is_asked_about():
    file = csv_issue(Created="03/lip/25 9:00 AM")
    message = refusal(file)
    assert 'line 2: "lip" in a date is June in Croatian (hr), and July in Polish (pl)' in message
    assert created(imported(file, "--language", "hr")) == "2025-06-03T09:00"
    settled = csv_issue(Created="03/lip/25 9:00 AM", Updated="03/paź/25 9:00 AM")
    assert created(imported(settled, db="settled.db")) == "2025-07-03T09:00"


@pytest.mark.parametrize(
    ("language", "written", "day"),
    [
        ("en-us", "Do, 5 Dez 2013", "2013-12-05"),
        ("de-de", "Di, 5 Mrz 2013", "2013-03-05"),
        ("fr-fr", "mar., 5 févr. 2013", "2013-02-05"),
        ("hr", "sri, 5 lip 2013", "2013-06-05"),
    ],
)
def test_months_in_xml(language, written, day):
    item = rss_item().replace("Mon, 2 Mar 2026", written)
    text = rss_text(f"<language>{language}</language>", item, total=1)
    assert created(imported(write("a.xml", text))) == f"{day}T09:00"


def test_an_unknown_language_gets_the_options_to_fill_in():
    cells = ["Povrat", "PAY-1", "Otvoreno", "", "03/lip/25 9:00", "Web"]
    file = write("a.csv", csv_text(["Izvještaj"], CROATIAN, cells, delimiter=";"))
    message = refusal(file)
    assert "its headers are not known: Sažetak, Ključ, Stvoreno" in message
    assert '--column "Ključ=Issue key" --column "HEADER=Summary"' in message
    renames = ("Ključ=Issue key", "sažetak=summary", "Stvoreno=Created", "Polje=Custom field")
    options = [f"--column={rename}" for rename in renames]
    assert "--language" in refusal(file, *options)  # `Opis` alone does not make it Polish
    issue = imported(file, *options, "--language", "hr").issue("PAY-1")
    assert (issue["summary"], json.loads(issue["custom"])) == ("Povrat", {"tim": "Web"})


@pytest.mark.parametrize("option", ["--column=Created", "--column=A=Craeted", "--language=polski"])
def test_a_mistyped_option_is_a_usage_error(option, tmp_path):
    assert Mirror(tmp_path / "a.db").run("import", csv_issue(), option).code == 2


def test_each_column_with_values_that_is_left_out_is_named():
    columns = {"Project budget": "9", "Sponsor id": "7", "Empty": "", "": "x", "Project lead": "Bo"}
    file = csv_issue(**columns, Priority=["High", "Low"], **{"Status Category": "Klar"})
    said = imported(file).run("import", file).err
    assert "left out: Project budget, Sponsor id, column 10 (no header)." in said
    assert "no use for Project lead" in said
    assert "Priority (column 13)" in said
    assert "categories are not known, and are left out: Klar" in said


def test_an_english_file_does_not_load_babel():
    file = csv_issue(**{"Custom field (Note)": "3 sets 25"})
    code = f"""import sys, atexit, runpy
atexit.register(lambda: print('babel' in sys.modules))
sys.argv = ['gadak', 'import', '{file}', '--db', 'a.db']
runpy.run_module('gadak', run_name='__main__')"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False"]
