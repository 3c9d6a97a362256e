import gzip

import pytest


@pytest.fixture
def people(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text('name;"day ""rate"""\nMina Seo;1,5\n', "utf-8")
    return path


@pytest.mark.parametrize(
    "lens",
    [
        [],
        ["--jql", "type = Bug"],
        ["--as-of", "2026-03-01"],
        ["--every", "month", "--since", "2026-01", "--until", "2026-03", "--jql", "type = Bug"],
    ],
)
def test_a_spreadsheet_joins_the_issues_that_a_lens_shows(demo, people, lens):
    joined = 'select sum("day ""rate""") as n from issues join people on name = assignee'
    plain = "select 1.5 * count(*) as n from issues where assignee = 'Mina Seo'"
    result = demo.run("sql", joined, "--attach", f"people={people}", *lens)
    assert (result.code, result.out) == (0, demo.run("sql", plain, *lens).out)


@pytest.mark.parametrize(
    ("name", "query", "said"),
    [
        ("people", "delete from people", "read-only"),
        ("people", "select team from people", 'The columns of people are "name"'),
        ("Issues", "select 1", "is taken"),
        ("all_issues", "select 1", "is taken"),
    ],
)
def test_a_mistake_is_explained(demo, people, name, query, said):
    result = demo.run("sql", query, "--attach", f"{name}={people}")
    assert result.code and said in result.err


def test_a_column_that_cannot_be_rewound_is_still_refused(demo, people):
    query = "select 1 as raw from issues, people where raw = 1"
    result = demo.run("sql", query, "--attach", f"people={people}", "--as-of", "2026-03-01")
    assert result.code == 1 and "raw" in result.err


@pytest.mark.parametrize(
    ("name", "encoding", "pack"),
    [("a.csv", "cp1252", bytes), ("a.txt", "utf-16", bytes), ("a.csv.gz", "utf-8", gzip.compress)],
)
def test_it_reads_the_files_that_an_import_reads(demo, tmp_path, name, encoding, pack):
    (tmp_path / name).write_bytes(pack("name;rate\nZoë;5 €\n".encode(encoding)))
    flags = ["--attach", f"people={tmp_path / name}", "--encoding", encoding, "--no-header"]
    assert demo.run("sql", "select * from people", *flags).out == "Zoë\t5\n"


def test_an_encoding_needs_a_file_and_must_exist(demo, people):
    assert "none is given" in demo.run("sql", "select 1", "--encoding", "cp1252").err
    result = demo.run("sql", "select 1", "--attach", f"people={people}", "--encoding", "hex")
    assert (result.code, "is not an encoding" in result.err) == (2, True)
