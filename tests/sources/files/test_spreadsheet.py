import pytest

from gadak.base.errors import GadakError
from gadak.sources.files import spreadsheet

CLEAN = (
    'name,code,rate,hours,since\n"Seo, Mina",007,1085.5,40,2026-03-31\nZoë,12,0.25,,2026-01-02\n'
)


@pytest.fixture
def read(tmp_path):
    def columns(text):
        path = tmp_path / "people.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        found, columns.warnings = spreadsheet.read_spreadsheet(path)
        return {column.name: (column.type, column.values) for column in found}

    return columns


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", ",,\r\n,,,\r\n").replace("ë", "e\u0308"),
        "Our rates\nExported:,1 March\n\n" + CLEAN,
        "sep=;\nname;code;rate;hours;since\n"
        "Seo, Mina;007;1.085,50 €;40;31.03.2026\nZoë;12;0,25 €;;02.01.2026",
        "name\tcode\trate\thours\tsince\n"
        "Seo, Mina\t007\t1,085.5\t40\t3/31/2026\nZoë\t12\t.25\t\t1/2/2026\n",
    ],
)
def test_a_file_gives_the_same_table_however_it_was_saved(read, text):
    assert read(text) == {
        "name": ("TEXT", ["Seo, Mina", "Zoë"]),
        "code": ("TEXT", ["007", "12"]),
        "rate": ("REAL", [1085.5, 0.25]),
        "hours": ("INTEGER", [40, None]),
        "since": ("TEXT", ["2026-03-31", "2026-01-02"]),
    }
    assert all("is the header" in warning for warning in read.warnings)


@pytest.mark.parametrize(
    ("text", "values", "warning"),
    [
        ("a,b\nx,1.234\n", [1.234], ""),
        ("a;b\n0,5;1.234\n", [1234], ""),
        ("a;b\n0.5;1.234\n", [1.234], ""),
        ("a,version\nx,2.10\n", ["2.10"], ""),
        ("a,b\nx,12345678901234567890\n", ["12345678901234567890"], ""),
        ("b\nSeo, Mina\nZoë\n", ["Seo, Mina", "Zoë"], ""),
        ("a,b\nx,5\ny,n/a\n", ["5", "n/a"], 'line 3: "n/a" in the column b'),
        ("a,b\nx,5\nTotal,5\n", [5], "line 3 is a total"),
        ("a,b\nx,Mina\xa0Seo\n", ["Mina Seo"], ""),
        ("a,b\nx,$5\ny,€6\n", ["$5", "€6"], "so the column is text"),
        ("a,b\nx,01/02/2026\n", ["01/02/2026"], "the day or the month first"),
    ],
)
def test_a_column_is_numbers_only_if_that_is_certain(read, text, values, warning):
    assert list(read(text).values())[-1][1] == values
    assert len(read.warnings) == bool(warning) and warning in "".join(read.warnings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b\nx;1.234\n", 'line 2: "1.234" in the column b may have a decimal mark'),
        ('a,b\nx,"1,234"\n', "separator of thousands"),
        ("a,b\nx,1\ny,2,5\n", 'line 3: "5" is in column 3, which has no name'),
        ("rate\n1,5\n2,5\n", "only numbers"),
        ("Name,name\nx,y\n", "2 columns are named name"),
        ('a,b\nx,"y\n', "never closed"),
        ("\n\n", "it is empty"),
        ("a,b\nZoë,1".encode("cp1252"), "not UTF-8. Name its encoding with --encoding"),
        ("a,b\nx,1".encode("utf-16-le"), "needs --encoding"),
        (",".join(f"c{n}" for n in range(501)), "limit of 500 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_cause(read, text, cause):
    with pytest.raises(GadakError, match=cause):
        read(text)


@pytest.mark.parametrize("limit", ["MAX_MIB", "MAX_CELLS"])
def test_a_large_file_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(spreadsheet, limit, 0)
    with pytest.raises(GadakError, match="limit of 0"):
        read(CLEAN)
